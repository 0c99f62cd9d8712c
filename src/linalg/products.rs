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

/// Adds to each of the `N` rows in `out` the rows in `rows`, each times that row's coefficient.
#[inline(always)]
pub fn combine<S: Simd, const N: usize>(
    simd: S,
    rows: &[Block],
    coefficients: [&[f64]; N],
    out: &mut [Block],
) {
    const RUN: usize = 4;
    let len = out.len() / N;
    for first in (0..len - len % RUN).step_by(RUN) {
        combine_run::<S, N, RUN>(simd, rows, coefficients, first, out);
    }
    for first in len - len % RUN..len {
        combine_run::<S, N, 1>(simd, rows, coefficients, first, out);
    }
}

/// The same for `RUN` blocks of each row, from `first` on, which stay in registers.
#[inline(always)]
fn combine_run<S: Simd, const N: usize, const RUN: usize>(
    simd: S,
    rows: &[Block],
    coefficients: [&[f64]; N],
    first: usize,
    out: &mut [Block],
) {
    let (len, mut sums) = (out.len() / N, [[splat(simd, 0.0); RUN]; N]);
    for (at, sums) in sums.iter_mut().enumerate() {
        for (sum, out) in sums.iter_mut().zip(&out[at * len + first..][..RUN]) {
            *sum = out.get(simd);
        }
    }
    for row in 0..coefficients[0].len() {
        let run = &rows[row * len + first..][..RUN];
        for (sums, coefficients) in sums.iter_mut().zip(coefficients) {
            for (sum, block) in sums.iter_mut().zip(run) {
                *sum += block.get(simd) * coefficients[row];
            }
        }
    }
    for (at, sums) in sums.into_iter().enumerate() {
        for (sum, out) in sums.into_iter().zip(&mut out[at * len + first..][..RUN]) {
            out.set(sum);
        }
    }
}
