"""Reads one sheet of an Excel workbook."""

import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import python_calamine as calamine

from fidcore._display.words import listed
from fidcore._input.names import position_of
from fidcore._input.options import option
from fidcore.io._header import HEADER_ROWS, Header, count_found, find_header
from fidcore.io._source import CellGrid, as_text
from fidcore.io._totals import refuse_summary_rows


class _Sheet(NamedTuple):
    name: str
    header: Header
    rows: list[list[Any]]


def read_workbook(content: bytes, wanted: Sequence[str], sheet: str | None) -> CellGrid:
    """Reads the named sheet, or else the one visible sheet that has the `wanted` columns."""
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
    numbered = enumerate(rows[header.line :], start=header.line + 1)
    grid = CellGrid(header.names, dict(numbered), editable=True)
    refuse_summary_rows(grid.cells(range(len(header.names)), numeric=()).lazy())
    return grid


def _read_sheet(book: calamine.CalamineWorkbook, name: str, wanted: Sequence[str]) -> _Sheet | None:
    merged = None
    with suppress(calamine.MergedCellsNotSupported):
        merged = book.get_sheet_by_name(name, load_merged_cells=True)
    sheet = merged or book.get_sheet_by_name(name, load_merged_cells=False)
    rows: list[list[Any]] = [
        [cell.value if isinstance(cell, calamine.CellError) else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    # Group labels are often merged down a column, so each row gets the merged cell's value.
    for (top, left), (bottom, _) in (merged and merged.merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    top_rows = [[as_text(cell) or "" for cell in row] for row in rows[:HEADER_ROWS]]
    candidates = [Header(row, "", at) for at, row in enumerate(top_rows, start=1) if any(row)]
    return _Sheet(name, find_header(candidates, wanted), rows) if candidates else None


def _choose(sheets: list[_Sheet], wanted: Sequence[str]) -> _Sheet:
    counts = [count_found(wanted, sheet.header.names) for sheet in sheets]
    best = [sheet for sheet, count in zip(sheets, counts, strict=True) if count == max(counts)]
    if len(best) > 1 and max(counts) == len(set(wanted)):
        names = listed([repr(sheet.name) for sheet in best])
        raise ValueError(
            f"the sheets {names} are equally good matches; choose one with {option('sheet')}"
        )
    return best[0]
