use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use super::columns::{Columns, contiguous};
use super::scoring::GroupNumbers;
use super::{Effort, run, run_sized};
use crate::order::{Column, NanPolicy};
use crate::regression::{
    self, BootstrapErrors, Candidates, Design, Fit, Method, Plane, Resampling, Subset, Subsets,
    SweepPoint,
};
use crate::runtime::Context;

pub type Floats<'py> = Bound<'py, PyArray1<f64>>;
type Flags<'py> = Bound<'py, PyArray1<bool>>;

/// The coefficients, intercept, inliers, omitted rows, inclusion and standard errors.
pub type Fitted<'py> = (Floats<'py>, f64, Flags<'py>, usize, Floats<'py>, Option<Floats<'py>>);

/// From None for all subsets, or the fields of a sampling.
impl FromPyObject<'_, '_> for Subsets {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let sampling: Option<_> = value.extract()?;
        Ok(sampling.map_or(Self::All, |(count, seed, may_stop)| Self::Sampled {
            count,
            seed,
            may_stop,
        }))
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

/// From the method's name, its alpha, and its subsets.
impl FromPyObject<'_, '_> for Method {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let (name, alpha, subsets): (PyBackedStr, _, _) = value.extract()?;
        match &*name {
            "ols" => Ok(Self::Ols),
            "odm" => Ok(Self::Odm { alpha }),
            "aodm" => Ok(Self::Aodm { alpha, subsets }),
            "robust" => Ok(Self::Robust { subsets }),
            _ => Err(PyValueError::new_err("no such method")),
        }
    }
}

/// The features, the target, the weights or None, and the groups or None.
pub type Arguments<'py> =
    (Bound<'py, PyAny>, Bound<'py, PyAny>, Option<Bound<'py, PyAny>>, Option<GroupNumbers<'py>>);

pub struct Data<'a> {
    columns: Columns<'a>,
    variables: usize,
    groups: Option<&'a [u32]>,
    nan_policy: NanPolicy,
}

impl<'a> Data<'a> {
    pub fn new(
        (features, target, weights, groups): &'a Arguments,
        nan_policy: NanPolicy,
    ) -> PyResult<Self> {
        let mut columns = columns_of(features, target)?;
        let variables = columns.len();
        weights.as_ref().map(|weights| columns.add(weights)).transpose()?;
        let numbers = |(numbers, _): &'a GroupNumbers| {
            contiguous(numbers.as_borrowed(), b'u', columns[variables - 1].len())
        };
        let groups = groups.as_ref().map(numbers).transpose()?;
        Ok(Self { columns, variables, groups, nan_policy })
    }

    /// The variables, and the weights.
    pub fn split(&self) -> (&[Column<'_>], Option<&Column<'_>>) {
        (&self.columns[..self.variables], self.columns.get(self.variables))
    }

    fn design(&self, cx: &Context) -> crate::Result<Design<'_>> {
        let (variables, weights) = self.split();
        Ok(Design {
            groups: self.groups,
            ..Design::weighted(cx, variables, weights, self.nan_policy)?
        })
    }

    pub fn work(&self, method: Method) -> usize {
        match method {
            Method::Ols => work(&self.columns, 1, None),
            Method::Odm { .. } => work(&self.columns, 2, None),
            Method::Aodm { subsets, .. } => work(&self.columns, 2, Some(subsets)),
            Method::Robust { subsets } => work(&self.columns, 16, Some(subsets)),
        }
    }
}

#[pyfunction]
#[pyo3(signature = (data, method, nan_policy, watcher, /))]
pub fn fit<'py>(
    py: Python<'py>,
    data: Arguments,
    method: Method,
    nan_policy: NanPolicy,
    watcher: Option<Py<PyAny>>,
) -> PyResult<Fitted<'py>> {
    let data = Data::new(&data, nan_policy)?;
    let fit = run_sized(py, data.work(method), watcher, |cx| method.fit(cx, data.design(cx)?))?;
    Ok(fitted(py, fit))
}

pub fn fitted(py: Python, fit: Fit) -> Fitted {
    (
        fit.plane.coefficients.into_pyarray(py),
        fit.plane.intercept,
        fit.inliers.into_pyarray(py),
        fit.omitted,
        fit.inclusion.into_pyarray(py),
        fit.standard_errors.map(|errors| errors.into_pyarray(py)),
    )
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
    coefficients: &Bound<PyAny>,
    intercept: f64,
    nan_policy: NanPolicy,
) -> PyResult<Floats<'py>> {
    let (mut columns, slopes) = (Columns::default(), Columns::objectives(coefficients, &[])?);
    let coefficients: Vec<_> = (0..slopes[0].len()).map(|at| slopes[0].value(at)).collect();
    if columns.add(features)? != coefficients.len() {
        return Err(PyValueError::new_err("expected a coefficient for each feature"));
    }
    let (py, plane) = (features.py(), Plane { coefficients, intercept });
    let work = columns.len() * columns[0].len() / 16;
    let values = run_sized(py, work, None, |cx| plane.predict(cx, &columns, nan_policy))?;
    Ok(values.into_pyarray(py))
}

/// The one feature of `data` holds the predictions.
#[pyfunction]
#[pyo3(signature = (data, alpha, /))]
pub fn odm_inliers<'py>(py: Python<'py>, data: Arguments, alpha: f64) -> PyResult<Flags<'py>> {
    let data = Data::new(&data, NanPolicy::Raise)?;
    let job = |cx: &Context| regression::odm_inliers(&data.design(cx)?, alpha);
    Ok(run(py, &data.columns, Effort::Light, job)?.into_pyarray(py))
}

#[pyfunction]
#[pyo3(signature = (data, seed, nan_policy, /))]
pub fn row_digests<'py>(
    py: Python<'py>,
    data: Arguments,
    seed: u64,
    nan_policy: NanPolicy,
) -> PyResult<Bound<'py, PyArray1<u64>>> {
    let data = Data::new(&data, nan_policy)?;
    let job = |cx: &Context| regression::row_digests(cx, &data.design(cx)?, seed);
    Ok(run_sized(py, data.work(Method::Ols), None, job)?.into_pyarray(py))
}

/// Gives the standard errors, the intervals' reach in those, and the count of resamples fitted.
#[pyfunction]
#[pyo3(signature = (data, method, groups, how, nan_policy, watcher, /))]
pub fn bootstrap<'py>(
    py: Python<'py>,
    data: Arguments,
    method: Method,
    groups: GroupNumbers,
    how: (usize, u64, f64),
    nan_policy: NanPolicy,
    watcher: Option<Py<PyAny>>,
) -> PyResult<(Floats<'py>, f64, usize)> {
    let (data, (resamples, seed, confidence)) = (Data::new(&data, nan_policy)?, how);
    let numbers = contiguous(groups.0.as_borrowed(), b'u', data.columns[0].len())?;
    let how = Resampling { groups: numbers, count: groups.1, resamples, seed, confidence };
    let work = (data.work(method) + 100).saturating_mul(resamples);
    let job = |cx: &Context| regression::bootstrap(cx, &data.design(cx)?, method, &how);
    let BootstrapErrors { standard_errors, reach, fitted } = run_sized(py, work, watcher, job)?;
    Ok((standard_errors.into_pyarray(py), reach, fitted))
}

/// A subset's counters, the share of the squares that it leaves, and whether it is surely the best.
type Chosen = (Vec<usize>, f64, bool);

/// `candidates` are the features that are always in, and those of each counter.
#[pyfunction]
#[pyo3(signature = (data, candidates, counts, subsets, nan_policy, watcher, /))]
pub fn select<'py>(
    py: Python<'py>,
    data: Arguments,
    candidates: (Vec<usize>, Vec<Vec<usize>>),
    counts: Vec<usize>,
    subsets: Subsets,
    nan_policy: NanPolicy,
    watcher: Option<Py<PyAny>>,
) -> PyResult<(Vec<Chosen>, Flags<'py>)> {
    let data = Data::new(&data, nan_policy)?;
    let candidates = Candidates { fixed: candidates.0, counters: candidates.1 };
    let search = (1 << candidates.counters.len().min(24)) / 16;
    let work = data.work(Method::Robust { subsets }).saturating_add(search);
    let (subsets, inliers) = run_sized(py, work, watcher, |cx| {
        regression::select(cx, &data.design(cx)?, &candidates, &counts, subsets)
    })?;
    let chosen = |each: Subset| (each.counters, each.unexplained, each.is_exact);
    Ok((subsets.into_iter().map(chosen).collect(), inliers.into_pyarray(py)))
}
