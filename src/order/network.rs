//! A bitonic sorting network over a few vector registers.
//!
//! The words form a grid with one register for each row. The network sorts them in column-major
//! order, so most comparisons are between whole registers, and only merging columns needs shuffles.
//! A final transposition restores row-major order.
//!
//! The words are compared as floats, since most CPUs have a minimum for those and not for 64-bit
//! integers. Positive, normal floats are in the order of their bits.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

/// Sorts `words`, which must fill exactly `ROWS` vectors: 4, 8 or 16.
#[simd]
pub fn sort<S: Simd, const ROWS: usize>(simd: S, words: &mut [i64]) {
    let lanes = S::f64s::LEN;
    let words: &mut [f64] = bytemuck::cast_slice_mut(&mut words[..ROWS * lanes]);
    let mut grid = [S::f64s::splat(simd, 0.0); ROWS];
    for row in 0..ROWS {
        grid[row] = S::f64s::from_slice(simd, &words[row * lanes..][..lanes]);
    }

    merge_rows::<S, ROWS, 2>(&mut grid);
    merge_rows::<S, ROWS, 4>(&mut grid);
    merge_rows::<S, ROWS, 8>(&mut grid);
    merge_rows::<S, ROWS, 16>(&mut grid);
    merge_columns::<S, ROWS, 2>(simd, &mut grid);
    merge_columns::<S, ROWS, 4>(simd, &mut grid);
    merge_columns::<S, ROWS, 8>(simd, &mut grid);

    // Each round of unzipping turns one bit of the row number into one of the column number.
    unzip::<S, ROWS, 2>(&mut grid);
    unzip::<S, ROWS, 4>(&mut grid);
    unzip::<S, ROWS, 8>(&mut grid);
    for row in 0..ROWS {
        grid[row].store_slice(&mut words[row * lanes..][..lanes]);
    }
}

/// Merges sorted runs within each column into runs of `SPAN` rows.
#[inline(always)]
fn merge_rows<S: Simd, const ROWS: usize, const SPAN: usize>(grid: &mut [S::f64s; ROWS]) {
    if SPAN <= ROWS {
        order_rows::<S, ROWS>(grid, SPAN - 1);
        finish_rows::<S, ROWS>(grid, SPAN / 2);
    }
}

/// Merges sorted runs of whole columns into runs of `SPAN` columns.
#[inline(always)]
fn merge_columns<S: Simd, const ROWS: usize, const SPAN: usize>(
    simd: S,
    grid: &mut [S::f64s; ROWS],
) {
    if SPAN > S::f64s::LEN {
        return;
    }
    let later = lanes_with_bit(simd, SPAN / 2);
    for row in 0..ROWS / 2 {
        let (near, far) = (grid[row], swap_lanes(simd, grid[ROWS - 1 - row], SPAN - 1));
        let (low, high) = (near.min(far), near.max(far));
        grid[row] = later.select(high, low);
        grid[ROWS - 1 - row] = swap_lanes(simd, later.select(low, high), SPAN - 1);
    }
    order_lanes(simd, grid, SPAN / 4);
    order_lanes(simd, grid, SPAN / 8);
    finish_rows::<S, ROWS>(grid, ROWS);
}

/// Sorts each bitonic run of `span` rows.
#[inline(always)]
fn finish_rows<S: Simd, const ROWS: usize>(grid: &mut [S::f64s; ROWS], span: usize) {
    order_rows::<S, ROWS>(grid, span / 2);
    order_rows::<S, ROWS>(grid, span / 4);
    order_rows::<S, ROWS>(grid, span / 8);
    order_rows::<S, ROWS>(grid, span / 16);
}

/// Orders each pair of rows whose numbers differ by the bits of `flip`.
#[inline(always)]
fn order_rows<S: Simd, const ROWS: usize>(grid: &mut [S::f64s; ROWS], flip: usize) {
    for row in 0..ROWS {
        let partner = row ^ flip;
        if row < partner {
            (grid[row], grid[partner]) =
                (grid[row].min(grid[partner]), grid[row].max(grid[partner]));
        }
    }
}

/// Orders each pair of lanes whose numbers differ by `bit`.
#[inline(always)]
fn order_lanes<S: Simd, const ROWS: usize>(simd: S, grid: &mut [S::f64s; ROWS], bit: usize) {
    if bit > 0 {
        let later = lanes_with_bit(simd, bit);
        for row in grid {
            let partner = swap_lanes(simd, *row, bit);
            *row = later.select(row.max(partner), row.min(partner));
        }
    }
}

#[inline(always)]
fn unzip<S: Simd, const ROWS: usize, const SPAN: usize>(grid: &mut [S::f64s; ROWS]) {
    if SPAN <= S::f64s::LEN {
        let zipped = *grid;
        for pair in 0..ROWS / 2 {
            (grid[pair], grid[pair + ROWS / 2]) =
                zipped[2 * pair].deinterleave(zipped[2 * pair + 1]);
        }
    }
}

#[inline(always)]
fn swap_lanes<S: Simd>(simd: S, vector: S::f64s, flip: usize) -> S::f64s {
    vector.swizzle_dyn(S::u8s::from_fn(
        simd,
        #[inline(always)]
        |byte| (byte ^ (8 * flip)) as u8,
    ))
}

#[inline(always)]
fn lanes_with_bit<S: Simd>(simd: S, bit: usize) -> S::mask64s {
    S::i64s::from_fn(
        simd,
        #[inline(always)]
        |lane| (lane & bit) as i64,
    )
    .simd_gt(0)
}
