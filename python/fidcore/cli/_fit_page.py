"""What `fidcore fit --html` shows."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import numpy as np

from fidcore import alpha_sweep, plot
from fidcore._words import counted
from fidcore.cli._fit_report import Report
from fidcore.cli._saving import name_of
from fidcore.plot._fits import MAX_FEATURES
from fidcore.report import Page, Picture, Section

_ALPHAS = (0.2, 0.4, 0.6, 0.8, 1, 1.5, 2, 3)


def page(report: Report, options: Namespace) -> Page:
    model, held_out = report.model, report.held_out()
    coefficients = report.coefficients()._replace(
        legend=[
            f"{model.target_name} is the intercept plus each feature times its coefficient.",
            "Inclusion is the weight of the feature subsets that have it.",
        ]
    )
    sections = [
        Section(
            held_out.title if held_out else "Held-out error", list(report.failures()), held_out
        ),
        Section("The fit", [report.set_aside()], pictures=list(_pictures(report, options))),
        Section("The model", sheet=coefficients),
    ]
    source = f"{name_of(options.files)}, {counted(len(model.inliers), 'row')}"
    source += f", grouped by {options.group}" * bool(options.group)
    return Page(report.title(), source, report.verdict(), sections, list(report.notes()))


def _pictures(report: Report, options: Namespace) -> Iterator[Picture]:
    model, X, y = report.model, report.counters.features, report.counters.target
    yield Picture(
        "Observed against fitted",
        "A row on the dashed line is fitted exactly. Crosses were set aside, and so were any "
        "triangles, which lie beyond the edge.",
        partial(plot.fit, model, X, y),
    )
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
    try:
        alphas = sorted({*_ALPHAS, options.alpha})
        sweep = alpha_sweep(
            X, y, alphas, subsets=options.subsets, seed=options.seed, nan_policy="omit"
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
