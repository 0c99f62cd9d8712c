"""Formats the tables of a fit's evaluation for people."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from fidcore._display.text import TextTable
from fidcore._display.words import counted, group_name, listed, percent, share
from fidcore._regression.cross_validation import CrossValidation
from fidcore._regression.held_out import ErrorBreakdown
from fidcore._regression.residuals import GroupSummary
from fidcore._regression.verdict import with_spread
from fidcore._types import GroupKey

if TYPE_CHECKING:
    from fidcore._regression.evaluation import FitEvaluation, FitReport

_METHOD_NAMES = {"robust": "Robust", "aodm": "AODM", "odm": "ODM", "ols": "OLS"}


def coefficients(fit: FitReport) -> TextTable:
    model, values = fit.model, fit._table()

    def cells(name: str, spec: str) -> list[str]:
        return ["" if each is None else format(each, spec) for each in values[name]]

    columns = {"feature": cells("feature", ""), "coefficient": cells("coef", "z.6g")}
    if fit.intervals:
        ends = zip(cells("low", "z.3g"), cells("high", "z.3g"), strict=True)
        columns[f"{100 * fit.intervals.confidence:g}% interval"] = list(map(" to ".join, ends))
    columns["inclusion"] = cells("inclusion", ".1%")
    if "standard_error" in values:
        columns["sampling error"] = cells("standard_error", ".1e")
    title = (
        f"{_METHOD_NAMES[model.method]} model of {model.target_name} from "
        f"{counted(len(model.coef), 'feature')}, on {counted(model.n_inliers, 'row')}"
    )
    rows = list(zip(*columns.values(), strict=True))
    return TextTable(title, list(columns), rows, [0], fit._about_intervals())


def overview(by: str, fits: Mapping[GroupKey, FitEvaluation]) -> TextTable:
    rows = []
    for label, fit in fits.items():
        errors, calibration = fit._verdict.errors, fit.model.calibration
        error = "-" if isinstance(errors, str) else with_spread(errors.all_rows, undefined="-")
        counts = (f"{count:,}" for count in (fit.model.n_rows, len(fit.set_aside)))
        rows.append(
            [group_name(label), *counts, error, calibration._reach() if calibration else "-"]
        )
    header = [by, "rows", "set aside", "held-out error", "90% interval"]
    legend = [
        "An error is in percent of the group's mean.",
        "An interval is in percent of the prediction, or else in the target's units.",
    ]
    return TextTable("The models", header, rows, [0], legend)


def held_out(fit: FitEvaluation) -> TextTable | None:
    if not (results := list(fit.cross_validations.values())):
        return None
    errors, grouped = fit._verdict.methods, fit.group is not None
    folds, splits = results[0].folds, results[0].splits
    outliers = errors[results[0].method].set_aside.rows
    header = ["method", "all rows", *["kept", "set aside"] * (outliers > 0)]
    header += ["mean err", "max err", "FM_τ", "FM_ρ", *["worst group"] * grouped]
    rows = [_comparison_row(each, errors[each.method], grouped) for each in results]
    in_percent = f"in percent of the mean {fit.model.target_name}"
    legend = [f'"all rows" is the mean absolute error, {in_percent}.']
    if outliers:
        count = counted(outliers, "row")
        legend.append(f'"set aside" is that on the {count} that the robust fit set aside.')
        legend.append("The later columns are of the rows kept, with errors in percent of each row.")
    else:
        legend.append("The other errors are in percent of each row.")
    if splits > 1:
        legend.append("± is the standard deviation over the splits.")
    if fit._verdict.holds_signs and len(results) > 1:
        legend.append("ODM and AODM are as published, with all signs free.")
    if fit._chosen:
        legend.append("Each fold chose its own counters.")
    kind = "folds of whole groups" if grouped else "random folds"
    title = f"Held-out error, from {counted(splits, 'split')} into {folds} {kind}"
    return TextTable(title, header, rows, [0, *[len(header) - 1] * grouped], legend)


def _comparison_row(result: CrossValidation, errors: ErrorBreakdown, grouped: bool) -> list[str]:
    metrics = result.fm_tau, result.fm_rho
    fidelity = ["-" if math.isnan(each) else f"{each:z.3f}" for each in metrics]
    worst = f"{group_name((result.worst_group,))} ({percent(result.worst_group_error)})"
    parts = errors if errors.set_aside.rows else [errors.all_rows]
    row = [result.method, *(with_spread(each, undefined="-") for each in parts)]
    row += [percent(result.mean_error), percent(result.max_error), *fidelity]
    return row + [worst] * grouped


def curve(fit: FitEvaluation) -> TextTable | None:
    if fit._chosen is None or (points := fit.curve) is None:
        return None
    rows, before = [], list[str]()
    for at, count in enumerate(points.counts.tolist()):
        now = list(map(str, points.counters[at]))
        changes = {"adds": _beyond(now, before), "drops": _beyond(before, now)}
        words = (f"{verb} {listed(names, 3)}" for verb, names in changes.items() if names)
        change = "all" if count == fit._chosen.offered else "; ".join(words)
        errors = map(percent, (points.mean_error[at], points.normalized_error[at]))
        agreement = f"{points.agreement[at]:.0%}"
        rows.append([f"{count:,}" + "*" * (not points.exact[at]), *errors, agreement, change])
        before = now
    legend = [
        "Errors are from the first split, on the rows that the robust fit kept.",
        f'"of mean" is the mean absolute error, in percent of the mean {fit.model.target_name}.',
        '"agree" is the share of the folds that chose the same counters as all rows did.',
    ]
    legend += ["* The search was greedy."] * (not points.exact.all())
    header = ["counters", "mean err", "of mean", "agree", "change"]
    return TextTable("Held-out error against the number of counters", header, rows, [4], legend)


def _beyond(names: list[str], others: list[str]) -> list[str]:
    known = set(others)
    return [name for name in names if name not in known]


def by_group(summary: GroupSummary, limit: int) -> TextTable:
    entries = zip(*(column[:limit] for column in summary.to_dict().values()), strict=True)
    rows = [
        [group_name((label,)), f"{count:,}", share(aside), percent(error), percent(overall)]
        for label, count, aside, error, overall in entries
    ]
    title = "Held-out error by group"
    title += f", for the worst {limit} of {len(summary.groups):,}" * (len(summary.groups) > limit)
    legend = ['"mean err" is of the rows kept, and "all rows" is in percent of the group\'s mean.']
    header = ["group", "rows", "set aside", "mean err", "all rows"]
    return TextTable(title, header, rows, [0], legend)
