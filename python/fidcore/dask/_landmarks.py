"""The few rows that give any part of a design space the front and the ranges of the whole."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.columns import Columns

MAX_FRONT = 10_000_000


class Landmarks(NamedTuple):
    columns: list[NDArray[Any]]
    """One for each objective, or none if no row has them all."""
    maximized: Sequence[int]

    @classmethod
    def of(cls, objectives: Sequence[NDArray[Any]], maximized: Sequence[int]) -> Landmarks:
        if not objectives or not len(objectives[0]):
            return cls([], maximized)
        rows = _core.landmarks(_as_columns(objectives), maximized)
        check_front_size(len(rows) - len(objectives))
        return cls([values[rows] for values in objectives], maximized)

    def merge(self, other: Landmarks) -> Landmarks:
        if not (self.columns and other.columns):
            return self if self.columns else other
        return self.of(list(other.after(self.columns).arrays), self.maximized)

    def after(self, objectives: Sequence[NDArray[Any]]) -> Columns:
        """The rows of `objectives`, and then these."""
        return _as_columns(list(map(np.concatenate, zip(objectives, self.columns, strict=True))))


def check_front_size(points: int) -> None:
    if points > MAX_FRONT:
        raise ValueError(
            f"the front has over {MAX_FRONT:,} distinct points, which is the limit on a cluster, "
            "as every task needs all of them"
        )


def usable_rows(columns: Columns, usable: NDArray[np.bool_]) -> list[NDArray[Any]]:
    rows = slice(None) if usable.all() else usable
    return [np.asarray(values)[rows] for values in columns.arrays]


def _as_columns(arrays: Sequence[NDArray[Any]]) -> Columns:
    return Columns(list(arrays), "objectives")
