use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::run_sized;
use crate::logs::{Table, Tool};

/// Bytes of text that take about as long as sorting one value.
const BYTES_PER_WORK: usize = 16;

/// The names, whether each is in use, and the values, column after column.
type Contents<'py> = (Vec<String>, Vec<bool>, Bound<'py, PyArray1<f64>>);

/// The rows of one tool's files.
#[pyclass(module = "fidcore._core")]
pub struct LogTable {
    tool: Tool,
    table: Table,
}

#[pymethods]
impl LogTable {
    #[new]
    #[pyo3(signature = (tool, /))]
    fn new(tool: Tool) -> Self {
        Self { tool, table: Table::default() }
    }

    /// Gives the count of rows that the file adds.
    #[pyo3(signature = (text, /))]
    fn read(&mut self, py: Python, text: &[u8]) -> PyResult<usize> {
        let text = str::from_utf8(text).map_err(|_| PyValueError::new_err("expected UTF-8"))?;
        let work = text.len() / BYTES_PER_WORK;
        run_sized(py, work, None, |cx| self.tool.read(cx, text, &mut self.table))
    }

    #[pyo3(signature = (absent, /))]
    fn contents<'py>(&self, py: Python<'py>, absent: f64) -> PyResult<Contents<'py>> {
        let (table, names) = (&self.table, self.table.names());
        let values =
            run_sized(py, table.rows() * names.len(), None, |cx| table.values(cx, absent))?;
        Ok((names.to_vec(), table.are_used(), values.into_pyarray(py)))
    }
}
