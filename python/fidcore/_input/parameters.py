"""Turns the design parameters, which may be numbers, bools or text, into columns of numbers."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._input.alignment import check_alignment, row_indexes
from fidcore._input.columns import Columns
from fidcore._input.errors import check_limit
from fidcore._input.failures import NO_FAILURES, Outcomes
from fidcore._input.frames import (
    ColumnFinder,
    as_known,
    column_names,
    kind_of,
    without_stored_index,
)
from fidcore._input.labels import number_labels
from fidcore._input.numbers import positions_in_order, to_array, to_numbers
from fidcore._input.options import option
from fidcore._types import NanPolicy, Values

MAX_PARAMETERS = 1000


class Parameters(NamedTuple):
    columns: Columns
    """Each parameter's own numbers, or else the positions of its values among its `labels`."""
    labels: Sequence[Sequence[Any] | None]

    def values(self, position: int, rows: NDArray[Any]) -> list[Any]:
        """Returns one parameter's values, as the user gave them, in rows that have them."""
        numbers: list[Any] = self.columns.arrays[position][rows].tolist()
        labels = self.labels[position]
        return numbers if labels is None else [labels[number] for number in numbers]

    def checked(self, actual: Columns, outcomes: Outcomes, nan_policy: NanPolicy) -> Parameters:
        """Raises unless the rows match those of `actual`. A failed design may lack any value."""
        actual.check_lengths(self.columns)
        check_alignment(actual, self.columns)
        known = np.zeros(actual.rows, np.uint8) if outcomes is None else outcomes
        NO_FAILURES.unmarked(self.columns, known, nan_policy)
        return self

    def copy(self) -> Parameters:
        return self._replace(columns=self.columns.copy())


def as_parameters(values: Values) -> Parameters:
    """Converts a table, a 2-D array or one column."""
    if (names := column_names(values := as_known(values))) is not None:
        names = without_stored_index(values, names)
        return find_parameters(ColumnFinder(values, names), names, "parameters column")
    if kind_of(values).endswith(("series", "array")) and getattr(values, "ndim", 1) == 1:
        return _convert([values], (), ["parameters"])
    array = to_array(values, "parameters")
    if array.ndim not in (1, 2):
        raise ValueError(
            "parameters must be a table with a column for each parameter, "
            f"not a {type(values).__name__} of {array.ndim} dimensions"
        )
    _check_count(len(columns := [array] if array.ndim == 1 else array.T))
    found = _convert([*columns], (), [f"parameters column {at}" for at in range(len(columns))])
    found.columns.indexes = row_indexes(values, "parameters")
    return found


def find_parameters(
    table: ColumnFinder, names: Sequence[Hashable], prefix: str = "column"
) -> Parameters:
    _check_count(len(names))
    columns = [table.column(name, option("parameters")) for name in names]
    return _convert(columns, names, [f"{prefix} {name!r}" for name in names])


def _check_count(count: int) -> None:
    if not count:
        raise ValueError("parameters has no columns")
    advice = "; each design must be a row, and each parameter a column"
    check_limit(option("parameters"), count, "columns", MAX_PARAMETERS, advice)


def _convert(columns: list[Values], names: Sequence[Hashable], called: list[str]) -> Parameters:
    arrays, labels = zip(*map(_as_numbers, columns, called, strict=True), strict=True)
    indexes = [index for each in map(row_indexes, columns, called, strict=True) for index in each]
    return Parameters(Columns([*arrays], "parameters", False, names, indexes, called), labels)


def _as_numbers(column: Values, label: str) -> tuple[NDArray[Any], Sequence[Any] | None]:
    if _holds_numbers(column):
        return to_numbers(to_array(column, label), label), None
    positions = positions_in_order(column, label, by_order=True)
    numbers, labels = number_labels(column, label)
    codes = numbers.astype(np.int64)
    missing = codes == len(labels) - 1 if labels and labels[-1] is None else None
    if positions is not None:
        # Ordered categories keep their own order, which need not be that of their names.
        places = np.zeros(len(labels), np.int64)
        places[codes] = np.asarray(positions)
        order = np.argsort(places)
        codes, labels = np.argsort(order)[codes], [labels[at] for at in order.tolist()]
    return (codes if missing is None else np.ma.array(codes, mask=missing)), labels


def _holds_numbers(column: Values) -> bool:
    match kind_of(column):
        case "polars series":
            return bool(column.dtype.is_numeric())
        case "arrow array":
            return str(column.type).startswith(("int", "uint", "float", "double"))
    kind = getattr(getattr(column, "dtype", None), "kind", None)
    return kind in ("i", "u", "f") and getattr(column, "ndim", 0) == 1
