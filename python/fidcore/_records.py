"""What results share: how they freeze, compare, convert and print."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any

import numpy as np

_SHOWN_ROWS = 20


@dataclass(frozen=True, eq=False, repr=False)
class ArrayRecord:
    """A result with arrays among its fields, which it makes read-only."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if type(value) is np.ndarray:
                value.setflags(write=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._fields().values())

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return all(map(_same, self._fields().values(), other._fields().values()))

    def to_dict(self) -> dict[str, Any]:
        """The fields, with lists for arrays."""
        return {name: _plain(value) for name, value in self._fields().items()}

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def as_text(header: Sequence[object], rows: Iterable[Sequence[object]], count: int) -> str:
    """The first of `count` rows, in aligned columns."""
    cells = [list(map(brief, row)) for row in (header, *islice(rows, _SHOWN_ROWS))]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in cells]
    if count > _SHOWN_ROWS:
        lines.append(f"... and {count - _SHOWN_ROWS} more rows")
    return "\n".join(lines)


def brief(value: object) -> str:
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else repr(text)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray | float) and isinstance(second, np.ndarray | float):
        return np.array_equal(first, second, equal_nan=True)
    return type(first) is type(second) and bool(first == second)
