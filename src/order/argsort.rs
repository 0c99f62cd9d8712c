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

use super::counting::ValueCounts;
use super::quicksort::{self, NETWORK_LEN};
use super::{Column, Kind, Sorted};
use crate::Result;
use crate::runtime::{Context, buffer};

/// Up to this many rows, a row number and the key bits that it displaces fit in one word.
pub const MAX_ROWS: usize = 1_000_000_000;

pub fn argsort(cx: &Context, column: &Column) -> Result<Sorted> {
    match ValueCounts::new(cx, column)? {
        Some(counts) => counts.into_sorted(),
        None => by_sorting(cx, column),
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
    fn new(cx: &Context, keys: &[i64]) -> Result<Self> {
        let keys = Column::strided(Kind::Signed, bytemuck::cast_slice(keys).into(), 1);
        let (least_key, greatest_key) = keys.key_range(cx)?;
        let row_bits = usize::BITS - (keys.len() - 1).leading_zeros();
        let key_bits = u64::BITS - greatest_key.abs_diff(least_key).leading_zeros();
        Ok(Self { least_key, row_bits, dropped_bits: (key_bits + row_bits).saturating_sub(63) })
    }

    #[inline(always)]
    fn top_of(self, key: i64) -> i64 {
        (key.wrapping_sub(self.least_key) as u64 >> self.dropped_bits << self.row_bits) as i64
    }

    #[inline(always)]
    fn rest_of(self, key: i64) -> i64 {
        (key.wrapping_sub(self.least_key) & ((1 << self.dropped_bits) - 1)) << self.row_bits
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

pub(super) fn by_sorting(cx: &Context, column: &Column) -> Result<Sorted> {
    let len = column.len();
    if len < 2 {
        return Ok(Sorted::without_ties(vec![0; len]));
    }
    let padded = if len < NETWORK_LEN { len.next_power_of_two().max(32) } else { len };
    let mut words = buffer::zeroed(padded)?;
    words[len..].fill(i64::MAX);
    cx.update(
        &mut words[..len],
        |rows, keys| dispatch!(cx.level(), _ => column.read_keys(rows.start, keys)),
    )?;
    let packing = Packing::new(cx, &words[..len])?;
    cx.update(&mut words[..len], |rows, words| {
        dispatch!(cx.level(), _ => for (word, row) in words.iter_mut().zip(rows) {
            *word = packing.top_of(*word) | row as i64;
        })
    })?;
    quicksort::sort(cx, &mut words)?;

    let words = &mut words[..len];
    let mut marks = Vec::new();
    if packing.dropped_bits == 0 {
        mark_collisions(cx, words, 0..len, packing, &mut marks)?;
    } else {
        dispatch!(cx.level(), simd => {
            resolve_collisions(simd, cx, column, words, packing, &mut marks)
        })?;
    }
    let order = cx.build(len, |positions, order| {
        dispatch!(cx.level(), _ => for (row, &word) in order.iter_mut().zip(&words[positions]) {
            *row = packing.row_of(word) as u32;
        })
    })?;
    Ok(Sorted::from_marks(cx, order, marks))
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
    column: &Column,
    words: &mut [i64],
    packing: Packing,
    marks: &mut Vec<u32>,
) -> Result<()> {
    let (len, mut next) = (words.len(), 1);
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
                .for_each(|&word| column.prefetch(packing.row_of(word)));
        }
        let mut wanted = collisions | collisions >> 1;
        if collisions & 1 == 1 {
            keys[0] = column.key(packing.row_of(words[start - 1]));
        }
        while wanted != 0 {
            let at = wanted.trailing_zeros() as usize;
            wanted &= wanted - 1;
            keys[at + 1] = column.key(packing.row_of(words[start + at]));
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
                    let row = packing.row_of(*word);
                    *word = packing.rest_of(column.key(row)) | row as i64;
                }
                quicksort::sort(cx, &mut words[run.clone()])?;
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
