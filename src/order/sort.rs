//! Sorts distinct 64-bit words, which must be the bits of positive, normal floats.
//!
//! Quicksort could do it all. For speed, we detect sorted and reversed input, and replace most of
//! its levels by two passes of a counting sort. The first deals a long input into buckets by the
//! quantiles of a sample, on all threads. The second spreads each bucket over equal cells, few of
//! which then have more words than a sorting network takes.

use fearless_simd::dispatch;

use super::quantiles::{MAX_BUCKETS, Quantiles};
use super::quicksort::{quicksort, sort_cells, sort_short};
use super::{Distribution, split_sizes};
use crate::Result;
use crate::runtime::batch::{post_increment, three_stages, two_stages};
use crate::runtime::{CHUNK, Context, buffer};

const MIN_DEALT: usize = 1 << 15;
const BUCKET_LEN: usize = 1 << 11;
const SAMPLED_PER_BUCKET: usize = 8;
const MIN_SPREAD: usize = 1 << 9;
const CELL_LEN: usize = 4;
/// With more cells, the places being written would not stay in the cache.
const MAX_CELLS: usize = 1 << 12;
/// A longer bucket holds much of the input or leaves the cache, so it is dealt again.
const MAX_SPREAD: usize = 32 * CHUNK;

pub fn sort(cx: &Context, words: &mut [i64]) -> Result<()> {
    if words.is_sorted() {
        return Ok(());
    }
    if words.is_sorted_by(|earlier, later| earlier > later) {
        words.reverse();
        return Ok(());
    }
    if sort_short(cx, words) {
        return Ok(());
    }
    let mut spill = cx.zeroed(words.len())?;
    if words.len() >= MIN_DEALT {
        return deal(cx, words, &mut spill);
    }
    spill.copy_from_slice(words);
    spread(cx, &mut spill, words)
}

fn deal(cx: &Context, words: &mut [i64], spill: &mut [i64]) -> Result<()> {
    let len = words.len();
    let count = (len / BUCKET_LEN).min(MAX_BUCKETS);
    let step = (len / (SAMPLED_PER_BUCKET * count) - 1) | 1;
    let mut sample = buffer::collect(words.iter().copied().step_by(step))?;
    sort(cx, &mut sample)?;
    let quantiles = Quantiles::new(&sample, count)?;
    let buckets = cx.build(len, |rows, buckets| {
        dispatch!(cx.level(), _ => quantiles.read(&words[rows], buckets));
    })?;
    let distribution = Distribution::new(cx, &buckets, count, |&bucket| bucket.into())?;
    let (sizes, source) = (distribution.sizes()?, &*words);
    distribution.scatter(cx, split_sizes(spill, &sizes), move |index, _| source[index])?;

    let mut buckets = Vec::from_iter(split_sizes(spill, &sizes).zip(split_sizes(words, &sizes)));
    cx.map_mut(&mut buckets, len, |(bucket, sorted)| {
        if !bucket.is_sorted() {
            match bucket.len() {
                ..=MAX_SPREAD => return spread(cx, bucket, sorted),
                // Dealing again must shrink the problem, or bad samples could take quadratic time.
                long if long <= len / 8 * 7 => deal(cx, bucket, sorted)?,
                _ => quicksort(cx, bucket, sorted)?,
            }
        }
        sorted.copy_from_slice(bucket);
        Ok(())
    })?;
    Ok(())
}

/// Writes `words` to `sorted` in order, and overwrites `words`.
fn spread(cx: &Context, words: &mut [i64], sorted: &mut [i64]) -> Result<()> {
    if words.len() < MIN_SPREAD {
        sorted.copy_from_slice(words);
        return quicksort(cx, sorted, words);
    }
    let widen = |(least, most): (i64, i64), &word: &i64| (least.min(word), most.max(word));
    let (least, most) = dispatch!(cx.level(), _ => words.iter().fold((i64::MAX, 0), widen));
    let cells = (words.len() / CELL_LEN).min(MAX_CELLS);
    let shift = ((most - least).ilog2() + 1).saturating_sub(cells.ilog2());
    let cell = move |word: i64| ((word - least) >> shift) as usize;
    let mut ends = buffer::zeroed::<u32>(cell(most) + 1)?;
    let (ends, mut total) = (&mut ends[..], 0);
    two_stages(words, |_, &word| cell(word), |cell| ends[cell] += 1);
    // Each end begins at its cell's start, and advances as the cell fills.
    ends.iter_mut().for_each(|end| total += std::mem::replace(end, total));
    three_stages(
        words,
        |index, &word| (index, cell(word)),
        |(index, cell)| (index, post_increment(&mut ends[cell])),
        |(index, place)| sorted[place as usize] = words[index],
    );
    sort_cells(cx, sorted, ends, words);
    cx.poll()
}
