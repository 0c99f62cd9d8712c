"""Judges a fitted model by its held-out errors: against other methods, and workload by workload."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._regression.held_out import ErrorBreakdown, HeldOutScorer, SplitErrors
from fidcore._types import Method

# A method is clearly better if it wins in every split, so that the spread over splits cannot
# explain its lead. All splits share the same workloads, so a small lead can be steady and still
# not carry over to new ones. It must therefore also cut the error by this share,
_CLEAR_SHARE = 0.1
# and by this many percent of the mean target, which is about what a good power meter resolves.
_CLEAR_POINTS = 0.5
# A workload that loses more than this share of its rows is as good as discarded.
_DISCARDED = 0.5
# A workload is far worse than the rest if its error is this many times the median workload's,
_FAR_FACTOR = 2
# and this many percent of its mean target more, so that 3% beside 1% raises no alarm.
_FAR_POINTS = 10


class BestMethods(NamedTuple):
    """Which method to use. Each is the model's own, unless another is clearly better."""

    on_all_rows: Method
    on_kept_rows: Method
    """The best on the rows that the robust fit keeps, which is fairer if the others are faulty."""


class Workload(NamedTuple):
    group: Any
    rows: int
    set_aside: float
    """The share of its rows that were set aside, from 0 to 1."""
    error: float
    """Its error in percent of its mean target, on the rows kept, or on all if it lost most."""


class FailedWorkloads(NamedTuple):
    """The workloads that the model fails on, the worst first."""

    discarded: list[Workload]
    far_off: list[Workload]
    median_error: float
    """The median error on kept rows, among the workloads that kept most of their rows."""


def best_methods(own: Method, errors: Mapping[Method, ErrorBreakdown]) -> BestMethods:
    """`errors` must all split the rows into those that the robust fit keeps and the rest."""
    on_all = _best(own, {method: each.all_rows for method, each in errors.items()})
    kept = {method: each.kept for method, each in errors.items()}
    to_beat = on_all if _is_clearly_better(kept[on_all], kept[own]) else own
    return BestMethods(on_all, _best(to_beat, kept))


def _best(to_beat: Method, errors: Mapping[Method, SplitErrors]) -> Method:
    better = [method for method in errors if _is_clearly_better(errors[method], errors[to_beat])]
    return min(better, key=lambda method: errors[method].mean, default=to_beat)


def _is_clearly_better(first: SplitErrors, second: SplitErrors) -> bool:
    bar = min((1 - _CLEAR_SHARE) * second.mean, second.mean - _CLEAR_POINTS)
    return first.mean < bar and bool((first.by_split < second.by_split).all())


def find_failed_workloads(
    scorer: HeldOutScorer, predictions: NDArray[np.float64] | None, inliers: NDArray[np.bool_]
) -> FailedWorkloads:
    """Without predictions the errors are NaN, and only discarded workloads are found."""
    if predictions is None:
        predictions = np.full((1, len(inliers)), np.nan)
    rows = scorer.group_sizes(scorer.usable)
    shares = scorer.group_sizes(scorer.usable & ~inliers) / rows
    is_discarded = shares > _DISCARDED
    # A glitch or two says nothing about the workload that it fell in.
    of_kept = scorer.group_errors(predictions, scorer.usable & inliers)
    errors = np.where(is_discarded, scorer.group_errors(predictions, scorer.usable), of_kept)
    # The lower median is a sound workload's error even if half of them are far off.
    others = np.sort(errors[~is_discarded & ~np.isnan(errors)])
    median = float(others[(len(others) - 1) // 2]) if len(others) else np.nan
    is_far_off = ~is_discarded & (errors > max(_FAR_FACTOR * median, median + _FAR_POINTS))

    def worst_first(picked: NDArray[np.bool_]) -> list[Workload]:
        order = np.argsort(-errors, kind="stable")
        return [
            Workload(scorer.labels[at], int(rows[at]), float(shares[at]), float(errors[at]))
            for at in order[picked[order]]
        ]

    return FailedWorkloads(worst_first(is_discarded), worst_first(is_far_off), median)
