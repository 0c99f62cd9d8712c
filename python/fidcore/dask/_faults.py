"""Finds bad values in each partition, and reports them by their row in the whole table."""

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._input.columns import Columns, find_columns
from fidcore._input.errors import fault
from fidcore.dask._partitions import Frame


class Check(NamedTuple):
    kind: str
    label: str
    is_bad: NDArray[np.bool_]


class Faults(NamedTuple):
    rows: int
    found: dict[tuple[int, str, str], tuple[int, int]]
    """Maps a failed check's position, kind and label to its first bad row and count of bad rows."""

    @classmethod
    def of(cls, rows: int, checks: Iterable[Check]) -> Faults:
        found = {
            (position, kind, label): (int(is_bad.argmax()), int(np.count_nonzero(is_bad)))
            for position, (kind, label, is_bad) in enumerate(checks)
            if is_bad.any()
        }
        return cls(rows, found)

    def merge(self, later: Faults) -> Faults:
        found = dict(self.found)
        for check, (row, count) in later.found.items():
            first, earlier = found.get(check, (self.rows + row, 0))
            found[check] = first, earlier + count
        return Faults(self.rows + later.rows, found)

    def first_error(self, nan_policy: str) -> ValueError | None:
        for (_, kind, label), (row, count) in sorted(self.found.items()):
            if kind != "missing" or nan_policy == "raise":
                return fault(kind, column=label, row=row, count=count)
        return None


def numeric_columns(partition: Frame, number: int, names: Sequence[Hashable]) -> Columns:
    try:
        return find_columns(partition, names, "table")
    except ValueError as error:
        raise ValueError(f"in partition {number}, {error}") from None


def missing(*arguments: Columns) -> list[Check]:
    return [
        Check("missing", label, columns.missing(at))
        for columns in arguments
        for at, label in enumerate(columns.labels)
    ]


def missing_labels(partition: Frame, by: Sequence[Hashable]) -> list[Check]:
    return [Check("missing", f"column {name!r}", partition[name].isna().to_numpy()) for name in by]


def infinite(kind: str, columns: Columns, usable: NDArray[np.bool_]) -> list[Check]:
    pairs = zip(columns.labels, columns.arrays, strict=True)
    return [Check(kind, label, np.isinf(np.asarray(values)) & usable) for label, values in pairs]


def passing(checks: Sequence[Check]) -> NDArray[np.bool_]:
    """Returns whether each row passes all the checks."""
    return ~reduce(np.logical_or, (check.is_bad for check in checks))
