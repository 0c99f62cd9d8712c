"""The public function that reads tables."""

from collections.abc import Iterable

import polars as pl

from fidcore._display.words import distinct
from fidcore._input.failures import as_failure_rules
from fidcore._input.names import as_names, find_name, is_name, positions_matching
from fidcore.io._files import Files
from fidcore.io._source import Hints, Kind
from fidcore.io._table import TableReader


def read_table(
    source: Files,
    columns: str | Iterable[str] | None = None,
    *,
    numbers: str | Iterable[str] = (),
    labels: str | Iterable[str] = (),
    failed: str | Iterable[str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    comment: str | None = None,
) -> pl.DataFrame:
    r"""Reads a text, Parquet, Feather, NumPy, JSON or Excel table into a polars data frame.

    The format, compression, encoding, separator and header row are detected from the content. A
    column becomes numbers unless it is mostly text or has leading zeros, and booleans if it holds
    only true and false. Empty cells and markers such as `n/a` become null among numbers, and any
    other text there is an error. Columns of a Parquet, Feather or NumPy file keep their types
    unless `numbers` names them.

    Args:
        source: A path, a glob, an open file, `"-"` for standard input, or a list of those.
            Several files make one table, and their columns are matched by name.
        columns: The names or globs of the columns to read. By default, all are read. Case, spaces
            and underscores need not match, and a column that you name gets your spelling.
        numbers: The names or globs of columns that must be numbers. They are read even if
            `columns` leaves them out.
        labels: The names or globs of columns that hold labels, such as IDs. They are read even if
            `columns` leaves them out. Labels stay text unless all of them are plain integers.
        failed: Words among the numbers that mark a failed design, such as `"timeout"`. They
            become infinity, which functions take as a failure when you pass them the same words.
        decimal: The decimal mark, `"."` or `","`. It is needed only if the file's numbers are
            ambiguous, as `1,234` is.
        sheet: The name of the worksheet to read from an Excel workbook. By default, it is the one
            visible sheet that has the columns.
        comment: What the rows to skip start with, such as `"#"`, or `"none"` to keep rows that
            look like comments or summaries. It is needed only if an error asks for it.

    Returns:
        A data frame with a row for each design in the files.

    Raises:
        ValueError: If an argument is invalid, a file cannot be read, a column is not found, a
            number is invalid or ambiguous, or a row is malformed, cut short or a summary. The
            message names the file, and the row and column where they apply.
        RuntimeError: If this process was forked from one that had already read a table, because
            polars would hang.

    Examples:
        >>> read_table("examples/caches/caches.csv", ["Cycles", "l?_kib"]).columns
        ['Cycles', 'l1_kib', 'l2_kib']

        This file has a title, semicolons, a decimal comma and a missing value:

        >>> from io import StringIO
        >>> file = StringIO("Sweep of 3 May\n\nID;Run Time\n007;1,5\n008;n/a\n")
        >>> read_table(file, ["id", "run_time"]).rows()
        [('007', 1.5), ('008', None)]
    """
    asked: dict[Kind, list[str]] = {
        "guess_id": _names(columns, "columns"),
        "label": _names(labels, "labels"),
        "number": _names(numbers, "numbers"),
    }
    if columns is not None and not any(asked.values()):
        raise ValueError("columns names no column")
    if both := set(asked["label"]) & set(asked["number"]):
        raise ValueError(f"numbers and labels both name {min(both)!r}")
    failures = as_failure_rules(as_names(failed), None)
    wanted = [name for names in asked.values() for name in names]
    reader = TableReader(source, Hints(wanted, sheet, decimal, comment))
    header = reader.header
    kinds: dict[int, Kind] = {at: "guess_id" for at in range(len(header)) if columns is None}
    names = [name or f"column {at + 1}" for at, name in enumerate(header)]
    with reader.naming_file():
        for kind, patterns in asked.items():
            for pattern in patterns:
                kinds |= dict.fromkeys(positions_matching(pattern, header), kind)
                if is_name(pattern, header):
                    names[find_name(pattern, header)] = pattern
    cells = reader.read(kinds, failures=failures if failures.words else None).cells
    # A separator at the end of every line leaves an unnamed, empty column, which is dropped.
    kept = [at for at in kinds if header[at] or cells[str(at)].is_not_null().any()]
    found = (cells[str(at)] for at in kept)
    frame = pl.DataFrame([each.fill_nan(None) if each.dtype.is_float() else each for each in found])
    frame.columns = distinct([names[at] for at in kept])
    return frame


def _names(names: str | Iterable[str] | None, argument: str) -> list[str]:
    listed = as_names(names)
    if not all(isinstance(name, str) for name in listed):
        raise ValueError(f"{argument} must be names of columns, not {names!r}")
    return listed
