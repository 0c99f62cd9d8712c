"""Confidence intervals for a fit's coefficients, from a bootstrap of whole groups."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.frames import ArrayTable
from fidcore._input.errors import fault
from fidcore._input.labels import Groups
from fidcore._input.options import as_confidence, as_whole, option
from fidcore._models.model import LinearModel
from fidcore._models.terms import Terms
from fidcore._progress import as_progress
from fidcore._regression.data import TrainingData, as_data
from fidcore._regression.fitter import Fitter, as_fitter
from fidcore._regression.folds import find_units
from fidcore._types import Method, NanPolicy, Nonnegative, Progress, Subsets, Values

RESAMPLES = 200
MIN_RESAMPLES = 20
MAX_RESAMPLES = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class CoefficientIntervals(ArrayTable):
    """A confidence interval for each coefficient of a fit, and for its intercept."""

    feature_names: tuple[Hashable, ...] | None
    """The names of the features, if `X` was a table."""
    coef: NDArray[np.float64]
    """The coefficients of the fit on all rows."""
    low: NDArray[np.float64]
    """The lower end of each coefficient's interval."""
    high: NDArray[np.float64]
    """The upper end of each coefficient's interval."""
    standard_error: NDArray[np.float64]
    """The standard error of each coefficient, from its spread over the resamples."""
    intercept: float
    """The intercept of the fit on all rows."""
    intercept_low: float
    """The lower end of the intercept's interval."""
    intercept_high: float
    """The upper end of the intercept's interval."""
    confidence: float
    """The confidence level of the intervals."""
    groups: int
    """The number of groups that were resampled, or without groups that of distinct rows."""
    resamples: int
    """The number of resamples that had enough rows to fit."""

    def _table(self) -> dict[str, list[Any]]:
        return {
            "feature": ["(intercept)", *(self.feature_names or range(len(self.coef)))],
            "coef": [self.intercept, *self.coef.tolist()],
            "low": [self.intercept_low, *self.low.tolist()],
            "high": [self.intercept_high, *self.high.tolist()],
        }

    def _caption(self) -> str:
        return (
            f"CoefficientIntervals(confidence={self.confidence:g}), "
            f"from {self.resamples:,} resamples of {self.groups:,} groups"
        )


class Bootstrap(NamedTuple):
    resamples: int
    seed: int
    confidence: float


def coefficient_intervals(
    X: Values,
    y: Values,
    *,
    groups: Values = None,
    method: Method = "robust",
    confidence: float = 0.95,
    resamples: int = RESAMPLES,
    nonnegative: Nonnegative = False,
    terms: Terms = None,
    sample_weight: Values = None,
    alpha: float = 0.6,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> CoefficientIntervals:
    """Put a confidence interval on each coefficient of a fit.

    It refits the model on many resamples of whole groups. Each interval is the coefficient, plus or
    minus Student's t times its standard error over the resamples.

    Args:
        X: The features, with a row for each sample, as an array or a table.
        y: The target value of each sample.
        groups: The workload of each row. Without it single rows are resampled, which makes the
            intervals far too narrow if a workload's rows are alike.
        method: The method to fit: `"robust"`, `"aodm"`, `"odm"` or `"ols"`.
        confidence: The confidence level of the intervals.
        resamples: The number of resamples, from 20 to 100,000.
        nonnegative: The features whose coefficients may not be negative, as in `fit_robust`.
        terms: Products and powers of the columns of `X` to use as the features, such as
            `["ev_* * V^2", "V"]`. `X` must then be a table.
        sample_weight: How much each row counts. A row of weight 0 is left out.
        alpha: The cut of ODM and AODM, in standard deviations of the residuals.
        subsets: Which subsets of the features to average over: `"all"`, a number of samples, or
            `"auto"` for all of them where that is quick.
        seed: The seed of the resamples, and of any sampled subsets.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.
        progress: A function that a long call passes the share that is done, from 0 to 1.

    Returns:
        The coefficients and the intercept, with their intervals.

    Raises:
        ValueError: If the model cannot be fitted, there are fewer than two groups, or most
            resamples have too few rows.

    Examples:
        >>> x, workload = np.arange(40.0), np.arange(40) // 5
        >>> result = fidcore.coefficient_intervals(x, 2 * x + 9 * (workload % 3), groups=workload)
        >>> bool(result.low[0] < 2 < result.high[0])
        True
    """
    fitter, progress = as_fitter(method, alpha, subsets, seed), as_progress(progress)
    data = as_data(X, y, fitter.recipe, terms, sample_weight, groups, nan_policy, nonnegative)
    settings = as_bootstrap(resamples, seed, confidence)
    return intervals_of(fitter.fit(data), fitter, data, settings, progress)


def as_bootstrap(resamples: int, seed: int, confidence: float) -> Bootstrap:
    rule = f"must be a whole number from {MIN_RESAMPLES} to {MAX_RESAMPLES:,}"
    count = as_whole(resamples, MIN_RESAMPLES, MAX_RESAMPLES, f"{option('resamples')} {rule}")
    return Bootstrap(count, seed, as_confidence(confidence))


def intervals_of(
    model: LinearModel, fitter: Fitter, data: TrainingData, settings: Bootstrap, progress: Progress
) -> CoefficientIntervals:
    """`model` is what `fitter` made of `data`."""
    units = find_units(data, settings.seed, "resampling")
    groups = Groups(units.numbers.astype(np.uint32), range(units.size))
    found = _core.bootstrap(data, fitter.recipe(data.features.width), groups, settings, progress)
    if 2 * found["resamples"] < settings.resamples:
        raise fault("too_few_resamples", count=found["resamples"], resamples=settings.resamples)
    values, errors = np.append(model.coef, model.intercept), found["standard_error"]
    with np.errstate(over="ignore"):
        low, high = values - found["t_quantile"] * errors, values + found["t_quantile"] * errors
    held = np.flatnonzero(data.nonnegative)
    low[held] = np.maximum(low[held], 0)
    return CoefficientIntervals(
        feature_names=model.feature_names,
        coef=model.coef,
        low=low[:-1],
        high=high[:-1],
        standard_error=errors[:-1],
        intercept=model.intercept,
        intercept_low=float(low[-1]),
        intercept_high=float(high[-1]),
        confidence=settings.confidence,
        groups=units.size,
        resamples=found["resamples"],
    )
