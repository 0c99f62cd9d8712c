//! Average ranks, and orders in which one column breaks the ties of another.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::dispatch;

use super::argsort::{Permutation, by_sorting};
use super::{Codes, Column, Sorted};
use crate::Result;
use crate::runtime::{Context, buffer};

/// A column's sorted order and ranks, which are all that the metrics and fronts need from it.
pub struct Ranking {
    pub sorted: Sorted,
    /// Twice each row's average rank, counted from 0. Doubling makes it an integer.
    pub doubled: Vec<u32>,
    /// The dense ranks, if there are few values.
    pub codes: Option<Codes>,
}

impl Ranking {
    pub fn new(cx: &Context, column: &Column) -> Result<Self> {
        match Codes::new(cx, column)? {
            Some(codes) => Self::from_codes(cx, codes),
            None => Self::from_sorted(cx, by_sorting(cx, column, None)?),
        }
    }

    /// Ranks `column` as if its rows were in the order of `rows`, which must be a permutation.
    pub fn reordered(cx: &Context, column: &Column, rows: &[u32]) -> Result<Self> {
        if let Some(mut codes) = Codes::new(cx, column)? {
            codes.by_row = cx.gather(rows, |row| codes.by_row[row])?;
            return Self::from_codes(cx, codes);
        }
        let moved = Permutation { old: rows, new: &cx.scatter(rows, |row| row as u32)? };
        Self::from_sorted(cx, by_sorting(cx, column, Some(moved))?)
    }

    pub fn from_codes(cx: &Context, codes: Codes) -> Result<Self> {
        Ok(Self {
            sorted: codes.sorted(cx)?,
            doubled: codes.doubled_ranks(cx)?,
            codes: Some(codes),
        })
    }

    fn from_sorted(cx: &Context, sorted: Sorted) -> Result<Self> {
        let doubled = if sorted.has_ties() {
            let by_position = sorted.doubled_ranks(cx)?;
            cx.scatter(&sorted.order, |position| by_position[position])?
        } else {
            cx.scatter(&sorted.order, |position| 2 * position as u32)?
        };
        Ok(Self { sorted, doubled, codes: None })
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
        if let Some(codes) = &self.codes {
            return codes.sort(cx, &cx.gather(rows, |row| codes.by_row[row])?, |at| rows[at]);
        }
        let mut positions = self.middles_of(cx, rows)?;
        self.break_ties(&mut positions)?;
        cx.scatter(&positions, |at| rows[at])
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
