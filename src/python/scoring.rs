use numpy::{IntoPyArray, PyArray1, PyUntypedArray};
use pyo3::prelude::*;

use super::columns::{Columns, contiguous};
use super::options::caveat_name;
use super::{Effort, for_python, run};
use crate::metrics::Ties;
use crate::order::{self, NanPolicy};
use crate::pareto::Falloff;
use crate::scoring::{Fidelity, Groups, score_by_group};

/// A `uint32` array with each row's group, and the count of groups.
pub type GroupNumbers<'py> = (Bound<'py, PyUntypedArray>, usize);

/// The fields of Python's `Fidelity`, and the reason to distrust them if there is one.
pub type Figures =
    ((usize, usize, usize, f64, f64, f64, f64, f64, f64, f64, f64, f64), Option<&'static str>);

pub fn groups_of<'a>(groups: &'a Option<GroupNumbers>, rows: usize) -> PyResult<Groups<'a>> {
    let Some((numbers, count)) = groups else { return Ok(Groups::Whole) };
    Ok(Groups::Numbered { numbers: contiguous(numbers.as_borrowed(), b'u', rows)?, count: *count })
}

type Numbers<'py> = Bound<'py, PyArray1<u32>>;

/// Each row's place among the distinct labels in rising order, and a row that has each of those.
#[pyfunction]
#[pyo3(signature = (labels, /))]
pub fn number_values<'py>(labels: &Bound<'py, PyAny>) -> PyResult<(Numbers<'py>, Numbers<'py>)> {
    let (py, columns) = (labels.py(), Columns::objectives(labels, &[])?);
    let found = run(py, &columns, Effort::Light, |cx| order::number_values(cx, &columns[0]))?;
    Ok((found.0.into_pyarray(py), found.1.into_pyarray(py)))
}

pub fn figures(score: Fidelity) -> Figures {
    let fields = (
        score.n,
        score.omitted,
        score.front_size,
        score.effective_n,
        score.fm_rho,
        score.wfm_rho,
        score.fm_tau,
        score.wfm_tau,
        score.wfm_rho_chance,
        score.fidelity_error,
        score.errors.mean,
        score.errors.max,
    );
    (fields, score.caveat.map(caveat_name))
}

/// The actual values, the other objectives and the estimates; then the numbers of the maximised
/// objectives and the reversed estimates, counting through all three.
#[derive(FromPyObject)]
pub struct Table<'py>(pub Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyAny>, Vec<usize>);

impl Table<'_> {
    /// All columns, and the number of the first estimate.
    pub fn columns(&self) -> PyResult<(Columns<'_>, usize)> {
        let mut columns = Columns::default();
        columns.add(&self.0)?;
        let first_estimate = columns.add(&self.1)?;
        columns.add(&self.2)?;
        columns.reverse(&self.3);
        Ok((columns, first_estimate))
    }
}

/// The figures of each estimate, group after group.
#[pyfunction]
#[pyo3(signature = (table, options, groups=None, /))]
pub fn score(
    table: Table,
    options: (Falloff, Ties, NanPolicy),
    groups: Option<GroupNumbers>,
) -> PyResult<Vec<Figures>> {
    let (columns, first_estimate) = table.columns()?;
    let groups = groups_of(&groups, columns[0].len())?;
    let (objectives, estimates) = columns.split_at(first_estimate);
    let scores = run(table.0.py(), &columns, Effort::Heavy, |cx| {
        score_by_group(cx, objectives, estimates, groups, options)
    })?;
    for_python(scores, figures)
}
