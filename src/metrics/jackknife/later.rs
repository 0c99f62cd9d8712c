//! For each row, the weight of the later rows that it is discordant with, in O(n log² n).
//!
//! Rows are halved as in `discordance`. In each node only the later half has weight, and only the
//! earlier half is credited with its crossings. Small nodes compare all pairs.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::crossings::weigh_crossings;
use crate::Result;
use crate::linalg::lanes::{LANES, splat};
use crate::metrics::discordance::{split_positions, split_rows};
use crate::metrics::inversions::lower_half;
use crate::order::{lane_indices, load, partition};
use crate::runtime::{Context, buffer};

const LEAF: usize = 256;
/// Rows of a leaf that meet each later row together. Padding makes every node a multiple of this.
const STRIP: usize = 4 * LANES;

/// `positions` and `rows` are two strict orders of the rows, as `discordance` takes them.
pub fn discordant_with_later(
    cx: &Context,
    mut positions: Vec<u32>,
    mut rows: Vec<u32>,
    weights: &[f64],
) -> Result<Vec<f64>> {
    buffer::pad_permutation(&mut positions, STRIP)?;
    buffer::pad_permutation(&mut rows, STRIP)?;
    let mut sums = buffer::zeroed(rows.len())?;
    let scratch = || buffer::zeroed(sums.len());
    let (mut a, mut b, mut c) = (scratch()?, scratch()?, scratch()?);
    descend(cx, [&mut positions, &mut rows, &mut a, &mut b, &mut c], weights, &mut sums)?;
    sums.truncate(weights.len());
    Ok(sums)
}

/// `weights` and `sums` are by row, and rows that pad the node have no weight.
fn descend(cx: &Context, arrays: [&mut [u32]; 5], weights: &[f64], sums: &mut [f64]) -> Result<()> {
    let [positions, rows, in_x, in_y, spill] = arrays;
    let len = rows.len();
    if positions.is_sorted() {
        return Ok(());
    }
    if len <= LEAF {
        dispatch!(cx.level(), simd => compare_all(simd, positions, rows, weights, sums));
        return Ok(());
    }
    let half = lower_half(len, LEAF);
    let (earlier_weights, later_weights) = weights.split_at(half);
    let (earlier_sums, later_sums) = sums.split_at_mut(half);
    dispatch!(cx.level(), simd => {
        list_earlier(simd, rows, half as u32, in_y, spill);
        split_rows(simd, positions, rows, [in_x, spill], half as u32);
        list_earlier(simd, positions, half as u32, in_x, spill);
        split_positions(simd, positions, spill, half as u32);
    });
    let weight = |&row: &u32| later_weights.get(row as usize).copied().unwrap_or(0.0);
    let by_y = buffer::collect(rows[half..].iter().map(weight))?;
    // Of the rows before an earlier one, those that are not earlier too are later.
    weigh_crossings(
        cx,
        (&positions[half..], &by_y),
        #[inline(always)]
        |x| {
            let y = positions[x];
            (in_x[x] - x as u32, in_y[y as usize] - y, y)
        },
        (&rows[..half], earlier_sums),
    )?;
    drop(by_y);
    let halves = [positions, rows, in_x, in_y, spill].map(|array| array.split_at_mut(half));
    let [a, b, c, d, e] = halves;
    cx.join(
        len,
        || descend(cx, [a.0, b.0, c.0, d.0, e.0], earlier_weights, earlier_sums),
        || descend(cx, [a.1, b.1, c.1, d.1, e.1], later_weights, later_sums),
    )?;
    Ok(())
}

/// Starts `places` with those of the `numbers` that are under `half`.
#[inline(always)]
fn list_earlier<S: Simd>(
    simd: S,
    numbers: &[u32],
    half: u32,
    places: &mut [u32],
    spill: &mut [u32],
) {
    partition(
        simd,
        places,
        spill,
        #[inline(always)]
        |offset, _: S::u32s| {
            (lane_indices(simd) + offset as u32, load(simd, numbers, offset).simd_lt(half))
        },
    );
}

#[simd]
fn compare_all<S: Simd>(
    simd: S,
    positions: &[u32],
    rows: &[u32],
    weights: &[f64],
    sums: &mut [f64],
) {
    let (mut x, mut y) = ([0.0; LEAF], [0.0; LEAF]);
    for (place, &position) in (0_u32..).zip(positions) {
        let row = rows[position as usize] as usize % LEAF;
        (x[row], y[row]) = (place.into(), position.into());
    }
    let zeros = splat(simd, 0.0);
    for start in (0..rows.len()).step_by(STRIP) {
        let vector_of = |values: &[f64], vector: usize| {
            f64x8::from_slice(simd, &values[start + vector * LANES..][..LANES])
        };
        let mut totals = [zeros; STRIP / LANES];
        for later in start + 1..weights.len().min(LEAF) {
            let weight = splat(simd, weights[later]);
            for (vector, total) in totals.iter_mut().enumerate() {
                let mut discordant = vector_of(&x, vector).simd_lt(x[later])
                    ^ vector_of(&y, vector).simd_lt(y[later]);
                if later < start + STRIP {
                    let rows = f64x8::from_fn(simd, |lane| (vector * LANES + lane) as f64);
                    discordant &= rows.simd_lt(f64::from((later - start) as u32));
                }
                *total = discordant.select(*total + weight, *total);
            }
        }
        for (vector, total) in totals.into_iter().enumerate() {
            let total = total + vector_of(sums, vector);
            total.store_slice(&mut sums[start + vector * LANES..][..LANES]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{contexts, discordance, permutations};

    #[test]
    fn matches_a_sum_over_all_pairs() {
        for len in [0, 1, 2, 33, LEAF, LEAF + 1, 3 * LEAF, 5000, 40_000] {
            let orders = permutations(len);
            let weights: Vec<f64> = (0..len).map(|row| (row % 7) as f64).collect();
            for (positions, rows) in
                [(0, 0), (1, 0), (3, 1), (0, 2)].map(|(a, b)| (&orders[a], &orders[b]))
            {
                let crosses = discordance(positions, rows);
                let weigh = |row: usize| {
                    let crossed = (row..len).filter(|&other| crosses(other, row));
                    crossed.map(|other| weights[other]).sum::<f64>()
                };
                let sample = (0..len).step_by(len / 1000 + 1);
                let expected: Vec<_> = sample.map(|row| (row, weigh(row))).collect();
                for cx in contexts() {
                    let sums =
                        discordant_with_later(&cx, positions.clone(), rows.clone(), &weights)
                            .unwrap();
                    assert!(expected.iter().all(|&(row, sum)| sums[row] == sum), "{len}");
                }
            }
        }
    }
}
