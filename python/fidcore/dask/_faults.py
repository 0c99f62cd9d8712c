"""Finds the bad values of a table a partition at a time, and names their rows in the whole."""

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._input.columns import Columns, find_columns
from fidcore._input.errors import fault
from fidcore.dask._partitions import Frame

# A kind of fault, a column's label, and the rows that have it.
type Check = tuple[str, str, NDArray[np.bool_]]


class Faults(NamedTuple):
    rows: int
    found: dict[tuple[int, str, str], tuple[int, int]]
    """The first row and the count, by each check's number, kind and label."""

    @classmethod
    def of(cls, rows: int, checks: Iterable[Check]) -> Faults:
        return cls(
            rows,
            {
                (number, kind, label): (int(flags.argmax()), int(np.count_nonzero(flags)))
                for number, (kind, label, flags) in enumerate(checks)
                if flags.any()
            },
        )

    def merge(self, later: Faults) -> Faults:
        found = dict(self.found)
        for check, (row, count) in later.found.items():
            first, earlier = found.get(check, (self.rows + row, 0))
            found[check] = first, earlier + count
        return Faults(self.rows + later.rows, found)

    def refuse(self, nan_policy: str) -> None:
        for (_, kind, label), (row, count) in sorted(self.found.items()):
            if kind != "missing" or nan_policy == "raise":
                raise fault(kind, column=label, row=row, count=count)


def numbers_of(part: Frame, number: int, names: Sequence[Hashable]) -> Columns:
    try:
        return find_columns(part, names, "table")
    except ValueError as error:
        raise ValueError(f"in partition {number}, {error}") from None


def missing(columns: Columns) -> list[Check]:
    return [("missing", label, columns.missing(at)) for at, label in enumerate(columns.labels)]


def missing_labels(part: Frame, by: Sequence[Hashable]) -> list[Check]:
    return [("missing", f"column {name!r}", part[name].isna().to_numpy()) for name in by]


def infinite(kind: str, columns: Columns, usable: NDArray[np.bool_]) -> list[Check]:
    flags = (np.isinf(np.asarray(values)) & usable for values in columns.arrays)
    return [(kind, *pair) for pair in zip(columns.labels, flags, strict=True)]


def complete(gaps: Sequence[Check]) -> NDArray[np.bool_]:
    return ~reduce(np.logical_or, (flags for *_, flags in gaps))
