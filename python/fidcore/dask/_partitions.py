"""Runs a function on each partition of a table, and merges the results."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import Delayed

type DaskFrame = dd.DataFrame
type Frame = pd.DataFrame

_FAN_IN = 4


def meta_of(table: DaskFrame, argument: str = "table") -> Frame:
    """Returns a pandas frame with the table's columns and no rows, for checking arguments."""
    if not isinstance(table, dd.DataFrame):
        raise ValueError(
            f"{argument} must be a Dask DataFrame, not {type(table).__name__}; "
            "for data in memory, use the function of the same name in fidcore itself"
        )
    return dd.utils.make_meta(table)


def with_columns(table: DaskFrame, names: Iterable[Hashable]) -> DaskFrame:
    """Selects columns, so that Dask reads only those from the table's files."""
    wanted = set(names)
    # They keep the table's order, because reordering would make pandas copy them.
    return table[[name for name in table.columns if name in wanted]]


def each_partition(
    table: DaskFrame, task: Callable[..., Any], *others: Any, meta: Any
) -> DaskFrame:
    """Calls `task(partition, number, *others)` on each partition. `others` may be delayed."""
    return table.map_partitions(
        _Numbered(task), *others, meta=meta, enforce_metadata=False, align_dataframes=False
    )


def map_reduce(
    table: DaskFrame, task: Callable[..., Any], merge: Callable[[Any, Any], Any], *others: Any
) -> Delayed:
    """Calls `task` as `each_partition` does, and merges the results in the partitions' order."""
    # Dask fuses this task with the read, so no partition waits in memory for a later pass.
    boxes = each_partition(table, partial(_boxed, task), *others, meta=pd.Series(dtype=object))
    return tree_reduce(boxes.to_delayed(), merge)


def tree_reduce(values: Sequence[Delayed], merge: Callable[[Any, Any], Any]) -> Delayed:
    """Merges `values` in order, a few at a time."""
    step = dask.delayed(partial(_merged, merge), name="merge", traverse=False, pure=False)
    while True:
        values = [step(*values[at : at + _FAN_IN]) for at in range(0, len(values), _FAN_IN)]
        if len(values) == 1:
            return values[0]


class _Numbered:
    __name__ = "fidcore"  # Dask's dashboard and errors show this as the task's name.

    def __init__(self, task: Callable[..., Any]) -> None:
        self._task = task

    def __call__(self, partition: Frame, *others: Any, partition_info: dict[str, Any]) -> Any:
        return self._task(partition, partition_info["number"], *others)


def _boxed(task: Callable[..., Any], *arguments: Any) -> Any:
    """Wraps any result in a Series, which is what `map_partitions` must return."""
    box = np.empty(1, object)
    box[0] = task(*arguments)
    return pd.Series(box, dtype=object)


def _merged(merge: Callable[[Any, Any], Any], *values: Any) -> Any:
    return reduce(merge, (each.iloc[0] if isinstance(each, pd.Series) else each for each in values))


def merge_dicts[K, V](
    first: dict[K, V], second: dict[K, V], merge: Callable[[V, V], V]
) -> dict[K, V]:
    """Returns the union of two dicts, in which `merge` combines the values of a shared key."""
    return first | second | {key: merge(first[key], second[key]) for key in first if key in second}
