//! A quicksort for the words of `sort`.
//!
//! It partitions a vector at a time, and finishes short ranges with a sorting network. CPUs without
//! a fast lane compress use the standard library's sort.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::{network, partition};
use crate::Result;
use crate::runtime::{CHUNK, Context};

/// The size of the largest network. Shorter inputs sort faster if padded to a power of two.
pub const NETWORK_LEN: usize = 128;
/// Longer ranges are split into tasks.
const TASK_LEN: usize = CHUNK;
const NETWORK_ROWS: usize = 16;

/// Sorts `words` if one network can, and returns whether it did.
pub fn sort_short(cx: &Context, words: &mut [i64]) -> bool {
    cx.prefers_partitions()
        && dispatch!(cx.level(), simd => try_network(simd, words, 0..words.len()))
}

pub fn quicksort(cx: &Context, words: &mut [i64], spill: &mut [i64]) -> Result<()> {
    if !cx.prefers_partitions() {
        words.sort_unstable();
        return cx.poll();
    }
    sort_in_tasks(cx, words, spill, max_depth(words.len()))
}

/// Sorts words that are already in rising cells, given where each cell ends.
pub fn sort_cells(cx: &Context, words: &mut [i64], ends: &[u32], spill: &mut [i64]) {
    dispatch!(cx.level(), simd => {
        let mut cells = 0..0;
        // As many cells as fit share a network.
        for end in ends.iter().map(|&end| end as usize).chain([usize::MAX]) {
            if end - cells.start > NETWORK_ROWS * lanes(simd) {
                match cx.prefers_partitions() {
                    true => sort_range(simd, words, cells.clone(), spill, max_depth(cells.len())),
                    false => words[cells.clone()].sort_unstable(),
                }
                cells.start = cells.end;
            }
            cells.end = end;
        }
    });
}

#[inline(always)]
fn lanes<S: Simd>(_: S) -> usize {
    S::i64s::LEN
}

/// Beyond this depth the standard sort takes over, so bad pivots cannot take quadratic time.
fn max_depth(len: usize) -> u32 {
    2 * (len + 1).ilog2()
}

fn sort_in_tasks(cx: &Context, words: &mut [i64], spill: &mut [i64], depth: u32) -> Result<()> {
    let len = words.len();
    if len <= TASK_LEN || depth == 0 {
        dispatch!(cx.level(), simd => sort_range(simd, words, 0..len, spill, depth));
        return Ok(());
    }
    let lows = dispatch!(cx.level(), simd => split(simd, words, spill));
    let (low, high) = words.split_at_mut(lows);
    let (low_spill, high_spill) = spill.split_at_mut(lows);
    cx.join(
        len,
        || sort_in_tasks(cx, low, low_spill, depth - 1),
        || sort_in_tasks(cx, high, high_spill, depth - 1),
    )?;
    Ok(())
}

#[simd]
fn sort_range<S: Simd>(
    simd: S,
    words: &mut [i64],
    range: Range<usize>,
    spill: &mut [i64],
    depth: u32,
) {
    if try_network(simd, words, range.clone()) {
        return;
    }
    if depth == 0 || range.len() <= 2 * S::i64s::LEN {
        return words[range].sort_unstable();
    }
    let middle = range.start + split(simd, &mut words[range.clone()], spill);
    sort_range(simd, words, range.start..middle, spill, depth - 1);
    sort_range(simd, words, middle..range.end, spill, depth - 1);
}

/// Sorts a short range by sorting a window of a network's size around it, or returns false if none
/// fits. No word crosses the range's ends, since earlier words are smaller and later ones larger.
#[inline(always)]
fn try_network<S: Simd>(simd: S, words: &mut [i64], range: Range<usize>) -> bool {
    let rows = range.len().div_ceil(S::i64s::LEN).next_power_of_two().max(4);
    let len = rows * S::i64s::LEN;
    if rows > NETWORK_ROWS || len > words.len() {
        return false;
    }
    let start = range.start.min(words.len() - len);
    match rows {
        4 => network::sort::<S, 4>(simd, &mut words[start..]),
        8 => network::sort::<S, 8>(simd, &mut words[start..]),
        _ => network::sort::<S, 16>(simd, &mut words[start..]),
    }
    true
}

/// Partitions around an estimate of the median, and returns the count below it.
#[inline(always)]
fn split<S: Simd>(simd: S, words: &mut [i64], spill: &mut [i64]) -> usize {
    let pivot = if words.len() > 2048 {
        let mut sample = [0; 64];
        let sample = &mut sample[..8 * S::i64s::LEN];
        let step = (words.len() / sample.len() - 1) | 1;
        for (index, word) in sample.iter_mut().enumerate() {
            *word = words[step / 2 + index * step];
        }
        network::sort::<S, 8>(simd, sample);
        sample[sample.len() / 2]
    } else {
        let step = words.len() / 9;
        let at = |index: usize| words[step / 2 + index * step];
        let median = |a: i64, b: i64, c: i64| a.min(b).max(a.max(b).min(c));
        let of_three = |first| median(at(first), at(first + 3), at(first + 6));
        median(of_three(0), of_three(1), of_three(2))
    };
    partition(
        simd,
        words,
        spill,
        #[inline(always)]
        |_, vector: S::i64s| (vector, vector.simd_lt(pivot)),
    )
}
