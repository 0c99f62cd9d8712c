use numpy::PyUntypedArray;
use pyo3::prelude::*;

use super::score::{Problem, scores_record};
use crate::metrics::MetricKind;
use crate::planning::{self, Allocation, Frame, Planned, Scoring};
use crate::python::Effort;
use crate::python::input::{GroupNumbers, contiguous, from_attributes};
use crate::python::records::{Record, array, caveat_name, record, record_of_lists};
use crate::runtime::Context;
use crate::scoring::Groups;

from_attributes! {
    /// A Python `Allocation`.
    pub struct AllocationArrays<'py> {
        strata: Bound<'py, PyUntypedArray>,
        selected: Bound<'py, PyUntypedArray>,
        drawn: Bound<'py, PyUntypedArray>,
    }
}

fn on_frame<T: Send>(
    problem: &Problem,
    plan: &AllocationArrays,
    job: impl FnOnce(&Context, &Frame, Groups, &Planned) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let (call, count) = problem.call()?;
    let (rows, estimated) = (call.rows(), problem.actual.width);
    let groups = GroupNumbers::or_whole(&problem.groups)?;
    let admission = problem.outcomes.admission(problem.nan_policy, rows)?;
    let plan = Allocation {
        strata: contiguous(&plan.strata, b'u', rows)?,
        selected: contiguous(&plan.selected, b'u', rows)?,
        drawn: contiguous(&plan.drawn, b'u', rows)?,
    };
    call.run(Effort::Heaviest, |cx, columns| {
        job(cx, &Frame::new(cx, columns.split_at(count), estimated, admission)?, groups, &plan)
    })
}

#[pyfunction]
pub fn plan(
    problem: Problem,
    earlier: AllocationArrays,
    budget: usize,
    seed: u64,
) -> PyResult<Record> {
    let Allocation { strata, selected, drawn } =
        on_frame(&problem, &earlier, |cx, frame, groups, earlier| {
            planning::plan(cx, frame, groups, earlier, (budget, seed))
        })?;
    record! { strata: array(strata), selected: array(selected), drawn: array(drawn) }
}

/// Returns the record of `score`, with each estimate's spreads and each group's front.
#[pyfunction]
pub fn score_plan(
    problem: Problem,
    plan: AllocationArrays,
    compared_by: Option<MetricKind>,
    seed: u64,
) -> PyResult<Record> {
    let scoring = Scoring { falloff: problem.falloff, ties: problem.ties, compared_by, seed };
    let groups = on_frame(&problem, &plan, |cx, frame, groups, plan| {
        planning::estimate(cx, frame, groups, plan, scoring)
    })?;
    let estimates = Vec::from_iter(groups.iter().flat_map(|group| &group.estimates));
    let spreads = |kind: MetricKind| {
        record_of_lists!(estimates, |each| {
            spread: each.spreads[kind as usize].0,
            caveat: caveat_name(each.spreads[kind as usize].1),
        })
    };
    record! {
        scores: scores_record(&Vec::from_iter(estimates.iter().map(|each| each.fidelity)))?,
        fm_rho: spreads(MetricKind::FmRho)?,
        wfm_rho: spreads(MetricKind::WfmRho)?,
        fm_tau: spreads(MetricKind::FmTau)?,
        wfm_tau: spreads(MetricKind::WfmTau)?,
        places: record_of_lists!(estimates, |each| {
            rank: each.rank,
            leader: each.leader,
            lag: each.lag,
            no_model: each.no_model,
        })?,
        designs: Vec::from_iter(groups.iter().map(|group| group.designs)),
        fronts: Vec::from_iter(groups.iter().map(|group| &group.front)),
        unplanned: groups.iter().filter_map(|group| group.unplanned).min(),
        rounds: Vec::from_iter(groups.iter().map(|group| u32::from(group.round))),
    }
}
