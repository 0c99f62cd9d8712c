//! The steps that score a space on a cluster. What passes between them is plain data, which Dask
//! can send: rows as arrays of words, and sums as bytes.

use bytemuck::{Pod, Zeroable};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::wire::{Bytes, from_bytes, to_bytes};
use crate::distributed::slabs::{self, Cells, Cuts, Dealt, Partial, Plan};
use crate::metrics::Ties;
use crate::pareto::Falloff;
use crate::python::columns::Columns;
use crate::python::scoring::{Figures, figures};
use crate::python::{Effort, run, run_sized};
use crate::runtime::Context;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Words<'py> = PyReadonlyArray1<'py, u64>;
/// The rows for the next meeting, how many of their words each slab gets, and a partial sum.
type Passed<'py> = (Array<'py, u64>, Vec<u64>, Vec<u8>);
/// The width, the counts, the weights and the partial sum.
type Table<'py> = (usize, Bytes<'py>, Bytes<'py>, Bytes<'py>);

impl FromPyObject<'_, '_> for Plan {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let [actual, estimate, weight] = value.extract::<[Vec<i64>; 3]>()?.map(Cuts);
        Ok(Self { actual, estimate, weight })
    }
}

impl FromPyObject<'_, '_> for Partial {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let bytes: PyBackedBytes = value.extract()?;
        bytemuck::try_pod_read_unaligned(&bytes).map_err(|_| PyValueError::new_err("expected sums"))
    }
}

/// The objectives with the landmarks after them, the estimate, and the numbers of the maximised
/// objectives and of the estimate if it is reversed.
#[derive(FromPyObject)]
pub struct Part<'py>(Bound<'py, PyAny>, Bound<'py, PyAny>, Vec<usize>);

impl Part<'_> {
    fn run<T: Send>(
        &self,
        job: impl FnOnce(&Context, slabs::Columns) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let mut columns = Columns::default();
        let count = columns.add(&self.0)?;
        columns.add(&self.1)?;
        columns.reverse(&self.2);
        run(self.0.py(), &columns, Effort::Heavy, |cx| {
            job(cx, (&columns[..count], &columns[count]))
        })
    }
}

fn rows_in<'a, T: Pod>(words: &'a Words) -> PyResult<&'a [T]> {
    bytemuck::try_cast_slice(words.as_slice()?).map_err(|_| PyValueError::new_err("expected rows"))
}

fn passed<T: Pod>(py: Python, (dealt, partial): (Dealt<T>, Partial)) -> Passed {
    let words = dealt.sizes.iter().map(|rows| rows * (size_of::<T>() / 8) as u64).collect();
    (bytemuck::cast_vec(dealt.items).into_pyarray(py), words, bytemuck::bytes_of(&partial).into())
}

fn table(py: Python, Cells { width, counts, weights, partial }: Cells) -> PyResult<Table> {
    Ok((width, to_bytes(py, &counts)?, to_bytes(py, &weights)?, to_bytes(py, &[partial])?))
}

#[pyfunction]
#[pyo3(signature = (points, maximized, /))]
pub fn landmarks<'py>(
    points: &Bound<'py, PyAny>,
    maximized: Vec<usize>,
) -> PyResult<Array<'py, u32>> {
    let columns = Columns::objectives(points, &maximized)?;
    let rows = run(points.py(), &columns, Effort::Light, |cx| slabs::landmarks(cx, &columns))?;
    Ok(rows.into_pyarray(points.py()))
}

/// The three lists of cuts, and for each of their slabs whether it has one value.
#[pyfunction]
#[pyo3(signature = (sample, falloff, quota, /))]
pub fn plan_slabs(
    sample: Part,
    falloff: Falloff,
    quota: usize,
) -> PyResult<[(Vec<i64>, Vec<bool>); 3]> {
    let plan = sample.run(|cx, columns| Plan::new(cx, columns, falloff, quota))?;
    Ok([plan.actual, plan.estimate, plan.weight].map(|cuts| {
        let flags = (0..cuts.slabs()).map(|slab| cuts.is_one_value(slab)).collect();
        (cuts.0, flags)
    }))
}

/// Gives the rows in each slab of actual values and of estimates too.
#[pyfunction]
#[pyo3(signature = (plan, part, falloff, /))]
pub fn deal_rows<'py>(
    plan: Plan,
    part: Part<'py>,
    falloff: Falloff,
) -> PyResult<(Passed<'py>, Vec<u64>)> {
    let (points, partial, estimates) = part.run(|cx, columns| plan.start(cx, columns, falloff))?;
    let sizes = [&points.sizes[..], &estimates].concat();
    Ok((passed(part.0.py(), (points, partial)), sizes))
}

#[pyfunction]
#[pyo3(signature = (plan, slab, rows, /))]
pub fn meet_by_actual<'py>(
    py: Python<'py>,
    plan: Plan,
    slab: usize,
    rows: Words,
) -> PyResult<Passed<'py>> {
    let points = rows_in(&rows)?;
    Ok(passed(py, run_sized(py, 4 * points.len(), None, |cx| plan.by_actual(cx, slab, points))?))
}

/// `sizes` are those of [`deal_rows`], added up.
#[pyfunction]
#[pyo3(signature = (plan, slab, rows, sizes, /))]
pub fn meet_by_estimate<'py>(
    py: Python<'py>,
    plan: Plan,
    slab: usize,
    rows: Words,
    sizes: Words,
) -> PyResult<Passed<'py>> {
    let (points, sizes) = (rows_in(&rows)?, sizes.as_slice()?.split_at(plan.actual.slabs()));
    let job = |cx: &_| plan.by_estimate(cx, slab, points, sizes.into());
    Ok(passed(py, run_sized(py, 4 * points.len(), None, job)?))
}

#[pyfunction]
#[pyo3(signature = (plan, slab, rows, /))]
pub fn meet_by_weight<'py>(
    py: Python<'py>,
    plan: Plan,
    slab: usize,
    rows: Words,
) -> PyResult<Table<'py>> {
    let marks = rows_in(&rows)?;
    let work = 4 * marks.len() + plan.actual.slabs() * plan.estimate.slabs();
    table(py, run_sized(py, work, None, |cx| plan.by_weight(cx, slab, marks))?)
}

#[pyfunction]
#[pyo3(signature = (heavier, lighter, /))]
pub fn join_cells<'py>(py: Python<'py>, heavier: Table, lighter: Table) -> PyResult<Table<'py>> {
    let read = |(width, counts, weights, partial): Table| {
        let (counts, weights) = (from_bytes(&counts)?, from_bytes(&weights)?);
        PyResult::Ok(Cells { width, counts, weights, partial: partial.extract()? })
    };
    let (mut cells, later) = (read(heavier)?, read(lighter)?);
    run_sized(py, cells.counts.len(), None, |cx| cells.extend(cx, &later))?;
    table(py, cells)
}

#[pyfunction]
#[pyo3(signature = (partials, /))]
pub fn add_partials(partials: Vec<Partial>) -> Vec<u8> {
    bytemuck::bytes_of(&partials.into_iter().fold(Partial::zeroed(), Partial::plus)).into()
}

#[pyfunction]
#[pyo3(signature = (partial, total, is_reversed, ties, /))]
pub fn finish_partial(partial: Partial, total: usize, is_reversed: bool, ties: Ties) -> Figures {
    figures(partial.finish(total, is_reversed, ties))
}
