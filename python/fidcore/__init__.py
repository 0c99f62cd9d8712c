"""Does an estimation model put designs in the right order, above all near the Pareto front?"""

from fidcore._core import VERSION as __version__  # noqa: N811
from fidcore._diagnosis.by_parameter import by_parameter
from fidcore._diagnosis.diagnosis import Diagnosis
from fidcore._diagnosis.parameter_tables import InversionTable, ParameterTable, StepTable
from fidcore._diagnosis.resolution import Resolution, resolution
from fidcore._display.report import Note
from fidcore._fidelity.compare import Comparison, Difference
from fidcore._fidelity.comparison_table import ComparisonTable
from fidcore._fidelity.curves import Profile, Sweep
from fidcore._fidelity.fidelity_table import FidelityTable
from fidcore._fidelity.front_tables import front_table, rank_table
from fidcore._fidelity.matrix import FidelityMatrix, fidelity_matrix
from fidcore._fidelity.metrics import fidelity_error, fm_rho, fm_tau, wfm_rho, wfm_tau
from fidcore._fidelity.pareto import pareto_distance, pareto_front, pareto_rank, pareto_weights
from fidcore._fidelity.picks import Selection, TopK, top_k
from fidcore._fidelity.score import Fidelity, score
from fidcore._fidelity.search import Search
from fidcore._fidelity.space import DesignSpace
from fidcore._fidelity.standing import Standing
from fidcore._fidelity.summary import Overall, OverallTable
from fidcore._fidelity.tables import compare_table, score_table
from fidcore._input.errors import ExtrapolationWarning, UndefinedMetricWarning
from fidcore._models.breakdown import Breakdown
from fidcore._models.calibration import Calibration
from fidcore._models.model import LinearModel
from fidcore._models.model_set import ModelSet, load_model
from fidcore._models.prediction_errors import PredictionErrors
from fidcore._models.predictions import Predictions
from fidcore._models.provenance import Provenance
from fidcore._models.terms import Term
from fidcore._packaging import publish as _publish
from fidcore._planning.comparison import PlannedComparison
from fidcore._planning.plan import Plan, plan
from fidcore._planning.score import PlannedScore
from fidcore._planning.tables import plan_table
from fidcore._regression.alpha_sweep import AlphaSweep, alpha_sweep
from fidcore._regression.bootstrap import CoefficientIntervals, coefficient_intervals
from fidcore._regression.cross_validation import CrossValidation, cross_validate
from fidcore._regression.evaluate import evaluate_fit
from fidcore._regression.evaluation import FitEvaluation
from fidcore._regression.feature_selection import FeatureSelection, select_features
from fidcore._regression.fit import fit_aodm, fit_odm, fit_ols, fit_robust
from fidcore._regression.grouped_evaluation import GroupedEvaluation
from fidcore._regression.residuals import GroupSummary, group_summary, inlier_error
from fidcore._regression.selection_curve import SelectionCurve, selection_curve
from fidcore._threads import thread_count, threads

__all__ = [
    "AlphaSweep",
    "Breakdown",
    "Calibration",
    "CoefficientIntervals",
    "Comparison",
    "ComparisonTable",
    "CrossValidation",
    "DesignSpace",
    "Diagnosis",
    "Difference",
    "ExtrapolationWarning",
    "FeatureSelection",
    "Fidelity",
    "FidelityMatrix",
    "FidelityTable",
    "FitEvaluation",
    "GroupSummary",
    "GroupedEvaluation",
    "InversionTable",
    "LinearModel",
    "ModelSet",
    "Note",
    "Overall",
    "OverallTable",
    "ParameterTable",
    "Plan",
    "PlannedComparison",
    "PlannedScore",
    "PredictionErrors",
    "Predictions",
    "Profile",
    "Provenance",
    "Resolution",
    "Search",
    "Selection",
    "SelectionCurve",
    "Standing",
    "StepTable",
    "Sweep",
    "Term",
    "TopK",
    "UndefinedMetricWarning",
    "__version__",
    "alpha_sweep",
    "by_parameter",
    "coefficient_intervals",
    "compare_table",
    "cross_validate",
    "evaluate_fit",
    "fidelity_error",
    "fidelity_matrix",
    "fit_aodm",
    "fit_odm",
    "fit_ols",
    "fit_robust",
    "fm_rho",
    "fm_tau",
    "front_table",
    "group_summary",
    "inlier_error",
    "load_model",
    "pareto_distance",
    "pareto_front",
    "pareto_rank",
    "pareto_weights",
    "plan",
    "plan_table",
    "rank_table",
    "resolution",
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

_publish(globals())
