"""What `DesignSpace.compare` returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.frames import ArrayTable
from fidcore._display.preview import Preview, Summary
from fidcore._display.records import ArrayRecord
from fidcore._display.words import METRIC_NAMES, counted, percent
from fidcore._fidelity.score import Fidelity
from fidcore._input.errors import WHY_NO_INTERVAL, warn_undefined
from fidcore._input.names import position_of
from fidcore._input.options import METRICS, as_choice
from fidcore._types import Metric


@dataclass(frozen=True, eq=False, repr=False)
class Difference(Summary, ArrayRecord):
    """One model's metric minus another's, on the same rows."""

    value: float
    """The difference. The other fields are NaN if there is too little data for an interval."""
    low: float
    """The lower end of its confidence interval."""
    high: float
    """The upper end of that interval."""
    p_value: float
    """The two-sided p-value. It is below `1 - confidence` just when the interval excludes 0."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(ArrayTable):
    """Several models scored on the rows that they all have, with intervals and paired tests.

    As a table it has a row for each model, with the fields of `Fidelity` and the ends of each
    metric's interval, such as `wfm_tau_low` and `wfm_tau_high`.
    """

    objective: Hashable
    """The objective that was scored."""
    confidence: float
    """The confidence level of the intervals."""
    names: tuple[Hashable, ...]
    """The names of the models."""
    _scores: tuple[Fidelity, ...]
    _no_interval: tuple[tuple[str | None, ...], ...]
    """For each model and each metric, the caveat that leaves it without an interval."""
    _spreads: dict[str, NDArray[np.float64]]
    """The jackknife's standard errors and what goes with them, in the order of `_spread`."""

    @property
    def scores(self) -> dict[Hashable, Fidelity]:
        """Each model's scores, by its name."""
        return dict(zip(self.names, self._scores, strict=True))

    def interval(self, name: Hashable, metric: Metric = "wfm_tau") -> tuple[float, float]:
        """Get the confidence interval of one model's metric.

        Args:
            name: The model's name.
            metric: The name of the metric.

        Returns:
            `(low, high)`. With too little data both are NaN, and a warning says why.

        Raises:
            ValueError: If there is no such model or metric.

        Examples:
            >>> x = np.arange(200.0)
            >>> space = fidcore.DesignSpace({"time": x, "area": -x})
            >>> result = space.compare({"a": x % 150}, "time")
            >>> low, high = result.interval("a", "fm_tau")
            >>> low < result.scores["a"].fm_tau < high
            True
        """
        self._warn([name], metric)
        return self._interval(self._position(name), metric)

    def difference(self, a: Hashable, b: Hashable, metric: Metric = "wfm_tau") -> Difference:
        """Test one model against another.

        Args:
            a: The name of a model.
            b: The name of the model whose metric is subtracted from that of `a`.
            metric: The name of the metric.

        Returns:
            The difference. It has an interval and a p-value if both models have an interval.

        Raises:
            ValueError: If there is no such model or metric.

        Examples:
            >>> x = np.arange(200.0)
            >>> space = fidcore.DesignSpace({"time": x, "area": -x})
            >>> result = space.compare({"fine": x + x % 5 * 3, "coarse": x + x % 7 * 9}, "time")
            >>> result.difference("fine", "coarse").low > 0
            True
        """
        self._warn([a, b], metric)
        return self._difference(self._position(a), self._position(b), metric)

    def why_no_interval(self, name: Hashable, metric: Metric = "wfm_tau") -> str | None:
        """Say why a model's metric has no confidence interval.

        Args:
            name: The model's name.
            metric: The name of the metric.

        Returns:
            The reason, or None if there is an interval.

        Raises:
            ValueError: If there is no such model or metric.

        Examples:
            >>> fidcore.DesignSpace([1, 2, 3]).compare({"a": [1, 3, 2]}, 0).why_no_interval("a")
            'there are under 10 effective points'
        """
        caveats = self._no_interval[self._position(name)]
        caveat = caveats[METRICS.index(as_choice(metric, METRICS, "metric"))]
        return caveat and WHY_NO_INTERVAL[caveat]

    def to_dict(self) -> dict[str, Any]:
        """Return each model's scores and intervals, and each pair's difference, as plain values."""
        names = list(enumerate(self.names))
        return {
            "objective": self.objective,
            "confidence": self.confidence,
            "scores": {name: score.to_dict() for name, score in self.scores.items()},
            "intervals": {
                name: {metric: list(self._interval(at, metric)) for metric in METRICS}
                for at, name in names
            },
            "differences": [
                {"a": a, "b": b, "metric": metric, **self._difference(i, j, metric).to_dict()}
                for (i, a), (j, b) in combinations(names, 2)
                for metric in METRICS
            ],
        }

    def _position(self, name: Hashable) -> int:
        return position_of(name, self.names, "name", "model")

    def _spread(self, first: int, second: int, metric: Metric) -> dict[str, float]:
        """The pairs of models form a lower triangle, whose diagonal holds each model by itself."""
        row, column = max(first, second), min(first, second)
        at = (row * (row + 1) // 2 + column) * len(METRICS) + METRICS.index(metric)
        return {name: values[at] for name, values in self._spreads.items()}

    def _interval(self, model: int, metric: Metric) -> tuple[float, float]:
        value, spread = getattr(self._scores[model], metric), self._spread(model, model, metric)
        return _core.interval(metric, value, spread, self.confidence)

    def _difference(self, first: int, second: int, metric: Metric) -> Difference:
        if first == second:
            return Difference(0.0, 0.0, 0.0, 1.0)
        values = getattr(self._scores[first], metric), getattr(self._scores[second], metric)
        spread = self._spread(first, second, metric)
        return Difference(**_core.difference(values, spread, self.confidence))

    def _warn(self, names: list[Hashable], metric: Metric) -> None:
        reasons = ((name, self.why_no_interval(name, metric)) for name in names)
        messages = [f"{metric} of {name!r} has no interval: {why}" for name, why in reasons if why]
        warn_undefined(messages[:1])

    def _table(self) -> dict[str, list[Any]]:
        table = {"model": list(self.names)}
        for name in Fidelity.__match_args__:
            table[name] = [getattr(score, name) for score in self._scores]
        for metric in METRICS:
            ends = zip(*(self._interval(at, metric) for at in range(len(self.names))), strict=True)
            table[f"{metric}_low"], table[f"{metric}_high"] = map(list, ends)
        return table

    def _cell(self, model: int, metric: Any) -> str:
        value, (low, high) = getattr(self._scores[model], metric), self._interval(model, metric)
        return f"{value:z.3f}" + ("" if np.isnan(low) else f" ({low:z.3f} to {high:z.3f})")

    def _preview(self) -> Preview:
        rows = (
            [name, *(self._cell(at, metric) for metric in METRIC_NAMES), percent(score.mean_error)]
            for at, (name, score) in enumerate(self.scores.items())
        )
        # All models have the same rows, except one that has no values.
        first = max(self._scores, key=lambda score: score.n)
        reasons = {each: None for caveats in self._no_interval for each in caveats if each}
        caption = (
            f"Fidelity to {self.objective} on {counted(first.n, 'row')} ({first.effective_n:,.1f} "
            f"effective), with {100 * self.confidence:g}% intervals. "
            f"WFM_ρ is {first.wfm_rho_chance:+z.2f} by chance."
            + "".join(f" No interval where {WHY_NO_INTERVAL[each]}." for each in reasons)
        )
        header = ["model", *METRIC_NAMES.values(), "mean err"]
        return Preview(header, rows, len(self.names), caption)
