//! The state behind Python's `DesignSpace`.

use std::sync::OnceLock;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::columns::Columns;
use super::options::caveat_name;
use super::scoring::{Figures, figures};
use super::{Effort, for_python, run};
use crate::decisions::{self, Picker};
use crate::metrics::{Estimate, Ties};
use crate::order::{NanPolicy, Ranking, Rows, check_lengths};
use crate::pareto::Falloff;
use crate::runtime::{Context, buffer, cached};
use crate::scoring::{Geometry, Objective, Space};

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Caveat = Option<&'static str>;

/// An objective's number, its actual values as the space was prepared with them, and estimates.
type Scored<'py> = (usize, Bound<'py, PyAny>, Bound<'py, PyAny>);

/// Each estimate's figures, each one's reasons for having no interval, and the spreads.
type Compared<'py> = (Vec<Figures>, Vec<Vec<Caveat>>, Array<'py, f64>);
type Profiled<'py> = (Array<'py, f64>, Array<'py, i64>, Array<'py, f64>, Caveat);
/// The fields of Python's `Selection`.
type Selected<'py> = (Array<'py, bool>, usize, f64, f64, f64, f64, f64);

/// What repeated calls on one design space share. Python keeps the objectives themselves.
#[pyclass(frozen, module = "fidcore._core")]
pub struct PreparedSpace {
    geometry: Geometry,
    space: Space,
    rows: usize,
    nan_policy: NanPolicy,
    /// Each objective's ranking, and the order of random draws, made when first needed.
    rankings: Vec<OnceLock<Ranking>>,
    canonical: OnceLock<Vec<u32>>,
}

#[pymethods]
impl PreparedSpace {
    #[new]
    #[pyo3(signature = (points, maximized, nan_policy, falloff, /))]
    fn new(
        points: &Bound<PyAny>,
        maximized: Vec<usize>,
        nan_policy: NanPolicy,
        falloff: Falloff,
    ) -> PyResult<Self> {
        let columns = Columns::objectives(points, &maximized)?;
        let rows = columns[0].len();
        let (space, geometry) = run(points.py(), &columns, Effort::Heavy, |cx| {
            let geometry = Geometry::of_table(cx, &columns, nan_policy)?;
            Ok((Space::new(cx, &geometry, rows, falloff)?, geometry))
        })?;
        let rankings = columns.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { geometry, space, rows, nan_policy, rankings, canonical: OnceLock::new() })
    }

    fn front<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, bool>> {
        let Geometry { rows, front, .. } = &self.geometry;
        Ok(rows.spread(buffer::copy(&front.mask)?, self.rows, false)?.into_pyarray(py))
    }

    /// Each point's distance, or with `falloff` its weight.
    #[pyo3(signature = (falloff=None, /))]
    fn distances<'py>(
        &self,
        py: Python<'py>,
        falloff: Option<Falloff>,
    ) -> PyResult<Array<'py, f64>> {
        let Geometry { rows, distances, .. } = &self.geometry;
        let values = super::run_sized(py, self.rows / 8, None, |cx| {
            let mut values = buffer::copy(distances)?;
            falloff.map(|falloff| falloff.apply(cx, &mut values)).transpose()?;
            rows.spread(values, self.rows, f64::NAN)
        })?;
        Ok(values.into_pyarray(py))
    }

    #[pyo3(signature = (scored, ties, /))]
    fn score(&self, scored: Scored, ties: Ties) -> PyResult<Vec<Figures>> {
        let scores = self.run(&scored, Effort::Heavy, |cx, objective, estimates| {
            self.space.score(cx, objective, estimates, ties)
        })?;
        for_python(vec![scores], figures)
    }

    #[pyo3(signature = (scored, ties, /))]
    fn compare<'py>(&self, scored: Scored<'py>, ties: Ties) -> PyResult<Compared<'py>> {
        let found = self.run(&scored, Effort::Heaviest, |cx, objective, estimates| {
            decisions::compare(cx, &self.space, objective, estimates, ties)
        })?;
        let names = |caveats: Vec<Option<_>>| caveats.iter().map(|c| c.map(caveat_name)).collect();
        let spreads = found.spreads.iter().map(|s| [s.standard_error, s.freedom, s.size]);
        Ok((
            for_python(vec![found.scores], figures)?,
            found.caveats.into_iter().map(names).collect(),
            buffer::collect(spreads)?.into_flattened().into_pyarray(scored.1.py()),
        ))
    }

    /// Of the first estimate.
    #[pyo3(signature = (scored, ties, /))]
    fn profile<'py>(&self, scored: Scored<'py>, ties: Ties) -> PyResult<Profiled<'py>> {
        let found = self.run(&scored, Effort::Heavy, |cx, objective, estimates| {
            let distances = self.geometry.distances_by_row(self.rows)?;
            decisions::profile(cx, &self.space, objective, (estimates[0], ties), &distances)
        })?;
        let py = scored.1.py();
        Ok((
            found.distances.into_pyarray(py),
            found.counts.into_pyarray(py),
            found.taus.into_pyarray(py),
            found.caveat.map(caveat_name),
        ))
    }

    /// Of the first estimate: four figures for each falloff, and the count of rows.
    #[pyo3(signature = (scored, ties, falloffs, /))]
    fn sweep<'py>(
        &self,
        scored: Scored<'py>,
        ties: Ties,
        falloffs: Vec<Falloff>,
    ) -> PyResult<(Array<'py, f64>, usize, Caveat)> {
        let found = self.run(&scored, Effort::Heaviest, |cx, objective, estimates| {
            let distances = self.geometry.distances_by_row(self.rows)?;
            let estimate = (estimates[0], ties);
            decisions::sweep(cx, &self.space, objective, estimate, (&falloffs, &distances))
        })?;
        let figures = found.figures.into_flattened().into_pyarray(scored.1.py());
        Ok((figures, found.rows, found.caveat.map(caveat_name)))
    }

    /// `points` and `maximized` are as the space was prepared with. `estimated` numbers the
    /// objective of each of `estimates`.
    #[pyo3(signature = (points, maximized, estimates, estimated, seed, /))]
    fn selection<'py>(
        &self,
        points: &Bound<'py, PyAny>,
        maximized: Vec<usize>,
        estimates: &Bound<PyAny>,
        estimated: Vec<usize>,
        seed: u64,
    ) -> PyResult<Selected<'py>> {
        let mut columns = Columns::objectives(points, &maximized)?;
        let count = columns.len();
        columns.add(estimates)?;
        let (mask, found, igd) = run(points.py(), &columns, Effort::Heaviest, |cx| {
            check_lengths(&columns, self.rows)?;
            let estimates = Estimate::check_each(cx, &columns[count..], self.nan_policy)?;
            let estimates: Vec<_> = estimated.into_iter().zip(estimates).collect();
            let rows: &Rows = &self.geometry.rows;
            let objectives = rows.of_each(cx, &columns[..count])?;
            let picker = Picker::new(cx, &self.geometry, &objectives, &self.canonical)?;
            let selection = picker.select(cx, &estimates, seed)?;
            let mut mask = buffer::zeroed(self.rows)?;
            selection.picks.iter().for_each(|&pick| mask[rows.row(pick as usize)] = true);
            let igd = picker.igd(cx, &selection)?;
            Ok((mask, selection, igd))
        })?;
        let mask = mask.into_pyarray(points.py());
        Ok((
            mask,
            found.picks.len(),
            found.precision,
            found.recall,
            found.adrs,
            igd,
            found.random_adrs,
        ))
    }
}

impl PreparedSpace {
    fn run<T: Send>(
        &self,
        (number, actual, estimates): &Scored,
        effort: Effort,
        job: impl FnOnce(&Context, &Objective, &[Estimate]) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let (mut columns, ranking) = (Columns::default(), &self.rankings[*number]);
        columns.add(actual)?;
        columns.add(estimates)?;
        run(actual.py(), &columns, effort, |cx| {
            check_lengths(&columns, self.rows)?;
            let estimates = Estimate::check_each(cx, &columns[1..], self.nan_policy)?;
            let ranking = cached(ranking, || self.space.rank(cx, &columns[0]))?;
            job(cx, &Objective::new(&columns[0], Some(ranking)), &estimates)
        })
    }
}
