//! One design space, prepared for scoring.

use std::borrow::Cow;

use super::Fidelity;
use crate::Result;
use crate::metrics::{Estimate, Ranked, Sample, Ties, Totals, Weights};
use crate::order::{Column, NanPolicy, Ranking, Rows, argsort, complete_rows};
use crate::pareto::{Falloff, Front, check_finite, distances};
use crate::runtime::{Context, buffer};

/// The Pareto front of the selected `rows`, and their distances from it, indexed as in `rows`.
pub struct Geometry {
    pub rows: Rows,
    pub front: Front,
    pub distances: Vec<f64>,
}

impl Geometry {
    /// Computes the geometry of all rows that have a value for every objective.
    pub fn of_table(cx: &Context, objectives: &[Column], policy: NanPolicy) -> Result<Self> {
        Self::new(cx, objectives, measurable_rows(cx, objectives, policy)?)
    }

    pub(super) fn new(cx: &Context, objectives: &[Column], rows: Rows) -> Result<Self> {
        let objectives = rows.of_each(cx, objectives)?;
        let front = Front::new(cx, &objectives)?;
        let distances = distances(cx, &objectives, &front)?;
        Ok(Self { rows, front, distances })
    }

    /// Returns the distance of each of the table's `len` rows, with NaN for omitted rows.
    pub fn distances_by_row(&self, len: usize) -> Result<Cow<'_, [f64]>> {
        match self.rows {
            Rows::All(_) => Ok(Cow::Borrowed(&self.distances)),
            _ => self.rows.spread(buffer::copy(&self.distances)?, len, f64::NAN).map(Cow::Owned),
        }
    }
}

pub(super) fn measurable_rows(
    cx: &Context,
    objectives: &[Column],
    policy: NanPolicy,
) -> Result<Rows> {
    let rows = complete_rows(cx, objectives, policy)?;
    check_finite(cx, objectives, &rows)?;
    Ok(rows)
}

/// The rows of a design space with their weights, sorted by distance from the front.
pub struct Space {
    sample: Sample,
    /// The number of rows, including those omitted for missing values.
    total: usize,
    front_size: usize,
}

impl Space {
    pub fn new(cx: &Context, geometry: &Geometry, total: usize, falloff: Falloff) -> Result<Self> {
        let order = argsort(cx, &Column::from_floats(&geometry.distances))?.order;
        let mut weights = cx.gather(&order, |index| geometry.distances[index])?;
        falloff.apply(cx, &mut weights)?;
        let sample =
            Sample { rows: geometry.rows.pick(cx, order)?, weights: Weights::new(cx, weights)? };
        Ok(Self { sample, total, front_size: geometry.front.size })
    }

    pub fn rows(&self) -> usize {
        self.sample.rows.count()
    }

    /// Drops the rows that any of `estimates` lacks. Returns None if they have no missing values.
    pub fn drop_missing(&self, cx: &Context, estimates: &[Estimate]) -> Result<Option<Self>> {
        Ok(self.sample.drop_missing(cx, estimates)?.map(|sample| Self { sample, ..*self }))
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
        Fidelity::new(cx, &objective.column, measured, (self.total, self.front_size), ties)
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
