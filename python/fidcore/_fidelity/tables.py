"""Scores and fronts for whole tables, in which each group of rows is a design space."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from itertools import starmap
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._fidelity.comparison_table import ComparisonTable
from fidcore._fidelity.results import Fidelity, FidelityTable, Standing
from fidcore._fidelity.score import scored_directions
from fidcore._input.columns import (
    Columns,
    check_alignment,
    check_objectives,
    find_columns,
    index_of,
    maximized,
)
from fidcore._input.errors import WHY_NO_INTERVAL, UndefinedMetricWarning, describe, explain
from fidcore._input.frames import Finder, as_distinct_names, as_names, position_of
from fidcore._input.labels import Groups, find_groups
from fidcore._input.options import as_confidence, as_metric, as_seed
from fidcore._types import Maximize, Metric, Names, NanPolicy, Table, Ties

if TYPE_CHECKING:
    from fidcore._core import _Figures

_NAMED_GROUPS = 5


def score_table(
    table: Table,
    *,
    actual: Hashable,
    estimated: Names,
    others: Names = (),
    by: Names = None,
    maximize: Maximize = (),
    reverse: Names = (),
    s: float = 1000,
    k: float = 1,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> FidelityTable:
    """`score` for each of the `estimated` columns in each group, in one parallel call.

    `table` is a data frame or a mapping of columns, and the arguments up to `reverse` are column
    names. `reverse` names the estimates that fall as `actual` rises, such as throughput for time;
    they get no percent errors. A group with fewer than two usable rows gets NaN and a warning.

    >>> runs = {"app": list("aaabbb"), "time": [1, 2, 3, 1, 2, 3], "model": [2, 4, 6, 9, 8, 7]}
    >>> result = score_table(runs, actual="time", estimated="model", by="app")
    >>> [(row["app"], row["wfm_tau"]) for row in result.to_dicts()]
    [('a', 1.0), ('b', -1.0)]
    """
    named = Named(table, actual, estimated, others, by, maximize, reverse, nan_policy)
    figures = named.call(_core.score, ((s, k), ties, nan_policy))
    return FidelityTable(*named.fields(figures))


def compare_table(
    table: Table,
    *,
    actual: Hashable,
    estimated: Names,
    others: Names = (),
    by: Names = None,
    maximize: Maximize = (),
    reverse: Names = (),
    metric: Metric = "wfm_tau",
    confidence: float = 0.95,
    seed: int = 0,
    s: float = 1000,
    k: float = 1,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> ComparisonTable:
    """`score_table`, and for each estimate its standing by `metric` and what its picks cost.

    Each estimate is scored on its own rows, and tested against its group's leader on the rows that
    both have. `fidcore score` prints this table.

    >>> runs = {"time": [1, 2, 3, 4], "good": [2, 4, 6, 8], "poor": [9, 8, 7, 9]}
    >>> result = compare_table(runs, actual="time", estimated=["poor", "good"])
    >>> [(row["estimate"], row["rank"], row["adrs"]) for row in result.to_dicts()]
    [('poor', 2, 2.0), ('good', 1, 0.0)]
    """
    rules = as_metric(metric), as_confidence(confidence), as_seed(seed)
    named = Named(table, actual, estimated, others, by, maximize, reverse, nan_policy)
    found = named.call(_core.standings, ((s, k), ties, nan_policy), rules)
    standings = tuple(
        Standing(rank, low, high, caveat and WHY_NO_INTERVAL[caveat], *(behind + rest))
        for _, (rank, (low, high), caveat, behind, rest) in found
    )
    figures = [each for each, _ in found]
    return ComparisonTable(*named.fields(figures), actual, metric, rules[1], standings)


class Named:
    """The columns and groups that a call's arguments name."""

    def __init__(
        self,
        table: Table,
        actual: Hashable,
        estimated: Names,
        others: Names,
        by: Names,
        maximize: Maximize,
        reverse: Names,
        nan_policy: NanPolicy,
    ) -> None:
        self.names, others = (
            as_distinct_names(estimated, "estimated"),
            as_distinct_names(others, "others"),
        )
        self.by = as_distinct_names(by, "by")
        if not self.names:
            raise ValueError("estimated names no column")
        finder = Finder(table)
        self.actual = find_columns(finder, [actual], "actual")
        self.others = find_columns(finder, others, "others")
        if actual in others:
            raise ValueError(f"others names {actual!r}, which is the scored objective already")
        self.estimates = find_columns(finder, self.names, "estimated")
        count = check_objectives(1 + len(others))
        self.descending = scored_directions(maximize, count, (actual, *others))
        for name in as_names(reverse):
            self.descending.append(count + position_of(name, self.names, "reverse", "estimate"))
        self.groups = _groups(finder, self.by, nan_policy, self.actual, self.others, self.estimates)

    def call[Result](self, kernel: Callable[..., Result], *options: Any) -> Result:
        table = self.actual, self.others, self.estimates, self.descending
        try:
            return kernel(table, *options, self.groups.numbering)
        except _core.ColumnError as error:
            raise explain(
                error, actual=self.actual, others=self.others, estimated=self.estimates
            ) from None

    def fields(self, figures: _Figures) -> tuple[Any, Any, Any, tuple[Fidelity, ...]]:
        """Those of a `FidelityTable`. It warns of undefined metrics."""
        fields, caveats = zip(*figures, strict=True) if figures else ((), ())
        if any(caveats):
            _warn_by_group(caveats, self.actual.labels[0], self.estimates.labels, self.groups)
        scores = tuple(starmap(Fidelity, fields))
        return tuple(self.by), tuple(self.groups.keys), tuple(self.names), scores


def front_table(
    table: Table,
    *,
    objectives: Names,
    by: Names = None,
    maximize: Maximize = (),
    nan_policy: NanPolicy = "raise",
) -> NDArray[np.bool_]:
    """Whether each row is on the Pareto front of its group, in the columns named `objectives`.

    >>> runs = {"app": list("aabb"), "time": [1, 2, 5, 6], "area": [1, 2, 6, 5]}
    >>> front_table(runs, objectives=["time", "area"], by="app").tolist()
    [True, False, True, True]
    """
    objectives, by = as_distinct_names(objectives, "objectives"), as_distinct_names(by, "by")
    if not objectives:
        raise ValueError("objectives names no column")
    finder = Finder(table)
    points = find_columns(finder, objectives, "objectives")
    descending = maximized(maximize, check_objectives(len(points)), objectives)
    groups = _groups(finder, by, nan_policy, points)
    try:
        return _core.front(points, descending, nan_policy, groups.numbering)
    except _core.ColumnError as error:
        raise explain(error, points=points) from None


def _groups(
    finder: Finder, by: Sequence[Hashable], nan_policy: NanPolicy, *beside: Columns
) -> Groups:
    """They must be aligned with the columns `beside` them, as those must with each other."""
    columns, indexes = {}, []
    for name in by:
        columns[name] = column = finder.column(name, "by")
        indexes.append(index_of(column, f"column {name!r}"))
    check_alignment(*beside, *indexes)
    return find_groups(columns, (beside[0].labels[0], len(beside[0][0][0])), nan_policy)


def _warn_by_group(
    caveats: Sequence[str | None], actual: str, estimates: Sequence[str], groups: Groups
) -> None:
    """One warning for each cause, however many groups have it."""
    affected: dict[str, dict[tuple[object, ...], None]] = {}
    for index, caveat in enumerate(caveats):
        if caveat:
            group, estimate = divmod(index, len(estimates))
            affected.setdefault(describe(caveat, actual, estimates[estimate]), {})[
                groups.keys[group]
            ] = None
    for cause, keys in affected.items():
        names = [repr(key[0] if len(key) == 1 else key) for key in list(keys)[:_NAMED_GROUPS]]
        more = f" and {len(keys) - len(names)} more" if len(keys) > len(names) else ""
        where = f"in group {', '.join(names)}{more}, " if groups.numbering else ""
        warnings.warn(where + cause, UndefinedMetricWarning, stacklevel=4)
