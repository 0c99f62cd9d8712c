"""Merges the local fronts of a table's partitions into the global front of each group."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.delayed import Delayed
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.labels import Groups
from fidcore._types import NanPolicy
from fidcore.dask._faults import Faults, missing, missing_labels, numeric_columns
from fidcore.dask._labels import float_hashes, label_hashes, split
from fidcore.dask._partitions import DaskFrame, Frame, map_reduce
from fidcore.dask._reference_points import check_front_size
from fidcore.dask._shuffle import Message, received, shuffle


class FrontJob(NamedTuple):
    objectives: list[Hashable]
    by: list[Hashable]
    maximized: list[int]
    nan_policy: NanPolicy

    def global_front(self, table: DaskFrame) -> Delayed:
        if not self.by:
            return map_reduce(table, self._local_front, _LocalFront.merge).finish()
        table = shuffle(table, partial(self._route, table.npartitions), table.npartitions)
        return map_reduce(table, self._merge_received, _LocalFront.concatenate).finish()

    def front_of(self, frames: Sequence[Frame]) -> list[Frame]:
        return self._local_front(pd.concat(frames, ignore_index=True), 0).frames if frames else []

    def hashes(self, rows: Frame, number: int) -> NDArray[np.uint64]:
        """Hashes only the group and the first objective, which tell nearly all rows apart."""
        first = np.asarray(numeric_columns(rows, number, self.objectives[:1]).arrays[0])
        return float_hashes(first) + label_hashes(rows, self.by) if self.by else float_hashes(first)

    def _local_front(self, rows: Frame, number: int) -> _LocalFront:
        points = numeric_columns(rows, number, self.objectives)
        faults = Faults.of(len(rows), [*missing_labels(rows, self.by), *missing(points)])
        groups = _number_rows(rows[self.by]) if self.by else None
        flags = _core.front(points, self.maximized, "omit", None, groups)
        return _LocalFront(self, faults, [rows[flags].drop_duplicates()] if flags.any() else [])

    def _route(self, tasks: int, partition: Frame, number: int) -> Iterator[Message]:
        """Sends each group's local front to the task that its labels hash to."""
        front = self._local_front(partition, number)
        yield Message(0, front.faults)
        for frame in front.frames:
            for task, rows in split(frame, label_hashes(frame, self.by) % tasks):
                yield Message(task, rows)

    def _merge_received(self, partition: Frame, _: int) -> _LocalFront:
        contents = received(partition)
        faults = (each for each in contents if isinstance(each, Faults))
        frames = [each for each in contents if not isinstance(each, Faults)]
        return _LocalFront(self, reduce(Faults.merge, faults, Faults(0, {})), self.front_of(frames))


class _LocalFront(NamedTuple):
    job: FrontJob
    faults: Faults
    frames: list[Frame]

    def concatenate(self, later: _LocalFront) -> _LocalFront:
        """Joins fronts that have no group in common, so that neither can dominate the other."""
        return self._with(later, self.frames + later.frames)

    def merge(self, later: _LocalFront) -> _LocalFront:
        return self._with(later, self.job.front_of(self.frames + later.frames))

    def finish(self) -> GlobalFront:
        if error := self.faults.first_error(self.job.nan_policy):
            raise error
        return GlobalFront(self.job, self.frames)

    def _with(self, later: _LocalFront, frames: list[Frame]) -> _LocalFront:
        check_front_size(sum(map(len, frames)))
        return _LocalFront(self.job, self.faults.merge(later.faults), frames)


class GlobalFront:
    """The distinct rows on the fronts of all groups, indexed by their hashes."""

    def __init__(self, job: FrontJob, frames: list[Frame]) -> None:
        self._job, self._rows = job, pd.concat(frames) if frames else None
        hashes = job.hashes(self._rows, 0) if frames else np.zeros(0, np.uint64)
        self._codes, self._hashes = pd.Index(hashes).factorize()
        # pandas fills its hash table on first use, which is not thread-safe, so use it once now.
        self._hashes.get_indexer(hashes[:1])

    def __reduce__(self) -> tuple[Any, ...]:
        return GlobalFront, (self._job, [] if self._rows is None else [self._rows])

    def contains(self, partition: Frame, number: int) -> NDArray[np.bool_]:
        """Returns whether each row equals a row of the front."""
        codes = self._hashes.get_indexer(self._job.hashes(partition, number))
        flags = np.asarray(codes >= 0)
        if self._rows is not None and flags.any():
            same_hash = self._rows[np.isin(self._codes, codes[flags], kind="table")]
            numbers, _ = _number_rows(pd.concat([same_hash, partition[flags]], ignore_index=True))
            flags[flags] = np.isin(numbers[len(same_hash) :], numbers[: len(same_hash)])
        return flags


def _number_rows(rows: Frame) -> Groups:
    """Gives equal rows the same number."""
    columns = [column for _, column in rows.reset_index(drop=True).items()]
    groups = columns[0].groupby(columns, dropna=False, sort=False, observed=True)
    return Groups(np.asarray(groups.ngroup(), np.uint32), range(groups.ngroups))
