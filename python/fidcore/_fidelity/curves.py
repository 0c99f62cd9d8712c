"""How fidelity changes with distance from the front, and with the settings of the weights."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._display.frames import ArrayTable
from fidcore._display.preview import Preview

_PREVIEWED_STEPS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Profile(ArrayTable):
    """Fidelity from the front outwards, as a table with a row for each distinct distance."""

    objective: Hashable
    """The objective that was scored."""
    distance: NDArray[np.float64]
    """The distances from the front, in rising order."""
    count: NDArray[np.int64]
    """The number of scored designs within each distance."""
    fm_tau: NDArray[np.float64]
    """Kendall's τ over those designs, or NaN where it is undefined."""

    def _table(self, rows: Any = ...) -> dict[str, list[Any]]:
        return {key: getattr(self, key)[rows].tolist() for key in ("distance", "count", "fm_tau")}

    def _preview(self) -> Preview:
        total = len(self.count)
        shown = np.arange(total)
        if total > _PREVIEWED_STEPS:
            counts = np.geomspace(self.count[0], self.count[-1], _PREVIEWED_STEPS).round()
            shown = np.unique(np.searchsorted(self.count, counts))
        table = self._table(shown)
        caption = f"Profile of {self.objective}, at {len(shown)} of {total:,} distances"
        return Preview(list(table), zip(*table.values(), strict=True), len(shown), caption)


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(ArrayTable):
    """The weighted fields of `Fidelity` under several settings of the weights.

    Each of those is an array with a row for each `s` and a column for each `k`. As a table, the
    sweep has a row for each pair of `s` and `k`.
    """

    s: NDArray[np.float64]
    """The values of `s` that were tried."""
    k: NDArray[np.float64]
    """The values of `k` that were tried."""
    wfm_rho: NDArray[np.float64]
    """The weighted Spearman's ρ."""
    wfm_tau: NDArray[np.float64]
    """The weighted Kendall's τ."""
    wfm_rho_chance: NDArray[np.float64]
    """The average `wfm_rho` of estimates in random order."""
    effective_n: NDArray[np.float64]
    """About how many designs the weighted metrics rest on."""

    def _table(self) -> dict[str, list[Any]]:
        s, k = np.meshgrid(self.s, self.k, indexing="ij")
        grids = self._fields() | {"s": s, "k": k}
        return {name: grid.ravel().tolist() for name, grid in grids.items()}

    def _preview(self) -> Preview:
        rows = (
            [f"{s:g}", *(f"{tau:z.3f} ({size:,.0f})" for tau, size in zip(*cells, strict=True))]
            for s, *cells in zip(self.s, self.wfm_tau, self.effective_n, strict=True)
        )
        header = ["s", *(f"k={k:g}" for k in self.k)]
        return Preview(header, rows, len(self.s), "WFM_τ (effective points)")
