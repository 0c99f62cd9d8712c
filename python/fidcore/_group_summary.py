"""How a model fares on each workload."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._arrays import as_column, as_floats, as_mask, check_alignment, row_labels
from fidcore._display import Grid, Tabular
from fidcore._groups import number_labels
from fidcore._messages import explain, fault
from fidcore._records import ArrayRecord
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
    y, predicted = as_column(y, "y"), as_column(predicted, "predicted")
    inliers = as_mask(inliers, "inliers")
    check_alignment(y, predicted, inliers, row_labels({"groups": groups}, ["groups"], ""))
    try:
        usable = _core.row_digests((y, predicted, None), 0, nan_policy) != 0
    except _core.ColumnError as error:
        raise explain(error, y=y, predicted=predicted) from None
    if len(flags := as_floats(inliers)) != len(usable):
        raise fault("length", "inliers", len(flags), len(usable), first="y")
    codes, labels = number_labels(groups, "groups", ("y", len(usable)), nan_policy)
    actual, estimates = as_floats(y)[usable], as_floats(predicted)[usable]
    codes, kept = codes[usable], flags[usable] != 0

    def totals(values: NDArray[Any] | None) -> NDArray[Any]:
        return np.bincount(codes, values, len(labels))

    with np.errstate(all="ignore"):
        rows, sound = totals(None), totals(kept)
        errors = totals(np.where(kept, _core.percent_errors(actual, estimates), 0)) / sound
        overall = 100 * totals(np.abs(estimates - actual)) / totals(np.abs(actual))
        set_aside = (rows - sound) / rows
    order = np.lexsort((-errors, -set_aside))[: np.count_nonzero(rows)]
    columns = (each[order] for each in (rows, set_aside, errors, overall))
    return GroupSummary(tuple(labels[at] for at in order), *columns)
