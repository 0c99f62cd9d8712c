"""The page of a fit's evaluation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fidcore import FitEvaluation, GroupedEvaluation, LinearModel, alpha_sweep, plot
from fidcore._display.text import TextTable
from fidcore._display.words import counted, listed
from fidcore._input.options import option
from fidcore._regression import text_tables
from fidcore.plot._fits import MAX_FEATURES, MAX_GROUPS
from fidcore.report._page import Page, Picture, Section
from fidcore.report._predictions import breakdown_sections

_PLOTTED_MODELS = 12
_ALPHAS = (0.2, 0.4, 0.6, 0.8, 1, 1.5, 2, 3)


def page(fit: FitEvaluation) -> Page:
    held_out = text_tables.held_out(fit)
    title = held_out.title if held_out else "Held-out error"
    sections = [
        Section("The model", table=_model_table(fit)),
        *breakdown_sections(fit.breakdown),
        Section("Using the model", list(_advice(fit))),
        Section(title, fit._about_failed_methods(), held_out),
        *_selection(fit),
        Section("The fit", [fit._about_outliers()], pictures=list(_pictures(fit))),
        *_groups(fit),
        Section("Provenance", list(_provenance(fit.model))),
    ]
    heading = text_tables.coefficients(fit).title
    return Page(heading, _about(fit, fit.model.n_rows), fit.verdict(), sections)


def grouped_page(result: GroupedEvaluation) -> Page:
    overview, fits = result._overview(), result.evaluations
    sections = [Section(overview.title, table=overview)]
    for number, (label, fit) in enumerate(fits.items()):
        lead = [fit.verdict(), *fit._about_rows(), *_provenance(fit.model)]
        pictures = [next(_pictures(fit))] if number < _PLOTTED_MODELS else []
        heading, is_folded = result._heading(label), number > 0
        sections.append(Section(heading, lead, _model_table(fit), pictures, is_folded))
    first, rows = next(iter(fits.values())), sum(fit.model.n_rows for fit in fits.values())
    title = f"A model of {first.model.target_name} for each {result._by}"
    return Page(title, _about(first, rows), result.verdict(), sections)


def _about(fit: FitEvaluation, rows: int) -> str:
    about = counted(rows, "row") + f", grouped by {fit.group}" * bool(fit.group)
    return about + f", weighted by {fit.weight}" * bool(fit.weight)


def _model_table(fit: FitEvaluation) -> TextTable:
    table, model = text_tables.coefficients(fit), fit.model
    assert model.ranges is not None
    ranges = ["", *(f"{low:z.3g} to {high:z.3g}" for low, high in model.ranges.tolist())]
    legend = [
        f"{model.target_name} is the intercept plus each feature times its coefficient.",
        "Inclusion is the weight of the feature subsets that have it.",
        *table.legend,
    ]
    rows = [[*row, ends] for row, ends in zip(table.rows, ranges, strict=True)]
    return table._replace(header=[*table.header, "training range"], rows=rows, legend=legend)


def _advice(fit: FitEvaluation) -> Iterator[str]:
    model = fit.model
    assert model.target_range
    low, high = model.target_range
    yield (
        f"The model was fitted on {model.target_name} from {low:z.4g} to {high:z.4g}. It marks a "
        "row as out of range if a feature is beyond its training range by half that range's "
        "width, or by enough to move the prediction by a tenth of the target's range"
        f"{', or if the prediction is negative' * (low >= 0)}."
    )
    if (calibration := model.calibration) and (usual := fit._about_predictions()):
        yield (
            f"{usual} A 50% interval is {calibration._reach(0.5)}, and a 99% interval is "
            f"{calibration._reach(0.99)}. These come from the held-out errors of the rows kept. "
            "They hold for new workloads taken together, and a single one may fare much worse."
        )
    negative = [name for name, each in zip(model._names, model.coef, strict=True) if each < 0]
    if negative:
        yield (
            f"The coefficient is negative for {listed(negative)}. If more activity cannot save "
            f"{model.target_name}, fit again with {option('nonnegative')}."
        )


def _provenance(model: LinearModel) -> Iterator[str]:
    assert model.provenance
    source = model.provenance
    given = {name: each for name, each in source.options.items() if each not in (None, [])}
    if len(given.get("nonnegative", ())) == len(model.coef):
        given["nonnegative"] = "all features"
    given.pop("weighted")
    options = (
        f"{name} ({listed(each) if isinstance(each, list) else each})"
        for name, each in given.items()
    )
    yield (
        f"Fitted by fidcore {source.version} on {counted(source.rows, 'row')}, whose hash is "
        f"{source.data_hash}. The options were {listed(options, len(given))}."
    )


def _selection(fit: FitEvaluation) -> Iterator[Section]:
    if (chosen := fit._chosen) is None:
        return
    pictures = []
    if fit.curve:
        meaning = "Where the line flattens, one more counter buys little. The ring is this model."
        draw = partial(plot.selection_curve, fit.curve, chosen=len(chosen.choice.counters))
        pictures.append(Picture("Error against counters", meaning, draw))
    yield Section("The counters", fit._about_choice(), text_tables.curve(fit), pictures)


def _groups(fit: FitEvaluation) -> Iterator[Section]:
    if fit.by_group:
        meaning = "A long bar is a group that the model has learnt little from."
        meaning += " Past 100%, the axis is logarithmic."
        height = max(3.0, 1.1 + 0.19 * min(len(fit.by_group.groups), MAX_GROUPS))
        draw = partial(plot.groups, fit.by_group)
        picture = Picture("Rows set aside, and error", meaning, draw, (4.6, height))
        table = text_tables.by_group(fit.by_group, len(fit.by_group.groups))
        yield Section("Each group", table=table, pictures=[picture])


def _pictures(fit: FitEvaluation) -> Iterator[Picture]:
    model, features, (y,) = fit.model, fit._data.features, fit._data.target.arrays
    X = dict(zip(features.names, features.arrays, strict=True))
    # The terms are already computed in `X`.
    observed = partial(plot.fit, replace(model, terms=None), X, y)
    marks = "Crosses were set aside, and so were any triangles, which lie beyond the edge."
    if (own := fit.cross_validations.get(model.method)) is None:
        meaning = "With no held-out predictions, these are fitted values, which flatter the model."
        yield Picture("Observed against fitted", f"{meaning} {marks}", observed)
    else:
        meaning = (
            "Each row is predicted by a model that did not see its fold, in the first split. A row "
            "on the dashed line is predicted exactly."
        )
        draw = partial(observed, held_out=own.predicted)
        yield Picture("Observed against held-out predictions", f"{meaning} {marks}", draw)
    if model.method in ("robust", "aodm"):
        meaning = (
            "Near 100% the data call for a feature; near 0% the others can do without it."
            if model.method == "robust"
            else "AODM weights subsets almost alike, so a little over 50% is already a strong sign."
        )
        height = max(3.5, 0.7 + 0.19 * min(len(model.coef), MAX_FEATURES))
        draw = partial(plot.inclusion, model)
        yield Picture("Inclusion by feature", meaning, draw, (4.2, height))
    if fit.weight is not None:
        return  # The paper's figure is not defined for weighted rows.
    try:
        _, alpha, subsets, seed = fit._fitter
        alphas = sorted({*_ALPHAS, alpha or _ALPHAS[0]})
        sweep = alpha_sweep(X, y, alphas, subsets=subsets, seed=seed, nan_policy="omit")
    except ValueError:
        return  # The held-out errors say why the published methods cannot be fitted.
    if np.isfinite(sweep.odm).any():
        yield Picture(
            "The published methods against α",
            "Li and Zhou's error on the rows that each cut keeps. ODM is fitted to just those, so "
            "it wins here; judge the methods by their held-out error.",
            partial(plot.alpha_sweep, sweep, target=model.target_name),
        )
