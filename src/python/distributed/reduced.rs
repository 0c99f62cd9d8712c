//! The steps of a fit on a cluster. They exchange dicts of plain values, which Dask can pickle.

use pyo3::prelude::*;

use super::wire::{from_bytes, item, to_bytes};
use crate::distributed::{Averaging, Reduced};
use crate::linalg::Matrix;
use crate::python::records::{Array, Record, array, record};
use crate::python::regression::fit::{TrainingData, extent_record, fit_record};
use crate::python::run_sized;
use crate::regression::{Band, Extent, Factor, Method, Plane, Subsets};
use crate::runtime::buffer;

fn reduced_record(reduced: Reduced) -> PyResult<Record> {
    let Reduced { factor, largest, heaviest, extent, usable, omitted } = reduced;
    let size = largest.len();
    let root = buffer::collect((0..size * size).map(|at| factor.root[at / size][at % size]))?;
    record! {
        kept: factor.samples, usable, omitted,
        largest, heaviest, extent: extent_record(extent)?,
        weight: factor.weight, means: factor.means, root: to_bytes(&root)?,
    }
}

impl FromPyObject<'_, '_> for Reduced {
    type Error = PyErr;

    fn extract(record: Borrowed<PyAny>) -> PyResult<Self> {
        let largest: Vec<f64> = item(&record, "largest")?;
        let (size, root) = (largest.len(), from_bytes(&item(&record, "root")?)?);
        let factor = Factor {
            samples: item(&record, "kept")?,
            weight: item(&record, "weight")?,
            means: item(&record, "means")?,
            root: Matrix::from_fn(size, size, |row, column| root[row * size + column])?,
        };
        let (usable, omitted) = (item(&record, "usable")?, item(&record, "omitted")?);
        let (heaviest, extent) = (item(&record, "heaviest")?, record.get_item("extent")?);
        let ends = |name| item(&extent, name);
        let extent =
            Extent { lows: ends("lows")?, highs: ends("highs")?, digest: item(&extent, "digest")? };
        Ok(Self { factor, largest, heaviest, extent, usable, omitted })
    }
}

fn band_record(Band { plane, limit }: Band) -> PyResult<Record> {
    record! { coefficients: plane.coefficients, intercept: plane.intercept, limit }
}

impl FromPyObject<'_, '_> for Band {
    type Error = PyErr;

    fn extract(record: Borrowed<PyAny>) -> PyResult<Self> {
        let coefficients = item(&record, "coefficients")?;
        let plane = Plane { coefficients, intercept: item(&record, "intercept")? };
        Ok(Self { plane, limit: item(&record, "limit")? })
    }
}

/// A Python `RowFilter`.
#[derive(FromPyObject)]
pub struct RowFilter {
    largest: Vec<f64>,
    bands: Vec<Band>,
}

/// About how much work it is to solve a factor or to merge two, in the units of `Effort`.
fn work(reduced: &Reduced) -> usize {
    reduced.largest.len().pow(3) / 64
}

#[pyfunction]
pub fn reduce_rows(data: TrainingData, within: Option<RowFilter>) -> PyResult<Record> {
    let (call, count) = (data.call()?, data.variables());
    let work = data.work(Method::Ols, call.rows());
    let within = within.map(|filter| (filter.largest, filter.bands));
    let reduced =
        call.run_sized(work, |cx, all| Reduced::new(cx, (&all[..count], all.get(count)), within))?;
    reduced_record(reduced)
}

#[pyfunction]
pub fn merge_reduced(first: Reduced, second: Reduced) -> PyResult<Record> {
    reduced_record(run_sized(work(&first), |cx| first.merge(cx, second))?)
}

#[pyfunction]
pub fn odm_band(reduced: Reduced, alpha: f64) -> PyResult<Record> {
    let band = run_sized(work(&reduced), |cx| reduced.odm_band(cx, alpha))?;
    band_record(band)
}

#[pyfunction]
pub fn exact_band(reduced: Reduced) -> PyResult<Option<Record>> {
    let band = run_sized(work(&reduced), |cx| reduced.exact_band(cx))?;
    band.map(band_record).transpose()
}

#[pyfunction]
pub fn subset_sums(reduced: Reduced, range: u64, bits: usize) -> PyResult<Array<f64>> {
    let sums = run_sized(usize::MAX, |cx| reduced.subset_sums(cx, range, bits))?;
    Ok(array(sums))
}

/// Fits least squares, or AODM if given the `sums` of all subsets or a `sampling` of them.
/// `meta` has no rows, and serves only to name the columns in errors.
#[pyfunction]
#[pyo3(signature = (reduced, meta, sums=None, sampling=None))]
pub fn fit_reduced(
    reduced: Reduced,
    meta: TrainingData,
    sums: Option<Vec<f64>>,
    sampling: Option<Subsets>,
) -> PyResult<Record> {
    let (averaging, work) = match (&sums, sampling) {
        (Some(sums), _) => (Averaging::Summed(sums), work(&reduced)),
        (None, Some(subsets)) => (Averaging::Local(subsets), usize::MAX),
        (None, None) => (Averaging::None { nonnegative: &meta.nonnegative }, work(&reduced)),
    };
    fit_record(meta.call()?.run_sized(work, |cx, _| reduced.fit(cx, averaging))?)
}
