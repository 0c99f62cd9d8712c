"""Gathers the columns and the options of one scoring call, in the form that the core takes."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, find_columns
from fidcore._input.frames import ColumnFinder
from fidcore._input.labels import Groups, as_groups, combine
from fidcore._input.names import as_distinct_names, as_names, position_of
from fidcore._input.objectives import check_objectives, maximized
from fidcore._input.options import option
from fidcore._types import Maximize, Names, NanPolicy, Table, Ties


class Problem(NamedTuple):
    actual: Columns
    others: Columns
    estimates: Columns
    descending: list[int]
    """The positions of the maximised objectives and the reversed estimates, counting through the
    columns of the three fields above."""
    falloff: tuple[float, float]
    """The `s` and `k` of the weights."""
    ties: Ties
    nan_policy: NanPolicy
    by: tuple[Hashable, ...] = ()
    groups: Groups | None = None

    @property
    def objectives(self) -> list[Hashable]:
        return [*self.actual.names, *self.others.names]

    @property
    def maximized(self) -> list[Hashable]:
        return [name for at, name in enumerate(self.objectives) if at in self.descending]

    @property
    def reversed(self) -> list[Hashable]:
        names = enumerate(self.estimates.names, 1 + self.others.width)
        return [name for at, name in names if at in self.descending]

    @property
    def group_labels(self) -> Sequence[tuple[Any, ...]]:
        return self.groups.labels if self.groups else [()]

    def copy(self) -> Problem:
        return self._replace(
            actual=self.actual.copy(), others=self.others.copy(), estimates=self.estimates.copy()
        )


def problem_of_table(
    table: Table,
    actual: Hashable,
    estimated: Names,
    others: Names,
    by: Names,
    maximize: Maximize,
    reverse: Names,
    s: float,
    k: float,
    ties: Ties,
    nan_policy: NanPolicy,
) -> Problem:
    """Finds the columns that the arguments of `score_table` name."""
    names = as_distinct_names(estimated, option("estimated"))
    others = as_distinct_names(others, option("others"))
    by = as_distinct_names(by, option("by"))
    if not names:
        raise ValueError("estimated names no column")
    finder = ColumnFinder(table)
    truth, beside = find_columns(finder, [actual], "actual"), find_columns(finder, others, "others")
    if actual in others:
        raise ValueError(
            f"{option('others')} names {actual!r}, which is the scored objective already"
        )
    estimates, count = find_columns(finder, names, "estimated"), check_objectives(1 + len(others))
    descending = scored_directions(maximize, count, (actual, *others))
    for name in as_names(reverse):
        descending.append(count + position_of(name, names, option("reverse"), "estimate"))
    groups = groups_of_table(finder, by, nan_policy, truth, beside, estimates)
    return Problem(truth, beside, estimates, descending, (s, k), ties, nan_policy, (*by,), groups)


def groups_of_table(
    finder: ColumnFinder, by: Sequence[Hashable], nan_policy: NanPolicy, *columns: Columns
) -> Groups | None:
    """Groups the rows by the `by` columns, and checks that those and `columns` are aligned."""
    check_alignment(*columns)
    labelled = ((finder.column(name, "by"), f"column {name!r}") for name in by)
    each = [as_groups(column, label, nan_policy, *columns) for column, label in labelled]
    return combine(each) if each else None


def scored_directions(maximize: Maximize, count: int, names: tuple[Hashable, ...]) -> list[int]:
    """Like `maximized`, but refuses a bare True, which could mean the scored objective alone."""
    if count > 1 and (maximize is True or maximize is np.True_):
        raise ValueError(
            "maximize=True is ambiguous beside others: give a bool for each objective, "
            f"the scored one first, such as {[True] + [False] * (count - 1)}"
        )
    return maximized(maximize, count, names)
