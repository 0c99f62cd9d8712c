//! For each row, the weight of the later rows that it is discordant with, in O(n log² n).
//!
//! Rows are halved as in `discordance`. In each node only the later half has weight, and only the
//! earlier half is credited with its crossings. Small nodes compare all pairs.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::crossings::weigh_crossings;
use crate::Result;
use crate::linalg::lanes::{LANES, splat};
use crate::metrics::discordance::split_orders;
use crate::metrics::inversions::lower_half;
use crate::runtime::{Context, buffer};

const LEAF: usize = 128;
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
    let (mut destinations, mut spill) = (buffer::zeroed(rows.len())?, buffer::zeroed(rows.len())?);
    descend(cx, [&mut positions, &mut rows, &mut destinations, &mut spill], weights, &mut sums)?;
    sums.truncate(weights.len());
    Ok(sums)
}

/// `weights` and `sums` are by row, and rows that pad the node have no weight.
fn descend(cx: &Context, arrays: [&mut [u32]; 4], weights: &[f64], sums: &mut [f64]) -> Result<()> {
    let [positions, rows, destinations, spill] = arrays;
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
    // Which half a row is in cannot be predicted, so both halves take the same path.
    let pick = |wanted: bool, value: f64| f64::from_bits(value.to_bits() * u64::from(wanted));
    weigh_crossings(
        cx,
        positions,
        #[inline(always)]
        |position| {
            let later = (rows[position] as usize).wrapping_sub(half);
            pick(later < later_weights.len(), later_weights[later.min(later_weights.len() - 1)])
        },
        #[inline(always)]
        |position, crossed| {
            let row = rows[position] as usize;
            earlier_sums[if row < half { row } else { (row - half).min(half - 1) }] +=
                pick(row < half, crossed);
        },
    )?;
    dispatch!(cx.level(), simd => {
        split_orders(simd, positions, rows, [destinations, spill], half as u32)
    });
    let [a, b, c, d] = [positions, rows, destinations, spill].map(|array| array.split_at_mut(half));
    cx.join(
        len,
        || descend(cx, [a.0, b.0, c.0, d.0], earlier_weights, earlier_sums),
        || descend(cx, [a.1, b.1, c.1, d.1], later_weights, later_sums),
    )?;
    Ok(())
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
        let load = |values: &[f64], vector: usize| {
            f64x8::from_slice(simd, &values[start + vector * LANES..][..LANES])
        };
        let mut totals = [zeros; STRIP / LANES];
        for later in start + 1..weights.len().min(LEAF) {
            let weight = splat(simd, weights[later]);
            for (vector, total) in totals.iter_mut().enumerate() {
                let mut discordant =
                    load(&x, vector).simd_lt(x[later]) ^ load(&y, vector).simd_lt(y[later]);
                if later < start + STRIP {
                    let rows = f64x8::from_fn(simd, |lane| (vector * LANES + lane) as f64);
                    discordant &= rows.simd_lt(f64::from((later - start) as u32));
                }
                *total = discordant.select(*total + weight, *total);
            }
        }
        for (vector, total) in totals.into_iter().enumerate() {
            let total = total + load(sums, vector);
            total.store_slice(&mut sums[start + vector * LANES..][..LANES]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{contexts, permutations};

    #[test]
    fn matches_a_sum_over_all_pairs() {
        for len in [0, 1, 2, 33, LEAF, LEAF + 1, 3 * LEAF, 5000, 40_000] {
            let orders = permutations(len);
            let weights: Vec<f64> = (0..len).map(|row| (row % 7) as f64).collect();
            for (positions, rows) in
                [(0, 0), (1, 0), (3, 1), (0, 2)].map(|(a, b)| (&orders[a], &orders[b]))
            {
                let (mut x, mut y) = (vec![0; len], vec![0; len]);
                for (place, &position) in positions.iter().enumerate() {
                    let row = rows[position as usize] as usize;
                    (x[row], y[row]) = (place, position);
                }
                let weigh = |row: usize| {
                    let crossed = (row..len).filter(|&i| (x[i] < x[row]) != (y[i] < y[row]));
                    crossed.map(|i| weights[i]).sum::<f64>()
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
