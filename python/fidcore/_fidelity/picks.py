"""Where a model goes wrong, and what trusting it loses."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.records import ArrayRecord
from fidcore._display.tabular import Grid, Summary, Tabular
from fidcore._input.columns import as_column, check_alignment
from fidcore._input.errors import explain
from fidcore._input.options import as_whole
from fidcore._types import NanPolicy, Values

_SHOWN_STEPS = 12
_COUNT_RULE = "count must be a whole number from 1 to the number of usable rows"


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Tabular, ArrayRecord):
    """Fidelity from the front outwards, with an entry for each distinct distance."""

    objective: Hashable
    distance: NDArray[np.float64]
    count: NDArray[np.int64]
    """The scored points that are no farther from the front than that."""
    fm_tau: NDArray[np.float64]
    """Over those points; NaN where it is undefined."""

    def _grid(self) -> Grid:
        total = len(self.count)
        shown = np.arange(total)
        if total > _SHOWN_STEPS:
            counts = np.geomspace(self.count[0], self.count[-1], _SHOWN_STEPS).round()
            shown = np.unique(np.searchsorted(self.count, counts))
        columns = (each[shown].tolist() for each in (self.distance, self.count, self.fm_tau))
        caption = f"Profile of {self.objective}, at {len(shown)} of {total:,} distances"
        return Grid(
            ["distance", "count", "fm_tau"], zip(*columns, strict=True), len(shown), caption
        )


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Tabular, ArrayRecord):
    """The weighted fields of `Fidelity`, each with a row for each `s` and a column for each `k`."""

    s: NDArray[np.float64]
    k: NDArray[np.float64]
    wfm_rho: NDArray[np.float64]
    wfm_tau: NDArray[np.float64]
    wfm_rho_chance: NDArray[np.float64]
    effective_n: NDArray[np.float64]

    def _grid(self) -> Grid:
        rows = (
            [f"{s:g}", *(f"{tau:z.3f} ({size:,.0f})" for tau, size in zip(*cells, strict=True))]
            for s, *cells in zip(self.s, self.wfm_tau, self.effective_n, strict=True)
        )
        header = ["s", *(f"k={k:g}" for k in self.k)]
        return Grid(header, rows, len(self.s), "WFM_τ (effective points)")


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Summary, ArrayRecord):
    """The designs that the estimates put on the front, judged by their actual values."""

    picked: NDArray[np.bool_]
    """For each row. Of rows with the same estimates, only the worst is picked."""
    n_picked: int
    precision: float
    """The share of the picks that are on the true front."""
    recall: float
    """The share of the distinct true-front points that were picked."""
    adrs: float
    """How far the best pick falls short of a true-front point, on average: 0.05 is 5%."""
    igd: float
    """The mean distance from a true-front point to the nearest pick, with ranges scaled to 0-1."""
    random_adrs: float
    """The mean `adrs` of `n_picked` designs drawn at random."""


@dataclass(frozen=True, eq=False, repr=False)
class TopK(Summary, ArrayRecord):
    """The `count` designs with the best estimates, judged by their actual values."""

    count: int
    precision: float
    """The share of them that are at least as good as the true `count`-th best."""
    regret: float
    """`|best_picked - best| / |best|`: 0.05 is 5%."""
    best: float
    best_picked: float


def top_k(
    actual: Values,
    estimated: Values,
    count: int,
    *,
    maximize: bool = False,
    nan_policy: NanPolicy = "raise",
) -> TopK:
    """What is lost by building only the `count` designs with the best estimates.

    Among equal estimates the worse actual value is picked first. With `"omit"`, a row that lacks
    only an estimate cannot be picked, but may still be the best. O(n).

    >>> top_k([10, 11, 12, 20], [3, 1, 2, 4], 2)
    TopK(count=2, precision=0.5, regret=0.1, best=10, best_picked=11)
    """
    actual, estimated = as_column(actual, "actual"), as_column(estimated, "estimated")
    check_alignment(actual, estimated)
    count = as_whole(count, 1, 2**63, _COUNT_RULE)
    if not isinstance(maximize, bool | np.bool_):
        raise ValueError(f"maximize must be True or False, not {maximize!r}")
    try:
        return TopK(count, *_core.top_k(actual, estimated, count, bool(maximize), nan_policy))
    except _core.ColumnError as error:
        if error.args[0] == "too_few_rows":
            raise ValueError(f"{_COUNT_RULE}, which is {error.args[2]:,}, not {count}") from None
        raise explain(error, actual=actual, estimated=estimated) from None
