//! Cholesky's decomposition of a Gram matrix with a ridge on its diagonal.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::lanes::{Block, LANES, dot};
use super::{Matrix, combine};
use crate::Result;
use crate::runtime::Context;

/// The share of a diagonal entry that rounding may have put there.
const ROUNDING: f64 = 1e-15;

pub struct Cholesky {
    /// Lower triangular.
    pub lower: Matrix,
}

impl Cholesky {
    /// Of the leading `size` rows of the lower triangle of `gram`, with `ridge(row)` added to the
    /// diagonal. Ridges must be positive. No pivot is let fall under its own, so this cannot fail.
    pub fn new(
        cx: &Context,
        gram: &Matrix,
        size: usize,
        ridge: impl Fn(usize) -> f64,
    ) -> Result<Self> {
        let mut lower = Matrix::zeros(size, size)?;
        for row in 0..size {
            cx.poll()?;
            dispatch!(cx.level(), simd => {
                for column in 0..=row {
                    // The entries of this row that are yet to come are zero.
                    let known = &lower.blocks(row)[..column.div_ceil(LANES)];
                    let rest = gram[row][column] - dot(simd, known, lower.blocks(column));
                    lower[row][column] = if column < row {
                        rest / lower[column][column]
                    } else {
                        (rest.max(ROUNDING * gram[row][row]) + ridge(row)).sqrt()
                    };
                }
            });
        }
        Ok(Self { lower })
    }

    /// Replaces a right-hand side by the solution.
    pub fn solve(&self, values: &mut [f64]) {
        for row in 0..values.len() {
            let entries = &self.lower[row];
            let known: f64 = entries.iter().zip(&values[..row]).map(|(a, b)| a * b).sum();
            values[row] = (values[row] - known) / entries[row];
        }
        for row in (0..values.len()).rev() {
            let entries = &self.lower[row];
            let value = values[row] / entries[row];
            values[row] = value;
            values[..row].iter_mut().zip(entries).for_each(|(rest, entry)| *rest -= entry * value);
        }
    }
}

/// Adds `xᵀ A⁻¹ x` to `sums` for each sample `x` of the tile, which is used up. It is forward
/// substitution, with solved rows stored negated so that they can be added to the later ones.
#[simd]
pub fn add_inverse_forms<S: Simd>(
    simd: S,
    factor: &Cholesky,
    tile: &mut Matrix,
    sums: &mut [Block],
) {
    const PANEL: usize = 4;
    let (lower, len, mut top) = (&factor.lower, tile.blocks(0).len(), 0);
    for row in 0..lower.rows() {
        let (solved, rest) = tile.split_mut(row);
        // The next few rows share one reading of those that are solved.
        if row.is_multiple_of(PANEL) {
            top = 0;
            if row + PANEL <= lower.rows() {
                let panel: [_; PANEL] = std::array::from_fn(|at| &lower[row + at][..row]);
                combine(simd, solved, panel, &mut rest[..PANEL * len]);
                top = row;
            }
        }
        combine(simd, &solved[top * len..], [&lower[row][top..row]], &mut rest[..len]);
        let scale = -1.0 / lower[row][row];
        for (block, sum) in rest[..len].iter_mut().zip(&mut *sums) {
            let value = block.get(simd) * scale;
            block.set(value);
            sum.set(sum.get(simd) + value * value);
        }
    }
}
