"""How sure a fit's coefficients are."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.records import ArrayRecord
from fidcore._display.tabular import Grid, Tabular
from fidcore._input.errors import TooFewRowsError
from fidcore._input.options import as_confidence, as_whole
from fidcore._progress import as_progress
from fidcore._regression.data import Data, as_alpha, as_data, as_method, as_recipe, fit
from fidcore._regression.folds import find_units
from fidcore._regression.model import LinearModel
from fidcore._regression.terms import Terms
from fidcore._types import Method, NanPolicy, Progress, Subsets, Values

RESAMPLES = 200
MIN_RESAMPLES = 20
MAX_RESAMPLES = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class CoefficientIntervals(Tabular, ArrayRecord):
    """An interval around each coefficient of a fit, and around its intercept."""

    feature_names: tuple[Hashable, ...] | None
    coef: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    standard_error: NDArray[np.float64]
    intercept: float
    intercept_low: float
    intercept_high: float
    confidence: float
    groups: int
    """How many groups were drawn from; without `groups`, how many distinct rows."""
    resamples: int
    """Those that had enough rows to fit."""

    def _grid(self) -> Grid:
        names = self.feature_names or range(len(self.coef))
        first = "(intercept)", self.intercept, self.intercept_low, self.intercept_high
        rows = zip(names, self.coef.tolist(), self.low.tolist(), self.high.tolist(), strict=True)
        caption = (
            f"CoefficientIntervals(confidence={self.confidence:g}), "
            f"from {self.resamples:,} resamples of {self.groups:,} groups"
        )
        return Grid(["feature", "coef", "low", "high"], [first, *rows], len(names) + 1, caption)


def coefficient_intervals(
    X: Values,
    y: Values,
    *,
    groups: Values = None,
    method: Method = "robust",
    confidence: float = 0.95,
    resamples: int = RESAMPLES,
    terms: Terms = None,
    sample_weight: Values = None,
    alpha: float = 0.6,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> CoefficientIntervals:
    """Fits `method` again on each of many draws of whole `groups`, such as workloads.

    An interval is the coefficient, give or take Student's t times its spread over the draws.
    Without `groups` single rows are drawn, which is far too sure if a workload's rows are alike.

    >>> x, workload = np.arange(40.0), np.arange(40) // 5
    >>> result = coefficient_intervals(x, 2 * x + 9 * (workload % 3), groups=workload)
    >>> bool(result.low[0] < 2 < result.high[0])
    True
    """
    data = as_data(X, y, as_method(method), subsets, terms, sample_weight, groups, nan_policy)
    draws = as_resamples(resamples), seed, as_confidence(confidence)
    model = fit(method, data, nan_policy, as_alpha(alpha), subsets, seed)
    return intervals_of(model, data, draws, subsets, nan_policy, as_progress(progress))


def as_resamples(resamples: int, argument: str = "resamples") -> int:
    rule = f"{argument} must be a whole number from {MIN_RESAMPLES} to {MAX_RESAMPLES:,}"
    return as_whole(resamples, MIN_RESAMPLES, MAX_RESAMPLES, rule)


def intervals_of(
    model: LinearModel,
    data: Data,
    draws: tuple[int, int, float],
    subsets: Subsets,
    nan_policy: NanPolicy,
    progress: Progress,
) -> CoefficientIntervals:
    """`draws` are the count of resamples, their seed and the confidence."""
    resamples, seed, confidence = draws
    units = find_units(data, seed, nan_policy, "resampling")
    recipe = as_recipe(model.method, model.alpha, subsets, seed, data)
    numbering = units.numbers.astype(np.uint32), units.size
    try:
        errors, reach, fitted = _core.bootstrap(
            data.for_core, recipe, numbering, draws, nan_policy, progress
        )
    except _core.ColumnError as error:
        raise data.explain(error) from None
    if 2 * fitted < resamples:
        raise TooFewRowsError(
            f"too few rows: only {fitted:,} of {resamples:,} resamples have enough to fit; "
            "use fewer features, or fit_robust"
        )
    values = np.append(model.coef, model.intercept)
    with np.errstate(over="ignore"):
        low, high = values - reach * errors, values + reach * errors
    return CoefficientIntervals(
        feature_names=model.feature_names,
        coef=model.coef,
        low=low[:-1],
        high=high[:-1],
        standard_error=errors[:-1],
        intercept=model.intercept,
        intercept_low=float(low[-1]),
        intercept_high=float(high[-1]),
        confidence=confidence,
        groups=units.size,
        resamples=fitted,
    )
