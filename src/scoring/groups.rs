//! Tables in which each group of rows is a design space of its own.

use super::space::measurable_rows;
use super::{Fidelity, Geometry, Objective, Space};
use crate::Result;
use crate::metrics::{Estimate, Ties};
use crate::order::{Column, NanPolicy, Rows, check_lengths, complete_rows};
use crate::pareto::{Falloff, Front};
use crate::runtime::{Context, buffer};

/// Each row's group and the number of groups, or None if the whole table is one group.
#[derive(Clone, Copy)]
pub struct Groups<'a>(pub Option<(&'a [u32], usize)>);

impl Groups<'_> {
    /// Calls `task` for each group, with its members among `rows` and its size in the whole table.
    fn map<T: Send>(
        self,
        cx: &Context,
        len: usize,
        rows: Rows,
        task: impl Fn(Rows, usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let Some((numbers, count)) = self.0 else { return Ok(vec![task(rows, len)?]) };
        let rows = || (0..rows.count()).map(|index| rows.row(index));
        let (mut totals, mut ends) =
            (buffer::zeroed::<usize>(count)?, buffer::zeroed::<usize>(count + 1)?);
        numbers.iter().for_each(|&number| totals[number as usize] += 1);
        rows().for_each(|row| ends[numbers[row] as usize + 1] += 1);
        // This is a counting sort: each end begins at its group's start, and advances as it fills.
        let mut start = 0;
        for end in &mut ends {
            start += std::mem::replace(end, start);
        }
        let mut grouped = buffer::zeroed(start)?;
        for row in rows() {
            let end = &mut ends[numbers[row] as usize + 1];
            grouped[*end] = row as u32;
            *end += 1;
        }
        cx.map(count, len, |group| {
            task(Rows::Only(buffer::copy(&grouped[ends[group]..ends[group + 1]])?), totals[group])
        })
    }
}

/// Scores each estimate against the first objective, separately in each group.
pub fn score_by_group(
    cx: &Context,
    objectives: &[Column],
    estimates: &[Column],
    groups: Groups,
    (falloff, ties, policy): (Falloff, Ties, NanPolicy),
) -> Result<Vec<Vec<Fidelity>>> {
    let objective = Objective::new(&objectives[0], None);
    map_spaces(cx, (objectives, estimates), groups, policy, |geometry, total, estimates| {
        let space = Space::new(cx, &geometry, total, falloff)?;
        drop(geometry);
        space.score(cx, &objective, estimates, ties)
    })
}

/// Validates the columns, then calls `task` with each group's geometry and size, and the estimates.
pub fn map_spaces<T: Send>(
    cx: &Context,
    (objectives, estimates): (&[Column], &[Column]),
    groups: Groups,
    policy: NanPolicy,
    task: impl Fn(Geometry, usize, &[Estimate]) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let len = objectives[0].len();
    check_lengths(estimates, len)?;
    let rows = measurable_rows(cx, objectives, policy)?;
    let estimates = Estimate::check_each(cx, estimates, policy)?;
    groups.map(cx, len, rows, |rows, total| {
        task(Geometry::new(cx, objectives, rows)?, total, &estimates)
    })
}

/// Returns whether each row is on the Pareto front of its group.
pub fn front_by_group(
    cx: &Context,
    objectives: &[Column],
    groups: Groups,
    policy: NanPolicy,
) -> Result<Vec<bool>> {
    let len = objectives[0].len();
    let mut fronts = groups.map(cx, len, complete_rows(cx, objectives, policy)?, |rows, _| {
        Ok((Front::new(cx, &rows.of_each(cx, objectives)?)?.mask, rows))
    })?;
    if let [(mask, Rows::All(_))] = &mut fronts[..] {
        return Ok(std::mem::take(mask));
    }
    let mut mask = buffer::zeroed(len)?;
    for (front, rows) in fronts {
        front
            .into_iter()
            .enumerate()
            .for_each(|(index, on_front)| mask[rows.row(index)] = on_front);
    }
    Ok(mask)
}
