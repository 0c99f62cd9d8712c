//! Counts, for each row, the earlier rows that it is discordant with, in O(n log² n).
//!
//! The algorithm is divide and conquer. Each node splits its rows into an earlier and a later half,
//! and adds to each later row its discordant pairs with the earlier half. That number is the row's
//! crossings (see `crossings`) in the whole node minus its crossings in its own half.
//!
//! For speed, each node counts crossings only once. It adds them to its later rows, and if it is
//! itself a later half, it also subtracts them from all its rows on behalf of its parent. Leaves
//! compare all pairs through bitsets.

use fearless_simd::{dispatch, prelude::*, u64x8};
use fearless_simd_macros::simd;

use super::crossings::count_crossings;
use super::inversions::lower_half;
use crate::Result;
use crate::order::{lane_indices, load, partition};
use crate::runtime::{Context, buffer};

const LEAF: usize = 512;

/// A set of the rows of a leaf.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct RowSet([u64; LEAF / 64]);

impl RowSet {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        u64x8::load_array_ref(simd, &self.0)
    }
}

/// `EARLIER[row]` is the set of the rows before `row`.
static EARLIER: [RowSet; LEAF + 1] = {
    let mut sets = [RowSet([0; LEAF / 64]); LEAF + 1];
    let mut row = 0;
    while row < LEAF {
        sets[row + 1] = sets[row];
        sets[row + 1].0[row / 64] |= 1 << (row % 64);
        row += 1;
    }
    sets
};

/// A range of consecutive rows. Rows and positions are numbered from 0 within it.
struct CountNode<'a> {
    /// Each row's position in the order of `y`, listed in the order of `x`.
    positions: &'a mut [u32],
    /// The rows in the order of `y`.
    rows: &'a mut [u32],
    /// The counts so far, which may wrap, in the order of `y` on entry and by row on return.
    counts: &'a mut [u32],
    scratch: [&'a mut [u32]; 3],
    is_later: bool,
}

/// `positions` and `rows` describe two orders without ties, `x` and `y`, as in [`CountNode`].
pub fn discordant_with_earlier(
    cx: &Context,
    mut positions: Vec<u32>,
    mut rows: Vec<u32>,
) -> Result<Vec<u32>> {
    let len = rows.len();
    if positions.is_sorted() {
        return buffer::zeroed(len);
    }
    if positions.iter().rev().is_sorted() {
        return buffer::collect(0..len as u32);
    }
    if len > LEAF {
        buffer::pad_permutation(&mut positions, super::inversions::LEAF)?;
        buffer::pad_permutation(&mut rows, super::inversions::LEAF)?;
    }
    let padded = rows.len();
    let mut counts = buffer::zeroed(padded)?;
    let mut scratch = buffer::zeroed(3 * padded)?;
    let (first, rest) = scratch.split_at_mut(padded);
    let (second, third) = rest.split_at_mut(padded);
    let scratch = [first, second, third];
    let (positions, rows) = (&mut positions[..], &mut rows[..]);
    descend(cx, CountNode { positions, rows, counts: &mut counts, scratch, is_later: false })?;
    counts.truncate(len);
    Ok(counts)
}

fn descend(cx: &Context, mut node: CountNode) -> Result<()> {
    let len = node.rows.len();
    if len <= LEAF {
        finish_leaf(cx, node);
        return Ok(());
    }
    let [values, crossings, spill] = &mut node.scratch;
    values.copy_from_slice(node.positions);
    count_crossings(cx, values, crossings, spill)?;
    let half = lower_half(len, LEAF);
    dispatch!(cx.level(), simd => count_and_split(simd, &mut node, half as u32));

    let positions = node.positions.split_at_mut(half);
    let rows = node.rows.split_at_mut(half);
    let counts = node.counts.split_at_mut(half);
    let [a, b, c] = node.scratch.map(|scratch| scratch.split_at_mut(half));
    let node = |positions, rows, counts, scratch, is_later| CountNode {
        positions,
        rows,
        counts,
        scratch,
        is_later,
    };
    let earlier = node(positions.0, rows.0, counts.0, [a.0, b.0, c.0], false);
    let later = node(positions.1, rows.1, counts.1, [a.1, b.1, c.1], true);
    cx.join(len, || descend(cx, earlier), || descend(cx, later))?;
    Ok(())
}

/// Inlining this would put its bitsets on the stack at every level of the recursion.
#[inline(never)]
fn finish_leaf(cx: &Context, node: CountNode) {
    dispatch!(cx.level(), simd => count_in_leaf(simd, node));
}

/// Applies the node's crossings to its counts, and moves the earlier half to the front.
#[simd]
fn count_and_split<S: Simd>(simd: S, node: &mut CountNode, half: u32) {
    let [destinations, crossings, spill] = &mut node.scratch;
    let zeros = S::u32s::splat(simd, 0);
    let subtracted = S::u32s::splat(simd, if node.is_later { u32::MAX } else { 0 });
    partition(
        simd,
        node.counts,
        spill,
        #[inline(always)]
        |offset, counts: S::u32s| {
            let earlier = load(simd, node.rows, offset).simd_lt(half);
            let crossings = load(simd, crossings, offset);
            (counts + earlier.select(zeros, crossings) - (crossings & subtracted), earlier)
        },
    );
    split_rows(simd, node.positions, node.rows, [destinations, spill], half);
    split_positions(simd, node.positions, spill, half);
}

/// Moves the rows before `half` to the front, and updates `positions` to match.
#[inline(always)]
pub fn split_rows<S: Simd>(
    simd: S,
    positions: &mut [u32],
    rows: &mut [u32],
    [destinations, spill]: [&mut [u32]; 2],
    half: u32,
) {
    let (lanes, mut moved) = (lane_indices(simd), 0);
    partition(
        simd,
        rows,
        spill,
        #[inline(always)]
        |offset, rows: S::u32s| {
            let (rows, earlier) = renumber::<S>(rows, half);
            let later = (lanes + (half + offset as u32 - moved)).expand(!earlier);
            (lanes + moved)
                .expand_merge(earlier, later)
                .store_slice(&mut destinations[offset..][..S::u32s::LEN]);
            moved += earlier.to_bitmask().count_ones();
            (rows, earlier)
        },
    );

    for position in positions.iter_mut() {
        *position = destinations[*position as usize];
    }
}

/// Completes [`split_rows`], so that each half has its own `positions`, numbered from 0.
#[inline(always)]
pub fn split_positions<S: Simd>(simd: S, positions: &mut [u32], spill: &mut [u32], half: u32) {
    partition(
        simd,
        positions,
        spill,
        #[inline(always)]
        |_, positions| renumber::<S>(positions, half),
    );
}

/// Renumbers each half from 0, and also returns a mask of the lanes in the earlier half.
#[inline(always)]
fn renumber<S: Simd>(numbers: S::u32s, half: u32) -> (S::u32s, S::mask32s) {
    let earlier = numbers.simd_lt(half);
    (earlier.select(numbers, numbers - half), earlier)
}

/// A row is discordant with the rows that precede it in exactly one order. A later half must also
/// subtract all its crossings, so the net effect there is to subtract the discordant later rows.
#[simd]
fn count_in_leaf<S: Simd>(simd: S, node: CountNode) {
    let mut before_in_x = [RowSet([0; LEAF / 64]); LEAF];
    let mut seen = u64x8::splat(simd, 0);
    for &position in &*node.positions {
        let row = node.rows[position as usize] as usize % LEAF;
        seen.store_array(&mut before_in_x[row].0);
        seen |= EARLIER[row].load(simd) ^ EARLIER[row + 1].load(simd);
    }

    let [by_row, ..] = node.scratch;
    let flip = u64x8::splat(simd, if node.is_later { u64::MAX } else { 0 });
    let sign = if node.is_later { u32::MAX } else { 1 };
    let mut seen = u64x8::splat(simd, 0);
    for (&row, &count) in node.rows.iter().zip(&*node.counts) {
        let row = row as usize % LEAF;
        let discordant = seen ^ before_in_x[row].load(simd);
        let within =
            (discordant & (EARLIER[row].load(simd) ^ flip)).count_ones().reduce_sum() as u32;
        by_row[row] = count.wrapping_add(within.wrapping_mul(sign));
        seen |= EARLIER[row].load(simd) ^ EARLIER[row + 1].load(simd);
    }
    node.counts.copy_from_slice(by_row);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{contexts, discordance, permutations};

    #[test]
    fn matches_a_count_of_all_pairs() {
        for len in [0, 1, 2, 65, LEAF, LEAF + 1, 3 * LEAF, 5000, 70_000] {
            let orders = permutations(len);
            for (positions, rows) in
                [(0, 0), (1, 0), (3, 1), (0, 2)].map(|(a, b)| (&orders[a], &orders[b]))
            {
                let crosses = discordance(positions, rows);
                let count = |row: usize| (0..row).filter(|&other| crosses(other, row)).count();
                let sample = (0..len).step_by(len / 2000 + 1);
                let expected: Vec<_> = sample.map(|row| (row, count(row) as u32)).collect();
                for cx in contexts() {
                    let counts =
                        discordant_with_earlier(&cx, positions.clone(), rows.clone()).unwrap();
                    assert!(expected.iter().all(|&(row, count)| counts[row] == count), "{len}");
                }
            }
        }
    }
}
