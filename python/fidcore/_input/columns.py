"""The one place that turns users' arguments into the columns that the core reads."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._core import MAX_ROWS
from fidcore._input.frames import (
    Finder,
    Index,
    as_names,
    column_names,
    kind_of,
    position_of,
    unwrapped,
)
from fidcore._input.numbers import Numbers, to_array, to_numbers
from fidcore._types import Maximize, Table, Values

MAX_OBJECTIVES = 256
MAX_COLUMNS = 1_000_000
_NATIVE = frozenset(np.dtype(kind) for kind in (np.float64, np.int64, np.uint64))


class Columns(tuple[Numbers, ...]):
    """Converted columns, with what messages and checks need to know of where they came from."""

    ndim: int
    labels: list[str]
    names: list[Hashable]
    indexes: Sequence[Index]


# An array that the core can read as it is stays as it is: small calls have no time for more.
type Coerced = NDArray[Any] | Columns


def as_column(values: Values, argument: str) -> Coerced:
    if type(values) is list:
        values = to_array(values, argument)
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype in _NATIVE:
        return values
    if kind_of(values) == "pandas series":
        return _from_series(values, argument)
    return as_columns(values, argument, partial(_check_one, argument))


def _check_one(argument: str, count: int) -> None:
    if count > 1:
        raise ValueError(f"{argument} must be one column, not {count}")


def as_mask(values: Values, argument: str, *beside: Coerced | None) -> NDArray[np.bool_]:
    """It must be aligned with the columns `beside` it."""
    flags = values
    if type(values) is not np.ndarray and kind_of(values).endswith("series"):
        flags = to_array(unwrapped(values), argument)
    if type(flags) is np.ndarray and flags.dtype == bool and flags.ndim == 1:
        check_alignment(*beside, index_of(values, argument))
        return np.ascontiguousarray(flags)
    column = as_column(values, argument)
    check_alignment(*beside, column)
    numbers = as_floats(column)
    if np.count_nonzero((flags := numbers.astype(bool)) != numbers):
        raise ValueError(f"{argument} must be True or False for each row")
    return np.asarray(flags)


def index_of(values: Values, label: str) -> Columns | None:
    """No numbers, only what `check_alignment` needs of a column."""
    if type(values) is np.ndarray or kind_of(values) != "pandas series":
        return None
    return bundle([], [], 1, (), [(label, values.index)])


def as_columns(
    values: Values, argument: str, check: Callable[[int], object] | None = None
) -> Coerced:
    """One column, or a 2-D array or a table of several.

    `check` may refuse their count, before anything is copied.
    """
    if type(values) is list:
        values = to_array(values, argument)
    if type(values) is np.ndarray and values.dtype in _NATIVE and 0 < values.size <= MAX_ROWS:
        if values.ndim == 1:
            return values
        if values.ndim == 2:
            _check_width(values.shape[1], argument, check)
            return values
    kind = kind_of(values)
    if kind == "pandas series":
        return _from_series(values, argument)
    if kind != "polars series" and (names := column_names(values)) is not None:
        _check_width(len(names), argument, check)
        if not names:
            raise ValueError(f"{argument} has no columns")
        return find_columns(Finder(values, names), names, argument, f"{argument} column")
    array = to_array(values, argument)
    if array.ndim == 1:
        numbers = _one_column(array, argument)
        return numbers[0] if numbers[1] is None else bundle([numbers], [argument], 1)
    if array.ndim != 2:
        found = f"{array.ndim}-dimensional" if array.ndim else f"a single {type(values).__name__}"
        raise ValueError(f"{argument} must be a column or a table of numbers, not {found}")
    if array.shape[1] == 0:
        raise ValueError(f"{argument} has no columns")
    _check_width(array.shape[1], argument, check)
    if type(array) is np.ndarray and array.dtype.kind in "biuf" and array.itemsize <= 8:
        return to_numbers(array, argument)[0]
    labels = labels_of(array, argument)
    return bundle([to_numbers(*pair) for pair in zip(array.T, labels, strict=True)], labels, 2)


def _check_width(count: int, argument: str, check: Callable[[int], object] | None) -> None:
    if check:
        check(count)
    if count > MAX_COLUMNS:
        raise ValueError(
            f"{argument} has {count:,} columns, more than the limit of {MAX_COLUMNS:,}"
        )


def from_table(table: Table, names: Sequence[Hashable], argument: str) -> Columns:
    return find_columns(Finder(table), names, argument)


def find_columns(
    finder: Finder, names: Sequence[Hashable], argument: str, prefix: str = "column"
) -> Columns:
    sources, labels, numbers = [], [], []
    for name in names:
        sources.append(source := finder.column(name, argument))
        labels.append(label := f"{prefix} {name!r}")
        numbers.append(_one_column(source, label))
    return bundle(numbers, labels, 2, names, finder.indexes(sources, labels) if names else ())


def as_objectives(points: Values, maximize: Maximize) -> tuple[Coerced, Sequence[int]]:
    """The columns of `points`, and the numbers of the maximised ones."""
    columns = as_columns(points, "points", check_objectives)
    if type(columns) is Columns:
        check_alignment(columns)
    return columns, () if maximize is False else maximized(
        maximize, width(columns), names_of(columns)
    )


def check_objectives(count: int) -> int:
    if count > MAX_OBJECTIVES:
        raise ValueError(
            f"{count} objectives are more than the limit of {MAX_OBJECTIVES}; "
            "each design must be a row, and each objective a column"
        )
    return count


def maximized(maximize: Maximize, count: int, names: Sequence[Hashable]) -> list[int]:
    """The numbers of the objectives that one bool, a bool for each, or their names pick out."""
    if type(maximize) is tuple and not maximize:
        return []
    if isinstance(maximize, bool | np.bool_):
        return list(range(count)) if maximize else []
    if kind_of(maximize) == "mapping":
        raise ValueError("maximize must be bools or the names to maximise, not a mapping")
    choices = as_names(maximize)
    if not choices or not all(isinstance(choice, bool | np.bool_) for choice in choices):
        if choices and not names:
            raise ValueError(f"maximize must be a bool for each objective, not {maximize!r}")
        return [position_of(name, names, "maximize", "objective") for name in choices]
    if len(choices) != count:
        raise ValueError(f"maximize has {len(choices)} entries for {count} objectives")
    return [number for number, chosen in enumerate(choices) if chosen]


def check_alignment(*arguments: Coerced | None) -> None:
    """Refuses pandas objects that hold the same rows in different orders."""
    seen: list[Index] = []
    for argument in arguments:
        if type(argument) is not Columns:
            continue
        for label, index in argument.indexes:
            for other_label, other in seen:
                if index is other or index.equals(other):
                    break
                if _same_labels(index, other):
                    raise ValueError(
                        f"{other_label} and {label} have the same index labels in a different "
                        "order; align them with .reindex(), or pass .to_numpy() to pair by position"
                    )
            else:
                seen.append((label, index))


def width(columns: Coerced) -> int:
    if isinstance(columns, Columns):
        return len(columns)
    return 1 if columns.ndim == 1 else int(columns.shape[1])


def length(columns: Coerced) -> int:
    return len(columns[0][0] if isinstance(columns, Columns) else columns)


def names_of(columns: Coerced) -> list[Hashable]:
    return columns.names if isinstance(columns, Columns) else []


def labels_of(columns: Coerced, argument: str) -> list[str]:
    """What messages call each column."""
    if isinstance(columns, Columns):
        return columns.labels
    if columns.ndim == 1:
        return [argument]
    return [f"{argument} column {number}" for number in range(width(columns))]


def as_floats(columns: Coerced, number: int = 0) -> NDArray[np.float64]:
    """A copy of one column, with NaN for missing values."""
    if not isinstance(columns, Columns):
        return (columns if columns.ndim == 1 else columns[:, number]).astype(np.float64)
    values, missing = columns[number]
    floats = values.astype(np.float64)
    if missing is not None:
        floats[missing] = np.nan
    return floats


def taken(columns: Coerced, numbers: Sequence[int]) -> Columns:
    """Some of the columns, with no copy."""
    names, labels = names_of(columns), labels_of(columns, "X")
    if isinstance(columns, Columns):
        chosen = [columns[at] for at in numbers]
    else:
        chosen = [(columns.reshape(len(columns), -1)[:, at], None) for at in numbers]
    return bundle(
        chosen, [labels[at] for at in numbers], 2, names and [names[at] for at in numbers]
    )


def copied(columns: Coerced, argument: str) -> Columns:
    """Columns that later changes to the user's arrays cannot reach."""
    if not isinstance(columns, Columns):
        arrays = [columns] if columns.ndim == 1 else columns.T
        return bundle([(array.copy(), None) for array in arrays], labels_of(columns, argument), 2)
    copy = Columns((array.copy(), None if mask is None else mask.copy()) for array, mask in columns)
    vars(copy).update(vars(columns))
    return copy


def _same_labels(index: Any, other: Any) -> bool:
    alike = len(index) == len(other) and index.nlevels == other.nlevels
    return bool(alike and index.isin(other).all() and other.isin(index).all())


def _from_series(series: Any, label: str) -> Columns:
    return bundle([_one_column(unwrapped(series), label)], [label], 1, (), [(label, series.index)])


def _one_column(values: Values, label: str) -> Numbers:
    is_ready = type(values) is np.ndarray and values.size <= MAX_ROWS
    array = values if is_ready else to_array(values, label)
    if array.ndim != 1:
        raise ValueError(f"{label} must be one column, not of shape {array.shape}")
    is_native = type(array) is np.ndarray and array.dtype in _NATIVE
    return (array, None) if is_native else to_numbers(array, label)


def bundle(
    numbers: Iterable[Numbers],
    labels: list[str],
    ndim: int,
    names: Sequence[Hashable] = (),
    indexes: Sequence[Index] = (),
) -> Columns:
    columns = Columns(numbers)
    columns.labels, columns.ndim, columns.names = labels, ndim, list(names)
    columns.indexes = indexes
    return columns
