"""Finds values that look like the mark of a failed design, and not like a measurement.

Tools store a failure as a number that no real design could have, such as -1, 9999 or 1e9. Such a
number stands far from the rest of its column, and the more it looks typed, the less far it need be.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from fidcore._display.words import counted
from fidcore._fidelity.problem import Problem
from fidcore._input.columns import Columns
from fidcore._input.failures import FAILED, blanked
from fidcore._input.labels import rows_by_group
from fidcore._input.options import option
from fidcore._types import Floats

# A value stands out if its ratio to the next largest is this many times any ratio among those.
_GAP_FOR_NINES = 3
_GAP_FOR_ROUND_NUMBERS = 20
_GAP_FOR_HUGE_NUMBERS = 1000
_HUGE = 1e9
_NEIGHBOURS = 5
_LEAST_OTHER_ROWS = 4
# A column may use this many different marks at one end.
_MOST_MARKS = 3
_LARGEST_INTEGERS = [float(2**bits - 1) for bits in (15, 16, 31, 32, 63, 64)]
# Whole numbers that are no further apart than this are one scale, even across zero.
_LARGEST_STEP = 4
# Zero is often real, so it stands out only below many values that keep well away from it.
# Within a small group that happens by chance, so only whole columns are searched for it.
_LEAST_VALUES_ABOVE_ZERO = 20
_LEAST_OVER_MEDIAN = 1 / 3
_MOST_ZEROS = 0.1
# With more groups than this, only whole columns are searched.
_MOST_GROUPS = 100


# Each mark, with the names of the estimates that have it.
type Marks = dict[float, tuple[Hashable, ...]]


class Sentinel(NamedTuple):
    value: float
    rest: tuple[float, float]
    """The range of the column's other values."""


def check_sentinels(problem: Problem) -> Marks:
    """Raises at a value that would change the verdict if it marks a failure.

    It returns the marks that rank designs last in an estimate, which is where failures belong.
    """
    if problem.failures.others_are_real:
        return {}
    for complaint in in_objectives(problem):
        raise ValueError(complaint)
    estimates, ranked_last = problem.estimates, defaultdict[float, dict[Hashable, None]](dict)
    for at, name in enumerate(estimates.names):
        if found := find_sentinel(values := _undeclared(problem, estimates, at)):
            if (found.value > found.rest[1]) == problem.prefers_high(at):
                label = estimates.labels[at]
                raise ValueError(_complaint(problem, label, values, ..., found, "estimate"))
            ranked_last[found.value][name] = None
    return {mark: (*names,) for mark, names in ranked_last.items()}


def in_objectives(problem: Problem) -> Iterator[str]:
    """Describes the first undeclared mark in each objective and each constrained column."""
    if problem.failures.others_are_real:
        return
    spaces = _spaces(problem)
    for columns in (problem.actual, problem.others, problem.constrained):
        for at, label in enumerate(columns.labels):
            values = _undeclared(problem, columns, at)
            for rows in spaces:
                if found := find_sentinel(values[rows], may_be_zero=rows is ...):
                    yield _complaint(problem, label, values, rows, found, "design")
                    break


def find_sentinel(values: Floats, *, may_be_zero: bool = True) -> Sentinel | None:
    # Sorting is slow, and most columns show by their two ends that they hold no mark.
    ends = [float(each.reduce(values, initial=np.nan)) for each in (np.fmin, np.fmax)]
    if not any(end == 0 or _least_gap(abs(end)) or _is_typed_negative(end) for end in ends):
        return None
    values = np.sort(values[np.isfinite(values)])
    if len(values) <= _LEAST_OTHER_ROWS:
        return None
    distinct = values[np.append(True, values[1:] != values[:-1])]
    for marks in range(1, min(_MOST_MARKS + 1, len(distinct))):
        for mark, rest in (
            (distinct[-marks], distinct[:-marks]),
            (distinct[marks - 1], distinct[marks:]),
        ):
            others = values[values.searchsorted(rest[0]) : values.searchsorted(rest[-1], "right")]
            if len(others) >= _LEAST_OTHER_ROWS and (
                _is_far(abs(mark), rest)
                or _is_lone_negative(mark, rest)
                or (may_be_zero and marks == 1 and _is_lone_zero(mark, rest, others, len(values)))
            ):
                return Sentinel(_as_typed(float(mark)), (float(rest[0]), float(rest[-1])))
    return None


def _least_gap(size: float) -> float | None:
    """Returns how far a value of this size must stand out, or None if it does not look typed."""
    if _has_only_nines(size, 3) or size in _LARGEST_INTEGERS:
        return _GAP_FOR_NINES
    if size >= 1000 and len(_digits(size)) == 1:
        return _GAP_FOR_ROUND_NUMBERS
    return _GAP_FOR_HUGE_NUMBERS if size >= _HUGE else None


def _is_far(size: float, rest: Floats) -> bool:
    if not (gap := _least_gap(size)) or size / gap < max(-rest[0], rest[-1]):
        return False
    sizes = np.unique(np.abs([*rest[:_NEIGHBOURS], *rest[-_NEIGHBOURS:]]))
    if not len(sizes := sizes[sizes > 0][-_NEIGHBOURS:]):
        return False
    steps = np.diff(np.log([*sizes, size]))
    return bool(steps[-1] - steps[:-1].max(initial=0) >= np.log(gap))


def _is_typed_negative(value: float) -> bool:
    return value <= -1 and (len(_digits(value)) == 1 or _has_only_nines(value, 2))


def _is_lone_negative(mark: float, rest: Floats) -> bool:
    if not (_is_typed_negative(mark) and rest[0] >= 0 and len(rest) > 2):
        return False
    # Small whole numbers, such as -1, 1, 2, 4, may just pass through zero.
    lowest = np.append(mark, rest[:3])
    return not ((lowest % 1 == 0).all() and np.diff(lowest).max() <= _LARGEST_STEP)


def _is_lone_zero(mark: float, rest: Floats, others: Floats, rows: int) -> bool:
    is_rare = rows - len(others) <= _MOST_ZEROS * rows
    if not (mark == 0 and is_rare and len(rest) >= _LEAST_VALUES_ABOVE_ZERO):
        return False
    return bool(rest[0] >= _LEAST_OVER_MEDIAN * others[len(others) // 2] > 0)


def _as_typed(value: float) -> float:
    return int(value) if value.is_integer() and abs(value) < 1e16 else value


def _digits(value: float) -> str:
    """Returns the significant digits of the shortest way to write a number."""
    return re.sub(r"e.*|\D", "", repr(float(value))).strip("0")


def _has_only_nines(value: float, least: int) -> bool:
    return len(digits := _digits(value)) >= least and set(digits) == {"9"}


def _undeclared(problem: Problem, columns: Columns, position: int) -> Floats:
    values = columns.arrays[position]
    values = values if values.dtype.kind == "f" else columns.floats(position)
    return values if problem.outcomes is None else blanked(values, problem.outcomes == FAILED)


def _spaces(problem: Problem) -> list[Any]:
    """Selects the whole table, and then each group, in which a smaller mark can stand out."""
    if not (problem.groups and 1 < len(problem.groups.labels) <= _MOST_GROUPS):
        return [...]
    numbers = problem.groups.numbers.astype(np.uint8)
    return [..., *rows_by_group(numbers)]


def _complaint(
    problem: Problem, label: str, values: Floats, among: Any, found: Sentinel, noun: str
) -> str:
    rows = np.arange(len(values))[among][values[among] == found.value]
    more = f" and {counted(len(rows) - 1, 'other')}" * (len(rows) > 1)
    return (
        f"{label} is {found.value} at row {problem.row_name(int(rows[0]))}{more}, and the rest run "
        f"from {found.rest[0]:.4g} to {found.rest[1]:.4g}; if that marks a failed {noun}, pass "
        f"{option('failed', found.value)}, and if it is real, pass {option('failed', 'none')}"
    )
