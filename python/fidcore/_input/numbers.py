"""Turns one column, of any library and dtype, into 64-bit numbers in the same order."""

import math
import numbers
import re
from collections.abc import Collection
from contextlib import suppress
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._core import MAX_ROWS, floats_of_list
from fidcore._input.errors import check_limit
from fidcore._input.frames import EXACT_INTEGERS, as_known, kind_of

_LONG_CHUNK = 10_000
_WIDE = {"f": np.float64, "i": np.int64, "b": np.int64, "u": np.uint64}
_NATIVE: frozenset[np.dtype[Any]] = frozenset(map(np.dtype, _WIDE.values()))


def native_ndim(values: Any) -> int:
    """Returns the dimensions of an array that the core can read as it is, or else 0."""
    is_native = type(values) is np.ndarray and values.dtype in _NATIVE
    return values.ndim if is_native and values.size <= MAX_ROWS else 0


def as_native(column: Any) -> NDArray[Any] | None:
    """Returns the array of a column that holds 64-bit numbers and needs no mask, or else None."""
    match kind_of(column):
        case "pandas series" if isinstance(column.dtype, np.dtype):
            column = column.to_numpy()
        case "polars series":
            dtype = type(column.dtype).__name__
            if dtype == "Float64" or (dtype == "Int64" and not column.null_count()):
                column = _joined(column)
    return column if native_ndim(column) == 1 else None


def to_array(values: Any, label: str, by_order: bool = False) -> NDArray[Any]:
    """Returns an array, masked if need be, with no value rounded or turned into text.

    A caller that needs only the order of the values sets `by_order`. Ordered categories then become
    their positions, unless they are rising numbers.
    """
    if kind_of(values := as_known(values)) == "tensor":
        values = from_any(values, label)
    check_limit(label, length_hint(values), "rows", MAX_ROWS)
    if (positions := positions_in_order(values, label, by_order)) is not None:
        return positions
    match kind_of(values):
        case "numpy":
            is_plain = type(values) is np.ndarray or not isinstance(values, np.ma.MaskedArray)
            return np.asarray(values) if is_plain else values
        case "pandas series" | "pandas array":
            return _from_pandas(values)
        case "polars series":
            return _from_polars(values)
        case "arrow array":
            return _from_arrow(values)
    return from_any(values, label)


def to_numbers(array: NDArray[Any], label: str, words: Collection[str] = ()) -> NDArray[Any]:
    """Returns 64-bit floats with NaN for missing values, or 64-bit integers with those masked.

    `words` mark failures, and become infinity. A column with such a word is often read as text
    throughout, so its other text is then parsed as numbers.
    """
    mask = None
    if type(array) is not np.ndarray:
        mask, array = np.ma.getmaskarray(array), np.asarray(array)
    kind = array.dtype.kind
    if kind in "OUST":
        items = [_from_text(each, words) for each in array.tolist()] if words else array.tolist()
        array, mask = _from_objects(items, mask, label)
    elif kind == "V" and np.can_cast(array.dtype, np.float32):
        array = array.astype(np.float64)  # JAX has such types, as for bfloat16.
    elif kind not in _WIDE:
        raise ValueError(f"{label} must hold real numbers, not {array.dtype}")
    elif array.itemsize > 8:
        array = _round_in_order(array, label)
    else:
        array = array.astype(_WIDE[kind], copy=False)
    if mask is None or not mask.any():
        return array
    if array.dtype.kind == "f":
        return np.where(mask, np.nan, array)
    return np.ma.array(array, mask=np.ascontiguousarray(mask))


def is_missing(value: Any) -> bool:
    if type(value) is str:
        return False  # Labels are mostly text, and there may be very many.
    if value is None or value is np.ma.masked or type(value).__name__ == "NAType":
        return True
    return isinstance(unequal := value != value, bool | np.bool_) and bool(unequal)  # noqa: PLR0124


def is_text(column: Any) -> bool:
    """A column that is mostly numbers is not text, so that its other cells get an error."""
    array = to_array(column, "a column")
    if array.ndim != 1 or array.dtype.kind not in "OUST":
        return array.ndim == 1 and array.dtype.kind not in "biuf"
    cells, numbers = [cell for cell in array.tolist() if not is_missing(cell)], 0
    for cell in cells:
        with suppress(TypeError, ValueError, OverflowError):
            numbers += isinstance(float(cell), float)
    return 2 * numbers < len(cells)


def parse_number(text: str) -> float | None:
    """Returns None unless the text is a number. Integers stay exact."""
    try:
        rounded = float(text)
    except ValueError:
        return None
    return int(text) if re.fullmatch(r"\s*[+-]?\d{1,20}\s*", text) else rounded


def _from_text(item: object, words: Collection[str]) -> object:
    if not isinstance(item, str):
        return item
    if item.strip().lower() in words:
        return math.inf
    return item if (number := parse_number(item)) is None else number


def positions_in_order(values: Any, label: str, by_order: bool) -> NDArray[Any] | None:
    """Returns None unless the values are categories that have an order of their own."""
    match kind_of(values):
        case "xarray":
            return positions_in_order(values.data, label, by_order)
        case "pandas series" | "pandas array" if hasattr(values.dtype, "pyarrow_dtype"):
            return positions_in_order(
                getattr(values, "array", values).__arrow_array__(), label, by_order
            )
        case "pandas series" | "pandas array" if getattr(values.dtype, "ordered", False):
            categories, codes = (
                values.dtype.categories.tolist(),
                getattr(values, "cat", values).codes,
            )
        case "arrow array" if getattr(values.type, "ordered", False):
            whole = values.combine_chunks() if hasattr(values, "chunks") else values
            categories, codes = (
                whole.dictionary.to_pylist(),
                whole.indices.cast("int64").fill_null(-1),
            )
        case "polars series" if type(values.dtype).__name__ == "Enum":
            categories, codes = (
                values.dtype.categories.to_list(),
                values.to_physical().cast(int).fill_null(-1),
            )
        case _:
            return None
    are_numbers = all(isinstance(each, numbers.Real) for each in categories)
    if are_numbers and categories == sorted(categories):
        return None
    if are_numbers and not by_order:
        raise ValueError(
            f"{label} has categories whose order is not that of their values, and needs "
            "quantities; pass either the categories' codes or their values"
        )
    return np.ma.masked_less(np.asarray(codes, np.int64), 0) if by_order else None


def _from_pandas(values: Any) -> NDArray[Any]:
    dtype = values.dtype
    if isinstance(dtype, np.dtype):
        return np.asarray(values.to_numpy())
    kind = dtype.kind
    if kind not in _WIDE:
        return np.asarray(values.astype(object))
    filled = values.to_numpy(dtype=_WIDE[kind], na_value=False if kind == "b" else 0)
    return np.ma.array(filled, mask=np.asarray(values.isna()))


def _from_polars(values: Any) -> NDArray[Any]:
    dtype = type(values.dtype).__name__
    if dtype in ("Int128", "UInt128"):
        return np.array(values.to_list(), dtype=object)
    if "Int" in dtype and values.null_count():
        return _with_nulls_masked(values)
    return _joined(values)


def _joined(series: Any) -> NDArray[Any]:
    """NumPy joins long chunks of floats sooner than polars does, since it asks for huge pages."""
    if 1 < series.n_chunks() < len(series) // _LONG_CHUNK and series.dtype.is_float():
        return np.concatenate([chunk.to_numpy() for chunk in series.get_chunks()])
    return np.asarray(series.to_numpy())


def _from_arrow(values: Any) -> NDArray[Any]:
    values = plain_arrow(values)
    if values.null_count and str(values.type).startswith(("int", "uint")):
        return _with_nulls_masked(values)
    return np.asarray(values.to_numpy(zero_copy_only=False))


def plain_arrow(values: Any) -> Any:
    """Decodes an Arrow array into a type that all of Arrow's functions take."""
    import pyarrow.compute  # noqa: PLC0415 (the user's array has loaded pyarrow already)

    if pyarrow.types.is_run_end_encoded(values.type):
        values = pyarrow.compute.run_end_decode(values)
    is_encoded = pyarrow.types.is_dictionary(values.type)
    plain = values.type.value_type if is_encoded else values.type
    if str(plain) in ("string_view", "binary_view"):
        plain = pyarrow.type_for_alias(f"large_{str(plain).removesuffix('_view')}")
        values = (
            values.cast(pyarrow.dictionary(values.type.index_type, plain)) if is_encoded else values
        )
    return values.cast(plain)


def _with_nulls_masked(values: Any) -> NDArray[Any]:
    return np.ma.array(np.asarray(values.fill_null(0)), mask=np.asarray(values.is_null()))


def _from_tensor(tensor: Any) -> NDArray[Any]:
    """Takes a tensor out of its graph and off its device, which JAX's do by themselves."""
    if not hasattr(tensor, "detach"):
        return np.asarray(tensor)
    tensor = tensor.detach().cpu()
    try:
        return np.asarray(tensor.numpy())
    except TypeError:
        # NumPy lacks types such as bfloat16, all of whose values float32 holds.
        return np.asarray(tensor.float().numpy())


def without_tensors(values: Any) -> Any:
    """Replaces a tensor by an array, also within lists whose first item is one."""
    first = values
    for _ in range(2):
        first = first[0] if isinstance(first, list | tuple) and first else first
    if kind_of(first) != "tensor":
        return values
    return _from_tensor(values)[()] if first is values else list(map(without_tensors, values))


def from_any(values: Any, label: str) -> NDArray[Any]:
    """Converts a tensor, a sequence, or anything else that NumPy can."""
    if type(values) is list and (floats := floats_of_list(values)) is not None:
        return floats
    try:
        values = without_tensors(values)
        array = np.asarray(values)
    except MemoryError:
        raise
    except Exception as error:
        if isinstance(error, ValueError) and isinstance(values, list | tuple):
            raise ValueError(f"{label} has rows of unequal length") from None
        why = str(error).strip().partition("\n")[0]
        raise ValueError(
            f"{label} is a {type(values).__name__} that gives no array: {why}"
        ) from None
    # NumPy turns numbers beside text into text, and rounds large integers beside floats.
    rounded = array.dtype == np.float64 and (np.abs(array) >= EXACT_INTEGERS).any()
    if isinstance(values, list | tuple) and (rounded or array.dtype.kind in "US"):
        return np.array(values, dtype=object)
    return array


def _from_objects(
    items: list[Any], mask: NDArray[np.bool_] | None, label: str
) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """Returns the numbers, and which of them are missing."""
    if (floats := floats_of_list(items)) is not None and floats.ndim == 1:
        return floats, mask
    missing = np.array([is_missing(item) for item in items], dtype=bool)
    if mask is not None:
        missing |= mask
    items = [
        0 if gone else item.item() if isinstance(item, np.generic) else item
        for item, gone in zip(items, missing, strict=True)
    ]
    for row, item in enumerate(items):
        if not (isinstance(item, numbers.Real) or kind_of(item) == "decimal"):
            raise ValueError(f"{label} must hold real numbers, not {_describe(item)} (row {row})")
    if all(isinstance(item, int) for item in items):
        for dtype in (np.int64, np.uint64):
            limits = np.iinfo(dtype)
            if limits.min <= min(items, default=0) and max(items, default=0) <= limits.max:
                return np.array(items, dtype=dtype), missing
    return _round_in_order(np.array(items, dtype=object), label), missing


def _describe(item: object) -> str:
    return f"text such as {item[:40]!r}" if isinstance(item, str | bytes) else type(item).__name__


def _round_in_order(values: NDArray[Any], label: str) -> NDArray[np.float64]:
    """Rounds to float64, and moves apart by the least step any values that rounding would tie."""
    try:
        with np.errstate(over="raise", under="ignore"):
            rounded = values.astype(np.float64)
    except OverflowError, FloatingPointError:
        raise ValueError(f"{label} holds a number too large for a 64-bit float") from None
    present = ~np.isnan(rounded)
    if np.all(rounded[present] == values[present]):
        return rounded
    distinct, places = np.unique(values[present], return_inverse=True)
    nearest = distinct.astype(np.float64)
    steps = np.abs(nearest).view(np.int64) * np.where(nearest < 0, -1, 1)
    rises = np.arange(len(steps))
    steps = np.maximum.accumulate(steps - rises) + rises
    rounded[present] = np.copysign(np.abs(steps).view(np.float64), steps)[places]
    return rounded
