//! Turns the core's errors and panics into exceptions.

use std::panic;
use std::sync::Mutex;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;

use super::records::record;
use crate::Error::{self, *};

/// Passes the error's fields to `fidcore._input.errors`, which has the words for all bad input.
/// `label` gives the user's name for a column, from its id.
pub fn exception(error: Error, label: impl Fn(usize) -> PyResult<String>) -> PyErr {
    let build = || {
        let (kind, fields) = match error {
            OutOfMemory { bytes } => {
                return Err(PyMemoryError::new_err(format!("could not allocate {bytes} bytes")));
            }
            Cancelled => return Err(PyKeyboardInterrupt::new_err(())),
            Length { column, rows, expected } => {
                ("length", record! { column: label(column)?, rows, first: label(0)?, expected })
            }
            Missing { column, row, count } => {
                ("missing", record! { column: label(column)?, row, count })
            }
            TooFewRows { column, rows } => {
                ("too_few_rows", record! { column: label(column)?, rows })
            }
            TooManyPicks { count, rows } => ("too_many_picks", record! { count, rows }),
            SmallBudget { least, spent: 0 } => ("small_budget", record! { least }),
            SmallBudget { least, spent } => ("spent_budget", record! { least, spent }),
            InfiniteObjective { column, row } => {
                ("infinite_objective", record! { column: label(column)?, row })
            }
            BadWeight { column, row } => ("bad_weight", record! { column: label(column)?, row }),
            TooFewWeights { column, count } => {
                ("too_few_weights", record! { column: label(column)?, count })
            }
            Infinite { column, row } => ("infinite", record! { column: label(column)?, row }),
            Underdetermined { rows, of, rank } if rows == of => {
                ("underdetermined", record! { rows, rank })
            }
            Underdetermined { rows, rank, .. } => ("cut_too_deep", record! { rows, rank }),
            OutOfRange { column } => ("out_of_range", record! { column: label(column)? }),
            Damaged { line, why } => ("damaged", record! { line, why }),
            TooLarge { what, limit } => ("too_large", record! { what, limit }),
        };
        Python::attach(|py| {
            let errors = py.import("fidcore._input.errors")?;
            errors.call_method("fault", (kind,), Some(fields?.bind(py))).map(PyErr::from_value)
        })
    };
    build().unwrap_or_else(|failure| failure)
}

/// Serves errors that arise outside a call's job, such as a failed allocation.
impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        exception(error, |id| Ok(format!("column {id}")))
    }
}

/// The message and source location of the latest panic. Its payload lacks the location.
static LATEST_PANIC: Mutex<String> = Mutex::new(String::new());

/// Installs a panic hook. It affects only this extension, which has its own standard library.
pub fn remember_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if let Ok(mut latest) = LATEST_PANIC.lock() {
            *latest = info.to_string().replace('\n', " ");
        }
        print(info);
    }));
}

pub fn latest_panic() -> PyErr {
    let panic = LATEST_PANIC.lock().map(|latest| latest.clone()).unwrap_or_default();
    PyRuntimeError::new_err(format!("this is a bug in fidcore, so please report it: {panic}"))
}
