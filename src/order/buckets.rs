//! Sorts items by a small whole number, such as their group or their layer.

use crate::Result;
use crate::runtime::buffer;

pub struct Buckets {
    /// The items, bucket after bucket. Within a bucket they keep the order in which they came.
    pub items: Vec<u32>,
    /// Where each bucket starts in `items`, and where the last one ends.
    pub starts: Vec<u32>,
}

impl Buckets {
    /// `numbers[item]` is the bucket of `item`, and must be less than `count`.
    pub fn new(
        items: impl Iterator<Item = u32> + Clone,
        numbers: &[u32],
        count: usize,
    ) -> Result<Self> {
        let mut starts = buffer::zeroed::<u32>(count + 1)?;
        items.clone().for_each(|item| starts[numbers[item as usize] as usize + 1] += 1);
        // This is a counting sort: each end begins at its bucket's start, and advances as it fills.
        let mut total = 0;
        for end in &mut starts {
            total += std::mem::replace(end, total);
        }
        let mut sorted = buffer::zeroed(total as usize)?;
        for item in items {
            let end = &mut starts[numbers[item as usize] as usize + 1];
            sorted[*end as usize] = item;
            *end += 1;
        }
        Ok(Self { items: sorted, starts })
    }

    pub fn span(&self, bucket: usize) -> std::ops::Range<usize> {
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }

    pub fn get(&self, bucket: usize) -> &[u32] {
        &self.items[self.span(bucket)]
    }
}
