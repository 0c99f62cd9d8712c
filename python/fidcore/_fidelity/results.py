"""What scoring returns."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, fields
from itertools import product
from operator import attrgetter
from typing import Any, ClassVar

from fidcore._display.records import Figures
from fidcore._display.tabular import Grid, Summary, Tabular


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Fidelity(Summary, Figures):
    """How well one estimate orders one objective. The metrics are 1 for the right order."""

    n: int
    """Rows that were scored."""
    omitted: int
    """Rows left out for lack of an objective or of the estimate."""
    front_size: int
    """Rows on the front of the whole space, scored or not."""
    effective_n: float
    """`(Σw)² / Σw²`: about how many rows the weighted metrics rest on."""
    fm_rho: float
    wfm_rho: float
    fm_tau: float
    wfm_tau: float
    wfm_rho_chance: float
    """What `wfm_rho` averages for estimates in random order."""
    fidelity_error: float
    """`50 * (1 - fm_rho)`, in percent."""
    mean_error: float
    """The mean of `|estimated - actual| / |actual|`, in percent."""
    max_error: float
    """The largest of those errors, in percent."""


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Standing(Summary, Figures):
    """One estimate's place in its group by the chosen metric, and what trusting it loses."""

    rank: int | None
    """1 for the leader, and None where the metric is undefined."""
    low: float
    high: float
    """The interval of the metric."""
    no_interval: str | None
    """Why those are NaN, if they are."""
    behind: float
    """The leader's metric less this one's, on the `n_shared` rows that both have."""
    behind_low: float
    behind_high: float
    p_value: float
    n_shared: int
    n_picked: int
    adrs: float
    random_adrs: float
    front_recall: float
    """These four are of `DesignSpace.selection`, with the other objectives as they are."""
    top10_regret: float
    """Of `top_k`, for ten picks or as many as there are."""


FIELDS = tuple(field.name for field in fields(Fidelity))
_values = attrgetter(*FIELDS)


@dataclass(frozen=True, repr=False)
class FidelityTable(Tabular):
    """The fidelity of each estimate in each group, with groups in sorted order.

    Iterating gives `(group, estimate, fidelity)`, where `group` has a label for each of `by`.
    """

    by: tuple[Hashable, ...]
    groups: tuple[tuple[Any, ...], ...]
    estimates: tuple[Hashable, ...]
    scores: tuple[Fidelity, ...]
    """Group after group, and within a group in the order of `estimates`."""

    _FIELDS: ClassVar[tuple[str, ...]] = FIELDS

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[tuple[tuple[Any, ...], Hashable, Fidelity]]:
        keys = product(self.groups, self.estimates)
        for (group, estimate), score in zip(keys, self.scores, strict=True):
            yield group, estimate, score

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The keys of `to_dicts()`. A `by` column named like a later one gets `by_` in front."""
        taken, by = {"estimate", *self._FIELDS}, []
        for name in self.by:
            key = name
            while key in taken or (key != name and key in self.by):
                key = f"by_{key}"
            by.append(key)
        return (*by, "estimate", *self._FIELDS)

    def to_dicts(self) -> list[dict[Hashable, Any]]:
        """A row for each group and estimate, ready for a data frame's constructor."""
        columns = self.columns
        return [dict(zip(columns, row, strict=True)) for row in self._rows()]

    def to_dict(self) -> dict[Hashable, list[Any]]:
        """The same table as `to_dicts()`, by column."""
        rows = list(self._rows())
        return {name: [row[index] for row in rows] for index, name in enumerate(self.columns)}

    def _grid(self) -> Grid:
        shown = (
            "n",
            "front_size",
            "fm_rho",
            "wfm_rho",
            "wfm_rho_chance",
            "fm_tau",
            "wfm_tau",
            "mean_error",
        )
        rows = (
            (*group, estimate, *(getattr(score, name) for name in shown))
            for group, estimate, score in self
        )
        return Grid([*self.by, "estimate", *shown], rows, len(self))

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        return ((*group, estimate, *_values(score)) for group, estimate, score in self)
