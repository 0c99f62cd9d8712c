//! A counting sort for columns with few distinct values, which it counts in a hash table.

use std::mem::replace;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fearless_simd::dispatch;

use super::{Column, Distribution, Sorted, split_sizes};
use crate::Result;
use crate::runtime::batch::two_stages;
use crate::runtime::{Context, buffer};

const MIN_ROWS: usize = 512;
const MAX_DISTINCT: usize = 1 << 13;
const MAX_PROBES: usize = 32;
const BLOCK: usize = 256;
/// Each task has a table of its own, which it takes this many rows to pay for.
const MIN_SEGMENT: usize = 1 << 16;
const MAX_SEGMENTS: usize = 128;

/// A column with few distinct values, each of which is replaced by its dense rank.
pub struct Codes {
    pub by_row: Vec<u16>,
    /// The number of rows with each value.
    counts: Vec<u32>,
}

impl Codes {
    /// Returns None if the column is short or has too many distinct values.
    pub fn new(cx: &Context, column: &Column) -> Result<Option<Self>> {
        let len = column.len();
        if len < MIN_ROWS {
            return Ok(None);
        }
        let limit = (len / 16).min(MAX_DISTINCT);
        // Try a prefix first. With `limit` distinct values, it would hold about eight repeats.
        let trial = (4 * limit.isqrt()).min(BLOCK);
        if !KeyTable::new(column.key(0), trial - 4).count(cx, column, 0, &mut [0; BLOCK][..trial]) {
            return Ok(None);
        }
        let (mut by_row, segment_len) = (cx.zeroed(len)?, (len / MAX_SEGMENTS).max(MIN_SEGMENT));
        let Some(tallies) = tally_segments(cx, column, &mut by_row, segment_len, limit)? else {
            return Ok(None);
        };
        let mut keys = buffer::with_capacity(tallies.iter().map(Vec::len).sum())?;
        keys.extend(tallies.iter().flatten().map(|tally| tally.key));
        // Each segment's keys are in order, which the stable sort makes use of.
        keys.sort();
        keys.dedup();
        if keys.len() > limit {
            return Ok(None);
        }
        let mut counts = vec![0; keys.len()];
        tallies
            .iter()
            .for_each(|own| ranked(own, &keys).for_each(|(at, each)| counts[at] += each.count));
        cx.for_chunks(&mut by_row, segment_len, len, |segment, slots| {
            let mut codes = vec![0; KeyTable::slots(limit)];
            ranked(&tallies[segment], &keys)
                .for_each(|(at, each)| codes[usize::from(each.slot)] = at as u16);
            slots.iter_mut().for_each(|slot| *slot = codes[usize::from(*slot)]);
        })?;
        Ok(Some(Self { by_row, counts }))
    }

    pub fn values(&self) -> usize {
        self.counts.len()
    }

    pub fn tied_pairs(&self) -> u64 {
        self.counts.iter().map(|&count| u64::from(count) * u64::from(count - 1) / 2).sum()
    }

    /// Returns twice each row's average rank.
    pub fn doubled_ranks(&self, cx: &Context) -> Result<Vec<u32>> {
        let by_code = Vec::from_iter(self.runs().map(|(start, count)| 2 * start + count - 1));
        cx.build(self.by_row.len(), |rows, doubled| {
            let codes = doubled.iter_mut().zip(&self.by_row[rows]);
            codes.for_each(|(doubled, &code)| *doubled = by_code[usize::from(code)]);
        })
    }

    pub fn sorted(&self, cx: &Context) -> Result<Sorted> {
        let (len, runs) = (self.by_row.len(), Vec::from_iter(self.runs()));
        let starts = cx.build(len, |positions, mut starts| {
            let first = runs.partition_point(|&(start, _)| start as usize <= positions.start) - 1;
            for &(start, count) in
                runs[first..].iter().take_while(|run| (run.0 as usize) < positions.end)
            {
                let later = positions.end.saturating_sub((start + count) as usize);
                starts.split_off_mut(..starts.len() - later).unwrap_or_default().fill(start);
            }
        })?;
        Ok(Sorted { order: self.sort(cx, &self.by_row, |row| row as u32)?, starts })
    }

    /// Stably sorts `item(index)` by `codes[index]`. `codes` must be `by_row` in any order.
    pub fn sort(
        &self,
        cx: &Context,
        codes: &[u16],
        item: impl Fn(usize) -> u32 + Copy + Sync,
    ) -> Result<Vec<u32>> {
        let mut sorted = cx.zeroed(codes.len())?;
        let distribution = Distribution::new(cx, codes, self.values(), |&code| code.into())?;
        distribution.scatter(cx, split_sizes(&mut sorted, &self.counts), move |at, _| item(at))?;
        Ok(sorted)
    }

    /// Yields the first sorted position of each value, and its number of rows.
    fn runs(&self) -> impl Iterator<Item = (u32, u32)> {
        self.counts.iter().scan(0, |start, &count| Some((replace(start, *start + count), count)))
    }
}

/// One value in one segment of the rows.
struct Tally {
    key: i64,
    slot: u16,
    count: u32,
}

/// Writes each row's slot in its segment's table, and returns each segment's values in order.
fn tally_segments(
    cx: &Context,
    column: &Column,
    slots: &mut [u16],
    segment_len: usize,
    limit: usize,
) -> Result<Option<Vec<Vec<Tally>>>> {
    let (len, has_many) = (slots.len(), AtomicBool::new(false));
    let mut segments =
        Vec::from_iter((0..).step_by(segment_len).zip(slots.chunks_mut(segment_len)));
    let tallies = cx.map_mut(&mut segments, len, |(start, slots)| {
        if has_many.load(Relaxed) {
            return Ok(None);
        }
        let mut table = KeyTable::new(column.key(*start), limit);
        let mut blocks = (*start..).step_by(BLOCK).zip(slots.chunks_mut(BLOCK));
        let fits = blocks.all(|(start, slots)| table.count(cx, column, start, slots));
        // Values that occur only once here foretell as many new ones in each other segment.
        let single =
            table.used.iter().filter(|&&slot| table.counts[usize::from(slot)] == 1).count();
        if !fits || single * (len / segment_len) > 2 * limit {
            has_many.store(true, Relaxed);
            return Ok(None);
        }
        let mut tallies = buffer::collect(table.used.iter().map(|&slot| Tally {
            key: table.keys[usize::from(slot)],
            slot,
            count: table.counts[usize::from(slot)],
        }))?;
        tallies.sort_unstable_by_key(|tally| tally.key);
        Ok(Some(tallies))
    })?;
    Ok(tallies.into_iter().collect())
}

/// Pairs each of `tallies` with its index in `keys`. Both must be in order.
fn ranked<'a>(tallies: &'a [Tally], keys: &[i64]) -> impl Iterator<Item = (usize, &'a Tally)> {
    let mut at = 0;
    tallies.iter().map(move |tally| {
        at += keys[at..].iter().take_while(|&&key| key < tally.key).count();
        (at, tally)
    })
}

/// A hash table with linear probing. It gives up instead of growing or probing for long.
struct KeyTable {
    /// Free slots hold the first key. No lookup can match it there by mistake, because
    /// that key always occupies its home slot.
    keys: Vec<i64>,
    counts: Vec<u32>,
    used: Vec<u16>,
    limit: usize,
    shift: u32,
}

impl KeyTable {
    fn slots(limit: usize) -> usize {
        (4 * limit).next_power_of_two() + MAX_PROBES
    }

    fn new(first: i64, limit: usize) -> Self {
        let slots = Self::slots(limit);
        let shift = 64 - (slots - MAX_PROBES).ilog2();
        let used = vec![home(first, shift)];
        Self { keys: vec![first; slots], counts: vec![0; slots], used, limit, shift }
    }

    /// Counts the rows from `start` on and writes their slots to `codes`. Returns false to give up.
    fn count(&mut self, cx: &Context, column: &Column, start: usize, codes: &mut [u16]) -> bool {
        let keys = &mut [0; BLOCK][..codes.len()];
        dispatch!(cx.level(), _ => {
            column.read_keys(start, keys);
            codes.iter_mut().zip(&*keys).for_each(|(code, &key)| *code = home(key, self.shift));
        });
        let Self { keys: held, counts, used, limit, .. } = self;
        let (held, counts, free_home) = (&mut held[..], &mut counts[..], usize::from(used[0]));
        let free = held[free_home];
        for (at, &key) in keys.iter().enumerate() {
            let home = usize::from(codes[at]);
            if held[home] != key {
                let is_usable =
                    |&slot: &usize| held[slot] == key || held[slot] == free && slot != free_home;
                let Some(slot) = (home..home + MAX_PROBES).find(is_usable) else { return false };
                codes[at] = slot as u16;
                if replace(&mut held[slot], key) != key {
                    used.push(slot as u16);
                }
            }
        }
        two_stages(codes, |_, &slot| usize::from(slot), |slot| counts[slot] += 1);
        used.len() <= *limit
    }
}

#[inline(always)]
fn home(key: i64, shift: u32) -> u16 {
    ((key as u64 ^ (key as u64 >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> shift) as u16
}
