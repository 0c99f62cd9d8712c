//! One design space, prepared for scoring.

use std::borrow::Cow;

use super::Fidelity;
use crate::Result;
use crate::metrics::{Estimate, Ranked, Sample, Ties, Totals, Weights};
use crate::order::{Column, NanPolicy, Ranking, Rows, argsort, complete_rows};
use crate::pareto::{Falloff, Front, check_finite, distances};
use crate::runtime::{Context, buffer};

/// The front and the distances of some of a table's rows, in the order of `rows`.
pub struct Geometry {
    pub rows: Rows,
    pub front: Front,
    pub distances: Vec<f64>,
}

impl Geometry {
    /// Of all rows that have every objective.
    pub fn of_table(cx: &Context, objectives: &[Column], policy: NanPolicy) -> Result<Self> {
        Self::new(cx, objectives, measurable_rows(cx, objectives, policy)?)
    }

    pub(super) fn new(cx: &Context, objectives: &[Column], rows: Rows) -> Result<Self> {
        let objectives = rows.of_each(cx, objectives)?;
        let front = Front::new(cx, &objectives)?;
        let distances = distances(cx, &objectives, &front)?;
        Ok(Self { rows, front, distances })
    }

    /// For each of the table's `len` rows, with NaN for one that was left out.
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

/// The weighted rows, nearest to the front first.
pub struct Space {
    sample: Sample,
    /// Rows that belong to the space or were left out of it.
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

    /// None if there are no gaps.
    pub fn without_gaps_of(&self, cx: &Context, estimates: &[Estimate]) -> Result<Option<Self>> {
        Ok(self.sample.without_gaps_of(cx, estimates)?.map(|sample| Self { sample, ..*self }))
    }

    /// What an [`Objective`] can bring, to save time.
    pub fn rank(&self, cx: &Context, objective: &Column) -> Result<Ranking> {
        self.sample.rank(cx, &Objective::new(objective, None).column)
    }

    /// `finish` of each estimate, ranked beside the objective over the rows that it has.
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

/// The actual values that estimates are held against.
pub struct Objective<'a> {
    pub column: Column<'a>,
    ranking: Option<&'a Ranking>,
}

impl<'a> Objective<'a> {
    pub fn new(column: &'a Column, ranking: Option<&'a Ranking>) -> Self {
        // An estimate should rise with its objective whichever way is better.
        let mut column = column.view();
        column.descending = false;
        Self { column, ranking }
    }
}
