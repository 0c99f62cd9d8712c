"""What `compare_table` returns."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, ClassVar

from fidcore._display.tabular import Grid
from fidcore._fidelity import verdict as _verdict
from fidcore._fidelity.results import FIELDS, FidelityTable, Standing
from fidcore._types import Metric

_OWN_FIELDS = tuple(field.name for field in fields(Standing))
_own_values = attrgetter(*_OWN_FIELDS)


@dataclass(frozen=True, repr=False)
class ComparisonTable(FidelityTable):
    """A `FidelityTable` whose rows also hold the fields of a `Standing`."""

    actual: Hashable
    metric: Metric
    confidence: float
    standings: tuple[Standing, ...]
    """In the order of `scores`."""

    _FIELDS: ClassVar[tuple[str, ...]] = FIELDS + _OWN_FIELDS

    def ranking(self, group: int = 0) -> list[_verdict.Entry]:
        """`(estimate, fidelity, standing)` for each estimate, best first, in `groups[group]`."""
        first = range(len(self.groups))[group] * len(self.estimates)
        span = slice(first, first + len(self.estimates))
        entries = map(
            _verdict.Entry, self.estimates, self.scores[span], self.standings[span], strict=True
        )
        return sorted(entries, key=lambda entry: entry.standing.rank or len(self.estimates) + 1)

    def verdict(self, group: int | None = None) -> str:
        """A sentence on which estimate to trust, in `groups[group]` or over the whole table."""
        if group is None and len(self.groups) != 1:
            rankings = map(self.ranking, range(len(self.groups)))
            return _verdict.on_groups(dict(zip(self.groups, rankings, strict=True)), self)
        return _verdict.on_group(self.ranking(group or 0), self)

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        rows = zip(super()._rows(), self.standings, strict=True)
        return (row + _own_values(standing) for row, standing in rows)

    def _grid(self) -> Grid:
        shown = "low", "high", "p_value", "adrs", "random_adrs", "front_recall", "top10_regret"
        rows = (
            (*group, name, getattr(score, self.metric), *attrgetter(*shown)(standing))
            for number, group in enumerate(self.groups)
            for name, score, standing in self.ranking(number)
        )
        return Grid([*self.by, "estimate", self.metric, *shown], rows, len(self), self.verdict())
