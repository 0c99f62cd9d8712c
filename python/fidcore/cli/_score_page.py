"""What `fidcore score --html` shows."""

import warnings
from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from fidcore import ComparisonTable, DesignSpace, UndefinedMetricWarning, plot
from fidcore._display.words import METRIC_NAMES, counted, group_name
from fidcore._input.labels import find_groups
from fidcore.cli._saving import name_of
from fidcore.cli._score_sheets import details, standings
from fidcore.io._table import FileTable
from fidcore.plot._comparison import MAX_ROWS, height_for
from fidcore.report import Page, Picture, Section

_MOST_GROUPS = 24
_MOST_RANK_PLOTS = 4
_MOST_PROFILES = 7


def page(
    result: ComparisonTable, table: FileTable, options: Namespace, heading: tuple[str, str]
) -> Page:
    """`heading` is the title, and the objectives' directions."""
    rows = len(table.cells)
    source = (
        f"{name_of(options.files)}, {counted(rows, 'row')}; {heading[1]}; "
        f"weights with s = {options.s:g} and k = {options.k:g}; {options.ties} ties"
    )
    is_cut = max(len(result.groups), len(result.estimates)) > MAX_ROWS
    overview = Picture(
        f"{METRIC_NAMES[result.metric]} beside percent error" + f", for {MAX_ROWS} rows" * is_cut,
        "High fidelity (left) makes a good guide even where the error (right) is large. Error "
        "means nothing for an estimate in other units.",
        partial(plot.comparison, result),
        (4.4, height_for(result)),
    )
    sections = [
        Section(
            "Order, and what trusting it costs", sheet=standings(result, ""), pictures=[overview]
        ),
        *([] if result.by else _spaces(result, table, options)),
        Section("Other metrics", sheet=details(result)),
        *(_spaces(result, table, options) if result.by else []),
    ]
    return Page(heading[0], source, result.verdict(), sections)


def _spaces(result: ComparisonTable, table: FileTable, options: Namespace) -> Iterator[Section]:
    whole = table.named(options.actual, *options.other, *options.estimate, *options.by)
    numbering = find_groups(table.named(*options.by), ("", len(table.cells)), "omit").numbering
    leaders = (result.ranking(at)[0].fidelity for at in range(len(result.groups)))
    worst_first = np.argsort([getattr(each, result.metric) for each in leaders], kind="stable")
    if len(worst_first) > _MOST_GROUPS:
        lead = f"Of {len(worst_first):,} groups, the {_MOST_GROUPS} that score lowest follow."
        yield Section("Group by group", [lead])
    for at in sorted(worst_first[:_MOST_GROUPS].tolist()):
        columns = whole
        if numbering:
            rows = pl.Series(numbering[0] == at)
            columns = {name: values.filter(rows) for name, values in columns.items()}
        scored = [str(entry.estimate) for entry in result.ranking(at) if entry.fidelity.n > 1]
        with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
            pictures = list(_pictures(columns, scored, options)) if scored else []
        if result.by:
            yield Section(group_name(result.groups[at]), [result.verdict(at)], pictures=pictures)
        elif pictures:
            yield Section("Where the order goes wrong", pictures=pictures)


def _pictures(
    columns: dict[str, pl.Series], best_first: list[str], options: Namespace
) -> Iterator[Picture]:
    actual, leader = options.actual, best_first[0]
    space = DesignSpace(
        {name: columns[name] for name in (actual, *options.other)},
        maximize=options.maximize,
        s=options.s,
        k=options.k,
        nan_policy="omit",
    )
    # In the order of the flags, so that each estimate has one colour throughout.
    estimates = {
        name: _reversed(columns[name]) if name in options.reverse else columns[name]
        for name in options.estimate
        if name in best_first[:_MOST_PROFILES]
    }
    hidden = " The front also depends on objectives that are not shown." * (len(options.other) > 1)
    yield Picture(
        f"The designs that {leader} picks",
        f"A diamond without a ring is a best design that it misses.{hidden}",
        partial(plot.design_space, space, picked=space.selection({actual: estimates[leader]})),
    )
    profiles = {
        name: space.profile(estimates[name], actual, ties=options.ties)
        if name in estimates
        else None
        for name in options.estimate
    }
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


def _reversed(values: pl.Series) -> pl.Series:
    """The same order backwards, with no integer rounded."""
    return values.fill_nan(None).rank(descending=True)
