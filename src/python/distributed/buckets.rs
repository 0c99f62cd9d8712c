//! The steps that score a space on a cluster. They exchange dicts of plain values, which Dask can
//! pickle. Rows are arrays of 64-bit words there, and partial sums are bytes.

use bytemuck::{Pod, Zeroable};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::wire::{from_bytes, item, to_bytes};
use crate::distributed::buckets::{
    self, Bucketed, ContingencyTable, PartialSums, Partitioner, Splitters,
};
use crate::metrics::Ties;
use crate::pareto::Falloff;
use crate::python::fidelity::score::scores_record;
use crate::python::input::{Columns, from_attributes};
use crate::python::records::{Array, Record, array, record};
use crate::python::{Call, Effort, run_sized};
use crate::runtime::Context;

type Words<'py> = PyReadonlyArray1<'py, u64>;

from_attributes! {
    /// A Python `SpaceRows`.
    pub struct SpaceRows<'py> {
        objectives: Columns<'py>,
        estimate: Columns<'py>,
        descending: Vec<usize>,
        falloff: Falloff,
    }
}

impl SpaceRows<'_> {
    fn run<T: Send>(
        &self,
        job: impl FnOnce(&Context, buckets::SpaceRows, Falloff) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let (count, falloff) = (self.objectives.width, self.falloff);
        Call::new([&self.objectives, &self.estimate])?
            .descending(&self.descending)
            .run(Effort::Heavy, |cx, all| job(cx, (&all[..count], &all[count]), falloff))
    }
}

impl FromPyObject<'_, '_> for Partitioner {
    type Error = PyErr;

    fn extract(record: Borrowed<PyAny>) -> PyResult<Self> {
        let read = |stage| item(&record.get_item(stage)?, "keys").map(Splitters);
        Ok(Self { actual: read("actual")?, estimate: read("estimate")?, weight: read("weight")? })
    }
}

impl FromPyObject<'_, '_> for PartialSums {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let bytes: PyBackedBytes = value.extract()?;
        bytemuck::try_pod_read_unaligned(&bytes).map_err(|_| PyValueError::new_err("expected sums"))
    }
}

impl FromPyObject<'_, '_> for ContingencyTable {
    type Error = PyErr;

    fn extract(record: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(Self {
            width: item(&record, "width")?,
            counts: from_bytes(&item(&record, "counts")?)?,
            weights: from_bytes(&item(&record, "weights")?)?,
            partial: item(&record, "sums")?,
        })
    }
}

fn table_record(table: ContingencyTable) -> PyResult<Record> {
    record! {
        width: table.width,
        counts: to_bytes(&table.counts)?,
        weights: to_bytes(&table.weights)?,
        sums: to_bytes(&[table.partial])?,
    }
}

fn bucketed_record<T: Pod>((rows, sums): (Bucketed<T>, PartialSums)) -> PyResult<Record> {
    record! {
        words: array(bytemuck::cast_vec::<T, u64>(rows.items)),
        word_counts: Vec::from_iter(rows.sizes.iter().map(|size| size * size_of::<T>() as u64 / 8)),
        sums: to_bytes(&[sums])?,
    }
}

fn rows_in<'a, T: Pod>(words: &'a Words) -> PyResult<&'a [T]> {
    bytemuck::try_cast_slice(words.as_slice()?).map_err(|_| PyValueError::new_err("expected rows"))
}

#[pyfunction]
pub fn reference_points(points: Columns, maximized: Vec<usize>) -> PyResult<Array<u32>> {
    let call = Call::new([&points])?.descending(&maximized);
    Ok(array(call.run(Effort::Light, buckets::reference_points)?))
}

#[pyfunction]
pub fn choose_splitters(sample: SpaceRows, quota: usize) -> PyResult<Record> {
    let Partitioner { actual, estimate, weight } =
        sample.run(|cx, rows, falloff| Partitioner::new(cx, rows, falloff, quota))?;
    let write = |splitters: Splitters| {
        let flags = Vec::from_iter((0..splitters.buckets()).map(|at| splitters.is_one_value(at)));
        record! { keys: splitters.0, is_one_value: flags }
    };
    record! { actual: write(actual)?, estimate: write(estimate)?, weight: write(weight)? }
}

/// `bucket_sizes` counts the rows in each bucket of actual values, and then in each of estimates.
#[pyfunction]
pub fn distribute_rows(partitioner: Partitioner, rows: SpaceRows) -> PyResult<Record> {
    let (rows, sums, estimate_sizes) =
        rows.run(|cx, rows, falloff| partitioner.distribute(cx, rows, falloff))?;
    let sizes = [&rows.sizes[..], &estimate_sizes].concat();
    let record = bucketed_record((rows, sums))?;
    Python::attach(|py| record.bind(py).set_item("bucket_sizes", array(sizes)))?;
    Ok(record)
}

#[pyfunction]
pub fn actual_stage(partitioner: Partitioner, bucket: usize, words: Words) -> PyResult<Record> {
    let rows = rows_in(&words)?;
    bucketed_record(run_sized(4 * rows.len(), |cx| partitioner.actual_stage(cx, bucket, rows))?)
}

/// `bucket_sizes` is that of [`distribute_rows`], summed over all partitions.
#[pyfunction]
pub fn estimate_stage(
    partitioner: Partitioner,
    bucket: usize,
    words: Words,
    bucket_sizes: Words,
) -> PyResult<Record> {
    let rows = rows_in(&words)?;
    let sizes = bucket_sizes.as_slice()?.split_at(partitioner.actual.buckets());
    bucketed_record(run_sized(4 * rows.len(), |cx| {
        partitioner.estimate_stage(cx, bucket, rows, sizes.into())
    })?)
}

#[pyfunction]
pub fn weight_stage(partitioner: Partitioner, bucket: usize, words: Words) -> PyResult<Record> {
    let rows = rows_in(&words)?;
    let work = 4 * rows.len() + partitioner.actual.buckets() * partitioner.estimate.buckets();
    table_record(run_sized(work, |cx| partitioner.weight_stage(cx, bucket, rows))?)
}

#[pyfunction]
pub fn merge_tables(mut heavier: ContingencyTable, lighter: ContingencyTable) -> PyResult<Record> {
    run_sized(heavier.counts.len(), |cx| heavier.extend(cx, &lighter))?;
    table_record(heavier)
}

#[pyfunction]
pub fn add_sums(sums: Vec<PartialSums>) -> Vec<u8> {
    bytemuck::bytes_of(&sums.into_iter().fold(PartialSums::zeroed(), PartialSums::plus)).into()
}

#[pyfunction]
pub fn finish_sums(
    sums: PartialSums,
    total: usize,
    is_reversed: bool,
    ties: Ties,
) -> PyResult<Record> {
    scores_record(&[sums.finish(total, is_reversed, ties)])
}
