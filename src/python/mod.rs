//! The `fidcore._core` extension, which is the only code that knows PyO3.
//!
//! A binding converts its arguments, makes one [`Call`] into the core, and returns arrays or a
//! record with named fields. Its topics are those of the Python package.

mod call;
mod distributed;
mod errors;
mod fidelity;
mod input;
mod logs;
mod records;
mod regression;

use pyo3::prelude::*;

use self::call::{Call, Effort, run_sized};

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        call::{thread_count, thread_setting},
        distributed::buckets::{
            actual_stage, add_sums, choose_splitters, distribute_rows, estimate_stage, finish_sums,
            merge_tables, reference_points, weight_stage,
        },
        distributed::reduced::{
            exact_band, fit_reduced, merge_reduced, odm_band, reduce_rows, subset_sums,
        },
        fidelity::compare::{difference, interval, mean_regret, standings, top_k},
        fidelity::diagnosis::{by_parameter, resolution},
        fidelity::metrics::{PreparedGroups, measure, metric_matrix, percent_errors},
        fidelity::pareto::{distances, front, layers},
        fidelity::plan::{plan, score_plan},
        fidelity::score::score,
        fidelity::search::PreparedSearch,
        fidelity::space::PreparedSpace,
        input::{labels::number_values, lists::floats_of_list},
        logs::{LogTable, has_controls, has_leading_zeros},
        regression::fit::{
            alpha_sweep, bootstrap, calibrate, fit, fit_plane, odm_inliers, row_digests, select,
        },
        regression::predict::{PreparedModel, widening},
        regression::residuals::{group_errors, inlier_error},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const CERTAIN: u32 = crate::planning::CERTAIN;
    #[pymodule_export]
    const MAX_ROWS: usize = crate::order::MAX_ROWS;

    #[pymodule_export]
    const MAX_THREADS: usize = crate::runtime::pool::MAX_THREADS;

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        super::errors::remember_panics();
        // The module is private, so its stub need not repeat a list of exports.
        module.delattr("__all__")
    }

    /// The name of the instruction set in use.
    #[pyfunction]
    fn instruction_set() -> &'static str {
        crate::runtime::chosen_level().0
    }
}
