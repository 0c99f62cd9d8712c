"""Sends pickled messages from the tasks of one stage to those of the next, by a Dask shuffle.

One message holds many table rows, so Dask has few rows of its own to sort. The messages are
range-partitioned by task number, because hashing so few numbers would load the tasks unevenly.
"""

import pickle
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from fidcore.dask._partitions import DaskFrame, Frame, each_partition


class Message(NamedTuple):
    task: int
    content: Any


def shuffle(
    table: DaskFrame, task: Callable[..., Iterable[Message]], tasks: int, *others: Any
) -> DaskFrame:
    """Runs `task` on each partition, and delivers its messages to `tasks` new partitions."""
    send = partial(_pickle_messages, task)
    messages = each_partition(table, send, *others, meta=_frame([], [], 0))
    if tasks == 1:
        return messages.repartition(npartitions=1)
    return messages.set_index("task", divisions=list(range(tasks + 1)))


def received(partition: Frame) -> list[Any]:
    """Returns the contents of a partition's messages, in the order of their senders."""
    contents = pa.array(partition["content"])
    order = np.argsort(partition["order"].to_numpy())
    return [pickle.loads(contents[at].as_buffer()) for at in order.tolist()]


def _pickle_messages(
    task: Callable[..., Iterable[Message]], partition: Frame, number: int, *others: Any
) -> Frame:
    # Arrow holds on to memory that earlier tasks freed, which counts toward the worker's limit.
    pa.default_memory_pool().release_unused()
    tasks, contents = [], []
    for message in task(partition, number, *others):
        tasks.append(message.task)
        contents.append(pickle.dumps(message.content, protocol=5))
    return _frame(tasks, contents, number)


def _frame(tasks: list[int], contents: list[bytes], sender: int) -> Frame:
    # Given a list, Arrow would grow its buffer by doubling.
    ends = pa.py_buffer(np.cumsum([0, *map(len, contents)], dtype=np.int64))
    buffers = [None, ends, pa.py_buffer(b"".join(contents))]
    content = pa.Array.from_buffers(pa.large_binary(), len(contents), buffers)
    address = {"task": np.array(tasks, np.int64), "order": (sender << 32) + np.arange(len(tasks))}
    return pd.DataFrame(address | {"content": pd.arrays.ArrowExtensionArray(content)})
