"""Models side by side, with their error beside their fidelity, as in the paper's figure 7.1."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from fidcore import Comparison, ComparisonTable, Fidelity
from fidcore._display.words import METRIC_NAMES, group_name
from fidcore._input.options import METRICS, as_choice
from fidcore._types import Metric
from fidcore.plot import _axes
from fidcore.plot._axes import GREY, look, short

MAX_ROWS = 60


class _Series(NamedTuple):
    name: object
    places: NDArray[Any]
    scores: Sequence[Fidelity]
    intervals: Sequence[tuple[float, float]]


def comparison(
    result: Comparison | ComparisonTable, metric: Metric | None = None, *, ax: Axes | None = None
) -> Axes:
    """Each model's `metric` with its interval, and on a panel beside that its mean and most error.

    A `Comparison` shows WFM_τ unless `metric` says otherwise. A `ComparisonTable` shows its own,
    with a row for each group. Of more than 60 groups the first are shown; of models, the best.
    """
    _axes.expect(result, "result", Comparison, ComparisonTable)
    if isinstance(result, Comparison):
        metric, actual = (
            as_choice("wfm_tau" if metric is None else metric, METRICS, "metric"),
            result.objective,
        )
        intervals = [result._interval(at, metric) for at in range(len(result.names))]
        rows, series = _by_model(result.names, list(result.scores.values()), intervals, metric)
    elif metric not in (None, result.metric):
        raise ValueError(f"metric must be {result.metric!r}, which the table has intervals for")
    else:
        metric, actual = result.metric, result.actual
        intervals = [(each.low, each.high) for each in result.standings]
        rows, series = (
            _by_group(result, intervals)
            if result.by
            else _by_model(result.estimates, result.scores, intervals, metric)
        )

    ax = _axes.axes(ax, (7, height_for(result)))
    side, lines = _beside(ax), {}
    for number, each in enumerate(series):
        style: dict[str, Any] = {**look(number), "linestyle": "none", "markersize": 5}
        values, means, most = (
            _axes.drawable([getattr(score, name) for score in each.scores])
            for name in (metric, "mean_error", "max_error")
        )
        ax.hlines(each.places, *np.reshape(each.intervals, (-1, 2)).T, color=style["color"])
        (lines[each.name],) = ax.plot(values, each.places, clip_on=False, **style)
        side.hlines(each.places, means, most, color=style["color"], linewidth=0.8)
        side.plot(most, each.places, "|", color=style["color"])
        side.plot(means, each.places, **style)
    _finish(ax, side, rows, series)
    fidelity = (
        f"{METRIC_NAMES[metric]} to {short(actual, 20)},\n{100 * result.confidence:g}% interval"
    )
    _axes.label(ax, fidelity, _what_is_shown(result))
    _axes.label(side, "error in %,\nmean to max")
    if isinstance(result, ComparisonTable) and result.by:
        _axes.legend(ax, lines)
    return ax


def _what_is_shown(result: Comparison | ComparisonTable) -> str:
    """Empty if everything is."""
    if isinstance(result, Comparison):
        counts = {"models": len(result.names)}
    else:
        counts = {"models": len(result.estimates), "groups": len(result.groups)}
    cut = (f"{MAX_ROWS} of {count:,} {noun}" for noun, count in counts.items() if count > MAX_ROWS)
    return ", ".join(cut)


def height_for(result: Comparison | ComparisonTable) -> float:
    """In inches."""
    if isinstance(result, Comparison):
        return 1.2 + 0.3 * min(len(result.names), MAX_ROWS)
    models, groups = min(len(result.estimates), MAX_ROWS), min(len(result.groups), MAX_ROWS)
    return min(1.3 + groups * (0.14 + 0.13 * models), 24) if result.by else 1.2 + 0.3 * models


def _by_model(
    names: Sequence[object],
    scores: Sequence[Fidelity],
    intervals: Sequence[tuple[float, float]],
    metric: Metric,
) -> tuple[list[object], list[_Series]]:
    best = np.argsort([-getattr(score, metric) for score in scores], kind="stable")[:MAX_ROWS]
    series = {
        at: _Series(names[at], np.array([place]), [scores[at]], [intervals[at]])
        for place, at in enumerate(best.tolist())
    }
    return [names[at] for at in series], [series[at] for at in sorted(series)]


def _by_group(
    table: ComparisonTable, intervals: Sequence[tuple[float, float]]
) -> tuple[list[object], list[_Series]]:
    groups, count = table.groups[:MAX_ROWS], len(table.estimates)
    series = []
    for at, name in enumerate(table.estimates[:MAX_ROWS]):
        own = slice(at, count * len(groups), count)
        places = np.arange(len(groups)) + 0.7 * ((at + 0.5) / min(count, MAX_ROWS) - 0.5)
        series.append(_Series(name, places, table.scores[own], intervals[own]))
    return list(map(group_name, groups)), series


def _beside(ax: Axes) -> Axes:
    """New axes, on the right part of the room that `ax` had."""
    if cell := ax.get_subplotspec():
        parts = cell.subgridspec(1, 2, width_ratios=(3, 2), wspace=0.08)
        ax.set_subplotspec(parts[0])
        return _axes.axes(ax.figure.add_subplot(parts[1], sharey=ax))
    left, bottom, width, height = ax.get_position().bounds
    ax.set_position((left, bottom, 0.58 * width, height))
    return _axes.axes(ax.inset_axes((1.08, 0, 0.64, 1), sharey=ax))


def _finish(ax: Axes, side: Axes, rows: list[object], series: list[_Series]) -> None:
    _axes.name_rows(ax, rows)
    side.tick_params(axis="y", length=0, labelleft=False)
    low, high = ax.get_xlim()
    ax.set_xlim(low, min(high, 1 + 0.03 * abs(1 - low)))
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=(1, 2, 5, 10)))
    _axes.plain_ticks(ax.xaxis)
    if low < 0 < high:
        ax.axvline(0, color=GREY, linewidth=0.8, linestyle=":")
    errors = [(score.mean_error, score.max_error) for each in series for score in each.scores]
    _axes.admit_undrawable(side, errors)
    _axes.scale_to(side, "x", _axes.drawable(errors).ravel(), ticks=3)
    if side.get_xscale() == "linear":
        side.set_xlim(0, 1.06 * max(side.get_xlim()[1], 1e-6))
    for panel in (ax, side):
        panel.grid(axis="x", alpha=0.25)
        for row in range(1, len(rows), 2):
            panel.axhspan(row - 0.5, row + 0.5, color=GREY, alpha=0.08, linewidth=0)
