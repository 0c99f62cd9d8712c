"""Held-out error against the number of counters."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._display.frames import ArrayTable
from fidcore._input.errors import TooFewRowsError
from fidcore._input.options import as_plain
from fidcore._models.terms import Terms
from fidcore._progress import as_progress, stage
from fidcore._regression.cross_validation import choose_in_folds, validate
from fidcore._regression.data import as_data
from fidcore._regression.feature_selection import Candidates, Choice
from fidcore._regression.fitter import Fitter, as_fitter
from fidcore._regression.folds import Split
from fidcore._regression.signs import check_signs
from fidcore._types import Method, Names, NanPolicy, Nonnegative, Progress, Subsets, Values


@dataclass(frozen=True, eq=False, repr=False)
class SelectionCurve(ArrayTable):
    """Held-out errors against the number of counters, as a table with a row for each number.

    The errors are those of `CrossValidation`. They are NaN where the method has too few rows for so
    many features.
    """

    counts: NDArray[np.int64]
    """The numbers of counters."""
    mean_error: NDArray[np.float64]
    """The mean percent error of the held-out rows."""
    normalized_error: NDArray[np.float64]
    """Their mean absolute error, in percent of their mean absolute target."""
    worst_group_error: NDArray[np.float64]
    """The greatest mean error of any group."""
    agreement: NDArray[np.float64]
    """The share of the folds that chose the same counters as all the rows did."""
    exact: NDArray[np.bool_]
    """False if any search was greedy."""
    counters: tuple[tuple[Hashable, ...], ...]
    """The counters that were chosen on all the rows."""

    def _table(self) -> dict[str, list[Any]]:
        return self.to_dict() | {"counters": [", ".join(map(str, each)) for each in self.counters]}


def selection_curve(
    X: Values,
    y: Values,
    counts: Iterable[int],
    *,
    keep: Names = (),
    method: Method = "robust",
    groups: Values = None,
    folds: int = 5,
    scored: Values = None,
    nonnegative: Nonnegative = False,
    terms: Terms = None,
    sample_weight: Values = None,
    alpha: float = 0.6,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> SelectionCurve:
    """Find out how much each further counter lowers the held-out error.

    This is `cross_validate` with each of `counts` as its `select`. Each fold chooses its own
    counters, since choosing them on all the rows first would flatter the errors.

    Args:
        X: The features, with a row for each sample, as an array or a table.
        y: The target value of each sample.
        counts: The numbers of counters to try.
        keep: The names or positions of counters that must be among those chosen.
        method: The method to fit: `"robust"`, `"aodm"`, `"odm"` or `"ols"`.
        groups: The workload of each row, as in `cross_validate`.
        folds: The number of folds. There are never more folds than groups.
        scored: Whether to score each row, such as a model's `inliers`. By default all are scored.
        nonnegative: The features whose coefficients may not be negative, as in `fit_robust`.
        terms: Products and powers of the columns of `X` to use as the features, such as
            `["ev_* * V^2", "V"]`. `X` must then be a table.
        sample_weight: How much each row counts. A row of weight 0 is left out.
        alpha: The cut of ODM and AODM, in standard deviations of the residuals.
        subsets: Which subsets of the features to average over: `"all"`, a number of samples, or
            `"auto"` for all of them where that is quick.
        seed: The seed of the folds, and of any sampled subsets.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.
        progress: A function that a long call passes the share that is done, from 0 to 1.

    Returns:
        The errors and the chosen counters for each count.

    Raises:
        ValueError: If a count is out of range, there are fewer than two groups, or an option is
            invalid.

    Examples:
        >>> X = np.random.default_rng(0).random((60, 5))
        >>> fidcore.selection_curve(X, 1 + X[:, 1] + X[:, 3], [1, 2, 3]).mean_error.round()
        array([15.,  0.,  0.])
    """
    fitter, progress = as_fitter(method, alpha, subsets, seed), as_progress(progress)
    widest = fitter._replace(method="robust")
    data = as_data(X, y, widest.recipe, terms, sample_weight, groups, nan_policy, nonnegative)
    check_signs(method, data.nonnegative)
    candidates = Candidates(data, keep, fitter)
    if isinstance(counts, str) or not np.iterable(counts := as_plain(counts)):
        raise ValueError(f"counts must be a list of whole numbers, not {counts!r}")
    if not (counts := [candidates.as_count(count, "each of counts") for count in counts]):
        raise ValueError("counts is empty")
    split = Split(data, folds, seed)
    rows = split.scored_rows(scored)
    overall, _ = candidates.choose(data, counts, None)
    in_folds = choose_in_folds(split, candidates, counts, stage(progress, 0, 2))
    return curve_of(split, fitter, rows, overall, in_folds, stage(progress, 1, 2))


def curve_of(
    split: Split,
    fitter: Fitter,
    rows: NDArray[np.bool_],
    overall: Sequence[Choice],
    in_folds: Sequence[Sequence[Choice]],
    progress: Progress,
) -> SelectionCurve:
    """For each count, `overall` has the choice on all rows, and `in_folds` those in the folds."""
    points = []
    for number, (whole, choices) in enumerate(zip(overall, in_folds, strict=True)):
        own_progress = stage(progress, number, len(overall))
        try:
            found = validate([split], fitter, rows, [choices], own_progress)
            errors = found.mean_error, found.normalized_error, found.worst_group_error
        except TooFewRowsError:
            errors = np.nan, np.nan, np.nan
        share = sum(each.counters == whole.counters for each in choices) / split.folds
        is_exact = all(each.exact for each in (whole, *choices))
        points.append((len(whole.counters), *errors, share, is_exact))
    counts, mean, normalized, worst, agreement, exact = map(np.array, zip(*points, strict=True))
    counters = tuple(each.counters for each in overall)
    return SelectionCurve(counts, mean, normalized, worst, agreement, exact, counters)
