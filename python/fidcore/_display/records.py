"""Makes results frozen, comparable and convertible to plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from fidcore._input.numbers import is_missing


@dataclass(frozen=True, eq=False, repr=False)
class ArrayRecord:
    """A result with arrays among its fields. It makes them read-only."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if type(value) is np.ndarray:
                value.setflags(write=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._fields().values())

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        names = [field.name for field in fields(self) if field.compare]
        return all(same(getattr(self, name), getattr(other, name)) for name in names)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields by name, with lists in place of arrays."""
        return {name: _plain(value) for name, value in self._fields().items()}

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


class ScalarRecord:
    """A hashable dataclass of plain values, which equals its copy even if some are NaN."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]]

    def to_dict(self) -> dict[str, Any]:
        """Return the fields by name."""
        return {name: getattr(self, name) for name in self.__match_args__}

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    @classmethod
    def _from_lists(cls, lists: Mapping[str, Any]) -> tuple[Self, ...]:
        """Makes many records from a list of values for each field, as the core returns them."""
        make: Any = cls
        return tuple(map(make, *[lists[name] for name in cls.__match_args__], strict=True))

    def _key(self) -> tuple[Any, ...]:
        return tuple(None if is_missing(each) else each for each in self.to_dict().values())


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return value.to_dict() if isinstance(value, ArrayRecord | ScalarRecord) else value


def same(first: Any, second: Any) -> bool:
    """Compares values deeply, and takes NaN as equal to itself."""
    if isinstance(first, np.ndarray | float) and isinstance(second, np.ndarray | float):
        return np.array_equal(first, second, equal_nan=True)
    if isinstance(first, dict) and isinstance(second, dict):
        return same(tuple(first.items()), tuple(second.items()))
    if isinstance(first, tuple | list) and type(first) is type(second):
        return len(first) == len(second) and all(map(same, first, second, strict=True))
    return type(first) is type(second) and bool(first == second)
