//! The steps of a fit on a cluster. What passes between them is plain data, which Dask can send.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::wire::{Bytes, from_bytes, to_bytes};
use crate::distributed::{Averaging, Reduced};
use crate::linalg::Matrix;
use crate::python::Call;
use crate::python::input::Columns;
use crate::python::records::{Array, Record};
use crate::python::regression::fit::{TrainingData, fit_record};
use crate::regression::{Band, Factor, Method, Plane, Subsets};
use crate::runtime::buffer;

/// The rows that were kept, usable and omitted; `largest` and `heaviest`; and the factor's weight,
/// means and root.
type Packed<'py> = ((usize, usize, usize), Vec<f64>, f64, f64, Vec<f64>, Bytes<'py>);
/// A plane's coefficients and intercept, and the limit.
type PackedBand = (Vec<f64>, f64, f64);

fn pack(py: Python, reduced: Reduced) -> PyResult<Packed> {
    let Reduced { factor, largest, heaviest, usable, omitted } = reduced;
    let size = largest.len();
    let root = buffer::collect((0..size * size).map(|at| factor.root[at / size][at % size]))?;
    let counts = (factor.samples, usable, omitted);
    Ok((counts, largest, heaviest, factor.weight, factor.means, to_bytes(py, &root)?))
}

fn unpack(sent: Packed) -> PyResult<Reduced> {
    let ((samples, usable, omitted), largest, heaviest, weight, means, root) = sent;
    let (size, root) = (largest.len(), from_bytes(&root)?);
    let root = Matrix::from_fn(size, size, |row, column| root[row * size + column])?;
    Ok(Reduced {
        factor: Factor { samples, weight, means, root },
        largest,
        heaviest,
        usable,
        omitted,
    })
}

fn pack_band(Band { plane, limit }: Band) -> PackedBand {
    (plane.coefficients, plane.intercept, limit)
}

/// That of solving it, or of merging it with another.
fn work(reduced: &Reduced) -> usize {
    reduced.largest.len().pow(3) / 64
}

/// `within` has the `largest` of the whole table, and the bands that a kept row must lie in.
#[pyfunction]
pub fn reduce_rows<'py>(
    py: Python<'py>,
    data: TrainingData<'py>,
    within: Option<(Vec<f64>, Vec<PackedBand>)>,
) -> PyResult<Packed<'py>> {
    let (call, count) = (data.call(py)?, data.variables());
    let work = data.work(Method::Ols, call.rows());
    let band =
        |(coefficients, intercept, limit)| Band { plane: Plane { coefficients, intercept }, limit };
    let within = within.map(|(largest, bands)| (largest, bands.into_iter().map(band).collect()));
    pack(
        py,
        call.run_sized(work, |cx, all| Reduced::new(cx, (&all[..count], all.get(count)), within))?,
    )
}

#[pyfunction]
pub fn merge_reduced<'py>(py: Python<'py>, first: Packed, second: Packed) -> PyResult<Packed<'py>> {
    let (first, second) = (unpack(first)?, unpack(second)?);
    pack(py, Call::new(py, [])?.run_sized(work(&first), |cx, _| first.merge(cx, second))?)
}

#[pyfunction]
pub fn odm_band(py: Python, reduced: Packed, alpha: f64) -> PyResult<PackedBand> {
    let reduced = unpack(reduced)?;
    Call::new(py, [])?.run_sized(work(&reduced), |cx, _| reduced.cut(cx, alpha)).map(pack_band)
}

#[pyfunction]
pub fn exact_band(py: Python, reduced: Packed) -> PyResult<Option<PackedBand>> {
    let reduced = unpack(reduced)?;
    Ok(Call::new(py, [])?.run_sized(work(&reduced), |cx, _| reduced.exact_band(cx))?.map(pack_band))
}

#[pyfunction]
pub fn subset_sums<'py>(
    py: Python<'py>,
    reduced: Packed,
    range: u64,
    bits: usize,
) -> PyResult<Array<'py, f64>> {
    let reduced = unpack(reduced)?;
    let sums =
        Call::new(py, [])?.run_sized(usize::MAX, |cx, _| reduced.subset_sums(cx, range, bits))?;
    Ok(sums.into_pyarray(py))
}

#[pyfunction]
pub fn fit_reduced<'py>(
    py: Python<'py>,
    reduced: Packed,
    variables: Columns<'py>,
) -> PyResult<Record<'py>> {
    finish(py, reduced, variables, Averaging::None)
}

/// AODM, from the `sums` of all subsets.
#[pyfunction]
pub fn average_reduced<'py>(
    py: Python<'py>,
    reduced: Packed,
    variables: Columns<'py>,
    sums: Vec<f64>,
) -> PyResult<Record<'py>> {
    finish(py, reduced, variables, Averaging::Summed(&sums))
}

#[pyfunction]
pub fn sample_reduced<'py>(
    py: Python<'py>,
    reduced: Packed,
    variables: Columns<'py>,
    sampling: Subsets,
) -> PyResult<Record<'py>> {
    finish(py, reduced, variables, Averaging::Here(sampling))
}

/// `variables` has no rows. It names the features and the target in errors.
fn finish<'py>(
    py: Python<'py>,
    reduced: Packed,
    variables: Columns<'py>,
    averaging: Averaging,
) -> PyResult<Record<'py>> {
    let reduced = unpack(reduced)?;
    let work = if let Averaging::Here(_) = averaging { usize::MAX } else { work(&reduced) };
    fit_record(
        py,
        Call::new(py, [&variables])?.run_sized(work, |cx, _| reduced.fit(cx, averaging))?,
    )
}
