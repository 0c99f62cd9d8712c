use numpy::{IntoPyArray, PyArray1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::columns::{Columns, contiguous};
use super::regression::Floats;
use super::run_sized;
use super::scoring::GroupNumbers;
use crate::order::{Column, NanPolicy};
use crate::regression::{self, GroupErrors};
use crate::runtime::{Context, buffer};

/// The target, the predictions, and a bool for each row that says if it is an inlier.
type Judged<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyUntypedArray>);
type Summary<'py> = (Vec<usize>, Bound<'py, PyArray1<i64>>, Floats<'py>, Floats<'py>, Floats<'py>);

fn run_on<T: Send>(
    (target, predicted, inliers): &Judged,
    job: impl FnOnce(&Context, &[Column; 2], &[u8]) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let mut columns = Columns::default();
    columns.add(target)?;
    columns.add(predicted)?;
    let both = columns[..].try_into().map_err(|_| PyValueError::new_err("expected 2 columns"))?;
    let flags = contiguous(inliers.as_borrowed(), b'b', inliers.len())?;
    run_sized(target.py(), flags.len() / 8, None, |cx| job(cx, both, flags))
}

#[pyfunction]
#[pyo3(signature = (judged, nan_policy, /))]
pub fn inlier_error(judged: Judged, nan_policy: NanPolicy) -> PyResult<f64> {
    run_on(&judged, |cx, columns, flags| regression::inlier_error(cx, columns, flags, nan_policy))
}

/// The groups' numbers, and the other fields of Python's `GroupSummary`.
#[pyfunction]
#[pyo3(signature = (judged, groups, nan_policy, /))]
pub fn group_errors<'py>(
    judged: Judged<'py>,
    groups: GroupNumbers,
    nan_policy: NanPolicy,
) -> PyResult<Summary<'py>> {
    let groups = (contiguous(groups.0.as_borrowed(), b'u', judged.2.len())?, groups.1);
    let found = run_on(&judged, |cx, columns, flags| {
        regression::group_errors(cx, columns, flags, groups, nan_policy)
    })?;
    let py = judged.0.py();
    let floats = |field: fn(&GroupErrors) -> f64| {
        PyResult::Ok(buffer::collect(found.iter().map(field))?.into_pyarray(py))
    };
    Ok((
        buffer::collect(found.iter().map(|each| each.group))?,
        buffer::collect(found.iter().map(|each| each.rows as i64))?.into_pyarray(py),
        floats(|each| each.set_aside)?,
        floats(|each| each.mean_error)?,
        floats(|each| each.error_of_all_rows)?,
    ))
}
