"""Finds named columns in mappings, record arrays and pandas, polars and Arrow frames."""

import sys
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._types import Names, Table

# For each column that is wanted.
_SMALL_CELLS = 4000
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


def select(table: Table, names: Sequence[Hashable], argument: str) -> list[Any]:
    """The columns with these names. `argument` is where the user gave the names."""
    available = column_names(table)
    if available is None:
        kind = type(table).__name__
        raise ValueError(f"table must be a data frame or a mapping of columns, not {kind}")
    known = set(available)
    for name in names:
        if (
            len(known) < len(available)
            or not (type(name) is str or isinstance(name, Hashable))
            or name not in known
        ):
            position_of(name, available, argument)  # Raises unless just one column has the name.
    return [table[name] for name in names]


def small_frame_columns(table: Table, names: Sequence[Hashable]) -> list[NDArray[Any]] | None:
    """pandas takes longer to pick one column than to copy a small frame of floats whole."""
    if len(names) < 2 or kind_of(table) != "pandas frame":
        return None
    (rows, count), header = table.shape, table.columns.tolist()
    if not 0 < rows * count <= _SMALL_CELLS * len(names) or len(set(header)) < count:
        return None
    array = table.to_numpy()
    # Beside floats, large integers would have been rounded.
    if array.dtype != np.float64 or not np.abs(array).max() < 2.0**52:
        return None
    columns = dict(zip(header, array.T, strict=True))
    try:
        chosen = [columns[name] for name in names]
    except (KeyError, TypeError):
        return None
    # A column of integers must stay one, as other partitions of its table may hold larger ones.
    return None if any(column.item(0).is_integer() for column in chosen) else chosen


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
    if names is None:
        return []
    return list(names) if not isinstance(names, str) and np.iterable(names) else [names]


def as_distinct_names(names: Names, argument: str) -> list[Hashable]:
    if type(names) is str:
        return [names]
    listed = as_names(names)
    if not all(type(name) is str or isinstance(name, Hashable) for name in listed):
        raise ValueError(f"{argument} must be column names")
    if len(set(listed)) < len(listed):
        repeated = next(name for name in listed if listed.count(name) > 1)
        raise ValueError(f"{argument} names {repeated!r} more than once")
    return listed
