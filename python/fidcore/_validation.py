"""Held-out errors of a regression method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._arrays import as_floats
from fidcore._display import Summary
from fidcore._fitting import as_alpha, as_data, as_method, fit
from fidcore._folds import Folds
from fidcore._frames import as_names
from fidcore._metrics import fm_rho, fm_tau
from fidcore._model import LinearModel
from fidcore._progress import as_progress, stage
from fidcore._records import ArrayRecord
from fidcore._selection import Candidates, Choice
from fidcore._terms import Terms
from fidcore._types import Method, Names, NanPolicy, Progress, Subsets, Values

Fitter: TypeAlias = Callable[..., LinearModel]


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Summary, ArrayRecord):
    """How well a method predicts rows that it has not seen. Errors are in percent."""

    method: Method
    folds: int
    n: int
    """Rows that were scored."""
    mean_error: float
    """The mean of `|predicted - y| / |y|`."""
    max_error: float
    normalized_error: float
    """The mean of `|predicted - y|` over that of `|y|`, which a reading of 0 does not blow up."""
    fm_tau: float
    """The fidelity of the predictions: Kendall's τ with `y`."""
    fm_rho: float
    worst_group: Any
    """The label of the group with the greatest mean error, or None without groups."""
    worst_group_error: float
    group_errors: dict[Any, float]
    """Each group's mean error."""
    predicted: NDArray[np.float64]
    """For each row, by the model that did not see its fold; NaN for an omitted row."""
    errors: NDArray[np.float64]
    """The percent error of each of those."""


def cross_validate(
    X: Values,
    y: Values,
    *,
    method: Method = "robust",
    groups: Values = None,
    folds: int = 5,
    scored: Values = None,
    select: int | None = None,
    keep: Names = (),
    terms: Terms = None,
    sample_weight: Values = None,
    alpha: float = 0.6,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> CrossValidation:
    """Fits `method` once without each fold, and scores the held-out rows.

    `groups` has a label for each row, such as its workload, and a fold holds whole groups. Without
    it folds are random, which flatters a model if rows of one workload are alike. There are no
    more folds than groups. Outliers are scored too, unless `scored` has False for them, as a
    model's `inliers` does. With `select`, each fold chooses that many counters for itself, as
    `select_features` would. `sample_weight` weighs the fits and the mean errors.

    >>> x = np.arange(1.0, 13.0)
    >>> result = cross_validate(x, x + x**2 / 100, method="ols", groups=list("aaabbbcccddd"))
    >>> result.folds, result.worst_group, result.fm_tau
    (4, 'a', 1.0)
    """
    # A method's limits are on the features that it fits, which may be few.
    limits = "robust" if select else as_method(method)
    data = as_data(X, y, limits, subsets, terms, sample_weight, groups)
    fitter, progress = as_fitter(method, alpha, subsets, seed), as_progress(progress)
    plan = Folds(data, groups, folds, seed, nan_policy)
    counted = plan.counted(scored)
    if select is None:
        if as_names(keep):
            raise ValueError("keep needs select, the count of counters to choose")
        return validate(plan, fitter, counted, None, progress)
    candidates = Candidates(data, keep, subsets, seed)
    counts = [candidates.as_count(select, "select")]
    (choices,) = choose_in_folds(plan, candidates, counts, stage(progress, 0, 2))
    return validate(plan, fitter, counted, choices, stage(progress, 1, 2))


def as_fitter(method: Method, alpha: float, subsets: Subsets, seed: int) -> Fitter:
    """Takes the data, and `progress=`."""
    options: dict[str, Any] = {"alpha": as_alpha(alpha), "subsets": subsets, "seed": seed}
    return partial(fit, as_method(method), nan_policy="omit", **options)


def choose_in_folds(
    plan: Folds, candidates: Candidates, counts: Sequence[int], progress: Progress
) -> list[Sequence[Choice]]:
    """For each count, what each fold chooses without its own rows."""
    by_fold = []
    for fold in range(plan.count):
        with plan.without(fold) as training:
            watcher = stage(progress, fold, plan.count)
            by_fold.append(candidates.choose(training, counts, "omit", watcher)[0])
    return list(zip(*by_fold, strict=True))


def validate(
    plan: Folds,
    fitter: Fitter,
    counted: NDArray[np.bool_],
    choices: Sequence[Choice] | None,
    progress: Progress,
) -> CrossValidation:
    predicted = np.full(len(counted), np.nan)
    for fold in range(plan.count):
        watcher, held_out = stage(progress, fold, plan.count), plan.rows_of(fold)
        with plan.without(fold) as training:
            data = training if choices is None else training.only(choices[fold].features)
            model = fitter(data, progress=watcher)
        values = _core.predict(data.features, model.coef, model.intercept, "omit")
        predicted[held_out] = values[held_out]
        if watcher:
            watcher(1.0)
    return _summary(model.method, plan, predicted, counted)


def _summary(
    method: Method, plan: Folds, predicted: NDArray[np.float64], counted: NDArray[np.bool_]
) -> CrossValidation:
    errors = _core.percent_errors(plan.actual, predicted)
    scored, y, estimates = errors[counted], plan.actual[counted], predicted[counted]
    weights = np.ones(len(y))
    if plan.data.weights is not None:
        weights = as_floats(plan.data.weights)[counted]
        weights /= weights.max()
    by_group = {}
    if plan.units.labels:
        groups = plan.units.numbers[counted]
        sums = (np.bincount(groups, each).tolist() for each in (weights * scored, weights))
        totals = zip(plan.units.labels, *sums, strict=False)
        by_group = {label: total / weight for label, total, weight in totals if weight}
    worst = max(by_group, key=by_group.__getitem__, default=None)
    weights /= weights.sum()
    with np.errstate(all="ignore"):
        mean_error = float((weights * scored).sum())
        normalized = 100 * float(
            np.abs(weights * (estimates - y)).sum() / np.abs(weights * y).sum()
        )
    return CrossValidation(
        method=method,
        folds=plan.count,
        n=len(y),
        mean_error=mean_error,
        max_error=float(scored.max()),
        normalized_error=normalized,
        fm_tau=fm_tau(y, estimates),
        fm_rho=fm_rho(y, estimates),
        worst_group=worst,
        worst_group_error=by_group.get(worst, np.nan),
        group_errors=by_group,
        predicted=predicted,
        errors=errors,
    )
