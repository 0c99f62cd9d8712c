"""Line plots of fidelity or error against distance from the front, or against a setting."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fidcore import AlphaSweep, Profile, SelectionCurve, Sweep
from fidcore._display.words import METRIC_NAMES
from fidcore._input.options import as_choice
from fidcore.plot import _axes
from fidcore.plot._axes import GREY, VERMILION, series_style, shorten

_STEPS = 2000
# The distance axis is linear up to this value, so that it can start at 0, and then logarithmic.
_LINEAR_DISTANCE = 1e-3


def profile(profiles: Profile | Mapping[Any, Profile | None], *, ax: Axes | None = None) -> Axes:
    """Plot FM_τ of the designs within each distance of the Pareto front.

    The curve shows where a model goes wrong. Its left end covers only the designs nearest the
    front, and its right end covers all designs.

    Args:
        profiles: The result of `DesignSpace.profile`, or a mapping from model names to such
            results. A name that maps to None is not drawn but still takes up a colour, so that each
            model can keep its colour across plots.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `profiles` holds no `Profile` or holds something else, or `ax` has the wrong
            type.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> space = fidcore.DesignSpace({"time": [1, 2, 3, 4]})
        >>> profiles = {"coarse": space.profile([1, 2, 4, 3], "time")}
        >>> fidcore.plot.profile(profiles, ax=Figure().subplots()).get_ylabel()
        'FM_τ on time, within that distance'
    """
    series = _axes.numbered_series(profiles, "profiles", Profile)
    ax, lines = _axes.prepare(ax), {}
    for number, name, each in series:
        # A long profile is subsampled, most densely at its start, where it changes fastest.
        steps = [spaced(1, len(each.count), _STEPS) for spaced in (np.geomspace, np.linspace)]
        shown = np.unique(np.round(steps).astype(int)) - 1
        shown = shown[~np.isnan(each.fm_tau[shown])]
        (lines[name],) = ax.plot(
            each.distance[shown],
            each.fm_tau[shown],
            drawstyle="steps-post",
            markevery=slice(0, 1),
            clip_on=False,
            **series_style(number),
        )
    ax.set_xscale("symlog", linthresh=_LINEAR_DISTANCE, linscale=0.5)
    ax.xaxis.set_major_formatter(lambda value, _: f"{value:g}" if value else "front")
    ax.set_xlim(0, max(_LINEAR_DISTANCE, *(each.distance[-1] for _, _, each in series)))
    ax.axhline(0, color=GREY, linewidth=0.8, linestyle=":")
    ax.set_ylim(top=1.03)
    ax.grid(alpha=0.25)
    objective = shorten(series[0][2].objective, 22)
    _axes.set_labels(ax, "distance from the front", f"FM_τ on {objective}, within that distance")
    if isinstance(profiles, Mapping):
        _axes.legend(ax, lines)
    return ax


def sweep(result: Sweep, metric: str = "wfm_tau", *, ax: Axes | None = None) -> Axes:
    """Plot a weighted metric against `s`, with a line for each `k`.

    Lines that are flat and close together mean that the score depends little on the settings of the
    weights.

    Args:
        result: The result of `DesignSpace.sweep`.
        metric: The metric to plot: `"wfm_tau"` or `"wfm_rho"`.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `result` or `ax` has the wrong type, or `metric` is not a weighted metric.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> result = fidcore.DesignSpace([1, 2, 3, 4]).sweep([1, 2, 4, 3], 0, k=[1, 2])
        >>> ax = fidcore.plot.sweep(result, ax=Figure().subplots())
        >>> [label.get_text() for label in ax.get_legend().get_texts()]
        ['k = 1', 'k = 2']
    """
    _axes.check_type(result, "result", Sweep)
    metric = as_choice(metric, ("wfm_tau", "wfm_rho"), "metric")
    ax, order, lines = _axes.prepare(ax), np.argsort(result.s), {}
    for number, (k, values) in enumerate(zip(result.k, getattr(result, metric).T, strict=True)):
        (lines[f"k = {k:g}"],) = ax.plot(result.s[order], values[order], **series_style(number))
    ax.set_xscale("symlog", linthresh=float(result.s[result.s > 0].min(initial=1)), linscale=0.5)
    _axes.number_ticks(ax.xaxis)
    ax.grid(alpha=0.25)
    _axes.set_labels(ax, "s", METRIC_NAMES[metric])
    _axes.legend(ax, lines)
    return ax


def alpha_sweep(result: AlphaSweep, *, target: object = None, ax: Axes | None = None) -> Axes:
    """Plot the errors of OLS, ODM and AODM against α, as in Li and Zhou's figure 4.

    α is the threshold for outliers, in standard deviations of the residuals. Each error is measured
    on the rows that ODM keeps at that α.

    Args:
        result: The result of `fidcore.alpha_sweep`.
        target: The name of the fitted quantity, for the label of the y axis.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `result` or `ax` has the wrong type.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> result = fidcore.alpha_sweep([0, 1, 2, 3, 4], [0, 1, 9, 3, 4], [0.6, 3])
        >>> fidcore.plot.alpha_sweep(result, target="watts", ax=Figure().subplots()).get_ylabel()
        'error in watts on the rows kept'
    """
    _axes.check_type(result, "result", AlphaSweep)
    ax, order, lines = _axes.prepare(ax), np.argsort(result.alphas), {}
    errors = {"OLS": result.ols, "ODM": result.odm, "AODM": result.aodm}
    for number, (method, values) in enumerate(errors.items()):
        drawn = _axes.drawable(values[order])
        (lines[method],) = ax.plot(result.alphas[order], drawn, **series_style(number))
    _axes.note_undrawable(ax, list(errors.values()))
    _axes.choose_scale(ax, "y", list(errors.values()))
    ax.grid(alpha=0.25)
    subject = "" if target is None else f" in {shorten(target, 22)}"
    _axes.set_labels(ax, "α, the cut in standard deviations", f"error{subject} on the rows kept")
    _axes.legend(ax, lines)
    return ax


def selection_curve(
    curve: SelectionCurve, *, chosen: int | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the held-out error against the number of counters in the model.

    The error is the curve's `normalized_error`, in percent of the mean target. If there are at
    least three counts and the largest is more than twice the next, its error is drawn as a
    horizontal line.

    Args:
        curve: The result of `fidcore.selection_curve`.
        chosen: A number of counters to mark with a ring.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `curve` or `ax` has the wrong type.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> X = np.random.default_rng(0).random((60, 5))
        >>> curve = fidcore.selection_curve(X, 1 + X[:, 1] + X[:, 3], [1, 2, 3])
        >>> fidcore.plot.selection_curve(curve, chosen=2, ax=Figure().subplots()).get_xlabel()
        'counters'
    """
    _axes.check_type(curve, "curve", SelectionCurve)
    ax, order = _axes.prepare(ax), np.argsort(curve.counts)
    counts, errors = curve.counts[order], _axes.drawable(curve.normalized_error[order])
    # A last count far above the rest, such as that of all counters, would squeeze them together.
    if len(counts) > 2 and counts[-1] > 2 * counts[-2]:
        line = ax.axhline(errors[-1], color=GREY, linewidth=1, linestyle="--")
        _axes.legend(ax, {f"with {counts[-1]:,} counters": line})
        counts, errors = counts[:-1], errors[:-1]
    ax.plot(counts, errors, clip_on=False, **series_style(0))
    is_chosen = counts == chosen
    _axes.rings(ax, counts[is_chosen], errors[is_chosen], 1.5, color=VERMILION, markersize=14)
    _axes.note_undrawable(ax, curve.normalized_error)
    _axes.choose_scale(ax, "y", curve.normalized_error)
    if ax.get_yscale() == "linear":
        ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _axes.percent_ticks(ax.yaxis)
    ax.grid(alpha=0.25)
    _axes.set_labels(ax, "counters", "held-out error, of the mean target")
    return ax
