"""Detects rows of totals or statistics, which would otherwise be taken for designs.

A row is a summary if its numbers are statistics of other rows, too closely for chance. The labels
say which rows to test against which, and how close is enough.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fidcore._input.options import option
from fidcore.io._cells import NUMBER
from fidcore.io._source import ROW
from fidcore.io._statistics import LEAST_ROWS, chance_of_matching

type _Flags = NDArray[np.bool_]

# A total may be out of date or weighted, and then only its label gives it away.
_TOTAL = r"(?i)^((.+ )?(sub)?totals?|sum|average|avg|mean|geomean)\s*:?$"
# A row is refused if a design would match statistics so closely with less than this chance.
_CHANCE_IF_PLAIN = 1e-6
_CHANCE_IF_ODD = 1e-4
_CHANCE_IF_ODD_AND_LAST = 0.02
_LEAST_ROWS_IF_PLAIN = 5
_LONGEST_BLOCK = 24
# Each test sorts a column, so they stop once they have sorted this many values, or the table's own.
_MOST_SORTED_VALUES = 200_000
_SPREADSHEET_ROWS = 1 << 20


class _Test(NamedTuple):
    """Rows that may sum up the `others`, by their positions in the table."""

    suspects: NDArray[np.intp]
    others: slice | _Flags
    limit: float


def refuse_totals(labels: pl.DataFrame) -> None:
    """Raises if the first row or one of the last three has a label such as Total or Mean."""
    outer = pl.concat([labels.head(1), labels.tail(3)])
    for row, *cells in outer.rows():
        for name, label in zip(labels.columns[1:], cells, strict=True):
            # A benchmark may be called "sum", but then its name also appears in other rows.
            if re.match(_TOTAL, label) and (
                "total" in label.lower() or label not in labels[1:-3, name]
            ):
                raise ValueError(f"row {row} is labelled {label!r} like a summary; {_advice()}")


def refuse_statistics(rows: pl.Series, columns: list[pl.Series], labels: pl.DataFrame) -> None:
    """`columns` are the numbers in these `rows`, and `labels` has the text of all or some."""
    budget = _MOST_SORTED_VALUES + len(rows)
    for suspects, others, limit in _tests(len(rows), _forms(rows, labels)) if columns else ():
        count = len(range(len(rows))[others]) if isinstance(others, slice) else int(others.sum())
        is_plain, is_last = limit <= _CHANCE_IF_PLAIN, limit > _CHANCE_IF_ODD
        if count < (_LEAST_ROWS_IF_PLAIN if is_plain else LEAST_ROWS) or count > budget:
            continue
        if is_last or count <= _SPREADSHEET_ROWS:
            budget -= count
            pairs = ((array[suspects], array[others]) for array in map(pl.Series.to_numpy, columns))
            chances = chance_of_matching(pairs, may_be_copy=is_last)
            for row in rows.gather(suspects[chances * len(suspects) < limit]):
                raise ValueError(f"row {row} holds totals or statistics of other rows; {_advice()}")


def _advice() -> str:
    return f"remove it, or pass {option('comment', 'none')} if it is a design"


class _Forms(NamedTuple):
    """One column of labels, as a number for each row's form, or -1 where the text is unknown."""

    words: NDArray[np.int64]
    """Labels that differ only in their digits have one form."""
    outlines: NDArray[np.int64]
    """So do labels that differ only in which letters they have."""


def _forms(rows: pl.Series, labels: pl.DataFrame) -> list[_Forms]:
    known, found = rows.search_sorted(labels[ROW]).to_numpy(), []
    for column in labels.drop(ROW):
        if column.cast(pl.Float64, strict=False).has_nulls():
            words = column.str.replace_all(rf"^{NUMBER}$|\d+", "0")
            forms = np.full((2, len(rows)), -1, np.int32)
            for numbers, text in zip(
                forms, (words, words.str.replace_all(r"\pL", "a")), strict=True
            ):
                numbers[known] = text.rank("dense").to_numpy()
            found.append(_Forms(*forms))
    return found


def _tests(rows: int, columns: list[_Forms]) -> Iterator[_Test]:
    """Yields the likeliest first."""
    for is_odd in (each for forms in columns for each in _odd_rows(forms)):
        yield from _tests_of_odd_rows(is_odd, columns)
    for size in range(1, min(_LONGEST_BLOCK, rows)):
        for suspects, others, edge in (
            (np.arange(rows - size, rows), slice(rows - size), -size),
            (np.arange(size), slice(size, rows), size - 1),
        ):
            # Each row of a longer block would name its statistic.
            if size <= 3 or any((words == words[edge]).sum() == 1 for words, _ in columns):
                yield _Test(suspects, others, _CHANCE_IF_PLAIN / size)
    for words, _ in columns:
        if len(group := np.flatnonzero(words == words[-1])) < rows:
            for size in range(1, min(4, len(group))):
                yield _Test(
                    group[-size:], np.isin(np.arange(rows), group[:-size]), _CHANCE_IF_PLAIN
                )


def _odd_rows(forms: _Forms) -> Iterator[_Flags]:
    """A label is odd if it has not the commonest outline, or has no twin where most labels do."""
    known = np.flatnonzero(forms.words >= 0)
    words, outlines = forms.words[known], forms.outlines[known]
    counts = np.bincount(outlines)
    is_lone = np.bincount(words)[words] == 1
    by_outline = (outlines != counts.argmax()) & (counts[outlines] < counts.max())
    for is_odd in (by_outline, is_lone)[
        : 1 + (is_lone.mean() < 0.5 and (is_lone != by_outline).any())
    ]:
        if is_odd.any():
            yield np.isin(np.arange(len(forms.words)), known[is_odd])


def _tests_of_odd_rows(is_odd: _Flags, columns: list[_Forms]) -> Iterator[_Test]:
    odd, plain = np.flatnonzero(is_odd), np.flatnonzero(~is_odd)
    # Odd rows at the top are more often baselines, and odd rows all over are just other names.
    are_last = odd[0] == len(plain) > LEAST_ROWS
    limit = _CHANCE_IF_ODD if len(plain) >= 2 * len(odd) else _CHANCE_IF_PLAIN
    limit = _CHANCE_IF_ODD_AND_LAST if are_last else limit
    yield _Test(odd, ~is_odd, limit)
    for words, _ in columns:
        if not (is_in_group := (words == words[plain[-1]]) & ~is_odd)[plain].all():
            yield _Test(odd, is_in_group, limit)
    # A block of summaries may belong to the run of designs just above it, or just below.
    blocks = np.split(odd, np.flatnonzero(np.diff(odd) > 1) + 1)
    for at in dict.fromkeys([0, min(1, len(blocks) - 1), len(blocks) - 1]):
        start = blocks[at - 1][-1] + 1 if at else 0
        stop = blocks[at + 1][0] if at + 1 < len(blocks) else len(is_odd)
        for others in (slice(start, blocks[at][0]), slice(blocks[at][-1] + 1, stop)):
            if others.stop - others.start < len(plain):
                yield _Test(blocks[at], others, min(limit, _CHANCE_IF_ODD))
