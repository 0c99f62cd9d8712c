"""What is lost by building only the designs that a model favours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.preview import Summary
from fidcore._display.records import ArrayRecord
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import as_column
from fidcore._input.failures import as_failure_rules
from fidcore._input.options import as_whole
from fidcore._types import Failed, NanPolicy, Values


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Summary, ArrayRecord):
    """The designs that the estimates put on the front, judged by their actual values."""

    picked: NDArray[np.bool_]
    """Whether each row was picked. Among rows with the same estimates, only the worst is."""
    n_picked: int
    """The number of picks."""
    precision: float
    """The share of the picks that are on the true front."""
    recall: float
    """The share of the distinct points on the true front that were picked."""
    adrs: float
    """The average distance from the reference set: how far the best pick falls short of a point on
    the true front, on average over those points. 0.05 means 5%."""
    igd: float
    """The inverted generational distance: the mean distance from a point on the true front to the
    nearest pick, with each objective scaled to run from 0 to 1."""
    random_adrs: float
    """The mean `adrs` of `n_picked` designs drawn at random."""


@dataclass(frozen=True, eq=False, repr=False)
class TopK(Summary, ArrayRecord):
    """The designs with the best estimates, judged by their actual values."""

    count: int
    """The number of designs that were picked."""
    precision: float
    """The share of the picks that are at least as good as the true `count`-th best design."""
    regret: float
    """`|best_picked - best| / |best|`, so 0.05 means 5%."""
    best: float
    """The best actual value of any design."""
    best_picked: float
    """The best actual value among the picks, or NaN if they all failed."""


def top_k(
    actual: Values,
    estimated: Values,
    count: int,
    *,
    maximize: bool = False,
    failed: Failed = None,
    nan_policy: NanPolicy = "raise",
) -> TopK:
    """Measure what is lost by building only the designs with the best estimates.

    Among designs with equal estimates, the one with the worse actual value is picked first, so ties
    never flatter a model. It takes O(n) time.

    Args:
        actual: The true value of each design.
        estimated: A model's estimate for each design.
        count: How many designs to pick.
        maximize: Whether higher values are better.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
            They can be picked, and find nothing.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out. A row that
            lacks only its estimate then cannot be picked, but may still be the best design.

    Returns:
        The precision and the regret of the picks.

    Raises:
        ValueError: If the columns differ in length or hold something other than numbers, or if
            `count` is not between 1 and the number of usable rows.

    Examples:
        >>> fidcore.top_k([10, 11, 12, 20], [3, 1, 2, 4], 2)
        TopK(count=2, precision=0.5, regret=0.1, best=10, best_picked=11)
    """
    failures, outcomes = as_failure_rules(failed, None), None
    truth = as_column(actual, "actual", failures.words)
    estimate = as_column(estimated, "estimated", failures.words, by_order=True)
    check_alignment(truth, estimate)
    rule = "count must be a whole number from 1 to the number of usable rows"
    count = as_whole(count, 1, 2**63, rule)
    if not isinstance(maximize, bool | np.bool_):
        raise ValueError(f"maximize must be True or False, not {maximize!r}")
    if failures.are_set:
        truth.check_lengths(estimate)
        (truth,), outcomes = failures.sift([truth], failures.constrained_among(), nan_policy)
        estimate, nan_policy = failures.unmarked(estimate, outcomes, nan_policy), "omit"
    return TopK(count, **_core.top_k(truth, estimate, count, bool(maximize), nan_policy, outcomes))
