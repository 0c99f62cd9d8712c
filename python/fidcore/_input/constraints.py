"""Reads limits that a working design must keep, such as `lut <= 50000`."""

import math
import operator
import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._input.alignment import row_indexes
from fidcore._input.columns import Columns, find_columns
from fidcore._input.frames import ColumnFinder
from fidcore._input.labels import number_labels
from fidcore._input.names import as_names
from fidcore._input.numbers import parse_number
from fidcore._input.options import option
from fidcore._types import Constraints

_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
    "≤": operator.le,
    "≥": operator.ge,
}
_FORM = re.compile(rf"([^<>=≤≥]+?)({'|'.join(_COMPARISONS)})([^<>=≤≥]+)")


class Constraint(NamedTuple):
    column: str
    comparison: str
    limit: float
    word: str | None = None
    """A word in lower case. The column then holds labels, and `limit` is 1 for "is that word"."""

    def read(self, table: ColumnFinder, words: Collection[str]) -> Columns:
        """Finds the numbers to compare with `limit`. `words` are those that mark a failure."""
        argument, label = option("constraints"), f"column {self.column!r}"
        if self.word is None:
            return find_columns(table, [self.column], argument, words)
        numbers, labels = number_labels(column := table.column(self.column, argument), label)
        matches = [
            np.nan if each is None else str(each).strip().lower() == self.word for each in labels
        ]
        return Columns(
            [np.array(matches, float)[numbers]], argument, indexes=row_indexes(column, label)
        )

    def is_kept(self, values: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(_COMPARISONS[self.comparison](np.asarray(values), self.limit))


def as_constraints(constraints: Constraints) -> tuple[Constraint, ...]:
    return tuple(map(_parse, as_names(constraints)))


def _parse(text: object) -> Constraint:
    if isinstance(text, str) and (parts := _FORM.fullmatch(text.strip())):
        limit = parse_number(parts[3])
        if limit is not None and not math.isnan(limit):
            return Constraint(parts[1].strip(), parts[2], limit)
        if limit is None and parts[2] in ("==", "=", "!="):
            return Constraint(parts[1].strip(), parts[2], 1, parts[3].strip(" '\"").lower())
    raise ValueError(
        f"{option('constraints')} must be a column, a comparison and a number, "
        f"as in 'lut <= 50000', or be like 'status == ok', not {text!r}"
    )
