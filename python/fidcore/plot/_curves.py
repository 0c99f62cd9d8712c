"""How a figure changes with distance from the front, or with a setting."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from fidcore import AlphaSweep, Profile, SelectionCurve, Sweep
from fidcore._display.words import METRIC_NAMES
from fidcore.plot import _axes
from fidcore.plot._axes import GREY, look, short

_STEPS = 2000
# Nearer than this to the front, the distance axis is linear, so that it can start at 0.
_LINEAR_DISTANCE = 1e-3


def profile(profiles: Profile | Mapping[Any, Profile | None], *, ax: Axes | None = None) -> Axes:
    """FM_τ within each distance of the front, for one estimate or for several by name.

    A name with None is left out, but keeps its colour from the others.
    """
    given = profiles if isinstance(profiles, Mapping) else {"": profiles}
    named = {name: each for name, each in given.items() if each is not None}
    for value in named.values() or [None]:
        _axes.expect(value, "profiles", Profile)
    ax, lines = _axes.axes(ax), {}
    for name, each in named.items():
        # A long profile is smooth, but for its first steps.
        steps = [space(1, len(each.count), _STEPS) for space in (np.geomspace, np.linspace)]
        shown = np.unique(np.round(steps).astype(int)) - 1
        shown = shown[~np.isnan(each.fm_tau[shown])]
        (lines[name],) = ax.plot(
            each.distance[shown],
            each.fm_tau[shown],
            drawstyle="steps-post",
            markevery=slice(0, 1),
            clip_on=False,
            **look(list(given).index(name)),
        )
    ax.set_xscale("symlog", linthresh=_LINEAR_DISTANCE, linscale=0.5)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}" if value else "front"))
    ax.set_xlim(0, max(_LINEAR_DISTANCE, *(each.distance[-1] for each in named.values())))
    ax.axhline(0, color=GREY, linewidth=0.8, linestyle=":")
    ax.set_ylim(top=1.03)
    ax.grid(alpha=0.25)
    objective = short(next(iter(named.values())).objective, 22)
    _axes.label(ax, "distance from the front", f"FM_τ on {objective}, within that distance")
    if isinstance(profiles, Mapping):
        _axes.legend(ax, lines)
    return ax


def sweep(result: Sweep, metric: str = "wfm_tau", *, ax: Axes | None = None) -> Axes:
    """A weighted metric against `s`, with a line for each `k`."""
    _axes.expect(result, "result", Sweep)
    if metric not in ("wfm_tau", "wfm_rho"):
        raise ValueError(f"metric must be 'wfm_tau' or 'wfm_rho', not {metric!r}")
    ax, order, lines = _axes.axes(ax), np.argsort(result.s), {}
    for number, (k, values) in enumerate(zip(result.k, getattr(result, metric).T, strict=True)):
        (lines[f"k = {k:g}"],) = ax.plot(result.s[order], values[order], **look(number))
    ax.set_xscale("symlog", linthresh=float(result.s[result.s > 0].min(initial=1)), linscale=0.5)
    _axes.plain_ticks(ax.xaxis)
    ax.grid(alpha=0.25)
    _axes.label(ax, "s", METRIC_NAMES[metric])
    _axes.legend(ax, lines)
    return ax


def alpha_sweep(result: AlphaSweep, *, target: object = None, ax: Axes | None = None) -> Axes:
    """Li and Zhou's figure 4: each method's error against α. `target` names what was fitted."""
    _axes.expect(result, "result", AlphaSweep)
    ax, order, lines = _axes.axes(ax), np.argsort(result.alphas), {}
    for number, method in enumerate(("ols", "odm", "aodm")):
        errors = _axes.drawable(getattr(result, method)[order])
        (lines[method.upper()],) = ax.plot(result.alphas[order], errors, **look(number))
    every = [result.ols, result.odm, result.aodm]
    _axes.admit_undrawable(ax, every)
    _axes.scale_to(ax, "y", _axes.drawable(every).ravel())
    ax.grid(alpha=0.25)
    subject = "" if target is None else f" in {short(target, 22)}"
    _axes.label(ax, "α, the cut in standard deviations", f"error{subject} on the rows kept")
    _axes.legend(ax, lines)
    return ax


def selection_curve(
    curve: SelectionCurve, *, chosen: int | None = None, ax: Axes | None = None
) -> Axes:
    """Held-out error against the number of counters, with a ring around the `chosen` number."""
    _axes.expect(curve, "curve", SelectionCurve)
    ax, order = _axes.axes(ax), np.argsort(curve.counts)
    counts, errors = curve.counts[order], _axes.drawable(curve.normalized_error[order])
    # One count far beyond the rest, such as that of all counters, would squeeze them together.
    if len(counts) > 2 and counts[-1] > 2 * counts[-2]:
        line = ax.axhline(errors[-1], color=GREY, linewidth=1, linestyle="--")
        _axes.legend(ax, {f"with {counts[-1]:,} counters": line})
        counts, errors = counts[:-1], errors[:-1]
    ax.plot(counts, errors, clip_on=False, **look(0))
    ring: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 1.5, "markersize": 14}
    _axes.dots(
        ax, counts[counts == chosen], errors[counts == chosen], color=_axes.VERMILION, **ring
    )
    _axes.admit_undrawable(ax, curve.normalized_error)
    _axes.scale_to(ax, "y", _axes.drawable(curve.normalized_error))
    if ax.get_yscale() == "linear":
        ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _axes.percent_ticks(ax.yaxis)
    ax.grid(alpha=0.25)
    _axes.label(ax, "counters", "held-out error, of the mean target")
    return ax
