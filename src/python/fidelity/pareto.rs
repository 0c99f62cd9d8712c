use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::order::{NanPolicy, complete_rows};
use crate::pareto::{self, Falloff};
use crate::python::input::{Columns, GroupNumbers};
use crate::python::records::Array;
use crate::python::{Call, Effort};
use crate::scoring::{Geometry, front_by_group};

/// Returns whether each point is on the front of its group.
#[pyfunction]
#[pyo3(signature = (points, maximized, nan_policy, groups=None))]
pub fn front<'py>(
    py: Python<'py>,
    points: Columns<'py>,
    maximized: Vec<usize>,
    nan_policy: NanPolicy,
    groups: Option<GroupNumbers>,
) -> PyResult<Array<'py, bool>> {
    let call = Call::new(py, [&points])?.descending(&maximized);
    let groups = GroupNumbers::or_whole(&groups)?;
    let mask = call.run(Effort::Light, |cx, all| front_by_group(cx, all, groups, nan_policy))?;
    Ok(mask.into_pyarray(py))
}

#[pyfunction]
pub fn layers<'py>(
    py: Python<'py>,
    points: Columns<'py>,
    maximized: Vec<usize>,
    nan_policy: NanPolicy,
) -> PyResult<Array<'py, i64>> {
    let call = Call::new(py, [&points])?.descending(&maximized);
    let layers = call.run(Effort::Heavy, |cx, columns| {
        let rows = complete_rows(cx, columns, nan_policy)?;
        rows.spread(pareto::layers(cx, &rows.of_each(cx, columns)?)?, columns[0].len(), -1)
    })?;
    Ok(layers.into_pyarray(py))
}

/// Returns each point's distance from the front, or its weight if there is a `falloff`.
#[pyfunction]
pub fn distances<'py>(
    py: Python<'py>,
    points: Columns<'py>,
    maximized: Vec<usize>,
    nan_policy: NanPolicy,
    falloff: Option<Falloff>,
) -> PyResult<Array<'py, f64>> {
    let call = Call::new(py, [&points])?.descending(&maximized);
    let values = call.run(Effort::Heavy, |cx, columns| {
        let Geometry { rows, mut distances, .. } = Geometry::of_table(cx, columns, nan_policy)?;
        falloff.map(|falloff| falloff.apply(cx, &mut distances)).transpose()?;
        rows.spread(distances, columns[0].len(), f64::NAN)
    })?;
    Ok(values.into_pyarray(py))
}
