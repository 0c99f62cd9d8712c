//! Results go to Python as dicts with named fields, which `_core.pyi` declares.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::metrics::Caveat;

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;
pub type Record<'py> = Bound<'py, PyDict>;

/// Builds a [`Record`] from `name: value` pairs.
macro_rules! record {
    ($py:expr, { $($name:ident: $value:expr),* $(,)? }) => {{
        let record = pyo3::types::PyDict::new($py);
        $(record.set_item(pyo3::intern!($py, stringify!($name)), $value)?;)*
        record
    }};
}

/// Builds a [`Record`] in which each field is a list, with a value for each of `items`.
macro_rules! record_of_lists {
    ($py:expr, $items:expr, |$item:ident| { $($name:ident: $value:expr),* $(,)? }) => {{
        // PyO3 panics if Python runs out of memory, and an object in a list takes about 48 bytes.
        if let bytes @ 0x10000.. = 48 * $items.len() * [$(stringify!($name)),*].len() {
            crate::runtime::buffer::check_room(bytes)?;
        }
        crate::python::records::record!($py, {
            $($name: pyo3::types::PyList::new($py, $items.iter().map(|$item| $value))?),*
        })
    }};
}

pub(super) use {record, record_of_lists};

/// The key under which `fidcore._input.errors` has the words for a caveat.
pub fn caveat_name(caveat: Option<Caveat>) -> Option<&'static str> {
    Some(match caveat? {
        Caveat::ConstantActual => "constant_actual",
        Caveat::ConstantEstimate => "constant_estimate",
        Caveat::WeightOnTies => "weight_on_ties",
        Caveat::TooFewRows => "too_few_rows",
        Caveat::FewPoints => "few_points",
        Caveat::UndefinedWithoutOneRow => "undefined_without_one_row",
    })
}
