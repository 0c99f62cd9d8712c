"""Sends parcels between tasks, through Dask's own shuffle.

A parcel holds many rows, so the shuffle has only a few of its own rows to sort. Each names its
task outright: hashing so few numbers would give some tasks nothing and others several.
"""

import pickle
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from fidcore.dask._partitions import DaskFrame, Frame, each_partition


class Parcel(NamedTuple):
    task: int
    content: Any


def send(
    table: DaskFrame, task: Callable[..., Iterable[Parcel]], tasks: int, *others: Any
) -> DaskFrame:
    """A partition for each of the `tasks`, of the parcels that `task` makes from the table."""
    parcels = each_partition(table, partial(_packed, task), *others, meta=_frame([], [], 0))
    if tasks == 1:
        return parcels.repartition(npartitions=1)
    return parcels.set_index("task", divisions=list(range(tasks + 1)))


def received(part: Frame) -> list[Any]:
    """The contents of a partition's parcels, in the order of their senders."""
    contents = pa.array(part["content"])
    order = np.argsort(part["place"].to_numpy())
    return [pickle.loads(contents[at].as_buffer()) for at in order.tolist()]


def _packed(task: Callable[..., Iterable[Parcel]], part: Frame, number: int, *others: Any) -> Frame:
    # Arrow keeps what earlier tasks freed, and Dask would count that against the worker.
    pa.default_memory_pool().release_unused()
    tasks, contents = [], []
    for parcel in task(part, number, *others):
        tasks.append(parcel.task)
        contents.append(pickle.dumps(parcel.content, protocol=5))
    return _frame(tasks, contents, number)


def _frame(tasks: list[int], contents: list[bytes], sender: int) -> Frame:
    # Given a list, Arrow would grow its buffer by doubling.
    ends = pa.py_buffer(np.cumsum([0, *map(len, contents)], dtype=np.int64))
    buffers = [None, ends, pa.py_buffer(b"".join(contents))]
    content = pa.Array.from_buffers(pa.large_binary(), len(contents), buffers)
    return pd.DataFrame(
        {
            "task": np.array(tasks, np.int64),
            "place": (sender << 32) + np.arange(len(tasks)),
            "content": pd.arrays.ArrowExtensionArray(content),
        }
    )
