"""Reads a delimited text file as a table of text, with no guess at types or comments."""

import csv
import io
from collections.abc import Sequence
from itertools import islice

import charset_normalizer
import polars as pl

from fidcore.io._header import Header, find_header

ROW = "row"
_HEADER_LINES = 100
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SUMMARY = r"(?i)^\s*(grand |sub)?(totals?|sum|average|mean)\s*:?\s*$"


def read_text(content: bytes, wanted: Sequence[str]) -> tuple[Header, pl.DataFrame]:
    """The header, and the rows that are not empty.

    Columns are named by position, and `ROW` has each row's number as a spreadsheet would show it.
    """
    decoded = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if decoded is None or "\0" in str(decoded):
        raise ValueError("it is neither Parquet nor text in UTF-8, UTF-16 or Windows-1252")
    text = str(decoded).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    del content, decoded
    lines = [line + "\n" for line in text[: 1 << 22].split("\n", _HEADER_LINES)[:_HEADER_LINES]]
    if not "".join(lines).strip():
        raise ValueError("it is empty")
    header = find_header(lines, wanted)
    body = text[sum(map(len, lines[: header.line])) :].encode()
    del text
    rows = _parse(body, header).with_row_index(ROW, offset=header.line + 1)
    cells = pl.exclude(ROW)
    rows = rows.filter(pl.any_horizontal(cells.str.strip_chars() != ""))
    _refuse_summary(rows)
    return header, rows


def _parse(body: bytes, header: Header) -> pl.DataFrame:
    # The spare column takes a separator that ends each row, and shows up a row that is too long.
    names = [str(position) for position in range(len(header.names) + 1)]
    first_line = header.separator.join(names).encode() + b"\n"
    try:
        rows = pl.read_csv(first_line + body, separator=header.separator, infer_schema=False)
    except pl.exceptions.ComputeError:
        raise ValueError(_find_bad_row(body, header)) from None
    if (rows[names[-1]].str.strip_chars() != "").any():
        raise ValueError(_find_bad_row(body, header))
    return rows.drop(names[-1])


def _find_bad_row(body: bytes, header: Header) -> str:
    rows = csv.reader(
        io.TextIOWrapper(io.BytesIO(body), "utf-8"), delimiter=header.separator, strict=True
    )
    number, width, quoted = header.line, len(header.names), ""
    try:
        for number, cells in enumerate(rows, start=header.line + 1):
            if not quoted and '"' in "".join(cells):
                quoted = f", in row {number} or later"
            if any(islice(cells, width, None)) or len(cells) > width + 1:
                return (
                    f"row {number} has {len(cells)} cells, but the header has {width}; "
                    f"put quotes around cells that contain {header.separator!r}"
                )
    except csv.Error:
        return f"row {number + 1} has a quote that is not closed"
    return f"a cell has a stray quote{quoted}; put quotes around it, and double those inside"


def _refuse_summary(rows: pl.DataFrame) -> None:
    """A total under the table would count as a row of it, and stretch every range."""
    last = rows.tail(3)
    for cells in last.drop(ROW):
        found = cells.str.contains(_SUMMARY)
        if found.any() and not rows[cells.name].head(-3).str.contains(_SUMMARY).any():
            at = found.arg_true()[0]
            raise ValueError(
                f"row {last[ROW][at]} is labelled {cells[at]!r}, so it is no data; remove it"
            )
