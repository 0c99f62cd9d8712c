//! Transposes row-major samples into a tile.
//!
//! The simple way copies one value at a time. This shuffles squares of eight by eight in registers.

use fearless_simd::{f64x2, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::Matrix;
use super::lanes::{LANES, LaneBlock, splat};
use crate::runtime::buffer::prefetch;

/// Prefetch this many values ahead. Reads pause between tiles, which stalls the CPU's prefetcher.
const AHEAD: usize = 1024;

/// Fills the tile's first `variables` rows from samples that start `stride` values apart. It takes
/// whole vectors of samples while the reads end within `values`, and returns how many it took.
#[simd]
pub fn transpose<S: Simd>(
    simd: S,
    values: &[f64],
    stride: usize,
    variables: usize,
    tile: &mut Matrix,
) -> usize {
    let reach = variables.next_multiple_of(LANES);
    let readable = values.len().checked_sub(reach).map_or(0, |spare| spare / stride + 1);
    let (count, len) = (tile.columns().min(readable) / LANES, tile.stride());
    let blocks = tile.split_mut(variables).0;
    for block in 0..count {
        for first in (0..variables).step_by(LANES) {
            let start = block * LANES * stride + first;
            for (lane, vector) in
                transposed_square(simd, values, start, stride).into_iter().enumerate()
            {
                if let Some(out) = blocks.get_mut((first + lane) * len + block) {
                    out.set(vector);
                }
            }
        }
    }
    count * LANES
}

/// Returns a vector for each of eight variables, holding eight samples from `start` on.
#[inline(always)]
pub fn transposed_square<S: Simd>(
    simd: S,
    values: &[f64],
    start: usize,
    stride: usize,
) -> [f64x8<S>; LANES] {
    let mut rows = [&[0.0; LANES]; LANES];
    for (lane, row) in rows.iter_mut().enumerate() {
        let start = start + lane * stride;
        prefetch(values.as_ptr().wrapping_add(start + AHEAD));
        *row = values[start..].first_chunk().expect("a whole vector");
    }
    transposed(simd, rows)
}

/// Returns the columns of a square. Loads put each pair of values in its place, so that only the
/// quick shuffles within pairs remain.
#[inline(always)]
pub fn transposed<S: Simd>(simd: S, rows: [&[f64; LANES]; LANES]) -> [f64x8<S>; LANES] {
    let is_first = LaneBlock([1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0]).get(simd).simd_gt(0.0);
    let mut columns = [splat(simd, 0.0); LANES];
    for (pair, columns) in columns.as_chunks_mut().0.iter_mut().enumerate() {
        let (even, odd) = (pairs(simd, &rows[..], pair), pairs(simd, &rows[1..], pair));
        let crossed = even.slide_within_blocks::<1>(odd);
        *columns = [is_first.select(even, crossed), is_first.select(crossed, odd)];
    }
    columns
}

/// Returns one pair of values from every other row.
#[inline(always)]
fn pairs<S: Simd>(simd: S, rows: &[&[f64; LANES]], pair: usize) -> f64x8<S> {
    let of = |row: usize| f64x2::from_slice(simd, &rows[row][2 * pair..][..2]);
    of(0).combine(of(2)).combine(of(4).combine(of(6)))
}
