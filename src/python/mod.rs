//! The `fidcore._core` extension: the only code that knows PyO3.

mod columns;
mod decisions;
mod errors;
mod lists;
mod metrics;
mod options;
mod pareto;
mod regression;
mod scoring;
mod space;

use pyo3::prelude::*;

use crate::order::Column;
use crate::runtime::{Context, chosen_level, pool};

/// Up to this much work, letting go of the GIL would cost more than it frees.
const BRIEF_WORK: usize = 4_000;
/// Up to this much, waking other threads would.
const SERIAL_WORK: usize = 32_000;

/// About how much work a job does for each input value, with sorting as the unit.
#[derive(Clone, Copy)]
enum Effort {
    Light = 1,
    Heavy = 2,
    Heaviest = 8,
}

/// Runs a job on `columns` in the way that suits its size.
fn run<T: Send>(
    py: Python,
    columns: &[Column],
    effort: Effort,
    job: impl FnOnce(&Context) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let work = effort as usize * columns.iter().map(Column::len).sum::<usize>();
    run_sized(py, work, None, job)
}

/// `watcher` is called now and then with the progress of a long job. If it raises, the job stops.
fn run_sized<T: Send>(
    py: Python,
    work: usize,
    watcher: Option<&Py<PyAny>>,
    job: impl FnOnce(&Context) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let serial = Context::serial(chosen_level().1);
    if work <= BRIEF_WORK {
        return Ok(job(&serial)?);
    }
    if work <= SERIAL_WORK {
        return Ok(py.detach(|| job(&serial))?);
    }
    let mut interrupt = None;
    let outcome = py.detach(|| {
        pool::run(job, |progress| {
            let look_in = |py: Python| {
                py.check_signals()?;
                watcher.map(|watcher| watcher.call1(py, (progress,))).transpose().map(drop)
            };
            interrupt = interrupt.take().or_else(|| Python::try_attach(look_in)?.err());
            interrupt.is_some()
        })
    });
    interrupt.map_or_else(|| Ok(outcome?), Err)
}

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        decisions::{difference, interval, standings, top_k},
        errors::ColumnError,
        lists::plain_floats,
        metrics::{measure, percent_errors},
        pareto::{distances, front, layers},
        regression::{alpha_sweep, fit, inlier_error, odm_inliers, predict, row_digests},
        scoring::score,
        space::PreparedSpace,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The name of the instruction set in use.
    #[pyfunction]
    fn instruction_set() -> &'static str {
        crate::runtime::chosen_level().0
    }
}
