//! One design space, prepared for scoring.

use std::borrow::Cow;

use super::{Admission, Counts, Fidelity, Members};
use crate::Result;
use crate::metrics::{Estimate, Ranked, Sample, Ties, Totals, Weights};
use crate::order::{Column, Ranking, Rows, argsort};
use crate::pareto::{Falloff, Front, check_finite, distances};
use crate::runtime::{Context, buffer};

/// At least this many designs count as near the front, and so do all that are as near as those.
const NEAR_FRONT: usize = 50;

/// The Pareto front of a space's working designs and their distances from it, in their order.
pub struct Geometry {
    pub members: Members,
    pub front: Front,
    pub distances: Vec<f64>,
}

impl Geometry {
    /// Computes the geometry of the space that the whole table makes.
    pub fn of_table(cx: &Context, objectives: &[Column], admission: Admission) -> Result<Self> {
        Self::new(cx, objectives, measurable(cx, objectives, admission)?)
    }

    pub(super) fn new(cx: &Context, objectives: &[Column], members: Members) -> Result<Self> {
        let objectives = members.rows.of_each(cx, objectives)?;
        let front = Front::new(cx, &objectives)?;
        let distances = distances(cx, &objectives, &front)?;
        Ok(Self { members, front, distances })
    }

    /// Returns the distance of each of the table's `len` rows, with NaN where no design works.
    pub fn distances_by_row(&self, len: usize) -> Result<Cow<'_, [f64]>> {
        match &self.members.rows {
            Rows::All(_) => Ok(Cow::Borrowed(&self.distances)),
            rows => rows.spread(buffer::copy(&self.distances)?, len, f64::NAN).map(Cow::Owned),
        }
    }
}

pub(super) fn measurable(
    cx: &Context,
    objectives: &[Column],
    admission: Admission,
) -> Result<Members> {
    let members = admission.members(cx, objectives)?;
    check_finite(cx, objectives, &members.rows)?;
    Ok(members)
}

/// The rows of a design space with their weights, sorted by distance from the front.
pub struct Space {
    sample: Sample,
    counts: Counts,
    /// The designs near the front are this many first rows of the sample.
    near: usize,
}

impl Space {
    pub fn new(cx: &Context, geometry: &Geometry, falloff: Falloff) -> Result<Self> {
        let Geometry { members, front, distances } = geometry;
        let order = argsort(cx, &Column::from_floats(distances))?.order;
        let mut weights = cx.gather(&order, |index| distances[index])?;
        let reach = weights.get(NEAR_FRONT - 1).copied().unwrap_or(f64::INFINITY);
        let near = weights.partition_point(|&distance| distance <= reach);
        falloff.apply(cx, &mut weights)?;
        let sample =
            Sample { rows: members.rows.pick(cx, order)?, weights: Weights::new(cx, weights)? };
        let counts =
            Counts { total: members.total, failed: members.failed.len(), front: front.size };
        Ok(Self { sample, counts, near })
    }

    /// Counts the designs near the front that have a value in all `estimates`.
    pub fn near_front(&self, estimates: &[&Column]) -> usize {
        let near = self.sample.rows.iter().take(self.near);
        near.filter(|&row| !estimates.iter().any(|each| each.is_missing(row as usize))).count()
    }

    pub fn rows(&self) -> usize {
        self.sample.rows.count()
    }

    /// Drops the rows that any of `estimates` lacks. Returns None if they have no missing values.
    pub fn drop_missing(&self, cx: &Context, estimates: &[Estimate]) -> Result<Option<Self>> {
        let columns = Vec::from_iter(estimates.iter().map(|each| each.column));
        let reduced = self.sample.drop_missing(cx, estimates)?;
        Ok(reduced.map(|sample| Self { sample, near: self.near_front(&columns), ..*self }))
    }

    /// Ranks an objective, so that the caller can cache the ranking for [`Objective::new`].
    pub fn rank(&self, cx: &Context, objective: &Column) -> Result<Ranking> {
        self.sample.rank(cx, &Objective::new(objective, None).column)
    }

    /// Ranks each estimate and the objective on their shared rows, and calls `finish` on them.
    pub fn rank_each<T: Send>(
        &self,
        cx: &Context,
        objective: &Objective,
        estimates: &[Estimate],
        finish: impl Fn(Ranked) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.sample.compare(cx, (&objective.column, objective.ranking), estimates, finish)
    }

    pub fn rank_one<T: Send>(
        &self,
        cx: &Context,
        objective: &Objective,
        estimate: Estimate,
        finish: impl Fn(Ranked) -> Result<T> + Sync,
    ) -> Result<T> {
        Ok(self.rank_each(cx, objective, &[estimate], finish)?.remove(0))
    }

    pub fn fidelity(
        &self,
        cx: &Context,
        objective: &Objective,
        measured: (&Ranked, &Totals),
        ties: Ties,
    ) -> Result<Fidelity> {
        Fidelity::new(cx, &objective.column, measured, self.counts, ties)
    }

    pub fn score(
        &self,
        cx: &Context,
        objective: &Objective,
        estimates: &[Estimate],
        ties: Ties,
    ) -> Result<Vec<Fidelity>> {
        self.rank_each(cx, objective, estimates, |ranked| {
            self.fidelity(cx, objective, (&ranked, &Totals::new(cx, &ranked)?), ties)
        })
    }
}

/// The actual values that estimates are compared with, and their ranking if it is already known.
pub struct Objective<'a> {
    pub column: Column<'a>,
    ranking: Option<&'a Ranking>,
}

impl<'a> Objective<'a> {
    pub fn new(column: &'a Column, ranking: Option<&'a Ranking>) -> Self {
        // An estimate should rise with its objective, whether that is minimised or maximised.
        let mut column = column.view();
        column.descending = false;
        Self { column, ranking }
    }
}
