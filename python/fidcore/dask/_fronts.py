"""Pareto fronts of Dask DataFrames: the front of the partitions' fronts."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import fidcore
from fidcore import _core
from fidcore._arrays import maximized
from fidcore._frames import as_distinct_names
from fidcore._types import Maximize, Names, NanPolicy
from fidcore.dask._cluster import check_cluster
from fidcore.dask._faults import Faults, complete, missing, numbers_of
from fidcore.dask._group_fronts import GroupFronts
from fidcore.dask._landmarks import Landmarks, usable_rows
from fidcore.dask._partitions import (
    DaskFrame,
    Delayed,
    Frame,
    each_partition,
    outline_of,
    summary,
    with_columns,
)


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
    rules = objectives, maximized(maximize, len(objectives), objectives), nan_policy
    job = GroupFronts(by, *rules) if by else _Front(*rules)
    table = with_columns(table, [*objectives, *by])
    check_cluster()
    # With more than one delayed value beside it, `table[flags]` would match rows by their index.
    meta = _as_series(lambda *_: [], outline_of(table))
    return each_partition(table, partial(_as_series, job.flags), job.findings(table), meta=meta)


def _as_series(flags: Callable[..., Any], part: Frame, *others: Any) -> Any:
    return pd.Series(flags(part, *others), index=part.index, dtype=bool, name="on_front")


_Survey = tuple[Faults, Landmarks]


def _merge(first: _Survey, later: _Survey) -> _Survey:
    return first[0].merge(later[0]), first[1].merge(later[1])


class _Front(NamedTuple):
    objectives: list[Hashable]
    maximized: list[int]
    nan_policy: NanPolicy

    def findings(self, table: DaskFrame) -> Delayed:
        return summary(table, self._survey, _merge)

    def _survey(self, part: Frame, number: int) -> _Survey:
        points = numbers_of(part, number, self.objectives)
        gaps = missing(points)
        usable = usable_rows(points, complete(gaps))
        return Faults.of(len(part), gaps), Landmarks.of(usable, self.maximized)

    def flags(self, part: Frame, number: int, survey: _Survey) -> NDArray[np.bool_]:
        survey[0].refuse(self.nan_policy)
        points = numbers_of(part, number, self.objectives)
        flags = complete(missing(points))
        if count := np.count_nonzero(flags):
            together = survey[1].after(usable_rows(points, flags))
            flags[flags] = _core.front(together, self.maximized, "raise")[:count]
        return flags
