//! Transposes row-major samples into a tile.
//!
//! The simple way copies one value at a time. This shuffles squares of eight by eight in registers.

use fearless_simd::{f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::Matrix;
use super::lanes::{LANES, splat};
use crate::runtime::buffer::prefetch;

/// Prefetch this many values ahead. Reads pause between tiles, which stalls the CPU's prefetcher.
const AHEAD: usize = 1024;

/// Fills the tile's first `variables` rows from samples that start `stride` values apart. Returns
/// false and does nothing unless the samples fill whole vectors and all reads end within `values`.
#[simd]
pub fn transpose<S: Simd>(
    simd: S,
    values: &[f64],
    stride: usize,
    variables: usize,
    tile: &mut Matrix,
) -> bool {
    let samples = tile.columns();
    let needed = (samples - 1) * stride + variables.next_multiple_of(LANES);
    if !samples.is_multiple_of(LANES) || values.len() < needed {
        return false;
    }
    let (blocks, len) = (tile.split_mut(variables).0, samples / LANES);
    for block in 0..len {
        for first in (0..variables).step_by(LANES) {
            let square = transposed_square(simd, values, block * LANES * stride + first, stride);
            for (lane, vector) in square.into_iter().enumerate() {
                if let Some(out) = blocks.get_mut((first + lane) * len + block) {
                    out.set(vector);
                }
            }
        }
    }
    true
}

/// Returns a vector for each of eight variables, holding eight samples from `start` on.
#[inline(always)]
pub fn transposed_square<S: Simd>(
    simd: S,
    values: &[f64],
    start: usize,
    stride: usize,
) -> [f64x8<S>; LANES] {
    let mut square = [splat(simd, 0.0); LANES];
    for (lane, vector) in square.iter_mut().enumerate() {
        let start = start + lane * stride;
        prefetch(values.as_ptr().wrapping_add(start + AHEAD));
        *vector = f64x8::from_slice(simd, &values[start..start + LANES]);
    }
    // Three perfect shuffles of the rows transpose eight by eight.
    for _ in 0..3 {
        let old = square;
        for pair in 0..LANES / 2 {
            (square[2 * pair], square[2 * pair + 1]) = old[pair].interleave(old[pair + LANES / 2]);
        }
    }
    square
}
