"""The one reader of tables: CSV and its relatives, and Parquet."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fidcore.io._cells import CellError, as_labels, as_numbers
from fidcore.io._header import position_of
from fidcore.io._text import ROW, read_text


@dataclass(frozen=True)
class Table:
    columns: dict[str, pl.Series]
    """The columns asked for, by the names given. Each series is named as it is in `cells`."""
    header: list[str]
    cells: pl.DataFrame
    """The file's columns as it has them, named by position, and each row's number under `ROW`."""


def read_table(
    path: Path,
    *,
    numeric: Sequence[str],
    labels: Sequence[str] = (),
    finite: Sequence[str] = (),
    decimal: str | None = None,
    whole: bool = False,
) -> Table:
    """Reads the `numeric` and `labels` columns, or with `whole` all of them.

    Of the numeric ones, those in `finite` may hold no infinity. Any fault is a `ValueError` that
    names the file.
    """
    wanted = list(dict.fromkeys([*numeric, *labels]))
    with naming(path):
        source = Source.open(path, wanted)
        cells = source.cells(
            None if whole else [position_of(name, source.header) for name in wanted]
        )
        return source.convert(cells, numeric, labels, finite, decimal)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong with a file into a `ValueError` that names it."""
    try:
        yield
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}") from None
    except (ValueError, csv.Error, pl.exceptions.PolarsError) as error:
        raise ValueError(f"{path}: {str(error).splitlines()[0]}") from None


@dataclass(frozen=True)
class Source:
    """A file whose header is known, for a caller that chooses columns by it."""

    header: list[str]
    rows: pl.LazyFrame
    """Columns are named by position, since polars would read some of users' names as patterns."""
    separator: str | None
    """None for Parquet."""

    @staticmethod
    def open(path: Path, wanted: Sequence[str]) -> "Source":
        """`wanted` are names by which to know the header."""
        with path.open("rb") as file:
            if file.peek(4)[:4] != b"PAR1":
                (names, separator, _), rows = read_text(file.read(), wanted)
                return Source(names, rows.lazy(), separator)
        scan = pl.scan_parquet(path.absolute(), glob=False)
        names = scan.collect_schema().names()
        by_position = scan.select(pl.nth(at).alias(str(at)) for at in range(len(names)))
        return Source(names, by_position.with_row_index(ROW, offset=1), None)

    def cells(self, positions: Sequence[int] | None) -> pl.DataFrame:
        """`ROW` and the columns at `positions`, or all of them."""
        chosen = range(len(self.header)) if positions is None else dict.fromkeys(positions)
        cells = self.rows.select(ROW, *map(str, chosen)).collect()
        if cells.is_empty():
            raise ValueError("it has no rows under its header")
        return cells

    def convert(
        self,
        cells: pl.DataFrame,
        numeric: Sequence[str],
        labels: Sequence[str],
        finite: Sequence[str],
        decimal: str | None,
    ) -> Table:
        found = {name: cells[str(position_of(name, self.header))] for name in (*numeric, *labels)}
        try:
            text = {name: found[name] for name in numeric if found[name].dtype == pl.String}
            numbers = as_numbers(list(text.values()), decimal, european=self.separator == ";")
            found.update(zip(text, numbers, strict=True))
            for name in finite:
                if found[name].dtype.is_float() and (infinite := found[name].is_infinite()).any():
                    fault = "is infinite, which no objective, feature or target may be"
                    raise CellError(found[name], infinite.arg_true()[0], fault)
        except CellError as error:
            place = f"row {cells[ROW][error.index]}, column {self.header[int(error.column)]!r}"
            raise ValueError(f"{place}: {error}") from None
        if self.separator:
            found |= {name: as_labels(found[name]) for name in labels if name not in numeric}
        return Table(found, self.header, cells)
