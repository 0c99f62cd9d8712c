"""Summaries of any model's errors: over its inliers, and for each workload."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.frames import ArrayTable
from fidcore._input.columns import Columns, as_column, as_mask
from fidcore._input.labels import as_groups
from fidcore._types import NanPolicy, Values


@dataclass(frozen=True, eq=False, repr=False)
class GroupSummary(ArrayTable):
    """A model's errors in each group, sorted by the share of rows set aside and then by error."""

    groups: tuple[Any, ...]
    """The label of each group."""
    rows: NDArray[np.int64]
    """The number of usable rows in each group."""
    set_aside: NDArray[np.float64]
    """The share of those rows that are not inliers, from 0 to 1."""
    mean_error: NDArray[np.float64]
    """The mean percent error of the group's inliers, or NaN if it has none."""
    error_of_all_rows: NDArray[np.float64]
    """The mean absolute error of all its rows, in percent of their mean absolute target."""


class Predictions(NamedTuple):
    target: Columns
    predicted: Columns
    inliers: NDArray[np.bool_]


def group_summary(
    y: Values,
    predicted: Values,
    inliers: Values,
    groups: Values,
    *,
    nan_policy: NanPolicy = "raise",
) -> GroupSummary:
    """Summarise any model's errors by group, so that a workload it fails on stands out.

    Fitted values flatter a model, so pass the `predicted` of `cross_validate` if you can.

    Args:
        y: The true value of each row.
        predicted: The model's prediction for each row.
        inliers: Whether each row was kept, as in a model's `inliers`.
        groups: A label for each row, such as its workload.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        Each group's error and share of rows set aside, the worst group first.

    Raises:
        ValueError: If the columns differ in length, or `inliers` is not a bool for each row.

    Examples:
        >>> y, predicted = [10, 10, 20, 20], [11, 9, 10, 10]
        >>> summary = fidcore.group_summary(y, predicted, [1, 1, 0, 0], list("aabb"))
        >>> summary.groups, summary.set_aside, summary.error_of_all_rows
        (('b', 'a'), array([1., 0.]), array([50., 10.]))
    """
    given = _as_predictions(y, predicted, inliers)
    numbered = as_groups(groups, "groups", nan_policy, given.target, given.predicted)
    found = _core.group_errors(given, numbered, nan_policy)
    labels = tuple(map(numbered.labels.__getitem__, found.pop("groups")))
    return GroupSummary(labels, **found)


def inlier_error(
    y: Values, predicted: Values, inliers: Values, *, nan_policy: NanPolicy = "raise"
) -> float:
    """Compute Li and Zhou's error: the norm of the inliers' residuals, divided by their number.

    This is equation 14 of their paper. It falls as the number of inliers grows, so compare models
    only on the same inliers.

    Args:
        y: The true value of each row.
        predicted: The model's prediction for each row.
        inliers: Whether to count each row. The other rows may hold anything.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        The error, in the units of `y`.

    Raises:
        ValueError: If the columns differ in length, or no usable row is an inlier.

    Examples:
        >>> fidcore.inlier_error([3, 4, 100], [0, 0, 0], [True, True, False])
        2.5
    """
    value = _core.inlier_error(_as_predictions(y, predicted, inliers), nan_policy)
    if math.isnan(value):
        raise ValueError("inliers must be True for at least one usable row")
    return value


def _as_predictions(y: Values, predicted: Values, inliers: Values) -> Predictions:
    target, values = as_column(y, "y"), as_column(predicted, "predicted")
    return Predictions(target, values, as_mask(inliers, "inliers", target, values))
