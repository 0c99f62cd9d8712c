"""Plots of a fitted model's predictions, its features, and its errors in each group."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from fidcore import GroupSummary, LinearModel
from fidcore._display.words import group_name, percent
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import as_column
from fidcore._models.model import matching_columns
from fidcore._types import Values
from fidcore.plot import _axes
from fidcore.plot._axes import BLACK, BLUE, GREY, ORANGE, VERMILION, dots, shorten

MAX_FEATURES = 40
MAX_GROUPS = 25
# Outliers may extend the axes on each side by this fraction of the inliers' range.
_OUTLIER_MARGIN = 0.5


def fit(
    model: LinearModel, X: Values, y: Values, *, held_out: Values = None, ax: Axes | None = None
) -> Axes:
    """Plot observed against predicted values, for the rows that a model was fitted on.

    Inliers are dots, and the outliers that the fit set aside are crosses. An outlier far outside
    the range of the inliers is drawn as a triangle at the edge, and the axis label gives the true
    extreme. Rows with a missing value are left out.

    Args:
        model: The fitted model.
        X: The features that the model was fitted on.
        y: The target values that the model was fitted on.
        held_out: A held-out prediction for each row, such as the `predicted` of `cross_validate`.
            By default the plot shows fitted values, which understate the error on new data.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `model` or `ax` has the wrong type, the model was fitted on Dask, the data
            differ in rows or features from those of the fit, or no inlier has both values.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> X, y = range(9), [3, 5, 7, 9, 500, 13, 15, 17, 19]
        >>> ax = fidcore.plot.fit(fidcore.fit_robust(X, y), X, y, ax=Figure().subplots())
        >>> [label.get_text() for label in ax.get_legend().get_texts()]
        ['kept (8)', 'far out (1)']
    """
    _axes.check_type(model, "model", LinearModel)
    if model.row_counts:
        raise ValueError("the model was fitted on Dask, so it has no record of its inliers")
    target = as_column(y, "y")
    given = None if held_out is None else as_column(held_out, "held_out")
    features = matching_columns(X, model.feature_names, len(model.coef), model.terms, "X")
    check_alignment(features, target, given)
    source = "X" if given is None else "held_out"
    predicted = model._prepared.predict(features, "omit")[0] if given is None else given.floats()
    points = predicted, target.floats()
    fitted = f"the model was fitted on {model.n_rows:,}"
    for argument, values in zip((source, "y"), points, strict=True):
        if len(values) != model.n_rows:
            raise ValueError(f"{argument} has {len(values):,} rows, but {fitted}")
    both = _axes.drawable(points)
    present = ~np.isnan(both).any(axis=0)
    is_outlier = present & ~model.inliers
    kept, outliers = both[:, present & model.inliers], both[:, is_outlier]
    if not kept.size:
        raise ValueError(f"none of the model's inliers has a value in both {source} and y")
    margin = _OUTLIER_MARGIN * (np.ptp(kept) or 1)
    clipped = np.clip(outliers, kept.min() - margin, kept.max() + margin)
    is_far = (clipped != outliers).any(axis=0)

    ax, size = _axes.prepare(ax), _axes.dot_size(both.shape[1])
    middle = float(np.median(kept))
    ax.axline((middle, middle), slope=1, color=GREY, linewidth=0.8, linestyle="--", zorder=2.5)
    entries = {f"kept ({kept.shape[1]:,})": dots(ax, *kept, color=BLUE, markersize=size, alpha=0.6)}
    style = {"color": VERMILION, "markersize": size + 2, "markeredgewidth": 0.9, "zorder": 1.9}
    for name, marker, rows in (("set aside", "x", ~is_far), ("far out", "^", is_far)):
        if rows.any():
            xs, ys = clipped[:, rows]
            entries[f"{name} ({rows.sum():,})"] = dots(ax, xs, ys, marker=marker, **style)
    _axes.number_ticks(ax.xaxis, ax.yaxis)
    name = shorten(model.target_name or "y", 32)
    x_note, y_note = map(_clipping_note, np.array(points)[:, is_outlier], clipped, strict=True)
    kind = "fitted" if given is None else "held-out prediction of"
    _axes.set_labels(ax, f"{kind} {name}{x_note}", f"observed {name}{y_note}")
    _axes.note_undrawable(ax, points)
    _axes.legend(ax, entries)
    return ax


def _clipping_note(values: NDArray[np.float64], clipped: NDArray[np.float64]) -> str:
    """Returns a line for an axis label with the true extremes, if any values were clipped."""
    below, above = values[values < clipped], values[values > clipped]
    ends = [f"{end(side):,.5g}" for end, side in ((min, below), (max, above)) if len(side)]
    return f"\n(triangles reach {' and '.join(ends)})" if ends else ""


def inclusion(model: LinearModel, *, ax: Axes | None = None) -> Axes:
    """Plot each feature's inclusion as a bar, with the largest at the top.

    `fit_robust` and `fit_aodm` take a weighted average over subsets of the features. A feature's
    inclusion is the share of that weight on the subsets that contain it. At most 40 features are
    shown.

    Args:
        model: The fitted model.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `model` or `ax` has the wrong type.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> X = {"faults": [1, 0, 1, 1, 0, 0], "cycles": [0, 1, 2, 3, 4, 5]}
        >>> model = fidcore.fit_aodm(X, [0.1, 0.9, 2.0, 3.1, 4.1, 4.9], alpha=2)
        >>> ax = fidcore.plot.inclusion(model, ax=Figure().subplots())
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['cycles', 'faults']
    """
    _axes.check_type(model, "model", LinearModel)
    count = len(model.coef)
    names = model.feature_names or [f"feature {number}" for number in range(count)]
    if model.terms:
        # Shortening a long term could hide its first column, which is where terms mostly differ.
        firsts = [term.columns[0] + " …" * (not term.is_plain) for term in model.terms]
        names = firsts if len(set(firsts)) == count else names
    shown = np.argsort(-model.inclusion.round(6), kind="stable")[:MAX_FEATURES]
    ax = _axes.prepare(ax, (5.6, 1.2 + 0.22 * len(shown)))
    ax.barh(range(len(shown)), model.inclusion[shown], height=0.7, color=BLUE)
    _axes.label_rows(ax, [names[at] for at in shown])
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    _axes.set_labels(ax, "inclusion" + f", top {len(shown)} of {count:,}" * (count > len(shown)))
    return ax


def groups(summary: GroupSummary, *, ax: Axes | None = None) -> Axes:
    """Plot each group's share of outliers, with its error on its inliers and on all its rows.

    The first 25 groups of the summary are shown, and it lists the worst first. The axis is
    logarithmic above 100%. If either error of a group is above 100%, the larger one is also written
    beside the plot.

    Args:
        summary: The result of `group_summary`.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `summary` or `ax` has the wrong type.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> y, predicted = [10, 10, 20, 20], [11, 9, 10, 10]
        >>> summary = fidcore.group_summary(y, predicted, [1, 1, 0, 0], list("aabb"))
        >>> ax = fidcore.plot.groups(summary, ax=Figure().subplots())
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['b', 'a']
    """
    _axes.check_type(summary, "summary", GroupSummary)
    count, names = len(summary.groups), summary.groups[:MAX_GROUPS]
    ax, rows = _axes.prepare(ax, (5.6, 1.4 + 0.22 * len(names))), np.arange(len(names))
    bars = ax.barh(rows, 100 * summary.set_aside[:MAX_GROUPS], height=0.7, color=ORANGE)
    errors = np.array([summary.mean_error, summary.error_of_all_rows])[:, :MAX_GROUPS]
    drawn = _axes.drawable(errors)
    of_kept = dots(ax, drawn[0], rows, color=BLUE, markersize=5, clip_on=False)
    of_all = _axes.rings(ax, drawn[1], rows, color=BLACK, marker="D", markersize=5, clip_on=False)
    _axes.label_rows(ax, [group_name((name,)) for name in names])
    if (largest := np.nanmax(drawn, initial=0)) > 100:
        _extend_past_100(ax, largest)
    ax.set_xlim(left=0)
    style: dict[str, Any] = {"xytext": (6, 0), "textcoords": "offset points", "size": "small"}
    for row, error in enumerate(np.fmax(*errors).tolist()):
        if error > 100:
            text = percent(error) if np.isfinite(error) else "infinite"
            ax.annotate(text, (1, row), xycoords=("axes fraction", "data"), va="center", **style)
    _axes.percent_ticks(ax.xaxis)
    ax.grid(axis="x", alpha=0.25)
    _axes.set_labels(ax, f"the worst {len(names)} of {count:,} groups" * (count > len(names)))
    _axes.legend(ax, {"set aside": bars[0], "error, kept": of_kept, "error, all": of_all})
    return ax


def _extend_past_100(ax: Axes, largest: float) -> None:
    """Makes the x axis logarithmic above 100%. The linear part keeps about half of it or more."""
    decades = np.log10(largest / 100)
    ax.set_xscale("symlog", linthresh=100, linscale=max(1, decades))
    ax.set_xticks([0, 50, 100] + [10 ** np.floor(np.log10(largest))] * bool(decades >= 1))
    ax.set_xticks([], minor=True)
    ax.set_xlim(0, largest * 10 ** (0.05 * max(1, decades)))
