"""The fronts of many groups. Each partition nominates its own, and each group has one judge."""

import operator
from collections.abc import Hashable, Iterator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fidcore import _core, front_table
from fidcore._types import NanPolicy
from fidcore.dask._faults import Faults, missing, missing_labels, numbers_of
from fidcore.dask._labels import label_hashes, split
from fidcore.dask._partitions import DaskFrame, Delayed, Frame, summary
from fidcore.dask._shuffle import Parcel, received, send


class _Nominees(NamedTuple):
    partition: int
    numbers: NDArray[np.uint32]
    rows: Frame


class GroupFronts(NamedTuple):
    by: list[Hashable]
    objectives: list[Hashable]
    maximized: list[int]
    nan_policy: NanPolicy

    def findings(self, table: DaskFrame) -> Delayed:
        """For each partition, a bit for each nominee."""
        count = table.npartitions
        winners = send(send(table, partial(self._nominate, count), count), self._judge, count)
        return summary(winners, _as_bits, operator.or_)

    def flags(
        self, part: Frame, number: int, bits: dict[int, NDArray[np.uint8]]
    ) -> NDArray[np.bool_]:
        flags, numbers = self._nominees(part, number)
        flags[flags] = np.isin(numbers, np.flatnonzero(np.unpackbits(bits[number])))
        return flags

    def _nominees(self, part: Frame, number: int) -> tuple[NDArray[np.bool_], NDArray[np.uint32]]:
        """Which rows they are, and their numbers.

        Those follow from their values, as a partition that is made again may be in another order.
        """
        points, groups = numbers_of(part, number, self.objectives), _numbered(part[self.by], False)
        flags = _core.front(
            points, self.maximized, "omit", (groups, int(groups.max(initial=0)) + 1)
        )
        return flags, _numbered(part[flags], True)

    def _nominate(self, judges: int, part: Frame, number: int) -> Iterator[Parcel]:
        gaps = missing(numbers_of(part, number, self.objectives))
        yield Parcel(0, Faults.of(len(part), [*missing_labels(part, self.by), *gaps]))
        flags, numbers = self._nominees(part, number)
        distinct = part.take(np.flatnonzero(flags)[np.unique(numbers, return_index=True)[1]])
        for judge, places, rows in split(distinct, label_hashes(distinct, self.by) % judges):
            yield Parcel(judge, _Nominees(number, places.astype(np.uint32), rows))

    def _judge(self, part: Frame, _: int) -> Iterator[Parcel]:
        contents = received(part)
        faults = [each for each in contents if isinstance(each, Faults)]
        reduce(Faults.merge, faults, Faults(0, {})).refuse(self.nan_policy)
        if pieces := [each for each in contents if isinstance(each, _Nominees)]:
            flags = front_table(
                pd.concat([each.rows for each in pieces], ignore_index=True),
                objectives=self.objectives,
                by=self.by,
                maximize=[at in self.maximized for at in range(len(self.objectives))],
                nan_policy="omit",
            )
            for partition, numbers, _rows in pieces:
                own, flags = np.split(flags, [len(numbers)])
                yield Parcel(partition, numbers[own])


def _as_bits(part: Frame, number: int) -> dict[int, NDArray[np.uint8]]:
    winners = np.concatenate([np.zeros(0, np.uint32), *received(part)])
    return {number: np.packbits(np.bincount(winners).astype(bool))}


def _numbered(rows: Frame, is_sorted: bool) -> NDArray[np.uint32]:
    """The same number for equal rows."""
    columns = [column for _, column in rows.reset_index(drop=True).items()]
    groups = columns[0].groupby(columns, dropna=False, sort=is_sorted, observed=True)
    return np.asarray(groups.ngroup(), np.uint32)
