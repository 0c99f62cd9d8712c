"""Tests a regression method on rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.preview import Summary
from fidcore._display.records import ArrayRecord
from fidcore._fidelity.metrics import fm_rho, fm_tau
from fidcore._input.names import as_names
from fidcore._input.options import option
from fidcore._models.terms import Terms
from fidcore._progress import as_progress, stage
from fidcore._regression.data import as_data
from fidcore._regression.feature_selection import Candidates, Choice
from fidcore._regression.fitter import Fitter, as_fitter
from fidcore._regression.folds import Split
from fidcore._regression.held_out import HeldOutScorer
from fidcore._regression.signs import check_signs
from fidcore._types import Method, Names, NanPolicy, Nonnegative, Progress, Subsets, Values


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Summary, ArrayRecord):
    """How well a method predicts rows that it has not seen.

    Errors are in percent. With several splits, `max_error` is the greatest in any split, and the
    other figures are means over the splits.
    """

    method: Method
    """The method that was tested."""
    folds: int
    """The number of folds in each split."""
    n: int
    """The number of rows that were scored."""
    mean_error: float
    """The mean of `|predicted - y| / |y|`."""
    max_error: float
    """The largest of those errors."""
    normalized_error: float
    """The mean of `|predicted - y|` divided by that of `|y|`. It suits targets that can be 0."""
    fm_tau: float
    """Kendall's τ between the predictions and `y`."""
    fm_rho: float
    """Spearman's ρ between the predictions and `y`."""
    worst_group: Any
    """The label of the group with the greatest mean error, or None without groups."""
    worst_group_error: float
    """The mean error of that group."""
    group_errors: dict[Any, float]
    """The mean error of each group, by its label."""
    predicted: NDArray[np.float64]
    """Each row's held-out prediction in the first split, or NaN for an omitted row."""
    errors: NDArray[np.float64]
    """The percent error of each of those predictions."""
    splits: int
    """The number of different splits into folds that were made."""
    spread: float
    """The standard deviation of `normalized_error` over the splits, or NaN with only one."""
    split_errors: NDArray[np.float64]
    """The `normalized_error` of each split."""
    split_predictions: NDArray[np.float64]
    """The held-out predictions of each split, with a row like `predicted` for each."""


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
    nonnegative: Nonnegative = False,
    terms: Terms = None,
    sample_weight: Values = None,
    alpha: float = 0.6,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> CrossValidation:
    """Test a method on rows that it has not seen.

    It splits the rows into folds, fits the method once without each fold, and scores the
    predictions for the rows that were held out. Outliers are scored too, unless `scored` says not.

    Args:
        X: The features, with a row for each sample, as an array or a table.
        y: The target value of each sample.
        method: The method to fit: `"robust"`, `"aodm"`, `"odm"` or `"ols"`.
        groups: The workload of each row. Each fold then holds whole groups. Otherwise the folds are
            random, which flatters a model if the rows of one workload are alike.
        folds: The number of folds. There are never more folds than groups.
        splits: How many different splits into folds to make, up to 100. The first is the same
            for any number. With few groups there may be fewer.
        scored: Whether to score each row, such as a model's `inliers`. By default all are scored.
        select: If given, each fold chooses this many counters, as `select_features` does.
        keep: The names or positions of counters that must be among those chosen.
        nonnegative: The features whose coefficients may not be negative, as in `fit_robust`.
        terms: Products and powers of the columns of `X` to use as the features, such as
            `["ev_* * V^2", "V"]`. `X` must then be a table.
        sample_weight: How much each row counts, in the fits and in the mean errors.
        alpha: The cut of ODM and AODM, in standard deviations of the residuals.
        subsets: Which subsets of the features to average over: `"all"`, a number of samples, or
            `"auto"` for all of them where that is quick.
        seed: The seed of the splits, and of any sampled subsets.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.
        progress: A function that a long call passes the share that is done, from 0 to 1.

    Returns:
        The held-out errors, fidelity and predictions.

    Raises:
        ValueError: If the method cannot be fitted without some fold, there are fewer than two
            groups, or an option is invalid.

    Examples:
        >>> x, workload = np.arange(1.0, 13.0), list("aaabbbcccddd")
        >>> result = fidcore.cross_validate(x, x + x**2 / 100, method="ols", groups=workload)
        >>> result.folds, result.worst_group, result.fm_tau
        (4, 'a', 1.0)
    """
    fitter, progress = as_fitter(method, alpha, subsets, seed), as_progress(progress)
    # With `select`, only the search sees all the features, so the method's own limits do not apply.
    widest = fitter._replace(method="robust") if select else fitter
    data = as_data(X, y, widest.recipe, terms, sample_weight, groups, nan_policy, nonnegative)
    check_signs(method, data.nonnegative)
    first = Split(data, folds, seed)
    every, rows = first.with_others(splits), first.scored_rows(scored)
    check_keep(keep, select)
    if select is None:
        return validate(every, fitter, rows, None, progress)
    candidates = Candidates(data, keep, fitter)
    count = candidates.as_count(select, "select")
    choices = choose_in_splits(every, candidates, count, stage(progress, 0, 2))
    return validate(every, fitter, rows, choices, stage(progress, 1, 2))


def check_keep(keep: Names, select: int | None) -> None:
    if select is None and as_names(keep):
        needs = f"{option('keep')} needs {option('select')}"
        raise ValueError(f"{needs}, the count of counters to choose")


def choose_in_folds(
    split: Split, candidates: Candidates, counts: Sequence[int], progress: Progress
) -> list[Sequence[Choice]]:
    """For each count, returns the counters that are chosen without each fold's rows."""
    by_fold = []
    for fold in range(split.folds):
        with split.without(fold) as data:
            by_fold.append(candidates.choose(data, counts, stage(progress, fold, split.folds))[0])
    return list(zip(*by_fold, strict=True))


def choose_in_splits(
    splits: Sequence[Split], candidates: Candidates, count: int, progress: Progress
) -> list[Sequence[Choice]]:
    """For each split, returns the `count` counters that are chosen without each fold's rows."""
    return [
        choose_in_folds(split, candidates, [count], stage(progress, at, len(splits)))[0]
        for at, split in enumerate(splits)
    ]


def validate(
    splits: Sequence[Split],
    fitter: Fitter,
    scored: NDArray[np.bool_],
    choices: Sequence[Sequence[Choice]] | None,
    progress: Progress,
) -> CrossValidation:
    """`choices` has the counters to use without each fold of each split, or is None for all."""
    predictions = np.full((len(splits), len(scored)), np.nan)
    for at, split in enumerate(splits):
        for fold in range(split.folds):
            own_progress = stage(progress, at * split.folds + fold, len(splits) * split.folds)
            with split.without(fold) as data:
                if choices is not None:
                    data = data.only(choices[at][fold].features)
                plane = fitter.plane(data, own_progress)
            values, _ = plane.predict(data.features, "omit")
            held_out = split.rows_of(fold)
            predictions[at, held_out] = values[held_out]
            if own_progress:
                own_progress(1.0)
    return _summary(fitter.method, splits[0], predictions, scored)


def _summary(
    method: Method, split: Split, predictions: NDArray[np.float64], scored: NDArray[np.bool_]
) -> CrossValidation:
    scorer, y = HeldOutScorer(split), split.actual[scored]
    errors = [_core.percent_errors(split.actual, each) for each in predictions]
    mean_errors, normalized = scorer.percent_errors(predictions), scorer.errors(predictions, scored)
    by_group = {}
    if scorer.labels:
        means = zip(scorer.labels, scorer.group_means(mean_errors, scored).tolist(), strict=True)
        by_group = dict(compress(means, scorer.group_sizes(scored)))
    worst = max(by_group, key=by_group.__getitem__, default=None)
    return CrossValidation(
        method=method,
        folds=split.folds,
        n=len(y),
        mean_error=scorer.mean(mean_errors, scored),
        max_error=max(float(each[scored].max()) for each in errors),
        normalized_error=normalized.mean,
        fm_tau=float(np.mean([fm_tau(y, each[scored]) for each in predictions])),
        fm_rho=float(np.mean([fm_rho(y, each[scored]) for each in predictions])),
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
