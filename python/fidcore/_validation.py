"""Held-out errors of a regression method."""

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._arrays import Columns, as_mask, check_alignment, row_labels
from fidcore._display import Summary
from fidcore._fitting import Data, as_alpha, as_data, as_folds, as_method, as_progress, fit
from fidcore._groups import number_labels
from fidcore._messages import TooFewRowsError, explain, fault
from fidcore._metrics import fm_rho, fm_tau
from fidcore._options import as_seed
from fidcore._records import ArrayRecord
from fidcore._types import Method, NanPolicy, Progress, Subsets, Values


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
    model's `inliers` does.

    >>> x = np.arange(1.0, 13.0)
    >>> result = cross_validate(x, x + x**2 / 100, method="ols", groups=list("aaabbbcccddd"))
    >>> result.folds, result.worst_group, result.fm_tau
    (4, 'a', 1.0)
    """
    data, alpha = as_data(X, y, as_method(method), subsets), as_alpha(alpha)
    folds = as_folds(folds)
    report = as_progress(progress) or (lambda _: None)
    try:
        digests = _core.row_digests(data.features, data.target, as_seed(seed), nan_policy)
    except _core.ColumnError as error:
        raise explain(error, X=data.features, y=data.target) from None
    usable = digests != 0
    counted = usable & _as_flags(scored, data, len(usable))
    labels: list[Any] = []
    if groups is None:
        # Copies of a row stay together, and the order of the rows has no say.
        units = np.unique(digests[usable], return_inverse=True)[1]
        fold_of = units % folds
    else:
        check_alignment(data.features, data.target, row_labels({"groups": groups}, ["groups"], ""))
        units, labels = number_labels(groups, "groups", ("y", len(usable)), nan_policy)
        units = units[usable]
        fold_of = _balanced(np.bincount(units), folds)[units]
    folds = int(fold_of.max(initial=-1)) + 1
    if folds < 2:
        noun = "distinct usable rows" if groups is None else "groups with usable rows"
        raise ValueError(f"cross-validation needs at least two {noun}, not {folds}")

    if counted.sum() < 2:
        raise fault("too_few_rows", "scored", counted.sum())

    actual = np.where(usable, _core.predict(data.target, [1.0], 0.0, "omit"), np.nan)
    predicted, rows = np.full(len(usable), np.nan), np.flatnonzero(usable)
    for fold in range(folds):
        held_out = rows[fold_of == fold]
        # Blanking their target leaves rows out with no copy of the features.
        target = actual.copy()
        target[held_out] = np.nan

        def report_fold(share: float, done: int = fold) -> None:
            report((done + share) / folds)

        try:
            model = fit(
                method, Data(data.features, target, None), "omit", alpha, subsets, seed, report_fold
            )
        except TooFewRowsError as error:
            raise TooFewRowsError(f"without fold {fold + 1} of {folds}, {error}") from None
        values = _core.predict(data.features, model.coef.tolist(), model.intercept, "omit")
        predicted[held_out] = values[held_out]
        report_fold(1.0)
    return _summary(method, folds, actual, predicted, counted, units[counted[usable]], labels)


def _as_flags(scored: Values, data: Data, rows: int) -> NDArray[np.bool_]:
    if scored is None:
        return np.ones(rows, dtype=bool)
    mask = as_mask(scored, "scored")
    check_alignment(data.features, data.target, mask)
    flags = np.asarray(mask[0][0] if isinstance(mask, Columns) else mask, dtype=bool).ravel()
    if len(flags) != rows:
        raise fault("length", "scored", len(flags), rows, first="y")
    return flags


def _balanced(sizes: NDArray[np.intp], folds: int) -> NDArray[np.intp]:
    """The fold of each group: from the largest down, whichever has the fewest rows so far."""
    fold_of, loads = np.zeros_like(sizes), [(0, fold) for fold in range(min(folds, len(sizes)))]
    for group in np.argsort(-sizes, kind="stable").tolist():
        load, fold = loads[0]
        fold_of[group] = fold
        heapq.heapreplace(loads, (load + int(sizes[group]), fold))
    return fold_of


def _summary(
    method: Method,
    folds: int,
    actual: NDArray[np.float64],
    predicted: NDArray[np.float64],
    counted: NDArray[np.bool_],
    groups: NDArray[Any],
    labels: list[Any],
) -> CrossValidation:
    """`groups` has each counted row's place in `labels`, if there are any."""
    errors = _core.percent_errors(actual, predicted)
    scored, y, estimates = errors[counted], actual[counted], predicted[counted]
    by_group = {}
    if labels:
        totals = zip(
            labels, np.bincount(groups, scored).tolist(), np.bincount(groups).tolist(), strict=False
        )
        by_group = {label: total / count for label, total, count in totals if count}
    worst = max(by_group, key=by_group.__getitem__, default=None)
    with np.errstate(all="ignore"):
        mean_error = float(scored.mean())
        normalized = 100 * float(np.abs((estimates - y) / len(y)).sum() / np.abs(y / len(y)).sum())
    return CrossValidation(
        method=method,
        folds=folds,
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
