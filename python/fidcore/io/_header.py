"""Finds the header that holds the columns asked for, despite titles, case and spacing."""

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
    """The line that it ends on, from 1."""


def find_header(rows: Sequence[Header], wanted: Sequence[str]) -> Header:
    """`rows` are the top rows that are not empty, each as every separator would split it.

    It takes the row that the table's shape points to, unless another has more of `wanted`; and of
    those, the first with the most columns.
    """
    by_shape = _by_shape(rows)

    def merit(row: Header) -> tuple[int, bool, int]:
        found = count_found(wanted, row.names)
        return found, row is by_shape, 0 if found == len(set(wanted)) > 1 else len(row.names)

    header = max(rows, key=merit)
    if not wanted and _is_mostly_numbers(header.names):
        raise ValueError(
            f"row {header.line} is mostly numbers, so it seems to be no header; "
            "add one, or name the columns"
        )
    return header


def count_found(wanted: Sequence[str], names: Sequence[str]) -> int:
    """A glob does not count for a line that was not split, since it could match all of it."""
    folded, loose = set(map(fold, names)), list(map(loosen, names))
    globs = {name for name in wanted if set(name) & WILD and fold(name) not in folded}
    matching = (len(fnmatch.filter(loose, loosen(glob))) > (len(names) == 1) for glob in globs)
    return sum(fold(name) in folded for name in set(wanted)) + sum(matching)


def _is_mostly_numbers(names: Sequence[str]) -> bool:
    """But for 0, 1, 2 and so on, which pandas writes for columns without names."""
    filled = list(filter(None, names))
    numbers = [name for name in filled if re.fullmatch(r"[+-]?[0-9.,]+([eE][+-]?[0-9]+)?", name)]
    return 2 * len(numbers) > len(filled) and numbers != list(map(str, range(len(numbers))))


def _by_shape(rows: Sequence[Header]) -> Header:
    """The first row that is about as full as most, under the separator that splits most alike."""
    shapes = Counter((row.separator, len(row.names)) for row in rows if len(row.names) > 1)
    if not shapes:
        return rows[0]
    separator = max(shapes, key=lambda shape: (shapes[shape], shape[0] != ","))[0]
    rows = [row for row in rows if row.separator == separator]
    usual = median_high(sum(map(bool, row.names)) for row in rows)
    # pandas leaves the name of its index blank.
    full = (row for row in rows if 1 + sum(map(bool, row.names[1:])) >= usual and any(row.names))
    return next(full, rows[0])
