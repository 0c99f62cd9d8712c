"""What `compare_table` returns."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, product
from operator import attrgetter
from typing import Any

from fidcore._diagnosis.diagnosis import Diagnosis
from fidcore._display.preview import Preview
from fidcore._display.report import Note, Report
from fidcore._display.text import Block
from fidcore._display.words import directions, group_name, listed
from fidcore._fidelity import notes, text_tables, verdict
from fidcore._fidelity.census import Census
from fidcore._fidelity.fidelity_table import FidelityTable
from fidcore._fidelity.gate import Gate
from fidcore._fidelity.problem import Problem
from fidcore._fidelity.score import Fidelity
from fidcore._fidelity.sentinels import Marks
from fidcore._fidelity.standing import Entry, Standing
from fidcore._fidelity.summary import OverallTable, summarize
from fidcore._fidelity.units import in_other_units
from fidcore._input.parameters import Parameters
from fidcore._types import GroupKey, Metric

# With more groups than this, only the verdict on the whole table is printed.
_MOST_VERDICTS = 30
# A group that lacks the actual values of more designs than both of these is only partly simulated.
_FEW_UNSIMULATED = 2
_SMALL_UNSIMULATED_SHARE = 0.1


@dataclass(frozen=True, repr=False)
class ScoreReport(FidelityTable, Report):
    """Scores with notes and a gate. On a cluster, where there are no intervals, this is all."""

    actual: Hashable
    """The name of the objective that was scored, or a tuple of several."""
    metric: Metric
    """The metric that ranks the estimates and decides the gate."""
    _problem: Problem = field(kw_only=True, compare=False)
    """A copy of the columns, or on a cluster a sample of their rows."""
    _census: Census = field(kw_only=True, compare=False)
    _marks: Marks = field(kw_only=True, compare=False)
    _gate: Gate = field(kw_only=True)

    @property
    def failures(self) -> tuple[Note, ...]:
        """Why the gate was not passed, as a `Note` for each reason."""
        return tuple(self._failures())

    @property
    def passed(self) -> bool:
        """Whether the gate was passed. It is True if no gate was set."""
        return not self.failures

    @property
    def _subject(self) -> str:
        estimates = self.estimates[0] if len(self.estimates) == 1 else "estimates"
        among = ", among the simulated designs" * bool(self._partial_groups)
        return f"Fidelity of {estimates} to {listed(self._problem.actual.names)}{among}"

    @property
    def _title(self) -> str:
        return f"{self._subject} ({directions(self._problem.objectives, self._problem.maximized)})"

    @property
    def _estimate_labels(self) -> list[str]:
        """Names each estimate. If models share an estimate, it adds the name of the model."""
        models, width = self._problem.models, self._problem.actual.width
        is_shared = len({*self.estimates}) < len(self.estimates)
        return [
            f"{name}" + f" in {models[at // width]}" * is_shared
            for at, name in enumerate(self.estimates)
        ]

    @cached_property
    def _other_units(self) -> dict[Hashable, float]:
        return in_other_units(self._problem)

    @cached_property
    def _partial_groups(self) -> dict[GroupKey, int]:
        """Maps each group with many unsimulated designs to its count of rows that did not fail."""
        firsts = zip(self.groups, self.scores[:: len(self.estimates)], strict=True)
        rows = {group: each.n + each.omitted for group, each in firsts if each.omitted}
        return {
            group: rows[group]
            for group in rows
            if self._census.unsimulated[group]
            > max(_FEW_UNSIMULATED, _SMALL_UNSIMULATED_SHARE * rows[group])
        }

    @property
    def _vouched(self) -> tuple[str, list[float]]:
        """The figure of each row that a gate holds to `min_fidelity`, after the words for it."""
        return "it is", [getattr(score, self.metric) for score in self.scores]

    @property
    def _blank_objectives(self) -> tuple[Hashable, ...]:
        names = dict.fromkeys([*self._problem.objectives, *self._problem.constrained.names])
        return tuple(name for name in names if self._census.blanks[name])

    def _unsimulated(self, groups: Collection[GroupKey], named: bool = True) -> str:
        """Says how many designs of these partly simulated groups lack which columns."""
        lacking = sum(self._census.unsimulated[group] for group in groups)
        total = sum(self._partial_groups[group] for group in groups)
        where = f" of {listed(map(group_name, groups), 3)}" if self.by and named else ""
        columns = " or ".join(map(str, self._blank_objectives))
        return f"{lacking:,} of the {total:,} designs{where} have estimates but no {columns}"

    def _has_errors(self, estimate: int) -> bool:
        is_reversed = self._problem.is_reversed(estimate)
        return not is_reversed and self.estimates[estimate] not in self._other_units

    def _failures(self) -> Iterator[Note]:
        return self._gate.on_scores(self)

    def _summary(self) -> list[str]:
        """Returns the lines that go with the table when it is written for a program."""
        return [self._title]

    def _notes(self) -> Iterator[Note]:
        return notes.on_scores(self, [None] * len(self))

    def _blocks(self) -> list[Block]:
        return [text_tables.metrics(self, self._title)]


@dataclass(frozen=True, repr=False)
class ComparisonTable(ScoreReport):
    """Everything that `compare_table` finds out about some estimation models.

    As a table it has a row for each group and estimate, with the fields of `Fidelity` and of
    `Standing`. If several objectives are estimated, the columns `actual` and `model` say what each
    row belongs to. With `parameters`, it also has `resolution`, `weakest_parameter`, and columns
    such as `pairs[ways]`, `fm_tau[ways]` and `finding[ways]`. It keeps a copy of the scored
    columns, for its notes and plots.
    """

    confidence: float
    """The confidence level of the intervals and the tests."""
    standings: tuple[Standing, ...]
    """The standing of each row, in the order of `scores`."""
    adrs_target: float
    """The ADRS that `to_adrs` counts the simulations to."""
    recall_target: float
    """The share of the front that `to_recall` counts the simulations to."""
    _coverage: float = field(kw_only=True)
    _seed: int = field(kw_only=True)
    _parameters: Parameters | None = field(kw_only=True, compare=False)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """Where each estimate is wrong: by design parameter, and by the gap between designs."""
        return Diagnosis(self._problem, self._parameters, self.confidence, self._is_partial)

    @cached_property
    def summary(self) -> OverallTable | None:
        """Each estimate over all groups, or None unless at least two groups can be scored."""
        return summarize(self) if len(self.groups) > 1 else None

    def ranking(self, group: int = 0) -> list[Entry]:
        """List the estimates of one group, best first by the metric, objective after objective.

        Args:
            group: The group's position in `groups`.

        Returns:
            A named tuple `(estimate, fidelity, standing)` for each estimate.

        Raises:
            IndexError: If there is no such group.

        Examples:
            >>> runs = {"time": [1, 2, 3, 4], "poor": [9, 8, 7, 9], "good": [2, 4, 6, 8]}
            >>> result = fidcore.compare_table(runs, actual="time", estimated=["poor", "good"])
            >>> [entry.estimate for entry in result.ranking()]
            ['good', 'poor']
        """
        span = self._rows_of(group)
        entries = [
            *map(Entry, self.estimates, self.scores[span], self.standings[span], strict=True)
        ]
        return [entries[at] for at in self._best_first(group)]

    def verdict(self, group: int | None = None) -> str:
        """Say which model orders designs best, and which finds the front in the fewest simulations.

        Args:
            group: A position in `groups`. Without it, the verdict is on the whole table.

        Returns:
            Up to three sentences. They name one winner only if both answers agree.

        Raises:
            IndexError: If there is no such group.

        Examples:
            >>> runs = {"time": [1, 2, 3, 4], "a": [2, 4, 6, 8], "b": [3, 1, 5, 7]}
            >>> result = fidcore.compare_table(runs, actual="time", estimated=["a", "b"])
            >>> result.verdict().split(". ")[1]
            'Finding the best design takes 1 simulation with a, 2 with b and 4 with no model.'
        """
        if group is None and len(self.groups) != 1:
            return " ".join(verdict.on_groups(self))
        return " ".join(verdict.on_group(self, group or 0))

    @property
    def _fields(self) -> tuple[str, ...]:
        # Fields that scripts may read by position keep their places, so `failed` follows them all.
        *scores, failed = Fidelity.__match_args__
        several = ("actual", "model") * (self._problem.actual.width > 1)
        return *scores, *Standing.__match_args__, failed, *several, *self.diagnosis._columns

    def _column(self, field: str) -> list[Any]:
        if field in Standing.__match_args__:
            return list(map(attrgetter(field), self.standings))
        if field in Fidelity.__match_args__:
            return super()._column(field)
        if field in self.diagnosis._columns:
            return list(self.diagnosis._columns[field])
        pairs = product(self.groups, self._problem.models, self._problem.actual.names)
        return [model if field == "model" else actual for _, model, actual in pairs]

    def _rows_of(self, group: int) -> slice:
        first = range(len(self.groups))[group] * len(self.estimates)
        return slice(first, first + len(self.estimates))

    def _best_first(self, group: int) -> list[int]:
        """Returns positions in `estimates`."""
        standings, width = self.standings[self._rows_of(group)], self._problem.actual.width
        count = len(standings)
        return sorted(range(count), key=lambda at: (at % width, standings[at].rank or count + 1))

    def _target(self, field: str) -> str:
        if field == "to_adrs":
            return f"{100 * self.adrs_target:g}% ADRS"
        return f"{100 * self.recall_target:g}% of the front"

    def _failures(self) -> Iterator[Note]:
        return chain(super()._failures(), self._gate.on_standings(self))

    @property
    def _is_partial(self) -> bool:
        return bool(self._partial_groups)

    def _headline(self, group: int) -> str:
        return verdict.on_group(self, group)[0]

    def _verdicts_by_group(self) -> list[str]:
        is_worthwhile = len(self.estimates) > 1 and 1 < len(self.groups) <= _MOST_VERDICTS
        groups = enumerate(self.groups if is_worthwhile else ())
        return [f"{group_name(group)}: {self._headline(at)}" for at, group in groups]

    def _summary(self) -> list[str]:
        return [self._title, self.verdict(), *self._verdicts_by_group(), *self.diagnosis._summary()]

    def _notes(self) -> Iterator[Note]:
        return notes.on_scores(self, self.standings)

    def _blocks(self) -> list[Block]:
        overall = text_tables.overall(self, self.summary) if self.summary else None
        standings = text_tables.standings(self, "Group by group" if overall else "")
        details = text_tables.picks(self), text_tables.other_metrics(self)
        return [
            self._title,
            self.verdict(),
            overall,
            standings,
            self._verdicts_by_group(),
            *details,
            *self.diagnosis._blocks(),
        ]

    def _preview(self) -> Preview:
        shown = "to_recall", "to_adrs", "no_model_to_recall", "low", "high", "p_value"
        rows = (
            (*group, name, getattr(score, self.metric), *attrgetter(*shown)(standing))
            for number, group in enumerate(self.groups)
            for name, score, standing in self.ranking(number)
        )
        header = [*self.by, "estimate", self.metric, *shown]
        return Preview(header, rows, len(self), self.verdict(), self.failures + self.notes)
