use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::records::{Record, array, record};
use super::run_sized;
use crate::logs::{self, Table, Tool};
use crate::runtime::chosen_level;

/// Parsing this many bytes takes about as long as sorting one value.
const BYTES_PER_WORK: usize = 16;

#[pyfunction]
pub fn has_leading_zeros(text: &[u8], separator: u8) -> bool {
    logs::has_leading_zeros(chosen_level().1, text, separator)
}

#[pyfunction]
pub fn has_controls(text: &[u8]) -> bool {
    logs::has_controls(chosen_level().1, text)
}

/// The rows of one tool's files.
#[pyclass(module = "fidcore._core")]
pub struct LogTable {
    tool: Tool,
    table: Table,
}

#[pymethods]
impl LogTable {
    #[new]
    fn new(tool: Tool) -> Self {
        Self { tool, table: Table::default() }
    }

    /// Whether a file that starts with these bytes is one of the tool's logs.
    fn recognises(&self, start: &[u8]) -> bool {
        let text = String::from_utf8_lossy(start);
        self.tool.recognises(text.trim_start_matches(['\u{feff}', char::REPLACEMENT_CHARACTER]))
    }

    /// Returns the number of rows that the file adds.
    fn read(&mut self, text: &[u8]) -> PyResult<usize> {
        let text = str::from_utf8(text).map_err(|_| PyValueError::new_err("expected UTF-8"))?;
        let work = text.len() / BYTES_PER_WORK;
        run_sized(work, |cx| self.tool.read(cx, text, &mut self.table))
    }

    /// The values come column after column, with `absent` for those that a row lacks. A name from
    /// perf has the unit on a second line. gem5 has a sample of each column's value and description.
    fn contents(&self, absent: f64) -> PyResult<Record> {
        let (table, names) = (&self.table, self.table.names());
        let values = run_sized(table.rows() * names.len(), |cx| table.values(cx, absent))?;
        record! { names, samples: table.samples(), used: table.are_used(), values: array(values) }
    }
}
