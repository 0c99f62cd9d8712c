//! Cholesky's decomposition of a Gram matrix with a ridge on its diagonal.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::lanes::{Block, LANES};
use super::products::{BAND, PRODUCTS_PER_ROW, SIDE, dots, square_side};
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
        let stride = lower.stride();
        for first in (0..size).step_by(BAND) {
            let end = size.min(first + BAND);
            let (panel, below) = lower.split_mut(end);
            for top in (first..end).step_by(SIDE) {
                let (above, rest) = panel.split_at_mut(top * stride);
                let len = rest.len().min(SIDE * stride);
                let mut rows = Rows { blocks: &mut rest[..len], stride, top, gram };
                dispatch!(cx.level(), simd => {
                    rows.fill(simd, above, first..top);
                    rows.fill_diagonal(simd, &ridge);
                });
            }
            let work = (size - end) * BAND * end / PRODUCTS_PER_ROW;
            cx.for_chunks(below, BAND * stride, work, |band, rows| {
                let tops = (end + band * BAND..).step_by(SIDE);
                dispatch!(cx.level(), simd => for (top, blocks) in tops.zip(rows.chunks_mut(SIDE * stride)) {
                    Rows { blocks, stride, top, gram }.fill(simd, panel, first..end);
                })
            })?;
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

    /// `A⁻¹ x` as a column, and `xᵀ A⁻¹ x`, for `count` sides `x` with `entry(row, side)`.
    pub fn solve_all(
        &self,
        cx: &Context,
        count: usize,
        entry: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<(Matrix, Vec<f64>)> {
        const WIDTH: usize = 64;
        let size = self.lower.rows();
        // Back-substitution is forward substitution, with everything in the reverse order.
        let back = |at: usize| size - 1 - at;
        let reversed = Matrix::from_fn(size, size, |a, b| self.lower[back(b)][back(a)])?;
        let reversed = Self { lower: reversed };
        let parts =
            cx.map(count.div_ceil(WIDTH), size * size * count / PRODUCTS_PER_ROW, |part| {
                let (first, mut forms) = (part * WIDTH, [Block::default(); WIDTH / LANES]);
                let width = WIDTH.min(count - first);
                let mut tile = Matrix::from_fn(size, width, |row, at| entry(row, first + at))?;
                dispatch!(cx.level(), simd => {
                    add_inverse_forms(simd, self, &mut tile, &mut forms);
                    tile.reverse_rows();
                    add_inverse_forms(simd, &reversed, &mut tile, &mut { forms });
                });
                Ok((tile, forms))
            })?;
        let (mut solutions, mut forms) = (Matrix::zeros(size, count)?, Vec::new());
        for (tile, own) in parts {
            let columns = forms.len()..forms.len() + tile.columns();
            (0..size)
                .for_each(|row| solutions[row][columns.clone()].copy_from_slice(&tile[back(row)]));
            forms.extend_from_slice(&bytemuck::cast_slice(&own)[..tile.columns()]);
        }
        Ok((solutions, forms))
    }
}

/// Up to `SIDE` rows of a factor, from `top` on. The entries that are yet to come are zero.
struct Rows<'a> {
    blocks: &'a mut [Block],
    stride: usize,
    top: usize,
    gram: &'a Matrix,
}

impl Rows<'_> {
    /// Their entries in whole squares of `columns`, whose own rows are finished in `above`.
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, above: &[Block], columns: Range<usize>) {
        for left in columns.step_by(SIDE) {
            let (stride, len, place) = (self.stride, left.div_ceil(LANES), left % LANES);
            let own = square_side(self.blocks, stride, 0, len);
            let known = dots(simd, own, square_side(above, stride, left, len));
            let corner: [_; SIDE] =
                std::array::from_fn(|at| &above[(left + at) * stride + left / LANES].0[place..]);
            for (at, row) in self.blocks.chunks_exact_mut(stride).enumerate() {
                let (sums, mut entries) = (&self.gram[self.top + at][left..][..SIDE], [0.0; SIDE]);
                for column in 0..SIDE {
                    let rest = less_products(
                        sums[column] - known[at][column],
                        &entries[..column],
                        corner[column],
                    );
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
                let rest = less_products(
                    sums[column] - known[at][column],
                    &corner[at][..column],
                    &corner[column],
                );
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

/// Adds `xᵀ A⁻¹ x` to `sums` for each sample `x` of the tile, which is used up. It is forward
/// substitution, with solved rows stored negated so that they can be added to the later ones.
#[simd]
pub fn add_inverse_forms<S: Simd>(
    simd: S,
    factor: &Cholesky,
    tile: &mut Matrix,
    sums: &mut [Block],
) {
    let (lower, len, mut top) = (&factor.lower, tile.stride(), 0);
    for row in 0..lower.rows() {
        let (solved, rest) = tile.split_mut(row);
        // The next few rows share one reading of those that are solved.
        if row.is_multiple_of(SIDE) {
            top = 0;
            if row + SIDE <= lower.rows() {
                let panel: [_; SIDE] = std::array::from_fn(|at| &lower[row + at][..row]);
                combine(simd, solved, panel, &mut rest[..SIDE * len]);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::contexts;

    #[test]
    fn solutions_give_their_sides_back() {
        for (cx, size) in contexts().iter().flat_map(|cx| [1, 4, 7, 33, 70].map(|size| (cx, size)))
        {
            let gram =
                Matrix::from_fn(size, size, |a, b| 0.9_f64.powi(a.abs_diff(b) as i32)).unwrap();
            let side = |row: usize, at: usize| ((row + 1) as f64 * at as f64).sin();
            let factor = Cholesky::new(cx, &gram, size, |_| 0.5).unwrap();
            let (solutions, forms) = factor.solve_all(cx, 67, side).unwrap();
            for (at, form) in forms.into_iter().enumerate() {
                let times = |entry: &dyn Fn(usize) -> f64| {
                    (0..size).map(|row| entry(row) * solutions[row][at]).sum::<f64>()
                };
                assert!((times(&|row| side(row, at)) - form).abs() < 1e-11);
                for row in 0..size {
                    let found = times(&|other| gram[row][other]) + 0.5 * solutions[row][at];
                    assert!((found - side(row, at)).abs() < 1e-12);
                }
            }
        }
    }
}
