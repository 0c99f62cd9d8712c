//! Average ranks, and orders in which one column breaks the ties of another.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::dispatch;

use super::argsort::by_sorting;
use super::counting::ValueCounts;
use super::{Column, Sorted};
use crate::Result;
use crate::runtime::{Context, buffer};

/// A column's sorted order and ranks, which are all that the metrics and fronts need from it.
pub struct Ranking {
    pub sorted: Sorted,
    /// Twice each row's average rank, counted from 0. Doubling makes it an integer.
    pub doubled: Vec<u32>,
}

impl Ranking {
    pub fn new(cx: &Context, column: &Column) -> Result<Self> {
        if let Some(counts) = ValueCounts::new(cx, column)? {
            return Ok(Self { doubled: counts.doubled_ranks()?, sorted: counts.into_sorted()? });
        }
        let sorted = by_sorting(cx, column)?;
        let mut doubled = buffer::zeroed(column.len())?;
        if sorted.has_ties() {
            let (mut last, mut later_start) = (0, u32::MAX);
            for (position, (&row, &start)) in
                sorted.order.iter().zip(&sorted.starts).enumerate().rev()
            {
                last = select_unpredictable(start == later_start, last, position as u32);
                later_start = start;
                doubled[row as usize] = start + last;
            }
        } else {
            (0..)
                .zip(&sorted.order)
                .for_each(|(position, &row)| doubled[row as usize] = 2 * position);
        }
        Ok(Self { sorted, doubled })
    }

    /// Ranks `column` as if its rows were in the order of `rows`, which must be a permutation.
    pub fn reordered(cx: &Context, column: &Column, rows: &[u32]) -> Result<Self> {
        let keys = || (0..column.len()).map(|row| column.key(row));
        let rises = keys().is_sorted_by(|earlier, later| earlier < later);
        if !rises && !keys().is_sorted_by(|earlier, later| earlier > later) {
            return Self::new(cx, &column.take(cx, rows)?);
        }
        // Tables often come sorted by a column, and then a row's number gives its rank.
        let last = rows.len().saturating_sub(1);
        let doubled = cx.gather(rows, |row| 2 * if rises { row } else { last - row } as u32)?;
        let mut order = buffer::zeroed(rows.len())?;
        (0..).zip(&doubled).for_each(|(row, &doubled)| order[doubled as usize / 2] = row);
        Ok(Self { sorted: Sorted::without_ties(order), doubled })
    }

    pub fn rows(&self) -> usize {
        self.doubled.len()
    }

    /// Returns the row's doubled rank minus the mean doubled rank.
    #[inline(always)]
    pub fn centred(&self, row: usize) -> f64 {
        centre(self.doubled[row], self.rows())
    }

    #[inline(always)]
    pub fn centred_in(&self, rows: Range<usize>) -> impl Iterator<Item = f64> {
        let count = self.rows();
        self.doubled[rows].iter().map(move |&doubled| centre(doubled, count))
    }

    #[inline(always)]
    pub fn centred_beside<'a>(
        &'a self,
        other: &'a Self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = (f64, f64)> {
        self.centred_in(rows.clone()).zip(other.centred_in(rows))
    }

    /// Returns the sorted positions of all rows that are tied with `row`, including itself.
    #[inline(always)]
    pub fn run_of(&self, row: usize) -> Range<usize> {
        self.run_with(self.doubled[row])
    }

    /// Returns the sorted positions of all rows that have this doubled rank.
    #[inline(always)]
    pub fn run_with(&self, doubled: u32) -> Range<usize> {
        let doubled = doubled as usize;
        let start =
            self.sorted.starts.get(doubled / 2).map_or(doubled / 2, |&start| start as usize);
        start..doubled - start + 1
    }

    /// Returns the middle position of each row's run of ties, which identifies the row's value.
    fn middles_of(&self, cx: &Context, rows: &[u32]) -> Result<Vec<u32>> {
        cx.gather(rows, |row| self.doubled[row] / 2)
    }

    /// Replaces all rows' middle positions by distinct ones, keeping ties in the slice's order.
    fn break_ties(&self, middles: &mut [u32]) -> Result<()> {
        if self.sorted.has_ties() {
            let mut next = buffer::copy(&self.sorted.starts)?;
            for middle in middles {
                let next = &mut next[*middle as usize];
                *middle = *next;
                *next += 1;
            }
        }
        Ok(())
    }

    /// Orders the rows lexicographically by `rankings`. One ranking is left without its `order`.
    pub fn take_joint_order(cx: &Context, rankings: &mut [Self]) -> Result<Vec<u32>> {
        let first_untied = rankings.iter().position(|ranking| !ranking.sorted.has_ties());
        let deciding = first_untied.unwrap_or(rankings.len() - 1);
        let rows = std::mem::take(&mut rankings[deciding].sorted.order);
        rankings[..deciding].iter().rev().try_fold(rows, |rows, each| each.order_then(cx, &rows))
    }

    /// Stably sorts `rows` by this ranking.
    fn order_then(&self, cx: &Context, rows: &[u32]) -> Result<Vec<u32>> {
        let mut positions = self.middles_of(cx, rows)?;
        self.break_ties(&mut positions)?;
        buffer::scatter(&positions, rows)
    }

    /// Sorts the rows by `(self, other)`. Returns that order, whose ties are those in both columns,
    /// and for each row in that order its position when sorted by `(other, self)`.
    pub fn pair_with(&self, cx: &Context, other: &Self) -> Result<(Cow<'_, Sorted>, Vec<u32>)> {
        let mut joint = Cow::Borrowed(&self.sorted);
        if self.sorted.has_ties() {
            joint = Cow::Owned(Sorted::without_ties(self.order_then(cx, &other.sorted.order)?));
        }
        let mut positions = other.middles_of(cx, &joint.order)?;
        if self.sorted.has_ties() && other.sorted.has_ties() {
            let mut marks = buffer::zeroed(self.rows())?;
            let neighbours = positions[1..].iter().zip(&positions).zip(&self.sorted.starts[1..]);
            dispatch!(cx.level(), _ => {
                let marks = marks[1..].iter_mut().enumerate();
                for ((index, mark), ((middle, before), &start)) in marks.zip(neighbours) {
                    let position = index as u32 + 1;
                    *mark = if (middle == before) & (start < position) { 0 } else { position };
                }
            });
            joint = Cow::Owned(Sorted::from_marks(cx, joint.into_owned().order, marks));
        }
        other.break_ties(&mut positions)?;
        Ok((joint, positions))
    }
}

/// Orders the rows by the first column, then by the second, and so on.
pub fn lexicographic_order(cx: &Context, columns: &[Column]) -> Result<Vec<u32>> {
    let mut rankings: Vec<Ranking> = Vec::new();
    for column in columns {
        if rankings.last().is_none_or(|last| last.sorted.has_ties()) {
            rankings.push(Ranking::new(cx, column)?);
        }
    }
    Ranking::take_joint_order(cx, &mut rankings)
}

#[inline(always)]
fn centre(doubled: u32, rows: usize) -> f64 {
    f64::from(doubled as i32 - (rows as i32 - 1))
}
