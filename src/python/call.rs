//! Runs the core's work without blocking other Python threads or Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use super::errors::{exception, latest_panic};
use super::input::Columns;
use crate::order::Column;
use crate::runtime::{Context, buffer, chosen_level, pool};

/// Up to this much work, releasing the GIL would cost more time than it frees.
const BRIEF_WORK: usize = 4_000;
/// Up to this much work, waking other threads would cost more time than it saves.
const SERIAL_WORK: usize = 32_000;

/// About how much work a job does for each input value. The unit is the work of sorting one value.
#[derive(Clone, Copy)]
pub enum Effort {
    Light = 1,
    Heavy = 2,
    Heaviest = 8,
}

/// One call into the core. It knows its arguments, so that an error can name the column at fault.
pub struct Call<'a, 'py> {
    arguments: Vec<&'a Columns<'py>>,
    /// The columns of all the arguments in order. Each one's id is its position here.
    columns: Vec<Column<'a>>,
    progress: Option<Py<PyAny>>,
}

impl<'a, 'py> Call<'a, 'py> {
    pub fn new(arguments: impl IntoIterator<Item = &'a Columns<'py>>) -> PyResult<Self> {
        let (arguments, mut columns) = (Vec::from_iter(arguments), Vec::new());
        arguments.iter().try_for_each(|each| each.view_into(&mut columns))?;
        Ok(Self { arguments, columns, progress: None })
    }

    /// Makes larger values come first in the columns at these positions.
    pub fn descending(mut self, positions: &[usize]) -> Self {
        self.columns.iter_mut().for_each(|each| each.descending = positions.contains(&each.id));
        self
    }

    /// A long job will call `progress` with the share that is done, and stop if it raises.
    pub fn reporting_to(self, progress: Option<Py<PyAny>>) -> Self {
        Self { progress, ..self }
    }

    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }

    pub fn values(&self) -> usize {
        self.columns.iter().map(Column::len).sum()
    }

    /// Runs a job whose work is proportional to the number of values in its columns.
    pub fn run<T: Send>(
        self,
        effort: Effort,
        job: impl FnOnce(&Context, &[Column]) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let work = effort as usize * self.values();
        self.run_sized(work, job)
    }

    /// `work` is in the units of [`Effort`], and decides whether the job gets threads.
    pub fn run_sized<T: Send>(
        mut self,
        work: usize,
        job: impl FnOnce(&Context, &[Column]) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let (progress, columns) = (self.progress.take(), &self.columns);
        let job = |cx: &Context| job(cx, columns);
        // The first choice reads the environment, so it comes before the GIL is released.
        let (_, level) = chosen_level();
        let serial = || Context::serial(level);
        let attempt = |py: Python| match work {
            _ if work <= BRIEF_WORK => Ok(job(&serial())),
            _ if work <= SERIAL_WORK => Ok(py.detach(|| job(&serial()))),
            _ => run_in_pool(py, progress, job),
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| Python::attach(attempt)));
        outcome.map_err(|_| latest_panic())??.map_err(|error| exception(error, |id| self.label(id)))
    }

    fn label(&self, mut id: usize) -> PyResult<String> {
        for argument in &self.arguments {
            if id < argument.width {
                return argument.label(id);
            }
            id -= argument.width;
        }
        Ok(format!("column {id}"))
    }
}

/// Runs a job that reads no columns.
pub fn run_sized<T: Send>(
    work: usize,
    job: impl FnOnce(&Context) -> crate::Result<T> + Send,
) -> PyResult<T> {
    Call::new([])?.run_sized(work, |cx, _| job(cx))
}

/// The outer error is an exception that Ctrl-C or `progress` raised.
fn run_in_pool<T: Send>(
    py: Python,
    progress: Option<Py<PyAny>>,
    job: impl FnOnce(&Context) -> crate::Result<T> + Send,
) -> PyResult<crate::Result<T>> {
    buffer::check_room(0)?;
    let (threads, interrupt) = (thread_count(py)?, Arc::new(OnceLock::new()));
    let raised = Arc::clone(&interrupt);
    let is_interrupted = move |share| {
        let poll = |py: Python| {
            py.check_signals()?;
            progress.as_ref().map(|progress| progress.call1(py, (share,))).transpose().map(drop)
        };
        if raised.get().is_none()
            && let Some(Err(error)) = Python::try_attach(poll)
        {
            raised.get_or_init(|| error);
        }
        raised.get().is_some()
    };
    let outcome = py.detach(|| pool::run(threads, job, Box::new(is_interrupted)));
    interrupt.get().map_or(Ok(outcome), |error| Err(error.clone_ref(py)))
}

/// The `ContextVar` that `fidcore.threads` sets.
#[pyfunction]
pub fn thread_setting(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static SETTING: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let make = || py.import("contextvars")?.call_method1("ContextVar", ("fidcore.threads",));
    Ok(SETTING.get_or_try_init(py, || make().map(Bound::unbind))?.bind(py))
}

/// How many threads a long call from this thread would use.
#[pyfunction]
pub fn thread_count(py: Python) -> PyResult<usize> {
    let set: Option<usize> = thread_setting(py)?.call_method1("get", (py.None(),))?.extract()?;
    // Python's copy of the environment is safe to read while another thread changes it.
    let environment = py.import("os")?.getattr("environ")?;
    let variable = |name: &str| environment.call_method1("get", (name,)).ok()?.extract().ok();
    Ok(set.unwrap_or_else(|| pool::default_threads(variable)))
}
