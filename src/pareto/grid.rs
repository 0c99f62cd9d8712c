//! Drops most dominated rows of two to four objectives, with one look-up for each row.
//!
//! The objectives but the last make a grid. Each cell gets the best last objective of the sampled
//! points that lie in lower cells along every axis. A row that does worse is dominated.

use fearless_simd::dispatch;

use crate::Result;
use crate::order::{Column, Quantiles, Rows};
use crate::runtime::batch::two_stages;
use crate::runtime::{CHUNK, Context, buffer};

const MIN_ROWS: usize = 4096;
const BLOCK: usize = 256;
/// The cells along each axis, by the number of objectives. With more, too few cells would fit.
const SIDES: [usize; 5] = [0, 0, 256, 128, 32];

/// Chooses the rows to fill a grid with, unless a grid does not suit the table.
pub fn sample(objectives: &[Column]) -> Option<Rows> {
    let len = objectives[0].len();
    let suits = len >= MIN_ROWS && (2..SIDES.len()).contains(&objectives.len());
    suits.then(|| Rows::Only(evenly_spread(len, 8 * len.isqrt())))
}

/// Drops most rows that one of `sample` dominates, and returns the rest in order. Returns None if
/// it would drop too few.
pub fn survivors(cx: &Context, objectives: &[Column], sample: &Rows) -> Result<Option<Vec<u32>>> {
    let (size, axes) = (sample.count(), objectives.len() - 1);
    let side =
        SIDES[axes + 1].min((2.0 * size as f64).powf(1.0 / axes as f64) as usize).min(size / 16);
    if side < 2 {
        return Ok(None);
    }
    let sample = sample.of_each(cx, objectives)?;
    let quantiles = sample[..axes].iter().map(|column| {
        let mut keys = buffer::collect((0..4 * side).map(|row| column.key(row)))?;
        keys.sort_unstable();
        Quantiles::new(&keys, side)
    });
    let quantiles = quantiles.collect::<Result<_>>()?;
    let mut grid = Grid { quantiles, side, least: vec![i64::MAX; (side + 1).pow(axes as u32)] };
    grid.fill(cx, &sample);
    if grid.survivors(cx, &sample)?.len() > size / 2 {
        return Ok(None);
    }
    grid.survivors(cx, objectives).map(Some)
}

/// Samples `size` of `len` rows. Any first part of the sample is spread evenly too.
pub fn evenly_spread(len: usize, size: usize) -> Vec<u32> {
    // Golden-ratio steps avoid aliasing with the nested loops that generate a parameter sweep.
    let spread = |index: u32| (u64::from(index.wrapping_mul(0x9E37_79B9)) * len as u64) >> 32;
    (0..size as u32).map(|index| spread(index) as u32).collect()
}

struct Grid {
    quantiles: Vec<Quantiles>,
    side: usize,
    /// Each axis has one more cell than `side`, so that every point has a cell above its own.
    least: Vec<i64>,
}

impl Grid {
    fn fill(&mut self, cx: &Context, sample: &[Column]) {
        let strides =
            Vec::from_iter((0..self.quantiles.len() as u32).map(|axis| (self.side + 1).pow(axis)));
        let (above, len) = (strides.iter().sum::<usize>(), sample[0].len());
        for start in (0..len).step_by(BLOCK) {
            let (cells, keys) = dispatch!(cx.level(), _ => self.locate(sample, start));
            for (&cell, &key) in cells.iter().zip(&keys).take(len - start) {
                let least = &mut self.least[cell as usize + above];
                *least = key.min(*least);
            }
        }
        for stride in strides {
            for slab in self.least.chunks_mut(stride * (self.side + 1)) {
                (stride..slab.len()).for_each(|at| slab[at] = slab[at].min(slab[at - stride]));
            }
        }
    }

    fn survivors(&self, cx: &Context, objectives: &[Column]) -> Result<Vec<u32>> {
        let len = objectives[0].len();
        let by_chunk = cx.map(len.div_ceil(CHUNK), len, |chunk| {
            let (mut rows, mut kept, least) = ([0; CHUNK], 0, &self.least[..]);
            let own = chunk * CHUNK..len.min((chunk + 1) * CHUNK);
            dispatch!(cx.level(), _ => for start in own.step_by(BLOCK) {
                let (cells, keys) = self.locate(objectives, start);
                two_stages(
                    &cells[..BLOCK.min(len - start)],
                    // An empty cell holds the greatest key, which a row may have too.
                    |at, &cell| (start + at, keys[at % BLOCK] <= least[cell as usize]),
                    |(row, survives)| {
                        rows[kept % CHUNK] = row as u32;
                        kept += usize::from(survives);
                    },
                );
            });
            buffer::copy(&rows[..kept])
        })?;
        buffer::flatten(by_chunk, |row| row)
    }

    /// Returns the cells of a block of rows, and their keys in the last objective.
    #[inline(always)]
    fn locate(&self, objectives: &[Column], start: usize) -> ([u32; BLOCK], [i64; BLOCK]) {
        let len = BLOCK.min(objectives[0].len() - start);
        let (mut cells, mut keys, mut buckets) = ([0; BLOCK], [0; BLOCK], [0; BLOCK]);
        for (objective, quantiles) in objectives.iter().zip(&self.quantiles) {
            objective.read_keys(start, &mut keys[..len]);
            quantiles.read(&keys, &mut buckets);
            for (cell, &bucket) in cells.iter_mut().zip(&buckets) {
                *cell = *cell * (self.side as u32 + 1) + u32::from(bucket);
            }
        }
        objectives[self.quantiles.len()].read_keys(start, &mut keys[..len]);
        (cells, keys)
    }
}
