//! Finds the key of a given rank in linear time.
//!
//! The simple algorithm copies the keys and runs quickselect. To avoid the copy, we follow Floyd
//! and Rivest and take two keys from a sample that very likely bracket the answer. One pass counts
//! the keys up to each end and keeps only those strictly between them, so that ties at the ends
//! need no memory. If the bracket misses, the pass is repeated with the widest one.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::{Column, Rows};
use crate::Result;
use crate::runtime::{Context, buffer};

const BLOCK: usize = 128;
const BLOCKS_PER_TASK: usize = 32;
/// Up to this many keys, sampling saves no time.
const UNSAMPLED: usize = 2 * BLOCK;

/// `read(start, keys)` must fill `keys` from row `start` on. `rank` must be in `0..len`.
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
    for bracket in [likely_bracket(len, rank, &read)?, (i64::MIN, i64::MAX)] {
        let count_in =
            |rows| dispatch!(cx.level(), simd => BracketCounts::new(simd, rows, bracket, &read));
        let BracketCounts { counts: [under_low, to_low, under_high, to_high], mut between } =
            cx.reduce(0..len, &count_in, &|first, second| first?.add(second?))??;
        match rank {
            _ if rank < under_low => {}
            _ if rank < to_low => return Ok(bracket.0),
            _ if rank < under_high => return Ok(*between.select_nth_unstable(rank - to_low).1),
            _ if rank < to_high => return Ok(bracket.1),
            _ => {}
        }
    }
    unreachable!("rank {rank} is not among {len} keys")
}

/// Returns a superset of the rows whose keys are at most the key at `rank`. That key cannot exceed
/// the block minimum of the same rank, so for a low rank few blocks need to be read again.
pub fn shortlist(cx: &Context, column: &Column, rank: usize) -> Result<Rows> {
    let (len, blocks) = (column.len(), column.len().div_ceil(BLOCK));
    if rank >= blocks / 2 {
        return Ok(Rows::All(len));
    }
    let rows_of = |block: usize| block * BLOCK..len.min((block + 1) * BLOCK);
    let minima = cx.map(blocks.div_ceil(BLOCKS_PER_TASK), len, |task| {
        let mut minima = [i64::MAX; BLOCKS_PER_TASK];
        let slots = minima.iter_mut().zip(task * BLOCKS_PER_TASK..blocks);
        dispatch!(cx.level(), _ => for (least, block) in slots {
            *least = column.least_key(rows_of(block));
        });
        Ok(minima)
    })?;
    let minima = &minima.as_flattened()[..blocks];
    let bound = *buffer::copy(minima)?.select_nth_unstable(rank).1;
    let within = || (0..blocks).filter(|&block| minima[block] <= bound);
    if within().count() > blocks / 2 {
        return Ok(Rows::All(len));
    }
    let (mut rows, mut keys) = (Vec::new(), [0; BLOCK]);
    for block in within().map(rows_of) {
        dispatch!(cx.level(), _ => column.read_keys(block.start, &mut keys[..block.len()]));
        for (row, _) in block.zip(&keys).filter(|&(_, &key)| key <= bound) {
            buffer::push(&mut rows, row as u32)?;
        }
    }
    Ok(Rows::Only(rows))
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

struct BracketCounts {
    /// The numbers of keys that are `< low`, `<= low`, `< high` and `<= high`.
    counts: [usize; 4],
    between: Vec<i64>,
}

impl BracketCounts {
    #[inline(always)]
    fn new<S: Simd>(
        simd: S,
        rows: Range<usize>,
        (low, high): (i64, i64),
        read: &impl Fn(usize, &mut [i64]),
    ) -> Result<Self> {
        let (mut counts, mut between, mut keys) = ([0; 4], Vec::new(), [0; BLOCK]);
        for start in rows.clone().step_by(BLOCK) {
            let (len, mut kept) = (BLOCK.min(rows.end - start), 0);
            read(start, &mut keys[..len]);
            // Padding with the greatest key leaves the ranks of the real keys unchanged.
            keys[len..].fill(i64::MAX);
            for offset in (0..BLOCK).step_by(S::i64s::LEN) {
                let vector = S::i64s::from_slice(simd, &keys[offset..][..S::i64s::LEN]);
                let tests = [
                    vector.simd_lt(low),
                    vector.simd_le(low),
                    vector.simd_lt(high),
                    vector.simd_le(high),
                ];
                for (count, test) in counts.iter_mut().zip(tests) {
                    *count += test.to_bitmask().count_ones() as usize;
                }
                let inside = tests[2] & !tests[1];
                vector.compress(inside).store_slice(&mut keys[kept..][..S::i64s::LEN]);
                kept += inside.to_bitmask().count_ones() as usize;
            }
            buffer::extend(&mut between, keys[..kept].iter().copied())?;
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
