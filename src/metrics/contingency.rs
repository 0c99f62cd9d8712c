//! Each row's concordance with the rows before it, in linear time, when both columns have few
//! distinct values.
//!
//! Rows come in blocks of 64. A table with a cell for each pair of values gives a row's concordance
//! with all earlier blocks, and bitsets give it within its own.

use std::ops::{Add, Mul, Sub};

use fearless_simd::dispatch;

use crate::Result;
use crate::order::Ranking;
use crate::runtime::{CHUNK, Context, buffer};

const BLOCK: usize = 64;
const MAX_VALUES: usize = 256;
/// The table is rebuilt for each block, so a larger one costs more than divide and conquer.
const MAX_CELLS: usize = 1 << 13;
const MIN_ROWS: usize = 512;
/// The table's rows are whole vectors.
const LANES: usize = 16;

/// `sgn(index - MAX_VALUES)`, of which a window compares every value with one.
static SIGNS: [i32; 2 * MAX_VALUES] = {
    let mut signs = [0; 2 * MAX_VALUES];
    let mut index = 0;
    while index < signs.len() {
        signs[index] = (index as i32 - MAX_VALUES as i32).signum();
        index += 1;
    }
    signs
};

/// Both columns, each value as the count of distinct lower ones.
pub struct Coded {
    pub x: Vec<u8>,
    pub y: Vec<u8>,
    height: usize,
    width: usize,
}

impl Coded {
    /// None if the columns have too few rows or too many distinct values.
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
        let (x, y) = cx.join(x.rows(), || codes(x, &x_middles), || codes(y, &y_middles))?;
        Ok(Some(Self { x, y, height, width }))
    }

    pub fn cells(&self) -> usize {
        self.height * self.width
    }

    #[inline(always)]
    pub fn cell(&self, row: usize) -> usize {
        usize::from(self.x[row]) * self.width + usize::from(self.y[row])
    }

    /// One with no rows yet.
    pub fn table<T: Amount>(&self) -> Table<T> {
        Table { balances: vec![T::from(0); self.cells()], width: self.width }
    }

    pub fn concordance_with_earlier(&self, cx: &Context) -> Result<Vec<i32>> {
        let mut concordance = buffer::zeroed(self.x.len())?;
        count(cx, self.table(), &self.x, &self.y, &mut concordance, self.x.len() / 8)?;
        Ok(concordance)
    }
}

/// The middle of each run of equal values, from the lowest value up.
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

/// For each row, how many distinct values are lower.
fn codes(ranking: &Ranking, middles: &[usize]) -> Result<Vec<u8>> {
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

/// In cell `(a, b)`: of the rows so far whose `x` is `a`, those with `y` under `b` less those over.
#[derive(Clone)]
pub struct Table<T> {
    balances: Vec<T>,
    width: usize,
}

impl<T: Amount> Table<T> {
    #[inline(always)]
    pub fn add(&mut self, x: usize, y: usize, rows: T) {
        let balances = self.balances[x * self.width..][..self.width].as_chunks_mut::<LANES>().0;
        for (balances, signs) in
            balances.iter_mut().zip(SIGNS[MAX_VALUES - y..].as_chunks::<LANES>().0)
        {
            *balances = std::array::from_fn(|lane| balances[lane] + rows * T::from(signs[lane]));
        }
    }

    pub fn add_cells(&mut self, cells: &[T]) {
        for (cell, &rows) in cells.iter().enumerate() {
            self.add(cell / self.width, cell % self.width, rows);
        }
    }

    /// The concordance with the rows so far of a row in each cell.
    #[inline(always)]
    pub fn concordances(&self, cells: &mut [T]) {
        let (balances, cells) =
            (self.balances.as_chunks::<LANES>().0, cells.as_chunks_mut::<LANES>().0);
        let vectors = self.width / LANES;
        for column in 0..vectors {
            let rows = || (column..balances.len()).step_by(vectors);
            let mut sum = rows().fold([T::from(0); LANES], |sum, row| {
                std::array::from_fn(|lane| sum[lane] - balances[row][lane])
            });
            // A row of the table goes from counting against, to not at all, to counting for.
            for row in rows() {
                cells[row] = std::array::from_fn(|lane| sum[lane] + balances[row][lane]);
                sum = std::array::from_fn(|lane| cells[row][lane] + balances[row][lane]);
            }
        }
    }
}

/// `table` holds all rows before these. Runs longer than `task_len` are halved.
fn count(
    cx: &Context,
    mut table: Table<i32>,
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
            let (width, mut rows) = (table.width, vec![0; table.balances.len()]);
            x.iter().zip(y).for_each(|(&x, &y)| rows[usize::from(x) * width + usize::from(y)] += 1);
            table.add_cells(&rows);
            count(cx, table, later_x, later_y, later_out, task_len)
        };
        return cx.join(len, || count(cx, earlier_table, x, y, out, task_len), later).map(drop);
    }
    let mut cells = vec![0; table.balances.len()];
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

/// For each code, a bit for each row of the block whose code is lower.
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
                let coded = Coded::new(&cx, &x, &y).unwrap().unwrap();
                let found = coded.concordance_with_earlier(&cx).unwrap();
                assert!(
                    expected.iter().all(|&(row, concordance)| found[row] == concordance),
                    "{len}"
                );
            }
        }
    }
}
