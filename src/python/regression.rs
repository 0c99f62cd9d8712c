use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::columns::Columns;
use super::{Effort, run, run_sized};
use crate::order::NanPolicy;
use crate::regression::{self, Design, Plane, Subsets, SweepPoint};

type Floats<'py> = Bound<'py, PyArray1<f64>>;

/// The coefficients, intercept, inliers, omitted rows, inclusion and standard errors.
type Fitted<'py> =
    (Floats<'py>, f64, Bound<'py, PyArray1<bool>>, usize, Floats<'py>, Option<Floats<'py>>);

/// From None for all subsets, or the count of samples and their seed.
impl FromPyObject<'_, '_> for Subsets {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let sampling: Option<_> = value.extract()?;
        Ok(sampling.map_or(Self::All, |(count, seed)| Self::Sampled { count, seed }))
    }
}

fn columns_of<'a>(features: &'a Bound<PyAny>, target: &'a Bound<PyAny>) -> PyResult<Columns<'a>> {
    let mut columns = Columns::default();
    columns.add(features)?;
    columns.add(target)?;
    Ok(columns)
}

/// The work of `passes` over the rows, and of any averaging, in the units of [`run_sized`].
fn work(columns: &Columns, passes: usize, subsets: Option<Subsets>) -> usize {
    let (rows, width) = (columns[0].len() as f64, columns.len() as f64);
    let averaging = match subsets {
        None => 0.0,
        Some(Subsets::All) => width.exp2() / 16.0,
        Some(Subsets::Sampled { count, .. }) => count as f64 * width,
    };
    (passes as f64 * (rows + width) * width * (width + 32.0) / 512.0 + averaging) as usize
}

#[pyfunction]
#[pyo3(signature = (method, features, target, alpha, subsets, nan_policy, watcher, /))]
pub fn fit<'py>(
    method: &str,
    features: &Bound<'py, PyAny>,
    target: &Bound<PyAny>,
    alpha: Option<f64>,
    subsets: Subsets,
    nan_policy: NanPolicy,
    watcher: Option<Py<PyAny>>,
) -> PyResult<Fitted<'py>> {
    let (py, columns) = (features.py(), columns_of(features, target)?);
    let work = match method {
        "ols" => work(&columns, 1, None),
        "odm" => work(&columns, 2, None),
        "aodm" => work(&columns, 2, Some(subsets)),
        "robust" => work(&columns, 16, Some(subsets)),
        _ => return Err(PyValueError::new_err("no such method")),
    };
    let fit = run_sized(py, work, watcher, |cx| {
        let design = Design::new(cx, &columns, nan_policy)?;
        match method {
            "ols" => regression::fit_ols(cx, &design),
            "odm" => regression::fit_odm(cx, &design, alpha),
            "aodm" => regression::fit_aodm(cx, &design, alpha, subsets),
            _ => regression::fit_robust(cx, design, subsets),
        }
    })?;
    Ok((
        fit.plane.coefficients.into_pyarray(py),
        fit.plane.intercept,
        fit.inliers.into_pyarray(py),
        fit.omitted,
        fit.inclusion.into_pyarray(py),
        fit.standard_errors.map(|errors| errors.into_pyarray(py)),
    ))
}

/// `test` holds the features and the target of the rows to score.
#[pyfunction]
#[pyo3(signature = (features, target, test, alphas, subsets, nan_policy, /))]
pub fn alpha_sweep(
    features: &Bound<PyAny>,
    target: &Bound<PyAny>,
    test: (Bound<PyAny>, Bound<PyAny>),
    alphas: Vec<f64>,
    subsets: Subsets,
    nan_policy: NanPolicy,
) -> PyResult<Vec<SweepPoint>> {
    let mut columns = columns_of(features, target)?;
    let width = columns.len();
    let work = work(&columns, 4, Some(subsets)).saturating_mul(alphas.len());
    columns.add(&test.0)?;
    if columns.add(&test.1)? != 2 * width {
        return Err(PyValueError::new_err("expected as many features to test as to train"));
    }
    run_sized(features.py(), work.max(columns[width].len() * width), None, |cx| {
        let design = Design::new(cx, &columns[..width], nan_policy)?;
        let test = Design::new(cx, &columns[width..], nan_policy)?;
        regression::alpha_sweep(cx, &design, test, &alphas, subsets)
    })
}

#[pyfunction]
#[pyo3(signature = (features, coefficients, intercept, nan_policy, /))]
pub fn predict<'py>(
    features: &Bound<'py, PyAny>,
    coefficients: Vec<f64>,
    intercept: f64,
    nan_policy: NanPolicy,
) -> PyResult<Floats<'py>> {
    let mut columns = Columns::default();
    if columns.add(features)? != coefficients.len() {
        return Err(PyValueError::new_err("expected a coefficient for each feature"));
    }
    let (py, plane) = (features.py(), Plane { coefficients, intercept });
    let work = columns.len() * columns[0].len() / 16;
    let values = run_sized(py, work, None, |cx| plane.predict(cx, &columns, nan_policy))?;
    Ok(values.into_pyarray(py))
}

#[pyfunction]
#[pyo3(signature = (target, predicted, inliers, nan_policy, /))]
pub fn inlier_error(
    target: &Bound<PyAny>,
    predicted: &Bound<PyAny>,
    inliers: &Bound<PyAny>,
    nan_policy: NanPolicy,
) -> PyResult<f64> {
    let mut columns = columns_of(target, predicted)?;
    columns.add(inliers)?;
    let three = columns[..].try_into().map_err(|_| PyValueError::new_err("expected 3 columns"))?;
    run(target.py(), &columns, Effort::Light, |cx| regression::inlier_error(cx, three, nan_policy))
}

#[pyfunction]
#[pyo3(signature = (predicted, target, alpha, /))]
pub fn odm_inliers<'py>(
    predicted: &Bound<'py, PyAny>,
    target: &Bound<PyAny>,
    alpha: f64,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let columns = columns_of(predicted, target)?;
    let inliers = run(predicted.py(), &columns, Effort::Light, |cx| {
        regression::odm_inliers(&Design::new(cx, &columns, NanPolicy::Raise)?, alpha)
    })?;
    Ok(inliers.into_pyarray(predicted.py()))
}

#[pyfunction]
#[pyo3(signature = (features, target, seed, nan_policy, /))]
pub fn row_digests<'py>(
    features: &Bound<'py, PyAny>,
    target: &Bound<PyAny>,
    seed: u64,
    nan_policy: NanPolicy,
) -> PyResult<Bound<'py, PyArray1<u64>>> {
    let (py, columns) = (features.py(), columns_of(features, target)?);
    let digests = run_sized(py, work(&columns, 1, None), None, |cx| {
        regression::row_digests(cx, &Design::new(cx, &columns, nan_policy)?, seed)
    })?;
    Ok(digests.into_pyarray(py))
}
