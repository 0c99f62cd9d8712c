"""Plots each model's fidelity and error, as in Javaid and Parameswaran's figure 7.1."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from fidcore import Comparison, ComparisonTable, Fidelity
from fidcore._display.words import METRIC_NAMES, group_name, listed
from fidcore._input.options import METRICS, as_choice
from fidcore._types import Metric
from fidcore.plot import _axes
from fidcore.plot._axes import GREY, series_style, shorten

MAX_ROWS = 60
_MOST_COLOURED = 6


class _Series(NamedTuple):
    """One model's results, with the position of each on the y axis."""

    name: object
    model: int
    positions: NDArray[Any]
    scores: Sequence[Fidelity]
    intervals: Sequence[tuple[float, float]]


def comparison(
    result: Comparison | ComparisonTable, metric: Metric | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot each model's fidelity with its confidence interval, next to its percent errors.

    The left panel shows the metric and its interval. The right panel shows a line from each model's
    mean error to its maximum error. For a table, it leaves out estimates in other units.

    Without groups, each model has a row, and the best 60 are shown with the best at the top. With
    groups, each group has a row with a marker for each model, and the first 60 groups and models
    are shown.

    Args:
        result: The result of `DesignSpace.compare` or `compare_table`.
        metric: The metric to plot. For a `Comparison`, the default is `"wfm_tau"`. A
            `ComparisonTable` has intervals only for its own metric, so it allows no other.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes of the left panel. They are narrowed to make room for the right panel.

    Raises:
        ValueError: If `result` or `ax` has the wrong type, or `result` has no intervals for
            `metric`.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> runs = {"time": [1, 2, 3, 4], "good": [2, 4, 6, 8], "poor": [9, 8, 7, 9]}
        >>> result = fidcore.compare_table(runs, actual="time", estimated=["poor", "good"])
        >>> ax = fidcore.plot.comparison(result, ax=Figure().subplots())
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['good', 'poor']
    """
    _axes.check_type(result, "result", Comparison, ComparisonTable)
    if isinstance(result, Comparison):
        metric = as_choice("wfm_tau" if metric is None else metric, METRICS, "metric")
        actual = result.objective
        intervals = [result._interval(at, metric) for at in range(len(result.names))]
        rows, series = _by_model(result.names, list(result.scores.values()), intervals, metric)
    elif metric not in (None, result.metric):
        raise ValueError(f"metric must be {result.metric!r}, the metric of the table's intervals")
    else:
        metric, actual = result.metric, listed(result._problem.actual.names)
        intervals = [(each.low, each.high) for each in result.standings]
        if result.by:
            rows, series = _by_group(result, intervals)
        else:
            rows, series = _by_model(result.estimates, result.scores, intervals, metric)

    ax = _axes.prepare(ax, (7, height_for(result)))
    has_errors = [
        not isinstance(result, ComparisonTable) or result._has_errors(each.model) for each in series
    ]
    error_ax, lines = _add_error_axes(ax) if any(has_errors) else None, []
    for number, each in enumerate(series):
        # Rows name their models, so colours that would repeat are left out.
        is_plain = len(rows) == len(series) > _MOST_COLOURED and len(each.positions) == 1
        style = series_style(0 if is_plain else number)
        style |= {"linestyle": "none", "markersize": 5}
        values, means, maxima = (
            _axes.drawable([getattr(score, name) for score in each.scores])
            for name in (metric, "mean_error", "max_error")
        )
        ax.hlines(each.positions, *np.reshape(each.intervals, (-1, 2)).T, color=style["color"])
        lines.append((each.name, ax.plot(values, each.positions, clip_on=False, **style)[0]))
        if error_ax and has_errors[number]:
            error_ax.hlines(each.positions, means, maxima, color=style["color"], linewidth=0.8)
            error_ax.plot(maxima, each.positions, "|", color=style["color"])
            error_ax.plot(means, each.positions, **style)
    _format_fidelity(ax, rows, ticks=3 if error_ax else 5)
    if error_ax:
        _format_errors(error_ax, len(rows), [*compress(series, has_errors)])
    level = f"{100 * result.confidence:g}% interval"
    fidelity = f"{METRIC_NAMES[metric]} to {shorten(actual, 20)},\n{level}"
    _axes.set_labels(ax, fidelity, _truncation_note(result))
    if isinstance(result, ComparisonTable) and result.by:
        _axes.legend(ax, lines)
    return ax


def _counts(result: Comparison | ComparisonTable) -> dict[str, int]:
    if isinstance(result, Comparison):
        return {"models": len(result.names), "groups": 1}
    return {"models": len(result.estimates), "groups": len(result.groups)}


def _truncation_note(result: Comparison | ComparisonTable) -> str:
    """Says how many of the models and groups are shown, if any are left out."""
    counts = _counts(result).items()
    return ", ".join(f"{MAX_ROWS} of {n:,} {noun}" for noun, n in counts if n > MAX_ROWS)


def height_for(result: Comparison | ComparisonTable) -> float:
    """Returns the height in inches that the plot of `result` needs."""
    models, groups = (min(count, MAX_ROWS) for count in _counts(result).values())
    if isinstance(result, ComparisonTable) and result.by:
        return min(1.3 + groups * (0.14 + 0.13 * models), 24)
    return 1.2 + 0.3 * models


def _by_model(
    names: Sequence[object],
    scores: Sequence[Fidelity],
    intervals: Sequence[tuple[float, float]],
    metric: Metric,
) -> tuple[list[object], list[_Series]]:
    best = np.argsort([-getattr(score, metric) for score in scores], kind="stable")[:MAX_ROWS]
    series = {
        at: _Series(names[at], at, np.array([position]), [scores[at]], [intervals[at]])
        for position, at in enumerate(best.tolist())
    }
    return [names[at] for at in series], [series[at] for at in sorted(series)]


def _by_group(
    table: ComparisonTable, intervals: Sequence[tuple[float, float]]
) -> tuple[list[object], list[_Series]]:
    groups, count = table.groups[:MAX_ROWS], len(table.estimates)
    series = []
    for at, name in enumerate(table.estimates[:MAX_ROWS]):
        of_model = slice(at, count * len(groups), count)
        positions = np.arange(len(groups)) + 0.7 * ((at + 0.5) / min(count, MAX_ROWS) - 0.5)
        series.append(_Series(name, at, positions, table.scores[of_model], intervals[of_model]))
    return list(map(group_name, groups)), series


def _add_error_axes(ax: Axes) -> Axes:
    """Narrows `ax`, and returns new axes in the space that this frees on its right."""
    if cell := ax.get_subplotspec():
        parts = cell.subgridspec(1, 2, width_ratios=(3, 2), wspace=0.08)
        ax.set_subplotspec(parts[0])
        return _axes.prepare(ax.figure.add_subplot(parts[1], sharey=ax))
    left, bottom, width, height = ax.get_position().bounds
    ax.set_position((left, bottom, 0.58 * width, height))
    return _axes.prepare(ax.inset_axes((1.08, 0, 0.64, 1), sharey=ax))


def _format_fidelity(ax: Axes, rows: list[object], ticks: int) -> None:
    _axes.label_rows(ax, rows)
    low, high = ax.get_xlim()
    ax.set_xlim(low, min(high, 1 + 0.03 * abs(1 - low)))
    ax.xaxis.set_major_locator(MaxNLocator(ticks, steps=(1, 2, 5, 10)))
    _axes.number_ticks(ax.xaxis)
    if low < 0 < high:
        ax.axvline(0, color=GREY, linewidth=0.8, linestyle=":")
    _stripe(ax, len(rows))


def _format_errors(ax: Axes, rows: int, series: list[_Series]) -> None:
    ax.tick_params(axis="y", length=0, labelleft=False)
    errors = [(score.mean_error, score.max_error) for each in series for score in each.scores]
    _axes.note_undrawable(ax, errors)
    _axes.choose_scale(ax, "x", errors, ticks=2)
    if ax.get_xscale() == "linear":
        ax.set_xlim(0, 1.06 * max(ax.get_xlim()[1], 1e-6))
    _axes.set_labels(ax, "error in %,\nmean to max")
    _stripe(ax, rows)


def _stripe(ax: Axes, rows: int) -> None:
    ax.grid(axis="x", alpha=0.25)
    for row in range(1, rows, 2):
        ax.axhspan(row - 0.5, row + 0.5, color=GREY, alpha=0.08, linewidth=0)
