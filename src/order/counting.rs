//! A counting sort for columns with few distinct values, which it counts in a hash table.

use fearless_simd::dispatch;

use super::{Column, Sorted};
use crate::Result;
use crate::runtime::{Context, buffer};

const MIN_ROWS: usize = 512;
const MAX_DISTINCT: usize = 1 << 13;
const MAX_PROBES: usize = 32;
const BLOCK: usize = 256;

pub struct ValueCounts {
    /// The hash table slot of each row's value.
    codes: Vec<u16>,
    /// For each slot, the number of rows with its value, and their first position in sorted order.
    counts: Vec<u32>,
    starts: Vec<u32>,
    used: Vec<u16>,
}

impl ValueCounts {
    /// Returns None if the column is short or has too many distinct values.
    pub fn new(cx: &Context, column: &Column) -> Result<Option<Self>> {
        let len = column.len();
        if len < MIN_ROWS {
            return Ok(None);
        }
        let limit = (len / 16).min(MAX_DISTINCT);
        // Try a prefix first. With `limit` distinct values, it would hold about eight repeats.
        let trial = (4 * limit.isqrt()).min(BLOCK);
        if !KeyTable::new(column, trial - 4).count(cx, column, 0, &mut [0; BLOCK][..trial]) {
            return Ok(None);
        }

        let (mut table, mut codes) = (KeyTable::new(column, limit), buffer::zeroed(len)?);
        for (block, codes) in codes.chunks_mut(BLOCK).enumerate() {
            cx.poll()?;
            if !table.count(cx, column, block * BLOCK, codes) {
                return Ok(None);
            }
        }
        let KeyTable { keys, counts, mut used, .. } = table;
        used.sort_unstable_by_key(|&slot| keys[usize::from(slot)]);
        let (mut starts, mut start) = (vec![0; counts.len()], 0);
        for &slot in &used {
            starts[usize::from(slot)] = start;
            start += counts[usize::from(slot)];
        }
        Ok(Some(Self { codes, counts, starts, used }))
    }

    /// Returns twice each row's average rank.
    pub fn doubled_ranks(&self) -> Result<Vec<u32>> {
        let doubled = |(start, count): (&u32, &u32)| (2 * start + count).wrapping_sub(1);
        let by_slot: Vec<u32> = self.starts.iter().zip(&self.counts).map(doubled).collect();
        buffer::collect(self.codes.iter().map(|&slot| by_slot[usize::from(slot)]))
    }

    pub fn into_sorted(self) -> Result<Sorted> {
        let mut starts = buffer::with_capacity(self.codes.len())?;
        for slot in self.used.into_iter().map(usize::from) {
            starts.extend(std::iter::repeat_n(self.starts[slot], self.counts[slot] as usize));
        }
        let (mut order, mut next) = (buffer::zeroed(self.codes.len())?, self.starts);
        for (row, &slot) in (0..).zip(&self.codes) {
            let next = &mut next[usize::from(slot)];
            order[*next as usize] = row;
            *next += 1;
        }
        Ok(Sorted { order, starts })
    }
}

/// A hash table with linear probing. It gives up instead of growing or probing for long.
struct KeyTable {
    /// Free slots hold the column's first key. No lookup can match it there by mistake, because
    /// that key always occupies its home slot.
    keys: Vec<i64>,
    counts: Vec<u32>,
    used: Vec<u16>,
    limit: usize,
    shift: u32,
}

impl KeyTable {
    fn new(column: &Column, limit: usize) -> Self {
        let homes = (4 * limit).next_power_of_two();
        let (first, slots, shift) = (column.key(0), homes + MAX_PROBES, 64 - homes.ilog2());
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
        let (held, counts) = (&mut held[..], &mut counts[..]);
        for (code, &key) in codes.iter_mut().zip(&*keys) {
            let mut slot = usize::from(*code);
            if held[slot] != key {
                let found =
                    (slot..slot + MAX_PROBES).find(|&slot| held[slot] == key || counts[slot] == 0);
                let Some(found) = found else { return false };
                (slot, *code) = (found, found as u16);
                if counts[slot] == 0 {
                    held[slot] = key;
                    used.push(*code);
                }
            }
            counts[slot] += 1;
        }
        used.len() <= *limit
    }
}

#[inline(always)]
fn home(key: i64, shift: u32) -> u16 {
    ((key as u64 ^ (key as u64 >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> shift) as u16
}
