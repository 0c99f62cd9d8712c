"""Splits the top lines of a text file in each way that they could be meant."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

from fidcore.io._cells import ESCAPED
from fidcore.io._header import Row, is_marked, is_number

SEPARATORS = ",;\t|"
QUOTED = r'"(?:[^"]|"")*"'
# For columns that are aligned with spaces, this is what one cell looks like. Where the gaps are two
# spaces or more, a cell may have single spaces in it.
ALIGNED_CELLS = {"  ": rf"(?:{QUOTED}|\S+)(?: (?:{QUOTED}|\S+))*", " ": rf"{QUOTED}|\S+"}
_APOSTROPHE = re.compile(f"^'(?={ESCAPED})")


def split_top(lines: Sequence[str]) -> list[Row]:
    """Lists each line that is not blank once for every separator that the file may have."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    in_use = [each for each in SEPARATORS if each == "," or any(each in line for line in lines)]
    rows = [row for each in in_use for row in _delimited(lines, filled, each)]
    spaced = [at for at in filled if " " in lines[at] or "\t" in lines[at]]
    aligned = max((_aligned(lines, spaced, gap) for gap in ALIGNED_CELLS), key=len)
    return sorted([*rows, *aligned], key=lambda row: row.line)


def _delimited(lines: Sequence[str], filled: list[int], separator: str) -> list[Row]:
    rows = []
    for at in filled:
        # Each row gets a new parser, so that a stray quote in a title cannot hide the header.
        parser = csv.reader(lines[at : at + 10], delimiter=separator, skipinitialspace=True)
        # The parser refuses a very long cell, which a wide row has under the wrong separator.
        with suppress(csv.Error):
            cells = [_APOSTROPHE.sub("", cell).strip() for cell in next(parser)]
            rows.append(Row(cells, separator, at + parser.line_num, bool(is_marked(lines[at]))))
    return list(_with_row_names(rows, lines))


def _aligned(lines: Sequence[str], filled: list[int], gap: str) -> list[Row]:
    """Prose has spaces too, so this takes only rows of one width, and some must have numbers."""
    rows = []
    for at in filled:
        found = re.findall(ALIGNED_CELLS[gap], re.sub(r"^\s*[#%]+ ", "", lines[at]))
        if not any(cell.endswith((",", ";", "|")) for cell in found):
            cells = [cell[1:-1] if re.fullmatch(QUOTED, cell) else cell for cell in found]
            rows.append(Row(cells, gap, at + 1, bool(is_marked(lines[at]))))
    widths = Counter(len(row.cells) for row in rows if any(map(is_number, row.cells[:1000])))
    width = max(widths, key=widths.__getitem__, default=0)
    rows = [row for row in _with_row_names(rows, lines) if len(row.cells) == width > 1]
    # If the header has another width, the first design must not stand in for it.
    has_header = rows and (
        not "".join(lines[: rows[0].line - 1]).strip() or not any(map(is_number, rows[0].cells))
    )
    # A file with tabs between all its cells is better read as such, since its cells may be empty.
    has_tabs = all(lines[row.line - 1].count("\t") == width - 1 for row in rows)
    return rows if has_header and not has_tabs else []


def _with_row_names(rows: list[Row], lines: Sequence[str]) -> Iterator[Row]:
    """R and pandas give the column of row names no heading, so this adds an empty one."""
    for at, row in enumerate(rows):
        # Only a row that is shorter than the next needs a look at more.
        is_short = any(len(each.cells) > len(row.cells) for each in rows[at + 1 : at + 2])
        below = rows[at + 1 : at + 11 * is_short]
        names = [each.cells[0] for each in below if len(each.cells) == len(row.cells) + 1]
        if below and len(set(names)) == len(below) and any(each.cells[-1] for each in below):
            are_quoted = all(lines[each.line - 1].startswith('"') for each in (row, *below))
            # A decimal comma could look like row numbers.
            count_up = row.separator != "," and any(
                all(map(str.__eq__, names, map(str, count(first)), strict=False))
                for first in (0, 1)
            )
            is_indented = row.separator in ALIGNED_CELLS and lines[row.line - 1].startswith(" ")
            is_header = not all(map(is_number, row.cells)) and any(map(is_number, below[0].cells))
            if is_header and (are_quoted or count_up or is_indented):
                row = row._replace(cells=["", *row.cells])
        yield row
