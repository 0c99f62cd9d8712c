"""Reads one sheet of an Excel workbook."""

import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl
import python_calamine as calamine

from fidcore._display.words import listed
from fidcore._input.names import position_of
from fidcore._input.options import option
from fidcore.io._header import HEADER_ROWS, Row, count_found, find_header, is_marked
from fidcore.io._lines import LINE, Form
from fidcore.io._source import ROW, CellGrid, Hints, as_text


class _Sheet(NamedTuple):
    name: str
    header: Row
    rows: list[list[Any]]


def read_workbook(content: bytes, hints: Hints) -> CellGrid:
    """Reads the named sheet, or else the one visible sheet that has the wanted columns."""
    wanted, sheet = hints.wanted, hints.sheet
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is None:
            shown = calamine.SheetVisibleEnum.Visible
            names = [each.name for each in book.sheets_metadata if each.visible == shown]
        else:
            position = position_of(sheet, book.sheet_names, option("sheet"), "sheet")
            names = [book.sheet_names[position]]
        sheets = [found for name in names if (found := _read_sheet(book, name, wanted))]
    except calamine.CalamineError as error:
        raise ValueError(f"it cannot be read as an Excel workbook ({error})") from None
    if not sheets:
        raise ValueError("it is empty")
    _, header, rows = _choose(sheets, wanted)
    numbered: dict[int, Sequence[Any]] = dict(enumerate(rows[header.line :], start=header.line + 1))
    lines = pl.LazyFrame({LINE: pl.Series(map(_as_line, numbered.values()), dtype=pl.String)})
    form = Form("\t", len(header.cells), hints.comment)
    heading = _as_line(header.cells)
    for row in form.skipped(lines.with_row_index(ROW, header.line + 1), heading, len(numbered)):
        del numbered[row]
    return CellGrid(header.cells, numbered, editable=True)


def _read_sheet(book: calamine.CalamineWorkbook, name: str, wanted: Sequence[str]) -> _Sheet | None:
    merged = None
    with suppress(calamine.MergedCellsNotSupported):
        merged = book.get_sheet_by_name(name, load_merged_cells=True)
    sheet = merged or book.get_sheet_by_name(name, load_merged_cells=False)
    rows: list[list[Any]] = [
        [cell.value if isinstance(cell, calamine.CellError) else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    top_rows = [[as_text(cell) or "" for cell in row] for row in rows[:HEADER_ROWS]]
    candidates = [
        Row(row, "", at, bool(is_marked(row[0])))
        for at, row in enumerate(top_rows, start=1)
        if any(row)
    ]
    if not candidates:
        return None
    header = find_header(candidates, wanted)
    # Group labels are often merged down a column, so each row gets the merged cell's value.
    for (top, left), (bottom, _) in (merged and merged.merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1] if top >= header.line else ():
            row[left : left + 1] = rows[top][left : left + 1]
    return _Sheet(name, header, rows)


def _choose(sheets: list[_Sheet], wanted: Sequence[str]) -> _Sheet:
    counts = [count_found(wanted, sheet.header.cells) for sheet in sheets]
    best = [sheet for sheet, count in zip(sheets, counts, strict=True) if count == max(counts)]
    if len(best) > 1 and max(counts) == len(set(wanted)):
        names = listed([repr(sheet.name) for sheet in best])
        raise ValueError(
            f"the sheets {names} are equally good matches; choose one with {option('sheet')}"
        )
    return best[0]


def _as_line(row: Sequence[Any]) -> str:
    """Spells a row as a line with tabs between its cells, so that rules for lines apply to it."""
    return "\t".join((as_text(cell) or "").replace("\t", " ").replace('"', "") for cell in row)
