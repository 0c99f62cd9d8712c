"""A plot of where a model's predictions come from."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fidcore import Breakdown
from fidcore.plot import _axes
from fidcore.plot._fits import MAX_GROUPS

_LIGHT_GREY = "#C8C8C8"
# Every other part is hatched, so that neighbours differ without their colours.
_HATCHES = ("", "////")


def breakdown(parts: Breakdown, *, ax: Axes | None = None) -> Axes:
    """Plot each group's prediction as a bar, stacked from the constant part and each term's part.

    Negative parts stack to the left of 0, and a tick marks the prediction. The six largest terms
    are shown, and the others are added up. Of over 25 groups, an even spread from the highest
    prediction to the lowest is shown.

    Args:
        parts: The result of a model's `breakdown`, usually with groups.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `parts` or `ax` has the wrong type.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> model = fidcore.fit_ols({"cycles": [1, 2, 3]}, [3, 5, 7])
        >>> parts = model.breakdown({"cycles": [1, 3]}, ["idle", "busy"])
        >>> ax = fidcore.plot.breakdown(parts, ax=Figure().subplots())
        >>> [label.get_text() for label in ax.get_legend().get_texts()]
        ['(constant)', 'cycles', 'predicted']
    """
    _axes.check_type(parts, "parts", Breakdown)
    order = np.argsort(-parts.predicted, kind="stable")
    count = int(np.count_nonzero(~np.isnan(parts.predicted)))
    shown = order[np.linspace(0, count - 1, min(count, MAX_GROUPS)).round().astype(int)]
    ax, rows = _axes.prepare(ax, (6.4, 1.9 + 0.24 * len(shown))), np.arange(len(shown))
    ends, entries = np.zeros((2, len(shown))), []
    for number, (name, values) in enumerate(parts._main_parts()):
        widths = np.nan_to_num(_axes.drawable(values[shown]))
        side = (widths < 0).astype(int)
        colour = _axes.series_style(number - 1)["color"] if number else _LIGHT_GREY
        style: dict[str, Any] = {
            "color": _axes.GREY if colour == _axes.BLACK else colour,
            "edgecolor": "white",
        }
        hatch = _HATCHES[number > 0 and number % 2 == 0]
        bars = ax.barh(rows, widths, 0.7, ends[side, rows], hatch=hatch, linewidth=0.4, **style)
        ends[side, rows] += widths
        entries += [(name, bar) for bar in bars[:1]]
    totals = _axes.drawable(parts.predicted[shown])
    ticks = _axes.dots(ax, totals, rows, color=_axes.BLACK, marker="|", markeredgewidth=1.5)
    _axes.label_rows(ax, parts._labels(shown))
    ax.use_sticky_edges = bool(not ends[1].any())
    _axes.number_ticks(ax.xaxis)
    kind = "rows" if parts.groups is None else "groups"
    some = f", for {len(shown)} of {count:,} {kind}" * (count > len(shown))
    _axes.set_labels(ax, f"predicted {_axes.shorten(parts.target_name or 'y', 32)}{some}")
    _axes.legend(ax, [*entries, ("predicted", ticks)])
    return ax
