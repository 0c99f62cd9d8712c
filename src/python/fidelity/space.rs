//! The state behind Python's `DesignSpace`.

use std::sync::OnceLock;

use pyo3::prelude::*;

use super::score::scores_record;
use crate::decisions::{self, Designs, Model, Selection, Spread, SweepFigures};
use crate::metrics::{Estimate, Ranked, Ties};
use crate::order::{Column, NanPolicy, Ranking, check_lengths};
use crate::pareto::Falloff;
use crate::python::input::{Columns, Outcomes, from_attributes};
use crate::python::records::{Array, Record, array, caveat_name, record};
use crate::python::{Call, Effort, run_sized};
use crate::runtime::{Context, buffer, cached};
use crate::scoring::{Geometry, Objective, Space};

from_attributes! {
    /// A Python `Estimates`: some estimates of one objective, and that objective's actual values.
    pub struct Estimates<'py> {
        objective: usize,
        actual: Columns<'py>,
        estimated: Columns<'py>,
        ties: Ties,
    }
}

from_attributes! {
    /// A Python `Guide`: one model's estimates, the position of the objective that each estimates,
    /// and the points that the space was prepared with.
    pub struct Guide<'py> {
        points: Columns<'py>,
        estimated: Columns<'py>,
        objectives: Vec<usize>,
    }
}

/// What repeated calls on one design space share. Python keeps the objectives themselves.
#[pyclass(frozen, module = "fidcore._core")]
pub struct PreparedSpace {
    geometry: Geometry,
    space: Space,
    rows: usize,
    pub(super) maximized: Vec<usize>,
    nan_policy: NanPolicy,
    /// Each objective's ranking, which is made when it is first needed.
    rankings: Vec<OnceLock<Ranking>>,
    /// The order of the rows that random picks are drawn from, also made when first needed.
    canonical: OnceLock<Vec<u32>>,
}

#[pymethods]
impl PreparedSpace {
    #[new]
    fn new(
        points: Columns,
        maximized: Vec<usize>,
        nan_policy: NanPolicy,
        outcomes: Outcomes,
        falloff: Falloff,
    ) -> PyResult<Self> {
        let call = Call::new([&points])?.descending(&maximized);
        let rows = call.rows();
        let admission = outcomes.admission(nan_policy, rows)?;
        let (space, geometry) = call.run(Effort::Heavy, |cx, columns| {
            let geometry = Geometry::of_table(cx, columns, admission)?;
            Ok((Space::new(cx, &geometry, falloff)?, geometry))
        })?;
        let rankings = (0..points.width).map(|_| OnceLock::new()).collect();
        let canonical = OnceLock::new();
        Ok(Self { geometry, space, rows, maximized, nan_policy, rankings, canonical })
    }

    /// Returns the numbers of working and of failed designs.
    fn sizes(&self) -> (usize, usize) {
        (self.geometry.members.rows.count(), self.geometry.members.failed.len())
    }

    fn front(&self) -> PyResult<Array<bool>> {
        let Geometry { members, front, .. } = &self.geometry;
        Ok(array(members.rows.spread(buffer::copy(&front.mask)?, self.rows, false)?))
    }

    /// Returns each point's distance from the front, or its weight if there is a `falloff`.
    fn distances(&self, falloff: Option<Falloff>) -> PyResult<Array<f64>> {
        let Geometry { members, distances, .. } = &self.geometry;
        let values = run_sized(self.rows / 8, |cx| {
            let mut values = buffer::copy(distances)?;
            falloff.map(|falloff| falloff.apply(cx, &mut values)).transpose()?;
            members.rows.spread(values, self.rows, f64::NAN)
        })?;
        Ok(array(values))
    }

    fn score(&self, given: Estimates) -> PyResult<Record> {
        let scores = self.run(given, Effort::Heavy, |cx, objective, estimates, ties| {
            self.space.score(cx, objective, estimates, ties)
        })?;
        scores_record(&scores)
    }

    fn compare(&self, given: Estimates) -> PyResult<Record> {
        let found = self.run(given, Effort::Heaviest, |cx, objective, estimates, ties| {
            decisions::compare(cx, &self.space, objective, estimates, ties)
        })?;
        let of_spreads = |field: fn(&Spread) -> f64| {
            PyResult::Ok(array(buffer::collect(found.spreads.iter().map(field))?))
        };
        let names = |caveats: &Vec<_>| Vec::from_iter(caveats.iter().copied().map(caveat_name));
        record! {
            scores: scores_record(&found.scores)?,
            no_interval: Vec::from_iter(found.caveats.iter().map(names)),
            spreads: record! {
                standard_error: of_spreads(|each| each.standard_error)?,
                freedom: of_spreads(|each| each.freedom)?,
                size: of_spreads(|each| each.size)?,
            }?,
        }
    }

    /// Profiles the first estimate.
    fn profile(&self, given: Estimates) -> PyResult<Record> {
        let found = self.run(given, Effort::Heavy, |cx, objective, estimates, ties| {
            let distances = self.geometry.distances_by_row(self.rows)?;
            let profile = |ranked: Ranked| decisions::profile(cx, ranked, ties, &distances);
            self.space.rank_one(cx, objective, estimates[0], profile)
        })?;
        record! {
            rows: found.counts.last().copied().unwrap_or_default(),
            caveat: caveat_name(found.caveat),
            distance: array(found.distances),
            count: array(found.counts),
            fm_tau: array(found.taus),
        }
    }

    /// Scores the first estimate under each falloff.
    fn sweep(&self, given: Estimates, falloffs: Vec<Falloff>) -> PyResult<Record> {
        let found = self.run(given, Effort::Heaviest, |cx, objective, estimates, ties| {
            let distances = self.geometry.distances_by_row(self.rows)?;
            let sweep = |ranked: Ranked| decisions::sweep(cx, ranked, ties, &falloffs, &distances);
            self.space.rank_one(cx, objective, estimates[0], sweep)
        })?;
        let figure = |get: fn(&SweepFigures) -> f64| Vec::from_iter(found.figures.iter().map(get));
        record! {
            rows: found.rows,
            caveat: caveat_name(found.caveat),
            figures: record! {
                wfm_rho: figure(|each| each.wfm_rho),
                wfm_tau: figure(|each| each.wfm_tau),
                wfm_rho_chance: figure(|each| each.wfm_rho_chance),
                effective_n: figure(|each| each.effective_n),
            }?,
        }
    }

    fn selection(&self, guide: Guide, seed: u64) -> PyResult<Record> {
        let (picked, igd, found) = self.with_model(guide, |cx, designs, model| {
            let selection = Selection::new(cx, designs, model, seed)?;
            let mut picked = buffer::zeroed::<bool>(self.rows)?;
            selection.picks.iter().for_each(|&pick| picked[designs.row(pick as usize)] = true);
            Ok((picked, selection.igd(cx, designs)?, selection))
        })?;
        record! {
            picked: array(picked),
            n_picked: found.picks.len(),
            precision: found.precision,
            recall: found.recall,
            adrs: found.adrs,
            igd,
            random_adrs: found.random_adrs,
        }
    }
}

impl PreparedSpace {
    pub(super) fn front_size(&self) -> usize {
        self.geometry.front.size
    }

    /// `objectives` must be the columns that the space was prepared with.
    pub(super) fn with_designs<T>(
        &self,
        cx: &Context,
        objectives: &[Column],
        job: impl FnOnce(&Context, &Designs) -> crate::Result<T>,
    ) -> crate::Result<T> {
        let points = self.geometry.members.rows.of_each(cx, objectives)?;
        job(cx, &Designs::new(cx, &self.geometry, (objectives, &points), &self.canonical)?)
    }

    pub(super) fn with_model<T: Send>(
        &self,
        Guide { points, estimated, objectives }: Guide,
        job: impl FnOnce(&Context, &Designs, &Model) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let count = points.width;
        let call = Call::new([&points, &estimated])?.descending(&self.maximized);
        call.run(Effort::Heaviest, |cx, columns| {
            check_lengths(columns, self.rows)?;
            let estimates = Estimate::check_each(cx, &columns[count..], self.nan_policy)?;
            let model = Vec::from_iter(objectives.into_iter().zip(estimates));
            self.with_designs(cx, &columns[..count], |cx, designs| job(cx, designs, &model))
        })
    }

    fn run<T: Send>(
        &self,
        given: Estimates,
        effort: Effort,
        job: impl FnOnce(&Context, &Objective, &[Estimate], Ties) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let (objective, ties) = (given.objective, given.ties);
        Call::new([&given.actual, &given.estimated])?.run(effort, |cx, columns| {
            check_lengths(columns, self.rows)?;
            let estimates = Estimate::check_each(cx, &columns[1..], self.nan_policy)?;
            let ranking = cached(&self.rankings[objective], || self.space.rank(cx, &columns[0]))?;
            job(cx, &Objective::new(&columns[0], Some(ranking)), &estimates, ties)
        })
    }
}
