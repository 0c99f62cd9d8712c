use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::metrics::{self, Metric, RankedGroups, Ties};
use crate::order::{Column, NanPolicy};
use crate::python::input::{Columns, GroupNumbers};
use crate::python::records::{Array, array, caveat_name};
use crate::python::{Call, Effort};

fn effort_of(metric: Metric) -> Effort {
    if metric == Metric::WeightedTau { Effort::Heavy } else { Effort::Light }
}

/// Returns the metric of each estimate, paired with its caveat. Only a weighted one has `weights`.
#[pyfunction]
pub fn measure(
    metric: Metric,
    actual: Columns,
    estimates: Columns,
    weights: Option<Columns>,
    ties: Ties,
    nan_policy: NanPolicy,
) -> PyResult<Vec<(f64, Option<&'static str>)>> {
    let call = Call::new([&actual].into_iter().chain(&weights).chain([&estimates]))?;
    let first = 1 + usize::from(weights.is_some());
    let values = call.run(effort_of(metric), |cx, columns| {
        metrics::measure(cx, metric, &columns[..first], &columns[first..], ties, nan_policy)
    })?;
    Ok(values.into_iter().map(|(value, caveat)| (value, caveat_name(caveat))).collect())
}

/// Actual values that are ranked once within their groups, to score many estimates.
#[pyclass(frozen, module = "fidcore._core")]
pub struct PreparedGroups(Metric, RankedGroups);

#[pymethods]
impl PreparedGroups {
    #[new]
    fn new(
        metric: Metric,
        actual: Columns,
        weights: Option<Columns>,
        groups: Option<GroupNumbers>,
        nan_policy: NanPolicy,
    ) -> PyResult<Self> {
        let call = Call::new([&actual].into_iter().chain(&weights))?;
        let groups = GroupNumbers::or_whole(&groups)?.0;
        let rank =
            |cx: &_, columns: &[Column]| RankedGroups::new(cx, metric, columns, groups, nan_policy);
        Ok(Self(metric, call.run(Effort::Light, rank)?))
    }

    /// `actual` must be the column that was prepared.
    fn means(
        &self,
        actual: Columns,
        estimates: Columns,
        ties: Ties,
        nan_policy: NanPolicy,
    ) -> PyResult<Vec<f64>> {
        Call::new([&actual, &estimates])?.run(effort_of(self.0), |cx, columns| {
            self.1.means(cx, &columns[0], &columns[1..], ties, nan_policy)
        })
    }
}

/// Returns the values of an unweighted metric, and the number of rows behind each.
#[pyfunction]
pub fn metric_matrix(
    metric: Metric,
    columns: Columns,
    ties: Ties,
    nan_policy: NanPolicy,
) -> PyResult<(Array<f64>, Array<i64>)> {
    let call = Call::new([&columns])?;
    let work = call.values().saturating_mul(1 + columns.width / 8);
    let (values, rows) =
        call.run_sized(work, |cx, all| metrics::matrix(cx, metric, all, ties, nan_policy))?;
    Ok((array(values), array(rows)))
}

/// Returns each estimate's error, in percent of its actual value.
#[pyfunction]
pub fn percent_errors(
    actual: PyReadonlyArray1<f64>,
    estimated: PyReadonlyArray1<f64>,
) -> PyResult<Array<f64>> {
    let pairs = actual.as_slice()?.iter().zip(estimated.as_slice()?);
    let errors = pairs.map(|(&actual, &estimate)| metrics::percent_error(actual, estimate));
    Ok(array(crate::runtime::buffer::collect(errors)?))
}
