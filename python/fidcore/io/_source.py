"""A common interface to the table in one file, whatever the file's format."""

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

import polars as pl
import polars.selectors as cs

from fidcore.io._cells import holds_labels

# The column of row numbers. The other columns are named by their positions in the header, because
# polars would take some users' names for regular expressions.
ROW = "row"
# Summaries are looked for by the text in a table's first columns. In a table with more rows than
# this, only the text of the rows at each end is read.
LABEL_COLUMNS = 8
MOST_LABELLED_ROWS = 30_000
END_ROWS = 200

# A file's bytes, or its path if it can be read from disk as often as needed.
type Content = Path | bytes

# How to convert a column. A "group" is a label that splits the table. "guess" gives numbers unless
# the column is mostly text. "guess_id" also keeps a column as text if it has leading zeros. A
# "passed_on" column goes to the output unconverted.
type Kind = Literal["number", "label", "group", "guess", "guess_id", "passed_on"]
NUMERIC_KINDS = ("number", "guess", "guess_id")


class Hints(NamedTuple):
    """What the user says about the files."""

    wanted: Sequence[str] = ()
    """Names or globs of columns, by which to recognise the header."""
    sheet: str | None = None
    decimal: str | None = None
    comment: str | None = None


def open_content(content: Content) -> IO[bytes]:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def read_content(content: Content, size: int = -1) -> bytes:
    with open_content(content) as file:
        return file.read(size)


class Source(ABC):
    header: list[str]
    expects_decimal_comma = False
    separator = ","
    """The separator to write this table back with."""
    may_be_hand_edited = True
    """Whether to allow for stray spaces around labels, and to trust a label such as Total."""

    @abstractmethod
    def cells(self, kinds: Mapping[int, Kind], *, needs_text: bool) -> pl.DataFrame:
        """Returns `ROW` and the columns at the keys of `kinds`, without empty rows and notes.

        The caller must accept numbers as text, and with `needs_text` it prefers them so.
        """

    @abstractmethod
    def labels(self, rows: pl.Series) -> pl.DataFrame:
        """Returns `ROW` and the text of the first columns, for the `rows` that `cells` gave."""


class Columnar(Source):
    """A file whose columns have types, such as Parquet."""

    may_be_hand_edited = False

    def __init__(self, scan: pl.LazyFrame) -> None:
        self._scan, self.header, self._first_row = scan, scan.collect_schema().names(), 1

    def count(self) -> int:
        return int(self._scan.select(pl.len()).collect().item())

    def keep(self, rows: range) -> None:
        self._scan, self._first_row = self._scan.slice(rows.start, len(rows)), 1 + rows.start

    def cells(self, kinds: Mapping[int, Kind], *, needs_text: bool) -> pl.DataFrame:
        chosen = self._scan.select(pl.nth(at).alias(str(at)) for at in kinds)
        return chosen.with_row_index(ROW, offset=self._first_row).collect()

    def labels(self, rows: pl.Series) -> pl.DataFrame:
        if len(rows) > MOST_LABELLED_ROWS:
            return rows.clear().to_frame()
        text = self._scan.select(cs.string()).select(
            cs.by_index(range(LABEL_COLUMNS), require_all=False)
        )
        found = (each.alias(str(at)) for at, each in enumerate(text.collect()))
        return pl.DataFrame([rows, *found])


class CellGrid(Source):
    """Rows of Python values, keyed by row number. A column may mix numbers and text."""

    def __init__(
        self, header: list[str], rows: dict[int, Sequence[Any]], *, editable: bool
    ) -> None:
        self.header, self.may_be_hand_edited = header, editable
        self._rows = {at: row for at, row in rows.items() if any(map(as_text, row))}

    def cells(self, kinds: Mapping[int, Kind], *, needs_text: bool) -> pl.DataFrame:
        columns = [pl.Series(ROW, list(self._rows), pl.UInt32)]
        for at, kind in kinds.items():
            values = [row[at] if at < len(row) else None for row in self._rows.values()]
            cells = pl.Series(str(at), list(map(as_text, values)), pl.String)
            if kind in NUMERIC_KINDS and not holds_labels(cells):
                cells = pl.Series(str(at), list(map(_without_point, values)), pl.String)
            columns.append(cells)
        return pl.DataFrame(columns)

    def labels(self, rows: pl.Series) -> pl.DataFrame:
        if len(rows) > MOST_LABELLED_ROWS:
            rows = pl.concat([rows.head(END_ROWS), rows.tail(END_ROWS)])
        first = range(min(LABEL_COLUMNS, len(self.header)))
        grid = CellGrid(self.header, {at: self._rows[at] for at in rows}, editable=False)
        return grid.cells(dict.fromkeys(first, "label"), needs_text=True)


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
