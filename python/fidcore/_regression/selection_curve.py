"""Held-out error against the number of counters."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fidcore._display.records import ArrayRecord
from fidcore._display.tabular import Grid, Tabular
from fidcore._input.errors import TooFewRowsError
from fidcore._progress import as_progress, stage
from fidcore._regression.cross_validation import Fitter, as_fitter, choose_in_folds, validate
from fidcore._regression.data import as_data
from fidcore._regression.feature_selection import Candidates, Choice
from fidcore._regression.folds import Folds
from fidcore._regression.terms import Terms
from fidcore._types import Method, Names, NanPolicy, Progress, Subsets, Values


@dataclass(frozen=True, eq=False, repr=False)
class SelectionCurve(Tabular, ArrayRecord):
    """For each count of counters, the errors of `CrossValidation` and what was chosen.

    The errors are NaN where the method has too few rows for so many features.
    """

    counts: NDArray[np.int64]
    mean_error: NDArray[np.float64]
    normalized_error: NDArray[np.float64]
    worst_group_error: NDArray[np.float64]
    agreement: NDArray[np.float64]
    """The share of the folds that chose the same counters as all the rows did."""
    exact: NDArray[np.bool_]
    """False if any search was greedy."""
    counters: tuple[tuple[Hashable, ...], ...]
    """Those that all the rows chose."""

    def _grid(self) -> Grid:
        columns = self.to_dict()
        columns["counters"] = [", ".join(map(str, each)) for each in self.counters]
        return Grid(list(columns), zip(*columns.values(), strict=True), len(self.counts))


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
    terms: Terms = None,
    sample_weight: Values = None,
    alpha: float = 0.6,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> SelectionCurve:
    """`cross_validate` with each of `counts` as `select`: what does one more counter buy?

    Each fold chooses its own counters. Choosing on all the rows first would flatter the errors.

    >>> X = np.random.default_rng(0).random((60, 5))
    >>> selection_curve(X, 1 + X[:, 1] + X[:, 3], [1, 2, 3]).mean_error.round()
    array([15.,  0.,  0.])
    """
    data = as_data(X, y, "robust", subsets, terms, sample_weight, groups, nan_policy)
    fitter, progress = as_fitter(method, alpha, subsets, seed), as_progress(progress)
    candidates = Candidates(data, keep, subsets, seed)
    if isinstance(counts, str) or not np.iterable(counts):
        raise ValueError(f"counts must be a list of whole numbers, not {counts!r}")
    if not (counts := [candidates.as_count(count, "each of counts") for count in counts]):
        raise ValueError("counts is empty")
    plan = Folds(data, folds, seed, nan_policy)
    counted = plan.counted(scored)
    overall, _ = candidates.choose(data, counts, nan_policy, None)
    in_folds = choose_in_folds(plan, candidates, counts, stage(progress, 0, 2))
    return curve_of(plan, fitter, counted, overall, in_folds, stage(progress, 1, 2))


def curve_of(
    plan: Folds,
    fitter: Fitter,
    counted: NDArray[np.bool_],
    overall: Sequence[Choice],
    in_folds: Sequence[Sequence[Choice]],
    progress: Progress,
) -> SelectionCurve:
    """`overall` and `in_folds` have an entry for each count."""
    points = []
    for number, (whole, choices) in enumerate(zip(overall, in_folds, strict=True)):
        try:
            watcher = stage(progress, number, len(overall))
            found = validate([plan], fitter, counted, [choices], watcher)
            errors = found.mean_error, found.normalized_error, found.worst_group_error
        except TooFewRowsError:
            errors = np.nan, np.nan, np.nan
        points.append(
            (
                len(whole.counters),
                *errors,
                sum(each.counters == whole.counters for each in choices) / plan.count,
                all(each.exact for each in (whole, *choices)),
            )
        )
    counts, mean, normalized, worst, agreement, exact = map(np.array, zip(*points, strict=True))
    counters = tuple(each.counters for each in overall)
    return SelectionCurve(counts, mean, normalized, worst, agreement, exact, counters)
