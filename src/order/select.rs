//! The key of a given rank, in linear time and without a copy of the keys.
//!
//! A sample gives two keys that very likely bracket the answer. One pass counts the keys up to
//! each, and keeps only those strictly between, so repeated keys cost nothing.

use std::ops::Range;

use fearless_simd::dispatch;

use crate::Result;
use crate::runtime::{Context, buffer};

const BLOCK: usize = 128;
/// Up to here, a sample saves nothing.
const UNSAMPLED: usize = 2 * BLOCK;

/// `read` writes the keys of the rows from a given one on. `rank` counts from 0, and is under `len`.
#[inline(always)]
pub fn key_at_rank(
    cx: &Context,
    len: usize,
    rank: usize,
    read: impl Fn(usize, &mut [i64]) + Sync,
) -> Result<i64> {
    if len <= UNSAMPLED {
        let keys = &mut [0; UNSAMPLED][..len];
        read(0, keys);
        return Ok(*keys.select_nth_unstable(rank).1);
    }
    let mut bracket = likely_bracket(len, rank, &read)?;
    loop {
        let tally =
            |rows: Range<usize>| dispatch!(cx.level(), _ => Tally::new(rows, bracket, &read));
        let Tally { counts: [under_low, to_low, under_high, to_high], mut between } =
            cx.reduce(0..len, &tally, &|first, second| first?.add(second?))??;
        bracket = match rank {
            _ if rank < under_low => (i64::MIN, bracket.0),
            _ if rank < to_low => return Ok(bracket.0),
            _ if rank < under_high => return Ok(*between.select_nth_unstable(rank - to_low).1),
            _ if rank < to_high => return Ok(bracket.1),
            _ => (bracket.1, i64::MAX),
        };
    }
}

fn likely_bracket(len: usize, rank: usize, read: impl Fn(usize, &mut [i64])) -> Result<(i64, i64)> {
    let (size, share) = ((len as f64).sqrt() as usize * 2, rank as f64 / len as f64);
    let (mut sample, mut rng) = (buffer::zeroed(size)?, fastrand::Rng::with_seed(0));
    sample.chunks_mut(1).for_each(|key| read(rng.usize(..len), key));
    let expected = share * size as f64;
    let margin = 2.5 * (expected * (1.0 - share)).sqrt() + 2.0;
    let mut key_at = |place: f64, beyond| match (0.0..size as f64).contains(&place) {
        true => *sample.select_nth_unstable(place as usize).1,
        false => beyond,
    };
    Ok((key_at(expected - margin, i64::MIN), key_at(expected + margin, i64::MAX)))
}

struct Tally {
    /// Of the keys under the low end, up to it, under the high end, and up to that.
    counts: [usize; 4],
    between: Vec<i64>,
}

impl Tally {
    #[inline(always)]
    fn new(
        rows: Range<usize>,
        (low, high): (i64, i64),
        read: &impl Fn(usize, &mut [i64]),
    ) -> Result<Self> {
        let (mut counts, mut between, mut keys) = ([0; 4], Vec::new(), [0; BLOCK]);
        for start in rows.clone().step_by(BLOCK) {
            let keys = &mut keys[..BLOCK.min(rows.end - start)];
            read(start, keys);
            let found = keys.iter().fold([0; 4], |found, &key| {
                let tests = [key < low, key <= low, key < high, key <= high];
                std::array::from_fn(|test| found[test] + usize::from(tests[test]))
            });
            counts = std::array::from_fn(|test| counts[test] + found[test]);
            if found[2] > found[1] {
                let mut kept = 0;
                for index in 0..keys.len() {
                    let key = keys[index];
                    keys[kept] = key;
                    kept += usize::from((low < key) & (key < high));
                }
                buffer::extend(&mut between, keys[..kept].iter().copied())?;
            }
        }
        Ok(Self { counts, between })
    }

    fn add(mut self, other: Self) -> Result<Self> {
        self.counts = std::array::from_fn(|test| self.counts[test] + other.counts[test]);
        buffer::extend(&mut self.between, other.between.into_iter())?;
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::order::Column;
    use crate::testing::{contexts, patterns};

    #[test]
    fn matches_a_sort() {
        for len in [1, UNSAMPLED, UNSAMPLED + 1, 9000] {
            for values in patterns(len) {
                let column = Column::from_floats(&values);
                let mut keys: Vec<i64> = (0..len).map(|row| column.key(row)).collect();
                keys.sort_unstable();
                for (cx, rank) in
                    contexts().iter().cycle().zip((0..len).rev().step_by(len / 99 + 1))
                {
                    let read = |start, keys: &mut [i64]| column.read_keys(start, keys);
                    assert_eq!(key_at_rank(cx, len, rank, read), Ok(keys[rank]));
                }
            }
        }
    }
}
