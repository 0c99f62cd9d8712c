"""Does an estimation model put designs in the right order, above all near the Pareto front?"""

from fidcore._core import VERSION as __version__  # noqa: N811
from fidcore._fidelity.compare import Comparison, Difference
from fidcore._fidelity.comparison_table import ComparisonTable
from fidcore._fidelity.metrics import fidelity_error, fm_rho, fm_tau, wfm_rho, wfm_tau
from fidcore._fidelity.pareto import pareto_distance, pareto_front, pareto_rank, pareto_weights
from fidcore._fidelity.picks import Profile, Selection, Sweep, TopK, top_k
from fidcore._fidelity.results import Fidelity, FidelityTable, Standing
from fidcore._fidelity.score import score
from fidcore._fidelity.space import DesignSpace
from fidcore._fidelity.tables import compare_table, front_table, score_table
from fidcore._input.errors import UndefinedMetricWarning
from fidcore._regression.bootstrap import CoefficientIntervals, coefficient_intervals
from fidcore._regression.cross_validation import CrossValidation, cross_validate
from fidcore._regression.feature_selection import FeatureSelection, select_features
from fidcore._regression.fit import (
    AlphaSweep,
    alpha_sweep,
    fit_aodm,
    fit_odm,
    fit_ols,
    fit_robust,
)
from fidcore._regression.model import LinearModel
from fidcore._regression.residuals import GroupSummary, group_summary, inlier_error
from fidcore._regression.selection_curve import SelectionCurve, selection_curve
from fidcore._regression.terms import Term
from fidcore._threads import thread_count, threads

__all__ = [
    "AlphaSweep",
    "CoefficientIntervals",
    "Comparison",
    "ComparisonTable",
    "CrossValidation",
    "DesignSpace",
    "Difference",
    "FeatureSelection",
    "Fidelity",
    "FidelityTable",
    "GroupSummary",
    "LinearModel",
    "Profile",
    "Selection",
    "SelectionCurve",
    "Standing",
    "Sweep",
    "Term",
    "TopK",
    "UndefinedMetricWarning",
    "__version__",
    "alpha_sweep",
    "coefficient_intervals",
    "compare_table",
    "cross_validate",
    "fidelity_error",
    "fit_aodm",
    "fit_odm",
    "fit_ols",
    "fit_robust",
    "fm_rho",
    "fm_tau",
    "front_table",
    "group_summary",
    "inlier_error",
    "pareto_distance",
    "pareto_front",
    "pareto_rank",
    "pareto_weights",
    "score",
    "score_table",
    "select_features",
    "selection_curve",
    "thread_count",
    "threads",
    "top_k",
    "wfm_rho",
    "wfm_tau",
]
