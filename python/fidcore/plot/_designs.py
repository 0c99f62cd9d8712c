"""A dot for each design, shaded by its weight."""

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
from fidcore.plot._axes import BLACK, VERMILION, dots, short

_SHADES = ListedColormap(mpl.colormaps["Blues"](np.linspace(0.25, 0.95, 12)))
_LIGHTEST_WEIGHT = 1e-6


def design_space(
    space: DesignSpace,
    *,
    x: Hashable = None,
    y: Hashable = None,
    picked: Selection | Values = None,
    ax: Axes | None = None,
) -> Axes:
    """The designs in objectives `x` and `y`, by default the first two, with the front and weights.

    `picked` is a `Selection` or a bool for each row. One objective is drawn against the weight.
    """
    _axes.expect(space, "space", DesignSpace)
    first = 0 if x is None else space._position_of(x, "x")
    second = int(first == 0) if y is None else space._position_of(y, "y")
    is_alone = second == len(space.objectives)
    points = (
        space.values(space.objectives[first]),
        space.weights if is_alone else space.values(space.objectives[second]),
    )
    across, up = _axes.drawable(points)
    chosen = None
    if picked is not None:
        flags = picked.picked if isinstance(picked, Selection) else picked
        chosen = space._floats_beside(flags, "picked") == 1

    ax = _axes.axes(ax)
    if len(space.objectives) == 2:
        line = np.flatnonzero(space.front)[np.argsort(across[space.front])]
        ax.plot(across[line], up[line], color=BLACK, linewidth=0.8, zorder=2.5)
    entries = {"front": _weighted_dots(ax, across, up, space)}
    if chosen is not None:
        size = 3 + _axes.dot_size(int(chosen.sum()))
        ring = {"markerfacecolor": "none", "markeredgewidth": 1, "markersize": size, "zorder": 4}
        entries["picked"] = dots(ax, across[chosen], up[chosen], color=VERMILION, **ring)
    _axes.admit_undrawable(ax, points)
    _axes.scale_to(ax, "x", across)
    _axes.scale_to(ax, "y", up)
    _axes.label(ax, _aim(space, first), "weight" if is_alone else _aim(space, second))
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
    """Each design's estimated rank against its actual one, where 1 is the best.

    `name` is that of the estimate; by default, that of its series.
    """
    _axes.expect(space, "space", DesignSpace)
    number = space._position_of(objective)
    sides = space.values(objective), space._floats_beside(estimated, "estimated")
    scored = ~np.isnan(sides[1]) & ~np.isnan(space.weights)
    sign = -1 if space.maximize[number] else 1
    across, up = (_average_ranks(sign * values, scored) for values in sides)

    ax, ends = _axes.axes(ax), [1, max(2, int(scored.sum()))]
    (diagonal,) = ax.plot(ends, ends, color=VERMILION, linewidth=1.1, linestyle="--", zorder=2.5)
    _axes.legend(ax, {"front": _weighted_dots(ax, across, up, space), "right order": diagonal})
    ax.locator_params(nbins=5, integer=True)
    _axes.plain_ticks(ax.xaxis)
    _axes.plain_ticks(ax.yaxis)
    name = name_of(estimated) or "the estimate" if name is None else name
    _axes.label(ax, f"rank by {short(_name(space, number))}", f"rank by {short(name, 34)}")
    return ax


def _weighted_dots(ax: Axes, x: NDArray[Any], y: NDArray[Any], space: DesignSpace) -> Line2D:
    """Heavier dots go on top of lighter ones. It gives those of the front."""
    weights, front, size = space.weights, space.front, _axes.dot_size(len(x))
    lightest = np.nanmin(weights, initial=0.1)
    norm = LogNorm(max(lightest, _LIGHTEST_WEIGHT), 1)
    edges = np.geomspace(max(lightest, _LIGHTEST_WEIGHT), 1, _SHADES.N + 1)[1:-1]
    shades = np.where(front | np.isnan(weights), -1, np.searchsorted(edges, weights))
    for shade in range(_SHADES.N):
        rows = shades == shade
        dots(ax, x[rows], y[rows], color=_SHADES(shade), markersize=size)
    # A pointed end says that the lightest shade stands for smaller weights too.
    end = "min" if lightest < _LIGHTEST_WEIGHT else "neither"
    bar = ax.figure.colorbar(ScalarMappable(norm, _SHADES), ax=ax, aspect=30, pad=0.02, extend=end)
    _axes.plain_ticks(bar.ax.yaxis)
    bar.ax.set_title("weight", fontsize="small", loc="left", pad=9)
    bar.ax.tick_params(labelsize="small")
    size = min(4.5, _axes.dot_size(int(front.sum())))
    return dots(ax, x[front], y[front], color=BLACK, marker="D", markersize=size, zorder=3)


def _average_ranks(values: NDArray[np.float64], rows: NDArray[np.bool_]) -> NDArray[np.float64]:
    found = np.full(len(values), np.nan)
    found[rows] = average_ranks(values[rows])
    return found


def _name(space: DesignSpace, number: int) -> object:
    name = space.objectives[number]
    return name if isinstance(name, str) else f"objective {name}"


def _aim(space: DesignSpace, number: int) -> str:
    better = "higher" if space.maximize[number] else "lower"
    return f"{short(_name(space, number), 30)} ({better} is better)"
