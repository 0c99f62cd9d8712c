"""Held-out errors of a regression method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.records import ArrayRecord
from fidcore._display.tabular import Summary
from fidcore._fidelity.metrics import fm_rho, fm_tau
from fidcore._input.frames import as_names
from fidcore._progress import as_progress, stage
from fidcore._regression.data import as_alpha, as_data, as_method, fit
from fidcore._regression.feature_selection import Candidates, Choice
from fidcore._regression.folds import Folds
from fidcore._regression.held_out import Scorer
from fidcore._regression.model import LinearModel
from fidcore._regression.terms import Terms
from fidcore._types import Method, Names, NanPolicy, Progress, Subsets, Values

type Fitter = Callable[..., LinearModel]


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Summary, ArrayRecord):
    """How well a method predicts rows that it has not seen. Errors are in percent.

    With several splits, `max_error` is the greatest in any, and the other figures are their means.
    """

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
    """For each row, by the first split's model that did not see it; NaN for an omitted row."""
    errors: NDArray[np.float64]
    """The percent error of each of those."""
    splits: int
    """How many different splits into folds were made."""
    spread: float
    """The standard deviation of `normalized_error` over the splits, or NaN if there is one."""
    split_errors: NDArray[np.float64]
    """Each split's `normalized_error`."""
    split_predictions: NDArray[np.float64]
    """A row like `predicted` for each split."""


def cross_validate(
    X: Values,
    y: Values,
    *,
    method: Method = "robust",
    groups: Values = None,
    folds: int = 5,
    splits: int = 1,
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

    `splits` repeats it all on that many different splits into folds, and gives the spread of the
    error. The first split is the same for any count, and the others follow `seed`. Few groups
    allow fewer splits: with no more groups than folds there is only one.

    >>> x = np.arange(1.0, 13.0)
    >>> result = cross_validate(x, x + x**2 / 100, method="ols", groups=list("aaabbbcccddd"))
    >>> result.folds, result.worst_group, result.fm_tau
    (4, 'a', 1.0)
    """
    # A method's limits are on the features that it fits, which may be few.
    limits = "robust" if select else as_method(method)
    data = as_data(X, y, limits, subsets, terms, sample_weight, groups, nan_policy)
    fitter, progress = as_fitter(method, alpha, subsets, seed), as_progress(progress)
    plan = Folds(data, folds, seed, nan_policy)
    plans, counted = plan.splits(splits), plan.counted(scored)
    if select is None:
        if as_names(keep):
            raise ValueError("keep needs select, the count of counters to choose")
        return validate(plans, fitter, counted, None, progress)
    candidates = Candidates(data, keep, subsets, seed)
    count = candidates.as_count(select, "select")
    choices = choose_in_splits(plans, candidates, count, stage(progress, 0, 2))
    return validate(plans, fitter, counted, choices, stage(progress, 1, 2))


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


def choose_in_splits(
    plans: Sequence[Folds], candidates: Candidates, count: int, progress: Progress
) -> list[Sequence[Choice]]:
    """For each split, the `count` counters that each of its folds chooses."""
    return [
        choose_in_folds(plan, candidates, [count], stage(progress, split, len(plans)))[0]
        for split, plan in enumerate(plans)
    ]


def validate(
    plans: Sequence[Folds],
    fitter: Fitter,
    counted: NDArray[np.bool_],
    choices: Sequence[Sequence[Choice]] | None,
    progress: Progress,
) -> CrossValidation:
    """`plans` and `choices` have an entry for each split."""
    predictions = np.full((len(plans), len(counted)), np.nan)
    for split, plan in enumerate(plans):
        for fold in range(plan.count):
            watcher = stage(progress, split * plan.count + fold, len(plans) * plan.count)
            with plan.without(fold) as data:
                if choices is not None:
                    data = data.only(choices[split][fold].features)
                model = fitter(data, progress=watcher)
            values = _core.predict(data.features, model.coef, model.intercept, "omit")
            held_out = plan.rows_of(fold)
            predictions[split, held_out] = values[held_out]
            if watcher:
                watcher(1.0)
    return _summary(model.method, plans[0], predictions, counted)


def _summary(
    method: Method, plan: Folds, predictions: NDArray[np.float64], counted: NDArray[np.bool_]
) -> CrossValidation:
    scorer, y = Scorer(plan), plan.actual[counted]
    errors = [_core.percent_errors(plan.actual, each) for each in predictions]
    mean_errors, normalized = (
        scorer.percent_errors(predictions),
        scorer.errors(predictions, counted),
    )
    by_group = {}
    if scorer.labels:
        means = zip(scorer.labels, scorer.group_means(mean_errors, counted).tolist(), strict=True)
        by_group = dict(compress(means, scorer.group_sizes(counted)))
    worst = max(by_group, key=by_group.__getitem__, default=None)
    return CrossValidation(
        method=method,
        folds=plan.count,
        n=len(y),
        mean_error=scorer.mean(mean_errors, counted),
        max_error=max(float(each[counted].max()) for each in errors),
        normalized_error=normalized.mean,
        fm_tau=float(np.mean([fm_tau(y, each[counted]) for each in predictions])),
        fm_rho=float(np.mean([fm_rho(y, each[counted]) for each in predictions])),
        worst_group=worst,
        worst_group_error=by_group.get(worst, np.nan),
        group_errors=by_group,
        predicted=predictions[0],
        errors=errors[0],
        splits=len(predictions),
        spread=normalized.spread,
        split_errors=normalized.by_split,
        split_predictions=predictions,
    )
