"""Plots what a search finds against the simulations that it spends."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from fidcore import ComparisonTable, PlannedComparison, Search
from fidcore._fidelity import contenders
from fidcore._fidelity.group_space import GroupSpace
from fidcore._input.options import as_choice
from fidcore.plot import _axes
from fidcore.plot._axes import BLACK, GREY, series_style

MOST_COLOURED = 6
_MOST_MODELS = 30
_MOST_GROUPS = 100
_BUDGETS = 150
# The ADRS axis is linear up to this percentage, so that it can show 0, and then logarithmic.
_LINEAR_ADRS = 0.1
_LEVELS: dict[str, dict[str, Any]] = {
    "no model": {"color": BLACK, "linestyle": "--", "linewidth": 1.3},
    "perfect": {"color": BLACK, "linestyle": ":", "linewidth": 1.3},
}
_OTHERS: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "alpha": 0.55, "zorder": 1.5}

# Each curve is the mean of a search in each of some design spaces.
type Curves = dict[Any, list[Search]]


def search(
    result: Search | Mapping[Any, Search] | ComparisonTable,
    figure: Literal["recall", "adrs"] = "recall",
    *,
    ax: Axes | None = None,
) -> Axes:
    """Plot how much of the front each model finds, against the number of simulations.

    Black lines show no model and a perfect one. Six models get a colour, and up to 24 more are
    grey. For a table, those are the cheapest models and the leader by the metric. If it has groups,
    each curve is the mean over up to 100 of them.

    Args:
        result: The result of `DesignSpace.search`, a mapping from model names to searches of one
            space, or the result of `compare_table`.
        figure: `"recall"` plots the share of the front found, and `"adrs"` the distance from it.
        ax: The axes to draw on. By default, a new pyplot figure is made.

    Returns:
        The axes that were drawn on.

    Raises:
        ValueError: If `result` or `ax` has the wrong type, or there is no such figure.

    Examples:
        >>> from matplotlib.figure import Figure
        >>> found = fidcore.DesignSpace({"time": [1, 2, 3, 4]}).search({"time": [2, 1, 3, 4]})
        >>> ax = fidcore.plot.search({"coarse": found}, ax=Figure().subplots())
        >>> [label.get_text() for label in ax.get_legend().get_texts()]
        ['coarse', 'no model', 'perfect']
    """
    as_choice(figure, ("recall", "adrs"), "figure")
    if isinstance(result, PlannedComparison):
        raise ValueError("result is from a planned sample, and a search needs the true front")
    if isinstance(result, ComparisonTable):
        return TableSearches(result).draw(figure, ax=ax)
    named = result if isinstance(result, Mapping) else {"model": result}
    for each in named.values() or [None]:
        _axes.check_type(each, "result", Search)
    first = next(iter(named.values()))
    levels: Curves = {"no model": [first.no_model], "perfect": [first.perfect]}
    return _draw(_axes.prepare(ax), {name: [each] for name, each in named.items()}, levels, figure)


def featured(result: ComparisonTable) -> list[int]:
    """Lists the models that plots show. Those that get a colour come first, in the user's order."""
    numbers = {name: at for at, name in enumerate(result._problem.models)}
    found = (
        contenders.over_groups(result, result.summary)
        if result.summary
        else contenders.in_group(result, 0)
    )
    by_cost = sorted(found, key=lambda each: each.cost)
    leader = [each for each in by_cost if each.ranks[0] == 1][:1]
    order = [
        *dict.fromkeys([*(numbers[each.name] for each in leader + by_cost), *numbers.values()])
    ]
    return sorted(order[:MOST_COLOURED]) + order[MOST_COLOURED:_MOST_MODELS]


class TableSearches:
    """The searches in some groups of a table. They are kept, to be drawn for both figures."""

    def __init__(self, result: ComparisonTable, groups: Iterable[int] = ()) -> None:
        """Without `groups`, it takes groups that are spread evenly over the table."""
        groups = groups or range(
            0, len(result.groups), math.ceil(len(result.groups) / _MOST_GROUPS)
        )
        names, count = result._problem.models, len(result.estimates)
        working = [
            at
            for at in groups
            if any(each.to_recall for each in result.standings[result._rows_of(at)])
        ]
        spaces = [GroupSpace(result._problem, at, result._seed) for at in working]
        self.spaces = dict(zip(working, spaces, strict=True))
        no_model, width = [each.no_model() for each in spaces], result._problem.actual.width
        self._targets = {"recall": result.recall_target, "adrs": result.adrs_target}
        # Where a model has no estimates, its user has no model.
        self._models = {
            names[model]: [
                space.search(model)
                if result.standings[at * count + model * width].to_recall
                else level
                for at, space, level in zip(working, spaces, no_model, strict=True)
            ]
            for model in featured(result)
        }
        self._levels = {"no model": no_model, "perfect": [each.perfect for each in no_model]}

    def draw(self, figure: str, *, ax: Axes | None) -> Axes:
        ax = _axes.prepare(ax)
        ax.axhline(100 * self._targets[figure], color=GREY, linewidth=0.8, zorder=1)
        return _draw(ax, self._models, self._levels, figure)


def _draw(ax: Axes, models: Curves, levels: Curves, figure: str) -> Axes:
    most = max((each.designs for each in levels["perfect"]), default=1)
    budgets = np.unique(np.geomspace(1, most, _BUDGETS).round().astype(int))

    def line(searches: list[Search], **style: Any) -> Any:
        curves = [getattr(each, figure)(budgets.clip(max=each.designs)) for each in searches]
        values = 100 * np.mean([*map(_axes.drawable, curves)] or [budgets * np.nan], axis=0)
        # Matplotlib cannot space markers along a line that has no points.
        if np.isnan(values).all():
            style["markevery"] = None
        return ax.plot(budgets, values, **style)[0]

    lines = []
    for number, (name, searches) in enumerate([*models.items()][:_MOST_MODELS]):
        if number < MOST_COLOURED:
            spacing = 0.03 + 0.035 * number, 0.22
            style = series_style(number) | {"linestyle": "-", "markevery": spacing, "markersize": 5}
            lines.append((name, line(searches, **style)))
        else:
            grey = line(searches, **_OTHERS)
            lines += [("other models", grey)] * (number == MOST_COLOURED)
    lines += [(name, line(searches, **_LEVELS[name])) for name, searches in levels.items()]

    ax.set_xscale("log")
    ax.set_xlim(1, max(most, 2))
    ax.xaxis.set_major_locator(
        LogLocator(subs=(1,) if most > 300 else (1, 3) if most > 10 else (1, 2, 5), numticks=12)
    )
    _axes.number_ticks(ax.xaxis)
    if figure == "adrs":
        ax.set_yscale("symlog", linthresh=_LINEAR_ADRS, linscale=0.5)
        ax.set_ylim(bottom=-_LINEAR_ADRS / 10)
    else:
        ax.set_ylim(-2, 102)
    _axes.percent_ticks(ax.yaxis)
    ax.grid(alpha=0.25)
    mean = f", mean of {len(levels['perfect'])} groups" * (len(levels["perfect"]) > 1)
    _axes.set_labels(ax, "simulations", ("front found" if figure == "recall" else "ADRS") + mean)
    _axes.legend(ax, lines)
    return ax
