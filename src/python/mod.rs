//! The `fidcore._core` extension: the only code that knows PyO3.

mod columns;
mod decisions;
mod distributed;
mod errors;
mod jobs;
mod lists;
mod logs;
mod metrics;
mod options;
mod pareto;
mod regression;
mod residuals;
mod scoring;
mod space;

use pyo3::prelude::*;

use self::jobs::{Effort, for_python, run, run_sized};

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        decisions::{difference, interval, standings, top_k},
        distributed::reduced::{
            average_reduced, exact_band, fit_reduced, merge_reduced, odm_band, reduce_rows,
            sample_reduced, subset_sums,
        },
        distributed::slabs::{
            add_partials, deal_rows, finish_partial, join_cells, landmarks, meet_by_actual,
            meet_by_estimate, meet_by_weight, plan_slabs,
        },
        errors::ColumnError,
        jobs::{thread_count, thread_setting},
        lists::plain_floats,
        logs::LogTable,
        metrics::{measure, percent_errors},
        pareto::{distances, front, layers},
        regression::{alpha_sweep, bootstrap, fit, odm_inliers, predict, row_digests, select},
        residuals::{group_errors, inlier_error},
        scoring::{number_values, score},
        space::PreparedSpace,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const MAX_ROWS: usize = crate::order::MAX_ROWS;

    #[pymodule_export]
    const MAX_THREADS: usize = crate::runtime::pool::MAX_THREADS;

    /// A panic becomes an exception with its message, so the host's output is spared it. The hook
    /// is this extension's own.
    #[pymodule_init]
    fn init(_module: &Bound<PyModule>) -> PyResult<()> {
        std::panic::set_hook(Box::new(|_| {}));
        Ok(())
    }

    /// The name of the instruction set in use.
    #[pyfunction]
    fn instruction_set() -> &'static str {
        crate::runtime::chosen_level().0
    }
}
