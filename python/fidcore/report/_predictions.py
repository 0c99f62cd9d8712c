"""The page of a model's predictions."""

from functools import partial

from fidcore import Breakdown, Predictions, plot
from fidcore._display.words import counted
from fidcore.plot._fits import MAX_GROUPS
from fidcore.report._page import Page, Picture, Section


def page(result: Predictions) -> Page:
    sections = breakdown_sections(result.breakdown)
    if result.errors:
        table = result.errors._text_table()
        sections.insert(0, Section(table.title, table=table))
    return Page(result._title, counted(len(result.predicted), "row"), result.verdict(), sections)


def breakdown_sections(parts: Breakdown) -> list[Section]:
    meaning = (
        "The constant is the prediction with every feature at 0, which need not be the idle level. "
        "Features that move together can trade their parts, so these are the model's account and "
        "not a measurement."
    )
    size = 8.4, 1.3 + 0.24 * min(len(parts.predicted), MAX_GROUPS)
    draw, table = partial(plot.breakdown, parts), parts._text_table()
    picture = Picture("The mean of each group", meaning, draw, size, is_wide=True)
    return [
        Section(f"What makes up the predicted {parts.target_name or 'target'}", pictures=[picture]),
        Section(table.title, table=table, is_folded=True, is_minor=True),
    ]
