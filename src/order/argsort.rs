//! Sorts a column's rows by value, and finds the ties.
//!
//! The simple algorithm sorts (key, row) pairs. We depart from it in two ways for speed:
//! - A column with few distinct values gets a counting sort.
//! - Plain words sort several times faster than pairs, so each row is packed into one word: the top
//!   bits of its key, then its row number. Rows whose top bits are equal (a collision) are sorted
//!   again on the dropped bits if they are out of order.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::counting::Codes;
use super::quicksort::NETWORK_LEN;
use super::sort::sort;
use super::{Column, Sorted, split_sizes};
use crate::Result;
use crate::runtime::{Context, buffer};

/// Up to this many rows, a row number and the key bits that it displaces fit in one word.
pub const MAX_ROWS: usize = 1_000_000_000;
/// Words of this many bits, added to the least one, are all positive and normal as floats.
const WORD_BITS: u32 = 62;
const LEAST_WORD: i64 = 1 << 61;
/// One task looks for ties in about this many sorted words.
const PART_LEN: usize = 1 << 14;

pub fn argsort(cx: &Context, column: &Column) -> Result<Sorted> {
    match Codes::new(cx, column)? {
        Some(codes) => codes.sorted(cx),
        None => by_sorting(cx, column, None),
    }
}

/// How the bits of a word are divided between a key and a row number.
#[derive(Clone, Copy)]
struct Packing {
    least_key: i64,
    row_bits: u32,
    dropped_bits: u32,
}

impl Packing {
    fn new(cx: &Context, column: &Column) -> Result<Self> {
        let (least_key, greatest_key) = column.key_range(cx)?;
        let row_bits = usize::BITS - (column.len() - 1).leading_zeros();
        let key_bits = u64::BITS - greatest_key.abs_diff(least_key).leading_zeros();
        Ok(Self {
            least_key,
            row_bits,
            dropped_bits: (key_bits + row_bits).saturating_sub(WORD_BITS),
        })
    }

    #[inline(always)]
    fn top_of(self, key: i64) -> i64 {
        (key.wrapping_sub(self.least_key) as u64 >> self.dropped_bits << self.row_bits) as i64
            + LEAST_WORD
    }

    #[inline(always)]
    fn rest_of(self, key: i64) -> i64 {
        ((key.wrapping_sub(self.least_key) & ((1 << self.dropped_bits) - 1)) << self.row_bits)
            + LEAST_WORD
    }

    #[inline(always)]
    fn row_of(self, word: i64) -> usize {
        (word & ((1 << self.row_bits) - 1)) as usize
    }

    #[inline(always)]
    fn collide(self, first: i64, second: i64) -> bool {
        first ^ second < 1 << self.row_bits
    }
}

/// A new order of a column's rows.
#[derive(Clone, Copy)]
pub(super) struct Permutation<'a> {
    /// The old row of each new one, and the reverse.
    pub old: &'a [u32],
    pub new: &'a [u32],
}

/// With a permutation, the result numbers the rows anew, which is faster than moving the values.
pub(super) fn by_sorting(
    cx: &Context,
    column: &Column,
    moved: Option<Permutation>,
) -> Result<Sorted> {
    let len = column.len();
    if len < 2 {
        return Ok(Sorted::without_ties(vec![0; len]));
    }
    let padded = if len < NETWORK_LEN { len.next_power_of_two().max(32) } else { len };
    let packing = Packing::new(cx, column)?;
    let mut words = cx.build(padded, |rows, words| {
        let (words, padding) = words.split_at_mut(len.min(rows.end) - rows.start);
        padding.fill(f64::MAX.to_bits() as i64);
        let pack = |(word, row): (&mut i64, u32)| *word = packing.top_of(*word) | i64::from(row);
        dispatch!(cx.level(), _ => {
            column.read_keys(rows.start, words);
            match moved {
                Some(Permutation { new, .. }) => {
                    words.iter_mut().zip(new[rows.start..].iter().copied()).for_each(pack);
                }
                None => words.iter_mut().zip(rows.start as u32..rows.end as u32).for_each(pack),
            }
        })
    })?;
    sort(cx, &mut words)?;

    let words = &mut words[..len];
    let sizes = part_sizes(words, packing);
    let mut parts = Vec::from_iter(split_sizes(words, &sizes));
    let marks = cx.map_mut(&mut parts, len, |words| {
        let mut marks = Vec::new();
        if packing.dropped_bits == 0 {
            mark_collisions(cx, words, 0..words.len(), packing, &mut marks)?;
        } else {
            dispatch!(cx.level(), simd => {
                resolve_collisions(simd, cx, (column, moved), words, packing, &mut marks)
            })?;
        }
        Ok(marks)
    })?;
    let order = cx.build(len, |positions, order| {
        dispatch!(cx.level(), _ => for (row, &word) in order.iter_mut().zip(&words[positions]) {
            *row = packing.row_of(word) as u32;
        })
    })?;
    Sorted::from_parts(cx, order, &sizes, marks)
}

/// Cuts sorted words into parts for separate tasks, but never between two words that collide.
fn part_sizes(mut words: &[i64], packing: Packing) -> Vec<u32> {
    let mut sizes = Vec::new();
    while let Some((&last, later)) = words.get(PART_LEN..).and_then(<[i64]>::split_first) {
        let size = PART_LEN + 1 + later.partition_point(|&word| packing.collide(word, last));
        sizes.push(size as u32);
        words = &words[size..];
    }
    sizes.extend((!words.is_empty()).then_some(words.len() as u32));
    sizes
}

/// Marks the ties in `run`, where the words hold enough key bits that every collision is a tie.
fn mark_collisions(
    cx: &Context,
    words: &[i64],
    run: Range<usize>,
    packing: Packing,
    marks: &mut Vec<u32>,
) -> Result<()> {
    let later = run.start + 1..run.end;
    let collisions =
        words[later.clone()].iter().zip(&words[run]).map(|(&a, &b)| packing.collide(a, b));
    dispatch!(cx.level(), _ => {
        if !marks.is_empty() || collisions.clone().fold(false, |any, collides| any | collides) {
            let marks = &mut marks_or_init(marks, words.len())?[later.clone()];
            for ((mark, collides), position) in marks.iter_mut().zip(collisions).zip(later) {
                *mark = if collides { 0 } else { position as u32 };
            }
        }
        Ok(())
    })
}

/// Compares the full keys of neighbours that collide. Most are ties. If two are out of order, their
/// whole run of collisions is sorted on the dropped bits.
#[simd]
fn resolve_collisions<S: Simd>(
    simd: S,
    cx: &Context,
    (column, moved): (&Column, Option<Permutation>),
    words: &mut [i64],
    packing: Packing,
    marks: &mut Vec<u32>,
) -> Result<()> {
    let (len, mut next) = (words.len(), 1);
    let row_in_column = |word| match moved {
        Some(moved) => moved.old[packing.row_of(word)] as usize,
        None => packing.row_of(word),
    };
    // Words before `resolved` may now hold their dropped bits, and so could collide by chance.
    let (mut resolved, mut keys) = (0, [0; 65]);
    while next < len {
        let (start, end) = (next, len.min(next + 64));
        let mut collisions = collisions_with_previous(simd, &words[start - 1..end], packing);
        next = end;
        // Fetch the keys in a batch, and prefetch if there are many, so that cache misses overlap.
        if collisions.count_ones() > 16 {
            words[end..len.min(end + 64)]
                .iter()
                .for_each(|&word| column.prefetch(row_in_column(word)));
        }
        let mut wanted = collisions | collisions >> 1;
        if collisions & 1 == 1 {
            keys[0] = column.key(row_in_column(words[start - 1]));
        }
        while wanted != 0 {
            let at = wanted.trailing_zeros() as usize;
            wanted &= wanted - 1;
            keys[at + 1] = column.key(row_in_column(words[start + at]));
        }
        while collisions != 0 {
            let at = collisions.trailing_zeros() as usize;
            collisions &= collisions - 1;
            let (position, before, key) = (start + at, keys[at], keys[at + 1]);
            let word = words[position];
            if before == key {
                marks_or_init(marks, len)?[position] = 0;
            } else if before > key {
                let in_run = |other: &&i64| packing.collide(**other, word);
                let earlier = words[resolved..position].iter().rev().take_while(in_run).count();
                let run = position - earlier
                    ..position + words[position..].iter().take_while(in_run).count();
                for word in &mut words[run.clone()] {
                    *word = packing.rest_of(column.key(row_in_column(*word)))
                        | packing.row_of(*word) as i64;
                }
                sort(cx, &mut words[run.clone()])?;
                mark_collisions(cx, words, run.clone(), packing, marks)?;
                (resolved, next) = (run.end, run.end + 1);
                break;
            }
        }
    }
    Ok(())
}

/// Sets bit `i` if word `i + 1` collides with word `i`. There must be at most 65 words.
#[inline(always)]
fn collisions_with_previous<S: Simd>(simd: S, words: &[i64], packing: Packing) -> u64 {
    let (lanes, mut bits, mut at) = (S::i64s::LEN, 0, 0);
    while let Some(window) = words.get(at..=at + lanes) {
        let changed =
            S::i64s::from_slice(simd, &window[..lanes]) ^ S::i64s::from_slice(simd, &window[1..]);
        bits |= changed.simd_lt(1 << packing.row_bits).to_bitmask() << at;
        at += lanes;
    }
    (at..words.len() - 1)
        .fold(bits, |bits, at| bits | u64::from(packing.collide(words[at], words[at + 1])) << at)
}

/// Allocates the marks only at the first tie, since many columns have no ties.
#[inline(always)]
fn marks_or_init(marks: &mut Vec<u32>, len: usize) -> Result<&mut [u32]> {
    if marks.is_empty() {
        *marks = buffer::collect(0..len as u32)?;
    }
    Ok(marks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::order::Kind;
    use crate::testing::{contexts, patterns};

    fn check<T: PartialOrd>(values: &[T], column: &Column) {
        let mut order: Vec<u32> = (0..values.len() as u32).collect();
        order.sort_by(|&a, &b| values[a as usize].partial_cmp(&values[b as usize]).unwrap());
        let mut starts = Vec::new();
        for run in order.chunk_by(|&a, &b| values[a as usize] == values[b as usize]) {
            starts.resize(starts.len() + run.len(), starts.len() as u32);
        }
        if starts.is_sorted_by(|earlier, later| earlier < later) {
            starts.clear();
        }
        for cx in contexts() {
            let sorted = argsort(&cx, column).unwrap();
            assert!(
                sorted.order == order && sorted.starts == starts,
                "{} rows, {:?}",
                values.len(),
                cx.level()
            );
        }
    }

    #[test]
    fn matches_a_stable_sort() {
        for len in (0..300).chain([2048, 2049, 8192, 8193, 40_000]) {
            for values in patterns(len) {
                check(&values, &Column::from_floats(&values));
            }
        }
    }

    /// The clusters are too narrow for a table of quantiles, so their buckets stay long.
    #[test]
    fn sorts_long_columns_whose_buckets_are_uneven() {
        let mut rng = fastrand::Rng::with_seed(2);
        for share in [0.7, 0.95] {
            let mut value = || match rng.f64() < share {
                true => 1.0 + rng.f64() * 1e-7,
                false => (rng.f64() * 60.0).exp(),
            };
            let values = Vec::from_iter((0..200_000).map(|_| value()));
            check(&values, &Column::from_floats(&values));
        }
        let steps = Vec::from_iter((0..200_000).map(|row| f64::from(row / 900 + rng.u32(..3))));
        check(&steps, &Column::from_floats(&steps));
    }

    #[test]
    fn orders_integers_exactly() {
        let mut rng = fastrand::Rng::with_seed(1);
        let edges = [0, 1 << 53, i64::MAX as u64, u64::MAX];
        let bits: Vec<u64> =
            (0..3000).map(|_| edges[rng.usize(..4)].wrapping_add(rng.u64(..500))).collect();
        check(&bits, &Column::strided(Kind::Unsigned, (&bits).into(), 1));
        check::<i64>(
            bytemuck::cast_slice(&bits),
            &Column::strided(Kind::Signed, (&bits).into(), 1),
        );
    }
}
