//! Matrix products on tiles: Gram matrices, and linear combinations of rows.
//!
//! The simple algorithm computes one entry at a time, and is limited by its loads. These kernels
//! keep a small block of sums in registers, so that each load serves several products.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::lanes::{LANES, LaneBlock, splat, total};
use super::matrix::{BAND, Matrix, SIDE, square_side};
use crate::Result;
use crate::runtime::Context;

/// This many multiplications take about as long as sorting one row, the unit of work in `Context`.
pub const PRODUCTS_PER_ROW: usize = 256;

/// Adds the weighted dot product of each pair of the tile's rows to the lower triangle of `sums`.
pub fn add_products(cx: &Context, tile: &Matrix, weights: &[f64], sums: &mut Matrix) -> Result<()> {
    let (rows, stride) = (sums.rows(), sums.stride());
    let work = rows * rows * tile.columns() / (2 * PRODUCTS_PER_ROW);
    cx.for_chunks(sums.split_mut(0).1, BAND * stride, work, |number, band| {
        let (first, band) = (number * BAND, bytemuck::cast_slice_mut(band));
        dispatch!(cx.level(), simd => add_band(simd, tile, weights, first, band, stride * LANES))
    })
}

/// `band` holds the rows of the sums from `first` on, `stride` values apart.
#[simd]
fn add_band<S: Simd>(
    simd: S,
    tile: &Matrix,
    weights: &[f64],
    first: usize,
    band: &mut [f64],
    stride: usize,
) {
    let (len, count) = (tile.stride(), band.len() / stride);
    let mut weighted = vec![LaneBlock::default(); count * len];
    for (row, out) in weighted.chunks_exact_mut(len).enumerate() {
        let terms = tile[first + row].iter().zip(weights);
        for (out, (value, weight)) in bytemuck::cast_slice_mut::<_, f64>(out).iter_mut().zip(terms)
        {
            *out = value * weight;
        }
    }
    for left in (0..first + count).step_by(SIDE) {
        let across = square_side(tile.all_blocks(), len, left, len);
        for top in (left.saturating_sub(first)..count).step_by(SIDE) {
            let square = dots(simd, square_side(&weighted, len, top, len), across);
            for (row, totals) in (top..count).zip(square) {
                let sums = &mut band[row * stride..][left..=first + row];
                sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum += total);
            }
        }
    }
}

/// The dot product of each of `down` with each of `across`.
#[inline(always)]
pub fn dots<S: Simd>(
    simd: S,
    down: [&[LaneBlock]; SIDE],
    across: [&[LaneBlock]; SIDE],
) -> [[f64; SIDE]; SIDE] {
    // Keep only as many running sums as the registers hold.
    if S::f64s::LEN == LANES {
        dots_in_parts::<S, SIDE>(simd, down, across)
    } else {
        dots_in_parts::<S, 2>(simd, down, across)
    }
}

#[inline(always)]
fn dots_in_parts<S: Simd, const PART: usize>(
    simd: S,
    down: [&[LaneBlock]; SIDE],
    across: [&[LaneBlock]; SIDE],
) -> [[f64; SIDE]; SIDE] {
    let (len, mut totals) = (down[0].len(), [[0.0; SIDE]; SIDE]);
    for top in (0..SIDE).step_by(PART) {
        for left in (0..SIDE).step_by(PART) {
            // Slices that are cut to one length here need no bounds checks in the loop.
            let mut sides: [[&[LaneBlock]; PART]; 2] = [[&[]; PART]; 2];
            for at in 0..PART {
                (sides[0][at], sides[1][at]) = (&down[top + at][..len], &across[left + at][..len]);
            }
            let mut part = [[splat(simd, 0.0); PART]; PART];
            for block in 0..len {
                for (sums, down) in part.iter_mut().zip(&sides[0]) {
                    for (sum, across) in sums.iter_mut().zip(&sides[1]) {
                        *sum += down[block].get(simd) * across[block].get(simd);
                    }
                }
            }
            for (totals, sums) in totals[top..].iter_mut().zip(part) {
                for (out, sum) in totals[left..].iter_mut().zip(sums) {
                    *out = total(sum);
                }
            }
        }
    }
    totals
}

/// Adds to each of the `N` rows of `out` a linear combination of `rows`, with its own coefficients.
#[inline(always)]
pub fn combine<S: Simd, const N: usize>(
    simd: S,
    rows: &[LaneBlock],
    coefficients: [&[f64]; N],
    out: &mut [LaneBlock],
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

/// Does [`combine`] for the `RUN` blocks from `first` on, whose sums stay in registers.
#[inline(always)]
fn combine_run<S: Simd, const N: usize, const RUN: usize>(
    simd: S,
    rows: &[LaneBlock],
    coefficients: [&[f64]; N],
    first: usize,
    out: &mut [LaneBlock],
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
