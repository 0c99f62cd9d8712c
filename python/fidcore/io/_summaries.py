"""Detects rows of totals or statistics, which would otherwise be taken for designs.

A row near either end of a table is a summary if its numbers match statistics of the other rows too
closely for chance. Less is needed if its text is unlike theirs.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fidcore._types import Floats
from fidcore.io._source import END_ROWS

# A total may be out of date or weighted, and then only its label gives it away.
_TOTAL = re.compile(r"(?i)\s*((.+ )?(sub)?totals?|sum|average|avg|mean|geomean)\s*:?\s*")
_QUANTILES = np.array([25, 75, 50, 0, 100, 1, 5, 10, 90, 95, 99]) / 100
_LONGEST_FOOTER = 12
_LEAST_ROWS = 3
_MOST_COLUMNS = 8
# A row is refused if a design would match statistics so closely with less than this chance.
_CHANCE_IF_ALIKE = 1e-6
_CHANCE_IF_UNLIKE = 0.02
# A new form of text is unlike the rest if the other rows have this many for each of their forms.
_ROWS_PER_FORM = 4
# A cell that equals another is weak evidence, however many digits it has.
_LEAST_TIE_CHANCE = 0.003
# About this many statistics lie in the range where a design could match one by chance.
_CHOICES = 30
# Each test sorts a column, so rows that look like designs are tested only while that is quick.
_MOST_SORTED_VALUES = 100_000
_SPREADSHEET_ROWS = 1 << 20


class _Footer(NamedTuple):
    """Some last rows, which may sum up the rows just above them."""

    size: int
    above: int
    is_unlike: bool


def refuse_totals(rows: pl.Series, ends: Mapping[int, str]) -> None:
    """Raises if the first row or one of the last three has a label such as Total or Mean."""
    outer = dict.fromkeys([*rows.head(1), *rows.tail(3)])
    for row in outer:
        for label in filter(_TOTAL.fullmatch, _labels(ends.get(row, ""))):
            # A benchmark may be called "sum", but then its name also appears in other rows.
            others = (_labels(line) for at, line in ends.items() if at not in outer)
            if "total" in label.casefold() or not any(label in each for each in others):
                raise ValueError(f"row {row} is labelled {label!r} like a summary; remove it")


def refuse_statistics(rows: pl.Series, columns: list[pl.Series], ends: Mapping[int, str]) -> None:
    """`columns` are the numbers in these `rows`, and `ends` has the text of the outer ones."""
    at_bottom = max(len(rows) <= _SPREADSHEET_ROWS, _MOST_SORTED_VALUES // (1 + len(rows)))
    last_lines = [ends.get(row, "") for row in rows.tail(END_ROWS)]
    # Text does not count at the top, where a name of its own more often marks a baseline.
    for step, lines, quick_tests in (
        (1, last_lines, at_bottom),
        (-1, [""] * 2 * _LONGEST_FOOTER, at_bottom > 1),
    ):
        for footer in _footers(lines, len(rows), quick_tests):
            arrays = (each.to_numpy()[::step] for each in columns[:_MOST_COLUMNS])
            is_summary = _are_statistics(arrays, footer)
            outer = rows.tail(footer.size) if step > 0 else rows.head(footer.size).reverse()
            for row in outer.filter(is_summary):
                raise ValueError(
                    f"row {row} holds totals or statistics of the other rows; remove it, or move "
                    "it among them if it is a design"
                )


def _labels(line: str) -> list[str]:
    return [cell.strip() for cell in re.split('[,;\t|"]', line)]


def _footers(lines: list[str], rows: int, quick_tests: int) -> Iterator[_Footer]:
    """`lines` are the last of the `rows`. Only `quick_tests` footers may look like the rest."""
    texts = [
        re.sub(r"[-+]?\d[\d.]*(e[-+]?\d+)?(,\d+(?=[;\t|]))?", "0", each[:1000]) for each in lines
    ]
    outlines = [re.sub(r"[^\W\d]", "a", text) for text in texts]
    for size in range(1, min(_LONGEST_FOOTER, rows - _LEAST_ROWS) + 1):
        if size > 3 and texts.count(texts[-size]) > 1:
            continue
        bodies = [rows - size, *(_runs(texts[:-size]) if size <= 3 else ())]
        for above in dict.fromkeys(bodies):
            span = slice(-size - above, -size)
            is_unlike = texts[-size:].count(texts[-size]) == 1 and any(
                _is_new(each[-size], each[span]) for each in (texts, outlines)
            )
            if is_unlike or above < END_ROWS or (quick_tests := quick_tests - 1) >= 0:
                yield _Footer(size, above, is_unlike)


def _runs(texts: list[str]) -> Iterator[int]:
    """Yields the size of each last group of rows with one label, since it may have a subtotal."""
    for label in filter(re.compile(r"[^\W\d]").search, _labels(texts[-1])):
        size = next((at for at, text in enumerate(reversed(texts)) if label not in text), 0)
        if size >= _LEAST_ROWS:
            yield size


def _is_new(form: str, others: list[str]) -> bool:
    return form not in others and _ROWS_PER_FORM * len(set(others)) <= len(others)


def _are_statistics(columns: Iterable[Floats], footer: _Footer) -> NDArray[np.bool_]:
    """Tests each row of the footer."""
    size, above, is_unlike = footer
    same, mixed, copies = np.ones((size, 1)), np.ones(size), np.ones((size, 1), bool)
    witnesses = np.zeros(size, int)
    for column in columns:
        body, cells = column[-size - above : -size].astype(float), column[-size:].astype(float)
        chances = _chances(cells, body[np.isfinite(body)])
        # One statistic may serve every column, or each column may have its own.
        best = chances.min(axis=1)
        same, mixed = same * chances, mixed * np.maximum(best, np.minimum(1, _CHOICES * best))
        witnesses += best < 1
        if np.isinf(mixed).all():
            return np.zeros(size, bool)
        copies = copies & ((cells[:, None] == body) | np.isnan(cells)[:, None])
    chance = size**2 * np.minimum(same.min(axis=1), mixed)
    if is_unlike:
        # One column alone may match any of the statistics, but a second must match the same one.
        unlike_chance = same.min(axis=1) * np.where(witnesses > 1, 1, _CHOICES)
        return np.asarray((unlike_chance < _CHANCE_IF_UNLIKE) | (chance < _CHANCE_IF_ALIKE))
    # Designs often repeat another's results, even the best or the worst.
    return np.asarray((chance < _CHANCE_IF_ALIKE) & ~copies.any(axis=1))


@np.errstate(all="ignore")
def _chances(cells: Floats, body: Floats) -> Floats:
    """For each cell and statistic, estimates how likely a design would be to come as close.

    It is 1 for a cell that is no evidence either way, and infinite for one that does not match.
    """
    # The next step of a sweep, such as 1, 2, 4, 8, may well be the count or the sum of the others.
    if len(body) < _LEAST_ROWS or _goes_on(np.append(body[-4:], cells[0])):
        return np.ones((len(cells), 1))
    ordered, column = np.sort(body), cells[:, None]
    misses = np.abs(column - _statistics(ordered))
    # The rows may have been rounded after the statistics were taken, and that adds up in the sum.
    body_unit = min(map(_last_digit, body[-8:]))
    slack = np.full(misses.shape[1], body_unit * (body_unit < 1) / 2)
    slack[0] *= np.sqrt(len(body))
    units = np.array([[_last_digit(cell)] for cell in cells])
    noise = 1e-6 * np.abs(column)
    matches = misses <= 0.51 * units + slack + noise
    reach = np.maximum(ordered[-1] - column, column - ordered[0])
    window = np.maximum(2 * (misses + noise), np.minimum(units, body_unit))
    chances = window / np.minimum(abs(column), reach)
    # Few designs lie far beyond all the others, as a sum does, but many tie where others do.
    chances /= np.where(reach > 3 * (ordered[-1] - ordered[0]), len(body), 1)
    ties = ordered.searchsorted(column + noise, "right") - ordered.searchsorted(column - noise)
    tie_rate = np.mean(ordered[1:] == ordered[:-1])
    tie_chance = np.maximum((ties - 1) / len(body), max(_LEAST_TIE_CHANCE, tie_rate / 3))
    chances = np.clip(chances, np.where(ties, tie_chance, 0), 1)
    return np.select([~np.isfinite(column), matches], [1, chances], np.inf)


def _goes_on(values: Floats) -> bool:
    steps = np.diff(values)
    growth = steps[1:] / steps[:-1]
    return len(growth) > 1 and bool(np.allclose(growth, growth[0], rtol=0.05) and growth[0] > 0)


def _last_digit(value: float) -> float:
    """Returns the place value of the last digit that is not a zero."""
    exponent = Decimal(f"{value:.12g}").normalize().as_tuple().exponent
    return 10.0**exponent if isinstance(exponent, int) else 1


def _statistics(ordered: Floats) -> Floats:
    """Returns all that a footer is likely to hold, with the sum first."""
    count, total = len(ordered), ordered.sum()
    means = total / count, np.exp(np.log(ordered).mean()), 1 / (1 / ordered).mean()
    variances = ordered.var() * np.array([1, count / (count - 1)])
    deviations = np.sqrt(variances)
    scaled = np.outer([1, count**-0.5, 1 / means[0], 100 / means[0]], deviations).ravel()
    low, remainder = np.divmod(_QUANTILES * (count - 1), 1)
    below, beyond = ordered[low.astype(int)], ordered[np.ceil(low + remainder).astype(int)]
    quantiles = below + remainder * (beyond - below)
    widths = quantiles[1] - quantiles[0], ordered[-1] - ordered[0]
    absolute = np.median(np.abs(ordered - quantiles[2])), np.abs(ordered - means[0]).mean()
    return np.array([total, count, *means, *variances, *scaled, *quantiles, *widths, *absolute])
