//! Products of a tile's rows with each other, and with coefficients.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Matrix;
use super::lanes::{Block, splat, total};

/// Adds the dot product of each pair of the tile's rows to the lower triangle of `sums`.
#[simd]
pub fn add_products<S: Simd>(simd: S, tile: &Matrix, sums: &mut Matrix) {
    // As many running sums as the registers hold.
    if S::f64s::LEN == 8 {
        in_squares::<S, 4>(simd, tile, sums)
    } else {
        in_squares::<S, 2>(simd, tile, sums)
    }
}

#[inline(always)]
fn in_squares<S: Simd, const SIDE: usize>(simd: S, tile: &Matrix, sums: &mut Matrix) {
    let (rows, len) = (tile.rows(), tile.blocks(0).len());
    for top in (0..rows).step_by(SIDE) {
        for left in (0..=top).step_by(SIDE) {
            // Past the last row a square repeats it, and those sums are dropped.
            let (mut down, mut across): ([&[Block]; SIDE], [&[Block]; SIDE]) =
                ([&[]; SIDE], [&[]; SIDE]);
            for at in 0..SIDE {
                down[at] = &tile.blocks((top + at).min(rows - 1))[..len];
                across[at] = &tile.blocks((left + at).min(rows - 1))[..len];
            }
            let mut square = [[splat(simd, 0.0); SIDE]; SIDE];
            for block in 0..len {
                for (sums, down) in square.iter_mut().zip(down) {
                    for (sum, across) in sums.iter_mut().zip(across) {
                        *sum += down[block].get(simd) * across[block].get(simd);
                    }
                }
            }
            let mut totals = [[0.0; SIDE]; SIDE];
            for (totals, sums) in totals.iter_mut().zip(square) {
                for (out, sum) in totals.iter_mut().zip(sums) {
                    *out = total(sum);
                }
            }
            for (row, totals) in (top..rows).zip(totals) {
                for (sum, total) in sums[row][left..=row].iter_mut().zip(totals) {
                    *sum += total;
                }
            }
        }
    }
}

/// Adds to `out` the rows in `rows`, each as long as `out` and times its coefficient.
#[inline(always)]
pub fn combine<S: Simd>(simd: S, rows: &[Block], coefficients: &[f64], out: &mut [Block]) {
    const RUN: usize = 4;
    let stride = out.len();
    let (runs, rest) = out.as_chunks_mut::<RUN>();
    let rest_start = runs.len() * RUN;
    for (run, out) in runs.iter_mut().enumerate() {
        combine_run(simd, &rows[(run * RUN).min(rows.len())..], stride, coefficients, out);
    }
    for (block, out) in (rest_start..).zip(rest) {
        let rows = &rows[block.min(rows.len())..];
        combine_run(simd, rows, stride, coefficients, std::array::from_mut(out));
    }
}

#[inline(always)]
fn combine_run<S: Simd, const RUN: usize>(
    simd: S,
    rows: &[Block],
    stride: usize,
    coefficients: &[f64],
    out: &mut [Block; RUN],
) {
    let mut sums = [splat(simd, 0.0); RUN];
    for (sum, out) in sums.iter_mut().zip(&*out) {
        *sum = out.get(simd);
    }
    for (row, &coefficient) in coefficients.iter().enumerate() {
        for (sum, block) in sums.iter_mut().zip(&rows[row * stride..][..RUN]) {
            *sum += block.get(simd) * coefficient;
        }
    }
    for (out, sum) in out.iter_mut().zip(sums) {
        out.set(sum);
    }
}
