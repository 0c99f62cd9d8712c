"""Numbers the groups that a table's `by` columns make."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.errors import fault
from fidcore._input.frames import is_numeric, kind_of, unwrapped
from fidcore._input.numbers import is_missing, to_array, to_numbers
from fidcore._types import NanPolicy

# Up to here, a loop in Python ends before polars has planned its query.
_SHORT = 2000


class Groups(NamedTuple):
    keys: list[tuple[Any, ...]]
    """Sorted, with a label for each `by` column. A missing label is None, and sorts last."""
    numbering: tuple[NDArray[np.uint32], int] | None
    """Each row's place in `keys`, and the length of `keys`; None if the table is one group."""


def find_groups(by: Mapping[Any, Any], first: tuple[str, int], nan_policy: NanPolicy) -> Groups:
    """`first` is the label and the length of a column that the `by` columns must match."""
    if not by:
        return Groups([()], None)
    keys: list[tuple[Any, ...]] = []
    for position, (name, column) in enumerate(by.items()):
        codes, labels = number_labels(column, f"column {name!r}", first, nan_policy)
        if position == 0:
            numbers, keys = codes, list(zip(labels))
        else:
            pairs = numbers.astype(np.int64) * len(labels) + codes
            numbers, examples = _core.number_values(pairs)
            keys = [
                (*keys[pair // len(labels)], labels[pair % len(labels)])
                for pair in pairs[examples].tolist()
            ]
    return Groups(keys, (numbers, len(keys)))


def number_labels(
    column: Any, label: str, first: tuple[str, int], nan_policy: NanPolicy
) -> tuple[NDArray[np.uint32], list[Any]]:
    """Each row's place among the column's sorted labels, and those labels."""
    codes, labels = _sorted_codes(column, label)
    if len(codes) != first[1]:
        raise fault("length", label, len(codes), first[1], first=first[0])
    if nan_policy == "raise" and labels and labels[-1] is None:
        missing = np.flatnonzero(codes == len(labels) - 1)
        raise fault("missing", label, int(missing[0]), len(missing))
    return codes, labels


def _sorted_codes(column: Any, label: str) -> tuple[NDArray[np.uint32], list[Any]]:
    if (plain := _plain_numbers(column)) is not None:
        numbers, examples = _core.number_values(to_numbers(plain, label)[0])
        return numbers, plain.take(examples).tolist()
    if isinstance(column, str):
        raise ValueError(f"{label} must be a label for each row, not the text {column!r}")
    floats = _core.plain_floats(column) if type(column) is list else None
    if floats is not None and floats.ndim == 1 and not _has_nan(floats):
        numbers, examples = _core.number_values(floats)
        return numbers, [column[row] for row in examples.tolist()]
    try:
        codes, labels = _codes(column)
        labels = [None if is_missing(each) else each for each in labels]
        present = set(labels) - {None}
    except TypeError, NotImplementedError:  # The second is Arrow's, for a column of lists.
        raise ValueError(f"{label} must be one column of labels, such as text or numbers") from None
    try:
        ordered = sorted(present)
    except TypeError:
        ordered = sorted(present, key=lambda each: (type(each).__name__, str(each)))
    ordered += [None] * (None in labels)
    places = {each: place for place, each in enumerate(ordered)}
    return np.array([places[each] for each in labels], dtype=np.uint32)[codes], ordered


def _plain_numbers(column: Any) -> NDArray[Any] | None:
    """If the labels are an array of numbers, and none is missing."""
    kind = "" if type(column) is np.ndarray else kind_of(column)
    if kind == "pandas series":
        column = unwrapped(column)
    elif kind == "polars series" and column.dtype.is_integer() and not column.null_count():
        column = to_array(column, "")
    is_plain = is_numeric(column) and column.ndim == 1
    return column if is_plain and not (column.dtype.kind == "f" and _has_nan(column)) else None


def _has_nan(floats: NDArray[Any]) -> bool:
    return bool(np.count_nonzero(np.isnan(floats)))


def _codes(column: Any) -> tuple[NDArray[Any], list[Any]]:
    """Each row's index into a list of the labels in use, found by the column's own library."""
    kind = kind_of(column)
    if kind == "pandas series":
        codes, labels = column.factorize(use_na_sentinel=False)
        return codes, labels.tolist()
    if kind == "polars series" and len(column) <= _SHORT:
        column = column.to_list()
    elif kind == "polars series":
        column = column.alias("")  # polars would read some names as patterns.
        labels = column.unique()
        numbers = range(len(labels))
        return column.replace_strict(labels, numbers).to_numpy().astype(np.int64), labels.to_list()
    if kind == "arrow array":
        import pyarrow.compute  # noqa: PLC0415 (the user's table has loaded pyarrow already)

        plain = column.cast(getattr(column.type, "value_type", column.type))
        labels = plain.unique()
        return np.asarray(pyarrow.compute.index_in(plain, labels)), labels.to_pylist()
    if type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind == "f":
        labels, codes = np.unique(column, return_inverse=True)
        return codes, labels.tolist()
    seen: dict[Any, int] = {}
    items = column.tolist() if isinstance(column, np.ndarray) else column
    return np.array([seen.setdefault(item, len(seen)) for item in items], np.int64), list(seen)
