"""What `compare_table` returns for a table that holds a plan."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.preview import Preview
from fidcore._display.report import Note
from fidcore._display.text import Block
from fidcore._display.words import METRIC_NAMES, counted, listed
from fidcore._fidelity import contenders, text_tables
from fidcore._fidelity.census import Census
from fidcore._fidelity.comparison_table import ComparisonTable
from fidcore._fidelity.fidelity_table import fidelity_table
from fidcore._fidelity.leads import describe_alone, describe_order
from fidcore._fidelity.problem import Problem
from fidcore._fidelity.standing import Standing
from fidcore._input.options import option
from fidcore._planning import text_tables as planned_tables
from fidcore._planning.allocation import Allocation
from fidcore._planning.findings import Findings
from fidcore._types import GroupKey, Metric

_TALLIED = "designs", "simulated", "blank"
_NO_COSTS = {name: None if "to_" in name else math.nan for name in Standing.__match_args__} | {
    "n_picked": 0
}


@dataclass(frozen=True, repr=False)
class PlannedComparison(ComparisonTable):
    """A comparison of models over a whole space, from the results of a planned sample.

    The metrics, intervals and tests are those of the whole space. Search costs and the other
    figures that need the true front are None or NaN. As a table it also has the columns `designs`,
    `simulated` and `blank`, as in `PlannedScore`.
    """

    _findings: Findings = field(kw_only=True, compare=False)

    @property
    def fronts(self) -> tuple[NDArray[np.int64], ...]:
        """For each group, the positions of the best designs found."""
        return tuple(each.copy() for each in self._findings.fronts)

    @cached_property
    def summary(self) -> None:
        """Always None, as a summary over groups needs their search costs."""
        return None

    def verdict(self, group: int | None = None) -> str:
        """Say how well the models order the whole space, and what the simulations found.

        Args:
            group: A position in `groups`. Without it, the verdict is on the whole table.

        Returns:
            Up to four sentences.

        Raises:
            IndexError: If there is no such group.

        Examples:
            >>> time = np.arange(1000.0)
            >>> runs = {"model": time + 300 * np.sin(time)}
            >>> planned = fidcore.plan_table(runs, actual="time", estimated="model", budget=100)
            >>> runs |= planned.to_dict() | {"time": np.where(planned.selected, time, np.nan)}
            >>> fidcore.compare_table(runs, actual="time", estimated="model").verdict()[:57]
            'Judged by 100 simulations of 1,000 designs, model has WFM'
        """
        if group is not None or len(self.groups) == 1:
            return " ".join(self._sentences(group or 0))
        designs, simulated, _ = (sum(self._tallied(name)) for name in _TALLIED)
        return (
            f"Each of the {len(self.groups):,} groups is judged by its own sample, with "
            f"{counted(simulated, 'simulation')} of {counted(designs, 'design')} in all."
        )

    def _sentences(self, group: int) -> Iterator[str]:
        tally, front = self._findings.tallies[group], self._findings.fronts[group]
        # Each figure is that of the whole space, so no lead rests on shared rows alone.
        models = [
            [order._replace(where="") for order in each]
            for each in contenders.orders_in_group(self, group)
        ]
        best = [order for each in models for order in each if order.rank == 1]
        metric = METRIC_NAMES[self.metric]
        if not best:
            yield f"{metric} is undefined for every estimate."
            return
        scope = f"{counted(tally.simulated, 'simulation')} of {counted(tally.designs, 'design')}"
        order = describe_order(models, metric, self.confidence)
        yield f"Judged by {scope}, {order}."
        leaders = dict.fromkeys(describe_alone(each, metric, self.confidence) for each in best)
        if unsaid := [each for each in leaders if each not in order]:
            yield f"Over the whole space, {listed(unsaid, 3)}."
        if doubted := [each.estimate for each in best if each.low <= each.no_model < each.value]:
            yield f"{listed(doubted, 3)} may be no better than no model."
        if len(front) == 1:
            yield f"The best design found is in row {self._findings.row_names[int(front[0])]}."
        else:
            yield f"The front found has {counted(len(front), 'design')}."

    @property
    def _subject(self) -> str:
        return f"{super()._subject}, from a planned sample"

    @cached_property
    def _partial_groups(self) -> dict[GroupKey, int]:
        return {}

    @property
    def _is_partial(self) -> bool:
        return True

    @property
    def _vouched(self) -> tuple[str, list[float]]:
        return "the lower end of its interval is", [each.low for each in self.standings]

    @property
    def _fields(self) -> tuple[str, ...]:
        return *super()._fields, *_TALLIED

    def _column(self, field: str) -> list[Any]:
        if field in _TALLIED:
            return [count for count in self._tallied(field) for _ in self.estimates]
        return super()._column(field)

    def _tallied(self, field: str) -> list[int]:
        return [getattr(each, field) for each in self._findings.tallies]

    def _failures(self) -> Iterator[Note]:
        yield from super()._failures()
        if self._gate.is_set and "blank_designs" in self._findings.found[self.metric]["caveat"]:
            text = "too many planned designs are blank for a gate to vouch for the whole space"
            yield Note("blank_designs", text, tuple(self._problem.actual.names))

    def _headline(self, group: int) -> str:
        return next(self._sentences(group))

    def _notes(self) -> Iterator[Note]:
        yield from self._findings.notes(self._problem)
        yield from super()._notes()

    def _blocks(self) -> list[Block]:
        return [
            self._title,
            self.verdict(),
            planned_tables.standings(self),
            self._verdicts_by_group(),
            planned_tables.best_designs(self),
            text_tables.other_metrics(self),
            *self.diagnosis._blocks(),
        ]

    def _preview(self) -> Preview:
        rows = (
            (*group, name, getattr(score, self.metric), each.low, each.high, each.p_value)
            for number, group in enumerate(self.groups)
            for name, score, each in self.ranking(number)
        )
        header = [*self.by, "estimate", self.metric, "low", "high", "p_value"]
        return Preview(header, rows, len(self), self.verdict(), self.failures + self.notes)


def compare_planned(
    problem: Problem, allocation: Allocation, fields: dict[str, Any]
) -> PlannedComparison:
    """`fields` are those that do not depend on how the table is scored."""
    for name in ("max_to_adrs", "max_to_recall"):
        if getattr(fields["_gate"], name) is not None:
            raise ValueError(f"{option(name)} needs the true front, which a planned sample lacks")
    findings = Findings.of(problem, allocation, fields["metric"], fields["_seed"])
    census, unknown = Census.of(problem), {*problem.actual.names, *problem.constrained.names}
    blanks = Counter({name: n for name, n in census.blanks.items() if name not in unknown})
    return PlannedComparison(
        **vars(fidelity_table(problem, findings.found["scores"])),
        **fields,
        standings=_standings(findings, fields["metric"], fields["confidence"]),
        _problem=problem.copy()._replace(nan_policy="omit"),
        _census=census._replace(blanks=blanks),
        _findings=findings,
    )


def _standings(findings: Findings, metric: Metric, confidence: float) -> tuple[Standing, ...]:
    found, standings = findings.found, []
    places, count = found["places"], findings.size // max(len(findings.fronts), 1)
    for at, (rank, leader) in enumerate(zip(places["rank"], places["leader"], strict=True)):
        best = at if leader is None else at - at % count + leader
        values = findings.value(best, metric), findings.value(at, metric)
        lag = _core.difference(values, places["lag"][at], confidence)
        low, high = findings.interval(at, metric, confidence)
        figures: dict[str, Any] = _NO_COSTS | {
            "rank": rank,
            "low": low,
            "high": high,
            "no_interval": findings.why_no_interval(at, metric),
            "behind": lag["value"],
            "behind_low": lag["low"],
            "behind_high": lag["high"],
            "p_value": lag["p_value"],
            "n_shared": found["scores"]["n"][at],
            "no_model_metric": places["no_model"][at],
        }
        standings.append(Standing(**figures))
    return tuple(standings)
