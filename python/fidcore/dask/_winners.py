"""The distinct rows on the fronts of a table's groups: the fronts of the partitions' fronts."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fidcore import _core, front_table
from fidcore._input.labels import Groups
from fidcore._types import NanPolicy
from fidcore.dask._faults import Faults, missing, missing_labels, numbers_of
from fidcore.dask._labels import float_hashes, label_hashes, split
from fidcore.dask._landmarks import check_front_size
from fidcore.dask._partitions import DaskFrame, Delayed, Frame, summary
from fidcore.dask._shuffle import Parcel, received, send


class Contest(NamedTuple):
    objectives: list[Hashable]
    by: list[Hashable]
    maximized: list[int]
    nan_policy: NanPolicy

    def winners(self, table: DaskFrame) -> Delayed:
        if self.by:
            judges = send(table, partial(self._send, table.npartitions), table.npartitions)
            return summary(judges, self._judge, _Entries.beside).finish()
        return summary(table, self._nominate, _Entries.against).finish()

    def front_of(self, pieces: Sequence[Frame]) -> list[Frame]:
        if not pieces:
            return []
        rows = pd.concat(pieces, ignore_index=True)
        maximize = [at in self.maximized for at in range(len(self.objectives))]
        flags = front_table(
            rows, objectives=self.objectives, by=self.by, maximize=maximize, nan_policy="omit"
        )
        return [rows[flags].drop_duplicates()]

    def hashes(self, rows: Frame, number: int) -> NDArray[np.uint64]:
        """Of the group and the first objective, which rule out nearly every other row."""
        first = np.asarray(numbers_of(rows, number, self.objectives[:1]).arrays[0])
        return float_hashes(first) + label_hashes(rows, self.by) if self.by else float_hashes(first)

    def _nominate(self, part: Frame, number: int) -> _Entries:
        points = numbers_of(part, number, self.objectives)
        faults = Faults.of(len(part), [*missing_labels(part, self.by), *missing(points)])
        groups = _numbered(part[self.by]) if self.by else None
        flags = _core.front(points, self.maximized, "omit", groups)
        return _Entries(self, faults, [part[flags].drop_duplicates()] if flags.any() else [])

    def _send(self, judges: int, part: Frame, number: int) -> Iterator[Parcel]:
        """Each group has one judge."""
        _, faults, pieces = self._nominate(part, number)
        yield Parcel(0, faults)
        for nominees in pieces:
            for judge, rows in split(nominees, label_hashes(nominees, self.by) % judges):
                yield Parcel(judge, rows)

    def _judge(self, part: Frame, _: int) -> _Entries:
        contents = received(part)
        faults = (each for each in contents if isinstance(each, Faults))
        pieces = [each for each in contents if not isinstance(each, Faults)]
        return _Entries(self, reduce(Faults.merge, faults, Faults(0, {})), self.front_of(pieces))


class _Entries(NamedTuple):
    contest: Contest
    faults: Faults
    pieces: list[Frame]

    def beside(self, later: _Entries) -> _Entries:
        """For those of other groups."""
        return self._with(later, self.pieces + later.pieces)

    def against(self, later: _Entries) -> _Entries:
        return self._with(later, self.contest.front_of(self.pieces + later.pieces))

    def finish(self) -> Winners:
        self.faults.refuse(self.contest.nan_policy)
        return Winners(self.contest, self.pieces)

    def _with(self, later: _Entries, pieces: list[Frame]) -> _Entries:
        check_front_size(sum(map(len, pieces)))
        return _Entries(self.contest, self.faults.merge(later.faults), pieces)


class Winners:
    def __init__(self, contest: Contest, pieces: list[Frame]) -> None:
        self._contest, self._rows = contest, pd.concat(pieces) if pieces else None
        hashes = contest.hashes(self._rows, 0) if pieces else np.zeros(0, np.uint64)
        self._places, self._hashes = pd.Index(hashes).factorize()
        # pandas fills its hash table on first use, which is not safe on several threads at once.
        self._hashes.get_indexer(hashes[:1])

    def __reduce__(self) -> tuple[Any, ...]:
        return Winners, (self._contest, [] if self._rows is None else [self._rows])

    def include(self, part: Frame, number: int) -> NDArray[np.bool_]:
        """Whether each row has the values of a winner."""
        places = self._hashes.get_indexer(self._contest.hashes(part, number))
        flags = np.asarray(places >= 0)
        if self._rows is not None and flags.any():
            rivals = self._rows[np.isin(self._places, places[flags], kind="table")]
            numbers, _ = _numbered(pd.concat([rivals, part[flags]], ignore_index=True))
            flags[flags] = np.isin(numbers[len(rivals) :], numbers[: len(rivals)])
        return flags


def _numbered(rows: Frame) -> Groups:
    """The same number for equal rows, and how many numbers there are."""
    columns = [column for _, column in rows.reset_index(drop=True).items()]
    groups = columns[0].groupby(columns, dropna=False, sort=False, observed=True)
    return Groups(np.asarray(groups.ngroup(), np.uint32), range(groups.ngroups))
