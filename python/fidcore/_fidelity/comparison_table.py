"""What `compare_table` returns."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, ClassVar

from fidcore._display.preview import Preview
from fidcore._display.report import Note, Report
from fidcore._display.text import Block
from fidcore._display.words import directions, group_name
from fidcore._fidelity import notes, text_tables, verdict
from fidcore._fidelity.fidelity_table import FidelityTable
from fidcore._fidelity.gate import Gate
from fidcore._fidelity.problem import Problem
from fidcore._fidelity.standing import Entry, Standing
from fidcore._types import Metric

# With more groups than this, only the verdict on the whole table is printed.
_MOST_VERDICTS = 30


@dataclass(frozen=True, repr=False)
class ScoreReport(FidelityTable, Report):
    """Scores with notes and a gate. On a cluster, where there are no intervals, this is all."""

    actual: Hashable
    """The name of the objective that was scored."""
    metric: Metric
    """The metric that ranks the estimates and decides the gate."""
    _problem: Problem = field(kw_only=True, compare=False)
    """A copy of the columns, or on a cluster a sample of their rows."""
    _missing: tuple[int, ...] = field(kw_only=True, compare=False)
    """For each estimate, how many rows of the whole table lack it."""
    _gate: Gate = field(kw_only=True)

    @property
    def failures(self) -> tuple[Note, ...]:
        """Why the gate that `min_fidelity` sets was not passed, as a `Note` for each reason."""
        return tuple(self._gate.failures(self))

    @property
    def passed(self) -> bool:
        """Whether the gate was passed. It is True if no gate was set."""
        return not self.failures

    @property
    def _subject(self) -> str:
        estimates = self.estimates[0] if len(self.estimates) == 1 else "estimates"
        return f"Fidelity of {estimates} to {self.actual}"

    @property
    def _title(self) -> str:
        return f"{self._subject} ({directions(self._problem.objectives, self._problem.maximized)})"

    def _summary(self) -> list[str]:
        """Returns the lines that go with the table when it is written for a program."""
        return [self._title]

    def _notes(self) -> Iterator[Note]:
        return notes.on_scores(self, [None] * len(self))

    def _blocks(self) -> list[Block]:
        return [text_tables.metrics(self, self._title)]


@dataclass(frozen=True, repr=False)
class ComparisonTable(ScoreReport):
    """Everything that `compare_table` finds out about the estimates of one objective.

    As a table it has a row for each group and estimate, with the fields of `Fidelity` and of
    `Standing`. It keeps a copy of the scored columns, for its notes and plots.
    """

    confidence: float
    """The confidence level of the intervals and the tests."""
    standings: tuple[Standing, ...]
    """The standing of each row, in the order of `scores`."""

    _FIELDS: ClassVar[tuple[str, ...]] = FidelityTable._FIELDS + Standing.__match_args__

    def ranking(self, group: int = 0) -> list[Entry]:
        """List the estimates of one group, best first.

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
        first = range(len(self.groups))[group] * len(self.estimates)
        span = slice(first, first + len(self.estimates))
        entries = map(Entry, self.estimates, self.scores[span], self.standings[span], strict=True)
        return sorted(entries, key=lambda entry: entry.standing.rank or len(self.estimates) + 1)

    def verdict(self, group: int | None = None) -> str:
        """Say in a sentence which estimate to trust.

        Args:
            group: A position in `groups`. Without it, the verdict is on the whole table.

        Returns:
            The sentence.

        Raises:
            IndexError: If there is no such group.

        Examples:
            >>> runs = {"time": [1, 2, 3, 4], "a": [2, 4, 6, 8], "b": [1, 3, 5, 7]}
            >>> fidcore.compare_table(runs, actual="time", estimated=["a", "b"]).verdict()
            'a and b tie in WFM_τ.'
        """
        if group is None and len(self.groups) != 1:
            return verdict.on_groups(self)
        return verdict.on_group(self.ranking(group or 0), self)

    def _verdicts_by_group(self) -> list[str]:
        is_worthwhile = len(self.estimates) > 1 and 1 < len(self.groups) <= _MOST_VERDICTS
        groups = enumerate(self.groups if is_worthwhile else ())
        return [f"{group_name(group)}: {self.verdict(at)}" for at, group in groups]

    def _summary(self) -> list[str]:
        return [self._title, *self._verdicts_by_group(), self.verdict()]

    def _notes(self) -> Iterator[Note]:
        return notes.on_scores(self, self.standings)

    def _blocks(self) -> list[Block]:
        tables = text_tables.standings(self, self._title), text_tables.other_metrics(self)
        return [*tables, self._verdicts_by_group(), self.verdict()]

    def _figures(self) -> list[list[Any]]:
        own = (list(map(attrgetter(name), self.standings)) for name in Standing.__match_args__)
        return [*super()._figures(), *own]

    def _preview(self) -> Preview:
        shown = "low", "high", "p_value", "adrs", "random_adrs", "front_recall", "top10_regret"
        rows = (
            (*group, name, getattr(score, self.metric), *attrgetter(*shown)(standing))
            for number, group in enumerate(self.groups)
            for name, score, standing in self.ranking(number)
        )
        header = [*self.by, "estimate", self.metric, *shown]
        return Preview(header, rows, len(self), self.verdict(), self.failures + self.notes)
