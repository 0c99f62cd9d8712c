"""What a fitted model makes of its rows, its features and its groups."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from fidcore import GroupSummary, LinearModel
from fidcore._display.words import group_name, percent
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import as_column
from fidcore._regression.model import matching_columns
from fidcore._types import Values
from fidcore.plot import _axes
from fidcore.plot._axes import BLACK, BLUE, GREY, ORANGE, VERMILION, dots, short

MAX_FEATURES = 40
MAX_GROUPS = 25
# Rows that were set aside stretch the axes by at most this many times the span of the others.
_REACH = 0.5


def fit(
    model: LinearModel, X: Values, y: Values, *, held_out: Values = None, ax: Axes | None = None
) -> Axes:
    """Observed against predicted values, for the rows that `model` was fitted on.

    `held_out` has a prediction for each row, such as the `predicted` of `cross_validate`. Without
    it the plot shows fitted values, which flatter the model.

    Rows that it set aside are crosses. Those far out are pulled in to the edge, as triangles, and
    each axis says how far they really reach.
    """
    _axes.expect(model, "model", LinearModel)
    if model.row_counts:
        raise ValueError("the model was fitted on Dask, so it does not know which rows it kept")
    target = as_column(y, "y")
    given = None if held_out is None else as_column(held_out, "held_out")
    check_alignment(
        matching_columns(X, model.feature_names, len(model.coef), model.terms, "X"), target, given
    )
    source = "X" if given is None else "held_out"
    predicted = model.predict(X, nan_policy="omit") if given is None else given.floats()
    points = predicted, target.floats()
    for argument, values in zip((source, "y"), points, strict=True):
        if len(values) != len(model.inliers):
            raise ValueError(
                f"{argument} has {len(values):,} rows, "
                f"but the model was fitted on {len(model.inliers):,}"
            )
    both = _axes.drawable(points)
    present = ~np.isnan(both).any(axis=0)
    kept, aside = both[:, present & model.inliers], both[:, present & ~model.inliers]
    if not kept.size:
        raise ValueError(f"{source} and y lack values on every row that the model kept")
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
    across, up = map(
        _true_reach, np.array(points)[:, present & ~model.inliers], pulled, strict=True
    )
    kind = "fitted" if given is None else "held-out prediction of"
    _axes.label(ax, f"{kind} {name}{across}", f"observed {name}{up}")
    _axes.admit_undrawable(ax, points)
    _axes.legend(ax, entries)
    return ax


def _true_reach(values: NDArray[np.float64], pulled: NDArray[np.float64]) -> str:
    """A line for the label of an axis, if any values were pulled in along it."""
    below, above = values[values < pulled], values[values > pulled]
    ends = [f"{end(side):,.5g}" for end, side in ((min, below), (max, above)) if len(side)]
    return f"\n(triangles reach {' and '.join(ends)})" if ends else ""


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
    """Each group's share of rows set aside, and its error on the rest and on all rows.

    It shows the first 25 groups. Past 100% the axis is logarithmic, and a group's greater error is
    written out.
    """
    _axes.expect(summary, "summary", GroupSummary)
    count, names = len(summary.groups), summary.groups[:MAX_GROUPS]
    ax, places = _axes.axes(ax, (5.6, 1.4 + 0.22 * len(names))), np.arange(len(names))
    bars = ax.barh(places, 100 * summary.set_aside[:MAX_GROUPS], height=0.7, color=ORANGE)
    errors = np.array([summary.mean_error, summary.error_of_all_rows])[:, :MAX_GROUPS]
    drawn = _axes.drawable(errors)
    of_kept = dots(ax, drawn[0], places, color=BLUE, markersize=5, clip_on=False)
    ring: dict[str, Any] = {"marker": "D", "markerfacecolor": "none", "markeredgewidth": 1}
    of_all = dots(ax, drawn[1], places, color=BLACK, markersize=5, clip_on=False, **ring)
    _axes.name_rows(ax, [group_name((name,)) for name in names])
    if (most := np.nanmax(drawn, initial=0)) > 100:
        _extend_past_100(ax, most)
    ax.set_xlim(left=0)
    for place, error in enumerate(np.fmax(*errors).tolist()):
        if error > 100:
            beside: dict[str, Any] = {"xytext": (6, 0), "textcoords": "offset points"}
            ax.annotate(
                percent(error) if np.isfinite(error) else "infinite",
                (1, place),
                xycoords=("axes fraction", "data"),
                va="center",
                size="small",
                **beside,
            )
    _axes.percent_ticks(ax.xaxis)
    ax.grid(axis="x", alpha=0.25)
    _axes.label(ax, f"the worst {len(names)} of {count:,} groups" * (count > len(names)))
    _axes.legend(ax, {"set aside": bars[0], "error, kept": of_kept, "error, all": of_all})
    return ax


def _extend_past_100(ax: Axes, most: float) -> None:
    """The axis stays linear up to 100%, which gets at least half of its length."""
    decades = np.log10(most / 100)
    ax.set_xscale("symlog", linthresh=100, linscale=max(1, decades))
    ticks = [0, 50, 100]
    ax.set_xticks(ticks + [10 ** np.floor(np.log10(most))] * bool(decades >= 1))
    ax.set_xticks([], minor=True)
    ax.set_xlim(0, most * 10 ** (0.05 * max(1, decades)))
