use numpy::PyUntypedArray;
use pyo3::prelude::*;

use crate::order::NanPolicy;
use crate::python::Call;
use crate::python::input::{Columns, GroupNumbers, contiguous, from_attributes};
use crate::python::records::{Array, Record, array, record, record_of_lists};
use crate::regression::{
    self, Calibration, Candidates, Design, Extent, Fit, HeldOut, Method, Resampling, Subsets,
};
use crate::runtime::Context;

from_attributes! {
    /// A Python `TrainingData`.
    pub struct TrainingData<'py> {
        features: Columns<'py>,
        target: Columns<'py>,
        weights: Option<Columns<'py>>,
        groups: Option<GroupNumbers<'py>>,
        nan_policy: NanPolicy,
        pub nonnegative: Vec<bool>,
    }
}

impl<'py> TrainingData<'py> {
    /// The number of features, plus one for the target. Any weights follow those columns.
    pub fn variables(&self) -> usize {
        self.features.width + 1
    }

    pub fn call(&self) -> PyResult<Call<'_, 'py>> {
        Call::new([&self.features, &self.target].into_iter().chain(&self.weights))
    }

    /// Runs `job` on the design matrix. `work` gives the job's work for a number of rows.
    fn run<T: Send>(
        &self,
        progress: Option<Py<PyAny>>,
        work: impl Fn(usize) -> usize,
        job: impl FnOnce(&Context, Design) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let call = self.call()?.reporting_to(progress);
        let (count, nan_policy, work) = (self.variables(), self.nan_policy, work(call.rows()));
        let nonnegative = &self.nonnegative[..];
        let groups = self.groups.as_ref().map(GroupNumbers::read).transpose()?;
        call.run_sized(work, |cx, columns| {
            let design = Design::weighted(cx, &columns[..count], columns.get(count), nan_policy)?;
            let groups = groups.map(|(numbers, _)| numbers);
            job(cx, Design { groups, nonnegative, ..design })
        })
    }

    /// About how much work it is to fit `method` on so many rows, in the units of `Effort`.
    pub fn work(&self, method: Method, rows: usize) -> usize {
        let (passes, subsets) = match method {
            Method::Ols => (1.0, None),
            Method::Odm { .. } => (2.0, None),
            Method::Aodm { subsets, .. } => (2.0, Some(subsets)),
            Method::Robust { subsets } => (16.0, Some(subsets)),
        };
        let width = self.variables() as f64;
        let averaging = match subsets {
            None => 0.0,
            Some(Subsets::All) => width.exp2() / 16.0,
            Some(Subsets::Sampled { count, .. }) => count as f64 * width,
        };
        (passes * (rows as f64 + width) * width * (width + 32.0) / 512.0 + averaging) as usize
    }
}

/// Returns the fit, the `extent` of its rows, and a calibration if the method gives one.
#[pyfunction]
pub fn fit(
    data: TrainingData,
    method: Method,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Record, Record, Option<Record>)> {
    let job = |cx: &Context, design: Design| {
        let fit = method.fit(cx, design.try_clone()?)?;
        let is_kept = |sample| fit.inliers[design.rows.row(sample)];
        let calibrate = |held_out| Calibration::new(cx, &design, held_out, is_kept);
        let (calibration, extent) = cx.join(
            design.rows.count() * design.columns.len(),
            || fit.held_out.as_ref().map(calibrate).transpose(),
            || Extent::new(cx, &design, is_kept),
        )?;
        Ok((calibration, extent, fit))
    };
    let (calibration, extent, fit) = data.run(progress, |rows| data.work(method, rows), job)?;
    Ok((fit_record(fit)?, extent_record(extent)?, calibration.map(calibration_record).transpose()?))
}

/// Returns only the coefficients and the intercept.
#[pyfunction]
pub fn fit_plane(
    data: TrainingData,
    method: Method,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Vec<f64>, f64)> {
    let work = |rows| data.work(method, rows);
    let plane = data.run(progress, work, |cx, design| method.fit(cx, design))?.plane;
    Ok((plane.coefficients, plane.intercept))
}

/// The features of `data` are each split's held-out predictions, and its groups were held out.
#[pyfunction]
pub fn calibrate(data: TrainingData, inliers: Bound<PyUntypedArray>) -> PyResult<Record> {
    let inliers: &[u8] = contiguous(&inliers, b'b', data.call()?.rows())?;
    let job = |cx: &Context, design: Design| {
        let held_out = HeldOut::from_predictions(&design)?;
        Calibration::new(cx, &design, &held_out, |sample| inliers[design.rows.row(sample)] != 0)
    };
    calibration_record(data.run(None, |rows| rows * data.variables(), job)?)
}

fn calibration_record(found: Calibration) -> PyResult<Record> {
    record! {
        levels: regression::LEVELS,
        quantiles: found.quantiles,
        is_relative: found.is_relative,
        workloads: found.workloads,
        is_pseudo: found.is_pseudo,
        error_of_all_rows: found.error_of_all_rows,
        error_of_kept_rows: found.error_of_kept_rows,
    }
}

pub fn fit_record(fit: Fit) -> PyResult<Record> {
    record! {
        coef: array(fit.plane.coefficients),
        intercept: fit.plane.intercept,
        inliers: array(fit.inliers),
        omitted: fit.omitted,
        inclusion: array(fit.inclusion),
        standard_error: fit.standard_errors.map(array),
    }
}

pub fn extent_record(Extent { lows, highs, digest }: Extent) -> PyResult<Record> {
    record! { lows, highs, digest }
}

/// Fits on `data` at each alpha, and scores on `test`, which has as many features.
#[pyfunction]
pub fn alpha_sweep(
    data: TrainingData,
    test: TrainingData,
    alphas: Vec<f64>,
    subsets: Subsets,
) -> PyResult<Record> {
    let call = Call::new([&data.features, &data.target, &test.features, &test.target])?;
    let one_fit = data.work(Method::Aodm { alpha: None, subsets }, call.rows());
    let work = one_fit.saturating_mul(2 * alphas.len()).max(call.values());
    let (count, nan_policy) = (data.variables(), data.nan_policy);
    let points = call.run_sized(work, |cx, columns| {
        let design = Design::new(cx, &columns[..count], nan_policy)?;
        let test = Design::new(cx, &columns[count..], nan_policy)?;
        regression::alpha_sweep(cx, &design, test, &alphas, subsets)
    })?;
    record_of_lists!(points, |point| {
        ols: point.0[0],
        odm: point.0[1],
        aodm: point.0[2],
        kept: point.1,
    })
}

/// Makes ODM's cut around any model, whose predictions are the one feature of `data`.
#[pyfunction]
pub fn odm_inliers(data: TrainingData, alpha: f64) -> PyResult<Array<bool>> {
    let job = |_: &Context, design: Design| regression::odm_inliers(&design, alpha);
    Ok(array(data.run(None, |rows| 2 * rows, job)?))
}

#[pyfunction]
pub fn row_digests(data: TrainingData, seed: u64) -> PyResult<Array<u64>> {
    let job = |cx: &Context, design: Design| regression::row_digests(cx, &design, seed);
    Ok(array(data.run(None, |rows| data.work(Method::Ols, rows), job)?))
}

/// A Python `Bootstrap`.
#[derive(FromPyObject)]
pub struct Bootstrap {
    resamples: usize,
    seed: u64,
    confidence: f64,
}

/// Refits `method` on resamples of whole `units`.
#[pyfunction]
pub fn bootstrap(
    data: TrainingData,
    method: Method,
    units: GroupNumbers,
    settings: Bootstrap,
    progress: Option<Py<PyAny>>,
) -> PyResult<Record> {
    let (Bootstrap { resamples, seed, confidence }, (groups, count)) = (settings, units.read()?);
    let how = Resampling { groups, count, resamples, seed, confidence };
    let work = |rows| (data.work(method, rows) + 100).saturating_mul(resamples);
    let job = |cx: &Context, design: Design| regression::bootstrap(cx, &design, method, &how);
    let found = data.run(progress, work, job)?;
    record! {
        standard_error: array(found.standard_errors),
        t_quantile: found.reach,
        resamples: found.fitted,
    }
}

/// Finds the best subset of each size in `counts`. The `fixed` features are in every subset, and
/// each of `counters` lists the features that it brings.
#[pyfunction]
pub fn select(
    data: TrainingData,
    fixed: Vec<usize>,
    counters: Vec<Vec<usize>>,
    counts: Vec<usize>,
    subsets: Subsets,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Record, Array<bool>)> {
    let search = (1 << counters.len().min(24)) / 16;
    let work = |rows| data.work(Method::Robust { subsets }, rows).saturating_add(search);
    let candidates = Candidates { fixed, counters };
    let (found, inliers) = data.run(progress, work, |cx, design| {
        regression::select(cx, &design, &candidates, &counts, subsets)
    })?;
    let best = record_of_lists!(found, |subset| {
        counters: &subset.counters,
        unexplained: subset.unexplained,
        exact: subset.is_exact,
    });
    Ok((best?, array(inliers)))
}
