//! Results go to Python as NumPy arrays, or as dicts with named fields that `_core.pyi` declares.

use numpy::{Element, IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::metrics::Caveat;

pub type Array<T> = Py<PyArray1<T>>;
pub type Record = Py<PyDict>;

pub fn array<T: Element>(items: Vec<T>) -> Array<T> {
    Python::attach(|py| items.into_pyarray(py).unbind())
}

/// Builds a `PyResult<Record>` from fields that are written as in a struct literal.
macro_rules! record {
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
    ($($name:ident $(: $value:expr)?),* $(,)?) => {
        Python::attach(|py| {
            let record = pyo3::types::PyDict::new(py);
            $(record.set_item(pyo3::intern!(py, stringify!($name)), record!(@value $name $($value)?))?;)*
            PyResult::Ok(record.unbind())
        })
    };
}

/// Like [`record`], but each field is a list with a value for each of `items`.
macro_rules! record_of_lists {
    ($items:expr, |$item:ident| { $($name:ident: $value:expr),* $(,)? }) => {{
        // PyO3 panics if Python runs out of memory, and an object in a list takes about 48 bytes.
        if let bytes @ 0x10000.. = 48 * $items.len() * [$(stringify!($name)),*].len() {
            crate::runtime::buffer::check_room(bytes)?;
        }
        record! { $($name: Vec::from_iter($items.iter().map(|$item| $value))),* }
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
        Caveat::BlankDesigns => "blank_designs",
    })
}
