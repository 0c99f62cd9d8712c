//! Sums, for each row, the weights of the later rows that it is discordant with, in O(n log² n).
//!
//! The algorithm is divide and conquer, as in `discordance`. Each node adds to each row of its
//! earlier half the weight of the discordant rows in its later half. For speed, leaves compare all
//! pairs, and nodes without inversions are skipped.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::crossings::{SweepInput, weigh_crossings};
use crate::Result;
use crate::linalg::lanes::{LANES, LaneBlock, splat};
use crate::metrics::discordance::{split_positions, split_rows};
use crate::metrics::inversions::lower_half;
use crate::order::{lane_indices, load, partition};
use crate::runtime::{Context, buffer};

const LEAF: usize = 256;
/// A leaf compares this many rows at once with a later row. Nodes are padded to a multiple of it.
const STRIP: usize = 4 * LANES;

/// `positions` and `rows` describe two orders without ties, as for `discordant_with_earlier`.
pub fn discordant_with_later(
    cx: &Context,
    mut positions: Vec<u32>,
    mut rows: Vec<u32>,
    weights: &[f64],
) -> Result<Vec<f64>> {
    buffer::pad_permutation(&mut positions, STRIP)?;
    buffer::pad_permutation(&mut rows, STRIP)?;
    let mut sums = buffer::zeroed(rows.len())?;
    let len = rows.len();
    let (mut words, mut floats) = (buffer::zeroed(3 * len)?, buffer::zeroed(len)?);
    let (in_x, rest) = words.split_at_mut(len);
    let (in_y, spill) = rest.split_at_mut(len);
    let node = WeightNode {
        words: [&mut positions, &mut rows, in_x, in_y, spill],
        floats: [&mut sums, &mut floats],
        tree: &mut buffer::zeroed(len / LANES)?,
        weights,
    };
    descend(cx, node)?;
    sums.truncate(weights.len());
    Ok(sums)
}

/// A range of consecutive rows. Padding rows have no entry in `weights`.
struct WeightNode<'a> {
    /// `positions` and `rows`, followed by three scratch arrays.
    words: [&'a mut [u32]; 5],
    /// Each row's sum, followed by a scratch array.
    floats: [&'a mut [f64]; 2],
    /// Scratch space for the later half's tree, which fits as that half has at most 2/3 of the
    /// rows.
    tree: &'a mut [LaneBlock],
    weights: &'a [f64],
}

impl WeightNode<'_> {
    fn split_at(self, half: usize) -> (Self, Self) {
        let [a, b, c, d, e] = self.words.map(|array| array.split_at_mut(half));
        let [f, g] = self.floats.map(|array| array.split_at_mut(half));
        let (tree, weights) = (self.tree.split_at_mut(half / LANES), self.weights.split_at(half));
        let node = |words, floats, tree, weights| Self { words, floats, tree, weights };
        (
            node([a.0, b.0, c.0, d.0, e.0], [f.0, g.0], tree.0, weights.0),
            node([a.1, b.1, c.1, d.1, e.1], [f.1, g.1], tree.1, weights.1),
        )
    }
}

fn descend(cx: &Context, mut node: WeightNode) -> Result<()> {
    let ([positions, rows, in_x, in_y, spill], [sums, floats]) =
        (&mut node.words, &mut node.floats);
    let (len, weights) = (rows.len(), node.weights);
    if positions.is_sorted() {
        return Ok(());
    }
    if len <= LEAF {
        dispatch!(cx.level(), simd => compare_all(simd, positions, rows, weights, sums));
        return Ok(());
    }
    let half = lower_half(len, LEAF);
    in_y.copy_from_slice(positions);
    dispatch!(cx.level(), simd => {
        split_rows(simd, positions, rows, [in_x, spill], half as u32);
        locate_queries(simd, positions, half as u32, [in_x, in_y, spill]);
        split_positions(simd, positions, spill, half as u32);
    });
    let (found, by_y) = floats.split_at_mut(half);
    for (weight, &row) in by_y.iter_mut().zip(&rows[half..]) {
        *weight = weights.get(half + row as usize).copied().unwrap_or(0.0);
    }
    let (places, sites) = positions.split_at(half);
    let before_in_x = |x: usize| in_x[x] - x as u32;
    let points =
        SweepInput { sites, weights: by_y, before_in_x, before_in_y: &in_y[..half], places };
    dispatch!(cx.level(), simd => weigh_crossings(simd, cx, points, node.tree, found))?;
    rows.iter().zip(found).for_each(|(&row, found)| sums[row as usize] += *found);

    let (earlier, later) = node.split_at(half);
    cx.join(len, || descend(cx, earlier), || descend(cx, later)).map(drop)
}

/// For each earlier row in the order of `x`, writes to `in_x` its position among all rows, and to
/// `in_y` the number of later rows before it in `y`, which is how far the split moved it.
#[inline(always)]
fn locate_queries<S: Simd>(
    simd: S,
    moved: &[u32],
    half: u32,
    [in_x, in_y, spill]: [&mut [u32]; 3],
) {
    partition(
        simd,
        in_x,
        spill,
        #[inline(always)]
        |at, _: S::u32s| (lane_indices(simd) + at as u32, load(simd, moved, at).simd_lt(half)),
    );
    partition(
        simd,
        in_y,
        spill,
        #[inline(always)]
        |at, old: S::u32s| (old - load(simd, moved, at), load(simd, moved, at).simd_lt(half)),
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
