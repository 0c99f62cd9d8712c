//! Average ranks, and orders in which one column breaks the ties of another.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use fearless_simd::dispatch;

use super::argsort::{Permutation, by_sorting};
use super::{Codes, Column, Distribution, Sorted, split_sizes};
use crate::Result;
use crate::runtime::batch::{post_increment, two_stages};
use crate::runtime::{Context, buffer, cached};

/// From this many rows on, threads share the breaking of ties.
const MIN_DEALT: usize = 1 << 17;

/// A column's sorted order and ranks, which are all that the metrics and fronts need from it.
pub struct Ranking {
    /// With few values, many metrics need only the codes, so the order waits until it is asked for.
    sorted: OnceLock<Sorted>,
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

    fn from_codes(cx: &Context, codes: Codes) -> Result<Self> {
        Ok(Self { sorted: OnceLock::new(), doubled: codes.doubled_ranks(cx)?, codes: Some(codes) })
    }

    fn from_sorted(cx: &Context, sorted: Sorted) -> Result<Self> {
        let doubled = if sorted.has_ties() {
            let by_position = sorted.doubled_ranks(cx)?;
            cx.scatter(&sorted.order, |position| by_position[position])?
        } else {
            cx.scatter(&sorted.order, |position| 2 * position as u32)?
        };
        Ok(Self { sorted: sorted.into(), doubled, codes: None })
    }

    pub fn sorted(&self, cx: &Context) -> Result<&Sorted> {
        cached(&self.sorted, || {
            self.codes.as_ref().expect("codes stand in for the order").sorted(cx)
        })
    }

    pub fn has_ties(&self) -> bool {
        self.sorted.get().is_none_or(Sorted::has_ties)
    }

    pub fn is_constant(&self) -> bool {
        match &self.codes {
            Some(codes) => codes.values() == 1,
            None => self.sorted.get().is_some_and(Sorted::is_constant),
        }
    }

    pub fn tied_pairs(&self, cx: &Context) -> Result<u64> {
        match &self.codes {
            Some(codes) => Ok(codes.tied_pairs()),
            None => self.sorted(cx)?.tied_pairs(cx),
        }
    }

    /// Counts, for each row, the earlier rows that are tied with it. It is empty without ties.
    pub fn tied_with_earlier(&self, cx: &Context) -> Result<Vec<u32>> {
        if let Some(codes) = &self.codes {
            return earlier_equals(&codes.by_row, codes.values());
        }
        let Sorted { order, starts } = self.sorted(cx)?;
        cx.scatter(&order[..starts.len()], |position| position as u32 - starts[position])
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

    /// Returns the middle position of each row's run of ties, which identifies the row's value.
    fn middles_of(&self, cx: &Context, rows: &[u32]) -> Result<Vec<u32>> {
        cx.gather(rows, |row| self.doubled[row] / 2)
    }

    /// Replaces all rows' middle positions by distinct ones, keeping ties in the slice's order.
    fn break_ties(&self, cx: &Context, mut middles: Vec<u32>) -> Result<Vec<u32>> {
        if !self.has_ties() {
            return Ok(middles);
        }
        let (len, starts) = (middles.len(), &self.sorted(cx)?.starts);
        let break_within = |positions: Range<usize>, middles: &mut [u32]| {
            let mut next = buffer::copy(&starts[positions.clone()])?;
            for middle in middles {
                *middle = post_increment(&mut next[*middle as usize - positions.start]);
            }
            Ok(())
        };
        if len < MIN_DEALT {
            return break_within(0..len, &mut middles).map(|()| middles);
        }
        // Each task takes the rows in one range of positions, whose counters stay in the cache.
        let shift = len.ilog2() - 6;
        let range_of = move |&middle: &u32| (middle >> shift) as usize;
        let distribution = Distribution::new(cx, &middles, len.div_ceil(1 << shift), range_of)?;
        let (sizes, mut dealt, mut positions) =
            (distribution.sizes()?, cx.zeroed(len)?, cx.zeroed(len)?);
        distribution.scatter(cx, split_sizes(&mut dealt, &sizes), |_, &middle| middle)?;
        let mut ranges = Vec::from_iter(split_sizes(&mut dealt, &sizes).enumerate());
        cx.map_mut(&mut ranges, len, |(at, own)| {
            break_within(*at << shift..len.min((*at + 1) << shift), own)
        })?;
        distribution
            .gather(cx, split_sizes(&mut dealt, &sizes), &mut positions, |_, found| found)?;
        Ok(positions)
    }

    /// Orders the rows lexicographically by `rankings`. One ranking is left without its order.
    pub fn take_joint_order(cx: &Context, rankings: &mut [Self]) -> Result<Vec<u32>> {
        let first_untied = rankings.iter().position(|ranking| !ranking.has_ties());
        let last = first_untied.unwrap_or(rankings.len() - 1);
        let (deciding, earlier) = rankings[..=last].split_last_mut().expect("there is a ranking");
        deciding.sorted(cx)?;
        let rows = deciding.sorted.get_mut().map(|sorted| std::mem::take(&mut sorted.order));
        earlier
            .iter()
            .rev()
            .try_fold(rows.unwrap_or_default(), |rows, each| each.order_then(cx, &rows))
    }

    /// Stably sorts `rows` by this ranking.
    fn order_then(&self, cx: &Context, rows: &[u32]) -> Result<Vec<u32>> {
        if let Some(codes) = &self.codes {
            return codes.sort(cx, &cx.gather(rows, |row| codes.by_row[row])?, |at| rows[at]);
        }
        let positions = self.break_ties(cx, self.middles_of(cx, rows)?)?;
        cx.scatter(&positions, |at| rows[at])
    }

    /// Sorts the rows by `(self, other)`. Returns that order, whose ties are those in both columns,
    /// and for each row in that order its position when sorted by `(other, self)`.
    pub fn pair_with(&self, cx: &Context, other: &Self) -> Result<(Cow<'_, Sorted>, Vec<u32>)> {
        let own = self.sorted(cx)?;
        if !own.has_ties() {
            return Ok((
                Cow::Borrowed(own),
                other.break_ties(cx, other.middles_of(cx, &own.order)?)?,
            ));
        }
        let order = self.order_then(cx, &other.sorted(cx)?.order)?;
        let middles = other.middles_of(cx, &order)?;
        let mut marks = Vec::new();
        if other.has_ties() {
            marks = cx.build(order.len(), |positions, marks| {
                // The first position has nothing before it, and keeps its mark of 0.
                let later = positions.start.max(1)..positions.end;
                let marks = marks[later.start - positions.start..]
                    .iter_mut()
                    .zip(later.start as u32..later.end as u32);
                let neighbours = middles[later.clone()].iter().zip(&middles[later.start - 1..]);
                let rows = marks.zip(neighbours).zip(&own.starts[later]);
                dispatch!(cx.level(), _ => for (((mark, at), (middle, before)), &start) in rows {
                    *mark = if (middle == before) & (start < at) { 0 } else { at };
                });
            })?;
        }
        Ok((Cow::Owned(Sorted::from_marks(cx, order, marks)), other.break_ties(cx, middles)?))
    }
}

/// Counts, for each of `numbers`, the equal ones before it. They must be under `limit`.
pub fn earlier_equals<T: Copy + Into<u32>>(numbers: &[T], limit: usize) -> Result<Vec<u32>> {
    let (mut counts, mut earlier) = (buffer::zeroed(limit)?, buffer::zeroed(numbers.len())?);
    let (counts, slots) = (&mut counts[..], &mut earlier[..]);
    two_stages(
        numbers,
        |index, &number| (index, number.into() as usize),
        |(index, number)| slots[index] = post_increment(&mut counts[number]),
    );
    Ok(earlier)
}

/// Orders the rows by the first column, then by the second, and so on.
pub fn lexicographic_order(cx: &Context, columns: &[Column]) -> Result<Vec<u32>> {
    let mut rankings: Vec<Ranking> = Vec::new();
    for column in columns {
        if rankings.last().is_none_or(|last| last.has_ties()) {
            rankings.push(Ranking::new(cx, column)?);
        }
    }
    Ranking::take_joint_order(cx, &mut rankings)
}

#[inline(always)]
fn centre(doubled: u32, rows: usize) -> f64 {
    f64::from(doubled as i32 - (rows as i32 - 1))
}
