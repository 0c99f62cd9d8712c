//! The steps that score a space on a cluster. What passes between them is plain data, which Dask
//! can send: rows as arrays of words, and sums as bytes.

use bytemuck::{Pod, Zeroable};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::wire::{Bytes, from_bytes, to_bytes};
use crate::distributed::slabs::{self, Cells, Cuts, Dealt, Partial, Plan};
use crate::metrics::Ties;
use crate::order::Column;
use crate::pareto::Falloff;
use crate::python::fidelity::score::scores_record;
use crate::python::input::Columns;
use crate::python::records::{Array, Record};
use crate::python::{Call, Effort};
use crate::runtime::Context;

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
pub struct Part<'py>(Columns<'py>, Columns<'py>, Vec<usize>);

impl Part<'_> {
    fn run<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&Context, slabs::Columns) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let count = self.0.width;
        Call::new(py, [&self.0, &self.1])?
            .descending(&self.2)
            .run(Effort::Heavy, |cx, columns| job(cx, (&columns[..count], &columns[count])))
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
pub fn landmarks<'py>(
    py: Python<'py>,
    points: Columns<'py>,
    maximized: Vec<usize>,
) -> PyResult<Array<'py, u32>> {
    let call = Call::new(py, [&points])?.descending(&maximized);
    Ok(call.run(Effort::Light, slabs::landmarks)?.into_pyarray(py))
}

/// The three lists of cuts, and for each of their slabs whether it has one value.
#[pyfunction]
pub fn plan_slabs(
    py: Python,
    sample: Part,
    falloff: Falloff,
    quota: usize,
) -> PyResult<[(Vec<i64>, Vec<bool>); 3]> {
    let plan = sample.run(py, |cx, columns| Plan::new(cx, columns, falloff, quota))?;
    Ok([plan.actual, plan.estimate, plan.weight].map(|cuts| {
        let flags = (0..cuts.slabs()).map(|slab| cuts.is_one_value(slab)).collect();
        (cuts.0, flags)
    }))
}

/// Gives the rows in each slab of actual values and of estimates too.
#[pyfunction]
pub fn deal_rows<'py>(
    py: Python<'py>,
    plan: Plan,
    part: Part<'py>,
    falloff: Falloff,
) -> PyResult<(Passed<'py>, Vec<u64>)> {
    let (points, partial, estimates) =
        part.run(py, |cx, columns| plan.start(cx, columns, falloff))?;
    let sizes = [&points.sizes[..], &estimates].concat();
    Ok((passed(py, (points, partial)), sizes))
}

#[pyfunction]
pub fn meet_by_actual<'py>(
    py: Python<'py>,
    plan: Plan,
    slab: usize,
    rows: Words,
) -> PyResult<Passed<'py>> {
    let points = rows_in(&rows)?;
    Ok(passed(
        py,
        Call::new(py, [])?.run_sized(4 * points.len(), |cx, _| plan.by_actual(cx, slab, points))?,
    ))
}

/// `sizes` are those of [`deal_rows`], added up.
#[pyfunction]
pub fn meet_by_estimate<'py>(
    py: Python<'py>,
    plan: Plan,
    slab: usize,
    rows: Words,
    sizes: Words,
) -> PyResult<Passed<'py>> {
    let (points, sizes) = (rows_in(&rows)?, sizes.as_slice()?.split_at(plan.actual.slabs()));
    let job = |cx: &_, _: &[Column]| plan.by_estimate(cx, slab, points, sizes.into());
    Ok(passed(py, Call::new(py, [])?.run_sized(4 * points.len(), job)?))
}

#[pyfunction]
pub fn meet_by_weight<'py>(
    py: Python<'py>,
    plan: Plan,
    slab: usize,
    rows: Words,
) -> PyResult<Table<'py>> {
    let marks = rows_in(&rows)?;
    let work = 4 * marks.len() + plan.actual.slabs() * plan.estimate.slabs();
    table(py, Call::new(py, [])?.run_sized(work, |cx, _| plan.by_weight(cx, slab, marks))?)
}

#[pyfunction]
pub fn join_cells<'py>(py: Python<'py>, heavier: Table, lighter: Table) -> PyResult<Table<'py>> {
    let read = |(width, counts, weights, partial): Table| {
        let (counts, weights) = (from_bytes(&counts)?, from_bytes(&weights)?);
        PyResult::Ok(Cells { width, counts, weights, partial: partial.extract()? })
    };
    let (mut cells, later) = (read(heavier)?, read(lighter)?);
    Call::new(py, [])?.run_sized(cells.counts.len(), |cx, _| cells.extend(cx, &later))?;
    table(py, cells)
}

#[pyfunction]
pub fn add_partials(partials: Vec<Partial>) -> Vec<u8> {
    bytemuck::bytes_of(&partials.into_iter().fold(Partial::zeroed(), Partial::plus)).into()
}

#[pyfunction]
pub fn finish_partial(
    py: Python<'_>,
    partial: Partial,
    total: usize,
    is_reversed: bool,
    ties: Ties,
) -> PyResult<Record<'_>> {
    scores_record(py, &[partial.finish(total, is_reversed, ties)])
}
