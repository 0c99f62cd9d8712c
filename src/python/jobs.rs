//! Runs the core's work so that the interpreter stays responsive, and alive.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::order::Column;
use crate::runtime::{Context, buffer, chosen_level, pool};

/// Up to this much work, letting go of the GIL would cost more than it frees.
const BRIEF_WORK: usize = 4_000;
/// Up to this much, waking other threads would.
const SERIAL_WORK: usize = 32_000;

/// About how much work a job does for each input value, with sorting as the unit.
#[derive(Clone, Copy)]
pub enum Effort {
    Light = 1,
    Heavy = 2,
    Heaviest = 8,
}

/// The `ContextVar` that `fidcore.threads` sets.
#[pyfunction]
pub fn thread_setting(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static SETTING: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let make = || py.import("contextvars")?.call_method1("ContextVar", ("fidcore.threads",));
    Ok(SETTING.get_or_try_init(py, || make().map(Bound::unbind))?.bind(py))
}

/// How many threads a long call from here would use.
#[pyfunction]
pub fn thread_count(py: Python) -> PyResult<usize> {
    let set: Option<usize> = thread_setting(py)?.call_method1("get", (py.None(),))?.extract()?;
    // With the GIL held, no Python thread changes the environment while it is read.
    Ok(set.unwrap_or_else(pool::default_threads))
}

/// Runs a job on `columns` in the way that suits its size.
pub fn run<T: Send>(
    py: Python,
    columns: &[Column],
    effort: Effort,
    job: impl FnOnce(&Context) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let work = effort as usize * columns.iter().map(Column::len).sum::<usize>();
    run_sized(py, work, None, job)
}

/// `watcher` is called now and then with the progress of a long job. If it raises, the job stops.
pub fn run_sized<T: Send>(
    py: Python,
    work: usize,
    watcher: Option<Py<PyAny>>,
    job: impl FnOnce(&Context) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let serial = || Context::serial(chosen_level().1);
    let attempt = || match work {
        _ if work <= BRIEF_WORK => Ok(job(&serial())?),
        _ if work <= SERIAL_WORK => Ok(py.detach(|| job(&serial()))?),
        _ => run_long(py, watcher, job),
    };
    // Inputs are read in place, so another thread can make two reads of one value differ. Indices
    // that come from values are all checked, and the check that then fails ends up here.
    catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(PyRuntimeError::new_err(format!(
            "an input changed during the call, or else this is a fault in fidcore ({})",
            text.or(panic.downcast_ref().copied()).unwrap_or_default()
        )))
    })
}

/// Flattens results, and checks that there is room for them as Python objects: PyO3 would panic.
pub fn for_python<T, U>(parts: Vec<Vec<T>>, convert: impl Fn(T) -> U) -> PyResult<Vec<U>> {
    let items = buffer::flatten(parts, convert)?;
    // A float takes three times its size as an object, and a place in a tuple.
    if let bytes @ 0x10000.. = 6 * size_of_val(&items[..]) {
        buffer::check_room(bytes)?;
    }
    Ok(items)
}

fn run_long<T: Send>(
    py: Python,
    watcher: Option<Py<PyAny>>,
    job: impl FnOnce(&Context) -> crate::Result<T> + Send,
) -> PyResult<T> {
    buffer::check_room(0)?;
    let (threads, interrupt) = (thread_count(py)?, Arc::new(OnceLock::new()));
    let raised = Arc::clone(&interrupt);
    let is_interrupted = move |progress| {
        let look_in = |py: Python| {
            py.check_signals()?;
            watcher.as_ref().map(|watcher| watcher.call1(py, (progress,))).transpose().map(drop)
        };
        if raised.get().is_none()
            && let Some(Err(error)) = Python::try_attach(look_in)
        {
            raised.get_or_init(|| error);
        }
        raised.get().is_some()
    };
    let outcome = py.detach(|| pool::run(threads, job, Box::new(is_interrupted)));
    interrupt.get().map_or_else(|| Ok(outcome?), |error| Err(error.clone_ref(py)))
}
