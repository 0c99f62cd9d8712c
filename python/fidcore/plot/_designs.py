"""Scatter plots with a dot for each design, shaded by its weight."""

from collections.abc import Hashable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from fidcore import DesignSpace, Selection
from fidcore._fidelity.ranks import average_ranks
from fidcore._regression.data import name_of
from fidcore._types import Values
from fidcore.plot import _axes
from fidcore.plot._axes import BLACK, VERMILION, dots, shorten

_SHADES = ListedColormap(mpl.colormaps["Blues"](np.linspace(0.25, 0.95, 12)))
_MIN_SHADED_WEIGHT = 1e-6


def design_space(
    space: DesignSpace,
    *,
    x: Hashable = None,
    y: Hashable = None,
    picked: Selection | Values = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the designs in two objectives, with their Pareto front and their weights.

    Designs on the front are black diamonds. The others are dots that get darker as their weight
    grows. If the space has only one objective, the y axis shows the weight. An axis is logarithmic
    if its values are positive and span a wide range.

    Args:
        space: The design space.
        x: The name or position of the objective on the x axis. The default is the first.
        y: The name or position of the objective on the y axis. The default is the first that is not
            `x`.
        picked: The designs to mark with a ring, as a `Selection` or a bool for each design.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `space` or `ax` has the wrong type, there is no such objective, or `picked`
            has the wrong length.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> space = fidcore.DesignSpace({"cycles": [100, 120, 150, 200], "area": [9, 6, 7, 2]})
        >>> picks = space.selection({"cycles": [125, 120, 150, 200]})
        >>> fidcore.plot.design_space(space, picked=picks, ax=Figure().subplots()).get_xlabel()
        'cycles (lower is better)'
    """
    _axes.check_type(space, "space", DesignSpace)
    first = 0 if x is None else space._position_of(x, "x")
    second = int(first == 0) if y is None else space._position_of(y, "y")
    y_is_weight = second == len(space.objectives)
    y_values = space.weights if y_is_weight else space.values(space.objectives[second])
    points = space.values(space.objectives[first]), y_values
    xs, ys = _axes.drawable(points)
    chosen = None
    if picked is not None:
        flags = picked.picked if isinstance(picked, Selection) else picked
        chosen = space._floats_beside(flags, "picked") == 1

    ax = _axes.prepare(ax)
    if len(space.objectives) == 2:
        line = np.flatnonzero(space.front)[np.argsort(xs[space.front])]
        ax.plot(xs[line], ys[line], color=BLACK, linewidth=0.8, zorder=2.5)
    entries = {"front": _weighted_dots(ax, xs, ys, space)}
    if chosen is not None:
        size = 3 + _axes.dot_size(int(chosen.sum()))
        style: dict[str, Any] = {"color": VERMILION, "markersize": size, "zorder": 4}
        entries["picked"] = _axes.rings(ax, xs[chosen], ys[chosen], **style)
    _axes.note_undrawable(ax, points)
    _axes.choose_scale(ax, "x", xs)
    _axes.choose_scale(ax, "y", ys)
    y_label = "weight" if y_is_weight else _axis_label(space, second)
    _axes.set_labels(ax, _axis_label(space, first), y_label)
    _axes.legend(ax, entries)
    return ax


def ranks(
    space: DesignSpace,
    estimated: Values,
    objective: Hashable,
    *,
    name: object = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each design's estimated rank against its actual rank.

    A model that orders the designs correctly puts them all on the diagonal. Rank 1 is the best, and
    tied designs share their average rank. Designs are shaded by weight as in `design_space`, and
    those with a missing value are left out.

    Args:
        space: The design space.
        estimated: A model's estimate for each design.
        objective: The name or position of the objective that is estimated.
        name: The model's name, for the label of the y axis. If `estimated` is a named series, the
            default is its name.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `space` or `ax` has the wrong type, there is no such objective, or
            `estimated` is not a numeric column with a row for each design.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> space = fidcore.DesignSpace({"cycles": [100, 120, 150, 200], "area": [9, 6, 7, 2]})
        >>> fidcore.plot.ranks(space, [2, 1, 3, 4], "cycles", ax=Figure().subplots()).get_xlabel()
        'rank by cycles'
    """
    _axes.check_type(space, "space", DesignSpace)
    number = space._position_of(objective)
    values = np.array([space.values(objective), space._floats_beside(estimated, "estimated")])
    scored = ~np.isnan(values[1]) & ~np.isnan(space.weights)
    sign = -1 if space.maximize[number] else 1
    xs, ys = np.full(values.shape, np.nan)
    xs[scored], ys[scored] = map(average_ranks, sign * values[:, scored])

    ax, ends = _axes.prepare(ax), [1, max(2, int(scored.sum()))]
    (diagonal,) = ax.plot(ends, ends, color=VERMILION, linewidth=1.1, linestyle="--", zorder=2.5)
    _axes.legend(ax, {"front": _weighted_dots(ax, xs, ys, space), "right order": diagonal})
    ax.locator_params(nbins=5, integer=True)
    _axes.number_ticks(ax.xaxis, ax.yaxis)
    name = (name_of(estimated) or "the estimate") if name is None else name
    actual = shorten(_objective_name(space, number))
    _axes.set_labels(ax, f"rank by {actual}", f"rank by {shorten(name, 34)}")
    return ax


def _weighted_dots(ax: Axes, x: NDArray[Any], y: NDArray[Any], space: DesignSpace) -> Line2D:
    """Draws the designs, with larger weights on top, and returns the markers of the front."""
    weights, front, size = space.weights, space.front, _axes.dot_size(len(x))
    smallest = np.nanmin(weights, initial=0.1)
    low = max(smallest, _MIN_SHADED_WEIGHT)
    edges = np.geomspace(low, 1, _SHADES.N + 1)[1:-1]
    shades = np.where(front | np.isnan(weights), -1, np.searchsorted(edges, weights))
    for shade in range(_SHADES.N):
        rows = shades == shade
        dots(ax, x[rows], y[rows], color=_SHADES(shade), markersize=size)
    # A pointed end on the colour bar shows that its lightest shade also covers smaller weights.
    end = "min" if smallest < _MIN_SHADED_WEIGHT else "neither"
    scale = ScalarMappable(LogNorm(low, 1), _SHADES)
    bar = ax.figure.colorbar(scale, ax=ax, aspect=30, pad=0.02, extend=end)
    _axes.number_ticks(bar.ax.yaxis)
    bar.ax.set_title("weight", fontsize="small", loc="left", pad=9)
    bar.ax.tick_params(labelsize="small")
    size = min(4.5, _axes.dot_size(int(front.sum())))
    return dots(ax, x[front], y[front], color=BLACK, marker="D", markersize=size, zorder=3)


def _objective_name(space: DesignSpace, number: int) -> object:
    name = space.objectives[number]
    return name if isinstance(name, str) else f"objective {name}"


def _axis_label(space: DesignSpace, number: int) -> str:
    better = "higher" if space.maximize[number] else "lower"
    return f"{shorten(_objective_name(space, number), 30)} ({better} is better)"
