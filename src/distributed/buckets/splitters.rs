//! Range partitioning of one column, as in a sample sort.

use bytemuck::Zeroable;

use crate::Result;
use crate::order::{Column, argsort};
use crate::runtime::{Context, buffer};

/// The least key of each bucket but the first, in rising order. There must be fewer than 2¹⁶.
pub struct Splitters(pub Vec<i64>);

impl Splitters {
    /// Gives each bucket at most `quota` sampled rows. A more frequent value gets its own bucket.
    pub fn from_sample(cx: &Context, sample: &Column, quota: usize) -> Result<Self> {
        let keys = cx.gather(&argsort(cx, sample)?.order, |row| sample.key(row))?;
        let (mut splitters, mut filled) = (Vec::new(), 0);
        for run in keys.chunk_by(|a, b| a == b) {
            filled += run.len();
            if run.len() > quota {
                splitters.extend([Some(run[0]), run[0].checked_add(1)].into_iter().flatten());
                filled = 0;
            } else if filled > quota {
                splitters.push(run[0]);
                filled = run.len();
            }
        }
        splitters.dedup();
        Ok(Self(splitters))
    }

    pub fn buckets(&self) -> usize {
        self.0.len() + 1
    }

    pub fn is_one_value(&self, bucket: usize) -> bool {
        let least = bucket.checked_sub(1).map_or(i64::MIN, |before| self.0[before]);
        self.0.get(bucket).map_or(i64::MAX, |next| next.wrapping_sub(1)) == least
    }

    /// Returns the bucket of each row.
    pub(super) fn assign(&self, cx: &Context, column: &Column) -> Result<Vec<u16>> {
        cx.build(column.len(), |rows, buckets| {
            column.map_keys(rows.start, buckets, |key| {
                self.0.partition_point(|&at| at <= key) as u16
            });
        })
    }

    /// Counts the rows of each bucket, from the result of [`Self::assign`].
    pub(super) fn sizes(&self, buckets: &[u16]) -> Vec<u64> {
        let mut sizes = vec![0; self.buckets()];
        buckets.iter().for_each(|&bucket| sizes[usize::from(bucket)] += 1);
        sizes
    }

    /// Makes an `item` from each row, and sorts the items by bucket with a counting sort.
    pub(super) fn group<T: Zeroable>(
        &self,
        buckets: &[u16],
        item: impl Fn(usize) -> T,
    ) -> Result<Bucketed<T>> {
        let (sizes, mut items) = (self.sizes(buckets), buffer::zeroed(buckets.len())?);
        let starts = sizes.iter().scan(0, |end, &size| Some(std::mem::replace(end, *end + size)));
        let mut next: Vec<_> = starts.collect();
        for (row, &bucket) in buckets.iter().enumerate() {
            let next = &mut next[usize::from(bucket)];
            items[*next as usize] = item(row);
            *next += 1;
        }
        Ok(Bucketed { items, sizes })
    }
}

/// Items in the order of their buckets, and how many each bucket has.
pub struct Bucketed<T> {
    pub items: Vec<T>,
    pub sizes: Vec<u64>,
}
