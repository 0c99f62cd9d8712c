"""The few rows that give any partition the front and the ranges of its whole design space."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.columns import Columns

MAX_FRONT = 10_000_000


class ReferencePoints(NamedTuple):
    """The distinct points of the front, and a point with the worst value of each objective."""

    columns: list[NDArray[Any]]
    maximized: Sequence[int]

    @classmethod
    def of(cls, objectives: list[NDArray[Any]], maximized: Sequence[int]) -> ReferencePoints:
        rows = _core.reference_points(Columns(objectives, "objectives"), maximized)
        check_front_size(len(rows) - len(objectives))
        return cls([values[rows] for values in objectives], maximized)

    def merge(self, other: ReferencePoints) -> ReferencePoints:
        return self.of(other.appended_to(self.columns), self.maximized)

    def appended_to(self, objectives: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        return list(map(np.concatenate, zip(objectives, self.columns, strict=True)))


def check_front_size(points: int) -> None:
    if points > MAX_FRONT:
        raise ValueError(
            f"the front has over {MAX_FRONT:,} distinct points, which is the limit on a cluster "
            "because every task needs all of them"
        )


def usable_rows(columns: Columns, usable: NDArray[np.bool_]) -> list[NDArray[Any]]:
    rows = slice(None) if usable.all() else usable
    return [np.asarray(values)[rows] for values in columns.arrays]
