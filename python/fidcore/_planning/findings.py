"""What the results of a planned sample show, in the form that the core gives it."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.report import Note
from fidcore._display.words import counted, listed
from fidcore._fidelity.problem import Problem
from fidcore._input.errors import WHY_NO_INTERVAL
from fidcore._input.failures import FAILED, UNKNOWN
from fidcore._input.options import is_number, option
from fidcore._planning.allocation import Allocation
from fidcore._types import Metric

# An objective that is blank on more than this share of the unsimulated designs takes a simulation.
_MOST_LACKING = 0.5


class Tally(NamedTuple):
    """Counts for one design space."""

    designs: int
    simulated: int
    """The planned designs that have a result, which may be a failure."""
    blank: int
    """The planned designs that have none."""
    measured: int
    """The designs with a result in the rounds that the figures rest on."""


class Findings(NamedTuple):
    """`tallies` and `fronts` go by group, and `at` counts through the estimates of all groups."""

    found: _core._PlanScores
    tallies: list[Tally]
    fronts: list[NDArray[np.int64]]
    drawn_on_front: int
    """How many designs on the fronts were found only by a random draw."""
    first_blank: int | None
    """The first planned row without a result."""
    row_names: dict[int, object]
    """What messages call that row, and those on the fronts."""

    @classmethod
    def of(
        cls, problem: Problem, allocation: Allocation, metric: Metric | None, seed: int
    ) -> Findings:
        """With a `metric`, it also compares the estimates with each other and with no model."""
        is_open = unsimulated(problem)
        _check_others(problem, is_open & (allocation.strata > 0))
        found = _core.score_plan(problem, allocation, metric, seed)
        if (row := found["unplanned"]) is not None:
            raise ValueError(
                f"row {problem.row_name(row)} is neither simulated nor part of the plan; give the "
                f"same {option('constraints')} and {option('others')} as when planning, or plan "
                "again to take it in"
            )
        if max(found["scores"]["n"], default=0) < 2 and not any(found["rounds"]):
            columns = listed(problem.actual.labels)
            raise ValueError(f"there are no results yet: no planned design has {columns} filled")
        rows = np.flatnonzero(allocation.selected)
        is_blank, count = is_open[rows], len(problem.group_labels)
        groups = (
            np.zeros(len(rows), int) if problem.groups is None else problem.groups.numbers[rows]
        )
        is_measured = ~is_blank & (allocation.selected[rows] <= np.array(found["rounds"])[groups])
        kinds = ~is_blank, is_blank, is_measured
        counts = (np.bincount(groups[each], minlength=count).tolist() for each in kinds)
        tallies = [*map(Tally, found["designs"], *counts, strict=True)]
        first = next(iter(rows[is_blank].tolist()), None)
        fronts = [np.array(each, np.int64) for each in found["fronts"]]
        on_front = np.concatenate([rows[:0], *fronts])
        is_drawn = allocation.drawn[on_front] == allocation.selected[on_front]
        is_drawn &= (allocation.strata[on_front] > _core.CERTAIN) & (allocation.drawn[on_front] > 0)
        names = {
            row: problem.row_name(row) for row in (*on_front.tolist(), *rows[is_blank][:1].tolist())
        }
        return cls(found, tallies, fronts, int(is_drawn.sum()), first, names)

    @property
    def size(self) -> int:
        return len(self.found["scores"]["n"])

    def value(self, at: int, metric: Metric) -> float:
        return float(self.found["scores"][metric][at])

    def interval(self, at: int, metric: Metric, confidence: float) -> tuple[float, float]:
        spread = self.found[metric]["spread"][at]
        return _core.interval(metric, self.value(at, metric), spread, confidence)

    def why_no_interval(self, at: int, metric: Metric) -> str | None:
        caveat = self.found[metric]["caveat"][at]
        return caveat and WHY_NO_INTERVAL[caveat]

    def budget_for(self, at: int, width: float, metric: Metric, confidence: float) -> int | None:
        """Returns None if there is no interval to go by."""
        if self.why_no_interval(at, metric):
            return None
        tally = self.tallies[at * len(self.tallies) // self.size]
        spread, value = self.found[metric]["spread"][at], self.value(at, metric)

        def is_enough(budget: int) -> bool:
            # The variance of a sample of n from N designs goes as 1/n - 1/N.
            now, then = (1 / each - 1 / tally.designs for each in (tally.measured, budget))
            gain = now / then
            narrower = {name: spread[name] * gain for name in ("freedom", "size")}
            narrower["standard_error"] = spread["standard_error"] / gain**0.5
            low, high = _core.interval(metric, value, narrower, confidence)
            return bool(high - low <= width)

        budgets = range(max(tally.measured, 1), tally.designs)
        return min(budgets.start + bisect_left(budgets, True, key=is_enough), tally.designs)

    def notes(self, problem: Problem) -> Iterator[Note]:
        blank, simulated, measured = (
            sum(getattr(each, field) for each in self.tallies)
            for field in ("blank", "simulated", "measured")
        )
        if self.first_blank is not None:
            text = (
                f"{counted(blank, 'planned design')} {'lacks' if blank == 1 else 'lack'} a result"
            )
            text += f", the first in row {self.row_names[self.first_blank]}"
            text += ", so the figures rest on the earlier rounds" * (measured < simulated)
            text += f"; if blank means that a design failed, pass {option('failed', 'blank')}"
            yield Note("blank_designs", text, tuple(problem.actual.names), value=blank)
        if drawn := self.drawn_on_front:
            text = f"random draws found {drawn:,} of the best designs, so the front is probably"
            text += " incomplete; another round will look for the rest"
            yield Note("front_incomplete", text, value=drawn)


def as_width(width: Any) -> float:
    if not (is_number(width) and 0 < width < 2):
        raise ValueError(f"{option('width')} must be between 0 and 2, such as 0.1, not {width!r}")
    return float(width)


def _check_others(problem: Problem, is_open: NDArray[np.bool_]) -> None:
    """An objective that only a simulation gives would shrink the space to the simulated designs."""
    for at, label in enumerate(problem.others.labels):
        lacking = int(np.count_nonzero(problem.others.missing(at) & is_open))
        if lacking > _MOST_LACKING * np.count_nonzero(is_open):
            raise ValueError(
                f"{label} is blank for {counted(lacking, 'unsimulated design')}, but "
                f"{option('others')} must be known without simulating; if it takes a simulation, "
                f"name it as another {option('actual')}, with an estimate"
            )


def unsimulated(problem: Problem) -> NDArray[np.bool_]:
    """Flags the designs that lack a result, and are not known to fail."""
    lacks = np.any([problem.actual.missing(at) for at in range(problem.actual.width)], axis=0)
    if problem.outcomes is None:
        return np.asarray(lacks)
    return np.asarray((lacks | (problem.outcomes == UNKNOWN)) & (problem.outcomes != FAILED))
