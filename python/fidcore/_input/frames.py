"""Finds named columns in mappings, record arrays and pandas, polars and Arrow frames."""

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._input.names import fold, position_of
from fidcore._types import Table

EXACT_INTEGERS = 2.0**53
PLAN_CODES = "fidcore_plan"
PLAN_ROUNDS = "simulate"
_SMALL_FRAME_CELLS = 1 << 16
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
    "xarray": [("xarray", "DataArray")],
    "lazy frame": [("polars", "LazyFrame")],
    "decimal": [("decimal", "Decimal")],
}


def kind_of(value: object) -> str:
    """Returns a key of `_KINDS`, "arrow source", "tensor" or "". It imports no library."""
    value_type: type = type(value)
    return _kind_of_type(value_type)


@lru_cache(maxsize=256)
def _kind_of_type(value_type: type) -> str:
    for kind, classes in _KINDS.items():
        loaded = tuple(getattr(sys.modules.get(module), name, ()) for module, name in classes)
        if issubclass(value_type, loaded):
            return kind
    exports_arrow = any(hasattr(value_type, f"__arrow_c_{each}__") for each in ("stream", "array"))
    if exports_arrow:
        return "arrow source"
    is_like_torch = hasattr(value_type, "detach") and hasattr(value_type, "cpu")
    is_like_jax = (
        hasattr(value_type, "__array_namespace__") and np.generic not in value_type.__mro__
    )
    return "tensor" if is_like_torch or is_like_jax else ""


def as_known(values: Any) -> Any:
    """Converts another library's table or column to a kind that fidcore reads directly.

    An Arrow stream can be read only once, so a function that looks at an input twice calls this
    first.
    """
    match kind_of(values):
        case "xarray" if values.ndim == 2 and values.dims[1] in values.indexes:
            names = values.indexes[values.dims[1]]
            if not names.is_unique:
                raise ValueError(
                    f"the labels of {values.dims[1]!r} must differ, as they name columns"
                )
            return {name: values[:, at] for at, name in enumerate(names.tolist())}
        case "arrow source" if find_spec("pyarrow"):
            arrow = import_module("pyarrow")
            is_stream = hasattr(values, "__arrow_c_stream__")
            array = arrow.chunked_array(values) if is_stream else arrow.array(values)
            return (
                arrow.Table.from_struct_array(array) if arrow.types.is_struct(array.type) else array
            )
        case "arrow source" if find_spec("polars"):
            series = (polars := import_module("polars")).Series(values)
            return series.struct.unnest() if series.dtype == polars.Struct else series
        case "arrow source" if not hasattr(values, "__array__"):
            raise ValueError(
                f"reading a {type(values).__name__} needs pyarrow or polars; install one"
            )
    return values


def column_names(table: Table) -> list[Hashable] | None:
    """Returns the names of the columns, or None for something that is not a table."""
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


def without_stored_index(table: Table, names: list[Hashable]) -> list[Hashable]:
    """An Arrow table that came from pandas keeps the index in columns, which are not data."""
    stored = table.schema.pandas_metadata if kind_of(table) == "arrow table" else None
    return [name for name in names if name not in stored["index_columns"]] if stored else names


def frame_as_array(table: Table, names: list[Hashable]) -> NDArray[Any] | None:
    """Returns a frame as one array if it is one, or if it is small and no integer gets rounded.

    Handing over each column takes longer than most work on such a frame does.
    """
    if (kind := kind_of(table)) not in ("pandas frame", "polars frame") or len(names) < 2:
        return None
    is_small = len(table) * len(names) <= _SMALL_FRAME_CELLS
    if kind == "polars frame":
        are_floats = is_small and all(type(each).__name__ == "Float64" for each in table.dtypes)
        return table.to_numpy() if are_floats else None
    # pandas gives a read-only view only if it holds several plain columns in one array.
    if not table.columns.is_unique or (not is_small and table.iloc[:1].to_numpy().flags.writeable):
        return None
    array: NDArray[Any] = table.to_numpy()
    if not array.flags.writeable:
        return array
    is_exact = array.dtype == np.float64 and np.abs(array).max(initial=0) < EXACT_INTEGERS
    # The array would lose the order of ordered categories.
    is_plain = is_exact and all(isinstance(each, np.dtype) for each in table.dtypes.tolist())
    return array if is_plain else None


def plan_columns(names: Sequence[Hashable]) -> list[Hashable]:
    """Returns the columns that a plan added, with its codes first, or nothing if there is none."""
    texts = [name for name in names if isinstance(name, str)]
    if not any("plan" in name.lower() for name in texts):
        return []
    folded = {fold(name): name for name in texts}
    own = (PLAN_CODES, PLAN_ROUNDS) if fold(PLAN_CODES) in folded else ()
    return [folded[name] for name in map(fold, own) if name in folded]


class NumberedTable(dict[Any, Any]):
    """Columns from a file, with the number that each row has there, for messages."""

    def __init__(self, columns: Mapping[Any, Any], row_name: Callable[[int], object]) -> None:
        super().__init__(columns)
        self.row_name = row_name


class ColumnFinder:
    """Finds columns by name in one table, and reads its header only once."""

    def __init__(self, table: Table, names: list[Hashable] | None = None) -> None:
        """`names` are the table's `column_names`, if the caller already has them."""
        table = as_known(table)
        if (names := names or column_names(table)) is None:
            kind = type(table).__name__
            raise ValueError(f"table must be a data frame or a mapping of columns, not {kind}")
        self.names, self._table, distinct = names, table, set(names)
        self.row_name = table.row_name if isinstance(table, NumberedTable) else int
        is_polars = kind_of(table) == "polars frame"
        self._get = table.get_column if is_polars else table.__getitem__
        self._unique = distinct if len(distinct) == len(names) else set()

    @classmethod
    def of(cls, table: Table | ColumnFinder) -> ColumnFinder:
        return table if isinstance(table, ColumnFinder) else cls(table)

    def column(self, name: Hashable, argument: str) -> Any:
        """Raises if no column or several have this name, which the user gave as `argument`."""
        if not isinstance(name, Hashable) or name not in self._unique:
            name = self.names[position_of(name, self.names, argument)]
        return as_known(self._get(name))
