//! Solves equations with a Cholesky factor of their matrix `A`.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::Cholesky;
use super::lanes::{LANES, LaneBlock};
use super::matrix::{Matrix, SIDE};
use super::products::{PRODUCTS_PER_ROW, combine};
use crate::Result;
use crate::runtime::Context;

impl Cholesky {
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

    /// Solves for `count` right-hand sides `x`, whose entries are `entry(row, side)`. Returns each
    /// `A⁻¹ x` as a column, and each `xᵀ A⁻¹ x`.
    pub fn solve_all(
        &self,
        cx: &Context,
        count: usize,
        entry: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Result<(Matrix, Vec<f64>)> {
        const WIDTH: usize = 64;
        let size = self.lower.rows();
        // Back-substitution is forward substitution with the rows and columns reversed.
        let back = |at: usize| size - 1 - at;
        let reversed = Matrix::from_fn(size, size, |a, b| self.lower[back(b)][back(a)])?;
        let reversed = Self { lower: reversed };
        let parts =
            cx.map(count.div_ceil(WIDTH), size * size * count / PRODUCTS_PER_ROW, |part| {
                let (first, mut forms) = (part * WIDTH, [LaneBlock::default(); WIDTH / LANES]);
                let width = WIDTH.min(count - first);
                let mut tile = Matrix::from_fn(size, width, |row, at| entry(row, first + at))?;
                dispatch!(cx.level(), simd => {
                    add_inverse_forms(simd, self, &mut tile, &mut forms);
                    tile.reverse_rows();
                    add_inverse_forms(simd, &reversed, &mut tile, &mut { forms });
                });
                Ok((tile, forms))
            })?;
        drop(reversed);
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

/// Adds `xᵀ A⁻¹ x` to `sums` for each sample `x` of the tile, by forward substitution in place.
/// Solved rows are stored negated, so that [`combine`] can add them to the later ones.
#[simd]
pub fn add_inverse_forms<S: Simd>(
    simd: S,
    factor: &Cholesky,
    tile: &mut Matrix,
    sums: &mut [LaneBlock],
) {
    let (lower, len, mut top) = (&factor.lower, tile.stride(), 0);
    for row in 0..lower.rows() {
        let (solved, rest) = tile.split_mut(row);
        // The next `SIDE` rows share one pass over the solved rows.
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
