//! An order of rows, with its ties.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::{load, split_sizes};
use crate::Result;
use crate::runtime::Context;

#[derive(Clone)]
pub struct Sorted {
    /// The rows by ascending value. Tied rows are in ascending row order.
    pub order: Vec<u32>,
    /// For each position in `order`, where its run of ties starts. It is empty without ties.
    pub starts: Vec<u32>,
}

impl Sorted {
    pub fn without_ties(order: Vec<u32>) -> Self {
        Self { order, starts: Vec::new() }
    }

    /// `marks[i]` must be 0 if position `i` is tied with the previous one, and `i` otherwise.
    pub fn from_marks(cx: &Context, order: Vec<u32>, mut marks: Vec<u32>) -> Self {
        dispatch!(cx.level(), simd => running_max(simd, &mut marks));
        Self { order, starts: marks }
    }

    /// Takes marks for consecutive parts of these sizes, each numbered from 0 or empty if untied.
    pub fn from_parts(
        cx: &Context,
        order: Vec<u32>,
        sizes: &[u32],
        mut marks: Vec<Vec<u32>>,
    ) -> Result<Self> {
        if let [marks] = &mut marks[..] {
            return Ok(Self::from_marks(cx, order, std::mem::take(marks)));
        }
        if marks.iter().all(Vec::is_empty) {
            return Ok(Self::without_ties(order));
        }
        let len = order.len();
        let mut starts = cx.zeroed(len)?;
        let firsts =
            sizes.iter().scan(0, |first, size| Some(std::mem::replace(first, *first + size)));
        let mut parts = Vec::from_iter(split_sizes(&mut starts, sizes).zip(firsts).zip(marks));
        cx.map_mut(&mut parts, len, |((starts, first), marks)| {
            dispatch!(cx.level(), simd => running_max(simd, marks));
            starts.iter_mut().zip(*first..).for_each(|(start, position)| *start = position);
            starts.iter_mut().zip(marks).for_each(|(start, mark)| *start = *first + *mark);
            Ok(())
        })?;
        Ok(Self { order, starts })
    }

    pub fn has_ties(&self) -> bool {
        !self.starts.is_empty()
    }

    pub fn is_constant(&self) -> bool {
        self.starts.last() == Some(&0)
    }

    /// Yields the rows of each distinct value, or nothing if there are no ties.
    pub fn runs(&self) -> impl Iterator<Item = &[u32]> + Clone {
        let runs = self.starts.chunk_by(|earlier, later| earlier == later);
        runs.map(|run| &self.order[run[0] as usize..][..run.len()])
    }

    /// Returns the positions of all rows that have this doubled rank.
    #[inline(always)]
    pub fn run_with(&self, doubled: u32) -> Range<usize> {
        let doubled = doubled as usize;
        let start = self.starts.get(doubled / 2).map_or(doubled / 2, |&start| start as usize);
        start..doubled - start + 1
    }

    /// Returns twice the average position of each position's run. There must be ties.
    pub fn doubled_ranks(&self, cx: &Context) -> Result<Vec<u32>> {
        cx.build(self.starts.len(), |positions, doubled| {
            let mut later_start = self.starts[positions.end - 1];
            let mut last = self.starts.partition_point(|&start| start <= later_start) as u32 - 1;
            let starts = positions.clone().zip(&self.starts[positions]);
            for (doubled, (position, &start)) in doubled.iter_mut().zip(starts).rev() {
                last = select_unpredictable(start == later_start, last, position as u32);
                (*doubled, later_start) = (start + last, start);
            }
        })
    }

    pub fn tied_pairs(&self, cx: &Context) -> Result<u64> {
        let count = |positions: Range<usize>| -> u64 {
            let starts = positions.clone().zip(&self.starts[positions]);
            dispatch!(cx.level(), _ => starts.map(|(at, start)| u64::from(at as u32 - start)).sum())
        };
        cx.reduce(0..self.starts.len(), &count, &|first, second| first + second)
    }
}

#[inline(always)]
fn running_max<S: Simd>(simd: S, items: &mut [u32]) {
    let mut carried = 0;
    let mut vectors = items.chunks_exact_mut(S::u32s::LEN);
    for items in &mut vectors {
        let mut vector = load(simd, items, 0);
        vector = vector.max(vector.shift_elements_right::<1>(0));
        vector = vector.max(vector.shift_elements_right::<2>(0));
        vector = vector.max(vector.shift_elements_right::<4>(0));
        vector = vector.max(vector.shift_elements_right::<8>(0));
        vector.max(carried).store_slice(items);
        carried = carried.max(vector[S::u32s::LEN - 1]);
    }
    for item in vectors.into_remainder() {
        carried = carried.max(*item);
        *item = carried;
    }
}
