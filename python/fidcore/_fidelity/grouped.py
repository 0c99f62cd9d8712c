"""Scores estimates within groups of rows, for `by=` and for training loops."""

from typing import NamedTuple

import numpy as np

from fidcore import _core
from fidcore._input.columns import Columns
from fidcore._input.errors import warn_undefined
from fidcore._input.frames import ColumnFinder, as_known, column_names
from fidcore._input.labels import Groups, as_groups, combine
from fidcore._types import NanPolicy, Ties, Values


class RankedGroups(NamedTuple):
    """Actual values that are ranked once, to score any number of estimates."""

    actual: Columns
    prepared: _core.PreparedGroups

    def means(self, estimates: Columns, ties: Ties, nan_policy: NanPolicy) -> list[float]:
        values = self.prepared.means(self.actual, estimates, ties, nan_policy)
        if np.isnan(values[0]):
            warn_undefined(["no group has two actual values that differ, so there is no order"])
        return values


def rank_groups(
    metric: str,
    actual: Columns,
    weights: Columns | None,
    groups: Groups | None,
    nan_policy: NanPolicy,
) -> RankedGroups:
    return RankedGroups(actual, _core.PreparedGroups(metric, actual, weights, groups, nan_policy))


def groups_by(
    by: Values, argument: str, nan_policy: NanPolicy, first: Columns, *others: Columns | None
) -> Groups:
    """Takes one column of labels, or a table of them. Rows that lack one are numbered last, past
    the labels."""
    if (names := column_names(by := as_known(by))) is None:
        numbers, labels = as_groups(by, argument, nan_policy, first, *others)
        return Groups(numbers, labels[:-1] if labels and labels[-1] is None else labels)
    if not names:
        raise ValueError(f"{argument} has no columns")
    finder = ColumnFinder(by, names)
    columns = {f"{argument} column {name!r}": finder.column(name, argument) for name in names}
    each = [as_groups(column, name, nan_policy, first, *others) for name, column in columns.items()]
    numbers, labels = combine(each)
    is_whole = np.array([None not in label for label in labels], bool)
    places = np.where(is_whole, is_whole.cumsum() - 1, is_whole.sum()).astype(np.uint32)
    return Groups(places[numbers], range(is_whole.sum()))
