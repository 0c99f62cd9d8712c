"""The reader, as users call it."""

from collections.abc import Iterable

import polars as pl

from fidcore._display.words import distinct
from fidcore._input.names import as_names, find_name, is_name, positions_matching
from fidcore.io._files import Files
from fidcore.io._table import Kind, Reader


def read_table(
    source: Files,
    columns: str | Iterable[str] | None = None,
    *,
    numbers: str | Iterable[str] = (),
    labels: str | Iterable[str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
) -> pl.DataFrame:
    """A CSV, TSV, Parquet, JSON Lines or Excel table, perhaps gzipped, as a polars frame.

    `source` is a path, a glob, an open file, `"-"` for standard input, or a list of those.
    `columns` has the names or globs of those to read, by default all. Case and spacing need not
    match, and a column that you name comes back with your spelling.

    A column becomes numbers unless it is mostly text or has leading zeros; `numbers` and `labels`
    name those that must be one or the other. Missing cells are null. Any other text among numbers
    is a `ValueError` that names the file, the row and the column.

    `decimal` is `"."` or `","`, for numbers that do not show which. `sheet` names a worksheet.

    >>> import io
    >>> text = "Sweep of 3 May\\n\\nID;Run Time\\n007;1,5\\n008;n/a\\n"
    >>> read_table(io.StringIO(text), ["id", "run_time"]).rows()
    [('007', 1.5), ('008', None)]
    """
    asked: dict[Kind, list[str]] = {
        "either": _names(columns, "columns"),
        "label": _names(labels, "labels"),
        "number": _names(numbers, "numbers"),
    }
    if columns is not None and not any(asked.values()):
        raise ValueError("columns names no column")
    if both := set(asked["label"]) & set(asked["number"]):
        raise ValueError(f"numbers and labels both name {min(both)!r}")
    reader = Reader(source, [name for names in asked.values() for name in names], sheet)
    header = reader.header
    kinds: dict[int, Kind] = dict.fromkeys(range(len(header)) if columns is None else (), "either")
    names = [name or f"column {at + 1}" for at, name in enumerate(header)]
    with reader.naming():
        for kind, patterns in asked.items():
            for pattern in patterns:
                kinds |= dict.fromkeys(positions_matching(pattern, header), kind)
                if is_name(pattern, header):
                    names[find_name(pattern, header)] = pattern
    cells = reader.read(kinds, decimal=decimal).cells
    # A separator at the end of each line makes no column.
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
