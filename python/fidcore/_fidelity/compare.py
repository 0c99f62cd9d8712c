"""What `DesignSpace.compare` returns."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.records import ArrayRecord
from fidcore._display.tabular import Grid, Summary, Tabular
from fidcore._display.words import METRIC_NAMES, counted, percent
from fidcore._fidelity.results import Fidelity
from fidcore._input.errors import WHY_NO_INTERVAL, UndefinedMetricWarning
from fidcore._input.frames import position_of
from fidcore._input.options import as_metric
from fidcore._types import Metric

_METRICS: tuple[Metric, ...] = get_args(Metric.__value__)


@dataclass(frozen=True, eq=False, repr=False)
class Difference(Summary, ArrayRecord):
    """One model's metric less another's on the same rows. All but `value` may be NaN."""

    value: float
    low: float
    high: float
    p_value: float
    """Two-sided: under `1 - confidence` just when the interval leaves out 0."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Tabular, ArrayRecord):
    """Models on the rows that all of them have, with intervals and paired differences."""

    objective: Hashable
    confidence: float
    names: tuple[Hashable, ...]
    _scores: tuple[Fidelity, ...]
    _caveats: tuple[tuple[str | None, ...], ...]
    """For each model and metric, why there is no interval."""
    _spreads: NDArray[np.float64]
    """For each model, each one up to itself, and each metric: the core's three figures."""

    @property
    def scores(self) -> dict[Hashable, Fidelity]:
        return dict(zip(self.names, self._scores, strict=True))

    def interval(self, name: Hashable, metric: Metric = "wfm_tau") -> tuple[float, float]:
        """`(low, high)`. With too little data both are NaN, and a warning says why."""
        self._warn([name], metric)
        return self._interval(self._place(name), metric)

    def difference(self, a: Hashable, b: Hashable, metric: Metric = "wfm_tau") -> Difference:
        """Model `a` less model `b`. It has an interval and a p-value if both models have one."""
        self._warn([a, b], metric)
        return self._difference(self._place(a), self._place(b), metric)

    def why_no_interval(self, name: Hashable, metric: Metric = "wfm_tau") -> str | None:
        """None if there is one."""
        caveat = self._caveats[self._place(name)][_METRICS.index(as_metric(metric))]
        return caveat and WHY_NO_INTERVAL[caveat]

    def to_dict(self) -> dict[str, Any]:
        """Each model's scores and intervals, and the difference of each pair, as plain values."""
        names = list(enumerate(self.names))
        return {
            "objective": self.objective,
            "confidence": self.confidence,
            "scores": {name: score.to_dict() for name, score in self.scores.items()},
            "intervals": {
                name: {metric: list(self._interval(at, metric)) for metric in _METRICS}
                for at, name in names
            },
            "differences": [
                {"a": a, "b": b, "metric": metric, **self._difference(i, j, metric).to_dict()}
                for (i, a), (j, b) in combinations(names, 2)
                for metric in _METRICS
            ],
        }

    def _place(self, name: Hashable) -> int:
        return position_of(name, self.names, "name", "model")

    def _spread(self, first: int, second: int, metric: Metric) -> list[float]:
        later, earlier = max(first, second), min(first, second)
        return list(self._spreads[later * (later + 1) // 2 + earlier, _METRICS.index(metric)])

    def _interval(self, place: int, metric: Metric) -> tuple[float, float]:
        value, spread = getattr(self._scores[place], metric), self._spread(place, place, metric)
        return _core.interval(metric, value, spread, self.confidence)

    def _difference(self, first: int, second: int, metric: Metric) -> Difference:
        if first == second:
            return Difference(0.0, 0.0, 0.0, 1.0)
        values = getattr(self._scores[first], metric), getattr(self._scores[second], metric)
        spread = self._spread(first, second, metric)
        return Difference(*_core.difference(values, spread, self.confidence))

    def _warn(self, names: list[Hashable], metric: Metric) -> None:
        for name in names:
            if why := self.why_no_interval(name, metric):
                message = f"{metric} of {name!r} has no interval: {why}"
                return warnings.warn(message, UndefinedMetricWarning, stacklevel=3)
        return None

    def _cell(self, place: int, metric: Metric) -> str:
        value, (low, high) = getattr(self._scores[place], metric), self._interval(place, metric)
        return f"{value:z.3f}" + ("" if np.isnan(low) else f" ({low:z.3f} to {high:z.3f})")

    def _grid(self) -> Grid:
        metrics: list[Any] = list(METRIC_NAMES)
        rows = (
            [name, *(self._cell(at, metric) for metric in metrics), percent(score.mean_error)]
            for at, (name, score) in enumerate(self.scores.items())
        )
        first = self._scores[0]
        reasons = {each: None for caveats in self._caveats for each in caveats if each}
        caption = (
            f"Fidelity to {self.objective} on {counted(first.n, 'row')} ({first.effective_n:,.1f} "
            f"effective), with {100 * self.confidence:g}% intervals. "
            f"WFM_ρ is {first.wfm_rho_chance:+z.2f} by chance."
            + "".join(f" No interval where {WHY_NO_INTERVAL[each]}." for each in reasons)
        )
        return Grid(["model", *METRIC_NAMES.values(), "mean err"], rows, len(self.names), caption)
