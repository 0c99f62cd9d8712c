//! Cuts the order of a column into slabs, and deals rows out to them.

use bytemuck::Zeroable;

use crate::Result;
use crate::order::{Column, argsort};
use crate::runtime::{Context, buffer};

/// The least key of each slab but the first, in rising order. There are under 2¹⁶.
pub struct Cuts(pub Vec<i64>);

impl Cuts {
    /// Slabs of up to `quota` of the sample's rows. A value that has more is a slab of its own.
    pub fn from_sample(cx: &Context, sample: &Column, quota: usize) -> Result<Self> {
        let keys = cx.gather(&argsort(cx, sample)?.order, |row| sample.key(row))?;
        let (mut cuts, mut filled) = (Vec::new(), 0);
        for run in keys.chunk_by(|a, b| a == b) {
            filled += run.len();
            if run.len() > quota {
                cuts.extend([Some(run[0]), run[0].checked_add(1)].into_iter().flatten());
                filled = 0;
            } else if filled > quota {
                cuts.push(run[0]);
                filled = run.len();
            }
        }
        cuts.dedup();
        Ok(Self(cuts))
    }

    pub fn slabs(&self) -> usize {
        self.0.len() + 1
    }

    pub fn is_one_value(&self, slab: usize) -> bool {
        let least = slab.checked_sub(1).map_or(i64::MIN, |before| self.0[before]);
        self.0.get(slab).map_or(i64::MAX, |next| next.wrapping_sub(1)) == least
    }

    /// The slab of each row.
    pub(super) fn assign(&self, cx: &Context, column: &Column) -> Result<Vec<u16>> {
        cx.build(column.len(), |rows, slabs| {
            column
                .map_keys(rows.start, slabs, |key| self.0.partition_point(|&at| at <= key) as u16);
        })
    }

    /// How many rows each slab has, from what [`Self::assign`] gives.
    pub(super) fn sizes(&self, slabs: &[u16]) -> Vec<u64> {
        let mut sizes = vec![0; self.slabs()];
        slabs.iter().for_each(|&slab| sizes[usize::from(slab)] += 1);
        sizes
    }

    /// The `item` of each row, in the order of their slabs.
    pub(super) fn deal<T: Zeroable>(
        &self,
        slabs: &[u16],
        item: impl Fn(usize) -> T,
    ) -> Result<Dealt<T>> {
        let (sizes, mut items) = (self.sizes(slabs), buffer::zeroed(slabs.len())?);
        let starts = sizes.iter().scan(0, |end, &size| Some(std::mem::replace(end, *end + size)));
        let mut next: Vec<_> = starts.collect();
        for (row, &slab) in slabs.iter().enumerate() {
            let next = &mut next[usize::from(slab)];
            items[*next as usize] = item(row);
            *next += 1;
        }
        Ok(Dealt { items, sizes })
    }
}

/// Items on their way to the next meeting, slab after slab.
pub struct Dealt<T> {
    pub items: Vec<T>,
    pub sizes: Vec<u64>,
}
