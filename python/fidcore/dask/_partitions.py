"""Runs a function on each partition of a table, and gathers what those give."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

type DaskFrame = Any
type Frame = Any
type Delayed = Any

_FAN_IN = 4


def outline_of(table: DaskFrame, argument: str = "table") -> Frame:
    """A pandas frame with the table's columns and no rows, on which arguments can be checked."""
    if not isinstance(table, dd.DataFrame):
        raise ValueError(
            f"{argument} must be a Dask DataFrame, not {type(table).__name__}; "
            "for data in memory, use the function of the same name in fidcore itself"
        )
    return dd.utils.make_meta(table)


def with_columns(table: DaskFrame, names: Iterable[Hashable]) -> DaskFrame:
    """Only these are then read from its files."""
    wanted = set(names)
    # In another order, pandas would copy them.
    return table[[name for name in table.columns if name in wanted]]


def each_partition(
    table: DaskFrame, task: Callable[..., Any], *others: Any, meta: Any
) -> DaskFrame:
    """`task` of each partition, its number, and the `others`, which may be delayed."""
    return table.map_partitions(
        _Numbered(task), *others, meta=meta, enforce_metadata=False, align_dataframes=False
    )


def summary(
    table: DaskFrame, task: Callable[..., Any], merge: Callable[[Any, Any], Any], *others: Any
) -> Delayed:
    """`task` of each partition, merged in their order."""
    # As one step with the reading, the task leaves no partition waiting in memory for a later pass.
    boxes = each_partition(table, partial(_boxed, task), *others, meta=pd.Series(dtype=object))
    return tree(boxes.to_delayed(), merge)


def tree(values: Sequence[Delayed], merge: Callable[[Any, Any], Any]) -> Delayed:
    """All of `values` merged in their order, a few at a time."""
    step = dask.delayed(partial(_merged, merge), name="merge", traverse=False, pure=False)
    while True:
        values = [step(*values[at : at + _FAN_IN]) for at in range(0, len(values), _FAN_IN)]
        if len(values) == 1:
            return values[0]


class _Numbered:
    __name__ = "fidcore"  # What Dask's dashboard and errors call the task.

    def __init__(self, task: Callable[..., Any]) -> None:
        self._task = task

    def __call__(self, part: Frame, *others: Any, partition_info: dict[str, Any]) -> Any:
        return self._task(part, partition_info["number"], *others)


def _boxed(task: Callable[..., Any], *arguments: Any) -> Any:
    box = np.empty(1, object)
    box[0] = task(*arguments)
    return pd.Series(box, dtype=object)


def _merged(merge: Callable[[Any, Any], Any], *values: Any) -> Any:
    return reduce(merge, (each.iloc[0] if isinstance(each, pd.Series) else each for each in values))
