//! A row-major matrix whose rows are padded with zeros to whole vectors.

use std::ops::{Index, IndexMut};

use super::lanes::{LANES, LaneBlock};
use crate::Result;
use crate::runtime::{Context, buffer};

/// A kernel takes this many rows at once, so that each value that it loads serves as many products.
pub const SIDE: usize = 4;
/// One task writes this many rows of a result.
pub const BAND: usize = 32;

pub struct Matrix {
    blocks: Vec<LaneBlock>,
    rows: usize,
    columns: usize,
    stride: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        let stride = columns.div_ceil(LANES);
        Ok(Self { blocks: buffer::zeroed(rows * stride)?, rows, columns, stride })
    }

    pub fn from_fn(
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> f64,
    ) -> Result<Self> {
        let mut matrix = Self::zeros(rows, columns)?;
        for row in 0..rows {
            for (column, value) in matrix[row].iter_mut().enumerate() {
                *value = entry(row, column);
            }
        }
        Ok(matrix)
    }

    /// Builds a matrix in parallel if it is large. `fill` writes a row, given its index.
    pub fn from_rows(
        cx: &Context,
        rows: usize,
        columns: usize,
        fill: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Result<Self> {
        let mut matrix = Self::zeros(rows, columns)?;
        let stride = matrix.stride;
        cx.for_chunks(&mut matrix.blocks, BAND * stride, rows * stride, |band, blocks| {
            for (row, blocks) in (band * BAND..).zip(blocks.chunks_mut(stride)) {
                fill(row, &mut bytemuck::cast_slice_mut(blocks)[..columns]);
            }
        })?;
        Ok(matrix)
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { blocks: buffer::copy(&self.blocks)?, ..*self })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of blocks in a row.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Reshapes within the storage, which must be large enough. Every entry must be rewritten.
    pub fn set_columns(&mut self, columns: usize) {
        (self.columns, self.stride) = (columns, columns.div_ceil(LANES));
        if !columns.is_multiple_of(LANES) {
            (1..=self.rows)
                .for_each(|row| self.blocks[row * self.stride - 1] = LaneBlock::default());
        }
    }

    pub fn push_row(&mut self, row: &[LaneBlock]) -> Result<()> {
        buffer::extend(&mut self.blocks, row.iter().copied())?;
        self.rows += 1;
        Ok(())
    }

    /// Removes a row, and moves the last row into its place.
    pub fn remove_row(&mut self, row: usize) {
        self.rows -= 1;
        self.blocks.copy_within(self.rows * self.stride.., row * self.stride);
        self.blocks.truncate(self.rows * self.stride);
    }

    pub fn reverse_rows(&mut self) {
        let stride = self.stride;
        let blocks = self.split_mut(0).1;
        blocks.reverse();
        blocks.chunks_exact_mut(stride).for_each(<[LaneBlock]>::reverse);
    }

    pub fn add(&mut self, other: &Self) {
        let entries: &mut [f64] = bytemuck::cast_slice_mut(&mut self.blocks);
        let others: &[f64] = bytemuck::cast_slice(&other.blocks);
        entries.iter_mut().zip(others).for_each(|(entry, other)| *entry += other);
    }

    #[inline(always)]
    pub fn blocks(&self, row: usize) -> &[LaneBlock] {
        &self.blocks[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn blocks_mut(&mut self, row: usize) -> &mut [LaneBlock] {
        &mut self.blocks[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn all_blocks(&self) -> &[LaneBlock] {
        &self.blocks[..self.rows * self.stride]
    }

    /// The blocks of the rows before `row`, and those of the rest.
    #[inline(always)]
    pub fn split_mut(&mut self, row: usize) -> (&mut [LaneBlock], &mut [LaneBlock]) {
        self.blocks[..self.rows * self.stride].split_at_mut(row * self.stride)
    }
}

/// Returns `len` blocks of each of `SIDE` rows from `first` on. The last row repeats to fill them.
#[inline(always)]
pub fn square_side(
    rows: &[LaneBlock],
    stride: usize,
    first: usize,
    len: usize,
) -> [&[LaneBlock]; SIDE] {
    let mut side: [&[LaneBlock]; SIDE] = [&[]; SIDE];
    for (at, row) in side.iter_mut().enumerate() {
        *row = &rows[((first + at) * stride).min(rows.len() - stride)..][..len];
    }
    side
}

impl Index<usize> for Matrix {
    type Output = [f64];

    #[inline(always)]
    fn index(&self, row: usize) -> &[f64] {
        &bytemuck::cast_slice(self.blocks(row))[..self.columns]
    }
}

impl IndexMut<usize> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        let columns = self.columns;
        &mut bytemuck::cast_slice_mut(self.blocks_mut(row))[..columns]
    }
}
