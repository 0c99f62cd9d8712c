//! Drops most dominated rows before anything is sorted, with a few strong points from a sample.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::Result;
use crate::order::{Column, MAX_LANES, Ranking, Rows};
use crate::runtime::{Context, buffer};

/// With fewer rows, sorting them all is quicker than choosing pivots.
const MIN_ROWS: usize = 512;
const AGAIN_ROWS: usize = 4 * MIN_ROWS;
const BLOCK: usize = 512;
const MAX_PIVOTS: usize = 128;
/// The search for pivots ends after this many in a row that dominate nothing new.
const MAX_MISSES: usize = 8;

/// Rows that include the whole front.
pub fn candidates(cx: &Context, objectives: &[Column]) -> Result<Rows> {
    let len = objectives[0].len();
    let pivots = if len < MIN_ROWS { Vec::new() } else { choose_pivots(cx, objectives)? };
    if pivots.is_empty() {
        return Ok(Rows::All(len));
    }
    let rows = Rows::Only(undominated_by(cx, &pivots, objectives)?);
    // A sample of the survivors lies nearer the front, so another round pays if this one did.
    if (AGAIN_ROWS..len / 2).contains(&rows.count())
        && let Rows::Only(again) = candidates(cx, &rows.of_each(cx, objectives)?)?
    {
        return rows.pick(cx, again);
    }
    Ok(rows)
}

fn undominated_by(cx: &Context, pivots: &[i64], objectives: &[Column]) -> Result<Vec<u32>> {
    let survivors = |rows: Range<usize>| {
        let mut block = Block::new(objectives.len(), BLOCK)?;
        let mut survivors = Vec::new();
        for start in rows.clone().step_by(BLOCK) {
            block.load(cx, objectives, start..rows.end.min(start + BLOCK));
            block.drop_dominated(cx, pivots.chunks_exact(objectives.len()));
            buffer::extend(&mut survivors, block.rows().iter().map(|&row| row as u32))?;
        }
        Ok(survivors)
    };
    let concatenate = |first: Result<Vec<u32>>, second: Result<Vec<u32>>| {
        let mut rows = first?;
        buffer::extend(&mut rows, second?.into_iter())?;
        Ok(rows)
    };
    cx.reduce(0..objectives[0].len(), &survivors, &concatenate)?
}

/// The keys of each pivot in turn. The next is the strongest sampled point that dominates one still
/// standing, so pivots go where rows are left. Strength is the share of the sample that a point
/// would dominate if objectives were independent.
fn choose_pivots(cx: &Context, objectives: &[Column]) -> Result<Vec<i64>> {
    let len = objectives[0].len();
    let size = (2 * len.isqrt()).min(4096);
    // Steps of the golden ratio do not fall into step with a sweep's nested loops.
    let spread =
        |index: u32| ((u64::from(index.wrapping_mul(0x9E37_79B9)) * len as u64) >> 32) as u32;
    let sample = Rows::Only((0..size as u32).map(spread).collect());
    let sample = sample.of_each(cx, objectives)?;
    let mut strength = vec![1.0; size];
    for column in &sample {
        for (strength, doubled) in strength.iter_mut().zip(Ranking::new(cx, column)?.doubled) {
            *strength *= 1.0 - f64::from(doubled) / (2 * size) as f64;
        }
    }

    let mut block = Block::new(objectives.len(), size)?;
    block.load(cx, &sample, 0..size);
    let (mut pivots, mut misses, mut next) = (Vec::new(), 0, 0);
    while misses < MAX_MISSES && pivots.len() < MAX_PIVOTS * objectives.len() && next < block.len {
        let (standing, start) = (block.len, pivots.len());
        let keys_of = |row: usize| sample.iter().map(move |column| column.key(row));
        pivots.extend(keys_of(block.rows()[next] as usize));
        let row = dispatch!(cx.level(), simd => {
            strongest_as_good(simd, &block, &pivots[start..], &strength)
        });
        pivots.splice(start.., keys_of(row));
        block.drop_dominated(cx, [&pivots[start..]]);
        if block.len == standing {
            pivots.truncate(start);
            (misses, next) = (misses + 1, next + 1);
        } else {
            misses = 0;
        }
    }
    Ok(pivots)
}

/// The keys of some rows, objective after objective, and then their row numbers.
struct Block {
    columns: Vec<i64>,
    capacity: usize,
    len: usize,
}

impl Block {
    fn new(objectives: usize, rows: usize) -> Result<Self> {
        // One vector more keeps the columns from sharing cache sets.
        let capacity = rows.next_multiple_of(MAX_LANES) + MAX_LANES;
        Ok(Self { columns: buffer::zeroed((objectives + 1) * capacity)?, capacity, len: 0 })
    }

    fn load(&mut self, cx: &Context, objectives: &[Column], rows: Range<usize>) {
        self.len = rows.len();
        let (keys, numbers) = self.columns.split_at_mut(objectives.len() * self.capacity);
        dispatch!(cx.level(), _ => {
            for (objective, keys) in objectives.iter().zip(keys.chunks_exact_mut(self.capacity)) {
                objective.read_keys(rows.start, &mut keys[..rows.len()]);
            }
            numbers.iter_mut().zip(rows).for_each(|(number, row)| *number = row as i64);
        });
    }

    fn drop_dominated<'a>(&mut self, cx: &Context, pivots: impl IntoIterator<Item = &'a [i64]>) {
        if cx.prefers_partitions() {
            dispatch!(cx.level(), simd => for pivot in pivots {
                drop_by_vectors(simd, self, pivot);
            });
        } else {
            pivots.into_iter().for_each(|pivot| drop_by_rows(self, pivot));
        }
    }

    /// Which lanes at `offset` beat `point` somewhere, trail it somewhere, and hold rows.
    #[inline(always)]
    fn compare<S: Simd>(
        &self,
        simd: S,
        offset: usize,
        point: &[i64],
    ) -> (S::mask64s, S::mask64s, S::mask64s) {
        let lanes = S::i64s::LEN;
        let (mut better, mut worse) =
            (S::mask64s::splat(simd, false), S::mask64s::splat(simd, false));
        for (objective, &key) in point.iter().enumerate() {
            let keys = S::i64s::from_slice(
                simd,
                &self.columns[objective * self.capacity + offset..][..lanes],
            );
            better |= keys.simd_lt(key);
            worse |= keys.simd_gt(key);
        }
        (better, worse, S::mask64s::from_bitmask(simd, (1 << lanes.min(self.len - offset)) - 1))
    }

    fn rows(&self) -> &[i64] {
        &self.columns[self.columns.len() - self.capacity..][..self.len]
    }
}

/// The strongest row that is no worse than `point` in any objective.
#[simd]
fn strongest_as_good<S: Simd>(simd: S, block: &Block, point: &[i64], strength: &[f64]) -> usize {
    let (mut strongest, mut greatest) = (0, -1.0);
    for offset in (0..block.len).step_by(S::i64s::LEN) {
        let (_, worse, present) = block.compare(simd, offset, point);
        let mut lanes = (present & !worse).to_bitmask();
        while lanes != 0 {
            let row = block.rows()[offset + lanes.trailing_zeros() as usize] as usize;
            lanes &= lanes - 1;
            if strength[row] > greatest {
                (strongest, greatest) = (row, strength[row]);
            }
        }
    }
    strongest
}

#[simd]
fn drop_by_vectors<S: Simd>(simd: S, block: &mut Block, pivot: &[i64]) {
    let (lanes, mut kept) = (S::i64s::LEN, 0);
    for offset in (0..block.len).step_by(lanes) {
        let (better, worse, present) = block.compare(simd, offset, pivot);
        let keep = (better | !worse) & present;
        for column in 0..=pivot.len() {
            let column = &mut block.columns[column * block.capacity..];
            let items = S::i64s::from_slice(simd, &column[offset..][..lanes]);
            items.compress(keep).store_slice(&mut column[kept..][..lanes]);
        }
        kept += keep.to_bitmask().count_ones() as usize;
    }
    block.len = kept;
}

/// The portable twin, which branches on no key.
fn drop_by_rows(block: &mut Block, pivot: &[i64]) {
    const WORSE: u8 = 2;
    let (mut standings, mut kept) = (vec![0; block.len], 0);
    for (keys, pivot) in block.columns.chunks_exact(block.capacity).zip(pivot) {
        for (standing, key) in standings.iter_mut().zip(keys) {
            *standing |= u8::from(key < pivot) + WORSE * u8::from(key > pivot);
        }
    }
    for column in block.columns.chunks_exact_mut(block.capacity) {
        kept = 0;
        for (row, &standing) in standings.iter().enumerate() {
            column[kept] = column[row];
            kept += usize::from(standing != WORSE);
        }
    }
    block.len = kept;
}
