"""What `Plan.score` returns."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._display.preview import Preview, Previewed
from fidcore._display.records import same
from fidcore._display.report import Note
from fidcore._display.words import METRIC_NAMES, counted
from fidcore._input.errors import warn_undefined
from fidcore._input.options import METRICS, as_choice
from fidcore._planning.findings import Findings, as_width
from fidcore._types import Metric


@dataclass(frozen=True, eq=False, repr=False)
class PlannedScore(Previewed):
    """How well one estimate orders a whole space, judged from a planned sample of it.

    Each metric estimates what `score` would give if every design were simulated.
    """

    estimate: Hashable
    """The name of the estimate, or its position if it has none."""
    fm_rho: float
    """Spearman's ρ."""
    wfm_rho: float
    """Spearman's ρ, in which a design counts less the farther it is from the true front."""
    fm_tau: float
    """Kendall's τ."""
    wfm_tau: float
    """Kendall's τ, in which a design counts less the farther it is from the true front."""
    front: NDArray[np.int64]
    """The positions of the best designs found, which are the front of the simulated ones."""
    designs: int
    """The number of designs in the space."""
    simulated: int
    """The number of planned designs that have a result, including those that failed."""
    blank: int
    """The number of planned designs that have no result yet."""
    failed: int
    """The number of designs that are known to fail or to break a constraint."""
    confidence: float
    """The confidence level of the intervals."""
    notes: tuple[Note, ...]
    """What to know before trusting the result."""
    _findings: Findings = field(kw_only=True)
    _position: int = field(kw_only=True)

    def __post_init__(self) -> None:
        self.front.setflags(write=False)

    def __eq__(self, other: object) -> bool:
        return (
            same(self.to_dict(), other.to_dict()) if type(other) is type(self) else NotImplemented
        )

    def interval(self, metric: Metric = "wfm_tau") -> tuple[float, float]:
        """Get the confidence interval of a metric of the whole space.

        It allows for the luck of the draw, and for doubt about where the true front lies.

        Args:
            metric: The name of the metric.

        Returns:
            `(low, high)`. If no interval would be honest, both are NaN, and a warning says why.

        Raises:
            ValueError: If there is no such metric.

        Examples:
            >>> time = np.arange(1000.0)
            >>> planned = fidcore.plan(model := time + 300 * np.sin(time), budget=100)
            >>> low, high = planned.score(np.where(planned.selected, time, np.nan)).interval()
            >>> low < fidcore.score(time, model).wfm_tau < high
            True
        """
        if why := self.why_no_interval(metric):
            warn_undefined([f"{metric} has no interval: {why}"])
        return self._interval(metric)

    def why_no_interval(self, metric: Metric = "wfm_tau") -> str | None:
        """Say why a metric has no confidence interval.

        Args:
            metric: The name of the metric.

        Returns:
            The reason, or None if there is an interval.

        Raises:
            ValueError: If there is no such metric.

        Examples:
            >>> time = np.arange(1000.0)
            >>> planned = fidcore.plan(time, budget=100)
            >>> finished = planned.selected & (time < 500)
            >>> planned.score(np.where(finished, time, np.nan)).why_no_interval()
            'over a twentieth of the planned designs are blank, and may be the slow ones'
        """
        return self._findings.why_no_interval(self._position, as_choice(metric, METRICS, "metric"))

    def budget_for(self, width: float, metric: Metric = "wfm_tau") -> int | None:
        """Say roughly what budget would narrow a metric's interval to some width.

        Args:
            width: The wanted distance between the ends of the interval.
            metric: The name of the metric.

        Returns:
            A budget for `Plan.extend`, which includes the simulations so far, or None if there is
            no interval to go by.

        Raises:
            ValueError: If the width is not between 0 and 2, or there is no such metric.

        Examples:
            >>> time = np.arange(5000.0)
            >>> planned = fidcore.plan(time + 1500 * np.sin(time), budget=100)
            >>> result = planned.score(np.where(planned.selected, time, np.nan))
            >>> result.budget_for(0.05) > result.budget_for(0.1) > 100
            True
        """
        metric = as_choice(metric, METRICS, "metric")
        return self._findings.budget_for(self._position, as_width(width), metric, self.confidence)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields by name as plain values, and the `intervals` of the four metrics."""
        return {name: getattr(self, name) for name in self.__match_args__} | {
            "front": self.front.tolist(),
            "notes": [note.to_dict() for note in self.notes],
            "intervals": {metric: list(self._interval(metric)) for metric in METRICS},
        }

    def _interval(self, metric: Any) -> tuple[float, float]:
        return self._findings.interval(self._position, metric, self.confidence)

    def _preview(self) -> Preview:
        rows = [
            [name, getattr(self, key), *self._interval(key)] for key, name in METRIC_NAMES.items()
        ]
        why = self.why_no_interval()
        caption = (
            f"Fidelity over {counted(self.designs, 'design')} from "
            f"{counted(self.simulated, 'simulation')}, with {100 * self.confidence:g}% intervals. "
            f"The front found has {counted(len(self.front), 'design')}."
            + f" There is no interval, as {why}."
            * bool(why)
        )
        return Preview(["metric", "value", "low", "high"], rows, len(rows), caption, self.notes)
