//! The steps of a fit on a cluster. What passes between them is plain data, which Dask can send.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::wire::{Bytes, from_bytes, to_bytes};
use crate::distributed::{Averaging, Reduced};
use crate::linalg::Matrix;
use crate::order::NanPolicy;
use crate::python::regression::{Arguments, Data, Fitted, Floats, fitted};
use crate::python::run_sized;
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
#[pyo3(signature = (data, within, /))]
pub fn reduce_rows<'py>(
    py: Python<'py>,
    data: Arguments,
    within: Option<(Vec<f64>, Vec<PackedBand>)>,
) -> PyResult<Packed<'py>> {
    let data = Data::new(&data, NanPolicy::Omit)?;
    let band =
        |(coefficients, intercept, limit)| Band { plane: Plane { coefficients, intercept }, limit };
    let within = within.map(|(largest, bands)| (largest, bands.into_iter().map(band).collect()));
    pack(
        py,
        run_sized(py, data.work(Method::Ols), None, |cx| Reduced::new(cx, data.split(), within))?,
    )
}

#[pyfunction]
#[pyo3(signature = (first, second, /))]
pub fn merge_reduced<'py>(py: Python<'py>, first: Packed, second: Packed) -> PyResult<Packed<'py>> {
    let (first, second) = (unpack(first)?, unpack(second)?);
    pack(py, run_sized(py, work(&first), None, |cx| first.merge(cx, second))?)
}

#[pyfunction]
#[pyo3(signature = (reduced, alpha, /))]
pub fn odm_band(py: Python, reduced: Packed, alpha: f64) -> PyResult<PackedBand> {
    let reduced = unpack(reduced)?;
    run_sized(py, work(&reduced), None, |cx| reduced.cut(cx, alpha)).map(pack_band)
}

#[pyfunction]
#[pyo3(signature = (reduced, /))]
pub fn exact_band(py: Python, reduced: Packed) -> PyResult<Option<PackedBand>> {
    let reduced = unpack(reduced)?;
    Ok(run_sized(py, work(&reduced), None, |cx| reduced.exact_band(cx))?.map(pack_band))
}

#[pyfunction]
#[pyo3(signature = (reduced, range, bits, /))]
pub fn subset_sums<'py>(
    py: Python<'py>,
    reduced: Packed,
    range: u64,
    bits: usize,
) -> PyResult<Floats<'py>> {
    let reduced = unpack(reduced)?;
    let sums = run_sized(py, usize::MAX, None, |cx| reduced.subset_sums(cx, range, bits))?;
    Ok(sums.into_pyarray(py))
}

#[pyfunction]
#[pyo3(signature = (reduced, /))]
pub fn fit_reduced<'py>(py: Python<'py>, reduced: Packed) -> PyResult<Fitted<'py>> {
    finish(py, reduced, Averaging::None)
}

/// AODM, from the `sums` of all subsets.
#[pyfunction]
#[pyo3(signature = (reduced, sums, /))]
pub fn average_reduced<'py>(
    py: Python<'py>,
    reduced: Packed,
    sums: Vec<f64>,
) -> PyResult<Fitted<'py>> {
    finish(py, reduced, Averaging::Summed(&sums))
}

#[pyfunction]
#[pyo3(signature = (reduced, sampling, /))]
pub fn sample_reduced<'py>(
    py: Python<'py>,
    reduced: Packed,
    sampling: Subsets,
) -> PyResult<Fitted<'py>> {
    finish(py, reduced, Averaging::Here(sampling))
}

fn finish<'py>(py: Python<'py>, reduced: Packed, averaging: Averaging) -> PyResult<Fitted<'py>> {
    let reduced = unpack(reduced)?;
    let work = if let Averaging::Here(_) = averaging { usize::MAX } else { work(&reduced) };
    Ok(fitted(py, run_sized(py, work, None, |cx| reduced.fit(cx, averaging))?))
}
