//! The state behind Python's `Search`.

use numpy::PyUntypedArray;
use numpy::PyUntypedArrayMethods;
use pyo3::prelude::*;

use super::space::{Guide, PreparedSpace};
use crate::decisions::{Designs, Search, Shuffling};
use crate::python::input::{Columns, contiguous};
use crate::python::records::{Array, array};
use crate::python::{Call, Effort, run_sized};
use crate::runtime::Context;

/// What orders the designs of a search.
#[derive(Clone, Copy)]
pub enum Level {
    Model,
    Perfect,
    NoModel,
}

/// Methods that take `points` need those that the space was prepared with.
#[pyclass(frozen, module = "fidcore._core")]
pub struct PreparedSearch {
    space: Py<PreparedSpace>,
    search: Search,
}

#[pymethods]
impl PreparedSearch {
    #[new]
    fn new(space: Py<PreparedSpace>, guide: Guide, level: Level, seed: u64) -> PyResult<Self> {
        let search = space.get().with_model(guide, |cx, designs, model| match level {
            Level::Model => Search::by_model(cx, designs, model, seed),
            Level::Perfect => Search::perfect(cx, designs, seed),
            Level::NoModel => {
                let table_rows = designs.geometry.members.total;
                Search::shuffled(cx, designs, model, Shuffling { seed, table_rows })
            }
        })?;
        Ok(Self { space, search })
    }

    fn recall(&self, budgets: Bound<PyUntypedArray>) -> PyResult<Array<f64>> {
        let budgets: &[u32] = contiguous(&budgets, b'u', budgets.len())?;
        let curve = |cx: &Context| cx.gather(budgets, |budget| self.search.recall(budget));
        Ok(array(run_sized(budgets.len(), curve)?))
    }

    /// `budgets` must be in rising order.
    fn adrs(&self, points: Columns, budgets: Bound<PyUntypedArray>) -> PyResult<Array<f64>> {
        let budgets = contiguous(&budgets, b'u', budgets.len())?;
        Ok(array(self.run(points, |cx, all| self.search.adrs(cx, &all.coverage, budgets))?))
    }

    fn to_recall(&self, target: f64) -> PyResult<usize> {
        run_sized(self.space.get().front_size(), |_| self.search.to_recall(target))
    }

    fn to_adrs(&self, points: Columns, target: f64) -> PyResult<usize> {
        self.run(points, |cx, designs| self.search.to_adrs(cx, &designs.coverage, target))
    }
}

impl PreparedSearch {
    fn run<T: Send>(
        &self,
        points: Columns,
        job: impl FnOnce(&Context, &Designs) -> crate::Result<T> + Send,
    ) -> PyResult<T> {
        let space = self.space.get();
        let call = Call::new([&points])?.descending(&space.maximized);
        call.run(Effort::Heaviest, |cx, columns| space.with_designs(cx, columns, job))
    }
}
