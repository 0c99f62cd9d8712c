"""Numbers the groups that columns of labels make."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.alignment import check_alignment, row_indexes
from fidcore._input.columns import Columns, as_column
from fidcore._input.errors import fault
from fidcore._input.frames import ColumnFinder, as_known, kind_of
from fidcore._input.numbers import from_any, is_missing, plain_arrow, to_array
from fidcore._types import NanPolicy, Values


class Groups(NamedTuple):
    numbers: NDArray[np.uint32]
    """For each row, the position of its group in `labels`."""
    labels: Sequence[Any]
    """The groups' labels in sorted order. A missing label is None, and comes last."""


def as_groups(
    column: Values, label: str, nan_policy: NanPolicy, first: Columns, *others: Columns | None
) -> Groups:
    """Numbers a label for each row of `first`, aligned with that and with `others`."""
    check_alignment(first, *others, also=row_indexes(column, label))
    numbers, labels = groups = number_labels(column, label)
    first.check_rows(len(numbers), label)
    if nan_policy == "raise" and labels and labels[-1] is None:
        missing = np.flatnonzero(numbers == len(labels) - 1)
        raise fault("missing", column=label, row=int(missing[0]), count=len(missing))
    return groups


def groups_of_columns(
    finder: ColumnFinder,
    names: Sequence[Hashable],
    argument: str,
    nan_policy: NanPolicy,
    *columns: Columns,
) -> list[Groups]:
    """Numbers the labels in each of the named columns, which must be aligned with `columns`."""
    return [
        as_groups(finder.column(name, argument), f"column {name!r}", nan_policy, *columns)
        for name in names
    ]


def combine(groupings: Sequence[Groups]) -> Groups:
    """Groups rows by several columns at once. Each label is a tuple with an entry for each."""
    numbers, keys = groupings[0].numbers, list(zip(groupings[0].labels))
    for codes, labels in groupings[1:]:
        numbers, pairs = number_labels(numbers.astype(np.int64) * len(labels) + codes, "by")
        keys = [(*keys[pair // len(labels)], labels[pair % len(labels)]) for pair in pairs]
    return Groups(numbers, keys)


def rows_by_group(numbers: NDArray[Any]) -> list[NDArray[np.intp]]:
    """Returns the rows of each group, given each row's group."""
    ends = np.bincount(numbers).cumsum()
    return np.split(np.argsort(numbers, kind="stable"), ends)[:-1]


def number_labels(column: Values, label: str) -> Groups:
    if isinstance(column, str):
        raise ValueError(f"{label} must be a label for each row, not the text {column!r}")
    if isinstance(column, set | frozenset):
        raise ValueError(f"{label} must be a label for each row, and a set has no order")
    column = column.to_numpy() if kind_of(column) == "xarray" else as_known(column)
    # The items of a tensor are tensors too, and torch's are equal only to themselves.
    if kind_of(column[0] if type(column) is list and column else column) == "tensor":
        column = from_any(column, label)
    if (plain := _plain_numbers(column)) is not None:
        found = _core.number_values(as_column(plain, label))
        if type(column) is list:
            return Groups(found["numbers"], [column[row] for row in found["examples"].tolist()])
        return Groups(found["numbers"], plain[found["examples"]].tolist())
    try:
        codes, labels = _factorize(column)
        labels = [None if is_missing(each) else each for each in labels]
        present = set(labels) - {None}
    except TypeError, NotImplementedError:  # Arrow raises the second for a column of lists.
        raise ValueError(f"{label} must be one column of labels, such as text or numbers") from None
    try:
        ordered = sorted(present)
    except TypeError:
        ordered = sorted(present, key=lambda each: (type(each).__name__, str(each)))
    ordered += [None] * (None in labels)
    positions = {each: position for position, each in enumerate(ordered)}
    return Groups(np.array([positions[each] for each in labels], np.uint32)[codes], ordered)


def _plain_numbers(column: Values) -> NDArray[Any] | None:
    """Returns labels that are all numbers as an array, which the core numbers fastest."""
    match kind_of(column):
        case "pandas series" if isinstance(column.dtype, np.dtype):
            column = column.to_numpy()
        case "polars series" if column.dtype.is_integer():
            column = to_array(column, "")
        case "" if type(column) is list:
            column = _core.floats_of_list(column)
    is_plain = type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "biuf"
    return column if is_plain and not np.isnan(column).any() else None


def _factorize(column: Values) -> tuple[NDArray[Any], list[Any]]:
    """Returns each row's position in a list of the labels in use, and that list, in any order."""
    match kind_of(column):
        case "pandas series":
            codes, labels = column.factorize(use_na_sentinel=False)
            return codes, labels.tolist()
        case "polars series" if column.dtype == str:
            import polars as pl  # noqa: PLC0415 (the user's table has loaded polars already)

            # Categories of its own hash the text once, and leave the user's categories alone.
            ids = column.cast(pl.Categorical(pl.Categories.random())).to_physical().cast(pl.Int64)
            found = _core.number_values(as_column(ids.fill_null(-1), "labels"))
            return found["numbers"], column.gather(found["examples"]).to_list()
        case "polars series":
            column = column.alias("")  # polars would read some names as patterns.
            labels = column.unique()
            codes = column.replace_strict(labels, range(len(labels)))
            return codes.to_numpy().astype(np.int64), _kept_apart(labels.to_list(), labels)
        case "arrow array":
            import pyarrow.compute  # noqa: PLC0415 (the user's table has loaded pyarrow already)

            plain = plain_arrow(column)
            labels = plain.unique()
            return np.asarray(pyarrow.compute.index_in(plain, labels)), _kept_apart(
                labels.to_pylist(), labels
            )
    seen: dict[Any, int] = {}
    items = column.tolist() if isinstance(column, np.ndarray) else column
    return np.array([seen.setdefault(item, len(seen)) for item in items], np.int64), list(seen)


def _kept_apart(labels: list[Any], source: Any) -> list[Any]:
    """Python's times stop at microseconds, so finer ones become NumPy's if they would merge."""
    if len(set(labels)) == len(labels) or not any(hasattr(each, "resolution") for each in labels):
        return labels
    whole = (
        source.cast("int64").to_pylist()
        if kind_of(source) == "arrow array"
        else source.to_physical()
    )
    unit = np.datetime64 if any(hasattr(each, "year") for each in labels) else np.timedelta64
    return [None if each is None else unit(each, "ns") for each in whole]
