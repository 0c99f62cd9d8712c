"""Finds a table's header, which may have titles or notes above it."""

import fnmatch
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from fidcore._input.names import WILD, fold, loosen
from fidcore.io._cells import COMMENT_MARK, NUMBER

HEADER_ROWS = 100
is_number = re.compile(NUMBER).fullmatch
is_marked = re.compile(rf"\s*({COMMENT_MARK})").match


class Row(NamedTuple):
    """One of the top rows, as split by one separator."""

    cells: list[str]
    separator: str
    line: int
    """The number of the line on which the row ends, counting from 1."""
    is_marked: bool
    """Whether it starts as a comment does."""


def find_header(rows: Sequence[Row], wanted: Sequence[str]) -> Row:
    """Chooses among the top non-empty rows, each of which is listed once for every separator.

    The row with the most `wanted` names wins. A tie goes to the row that the table's shape
    suggests, and then to the widest row, or to the first if the tied rows have every wanted name
    and there are several such names.
    """
    by_shape = _by_shape(rows)

    def preference(row: Row) -> tuple[int, bool, int]:
        found = count_found(wanted, row.cells)
        return found, row is by_shape, 0 if found == len(set(wanted)) > 1 else len(row.cells)

    header = max(rows, key=preference)
    if not wanted and _is_mostly_numbers(header.cells):
        raise ValueError(
            f"row {header.line} is mostly numbers, so it does not look like a header; "
            "add one, or name the columns"
        )
    _refuse_designs_above(header, [row for row in rows if row.separator == header.separator])
    return header


def count_found(wanted: Sequence[str], names: Sequence[str]) -> int:
    """Counts the `wanted` names and globs that match any of `names`."""
    folded = set(map(fold, names)) if wanted else set()
    globs = {name for name in wanted if set(name) & WILD and fold(name) not in folded}
    loose = list(map(loosen, names)) if globs else []
    # A lone name may be a whole line split by the wrong separator, so no glob may match it.
    matching = (len(fnmatch.filter(loose, loosen(glob))) > (len(names) == 1) for glob in globs)
    return sum(fold(name) in folded for name in set(wanted)) + sum(matching)


def _is_mostly_numbers(names: Sequence[str]) -> bool:
    """The sequence 0, 1, 2, ... does not count, because pandas writes it for unnamed columns."""
    filled = list(filter(None, names))
    numbers = list(filter(is_number, filled))
    return 2 * len(numbers) > len(filled) and numbers != list(map(str, range(len(numbers))))


def _by_shape(rows: Sequence[Row]) -> Row:
    """Takes the separator that gives the most rows of one width, then its first full row."""
    shapes = Counter((row.separator, len(row.cells)) for row in rows if len(row.cells) > 1)
    most = max(2, *shapes.values(), 0)
    if not (tied := dict.fromkeys(each for (each, _), count in shapes.items() if count == most)):
        return rows[0]

    def misfit(separator: str) -> tuple[int, bool]:
        """The wrong separator leaves numbers stuck to other text, and a comma may be a decimal."""
        cells = (cell for row in rows if row.separator == separator for cell in row.cells[:100])
        return sum(not is_number(cell) for cell in cells), separator == ","

    separator = min(tied, key=misfit) if len(tied) > 1 else next(iter(tied))
    rows = [row for row in rows if row.separator == separator]
    median_filled = median_high(sum(map(bool, row.cells)) for row in rows)
    # The first cell always counts as filled, because pandas leaves the name of its index blank.
    full = [
        row for row in rows if 1 + sum(map(bool, row.cells[1:])) >= median_filled and any(row.cells)
    ]
    # NumPy and gnuplot write the header as a comment, and then numbers follow it.
    headers = (
        row
        for row, after in pairwise([*full, *full[-1:]])
        if not row.is_marked or (_numbered(after) and not after.is_marked)
    )
    return next(headers, (full or rows)[0])


def _refuse_designs_above(header: Row, rows: Sequence[Row]) -> None:
    """A row above is a design if it is shaped like the first below, or has a header of its own."""
    above = [row for row in rows if row.line < header.line and not row.is_marked]
    if not above:
        return
    below = next((_numbered(row) for row in rows if row.line > header.line), [])
    names, heading = set(map(fold, header.cells)) - {""}, list[str]()
    for row in above:
        numbered = _numbered(row)
        is_named = any(at < len(heading) and fold(heading[at]) in names for at in numbered)
        if is_named or (len(numbered) > 1 and numbered == below):
            raise ValueError(
                f"line {row.line} looks like a design, but the header is on line {header.line}; "
                "keep one table in the file, with its header first"
            )
        heading = row.cells


def _numbered(row: Row) -> list[int]:
    return [at for at, cell in enumerate(row.cells) if is_number(cell)]
