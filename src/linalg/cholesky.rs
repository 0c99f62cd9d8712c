//! The Cholesky factor of a Gram matrix with a ridge on its diagonal.
//!
//! The simple algorithm finds each entry from the dot product of two earlier rows. This one finds
//! four by four entries at once to share their loads. It also finishes a band of columns at a time,
//! so that the rows below the band can be filled in parallel.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::lanes::{LANES, LaneBlock};
use super::matrix::{BAND, Matrix, SIDE, square_side};
use super::products::{PRODUCTS_PER_ROW, dots};
use crate::Result;
use crate::runtime::Context;

/// Rounding error can account for this share of a diagonal entry.
const ROUNDING: f64 = 1e-15;

pub struct Cholesky {
    pub lower: Matrix,
}

impl Cholesky {
    /// Factors the first `size` rows of `gram`'s lower triangle, with a positive `ridge(row)` added
    /// to the diagonal. No pivot falls below its ridge, so a singular matrix is safe.
    pub fn new(
        cx: &Context,
        gram: &Matrix,
        size: usize,
        ridge: impl Fn(usize) -> f64,
    ) -> Result<Self> {
        let mut lower = Matrix::zeros(size, size)?;
        let stride = lower.stride();
        for first in (0..size).step_by(BAND) {
            let end = size.min(first + BAND);
            let (panel, below) = lower.split_mut(end);
            for top in (first..end).step_by(SIDE) {
                let (above, rest) = panel.split_at_mut(top * stride);
                let len = rest.len().min(SIDE * stride);
                let mut rows = FactorRows { blocks: &mut rest[..len], stride, top, gram };
                dispatch!(cx.level(), simd => {
                    rows.fill(simd, above, first..top);
                    rows.fill_diagonal(simd, &ridge);
                });
            }
            let work = (size - end) * BAND * end / PRODUCTS_PER_ROW;
            cx.for_chunks(below, BAND * stride, work, |band, rows| {
                let tops = (end + band * BAND..).step_by(SIDE);
                let groups = tops.zip(rows.chunks_mut(SIDE * stride));
                dispatch!(cx.level(), simd => for (top, blocks) in groups {
                    FactorRows { blocks, stride, top, gram }.fill(simd, panel, first..end);
                })
            })?;
        }
        Ok(Self { lower })
    }
}

/// Up to `SIDE` rows of a factor, from row `top` on. Entries not yet computed are zero.
struct FactorRows<'a> {
    blocks: &'a mut [LaneBlock],
    stride: usize,
    top: usize,
    gram: &'a Matrix,
}

impl FactorRows<'_> {
    /// Computes the entries in `columns`. The rows with those indices must be complete in `above`.
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, above: &[LaneBlock], columns: Range<usize>) {
        for left in columns.step_by(SIDE) {
            let (stride, len, place) = (self.stride, left.div_ceil(LANES), left % LANES);
            let own = square_side(self.blocks, stride, 0, len);
            let known = dots(simd, own, square_side(above, stride, left, len));
            let corner: [_; SIDE] =
                std::array::from_fn(|at| &above[(left + at) * stride + left / LANES].0[place..]);
            for (at, row) in self.blocks.chunks_exact_mut(stride).enumerate() {
                let (sums, mut entries) = (&self.gram[self.top + at][left..][..SIDE], [0.0; SIDE]);
                for column in 0..SIDE {
                    let start = sums[column] - known[at][column];
                    let rest = less_products(start, &entries[..column], corner[column]);
                    entries[column] = rest / corner[column][column];
                }
                row[left / LANES].0[place..][..SIDE].copy_from_slice(&entries);
            }
        }
    }

    #[inline(always)]
    fn fill_diagonal<S: Simd>(&mut self, simd: S, ridge: impl Fn(usize) -> f64) {
        let (top, mut corner) = (self.top, [[0.0; SIDE]; SIDE]);
        let own = square_side(self.blocks, self.stride, 0, top.div_ceil(LANES));
        let known = dots(simd, own, own);
        for (at, row) in self.blocks.chunks_exact_mut(self.stride).enumerate() {
            let sums = &self.gram[top + at][top..];
            for column in 0..=at {
                let start = sums[column] - known[at][column];
                let rest = less_products(start, &corner[at][..column], &corner[column]);
                corner[at][column] = if column < at {
                    rest / corner[column][column]
                } else {
                    (rest.max(ROUNDING * sums[at]) + ridge(top + at)).sqrt()
                };
            }
            row[top / LANES].0[top % LANES..][..SIDE].copy_from_slice(&corner[at]);
        }
    }
}

#[inline(always)]
fn less_products(value: f64, first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).fold(value, |rest, (a, b)| rest - a * b)
}
