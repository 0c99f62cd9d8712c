//! Reads the features of new rows a block at a time, in place if their layout allows.
//!
//! Row-major features are transposed in registers, since strided reads take over twice as long.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::linalg::lanes::{LANES, LaneBlock};
use crate::linalg::transposed_square;
use crate::order::Column;

/// The most rows in a block. A word has a bit for each.
pub const BLOCK: usize = u64::BITS as usize;
/// The number of rows that one thread takes at a time.
pub const TASK: usize = 64 * BLOCK;

/// One feature's values in a block, by vectors. Any values past the last row mean nothing.
pub type Values = [[f64; LANES]; BLOCK / LANES];

pub struct BlockReader {
    /// Room to copy the columns that cannot be read in place.
    spares: [[LaneBlock; BLOCK / LANES]; LANES],
}

impl BlockReader {
    pub fn new() -> Self {
        Self { spares: Default::default() }
    }

    /// Reads up to `LANES` columns. Any entries past the last column mean nothing.
    #[inline(always)]
    pub fn read<'a, S: Simd>(
        &'a mut self,
        simd: S,
        columns: &'a [Column],
        rows: Range<usize>,
    ) -> [&'a Values; LANES] {
        let mut is_transposed = false;
        if let Some((words, stride)) = Column::side_by_side(columns, rows.start)
            // Whole vectors are read, and must end within the array.
            && words.len() >= (BLOCK - 1) * stride + LANES
        {
            for at in 0..BLOCK / LANES {
                let values = bytemuck::cast_slice(words);
                let square = transposed_square(simd, values, at * LANES * stride, stride);
                self.spares.iter_mut().zip(square).for_each(|(spare, each)| spare[at].set(each));
            }
            is_transposed = true;
        }
        let mut block: [&Values; LANES] = [&[[0.0; LANES]; BLOCK / LANES]; LANES];
        for ((values, column), spare) in block.iter_mut().zip(columns).zip(&mut self.spares) {
            let spare: &mut [f64] = bytemuck::cast_slice_mut(spare);
            let found = if is_transposed {
                column.decode(spare);
                spare
            } else if rows.len() == BLOCK {
                column.values(rows.start, spare)
            } else {
                column.read_values(rows.start, &mut spare[..rows.len()]);
                spare
            };
            *values = found.as_chunks().0.try_into().expect("a whole block");
        }
        block
    }
}
