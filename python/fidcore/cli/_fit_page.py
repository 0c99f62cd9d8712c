"""What `fidcore fit --html` shows."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import numpy as np

from fidcore import alpha_sweep, plot
from fidcore._display.words import counted
from fidcore._regression.terms import plain
from fidcore.cli import _fit_sheets as sheets
from fidcore.cli._fit_report import Report
from fidcore.cli._saving import name_of
from fidcore.cli._study import Study
from fidcore.plot._fits import MAX_FEATURES, MAX_GROUPS
from fidcore.report import Page, Picture, Section

_ALPHAS = (0.2, 0.4, 0.6, 0.8, 1, 1.5, 2, 3)


def page(report: Report, options: Namespace) -> Page:
    study, model = report.study, report.study.model
    held_out, coefficients = sheets.held_out(study), sheets.coefficients(study)
    legend = [
        f"{model.target_name} is the intercept plus each feature times its coefficient.",
        "Inclusion is the weight of the feature subsets that have it.",
        *coefficients.legend,
    ]
    title = held_out.title if held_out else "Held-out error"
    sections = [
        Section(title, list(report.failures()), held_out),
        *_selection(report),
        Section("The fit", [report.set_aside()], pictures=list(_pictures(study, options))),
        *_groups(study),
        Section("The model", sheet=coefficients._replace(legend=legend)),
    ]
    source = f"{name_of(options.files)}, {counted(len(model.inliers), 'row')}"
    source += f", grouped by {options.group}" * bool(options.group)
    source += f", weighted by {options.weight}" * bool(options.weight)
    return Page(coefficients.title, source, str(study.verdict), sections, list(report.notes()))


def _selection(report: Report) -> Iterator[Section]:
    if (chosen := report.study.chosen) is None:
        return
    pictures = []
    if chosen.curve:
        meaning = "Where the line flattens, one more counter buys little. The ring is this model."
        draw = partial(plot.selection_curve, chosen.curve, chosen=len(chosen.choice.counters))
        pictures.append(Picture("Error against counters", meaning, draw))
    yield Section("The counters", report.choice(), sheets.curve(report.study), pictures)


def _groups(study: Study) -> Iterator[Section]:
    if study.by_group:
        meaning = (
            "A long bar is a group that the model has learnt little from. Past 100%, the axis is "
            "logarithmic."
        )
        height = max(3.0, 1.1 + 0.19 * min(len(study.by_group.groups), MAX_GROUPS))
        picture = Picture(
            "Rows set aside, and error",
            meaning,
            partial(plot.groups, study.by_group),
            (4.6, height),
        )
        sheet = sheets.by_group(study.by_group, len(study.by_group.groups))
        yield Section("Each group", sheet=sheet, pictures=[picture])


def _pictures(study: Study, options: Namespace) -> Iterator[Picture]:
    model, X, y = study.model, study.counters.table, study.counters.target
    marks = "Crosses were set aside, and so were any triangles, which lie beyond the edge."
    if isinstance(own := study.outcomes[model.method], str):
        meaning = "With no held-out predictions, these are fitted values, which flatter the model."
        draw = partial(plot.fit, model, X, y)
        yield Picture("Observed against fitted", f"{meaning} {marks}", draw)
    else:
        meaning = (
            "Each row is predicted by a model that did not see its fold, in the first split. A row "
            "on the dashed line is predicted exactly."
        )
        draw = partial(plot.fit, model, X, y, held_out=own.predicted)
        yield Picture("Observed against held-out predictions", f"{meaning} {marks}", draw)
    if model.method in ("robust", "aodm"):
        meaning = (
            "Near 100% the data call for a feature; near 0% the others can do without it."
            if model.method == "robust"
            else "AODM weights subsets almost alike, so a little over 50% is already a strong sign."
        )
        height = max(3.5, 0.7 + 0.19 * min(len(model.coef), MAX_FEATURES))
        yield Picture(
            "Inclusion by feature", meaning, partial(plot.inclusion, model), (4.2, height)
        )
    if study.counters.weights is not None:
        return  # The paper's figure knows no weights.
    try:
        terms = model.terms or [plain(str(name)) for name in model.feature_names or ()]
        alphas = sorted({*_ALPHAS, options.alpha})
        sweep = alpha_sweep(
            X, y, alphas, terms=terms, subsets=options.subsets, seed=options.seed, nan_policy="omit"
        )
    except ValueError:
        return  # The held-out errors say why the published methods cannot be fitted.
    if np.isfinite(sweep.odm).any():
        yield Picture(
            "The published methods against α",
            "Li and Zhou's error on the rows that each cut keeps. ODM is fitted to just those, so "
            "it wins here; judge the methods by their held-out error.",
            partial(plot.alpha_sweep, sweep, target=model.target_name),
        )
