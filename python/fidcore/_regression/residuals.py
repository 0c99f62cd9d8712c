"""Summaries of any model's errors: over its inliers, and for each workload."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.records import ArrayRecord
from fidcore._display.tabular import Grid, Tabular
from fidcore._input.columns import Coerced, Columns, as_column, as_mask, index_of
from fidcore._input.errors import explain, fault
from fidcore._input.labels import number_labels
from fidcore._types import NanPolicy, Values


@dataclass(frozen=True, eq=False, repr=False)
class GroupSummary(Tabular, ArrayRecord):
    """An entry for each group: first those that lost most rows, then those with most error."""

    groups: tuple[Any, ...]
    rows: NDArray[np.int64]
    set_aside: NDArray[np.float64]
    """The share of its rows that are no inliers, from 0 to 1."""
    mean_error: NDArray[np.float64]
    """The mean percent error of its inliers, or NaN if it has none."""
    error_of_all_rows: NDArray[np.float64]
    """The mean absolute error of all its rows, in percent of their mean absolute target."""

    def _grid(self) -> Grid:
        columns = self.to_dict()
        return Grid(list(columns), zip(*columns.values(), strict=True), len(self.groups))


def group_summary(
    y: Values,
    predicted: Values,
    inliers: Values,
    groups: Values,
    *,
    nan_policy: NanPolicy = "raise",
) -> GroupSummary:
    """Each group's error and share of rows set aside, so that a discarded workload stands out.

    Pass a model's `inliers`, and for honest errors the `predicted` of `cross_validate`.

    >>> summary = group_summary([10, 10, 20, 20], [11, 9, 10, 10], [1, 1, 0, 0], list("aabb"))
    >>> summary.groups, summary.set_aside, summary.error_of_all_rows
    (('b', 'a'), array([1., 0.]), array([50., 10.]))
    """
    judged = _as_judged(y, predicted, inliers, index_of(groups, "groups"))
    codes, labels = number_labels(groups, "groups", ("y", len(judged[2])), nan_policy)
    try:
        found = _core.group_errors(judged, (codes, len(labels)), nan_policy)
    except _core.ColumnError as error:
        raise explain(error, y=judged[0], predicted=judged[1]) from None
    return GroupSummary(tuple(map(labels.__getitem__, found[0])), *found[1:])


def inlier_error(
    y: Values, predicted: Values, inliers: Values, *, nan_policy: NanPolicy = "raise"
) -> float:
    """Li and Zhou's eq. 14: the norm of the inliers' residuals, over their count.

    `inliers` has a bool for each row, and the other rows may hold anything. The error falls as the
    count grows, so compare it only under one mask.

    >>> inlier_error([3, 4, 100], [0, 0, 0], [True, True, False])
    2.5
    """
    judged = _as_judged(y, predicted, inliers)
    try:
        value = _core.inlier_error(judged, nan_policy)
    except _core.ColumnError as error:
        raise explain(error, y=judged[0], predicted=judged[1]) from None
    if math.isnan(value):
        raise ValueError("inliers must be True for at least one usable row")
    return value


def _as_judged(
    y: Values, predicted: Values, inliers: Values, groups: Coerced | None = None
) -> tuple[Coerced, Coerced, NDArray[np.bool_]]:
    y, predicted = as_column(y, "y"), as_column(predicted, "predicted")
    flags = as_mask(inliers, "inliers", y, predicted, groups)
    if len(flags) != (rows := len(y[0][0]) if type(y) is Columns else len(y)):
        raise fault("length", "inliers", len(flags), rows, first="y")
    return y, predicted, flags
