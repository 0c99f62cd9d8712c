//! Tables in which each group of rows is a design space of its own.

use super::space::measurable;
use super::{Admission, Fidelity, Geometry, Groups, Objective, Space};
use crate::Result;
use crate::metrics::{Estimate, Ties};
use crate::order::{Column, Rows, check_lengths};
use crate::pareto::{Falloff, Front, layers};
use crate::runtime::{Context, buffer};

/// Scores each estimate against the first objective, separately in each group.
pub fn score_by_group(
    cx: &Context,
    objectives: &[Column],
    estimates: &[Column],
    groups: Groups,
    (falloff, ties, admission): (Falloff, Ties, Admission),
) -> Result<Vec<Vec<Fidelity>>> {
    let objective = Objective::new(&objectives[0], None);
    map_spaces(cx, (objectives, estimates), groups, admission, |geometry, estimates| {
        let space = Space::new(cx, &geometry, falloff)?;
        drop(geometry);
        space.score(cx, &objective, estimates, ties)
    })
}

/// Validates the columns, then calls `task` with each group's geometry and the estimates.
pub fn map_spaces<T: Send>(
    cx: &Context,
    (objectives, estimates): (&[Column], &[Column]),
    groups: Groups,
    admission: Admission,
    task: impl Fn(Geometry, &[Estimate]) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    check_lengths(estimates, objectives[0].len())?;
    let table = measurable(cx, objectives, admission)?;
    let estimates = Estimate::check_each(cx, estimates, admission.policy)?;
    groups.map(cx, table, |members| task(Geometry::new(cx, objectives, members)?, &estimates))
}

/// Returns whether each row is on the Pareto front of its group.
pub fn front_by_group(
    cx: &Context,
    objectives: &[Column],
    groups: Groups,
    admission: Admission,
) -> Result<Vec<bool>> {
    by_row(cx, objectives, groups, admission, false, |points| Ok(Front::new(cx, points)?.mask))
}

/// Returns each row's Pareto layer in its group, or -1 if it is not a working design.
pub fn layers_by_group(
    cx: &Context,
    objectives: &[Column],
    groups: Groups,
    admission: Admission,
) -> Result<Vec<i64>> {
    by_row(cx, objectives, groups, admission, -1, |points| {
        let layers = layers(cx, points)?;
        cx.tabulate(layers.len(), |row| layers[row].into())
    })
}

/// Calls `label` on each group's working designs, and gives the other rows the value `absent`.
fn by_row<T: Copy + Send>(
    cx: &Context,
    objectives: &[Column],
    groups: Groups,
    admission: Admission,
    absent: T,
    label: impl Fn(&[Column]) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let mut found = groups.map(cx, admission.members(cx, objectives)?, |members| {
        Ok((label(&members.rows.of_each(cx, objectives)?)?, members.rows))
    })?;
    if let [(labels, Rows::All(_))] = &mut found[..] {
        return Ok(std::mem::take(labels));
    }
    let mut all = buffer::collect(std::iter::repeat_n(absent, objectives[0].len()))?;
    for (labels, rows) in found {
        labels.into_iter().enumerate().for_each(|(index, label)| all[rows.row(index)] = label);
    }
    Ok(all)
}
