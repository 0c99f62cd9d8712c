"""Passes a file's own rows on to the output."""

import io
from argparse import Namespace
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray

from fidcore._display.text import Block, TextTable, render
from fidcore._display.words import distinct
from fidcore._files import replace_file
from fidcore.cli._output import Outcome
from fidcore.io._files import naming_file
from fidcore.io._source import ROW
from fidcore.io._table import FileTable
from fidcore.io._writing import encode_table

_STYLES = {
    ".csv": "csv",
    ".json": "json",
    ".md": "markdown",
    ".parquet": "parquet",
    ".tex": "latex",
}
_UNWRITTEN = ".gz", ".jsonl", ".tsv", ".xls", ".xlsx"
_WIDEST_TABLE = 10
# This matches text that loses nothing as a number, which 007 and 1.10 would.
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]*[1-9]|\.0)?$"


def typed(
    table: FileTable, asked: Iterable[pl.Series], style: str, kept: NDArray[np.bool_] | None = None
) -> pl.DataFrame:
    """Returns the `kept` rows, with the row numbers and every column.

    The columns that were `asked` for already have their types. Others become numbers if that loses
    nothing, except in CSV, which has no types and so keeps their spelling.
    """
    read = {column.name for column in (table.cells if style == "csv" else asked)}
    rows, *every = (
        each if kept is None else each.filter(kept) for each in (table.rows, *table.cells)
    )
    columns = (cells if cells.name in read else _as_numbers(cells) for cells in every)
    return whole_if_possible(pl.DataFrame([rows, *columns]))


def as_written(
    table: FileTable, written: pl.DataFrame, asked: Iterable[pl.Series], style: str
) -> pl.DataFrame:
    """Like `typed`, but keeps the cells that are no number, such as `n/a` or a word for failure."""
    if style == "csv":
        return pl.DataFrame([table.rows, *written])
    rows = typed(table, asked, style)
    for text in written.select(cs.string()):
        if (column := rows[text.name]).dtype != pl.String:
            is_word = ~column.cast(pl.Float64).is_finite().fill_null(False)
            if (is_word := is_word & (text.str.strip_chars() != "").fill_null(False)).any():
                numbers = column.cast(pl.String).str.strip_suffix(".0")
                rows = rows.with_columns(text.zip_with(is_word, numbers))
    return rows


def show_rows(
    style: Any,
    title: str,
    header: Sequence[str],
    rows: pl.DataFrame,
    needed: Collection[int],
    after: Sequence[Block] = (),
) -> Outcome:
    """For people, a wide table is cut short but keeps the columns at `needed`. `after` follows."""
    if style in ("csv", "json"):
        return Outcome(encode_table(style, header, rows.drop(ROW)), [title])
    shown, notes = list(range(len(header))), []
    if len(shown) > _WIDEST_TABLE:
        shown = sorted({0, 1, 2, *needed})
        notes.append(f"{len(shown)} of {len(header)} columns are shown; --format csv has them all")
    rows = rows.select(ROW, *map(str, shown))
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows.iter_rows()]
    left = [number for number, dtype in enumerate(rows.dtypes) if not dtype.is_numeric()]
    table = TextTable(title, ["row", *(header[at] for at in shown)], cells, left)
    return Outcome(render([table, *after], style), [*notes])


def output_style(options: Namespace, suffixes: Sequence[str]) -> str:
    """Returns the format of a table that `-o` may write, to a file with one of these suffixes."""
    suffix = options.output.suffix.lower() if options.output else ""
    if suffix in (*_STYLES, *_UNWRITTEN) and suffix not in suffixes:
        *others, last = suffixes
        raise ValueError(f"-o cannot write {suffix}; name a {', '.join(others)} or {last} file")
    return str(options.format or _STYLES.get(suffix, "csv"))


def deliver(
    options: Namespace,
    style: str,
    title: str,
    header: Sequence[str],
    rows: pl.DataFrame,
    separator: str = ",",
    *,
    needed: Collection[int] | None = None,
    after: Sequence[Block] = (),
) -> Outcome:
    """Writes the rows to the file of `-o`, or else returns them to be printed.

    `needed` and `after` are as in `show_rows`.
    """
    if style == "parquet":
        frame = rows.drop(ROW)
        frame.columns = distinct(header)
        frame.write_parquet(buffer := io.BytesIO())
        outcome = Outcome(buffer.getvalue(), [title])
    elif style == "csv":
        outcome = Outcome(encode_table(style, header, rows.drop(ROW), separator), [title])
    else:
        outcome = show_rows(style, title, header, rows, needed or range(min(6, len(header))), after)
    if not options.output:
        return outcome
    with naming_file(options.output):
        replace_file(options.output, outcome.encoded())
    return Outcome("", [*outcome.notes, f"wrote the table to {options.output}"])


def _as_numbers(cells: pl.Series) -> pl.Series:
    is_numeric = cells.dtype == pl.String and cells.str.contains(_PLAIN_NUMBER).all()
    return cells.cast(pl.Float64) if is_numeric else cells


def whole_if_possible(frame: pl.DataFrame) -> pl.DataFrame:
    floats = cs.float()
    flags = frame.select(((floats == floats.round()) & (floats.abs() < 2.0**53)).all())
    return frame.cast({each.name: pl.Int64 for each in flags if each.item()})
