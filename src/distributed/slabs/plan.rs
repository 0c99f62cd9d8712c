//! What becomes of the rows before and in each of the three meetings.

use bytemuck::Zeroable;

use super::landmarks::Scored;
use super::meeting::{ACTUAL, ESTIMATE, Meeting, WEIGHT, field, heaviest_first};
use super::{Cells, Columns, Cuts, Dealt, Mark, Partial, Point};
use crate::Result;
use crate::metrics::{PairSums, PercentErrors, WeightedRankSums, Weights};
use crate::order::Column;
use crate::pareto::Falloff;
use crate::runtime::{Context, buffer};

/// Any cuts give the same answer. Good ones share the work evenly.
pub struct Plan {
    pub actual: Cuts,
    pub estimate: Cuts,
    /// Heaviest first.
    pub weight: Cuts,
}

impl Plan {
    /// From a random sample of the rows.
    pub fn new(cx: &Context, columns: Columns, falloff: Falloff, quota: usize) -> Result<Self> {
        let Scored { actual, estimate, weights, .. } = Scored::new(cx, columns, falloff)?;
        Ok(Self {
            actual: Cuts::from_sample(cx, &actual, quota)?,
            estimate: Cuts::from_sample(cx, &estimate, quota)?,
            weight: Cuts::from_sample(cx, &heaviest_first(Column::from_floats(&weights)), quota)?,
        })
    }

    /// Deals some of a space's rows out to the first meeting, and counts them by slab of estimates.
    pub fn start(
        &self,
        cx: &Context,
        columns: Columns,
        falloff: Falloff,
    ) -> Result<(Dealt<Point>, Partial, Vec<u64>)> {
        let Scored { actual, estimate, weights, front_size } = Scored::new(cx, columns, falloff)?;
        let points = self.actual.deal(&self.actual.assign(cx, &actual)?, |row| Point {
            actual: actual.key(row),
            estimate: estimate.key(row),
            weight: weights[row],
        })?;
        let mut partial = Partial {
            rows: weights.len() as u64,
            front_size: front_size as u64,
            ..Partial::zeroed()
        };
        if !weights.is_empty() {
            let PercentErrors { mean, max } = PercentErrors::new(cx, &actual, &estimate)?;
            (partial.error_sum, partial.max_error) = (mean * weights.len() as f64, max);
            partial.moments = Weights::unscaled(weights).moments(cx)?;
        }
        Ok((points, partial, self.estimate.sizes(&self.estimate.assign(cx, &estimate)?)))
    }

    /// The first meeting, of all rows of a slab; or of any of them, if it has one value.
    pub fn by_actual(
        &self,
        cx: &Context,
        slab: usize,
        points: &[Point],
    ) -> Result<(Dealt<Point>, Partial)> {
        let wanted = PairSums { concordance: true, untied_actual: true, ..PairSums::default() };
        let meeting = Meeting::new(cx, points, self.actual.is_one_value(slab), ACTUAL, |key| key)?;
        let slabs = self.estimate.assign(cx, &field(&meeting.points, ESTIMATE))?;
        let dealt = self.estimate.deal(&slabs, |row| Point {
            actual: (slab as i64) << 32 | i64::from(meeting.centred_rank(row) as u32),
            ..meeting.points[row]
        })?;
        Ok((dealt, meeting.partial.only(wanted)))
    }

    /// The second meeting. `sizes` are those of all slabs of actual values, and of estimates.
    pub fn by_estimate(
        &self,
        cx: &Context,
        slab: usize,
        points: &[Point],
        sizes: [&[u64]; 2],
    ) -> Result<(Dealt<Mark>, Partial)> {
        let wanted = PairSums { concordance: true, untied_estimate: true, ..PairSums::default() };
        let is_one_value = self.estimate.is_one_value(slab);
        let meeting = Meeting::new(cx, points, is_one_value, ESTIMATE, |packed| packed >> 32)?;
        let (points, [actual, estimate]) = (&meeting.points, sizes.map(centred_ranks));
        let ranks = |row: usize| {
            let packed = points[row].actual;
            let u = actual[(packed >> 32) as usize] + i64::from(packed as i32);
            (u, estimate[slab] + i64::from(meeting.centred_rank(row)))
        };
        let mut partial = meeting.partial.only(wanted);
        partial.ranks = (0..points.len()).map(ranks).fold([0; 3], |[uu, uv, vv], (u, v)| {
            let (u, v) = (i128::from(u), i128::from(v));
            [uu + u * u, uv + u * v, vv + v * v]
        });
        partial.weighted_ranks = meeting.weights.sums(cx, |rows, series| {
            WeightedRankSums::write(rows.map(ranks).map(|(u, v)| (u as f64, v as f64)), series);
        })?;
        let slabs = self.weight.assign(cx, &heaviest_first(field(points, WEIGHT)))?;
        let marks = self.weight.deal(&slabs, |row| Mark {
            actual: (points[row].actual >> 32) as u16,
            estimate: slab as u16,
            copies: 1,
            weight: points[row].weight,
        })?;
        Ok((self.merge_copies(marks), partial))
    }

    /// The third meeting, of all marks of a slab.
    pub fn by_weight(&self, cx: &Context, slab: usize, marks: &[Mark]) -> Result<Cells> {
        let mut cells = Cells::of(marks, self.actual.slabs(), self.estimate.slabs())?;
        cells.partial = match marks {
            [first, ..] if self.weight.is_one_value(slab) => cells.pairs_within(first.weight),
            _ => {
                let points = buffer::collect(marks.iter().map(|mark| Point {
                    actual: mark.actual.into(),
                    estimate: mark.estimate.into(),
                    weight: mark.weight,
                }))?;
                Meeting::new(cx, &points, false, ACTUAL, |slab| slab)?.partial
            }
        };
        Ok(cells)
    }

    /// A slab of one weight may have any number of rows, so it gets a mark for each cell instead.
    fn merge_copies(&self, Dealt { mut items, mut sizes }: Dealt<Mark>) -> Dealt<Mark> {
        let (mut read, mut written) = (0, 0);
        for (slab, size) in sizes.iter_mut().enumerate() {
            let own = read..read + *size as usize;
            read = own.end;
            if own.is_empty() || !self.weight.is_one_value(slab) {
                items.copy_within(own, written);
            } else {
                let (mut copies, first) = (vec![0; self.actual.slabs()], items[own.start]);
                items[own].iter().for_each(|mark| copies[usize::from(mark.actual)] += 1);
                let cells = (0..).zip(copies).filter(|&(_, copies)| copies > 0);
                let merged: Vec<_> =
                    cells.map(|(actual, copies)| Mark { actual, copies, ..first }).collect();
                items[written..][..merged.len()].copy_from_slice(&merged);
                *size = merged.len() as u64;
            }
            written += *size as usize;
        }
        items.truncate(written);
        Dealt { items, sizes }
    }
}

/// Twice the mean rank of each slab's rows, less that of all rows.
fn centred_ranks(sizes: &[u64]) -> Vec<i64> {
    let start = -(sizes.iter().sum::<u64>() as i64);
    let centre = |end: &mut i64, &size: &u64| {
        *end += 2 * size as i64;
        Some(*end - size as i64)
    };
    sizes.iter().scan(start, centre).collect()
}
