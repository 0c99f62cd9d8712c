"""Where `evaluate_fit` gets its columns from: a table in memory, or the command's files."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._input.columns import find_columns
from fidcore._input.frames import ColumnFinder
from fidcore._input.numbers import is_text
from fidcore._types import Table

# A "guess" is read as numbers unless it is mostly text.
type Role = Literal["number", "guess", "label"]


class Loaded(NamedTuple):
    table: dict[str, Any]
    text: set[str]
    """The names of the guessed columns that turned out to be text."""
    rows: NDArray[Any]
    """What to call each row."""


class ColumnSource(ABC):
    header: list[str]
    """The names of the columns, with "" for one that has no name."""
    row_numbering: str
    """What the numbers in `Loaded.rows` are, in words."""

    @abstractmethod
    def load(self, roles: Mapping[str, Role]) -> Loaded: ...

    def naming_file(self) -> AbstractContextManager[None]:
        """Returns a context that says where the columns come from in any `ValueError`."""
        return nullcontext()


class MemorySource(ColumnSource):
    row_numbering = "position in the table"

    def __init__(self, table: Table) -> None:
        self._finder = ColumnFinder(table)
        self.header = [name if isinstance(name, str) else "" for name in self._finder.names]

    def load(self, roles: Mapping[str, Role]) -> Loaded:
        table = {name: self._finder.column(name, "table") for name in roles}
        text = {name for name, role in roles.items() if role == "guess" and is_text(table[name])}
        numbers = [name for name, role in roles.items() if role == "number"]
        return Loaded(table, text, np.arange(find_columns(table, numbers[-1:], "table").rows))
