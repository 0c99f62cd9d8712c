"""Pareto fronts of Dask DataFrames."""

from typing import Any

import pandas as pd

import fidcore
from fidcore._input.names import as_distinct_names
from fidcore._input.objectives import maximized
from fidcore._types import Maximize, Names, NanPolicy
from fidcore.dask._cluster import check_cluster
from fidcore.dask._partitions import DaskFrame, Frame, each_partition, outline_of, with_columns
from fidcore.dask._winners import Contest, Winners


def pareto_front(
    points: DaskFrame, *, maximize: Maximize = False, nan_policy: NanPolicy = "raise"
) -> Any:
    """`fidcore.pareto_front`, as a lazy boolean Series. Each column is an objective.

    >>> import dask.dataframe as dd
    >>> points = dd.from_dict({"time": [1, 5, 6], "area": [5, 1, 6]}, npartitions=2)
    >>> pareto_front(points).compute().tolist()
    [True, True, False]
    """
    names = list(outline_of(points, "points"))
    return front_table(points, objectives=names, maximize=maximize, nan_policy=nan_policy)


def front_table(
    table: DaskFrame,
    *,
    objectives: Names,
    by: Names = None,
    maximize: Maximize = (),
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`fidcore.front_table`, as a lazy boolean Series: whether each row is on its group's front."""
    objectives, by = as_distinct_names(objectives, "objectives"), as_distinct_names(by, "by")
    # With no rows, it only checks the arguments.
    fidcore.front_table(outline_of(table), objectives=objectives, by=by, nan_policy=nan_policy)
    contest = Contest(objectives, by, maximized(maximize, len(objectives), objectives), nan_policy)
    table = with_columns(table, [*objectives, *by])
    check_cluster()
    meta = _flags(outline_of(table), 0, Winners(contest, []))
    return each_partition(table, _flags, contest.winners(table), meta=meta)


def _flags(part: Frame, number: int, winners: Winners) -> Any:
    """A flag depends on its own row's values alone, since Dask's optimiser may join or split the
    partitions, or move this step ahead of a filter or a shuffle."""
    return pd.Series(winners.include(part, number), index=part.index, name="on_front")
