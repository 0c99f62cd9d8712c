"""One open table, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Literal

import polars as pl

from fidcore.io._cells import holds_labels

# Other columns are named by position, since polars would read some of users' names as patterns.
ROW = "row"

# When the text of a column is not needed: never, if all its cells are numbers as programs write
# them, or only if none of those has leading zeros either.
type Plain = Literal["never", "numbers", "unpadded"]


class Source(ABC):
    header: list[str]
    is_european = False
    """Whether a decimal comma is likely."""
    is_typed_by_hand = True
    """Whether labels may have stray spaces, and the table a row of totals."""

    @abstractmethod
    def cells(
        self, positions: Sequence[int], numeric: Collection[int], plain: Plain
    ) -> pl.DataFrame:
        """`ROW`, with each row's number in the file, and these columns, without empty rows.

        Those in `numeric` are wanted as numbers, but may still come as text.
        """


class Parquet(Source):
    is_typed_by_hand = False

    def __init__(self, data: Path | bytes) -> None:
        self._scan = pl.scan_parquet(data, glob=False, hive_partitioning=False)
        self.header, self._first_row = self._scan.collect_schema().names(), 1

    def count(self) -> int:
        return int(self._scan.select(pl.len()).collect().item())

    def keep(self, rows: range) -> None:
        self._scan, self._first_row = self._scan.slice(rows.start, len(rows)), 1 + rows.start

    def cells(
        self, positions: Sequence[int], numeric: Collection[int], plain: Plain
    ) -> pl.DataFrame:
        chosen = self._scan.select(pl.nth(at).alias(str(at)) for at in positions)
        return chosen.with_row_index(ROW, offset=self._first_row).collect()


class CellGrid(Source):
    """Rows of Python values by their numbers, in which any cell may be a number or text."""

    def __init__(self, header: list[str], rows: dict[int, Sequence[Any]]) -> None:
        self.header = header
        self._rows = {at: row for at, row in rows.items() if any(map(as_text, row))}

    def cells(
        self, positions: Sequence[int], numeric: Collection[int], plain: Plain
    ) -> pl.DataFrame:
        columns = [pl.Series(ROW, list(self._rows), pl.UInt32)]
        for at in positions:
            values = [row[at] if at < len(row) else None for row in self._rows.values()]
            cells = pl.Series(str(at), list(map(as_text, values)), pl.String)
            if at in numeric and not holds_labels(cells):
                cells = pl.Series(str(at), list(map(_without_mark, values)), pl.String)
            columns.append(cells)
        return pl.DataFrame(columns)


def as_text(value: object) -> str | None:
    """None for an empty cell."""
    if type(value) is float and value.is_integer() and abs(value) <= 2**53:
        value = int(value)
    return None if value is None else str(value).strip() or None


def _without_mark(value: object) -> str | None:
    """A stored 1.234 becomes 1234e-3, which no decimal mark of the text around it can bend."""
    text = as_text(value)
    if text and type(value) is float and "." in text:
        mantissa, _, exponent = text.partition("e")
        whole, fraction = mantissa.split(".")
        return f"{int(whole + fraction)}e{int(exponent or 0) - len(fraction)}"
    return text
