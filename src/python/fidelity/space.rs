//! The state behind Python's `DesignSpace`.

use std::sync::OnceLock;

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::score::scores_record;
use crate::decisions::{self, Picker, Spread};
use crate::metrics::{Estimate, Ties};
use crate::order::{NanPolicy, Ranking, check_lengths};
use crate::pareto::Falloff;
use crate::python::input::{Columns, from_attributes};
use crate::python::records::{Array, Record, caveat_name, record};
use crate::python::{Call, Effort};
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

/// What repeated calls on one design space share. Python keeps the objectives themselves.
#[pyclass(frozen, module = "fidcore._core")]
pub struct PreparedSpace {
    geometry: Geometry,
    space: Space,
    rows: usize,
    maximized: Vec<usize>,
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
        py: Python,
        points: Columns,
        maximized: Vec<usize>,
        nan_policy: NanPolicy,
        falloff: Falloff,
    ) -> PyResult<Self> {
        let call = Call::new(py, [&points])?.descending(&maximized);
        let rows = call.rows();
        let (space, geometry) = call.run(Effort::Heavy, |cx, columns| {
            let geometry = Geometry::of_table(cx, columns, nan_policy)?;
            Ok((Space::new(cx, &geometry, rows, falloff)?, geometry))
        })?;
        let rankings = (0..points.width).map(|_| OnceLock::new()).collect();
        Ok(Self {
            geometry,
            space,
            rows,
            maximized,
            nan_policy,
            rankings,
            canonical: OnceLock::new(),
        })
    }

    fn front<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, bool>> {
        let Geometry { rows, front, .. } = &self.geometry;
        Ok(rows.spread(buffer::copy(&front.mask)?, self.rows, false)?.into_pyarray(py))
    }

    /// Returns each point's distance from the front, or its weight if there is a `falloff`.
    fn distances<'py>(
        &self,
        py: Python<'py>,
        falloff: Option<Falloff>,
    ) -> PyResult<Array<'py, f64>> {
        let Geometry { rows, distances, .. } = &self.geometry;
        let values = Call::new(py, [])?.run_sized(self.rows / 8, |cx, _| {
            let mut values = buffer::copy(distances)?;
            falloff.map(|falloff| falloff.apply(cx, &mut values)).transpose()?;
            rows.spread(values, self.rows, f64::NAN)
        })?;
        Ok(values.into_pyarray(py))
    }

    fn score<'py>(&self, py: Python<'py>, given: Estimates<'py>) -> PyResult<Record<'py>> {
        let scores = self.run(py, given, Effort::Heavy, |cx, objective, estimates, ties| {
            self.space.score(cx, objective, estimates, ties)
        })?;
        scores_record(py, &scores)
    }

    fn compare<'py>(&self, py: Python<'py>, given: Estimates<'py>) -> PyResult<Record<'py>> {
        let found = self.run(py, given, Effort::Heaviest, |cx, objective, estimates, ties| {
            decisions::compare(cx, &self.space, objective, estimates, ties)
        })?;
        let of_spreads = |field: fn(&Spread) -> f64| {
            PyResult::Ok(buffer::collect(found.spreads.iter().map(field))?.into_pyarray(py))
        };
        let names = |caveats: &Vec<_>| Vec::from_iter(caveats.iter().copied().map(caveat_name));
        Ok(record!(py, {
            scores: scores_record(py, &found.scores)?,
            no_interval: Vec::from_iter(found.caveats.iter().map(names)),
            spreads: record!(py, {
                standard_error: of_spreads(|each| each.standard_error)?,
                freedom: of_spreads(|each| each.freedom)?,
                size: of_spreads(|each| each.size)?,
            }),
        }))
    }

    /// Profiles the first estimate.
    fn profile<'py>(&self, py: Python<'py>, given: Estimates<'py>) -> PyResult<Record<'py>> {
        let found = self.run(py, given, Effort::Heavy, |cx, objective, estimates, ties| {
            let distances = self.geometry.distances_by_row(self.rows)?;
            decisions::profile(cx, &self.space, objective, (estimates[0], ties), &distances)
        })?;
        Ok(record!(py, {
            rows: found.counts.last().copied().unwrap_or_default(),
            caveat: caveat_name(found.caveat),
            distance: found.distances.into_pyarray(py),
            count: found.counts.into_pyarray(py),
            fm_tau: found.taus.into_pyarray(py),
        }))
    }

    /// Scores the first estimate under each falloff.
    fn sweep<'py>(
        &self,
        py: Python<'py>,
        given: Estimates<'py>,
        falloffs: Vec<Falloff>,
    ) -> PyResult<Record<'py>> {
        let found = self.run(py, given, Effort::Heaviest, |cx, objective, estimates, ties| {
            let distances = self.geometry.distances_by_row(self.rows)?;
            let estimate = (estimates[0], ties);
            decisions::sweep(cx, &self.space, objective, estimate, (&falloffs, &distances))
        })?;
        let figure = |at: usize| Vec::from_iter(found.figures.iter().map(|each| each[at]));
        Ok(record!(py, {
            rows: found.rows,
            caveat: caveat_name(found.caveat),
            figures: record!(py, {
                wfm_rho: figure(0),
                wfm_tau: figure(1),
                wfm_rho_chance: figure(2),
                effective_n: figure(3),
            }),
        }))
    }

    /// `points` are those that the space was prepared with. `objectives` has the position among
    /// them of the objective that each column of `estimated` estimates.
    fn selection<'py>(
        &self,
        py: Python<'py>,
        points: Columns<'py>,
        estimated: Columns<'py>,
        objectives: Vec<usize>,
        seed: u64,
    ) -> PyResult<Record<'py>> {
        let (count, rows) = (points.width, &self.geometry.rows);
        let call = Call::new(py, [&points, &estimated])?.descending(&self.maximized);
        let (picked, igd, found) = call.run(Effort::Heaviest, |cx, columns| {
            check_lengths(columns, self.rows)?;
            let estimates = Estimate::check_each(cx, &columns[count..], self.nan_policy)?;
            let estimates: Vec<_> = objectives.into_iter().zip(estimates).collect();
            let actual = rows.of_each(cx, &columns[..count])?;
            let picker = Picker::new(cx, &self.geometry, &actual, &self.canonical)?;
            let selection = picker.select(cx, &estimates, seed)?;
            let mut picked = buffer::zeroed::<bool>(self.rows)?;
            selection.picks.iter().for_each(|&pick| picked[rows.row(pick as usize)] = true);
            Ok((picked, picker.igd(cx, &selection)?, selection))
        })?;
        Ok(record!(py, {
            picked: picked.into_pyarray(py),
            n_picked: found.picks.len(),
            precision: found.precision,
            recall: found.recall,
            adrs: found.adrs,
            igd: igd,
            random_adrs: found.random_adrs,
        }))
    }
}

impl PreparedSpace {
    fn run<T: Send>(
        &self,
        py: Python,
        given: Estimates,
        effort: Effort,
        job: impl FnOnce(&Context, &Objective, &[Estimate], Ties) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let (objective, ties) = (given.objective, given.ties);
        Call::new(py, [&given.actual, &given.estimated])?.run(effort, |cx, columns| {
            check_lengths(columns, self.rows)?;
            let estimates = Estimate::check_each(cx, &columns[1..], self.nan_policy)?;
            let ranking = cached(&self.rankings[objective], || self.space.rank(cx, &columns[0]))?;
            job(cx, &Objective::new(&columns[0], Some(ranking)), &estimates, ties)
        })
    }
}
