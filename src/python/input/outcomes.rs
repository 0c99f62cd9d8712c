//! Reads which designs failed.

use numpy::PyUntypedArray;
use pyo3::prelude::*;

use super::contiguous;
use crate::order::NanPolicy;
use crate::scoring::Admission;

/// None, or an array with the code of [`Admission::outcomes`] for each row.
#[derive(Default, FromPyObject)]
pub struct Outcomes<'py>(Option<Bound<'py, PyUntypedArray>>);

impl Outcomes<'_> {
    pub fn admission(&self, policy: NanPolicy, rows: usize) -> PyResult<Admission<'_>> {
        let outcomes = self.0.as_ref().map(|codes| contiguous(codes, b'u', rows)).transpose()?;
        Ok(Admission { policy, outcomes })
    }
}
