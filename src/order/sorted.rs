//! An order of rows, with its ties.

use fearless_simd::{dispatch, prelude::*};

use super::load;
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

    /// Yields each row with the number of earlier rows tied with it, or nothing without ties.
    pub fn earlier_ties_by_row(&self) -> impl Iterator<Item = (usize, u32)> {
        self.order.iter().map(|&row| row as usize).zip(self.earlier_ties())
    }

    pub fn tied_pairs(&self, cx: &Context) -> u64 {
        dispatch!(cx.level(), _ => self.earlier_ties().map(u64::from).sum())
    }

    #[inline(always)]
    fn earlier_ties(&self) -> impl Iterator<Item = u32> {
        self.starts.iter().enumerate().map(|(position, start)| position as u32 - start)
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
