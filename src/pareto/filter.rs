//! Drops most dominated rows before the front is computed, so that fewer rows are sorted.
//!
//! We choose a few points (pivots) that dominate much of a sample, and drop every row that a pivot
//! dominates. Rows are filtered in blocks, so that the keys stay in the cache for all the pivots.
//! If the first pivots leave many rows, a grid is tried in their place.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::grid::{self, evenly_spread};
use crate::Result;
use crate::order::{Column, MAX_LANES, Ranking, Rows};
use crate::runtime::{CHUNK, Context, buffer};

/// With fewer rows, sorting them all is quicker than choosing pivots.
const MIN_ROWS: usize = 512;
const MIN_ROWS_TO_REPEAT: usize = 4 * MIN_ROWS;
const BLOCK: usize = 512;
const _: () = assert!(CHUNK.is_multiple_of(BLOCK));
/// This many pivots are chosen before a grid is considered.
const FEW_PIVOTS: usize = 2;
const MAX_PIVOTS: usize = 128;
/// The search ends after this many consecutive pivots that dominate nothing new.
const MAX_MISSES: usize = 8;

/// Returns a superset of the rows on the front.
pub fn candidates(cx: &Context, objectives: &[Column]) -> Result<Rows> {
    let len = objectives[0].len();
    if len < MIN_ROWS {
        return Ok(Rows::All(len));
    }
    let mut search = PivotSearch::new(cx, objectives)?;
    search.extend(cx, FEW_PIVOTS);
    let sample = search.leaves_many().then(|| grid::sample(objectives)).flatten();
    let by_grid = sample.map_or(Ok(None), |sample| grid::survivors(cx, objectives, &sample))?;
    let rows = Rows::Only(match by_grid {
        Some(rows) => rows,
        None => match search.extend(cx, MAX_PIVOTS) {
            [] => return Ok(Rows::All(len)),
            pivots => undominated_by(cx, pivots, objectives)?,
        },
    });
    // A sample of the survivors is nearer the front, so repeat if this round dropped most rows.
    if (MIN_ROWS_TO_REPEAT..len / 2).contains(&rows.count())
        && let Rows::Only(again) = candidates(cx, &rows.of_each(cx, objectives)?)?
    {
        return rows.pick(cx, again);
    }
    Ok(rows)
}

fn undominated_by(cx: &Context, pivots: &[i64], objectives: &[Column]) -> Result<Vec<u32>> {
    let len = objectives[0].len();
    let by_chunk = cx.map(len.div_ceil(CHUNK), len, |chunk| {
        let mut block = KeyBlock::new(objectives.len(), BLOCK)?;
        let mut survivors = Vec::new();
        for start in (chunk * CHUNK..len.min((chunk + 1) * CHUNK)).step_by(BLOCK) {
            block.load(cx, objectives, start..len.min(start + BLOCK));
            block.drop_dominated(cx, pivots.chunks_exact(objectives.len()));
            buffer::extend(&mut survivors, block.rows().iter().map(|&row| row as u32))?;
        }
        Ok(survivors)
    })?;
    buffer::flatten(by_chunk, |row| row)
}

/// Chooses pivots one by one. Each is the strongest sampled point that is at least as good as some
/// surviving point, so pivots go where rows remain.
struct PivotSearch {
    sample: Vec<Column<'static>>,
    /// The share of the sample that each point would dominate if the objectives were independent.
    strength: Vec<f64>,
    survivors: KeyBlock,
    /// The pivots' keys, one pivot after another.
    pivots: Vec<i64>,
    /// The survivor to try next, and how many in a row have given no pivot.
    next: usize,
    misses: usize,
}

impl PivotSearch {
    fn new(cx: &Context, objectives: &[Column]) -> Result<Self> {
        let len = objectives[0].len();
        let size = (2 * len.isqrt()).min(4096);
        let rows = evenly_spread(len, size);
        let sample: Vec<_> =
            objectives.iter().map(|each| each.take(cx, &rows)).collect::<Result<_>>()?;
        let mut strength = vec![1.0; size];
        for column in &sample {
            for (strength, doubled) in strength.iter_mut().zip(Ranking::new(cx, column)?.doubled) {
                *strength *= 1.0 - f64::from(doubled) / (2 * size) as f64;
            }
        }
        let mut survivors = KeyBlock::new(objectives.len(), size)?;
        survivors.load(cx, &sample, 0..size);
        Ok(Self { sample, strength, survivors, pivots: Vec::new(), next: 0, misses: 0 })
    }

    /// Goes on until there are `count` pivots or no more can be found, and returns all of them.
    fn extend(&mut self, cx: &Context, count: usize) -> &[i64] {
        let Self { sample, strength, survivors, pivots, next, misses } = self;
        while *misses < MAX_MISSES && pivots.len() < count * sample.len() && *next < survivors.len {
            let (before, start) = (survivors.len, pivots.len());
            let keys_of = |row: usize| sample.iter().map(move |column| column.key(row));
            pivots.extend(keys_of(survivors.rows()[*next] as usize));
            let row = dispatch!(cx.level(), simd => {
                strongest_as_good(simd, survivors, &pivots[start..], strength)
            });
            pivots.splice(start.., keys_of(row));
            survivors.drop_dominated(cx, [&pivots[start..]]);
            if survivors.len == before {
                pivots.truncate(start);
                (*misses, *next) = (*misses + 1, *next + 1);
            } else {
                *misses = 0;
            }
        }
        pivots
    }

    fn leaves_many(&self) -> bool {
        self.survivors.len > self.strength.len() / 8
    }
}

/// A block of rows, stored as one column of keys for each objective and a column of row numbers.
struct KeyBlock {
    columns: Vec<i64>,
    capacity: usize,
    len: usize,
}

impl KeyBlock {
    fn new(objectives: usize, rows: usize) -> Result<Self> {
        // An extra vector of padding keeps the columns from mapping to the same cache sets.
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

    /// Returns three masks for the lanes at `offset`: better than `point` in some objective, worse
    /// in some objective, and within the block's length.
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

/// Returns the strongest row that is no worse than `point` in any objective.
#[simd]
fn strongest_as_good<S: Simd>(simd: S, block: &KeyBlock, point: &[i64], strength: &[f64]) -> usize {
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
fn drop_by_vectors<S: Simd>(simd: S, block: &mut KeyBlock, pivot: &[i64]) {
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

/// This is the portable version of [`drop_by_vectors`]. It never branches on a key.
fn drop_by_rows(block: &mut KeyBlock, pivot: &[i64]) {
    const WORSE: u8 = 2;
    let (mut outcomes, mut kept) = (vec![0; block.len], 0);
    for (keys, pivot) in block.columns.chunks_exact(block.capacity).zip(pivot) {
        for (outcome, key) in outcomes.iter_mut().zip(keys) {
            *outcome |= u8::from(key < pivot) + WORSE * u8::from(key > pivot);
        }
    }
    for column in block.columns.chunks_exact_mut(block.capacity) {
        kept = 0;
        for (row, &outcome) in outcomes.iter().enumerate() {
            column[kept] = column[row];
            kept += usize::from(outcome != WORSE);
        }
    }
    block.len = kept;
}
