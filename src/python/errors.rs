//! Turns the core's errors and panics into exceptions.

use std::panic;
use std::sync::Mutex;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;

use super::records::record;
use crate::Error;

/// Passes the error's fields to `fidcore._input.errors`, which has the words for all bad input.
/// `label` gives the user's name for a column, from its id.
pub fn exception(py: Python, error: Error, label: impl Fn(usize) -> PyResult<String>) -> PyErr {
    let build = || {
        macro_rules! fault {
            ($kind:literal, $fields:tt) => {
                ($kind, record!(py, $fields))
            };
        }
        let (kind, fields) = match error {
            Error::OutOfMemory { bytes } => {
                return Ok(PyMemoryError::new_err(format!("could not allocate {bytes} bytes")));
            }
            Error::Cancelled => return Ok(PyKeyboardInterrupt::new_err(())),
            Error::Length { column, rows, expected } => fault!("length", {
                column: label(column)?, rows: rows, first: label(0)?, expected: expected
            }),
            Error::Missing { column, row, count } => {
                fault!("missing", { column: label(column)?, row: row, count: count })
            }
            Error::TooFewRows { column, rows } => {
                fault!("too_few_rows", { column: label(column)?, rows: rows })
            }
            Error::TooManyPicks { count, rows } => {
                fault!("too_many_picks", { count: count, rows: rows })
            }
            Error::InfiniteObjective { column, row } => {
                fault!("infinite_objective", { column: label(column)?, row: row })
            }
            Error::BadWeight { column, row } => {
                fault!("bad_weight", { column: label(column)?, row: row })
            }
            Error::TooFewWeights { column, count } => {
                fault!("too_few_weights", { column: label(column)?, count: count })
            }
            Error::Infinite { column, row } => {
                fault!("infinite", { column: label(column)?, row: row })
            }
            Error::Underdetermined { rows, of, rank } if rows == of => {
                fault!("underdetermined", { rows: rows, rank: rank })
            }
            Error::Underdetermined { rows, rank, .. } => {
                fault!("cut_too_deep", { rows: rows, rank: rank })
            }
            Error::OutOfRange { column } => fault!("out_of_range", { column: label(column)? }),
            Error::Damaged { line, why } => fault!("damaged", { line: line, why: why }),
            Error::TooLarge { what, limit } => fault!("too_large", { what: what, limit: limit }),
        };
        let errors = py.import("fidcore._input.errors")?;
        errors.call_method("fault", (kind,), Some(&fields)).map(PyErr::from_value)
    };
    build().unwrap_or_else(|failure| failure)
}

/// Serves errors that arise outside a call's job, such as a failed allocation.
impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        Python::attach(|py| exception(py, error, |id| Ok(format!("column {id}"))))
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
