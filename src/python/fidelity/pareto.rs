use pyo3::prelude::*;

use crate::order::NanPolicy;
use crate::pareto::Falloff;
use crate::python::input::{Columns, GroupNumbers, Outcomes};
use crate::python::records::{Array, array};
use crate::python::{Call, Effort};
use crate::scoring::{Geometry, front_by_group, layers_by_group};

/// Returns whether each point is on the front of its group.
#[pyfunction]
#[pyo3(signature = (points, maximized, nan_policy, outcomes, groups=None))]
pub fn front(
    points: Columns,
    maximized: Vec<usize>,
    nan_policy: NanPolicy,
    outcomes: Outcomes,
    groups: Option<GroupNumbers>,
) -> PyResult<Array<bool>> {
    let call = Call::new([&points])?.descending(&maximized);
    let admission = outcomes.admission(nan_policy, call.rows())?;
    let groups = GroupNumbers::or_whole(&groups)?;
    Ok(array(call.run(Effort::Light, |cx, all| front_by_group(cx, all, groups, admission))?))
}

/// Returns each point's layer in its group.
#[pyfunction]
#[pyo3(signature = (points, maximized, nan_policy, outcomes, groups=None))]
pub fn layers(
    points: Columns,
    maximized: Vec<usize>,
    nan_policy: NanPolicy,
    outcomes: Outcomes,
    groups: Option<GroupNumbers>,
) -> PyResult<Array<i64>> {
    let call = Call::new([&points])?.descending(&maximized);
    let admission = outcomes.admission(nan_policy, call.rows())?;
    let groups = GroupNumbers::or_whole(&groups)?;
    Ok(array(call.run(Effort::Heavy, |cx, all| layers_by_group(cx, all, groups, admission))?))
}

/// Returns each point's distance from the front, or its weight if there is a `falloff`.
#[pyfunction]
pub fn distances(
    points: Columns,
    maximized: Vec<usize>,
    nan_policy: NanPolicy,
    outcomes: Outcomes,
    falloff: Option<Falloff>,
) -> PyResult<Array<f64>> {
    let call = Call::new([&points])?.descending(&maximized);
    let admission = outcomes.admission(nan_policy, call.rows())?;
    let values = call.run(Effort::Heavy, |cx, columns| {
        let Geometry { members, mut distances, .. } = Geometry::of_table(cx, columns, admission)?;
        falloff.map(|falloff| falloff.apply(cx, &mut distances)).transpose()?;
        members.rows.spread(distances, members.total, f64::NAN)
    })?;
    Ok(array(values))
}
