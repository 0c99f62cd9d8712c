//! Sorts items by a small whole number, such as their group or their layer.

use super::{Distribution, Rows, split_sizes};
use crate::Result;
use crate::runtime::{Context, buffer};

pub struct Buckets {
    /// The items, bucket after bucket. Within a bucket they keep the order in which they came.
    pub items: Vec<u32>,
    /// Where each bucket starts in `items`, and where the last one ends.
    pub starts: Vec<u32>,
}

impl Buckets {
    /// `numbers[item]` is the bucket of `item`, and must be less than `count`.
    pub fn new(cx: &Context, items: &[u32], numbers: &[u32], count: usize) -> Result<Self> {
        Self::of_all(cx, &cx.gather(items, |item| numbers[item])?, count, |index| items[index])
    }

    /// Works like [`Self::new`], with `rows` as the items.
    pub fn of_rows(cx: &Context, rows: &Rows, numbers: &[u32], count: usize) -> Result<Self> {
        match rows {
            Rows::All(_) => Self::of_all(cx, numbers, count, |row| row as u32),
            Rows::Only(rows) => Self::new(cx, rows, numbers, count),
        }
    }

    /// Puts `item(index)` in the bucket `numbers[index]`, for every index of `numbers`.
    pub fn of_all(
        cx: &Context,
        numbers: &[u32],
        count: usize,
        item: impl Fn(usize) -> u32 + Copy + Sync,
    ) -> Result<Self> {
        let distribution = Distribution::new(cx, numbers, count, |&number| number as usize)?;
        let (mut starts, mut items) = (distribution.sizes()?, cx.zeroed(numbers.len())?);
        distribution.scatter(cx, split_sizes(&mut items, &starts), move |index, _| item(index))?;
        buffer::extend_once(&mut starts, std::iter::once(0))?;
        starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
        Ok(Self { items, starts })
    }

    pub fn span(&self, bucket: usize) -> std::ops::Range<usize> {
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }

    pub fn get(&self, bucket: usize) -> &[u32] {
        &self.items[self.span(bucket)]
    }
}
