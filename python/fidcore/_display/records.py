"""What results share: how they freeze, compare and convert."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from fidcore._input.numbers import is_missing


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
        return all(map(_same, self._fields().values(), other._fields().values(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        """The fields, with lists for arrays."""
        return {name: _plain(value) for name, value in self._fields().items()}

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


class Figures:
    """Lets a dataclass of plain values equal its copy, though some of them are NaN."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]]

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__match_args__}

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Any, ...]:
        return tuple(None if is_missing(each) else each for each in self.to_dict().values())


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return value.to_dict() if isinstance(value, ArrayRecord | Figures) else value


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray | float) and isinstance(second, np.ndarray | float):
        return np.array_equal(first, second, equal_nan=True)
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(_same, first, second, strict=True))
    return type(first) is type(second) and bool(first == second)
