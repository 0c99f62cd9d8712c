use pyo3::prelude::*;

use crate::metrics::Ties;
use crate::order::NanPolicy;
use crate::pareto::Falloff;
use crate::python::input::{Columns, GroupNumbers, Outcomes, from_attributes};
use crate::python::records::{Record, caveat_name, record, record_of_lists};
use crate::python::{Call, Effort};
use crate::runtime::buffer;
use crate::scoring::{Fidelity, score_by_group};

from_attributes! {
    /// A Python `Problem`: the columns to score, and the rules to score them by.
    pub struct Problem<'py> {
        pub actual: Columns<'py>,
        others: Columns<'py>,
        estimates: Columns<'py>,
        descending: Vec<usize>,
        pub groups: Option<GroupNumbers<'py>>,
        pub falloff: Falloff,
        pub ties: Ties,
        pub nan_policy: NanPolicy,
        pub outcomes: Outcomes<'py>,
    }
}

impl<'py> Problem<'py> {
    /// Returns a call on all the columns, and how many of them are objectives.
    pub fn call(&self) -> PyResult<(Call<'_, 'py>, usize)> {
        self.call_with(None)
    }

    /// Like [`Self::call`], with the columns of one more argument after the estimates.
    pub fn call_with<'a>(
        &'a self,
        more: Option<&'a Columns<'py>>,
    ) -> PyResult<(Call<'a, 'py>, usize)> {
        let call =
            Call::new([&self.actual, &self.others, &self.estimates].into_iter().chain(more))?;
        Ok((call.descending(&self.descending), self.actual.width + self.others.width))
    }
}

/// Scores each estimate in each group, group after group.
#[pyfunction]
pub fn score(problem: Problem) -> PyResult<Record> {
    let (call, count) = problem.call()?;
    let groups = GroupNumbers::or_whole(&problem.groups)?;
    let admission = problem.outcomes.admission(problem.nan_policy, call.rows())?;
    let options = (problem.falloff, problem.ties, admission);
    let scores = call.run(Effort::Heavy, |cx, columns| {
        let by_group = score_by_group(cx, &columns[..count], &columns[count..], groups, options)?;
        buffer::flatten(by_group, |score| score)
    })?;
    scores_record(&scores)
}

pub fn scores_record(scores: &[Fidelity]) -> PyResult<Record> {
    record_of_lists!(scores, |score| {
        n: score.n,
        omitted: score.omitted,
        front_size: score.front_size,
        effective_n: score.effective_n,
        fm_rho: score.fm_rho,
        wfm_rho: score.wfm_rho,
        fm_tau: score.fm_tau,
        wfm_tau: score.wfm_tau,
        wfm_rho_chance: score.wfm_rho_chance,
        fidelity_error: score.fidelity_error,
        mean_error: score.errors.mean,
        max_error: score.errors.max,
        failed: score.failed,
        caveat: caveat_name(score.caveat),
    })
}
