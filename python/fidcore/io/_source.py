"""A common interface to the table in one file, whatever the file's format."""

import io
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO, Any

import polars as pl

from fidcore.io._cells import holds_labels

# The column of row numbers. The other columns are named by their positions in the header, because
# polars would take some users' names for regular expressions.
ROW = "row"

# A file's bytes, or its path if it can be read from disk as often as needed.
type Content = Path | bytes


def open_content(content: Content) -> IO[bytes]:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def read_content(content: Content, size: int = -1) -> bytes:
    with open_content(content) as file:
        return file.read(size)


class Source(ABC):
    header: list[str]
    expects_decimal_comma = False
    may_be_hand_edited = True
    """Whether to allow for stray spaces around labels, and to look for a row of totals."""

    @abstractmethod
    def cells(self, positions: Sequence[int], numeric: Collection[int]) -> pl.DataFrame:
        """Returns `ROW` and the columns at `positions`, without the file's empty rows.

        The caller expects numbers in the `numeric` columns, but must accept them as text too.
        """


class Parquet(Source):
    may_be_hand_edited = False

    def __init__(self, content: Content) -> None:
        self._scan = pl.scan_parquet(content, glob=False, hive_partitioning=False)
        self.header, self._first_row = self._scan.collect_schema().names(), 1

    def count(self) -> int:
        return int(self._scan.select(pl.len()).collect().item())

    def keep(self, rows: range) -> None:
        self._scan, self._first_row = self._scan.slice(rows.start, len(rows)), 1 + rows.start

    def cells(self, positions: Sequence[int], numeric: Collection[int]) -> pl.DataFrame:
        chosen = self._scan.select(pl.nth(at).alias(str(at)) for at in positions)
        return chosen.with_row_index(ROW, offset=self._first_row).collect()


class CellGrid(Source):
    """Rows of Python values, keyed by row number. A column may mix numbers and text."""

    def __init__(
        self, header: list[str], rows: dict[int, Sequence[Any]], *, editable: bool
    ) -> None:
        self.header, self.may_be_hand_edited = header, editable
        self._rows = {at: row for at, row in rows.items() if any(map(as_text, row))}

    def cells(self, positions: Sequence[int], numeric: Collection[int]) -> pl.DataFrame:
        columns = [pl.Series(ROW, list(self._rows), pl.UInt32)]
        for at in positions:
            values = [row[at] if at < len(row) else None for row in self._rows.values()]
            cells = pl.Series(str(at), list(map(as_text, values)), pl.String)
            if at in numeric and not holds_labels(cells):
                cells = pl.Series(str(at), list(map(_without_point, values)), pl.String)
            columns.append(cells)
        return pl.DataFrame(columns)


def as_text(value: object) -> str | None:
    """Returns a cell's value as text, or None if the cell is empty."""
    if type(value) is float and value.is_integer() and abs(value) <= 2**53:
        value = int(value)
    return None if value is None else str(value).strip() or None


def _without_point(value: object) -> str | None:
    """Writes the float 1.234 as 1234e-3, which reads the same under either decimal mark."""
    text = as_text(value)
    if text and type(value) is float and "." in text:
        mantissa, _, exponent = text.partition("e")
        whole, fraction = mantissa.split(".")
        return f"{int(whole + fraction)}e{int(exponent or 0) - len(fraction)}"
    return text
