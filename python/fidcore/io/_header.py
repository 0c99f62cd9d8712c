"""Finds a table's header, which may have titles or notes above it."""

import fnmatch
import re
from collections import Counter
from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

from fidcore._input.names import WILD, fold, loosen

HEADER_ROWS = 100


class Header(NamedTuple):
    names: list[str]
    separator: str
    line: int
    """The number of the line on which the header ends, counting from 1."""


def find_header(rows: Sequence[Header], wanted: Sequence[str]) -> Header:
    """Chooses among the top non-empty rows, each of which is listed once for every separator.

    The row with the most `wanted` names wins. A tie goes to the row that the table's shape
    suggests, and then to the widest row, or to the first if the tied rows have every wanted name
    and there are several such names.
    """
    by_shape = _by_shape(rows)

    def preference(row: Header) -> tuple[int, bool, int]:
        found = count_found(wanted, row.names)
        return found, row is by_shape, 0 if found == len(set(wanted)) > 1 else len(row.names)

    header = max(rows, key=preference)
    if not wanted and _is_mostly_numbers(header.names):
        raise ValueError(
            f"row {header.line} is mostly numbers, so it does not look like a header; "
            "add one, or name the columns"
        )
    return header


def count_found(wanted: Sequence[str], names: Sequence[str]) -> int:
    """Counts the `wanted` names and globs that match any of `names`."""
    folded, loose = set(map(fold, names)), list(map(loosen, names))
    globs = {name for name in wanted if set(name) & WILD and fold(name) not in folded}
    # A lone name may be a whole line split by the wrong separator, so no glob may match it.
    matching = (len(fnmatch.filter(loose, loosen(glob))) > (len(names) == 1) for glob in globs)
    return sum(fold(name) in folded for name in set(wanted)) + sum(matching)


def _is_mostly_numbers(names: Sequence[str]) -> bool:
    """The sequence 0, 1, 2, ... does not count, because pandas writes it for unnamed columns."""
    filled = list(filter(None, names))
    numbers = [name for name in filled if re.fullmatch(r"[+-]?[0-9.,]+([eE][+-]?[0-9]+)?", name)]
    return 2 * len(numbers) > len(filled) and numbers != list(map(str, range(len(numbers))))


def _by_shape(rows: Sequence[Header]) -> Header:
    """Takes the separator that gives the most rows of one width, then its first full row."""
    shapes = Counter((row.separator, len(row.names)) for row in rows if len(row.names) > 1)
    if not shapes:
        return rows[0]
    separator = max(shapes, key=lambda shape: (shapes[shape], shape[0] != ","))[0]
    rows = [row for row in rows if row.separator == separator]
    median_filled = median_high(sum(map(bool, row.names)) for row in rows)
    # The first cell always counts as filled, because pandas leaves the name of its index blank.
    full = (
        row for row in rows if 1 + sum(map(bool, row.names[1:])) >= median_filled and any(row.names)
    )
    return next(full, rows[0])
