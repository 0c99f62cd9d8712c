"""Guards against labelled inputs whose rows do not match.

Rows pair up by position, whereas users of pandas and xarray expect them to pair up by label.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from fidcore._input.frames import kind_of
from fidcore._types import Values

if TYPE_CHECKING:
    from fidcore._input.columns import Columns


class RowIndex(NamedTuple):
    owner: str
    """What messages call the column or frame that the index came with."""
    labels: Any


def row_indexes(values: Values, owner: str) -> list[RowIndex]:
    """Returns the labels of the rows as a pandas index, or nothing if they have none."""
    match kind_of(values):
        case "pandas series" | "pandas frame":
            return [RowIndex(owner, values.index)]
        case "xarray" if values.dims and values.dims[0] in values.indexes:
            return [RowIndex(owner, values.indexes[values.dims[0]])]
    return []


def check_alignment(*arguments: Columns | None, also: Sequence[RowIndex] = ()) -> None:
    """Raises if two inputs of one length label their rows differently."""
    indexes: list[RowIndex] = []
    for columns in arguments:
        if columns is not None and columns.indexes:
            indexes += columns.indexes
    if not indexes and not also:
        return
    first, *others = *indexes, *also
    for index in others:
        if index.labels is first.labels:
            continue
        # Unequal lengths get their own message later.
        if len(index.labels) == len(first.labels) and not _are_equal(index.labels, first.labels):
            raise ValueError(
                f"{first.owner} and {index.owner} have {_difference(first.labels, index.labels)}; "
                "align them with .align() or .reindex(), or pass .to_numpy() to pair by position"
            )


def _are_equal(index: Any, other: Any) -> bool:
    """Compares two indexes level by named level. pandas alone would miss a transposed grid."""
    is_swapped = (
        index.nlevels > 1 and index.names != other.names and {*index.names} == {*other.names}
    )
    return bool(index.equals(other.reorder_levels(index.names) if is_swapped else other))


def _difference(index: Any, other: Any) -> str:
    if index.nlevels == other.nlevels and index.isin(other).all() and other.isin(index).all():
        return "the same index labels in a different order"
    return "different index labels"
