"""Finds named columns in mappings, record arrays and pandas, polars and Arrow frames.

pandas' public ways to a column's array take longer than most small calls do. Its private ones are
used where it has them, for plain numbers only.
"""

import sys
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from fidcore._types import Names, Table

# The label of a column, and the pandas row labels that came with it.
type Index = tuple[str, Any]

_KINDS = {
    "numpy": [("numpy", "ndarray")],
    "mapping": [("collections.abc", "Mapping")],
    "pandas series": [("pandas", "Series")],
    "pandas array": [("pandas", "Index"), ("pandas.api.extensions", "ExtensionArray")],
    "polars series": [("polars", "Series")],
    "arrow array": [("pyarrow", "Array"), ("pyarrow", "ChunkedArray")],
    "pandas frame": [("pandas", "DataFrame")],
    "polars frame": [("polars", "DataFrame")],
    "arrow table": [("pyarrow", "Table"), ("pyarrow", "RecordBatch")],
    "lazy frame": [("polars", "LazyFrame")],
    "decimal": [("decimal", "Decimal")],
}


def kind_of(value: object) -> str:
    """A key of `_KINDS`, or "". It imports no library: one that is not loaded made no value."""
    value_type: type = type(value)
    return _kind_of_type(value_type)


@lru_cache(maxsize=256)
def _kind_of_type(value_type: type) -> str:
    for kind, classes in _KINDS.items():
        if any(
            issubclass(value_type, getattr(sys.modules.get(module), name, ()))
            for module, name in classes
        ):
            return kind
    return ""


def column_names(table: Table) -> list[Hashable] | None:
    """The names of the columns, or None for something that is not a table."""
    match kind_of(table):
        case "numpy" if table.dtype.names:
            return list(table.dtype.names)
        case "mapping":
            return list(table)
        case "pandas frame":
            return list(table.columns.tolist())
        case "polars frame":
            return list(table.columns)
        case "arrow table":
            return list(table.column_names)
        case "lazy frame":
            raise ValueError("got a LazyFrame; call .collect() on it first")
    return None


class Finder:
    """Finds columns by name in one table, whose header it reads only once."""

    __slots__ = ("_kind", "_names", "_places", "_table")

    def __init__(self, table: Table, names: list[Hashable] | None = None) -> None:
        """`names` are its `column_names`, if the caller has them."""
        if (names := names or column_names(table)) is None:
            kind = type(table).__name__
            raise ValueError(f"table must be a data frame or a mapping of columns, not {kind}")
        self._table, self._kind, self._names = table, kind_of(table), names
        places = {name: place for place, name in enumerate(names)}
        self._places = places if len(places) == len(names) else {}

    def column(self, name: Hashable, argument: str) -> Any:
        """`argument` is where the user gave the name."""
        try:
            place = self._places[name]
        except KeyError, TypeError:
            place = position_of(name, self._names, argument)
        if self._kind == "pandas frame" and hasattr(self._table, "_get_column_array"):
            if is_numeric(array := self._table._get_column_array(place)):
                return array
        elif self._kind == "polars frame":
            column = self._table.to_series(place)
            return column.to_numpy() if type(column.dtype).__name__ == "Float64" else column
        return self._table[name]

    def indexes(self, columns: Sequence[Any], labels: Sequence[str]) -> list[Index]:
        """Those that came with some of its columns."""
        if self._kind == "pandas frame":
            return [(labels[0], self._table.index)]
        found = []
        for at, each in enumerate(columns if self._kind == "mapping" else ()):
            if type(each) is not np.ndarray and kind_of(each) == "pandas series":
                found.append((labels[at], each.index))
        return found


def is_numeric(array: Any) -> bool:
    return type(array) is np.ndarray and array.dtype.kind in "biuf"


def unwrapped(series: Any) -> Any:
    """The NumPy array of numbers that a pandas Series holds, or else the Series."""
    return array if is_numeric(array := getattr(series, "_values", None)) else series


def position_of(
    name: Hashable, available: Sequence[Hashable], argument: str, noun: str = "column"
) -> int:
    count = available.count(name) if isinstance(name, Hashable) else 0
    if count == 0:
        raise ValueError(f"{argument}: {describe_unknown(name, available, noun)}")
    if count > 1:
        raise ValueError(f"{argument}: {count} {noun}s are named {name!r}")
    return available.index(name)


def describe_unknown(name: object, available: Sequence[Hashable], noun: str = "column") -> str:
    import difflib  # noqa: PLC0415 (only errors need it)

    if not isinstance(name, Hashable):
        return f"expected the name of one {noun}, not {type(name).__name__}"
    by_text = {str(column).casefold(): column for column in available}
    close = difflib.get_close_matches(str(name).casefold(), by_text, n=1)
    hint = f" Did you mean {by_text[close[0]]!r}?" if close else ""
    listed = ", ".join(map(repr, available[:20])) + (", ..." if len(available) > 20 else "")
    return f"there is no {noun} {name!r}.{hint} The {noun}s are {listed or 'none'}"


def as_names(names: Names) -> list[Any]:
    """One name, several or none, as a list."""
    if isinstance(names, str):
        return [names]
    if isinstance(names, (list, tuple)) or np.iterable(names):
        return list(names)
    return [] if names is None else [names]


def as_distinct_names(names: Names, argument: str) -> list[Hashable]:
    if type(names) is str:
        return [names]
    listed = as_names(names)
    try:
        count = len(set(listed))
    except TypeError:
        raise ValueError(f"{argument} must be column names") from None
    if count < len(listed):
        repeated = next(name for name in listed if listed.count(name) > 1)
        raise ValueError(f"{argument} names {repeated!r} more than once")
    return listed
