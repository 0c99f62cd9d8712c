"""The page of a comparison that rests on a planned sample."""

from functools import partial

from fidcore import PlannedComparison, plot
from fidcore._display.words import counted, directions
from fidcore._fidelity.group_space import GroupSpace
from fidcore._planning import text_tables as planned_tables
from fidcore.report import _comparison, _diagnosis
from fidcore.report._page import MAX_TABLE_ROWS, Page, Picture, Section


def page(result: PlannedComparison) -> Page:
    problem = result._problem
    aims = directions(problem.objectives, problem.maximized)
    overview, pictures = _comparison.overview(result), []
    if len(result.groups) == 1 and len(problem.objectives) > 1:
        draw = partial(plot.design_space, GroupSpace(problem, 0, result._seed).space)
        advice = "The diamonds are the best designs found. An unsimulated one may be better."
        pictures.append(Picture("The simulated designs", advice, draw))
    best = planned_tables.best_designs(result, MAX_TABLE_ROWS)
    sections = [
        Section(
            "Fidelity over the whole space",
            (),
            planned_tables.standings(result),
            [overview],
            is_lead=True,
        ),
        *_diagnosis.sections(result.diagnosis),
        Section(best.title, (), best, pictures),
        _comparison.other_metrics(result, []),
    ]
    about = f"{counted(problem.actual.rows, 'row')}; {aims}"
    return Page(result._subject, about, result.verdict(), sections, result.failures)
