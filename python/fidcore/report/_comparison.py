"""The page of a comparison of estimates."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

from fidcore import ComparisonTable, plot
from fidcore._display.words import METRIC_NAMES, counted, directions, group_name
from fidcore._fidelity import contenders, text_tables
from fidcore._fidelity.contenders import Contender
from fidcore._fidelity.group_space import GroupSpace
from fidcore._input.errors import without_warnings
from fidcore.plot._comparison import MAX_ROWS, height_for
from fidcore.plot._search import MOST_COLOURED, TableSearches, featured
from fidcore.report import _diagnosis
from fidcore.report._page import Page, Picture, Section

_MOST_GROUPS = 12
_CURVE_SIZE = 4.6, 3.7
_HOW_TO_READ = {
    "recall": ("How much of the front is found", "Higher and further left is better."),
    "adrs": ("How far the designs found fall short of it", "Lower and further left is better."),
}


def page(result: ComparisonTable) -> Page:
    problem = result._problem
    aims = directions(problem.objectives, problem.maximized)
    about = f"{counted(problem.actual.rows, 'row')}; {aims}"
    searches = TableSearches(result)
    sections = [_curves(result, searches)]
    if result.summary:
        sections.append(
            Section("Over all groups", table=text_tables.overall(result, result.summary))
        )
    is_grouped = len(result.groups) > 1
    standings = text_tables.standings(result)
    title = "Group by group" if is_grouped else "Order and cost"
    sections.append(Section(title, table=standings, is_folded=bool(result.summary)))
    sections += _diagnosis.sections(result.diagnosis, featured(result))
    with without_warnings():
        sections += _groups(result) if is_grouped else _mistakes(result, searches)
    picks = text_tables.picks(result)
    sections += [
        Section(picks.title, table=picks, is_folded=True),
        other_metrics(result, [overview(result)]),
    ]
    return Page(result._subject, about, result.verdict(), sections, result.failures)


def other_metrics(result: ComparisonTable, pictures: list[Picture]) -> Section:
    (s, k), ties = result._problem.falloff, result._problem.ties
    settings = f"The weights have s = {s:g} and k = {k:g}, and ties are {ties}."
    table = text_tables.other_metrics(result)
    return Section(table.title, [settings], table, pictures, is_folded=True)


def _curves(result: ComparisonTable, searches: TableSearches) -> Section:
    pictures = [
        Picture(
            title,
            f"{advice} The grey rule is the target.",
            partial(searches.draw, figure),
            _CURVE_SIZE,
        )
        for figure, (title, advice) in _HOW_TO_READ.items()
    ]
    among = ", among the simulated designs only" * bool(result._partial_groups)
    return Section(
        f"Simulating each model's favourites first{among}", pictures=pictures, is_lead=True
    )


def overview(result: ComparisonTable) -> Picture:
    is_cut = max(len(result.groups), len(result.estimates)) > MAX_ROWS
    return Picture(
        f"{METRIC_NAMES[result.metric]} with its interval" + f", for {MAX_ROWS} rows" * is_cut,
        "An estimate can order designs well even where its values are far off.",
        partial(plot.comparison, result),
        (4.6, height_for(result)),
    )


def _groups(result: ComparisonTable) -> Iterator[Section]:
    """Folds away a section for each of the groups in which the models save least."""
    cheapest = {
        at: min(models, key=lambda each: each.cost)
        for at in range(len(result.groups))
        if (models := contenders.in_group(result, at))
    }
    worst_first = sorted(cheapest, key=lambda at: cheapest[at].no_model_cost / cheapest[at].cost)
    lead = f"These are the {_MOST_GROUPS} groups in which the models save the fewest simulations."
    if cheapest:
        yield Section("Each group's search", [lead] * (len(cheapest) > _MOST_GROUPS))
    for at in sorted(worst_first[:_MOST_GROUPS]):
        searches = TableSearches(result, [at])
        curves, space = partial(searches.draw, "recall"), searches.spaces[at]
        pictures = [Picture(*_HOW_TO_READ["recall"], curves), _picks(result, space, cheapest[at])]
        name = group_name(result.groups[at])
        yield Section(name, [result.verdict(at)], pictures=pictures, is_folded=True, is_minor=True)


def _mistakes(result: ComparisonTable, searches: TableSearches) -> Iterator[Section]:
    if not (models := contenders.in_group(result, 0)):
        return
    problem, width = result._problem, result._problem.actual.width
    group = searches.spaces[0]
    cheapest = min(models, key=lambda each: each.cost)
    pictures = [_picks(result, group, cheapest)]
    for objective, actual in enumerate(problem.actual.names):
        profiles: dict[Hashable, Any] = {}
        for model in featured(result)[:MOST_COLOURED]:
            at, name = model * width + objective, problem.models[model]
            is_scored = result.scores[at].n > 1
            profiles[name] = (
                group.space.profile(group.estimate(at), actual, ties=problem.ties)
                if is_scored
                else None
            )
        advice = "A line that is low on the left misorders the designs that matter most."
        pictures.append(
            Picture("Fidelity from the front outwards", advice, partial(plot.profile, profiles))
        )
        leader = min(models, key=lambda each: each.ranks[objective])
        for model in dict.fromkeys(problem.models.index(each.name) for each in (cheapest, leader)):
            name = result.estimates[at := model * width + objective]
            advice = "1 is the best. A design above the line is underrated; darker ones count more."
            draw = partial(plot.ranks, group.space, group.estimate(at), actual, name=name)
            pictures.append(Picture(f"Ranks by {name}", advice, draw))
    yield Section("Where the order goes wrong", pictures=pictures)


def _picks(result: ComparisonTable, group: GroupSpace, model: Contender) -> Picture:
    space = group.space
    picked = space.selection(group.model(result._problem.models.index(model.name)))
    hidden = " The front also depends on objectives that are not shown." * (
        len(space.objectives) > 2
    )
    return Picture(
        f"The designs that {model.name} picks first",
        f"A diamond without a ring is a best design that comes later.{hidden}",
        partial(plot.design_space, space, picked=picked),
    )
