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
from fidcore.io._source import MOST_LABELLED_ROWS, ROW
from fidcore.io._statistics import LEAST_ROWS, chance_of_matching

type _Flags = NDArray[np.bool_]

# A total may be out of date or weighted, and then only its label gives it away.
_TOTAL = r"(?i)^((.+ )?(sub)?totals?|sum|average|avg|mean|geomean)\s*:?$"
# Among designs with names of their own, these are the only labels that stand out.
_STATISTIC = r"(?i)\b(min(imum)?|max(imum)?|median|g?mean|av(era)?ge?|sum|count|st?d(\W?d?ev)?)\b"
# A row is refused if a design would match statistics so closely with less than this chance.
_CHANCE_IF_PLAIN = 1e-6
_CHANCE_IF_ODD = 1e-4
_CHANCE_IF_ODD_AND_LAST = 0.01
_LEAST_ROWS_IF_PLAIN = 5
_LONGEST_BLOCK = 24
# One summary is enough to refuse a table, so only this many at each end of a long list are tested.
_MOST_SUSPECTS = 64
# Each test sorts a column, so they stop once they have sorted this many values.
_MOST_SORTED_VALUES = 200_000


class _Test(NamedTuple):
    """Rows that may sum up the `others`, by their positions in the table."""

    suspects: NDArray[np.intp]
    others: NDArray[np.intp] | None
    """None stands for all the other rows."""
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
    """`columns` are the numbers in these `rows`, and `labels` has the text of some or all."""
    budget = _MOST_SORTED_VALUES
    for suspects, others, limit in _Labels(rows, labels).tests() if columns else ():
        count = len(rows) - len(suspects) if others is None else len(others)
        is_plain, is_last = limit <= _CHANCE_IF_PLAIN, limit > _CHANCE_IF_ODD
        # However long the table is, there is time for one likely footer, such as a sum.
        is_likely = is_last or (
            count > MOST_LABELLED_ROWS and columns[0].arg_max() == suspects[0] == count
        )
        most = len(rows) if is_likely and budget > 0 else min(budget, MOST_LABELLED_ROWS)
        if (_LEAST_ROWS_IF_PLAIN if is_plain else LEAST_ROWS) <= count <= most:
            budget -= count
            tested = np.union1d(suspects[:_MOST_SUSPECTS], suspects[-_MOST_SUSPECTS:])
            pairs = (
                (array[tested], np.delete(array, suspects) if others is None else array[others])
                for array in map(pl.Series.to_numpy, columns)
            )
            chances = chance_of_matching(pairs, may_be_copy=is_last)
            for row in rows.gather(tested[chances * len(tested) < limit]):
                raise ValueError(f"row {row} holds totals or statistics of other rows; {_advice()}")


def _advice() -> str:
    return f"remove it, or pass {option('comment', 'none')} if it is a design"


class _Labels:
    """Chooses the rows to test by the text of their labels."""

    def __init__(self, rows: pl.Series, labels: pl.DataFrame) -> None:
        self._rows, self._columns = len(rows), labels.drop(ROW).get_columns()
        self._known = rows.search_sorted(labels[ROW]).to_numpy().astype(np.intp)
        # Labels that differ only in their digits count as one word.
        self._words = [
            each.str.replace_all(rf"^{NUMBER}$|\d+", "0")
            for each in self._columns
            if each.cast(pl.Float64, strict=False).has_nulls()
        ]

    def tests(self) -> Iterator[_Test]:
        """Yields the likeliest first."""
        for is_odd in (each for words in self._words for each in _odd_labels(words)):
            yield from self._tests_of_odd_rows(is_odd)
        lone = [words.is_unique().to_numpy() for words in self._words]
        for size in range(1, min(_LONGEST_BLOCK, self._rows)):
            for first, inner in ((self._rows - size, -size), (0, size - 1)):
                # Each row of a longer block would name its statistic.
                if size <= 3 or any(each[inner] for each in lone):
                    yield _Test(np.arange(first, first + size), None, _CHANCE_IF_PLAIN / size)
        for group in self._groups_of(-1) if self._words else ():
            if (members := self._known[group]).size < self._rows:
                for size in range(1, min(3, len(members))):
                    yield _Test(members[-size:], members[:-size], _CHANCE_IF_PLAIN)

    def _tests_of_odd_rows(self, is_odd: _Flags) -> Iterator[_Test]:
        odd, plain = self._known[is_odd], self._known[~is_odd]
        limit = _CHANCE_IF_ODD if len(plain) >= 2 * len(odd) else _CHANCE_IF_PLAIN
        # Odd rows at the top are more often baselines, and odd rows all over are just other names.
        if odd[0] > plain[-1] and len(plain) > LEAST_ROWS:
            limit = _CHANCE_IF_ODD_AND_LAST
        yield _Test(odd, None, limit)
        for group in self._groups_of(int(np.flatnonzero(~is_odd)[-1])):
            if (members := self._known[group & ~is_odd]).size < len(plain):
                yield _Test(odd, members, limit)
        # A block of summaries may belong to the run of designs just above it, or just below.
        breaks = np.flatnonzero(np.diff(odd) > 1) + 1
        starts, stops = odd[np.append(0, breaks)], odd[np.append(breaks - 1, -1)] + 1
        runs = list(map(range, [0, *stops], [*starts, self._rows], strict=True))
        for at in {0, min(1, len(breaks)), len(breaks)}:
            for run in runs[at : at + 2]:
                if len(run) < len(plain):
                    block = np.arange(starts[at], stops[at])
                    yield _Test(block, np.array(run, np.intp), min(limit, _CHANCE_IF_ODD))

    def _groups_of(self, at: int) -> Iterator[_Flags]:
        """For each column, marks the rows that share a label with one."""
        return ((each == each[at]).to_numpy() for each in self._columns)


def _odd_labels(words: pl.Series) -> Iterator[_Flags]:
    """Marks the words that name a statistic, have a rare length, or occur once if few do."""
    outlines = words.str.replace_all(r"\pL", "a")
    marks = [words.str.contains(_STATISTIC), ~outlines.is_in(outlines.mode().implode())]
    if 2 * words.is_unique().sum() < len(words):
        marks.append(words.is_unique())
    for at, is_odd in enumerate(marks):
        if is_odd.any() and not (is_odd.all() or any(map(is_odd.equals, marks[:at]))):
            yield is_odd.to_numpy()
