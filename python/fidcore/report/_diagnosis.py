"""The sections of a page that say where each estimate is wrong."""

from collections.abc import Iterator, Sequence
from functools import partial

from fidcore import Diagnosis, plot
from fidcore._diagnosis import text_tables
from fidcore.plot._diagnosis import draw_parameters, parameters_height
from fidcore.plot._search import MOST_COLOURED
from fidcore.report._page import Picture, Section


def sections(diagnosis: Diagnosis, models: Sequence[int] = ()) -> Iterator[Section]:
    """The plots show the `models` at these positions, in the order of their colours, or else the
    first ones."""
    problem = diagnosis._problem
    width, names = problem.actual.width, problem.estimates.keys
    plotted = (models or range(problem.estimates.width // width))[:MOST_COLOURED]
    by_objective = {
        actual: {names[model * width + at]: model * width + at for model in plotted}
        for at, actual in enumerate(problem.actual.keys)
    }
    if diagnosis._parameters and problem.group_labels:
        pictures = []
        for actual, estimates in by_objective.items():
            series = [
                (number, name, diagnosis._in_each_group(at))
                for number, (name, at) in enumerate(estimates.items())
            ]
            size = 4.6, parameters_height(diagnosis._parameters.columns.width, len(series))
            advice = "1 is always right, and -1 always backwards."
            draw = partial(draw_parameters, series)
            pictures.append(Picture(f"Fidelity to {actual}, by parameter", advice, draw, size))
        table, *details = text_tables.all_of(diagnosis)
        yield Section("Which parameter is wrong", diagnosis._on_parameters(), table, pictures)
        yield from (
            Section(each.title, table=each, is_folded=True, is_minor=True) for each in details
        )
    if sentences := diagnosis._on_resolution():
        pictures = [
            Picture(
                f"Accuracy by the gap in {actual}",
                "The grey rule is nine times in ten, and 50% is chance.",
                partial(
                    plot.resolution,
                    {name: diagnosis._resolution(at) for name, at in estimates.items()},
                ),
            )
            for actual, estimates in by_objective.items()
        ]
        yield Section("How large a difference can be trusted", sentences, pictures=pictures)
