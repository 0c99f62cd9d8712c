"""Does an estimation model put designs in the right order, above all near the Pareto front?"""

from fidcore._bootstrap import CoefficientIntervals, coefficient_intervals
from fidcore._comparison import Comparison, Difference
from fidcore._core import VERSION as __version__  # noqa: N811
from fidcore._decisions import Profile, Selection, Sweep, TopK, top_k
from fidcore._messages import UndefinedMetricWarning
from fidcore._metrics import fidelity_error, fm_rho, fm_tau, wfm_rho, wfm_tau
from fidcore._model import LinearModel
from fidcore._pareto import pareto_distance, pareto_front, pareto_rank, pareto_weights
from fidcore._regression import (
    AlphaSweep,
    alpha_sweep,
    fit_aodm,
    fit_odm,
    fit_ols,
    fit_robust,
)
from fidcore._residuals import GroupSummary, group_summary, inlier_error
from fidcore._results import Fidelity, FidelityTable, Standing
from fidcore._scoring import score
from fidcore._selection import FeatureSelection, select_features
from fidcore._selection_curve import SelectionCurve, selection_curve
from fidcore._space import DesignSpace
from fidcore._standings import ComparisonTable
from fidcore._tables import compare_table, front_table, score_table
from fidcore._terms import Term
from fidcore._threads import thread_count, threads
from fidcore._validation import CrossValidation, cross_validate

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
