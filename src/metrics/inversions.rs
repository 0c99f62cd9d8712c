//! Counts the inversions of a permutation in O(n log n).
//!
//! The simple algorithm, which is the portable version, is a merge sort that counts how many items
//! each item overtakes. Merging is hard to vectorise, so the vector version works from the top
//! down. It stably partitions the values at their median, which removes exactly the inversions
//! between the halves, and then recurses. Ranges of 64 values are counted with a bitset.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::Result;
use crate::order::{lane_indices, partition};
use crate::runtime::{CHUNK, Context, buffer};

/// A leaf has one value for each bit of a word. Padding makes every node a whole number of leaves.
pub const LEAF: usize = 64;

/// Returns about half of `len`, as a whole number of leaves.
pub fn lower_half(len: usize) -> usize {
    len.div_ceil(LEAF) / 2 * LEAF
}

pub fn count_inversions(cx: &Context, mut values: Vec<u32>) -> Result<u64> {
    if values.is_sorted() {
        return Ok(0);
    }
    if values.iter().rev().is_sorted() {
        return Ok(values.len() as u64 * (values.len() as u64 - 1) / 2);
    }
    buffer::pad_permutation(&mut values, LEAF)?;
    let mut spill = cx.zeroed(values.len())?;
    if cx.prefers_partitions() {
        by_partitions(cx, &mut values, &mut spill, 0)
    } else {
        by_merges(cx, &mut values, &mut spill)
    }
}

fn by_merges(cx: &Context, values: &mut [u32], spill: &mut [u32]) -> Result<u64> {
    let len = values.len();
    if len <= 16 {
        let greater_before =
            |at: usize| values[..at].iter().filter(|&&value| value > values[at]).count();
        let inversions: usize = (0..len).map(greater_before).sum();
        values.sort_unstable();
        return Ok(inversions as u64);
    }
    let half = len / 2;
    let ((left, right), (left_spill, right_spill)) =
        (values.split_at_mut(half), spill.split_at_mut(half));
    let within =
        cx.join(len, || by_merges(cx, left, left_spill), || by_merges(cx, right, right_spill))?;

    left_spill.copy_from_slice(left);
    let (mut left, mut right, mut jumps) = (0, half, 0);
    while left < half && right < len {
        let jumped = values[right] < spill[left];
        values[left + right - half] = values[right].min(spill[left]);
        jumps += u64::from(jumped) * (half - left) as u64;
        left += usize::from(!jumped);
        right += usize::from(jumped);
    }
    values[left + right - half..right].copy_from_slice(&spill[left..half]);
    Ok(within.0 + within.1 + jumps)
}

/// `values` must be a permutation of the consecutive numbers that start at `least`.
fn by_partitions(cx: &Context, values: &mut [u32], spill: &mut [u32], least: u32) -> Result<u64> {
    let len = values.len();
    if len <= 4 * CHUNK {
        return Ok(dispatch!(cx.level(), simd => descend(simd, values, spill, least)));
    }
    let half = lower_half(len);
    let pivot = least + half as u32;
    let across = dispatch!(cx.level(), simd => split(simd, values, spill, pivot));
    let ((low, high), (low_spill, high_spill)) =
        (values.split_at_mut(half), spill.split_at_mut(half));
    let within = cx.join(
        len,
        || by_partitions(cx, low, low_spill, least),
        || by_partitions(cx, high, high_spill, pivot),
    )?;
    Ok(within.0 + within.1 + across)
}

#[simd]
fn descend<S: Simd>(simd: S, values: &mut [u32], spill: &mut [u32], least: u32) -> u64 {
    if values.len() <= LEAF {
        let (mut seen, mut inversions) = (0_u64, 0);
        for &value in &*values {
            inversions += seen.wrapping_shr(value).count_ones();
            seen |= 1_u64.wrapping_shl(value);
        }
        return inversions.into();
    }
    let half = lower_half(values.len());
    let pivot = least + half as u32;
    let across = split(simd, values, spill, pivot);
    let (low, high) = values.split_at_mut(half);
    across + descend(simd, low, spill, least) + descend(simd, high, spill, pivot)
}

/// Partitions at `pivot` and returns the number of inversions removed, which is the total distance
/// that the low values move.
#[inline(always)]
fn split<S: Simd>(simd: S, values: &mut [u32], spill: &mut [u32], pivot: u32) -> u64 {
    let (lanes, zeros) = (lane_indices(simd), S::u32s::splat(simd, 0));
    let (mut offset_sum, mut lane_sums) = (0, zeros);
    let lows = partition(
        simd,
        values,
        spill,
        #[inline(always)]
        |offset, vector: S::u32s| {
            let low = vector.simd_lt(pivot);
            offset_sum += offset as u64 * u64::from(low.to_bitmask().count_ones());
            lane_sums += low.select(lanes, zeros);
            (vector, low)
        },
    ) as u64;
    let lane_sum: u64 = lane_sums.as_slice().iter().map(|&sum| u64::from(sum)).sum();
    offset_sum + lane_sum - lows * (lows - 1) / 2
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{contexts, permutations};

    #[test]
    fn matches_a_count_of_all_pairs() {
        for len in [0, 1, 2, 17, 63, 64, 65, 128, 129, 700, 4 * CHUNK + 1] {
            for values in permutations(len) {
                let greater_before =
                    |at: usize| values[..at].iter().filter(|&&v| v > values[at]).count();
                let expected: usize = (0..len).map(greater_before).sum();
                for cx in contexts() {
                    assert_eq!(count_inversions(&cx, values.clone()), Ok(expected as u64), "{len}");
                }
            }
        }
    }
}
