//! Turns errors into exceptions. Python knows the columns' names, so it words the messages.

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::Error;

pyo3::create_exception!(
    fidcore._core,
    ColumnError,
    PyValueError,
    "Carries a fault, a column's number and two figures."
);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        ColumnError::new_err(match error {
            Error::Length { column, rows, expected } => ("length", column, rows, expected),
            Error::TooManyRows { column, rows, limit } => ("too_many_rows", column, rows, limit),
            Error::Missing { column, row, count } => ("missing", column, row, count),
            Error::TooFewRows { column, rows } => ("too_few_rows", column, rows, 0),
            Error::InfiniteObjective { column, row } => ("infinite_objective", column, row, 0),
            Error::BadWeight { column, row } => ("bad_weight", column, row, 0),
            Error::TooFewWeights { column, count } => ("too_few_weights", column, count, 0),
            Error::Infinite { column, row } => ("infinite", column, row, 0),
            Error::Underdetermined { rows, of, rank } if rows == of => {
                ("underdetermined", 0, rows, rank)
            }
            Error::Underdetermined { rows, rank, .. } => ("cut_too_deep", 0, rows, rank),
            Error::OutOfRange { column } => ("out_of_range", column, 0, 0),
            Error::Damaged { .. } | Error::TooLarge { .. } => {
                return PyValueError::new_err(error.to_string());
            }
            Error::OutOfMemory { .. } => return PyMemoryError::new_err(error.to_string()),
            Error::Cancelled => return PyKeyboardInterrupt::new_err(()),
        })
    }
}
