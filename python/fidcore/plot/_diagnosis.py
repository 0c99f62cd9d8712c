"""Plots where a model is wrong: by design parameter, and by the gap between designs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fidcore import ParameterTable, Resolution
from fidcore._diagnosis.findings import FAULTS, mean_taus, taus_or_zero
from fidcore._diagnosis.resolution import RELIABLE
from fidcore._diagnosis.sentences import gap_name, parameter_name
from fidcore.plot import _axes
from fidcore.plot._axes import BLACK, GREY, series_style

_MOST_PARAMETERS = 40
_MOST_STEPS = 200
_MOST_TICKS = 7


def by_parameter(
    found: ParameterTable | Mapping[Any, ParameterTable | None], *, ax: Axes | None = None
) -> Axes:
    """Plot τ over the pairs of designs that differ in one parameter, for each parameter.

    A large marker shows a parameter, and the ticks beside it show its steps that have enough pairs
    to be tested. Those that are backwards or ignored have a ring. An estimate that never moves is
    drawn at 0. Of more than 40 parameters, those with the lowest τ are shown.

    Args:
        found: The result of `fidcore.by_parameter`, or a mapping from model names to such results.
            A name that maps to None is not drawn but still takes up a colour.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `found` or `ax` has the wrong type, or the results differ in parameters.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> found = fidcore.by_parameter([9, 7, 6], [5, 6, 7], {"ways": [1, 2, 4]})
        >>> ax = fidcore.plot.by_parameter(found, ax=Figure().subplots())
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['ways']
    """
    models = _axes.numbered_series(found, "found", ParameterTable)
    if len({table.parameter for _, _, table in models}) > 1:
        raise ValueError("found must hold results for the same parameters")
    return draw_parameters([(number, name, [table]) for number, name, table in models], ax=ax)


def parameters_height(parameters: int, models: int) -> float:
    return 1.4 + min(parameters, _MOST_PARAMETERS) * (0.22 + 0.12 * min(models, 6))


def draw_parameters(
    models: Sequence[tuple[int, Any, Sequence[ParameterTable]]], *, ax: Axes | None
) -> Axes:
    """Each model has its series number, its name, and a table for each group. With several groups,
    the marker is their mean and the ticks are the groups."""
    names, is_grouped = models[0][2][0].parameter, len(models[0][2]) > 1
    means = np.array([mean_taus(groups) for _, _, groups in models])
    shown = np.sort(np.argsort(np.fmin.reduce(means), kind="stable")[:_MOST_PARAMETERS]).tolist()
    ax = _axes.prepare(ax, (5.6, parameters_height(len(names), len(models))))
    entries, has_faults = [], False
    for place, (number, name, groups) in enumerate(models):
        style = series_style(number)
        style |= {"linestyle": "none", "clip_on": False}
        rows = np.arange(len(shown)) + 0.7 * ((place + 0.5) / len(models) - 0.5)
        for row, at in zip(rows, shown, strict=True):
            taus, is_faulty = _in_groups(groups, at) if is_grouped else _in_steps(groups[0], at)
            ax.plot(taus, np.full(len(taus), row), "|", color=style["color"], mew=1.5)
            rings = [(tau, 8) for tau in taus[is_faulty]]
            rings += [(means[place, at], 13)] * (not is_grouped and groups[0].finding[at] in FAULTS)
            for tau, size in rings:
                _axes.rings(ax, np.array([tau]), np.array([row]), color=BLACK, markersize=size)
            has_faults |= bool(rings)
        (line,) = ax.plot(means[place, shown], rows, **style)
        entries += [(name, line)] * (name != "")
    key: dict[str, Any] = {"linestyle": "none", "markerfacecolor": "none"}
    entries.append(
        ("a group" if is_grouped else "a step", Line2D([], [], marker="|", color=GREY, **key))
    )
    entries += [
        ("backwards or ignored", Line2D([], [], marker="o", color=BLACK, **key))
    ] * has_faults
    _axes.label_rows(ax, (parameter_name(names[at]) for at in shown))
    ax.hlines(np.arange(1, len(shown)) - 0.5, -1.1, 1.1, color=GREY, linewidth=0.5, alpha=0.3)
    ax.axvline(0, color=GREY, linewidth=0.8, linestyle=":")
    ax.set_xlim(-1.1, 1.1)
    ax.set_xticks([-1, -0.5, 0, 0.5, 1])
    _axes.number_ticks(ax.xaxis)
    _axes.set_labels(ax, "τ between neighbouring designs")
    _axes.legend(ax, entries)
    return ax


def _in_steps(table: ParameterTable, at: int) -> tuple[Any, Any]:
    steps = table.steps
    tested = np.flatnonzero(~np.isnan(steps.p_value)).tolist()
    own = [step for step in tested if steps.parameter[step] == table.parameter[at]]
    return _lowest(taus_or_zero(steps)[own], [steps.finding[step] in FAULTS for step in own])


def _in_groups(groups: Sequence[ParameterTable], at: int) -> tuple[Any, Any]:
    taus = np.array([taus_or_zero(each)[at] for each in groups])
    return _lowest(taus, [each.finding[at] in FAULTS for each in groups])


def _lowest(taus: Any, is_faulty: list[bool]) -> tuple[Any, Any]:
    kept = np.argsort(taus)[:_MOST_STEPS]
    return taus[kept], np.array(is_faulty, bool)[kept]


def resolution(
    found: Resolution | Mapping[Any, Resolution | None], *, ax: Axes | None = None
) -> Axes:
    """Plot how often an estimate orders two designs rightly, against the gap between them.

    Each band with pairs has a marker between its edges. The grey rule is nine times in ten, and
    the dotted one is chance.

    Args:
        found: The result of `fidcore.resolution`, or a mapping from model names to such results.
            A name that maps to None is not drawn but still takes up a colour.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `found` or `ax` has the wrong type, or the results differ in edges.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> found = fidcore.resolution([100, 104, 150, 300], [11, 10, 15, 30])
        >>> fidcore.plot.resolution(found, ax=Figure().subplots()).get_ylabel()
        'pairs ordered rightly'
    """
    models = _axes.numbered_series(found, "found", Resolution)
    edges = models[0][2].edges
    if not all(np.array_equal(each.edges, edges) for _, _, each in models):
        raise ValueError("found must hold results for the same edges")
    ax, lines = _axes.prepare(ax), {}
    for number, name, each in models:
        bands = np.flatnonzero(each.pairs)
        (lines[name],) = ax.plot(bands + 0.5, 100 * each.accuracy[bands], **series_style(number))
    # The bands are drawn equally wide, since their edges may include 0 and infinity.
    used = np.flatnonzero(np.sum([each.pairs for _, _, each in models], axis=0)).tolist()
    first, last = (used[0], used[-1] + 1) if used else (0, len(edges) - 1)
    ticks = range(first, last + 1, (last - first) // _MOST_TICKS + 1)
    ax.set_xticks(ticks, ["∞" if np.isinf(edges[at]) else gap_name(edges[at]) for at in ticks])
    ax.set_xticks(range(first, last + 1), minor=True)
    ax.set_xlim(first, last)
    ax.axhline(100 * RELIABLE, color=GREY, linewidth=1, zorder=1)
    ax.axhline(50, color=GREY, linewidth=0.8, linestyle=":")
    ax.set_ylim(top=103)
    _axes.percent_ticks(ax.yaxis)
    ax.grid(alpha=0.25)
    _axes.set_labels(ax, "gap between the actual values", "pairs ordered rightly")
    if isinstance(found, Mapping):
        _axes.legend(ax, lines)
    return ax
