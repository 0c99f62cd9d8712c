use pyo3::prelude::*;

use crate::order::{NanPolicy, complete_rows};
use crate::pareto::{self, Falloff};
use crate::python::input::{Columns, GroupNumbers};
use crate::python::records::{Array, array};
use crate::python::{Call, Effort};
use crate::scoring::{Geometry, front_by_group};

/// Returns whether each point is on the front of its group.
#[pyfunction]
#[pyo3(signature = (points, maximized, nan_policy, groups=None))]
pub fn front(
    points: Columns,
    maximized: Vec<usize>,
    nan_policy: NanPolicy,
    groups: Option<GroupNumbers>,
) -> PyResult<Array<bool>> {
    let call = Call::new([&points])?.descending(&maximized);
    let groups = GroupNumbers::or_whole(&groups)?;
    let mask = call.run(Effort::Light, |cx, all| front_by_group(cx, all, groups, nan_policy))?;
    Ok(array(mask))
}

#[pyfunction]
pub fn layers(
    points: Columns,
    maximized: Vec<usize>,
    nan_policy: NanPolicy,
) -> PyResult<Array<i64>> {
    let call = Call::new([&points])?.descending(&maximized);
    let layers = call.run(Effort::Heavy, |cx, columns| {
        let rows = complete_rows(cx, columns, nan_policy)?;
        rows.spread(pareto::layers(cx, &rows.of_each(cx, columns)?)?, columns[0].len(), -1)
    })?;
    Ok(array(layers))
}

/// Returns each point's distance from the front, or its weight if there is a `falloff`.
#[pyfunction]
pub fn distances(
    points: Columns,
    maximized: Vec<usize>,
    nan_policy: NanPolicy,
    falloff: Option<Falloff>,
) -> PyResult<Array<f64>> {
    let call = Call::new([&points])?.descending(&maximized);
    let values = call.run(Effort::Heavy, |cx, columns| {
        let Geometry { rows, mut distances, .. } = Geometry::of_table(cx, columns, nan_policy)?;
        falloff.map(|falloff| falloff.apply(cx, &mut distances)).transpose()?;
        rows.spread(distances, columns[0].len(), f64::NAN)
    })?;
    Ok(array(values))
}
