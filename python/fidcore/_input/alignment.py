"""Guards against pandas objects whose rows are in different orders.

Rows pair up by position, whereas pandas users expect them to pair up by index label.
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
    """Returns the index of a pandas Series or frame, and nothing for other values."""
    is_pandas = kind_of(values) in ("pandas series", "pandas frame")
    return [RowIndex(owner, values.index)] if is_pandas else []


def check_alignment(*arguments: Columns | None, also: Sequence[RowIndex] = ()) -> None:
    """Raises if two pandas indexes hold the same labels in different orders."""
    indexes: list[RowIndex] = []
    for columns in arguments:
        if columns is not None and columns.indexes:
            indexes += columns.indexes
    if not indexes and not also:
        return
    distinct: list[RowIndex] = []
    for index in (*indexes, *also):
        if any(index.labels.equals(other.labels) for other in distinct):
            continue
        for other in distinct:
            if _same_labels(index.labels, other.labels):
                raise ValueError(
                    f"{other.owner} and {index.owner} have the same index labels in a different "
                    "order; align them with .reindex(), or pass .to_numpy() to pair by position"
                )
        distinct.append(index)


def _same_labels(index: Any, other: Any) -> bool:
    alike = len(index) == len(other) and index.nlevels == other.nlevels
    return bool(alike and index.isin(other).all() and other.isin(index).all())
