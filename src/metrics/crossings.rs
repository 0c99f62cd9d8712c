//! Counts each value's crossings: the inversions of a permutation that the value takes part in.
//!
//! The simple algorithm, which is the portable version, counts the smaller values seen so far in a
//! Fenwick tree. The vector version partitions recursively as `inversions` does. A value's count is
//! then the total distance that it moves.
//!
//! A partition moves a value from position `p` to `q`, which adds `p - q` if the value is low and
//! `q - p` if it is high. Vector code does not know `q`, but `q` is the next level's `p`, so the
//! sum telescopes. With a side of +1 for low and -1 for high, each level adds `p` times the change
//! of side. The partial sums may wrap around.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::inversions::{LEAF, lower_half};
use crate::Result;
use crate::order::{lane_indices, load, partition};
use crate::runtime::Context;

/// Up to this length, a value and its partial sum share 32 bits, so only one array is partitioned.
const PACKED_LEN: usize = 1 << 16;
const PARTIAL_SHIFT: u32 = 16;

/// A range of positions that holds a permutation of the same range of values.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    /// This is 1 for the low half of the parent, -1 for the high half, and 0 for a root.
    side: i32,
}

impl Span {
    const ROOT: Self = Self { start: 0, side: 0 };

    fn halves(self, half: usize) -> (Self, Self) {
        (Self { start: self.start, side: 1 }, Self { start: self.start + half as u32, side: -1 })
    }

    /// Returns what this level adds to the partial sums at `offset`, shifted left by `shift`.
    #[inline(always)]
    fn gains<S: Simd>(self, simd: S, offset: usize, low: S::mask32s, shift: u32) -> S::u32s {
        let change = |side: i32| S::u32s::splat(simd, ((side - self.side) << shift) as u32);
        (lane_indices(simd) + (self.start + offset as u32)) * low.select(change(1), change(-1))
    }

    /// Adds the last term of the telescoping sum for the value at `offset`.
    #[inline(always)]
    fn finish(self, partial: u32, offset: usize) -> u32 {
        partial.wrapping_sub((self.start + offset as u32).wrapping_mul(self.side as u32))
    }
}

/// Writes each value's crossings to `counts[value]`, and overwrites `values` and `spill`. All three
/// must have the same length, which must be a multiple of [`LEAF`].
pub fn count_crossings(
    cx: &Context,
    values: &mut [u32],
    counts: &mut [u32],
    spill: &mut [u32],
) -> Result<()> {
    counts.fill(0);
    if !cx.prefers_partitions() {
        by_fenwick_tree(values, counts, spill);
    } else if values.len() <= PACKED_LEN {
        dispatch!(cx.level(), simd => descend_packed(simd, values, counts, spill, Span::ROOT));
    } else {
        descend_wide(cx, values, counts, spill, Span::ROOT)?;
    }
    Ok(())
}

fn by_fenwick_tree(values: &[u32], counts: &mut [u32], tree: &mut [u32]) {
    tree.fill(0);
    for (position, &value) in (0..).zip(values) {
        let (mut smaller_before, mut end) = (0, value as usize);
        while end > 0 {
            smaller_before += tree[end - 1];
            end &= end - 1;
        }
        counts[value as usize] = (position - smaller_before) + (value - smaller_before);
        let mut node = value as usize;
        while let Some(count) = tree.get_mut(node) {
            *count += 1;
            node |= node + 1;
        }
    }
}

/// `partials` is aligned with `values` on entry, and holds the counts indexed by value on return.
fn descend_wide(
    cx: &Context,
    values: &mut [u32],
    partials: &mut [u32],
    spill: &mut [u32],
    span: Span,
) -> Result<()> {
    let len = values.len();
    if len <= PACKED_LEN {
        for (offset, (value, &partial)) in values.iter_mut().zip(&*partials).enumerate() {
            *value -= span.start;
            spill[*value as usize] = span.finish(partial, offset);
        }
        partials.copy_from_slice(spill);
        dispatch!(cx.level(), simd => descend_packed(simd, values, partials, spill, Span::ROOT));
        return Ok(());
    }
    let half = lower_half(len);
    let (low_span, high_span) = span.halves(half);
    dispatch!(cx.level(), simd => split_wide(simd, values, partials, spill, span, high_span.start));
    let (low, high) = values.split_at_mut(half);
    let (low_partials, high_partials) = partials.split_at_mut(half);
    let (low_spill, high_spill) = spill.split_at_mut(half);
    cx.join(
        len,
        || descend_wide(cx, low, low_partials, low_spill, low_span),
        || descend_wide(cx, high, high_partials, high_spill, high_span),
    )?;
    Ok(())
}

#[simd]
fn split_wide<S: Simd>(
    simd: S,
    values: &mut [u32],
    partials: &mut [u32],
    spill: &mut [u32],
    span: Span,
    pivot: u32,
) {
    partition(
        simd,
        partials,
        spill,
        #[inline(always)]
        |offset, partials: S::u32s| {
            let low = load(simd, values, offset).simd_lt(pivot);
            (partials + span.gains(simd, offset, low, 0), low)
        },
    );
    partition(
        simd,
        values,
        spill,
        #[inline(always)]
        |_, values: S::u32s| (values, values.simd_lt(pivot)),
    );
}

/// Adds to `counts`. Each word has a value in its low half and a partial sum in its high half.
#[simd]
fn descend_packed<S: Simd>(
    simd: S,
    words: &mut [u32],
    counts: &mut [u32],
    spill: &mut [u32],
    span: Span,
) {
    if words.len() <= LEAF {
        return finish_leaf(&mut words[..LEAF], &mut counts[span.start as usize..][..LEAF], span);
    }
    let half = lower_half(words.len());
    let (low_span, high_span) = span.halves(half);
    partition(
        simd,
        words,
        spill,
        #[inline(always)]
        |offset, words: S::u32s| {
            let low = (words & u32::from(u16::MAX)).simd_lt(high_span.start);
            (words + span.gains(simd, offset, low, PARTIAL_SHIFT), low)
        },
    );
    let (low, high) = words.split_at_mut(half);
    descend_packed(simd, low, counts, spill, low_span);
    descend_packed(simd, high, counts, spill, high_span);
}

/// Within a leaf, a value crosses `2 · (greater ones before it) + value - position` others. Only
/// the first term needs a loop that cannot be vectorised.
#[inline(always)]
fn finish_leaf(words: &mut [u32], counts: &mut [u32], span: Span) {
    for (position, word) in words.iter_mut().enumerate() {
        let rest = span.finish((*word % LEAF as u32).wrapping_sub(position as u32), position);
        *word = word.wrapping_add(rest << PARTIAL_SHIFT);
    }
    let (mut seen, mut by_value) = (0_u64, [0_u32; LEAF]);
    for &word in &*words {
        let value = word as usize % LEAF;
        by_value[value] = word.wrapping_add((seen >> value).count_ones() << (PARTIAL_SHIFT + 1));
        seen |= 1 << value;
    }
    counts.iter_mut().zip(by_value).for_each(|(count, word)| *count += word >> PARTIAL_SHIFT);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{contexts, permutations};

    #[test]
    fn matches_a_count_of_all_pairs() {
        for len in [64, 128, 192, 4096, PACKED_LEN, PACKED_LEN + 64, 5 * PACKED_LEN / 2] {
            for values in permutations(len) {
                let crossings =
                    |at: usize| (0..len).filter(|&i| (i < at) != (values[i] < values[at])).count();
                let sample = (0..len).step_by(len / 200 + 1);
                let expected: Vec<_> =
                    sample.map(|at| (values[at], crossings(at) as u32)).collect();
                for cx in contexts() {
                    let (mut counts, mut spill) = (vec![9; len], vec![9; len]);
                    count_crossings(&cx, &mut values.clone(), &mut counts, &mut spill).unwrap();
                    assert!(
                        expected.iter().all(|&(value, count)| counts[value as usize] == count),
                        "{len}"
                    );
                }
            }
        }
    }
}
