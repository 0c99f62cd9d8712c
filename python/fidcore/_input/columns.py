"""Turns an argument into `Columns`, the one form in which the core reads numbers."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._input.alignment import RowIndex, check_alignment, row_indexes
from fidcore._input.errors import check_limit, fault
from fidcore._input.frames import (
    ColumnFinder,
    as_known,
    column_names,
    frame_as_array,
    kind_of,
    without_stored_index,
)
from fidcore._input.numbers import as_native, native_ndim, to_array, to_numbers
from fidcore._types import Table, Values

MAX_COLUMNS = 1_000_000


@dataclass(slots=True, eq=False)
class Columns:
    """The columns of one argument, and what messages need to know about them."""

    arrays: list[NDArray[Any]] | NDArray[Any]
    """An array of 64-bit numbers for each column, as `to_numbers` gives it. The transpose of a
    2-D array serves too. A missing value is NaN among floats, and masked among integers."""
    argument: str
    is_single: bool = False
    """Whether the user passed one column, and so expects one result rather than a list."""
    names: Sequence[Hashable] = ()
    """The columns' names, if they came from a table."""
    indexes: Sequence[RowIndex] = ()
    own_labels: Sequence[str] = ()

    @property
    def width(self) -> int:
        return len(self.arrays)

    @property
    def rows(self) -> int:
        return len(self.arrays[0])

    @property
    def keys(self) -> Sequence[Hashable]:
        """The columns' names, or their positions if they have none."""
        return self.names or range(self.width)

    @property
    def labels(self) -> Sequence[str]:
        """What messages call each column."""
        if self.is_single:
            return [self.argument]
        return self.own_labels or [f"{self.argument} column {key!r}" for key in self.keys]

    def floats(self, position: int = 0) -> NDArray[np.float64]:
        """Copies one column as floats, with NaN for missing values."""
        floats: Any = self.arrays[position].astype(np.float64)
        return np.asarray(floats if type(floats) is np.ndarray else floats.filled(np.nan))

    def missing(self, position: int = 0) -> NDArray[np.bool_]:
        array: Any = self.arrays[position]
        return np.asarray(np.isnan(array) if type(array) is np.ndarray else array.mask)

    def take(self, positions: Sequence[int]) -> Columns:
        """Picks some of the columns, without copying them."""
        labels, names = self.labels, self.names and [self.names[at] for at in positions]
        arrays, own_labels = [self.arrays[at] for at in positions], [labels[at] for at in positions]
        return Columns(arrays, self.argument, False, names, self.indexes, own_labels)

    def as_finite_table(self) -> dict[Hashable, NDArray[Any]]:
        """Returns the columns by name, with NaN in place of any infinity."""
        return {
            key: np.where(is_infinite, np.nan, array)
            if array.dtype.kind == "f" and (is_infinite := np.isinf(array)).any()
            else array
            for key, array in zip(self.keys, self.arrays, strict=True)
        }

    def copy(self) -> Columns:
        """Returns columns that later changes to the user's arrays cannot reach."""
        return replace(self, arrays=[array.copy() for array in self.arrays])

    def check_rows(self, rows: int, label: str) -> None:
        """Raises if the column called `label`, which has `rows` rows, is not as long as these."""
        if rows != self.rows:
            raise fault("length", column=label, rows=rows, first=self.labels[0], expected=self.rows)

    def check_lengths(self, *others: Columns) -> None:
        """Raises unless these columns and all of `others` are equally long."""
        for columns in (self, *others):
            for array, label in zip(columns.arrays, columns.labels, strict=True):
                self.check_rows(len(array), label)


def as_columns(
    values: Values,
    argument: str,
    check_width: Callable[[int], object] | None = None,
    words: Collection[str] = (),
    *,
    by_order: bool = False,
) -> Columns:
    """Converts one column, a 2-D array or a table.

    `check_width` is called with the number of columns before any is copied, and may raise.
    `words` are those that mark a failure, as in `to_numbers`. `by_order` is as in `to_array`.
    """
    if (ndim := native_ndim(values)) == 1:
        return Columns([values], argument, True)
    if ndim == 2:
        _check_width(values.shape[1], argument, check_width)
        return Columns(values.T, argument)
    if (names := column_names(values := as_known(values))) is not None:
        names = without_stored_index(values, names)
        _check_width(len(names), argument, check_width)
        if native_ndim(whole := frame_as_array(values, names)) and whole is not None:
            return Columns(whole.T, argument, False, names, row_indexes(values, argument))
        return _find(
            ColumnFinder(values, names), names, argument, f"{argument} column", words, by_order
        )
    array, indexes = to_array(values, argument, by_order), row_indexes(values, argument)
    if array.ndim == 1:
        return Columns([to_numbers(array, argument, words)], argument, True, (), indexes)
    if array.ndim != 2:
        found = f"{array.ndim}-dimensional" if array.ndim else f"a single {type(values).__name__}"
        raise ValueError(f"{argument} must be a column or a table of numbers, not {found}")
    _check_width(array.shape[1], argument, check_width)
    columns = Columns(array.T, argument, indexes=indexes)
    if not native_ndim(array):
        columns.arrays = list(
            map(partial(to_numbers, words=words), array.T, columns.labels, strict=True)
        )
    return columns


def as_column(
    values: Values, argument: str, words: Collection[str] = (), *, by_order: bool = False
) -> Columns:
    if (array := as_native(values)) is not None:
        return Columns([array], argument, True, (), row_indexes(values, argument))
    return as_columns(values, argument, partial(_check_single, argument), words, by_order=by_order)


def _check_single(argument: str, count: int) -> None:
    if count > 1:
        raise ValueError(f"{argument} must be one column, not {count}")


def as_mask(values: Values, argument: str, target: Columns, *others: Columns) -> NDArray[np.bool_]:
    """Converts a True or False for each row of `target`, aligned with that and with `others`."""
    flags = to_array(values, argument) if kind_of(values).endswith("series") else values
    if type(flags) is not np.ndarray or flags.dtype != bool or flags.ndim != 1:
        numbers = as_column(values, argument).floats()
        if ((flags := numbers.astype(bool)) != numbers).any():
            raise ValueError(f"{argument} must be True or False for each row")
    check_alignment(target, *others, also=row_indexes(values, argument))
    target.check_rows(len(flags), argument)
    return np.ascontiguousarray(flags)


def find_columns(
    table: Table | ColumnFinder,
    names: Iterable[Hashable],
    argument: str,
    words: Collection[str] = (),
    *,
    by_order: bool = False,
) -> Columns:
    """Converts the columns of a table that have these names, which the user gave as `argument`."""
    return _find(ColumnFinder.of(table), list(names), argument, "column", words, by_order)


def _find(
    finder: ColumnFinder,
    names: list[Hashable],
    argument: str,
    prefix: str,
    words: Collection[str],
    by_order: bool,
) -> Columns:
    arrays, indexes, labels = [], [], [f"{prefix} {name!r}" for name in names]
    for name, label in zip(names, labels, strict=True):
        if (array := as_native(column := finder.column(name, argument))) is None:
            if (array := to_array(column, label, by_order)).ndim != 1:
                raise ValueError(f"{label} must be one column, not of shape {array.shape}")
            array = to_numbers(array, label, words)
        arrays.append(array)
        indexes += row_indexes(column, label)
    return Columns(arrays, argument, False, names, indexes, labels)


def _check_width(count: int, argument: str, check: Callable[[int], object] | None) -> None:
    if not count:
        raise ValueError(f"{argument} has no columns")
    if check:
        check(count)
    check_limit(argument, count, "columns", MAX_COLUMNS)
