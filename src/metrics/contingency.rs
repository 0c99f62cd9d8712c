//! Computes each row's concordance with earlier rows in linear time, when both columns have few
//! distinct values. Concordance is the number of concordant pairs minus that of discordant ones.
//!
//! The simple algorithm keeps a contingency table of the rows so far, and sums its four quadrants
//! around each new row. For speed, we compute those sums for all cells once per block of 64 rows,
//! and compare the rows within a block through bitsets.

use std::ops::{Add, Mul, Sub};

use fearless_simd::dispatch;

use crate::Result;
use crate::order::Ranking;
use crate::runtime::{CHUNK, Context, buffer};

const BLOCK: usize = 64;
const MAX_VALUES: usize = 256;
/// Every cell is recomputed for each block, so a larger table is slower than divide and conquer.
const MAX_CELLS: usize = 1 << 13;
const MIN_ROWS: usize = 512;
/// The table's width is padded to a multiple of this, so that its rows are whole vectors.
const LANES: usize = 16;

/// Holds `sgn(index - MAX_VALUES)`, so the slice from `MAX_VALUES - y` on holds each `sgn(b - y)`.
static SIGNS: [i32; 2 * MAX_VALUES] = {
    let mut signs = [0; 2 * MAX_VALUES];
    let mut index = 0;
    while index < signs.len() {
        signs[index] = (index as i32 - MAX_VALUES as i32).signum();
        index += 1;
    }
    signs
};

/// The dense ranks of both columns, which are each row's coordinates in the contingency table.
pub struct DenseRanks {
    pub x: Vec<u8>,
    pub y: Vec<u8>,
    height: usize,
    width: usize,
}

impl DenseRanks {
    /// Returns None if the columns have too few rows or too many distinct values.
    pub fn new(cx: &Context, x: &Ranking, y: &Ranking) -> Result<Option<Self>> {
        if x.rows() < MIN_ROWS {
            return Ok(None);
        }
        let (Some(x_middles), Some(y_middles)) = (distinct_middles(x), distinct_middles(y)) else {
            return Ok(None);
        };
        let (height, width) = (x_middles.len(), y_middles.len().next_multiple_of(LANES));
        if height * width > MAX_CELLS {
            return Ok(None);
        }
        let (x, y) =
            cx.join(x.rows(), || dense_ranks(x, &x_middles), || dense_ranks(y, &y_middles))?;
        Ok(Some(Self { x, y, height, width }))
    }

    pub fn cells(&self) -> usize {
        self.height * self.width
    }

    #[inline(always)]
    pub fn cell(&self, row: usize) -> usize {
        usize::from(self.x[row]) * self.width + usize::from(self.y[row])
    }

    pub fn empty_table<T: Amount>(&self) -> SignTable<T> {
        SignTable { sign_sums: vec![T::from(0); self.cells()], width: self.width }
    }

    pub fn concordance_with_earlier(&self, cx: &Context) -> Result<Vec<i32>> {
        let mut concordance = buffer::zeroed(self.x.len())?;
        count(cx, self.empty_table(), &self.x, &self.y, &mut concordance, self.x.len() / 8)?;
        Ok(concordance)
    }
}

/// Returns the middle position of each run of ties in ascending order, if there are few enough.
fn distinct_middles(ranking: &Ranking) -> Option<Vec<usize>> {
    let (mut middles, mut end) = (Vec::new(), ranking.rows());
    while end > 0 {
        let start =
            *ranking.sorted.starts.get(end - 1).filter(|_| middles.len() < MAX_VALUES)? as usize;
        middles.push((start + end - 1) / 2);
        end = start;
    }
    middles.reverse();
    Some(middles)
}

fn dense_ranks(ranking: &Ranking, middles: &[usize]) -> Result<Vec<u8>> {
    let mut by_middle = buffer::zeroed(ranking.rows())?;
    middles.iter().enumerate().for_each(|(code, &middle)| by_middle[middle] = code as u8);
    buffer::collect(ranking.doubled.iter().map(|&doubled| by_middle[doubled as usize / 2]))
}

/// A count of rows, or their weight.
pub trait Amount:
    Copy + From<i32> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
}
impl Amount for i32 {}
impl Amount for f64 {}

/// Cell `(a, b)` holds the sum of `sgn(b - y)` over the rows added so far whose `x` is `a`.
#[derive(Clone)]
pub struct SignTable<T> {
    sign_sums: Vec<T>,
    width: usize,
}

impl<T: Amount> SignTable<T> {
    #[inline(always)]
    pub fn add(&mut self, x: usize, y: usize, rows: T) {
        let sign_sums = self.sign_sums[x * self.width..][..self.width].as_chunks_mut::<LANES>().0;
        for (sign_sums, signs) in
            sign_sums.iter_mut().zip(SIGNS[MAX_VALUES - y..].as_chunks::<LANES>().0)
        {
            *sign_sums = std::array::from_fn(|lane| sign_sums[lane] + rows * T::from(signs[lane]));
        }
    }

    pub fn add_cells(&mut self, cells: &[T]) {
        for (cell, &rows) in cells.iter().enumerate() {
            self.add(cell / self.width, cell % self.width, rows);
        }
    }

    /// Writes to each cell the concordance that a row in that cell has with the rows added so far.
    #[inline(always)]
    pub fn concordances(&self, cells: &mut [T]) {
        let (sign_sums, cells) =
            (self.sign_sums.as_chunks::<LANES>().0, cells.as_chunks_mut::<LANES>().0);
        let vectors = self.width / LANES;
        for column in 0..vectors {
            let rows = || (column..sign_sums.len()).step_by(vectors);
            let mut sum = rows().fold([T::from(0); LANES], |sum, row| {
                std::array::from_fn(|lane| sum[lane] - sign_sums[row][lane])
            });
            // As `x` rises past a table row, that row's sign goes from -1 to 0 to +1.
            for row in rows() {
                cells[row] = std::array::from_fn(|lane| sum[lane] + sign_sums[row][lane]);
                sum = std::array::from_fn(|lane| cells[row][lane] + sign_sums[row][lane]);
            }
        }
    }
}

/// `table` must hold all earlier rows. Ranges longer than `task_len` are split into two tasks.
fn count(
    cx: &Context,
    mut table: SignTable<i32>,
    x: &[u8],
    y: &[u8],
    out: &mut [i32],
    task_len: usize,
) -> Result<()> {
    if out.len() > task_len.max(CHUNK) {
        let (len, half) = (out.len(), out.len() / 2);
        let ((x, later_x), (y, later_y), (out, later_out)) =
            (x.split_at(half), y.split_at(half), out.split_at_mut(half));
        let earlier_table = table.clone();
        let later = || {
            let (width, mut rows) = (table.width, vec![0; table.sign_sums.len()]);
            x.iter().zip(y).for_each(|(&x, &y)| rows[usize::from(x) * width + usize::from(y)] += 1);
            table.add_cells(&rows);
            count(cx, table, later_x, later_y, later_out, task_len)
        };
        return cx.join(len, || count(cx, earlier_table, x, y, out, task_len), later).map(drop);
    }
    let mut cells = vec![0; table.sign_sums.len()];
    let (mut x_under, mut y_under) =
        (vec![0; cells.len() / table.width + 1], vec![0; table.width + 1]);
    let blocks = x.chunks(BLOCK).zip(y.chunks(BLOCK)).zip(out.chunks_mut(BLOCK));
    dispatch!(cx.level(), _ => for ((x, y), out) in blocks {
        table.concordances(&mut cells);
        rows_under(x, &mut x_under);
        rows_under(y, &mut y_under);
        for (row, ((&x, &y), out)) in x.iter().zip(y).zip(out).enumerate() {
            let (x, y, earlier) = (usize::from(x), usize::from(y), (1_u64 << row) - 1);
            let untied = earlier & !(x_under[x] ^ x_under[x + 1]) & !(y_under[y] ^ y_under[y + 1]);
            let discordant = untied & (x_under[x] ^ y_under[y]);
            let within = untied.count_ones() as i32 - 2 * discordant.count_ones() as i32;
            *out = cells[x * table.width + y] + within;
            table.add(x, y, 1);
        }
    });
    Ok(())
}

/// Sets `sets[code]` to the bitset of the block's rows that have a lower code.
#[inline(always)]
fn rows_under(codes: &[u8], sets: &mut [u64]) {
    sets.fill(0);
    codes.iter().enumerate().for_each(|(row, &code)| sets[usize::from(code) + 1] |= 1 << row);
    let mut lower = 0;
    for set in sets {
        lower |= *set;
        *set = lower;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::order::Column;
    use crate::testing::contexts;

    #[test]
    fn matches_a_sum_over_all_pairs() {
        let mut rng = fastrand::Rng::with_seed(0);
        for (len, values) in
            [(512, [1, 2]), (3001, [256, 32]), (3001, [32, 256]), (20_001, [40, 41])]
        {
            let [x, y] = values
                .map(|values| (0..len).map(|_| rng.u32(..values).into()).collect::<Vec<f64>>());
            let sign = |values: &[f64], a: usize, b: usize| values[a].total_cmp(&values[b]) as i32;
            let concordance =
                |row| (0..row).map(|other| sign(&x, row, other) * sign(&y, row, other)).sum();
            let expected: Vec<(usize, i32)> =
                (0..len).step_by(7).map(|row| (row, concordance(row))).collect();
            for cx in contexts() {
                let [x, y] =
                    [&x, &y].map(|values| Ranking::new(&cx, &Column::from_floats(values)).unwrap());
                let dense = DenseRanks::new(&cx, &x, &y).unwrap().unwrap();
                let found = dense.concordance_with_earlier(&cx).unwrap();
                assert!(
                    expected.iter().all(|&(row, concordance)| found[row] == concordance),
                    "{len}"
                );
            }
        }
    }
}
