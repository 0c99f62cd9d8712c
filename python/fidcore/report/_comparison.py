"""The page of a comparison of estimates."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np

from fidcore import ComparisonTable, DesignSpace, plot
from fidcore._display.words import METRIC_NAMES, counted, directions, group_name
from fidcore._fidelity import text_tables
from fidcore._fidelity.problem import Problem
from fidcore._input.errors import without_warnings
from fidcore.plot._comparison import MAX_ROWS, height_for
from fidcore.report._page import Page, Picture, Section

_MOST_GROUPS = 24
_MOST_RANK_PLOTS = 4
_MOST_PROFILES = 7


def page(result: ComparisonTable) -> Page:
    problem = result._problem
    (s, k), aims = problem.falloff, directions(problem.objectives, problem.maximized)
    about = (
        f"{counted(problem.actual.rows, 'row')}; {aims}; "
        f"weights with s = {s:g} and k = {k:g}; {problem.ties} ties"
    )
    is_cut = max(len(result.groups), len(result.estimates)) > MAX_ROWS
    overview = Picture(
        f"{METRIC_NAMES[result.metric]} beside percent error" + f", for {MAX_ROWS} rows" * is_cut,
        "High fidelity (left) makes a good guide even where the error (right) is large. Error "
        "means nothing for an estimate in other units.",
        partial(plot.comparison, result),
        (4.4, height_for(result)),
    )
    standings = text_tables.standings(result, "")
    first = Section("Order, and what trusting it costs", table=standings, pictures=[overview])
    metrics = Section("Other metrics", table=text_tables.other_metrics(result))
    spaces = _spaces(result)
    sections = [first, metrics, *spaces] if result.by else [first, *spaces, metrics]
    return Page(result._subject, about, result.verdict(), sections, result.failures)


def _spaces(result: ComparisonTable) -> Iterator[Section]:
    problem = result._problem
    leaders = (result.ranking(at)[0].fidelity for at in range(len(result.groups)))
    worst_first = np.argsort([getattr(each, result.metric) for each in leaders], kind="stable")
    if len(worst_first) > _MOST_GROUPS:
        lead = f"Of {len(worst_first):,} groups, the {_MOST_GROUPS} that score lowest follow."
        yield Section("Group by group", [lead])
    for at in sorted(worst_first[:_MOST_GROUPS].tolist()):
        rows = problem.groups.numbers == at if problem.groups else ...
        scored = [entry.estimate for entry in result.ranking(at) if entry.fidelity.n > 1]
        with without_warnings():
            pictures = list(_pictures(problem, rows, scored)) if scored else []
        if result.by:
            yield Section(group_name(result.groups[at]), [result.verdict(at)], pictures=pictures)
        elif pictures:
            yield Section("Where the order goes wrong", pictures=pictures)


def _pictures(problem: Problem, rows: Any, best_first: list[Hashable]) -> Iterator[Picture]:
    """Draws the design space that these rows make."""
    actual, leader, (s, k) = problem.objectives[0], best_first[0], problem.falloff
    columns = zip(problem.objectives, [*problem.actual.arrays, *problem.others.arrays], strict=True)
    points = {name: values[rows] for name, values in columns}
    maximize = [name in problem.maximized for name in points]
    space = DesignSpace(points, maximize=maximize, s=s, k=k, nan_policy="omit")
    # They keep the user's order, so that each estimate has one colour throughout.
    estimates = {
        name: _reversed(values[rows]) if name in problem.reversed else values[rows]
        for name, values in zip(problem.estimates.names, problem.estimates.arrays, strict=True)
        if name in best_first[:_MOST_PROFILES]
    }
    hidden = " The front also depends on objectives that are not shown." * (len(points) > 2)
    yield Picture(
        f"The designs that {leader} picks",
        f"A diamond without a ring is a best design that it misses.{hidden}",
        partial(plot.design_space, space, picked=space.selection({actual: estimates[leader]})),
    )
    profiles: dict[Hashable, Any] = dict.fromkeys(problem.estimates.names)
    for name, values in estimates.items():
        profiles[name] = space.profile(values, actual, ties=problem.ties)
    yield Picture(
        "Fidelity from the front outwards",
        "A line that is low on the left misorders the designs that matter most.",
        partial(plot.profile, profiles),
    )
    for name in best_first[:_MOST_RANK_PLOTS]:
        yield Picture(
            f"Ranks by {name}",
            "1 is the best. A design above the line is underrated; darker ones count more.",
            partial(plot.ranks, space, estimates[name], actual, name=name),
        )


def _reversed(values: Any) -> Any:
    """Reverses the order of the values. For integers, `~` does that without overflow."""
    return -values if values.dtype.kind == "f" else ~values
