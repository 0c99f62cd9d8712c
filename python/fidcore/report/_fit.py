"""The page of a fit's evaluation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fidcore import FitEvaluation, alpha_sweep, plot
from fidcore._display.words import counted
from fidcore._regression import text_tables
from fidcore.plot._fits import MAX_FEATURES, MAX_GROUPS
from fidcore.report._page import Page, Picture, Section

_ALPHAS = (0.2, 0.4, 0.6, 0.8, 1, 1.5, 2, 3)


def page(fit: FitEvaluation) -> Page:
    held_out, coefficients = text_tables.held_out(fit), text_tables.coefficients(fit)
    legend = [
        f"{fit.model.target_name} is the intercept plus each feature times its coefficient.",
        "Inclusion is the weight of the feature subsets that have it.",
        *coefficients.legend,
    ]
    title = held_out.title if held_out else "Held-out error"
    sections = [
        Section(title, fit._about_failed_methods(), held_out),
        *_selection(fit),
        Section("The fit", [fit._about_outliers()], pictures=list(_pictures(fit))),
        *_groups(fit),
        Section("The model", table=coefficients._replace(legend=legend)),
    ]
    about = counted(fit.model.n_rows, "row")
    about += f", grouped by {fit.group}" * bool(fit.group)
    about += f", weighted by {fit.weight}" * bool(fit.weight)
    return Page(coefficients.title, about, fit.verdict(), sections)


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
