"""What a fitted model makes of its rows, its features and its groups."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from fidcore import GroupSummary, LinearModel
from fidcore._arrays import as_column, as_floats, check_alignment
from fidcore._model import matching_columns
from fidcore._types import Values
from fidcore._words import group_name
from fidcore.plot import _axes
from fidcore.plot._axes import BLUE, GREY, ORANGE, VERMILION, dots, short

MAX_FEATURES = 40
MAX_GROUPS = 25
# Rows that were set aside stretch the axes by at most this many times the span of the others.
_REACH = 0.5


def fit(model: LinearModel, X: Values, y: Values, *, ax: Axes | None = None) -> Axes:
    """Observed against fitted values, for the rows that `model` was fitted on.

    Rows that it set aside are crosses, and those far out are pulled in to the edge, as triangles.
    """
    _axes.expect(model, "model", LinearModel)
    if model.row_counts:
        raise ValueError("the model was fitted on Dask, so it does not know which rows it kept")
    target = as_column(y, "y")
    check_alignment(
        matching_columns(X, model.feature_names, len(model.coef), model.terms, "X"), target
    )
    points = model.predict(X, nan_policy="omit"), as_floats(target)
    for argument, values in zip("Xy", points, strict=True):
        if len(values) != len(model.inliers):
            raise ValueError(
                f"{argument} has {len(values):,} rows, "
                f"but the model was fitted on {len(model.inliers):,}"
            )
    both = _axes.drawable(points)
    present = ~np.isnan(both).any(axis=0)
    kept, aside = both[:, present & model.inliers], both[:, present & ~model.inliers]
    if not kept.size:
        raise ValueError("X and y lack values on every row that the model kept")
    reach = _REACH * (np.ptp(kept) or 1)
    pulled = np.clip(aside, kept.min() - reach, kept.max() + reach)
    is_far = (pulled != aside).any(axis=0)

    ax, size = _axes.axes(ax), _axes.dot_size(both.shape[1])
    middle = float(np.median(kept))
    ax.axline((middle, middle), slope=1, color=GREY, linewidth=0.8, linestyle="--", zorder=2.5)
    entries = {f"kept ({kept.shape[1]:,})": dots(ax, *kept, color=BLUE, markersize=size, alpha=0.6)}
    for name, marker, rows in (("set aside", "x", ~is_far), ("far out", "^", is_far)):
        if rows.any():
            style: dict[str, Any] = {
                "marker": marker,
                "markersize": size + 2,
                "markeredgewidth": 0.9,
                "zorder": 1.9,
            }
            entries[f"{name} ({rows.sum():,})"] = dots(
                ax, *pulled[:, rows], color=VERMILION, **style
            )
    _axes.plain_ticks(ax.xaxis)
    _axes.plain_ticks(ax.yaxis)
    name = short(model.target_name or "y", 32)
    _axes.label(ax, f"fitted {name}", f"observed {name}")
    _axes.legend(ax, entries)
    return ax


def inclusion(model: LinearModel, *, ax: Axes | None = None) -> Axes:
    """Each feature's share of the subsets' weight, for the 40 with the most."""
    _axes.expect(model, "model", LinearModel)
    count = len(model.coef)
    names = model.feature_names or [f"feature {number}" for number in range(count)]
    if model.terms:
        # A long label loses its middle, and terms mostly differ in their first column.
        firsts = [term.columns[0] + " …" * (not term.is_plain) for term in model.terms]
        names = firsts if len(set(firsts)) == count else names
    shown = np.argsort(-model.inclusion.round(6), kind="stable")[:MAX_FEATURES]
    ax = _axes.axes(ax, (5.6, 1.2 + 0.22 * len(shown)))
    ax.barh(range(len(shown)), model.inclusion[shown], height=0.7, color=BLUE)
    _axes.name_rows(ax, [names[at] for at in shown])
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    _axes.label(ax, "inclusion" + f", top {len(shown)} of {count:,}" * (count > len(shown)))
    return ax


def groups(summary: GroupSummary, *, ax: Axes | None = None) -> Axes:
    """Each group's share of rows set aside and its error, for the first 25. Both stop at 100%."""
    _axes.expect(summary, "summary", GroupSummary)
    count, names = len(summary.groups), summary.groups[:MAX_GROUPS]
    ax, places = _axes.axes(ax, (5.6, 1.4 + 0.22 * len(names))), np.arange(len(names))
    bars = ax.barh(places, 100 * summary.set_aside[:MAX_GROUPS], height=0.7, color=ORANGE)
    errors = np.minimum(summary.mean_error[:MAX_GROUPS], 100)
    marks = dots(ax, errors, places, color=BLUE, markersize=5, clip_on=False)
    _axes.name_rows(ax, [group_name((name,)) for name in names])
    ax.set_xlim(0, min(100, ax.get_xlim()[1]))
    ax.xaxis.set_major_formatter(PercentFormatter())
    ax.grid(axis="x", alpha=0.25)
    _axes.label(ax, f"the worst {len(names)} of {count:,} groups" * (count > len(names)))
    _axes.legend(ax, {"rows set aside": bars[0], "error on the rest": marks})
    return ax
