"""The tables of `fidcore fit`."""

import math
from typing import Any

import numpy as np

from fidcore import CoefficientIntervals, CrossValidation, GroupSummary, LinearModel
from fidcore._display import Sheet
from fidcore._words import counted, group_name, listed, percent, share
from fidcore.cli._study import Study

METHOD_NAMES = {"robust": "Robust", "aodm": "AODM", "odm": "ODM", "ols": "OLS"}


def coefficient_columns(
    model: LinearModel, intervals: CoefficientIntervals | str | None
) -> dict[str, list[Any]]:
    """With the intercept first."""
    columns: dict[str, list[Any]] = {
        "feature": ["(intercept)", *(model.feature_names or ())],
        "coef": [model.intercept, *model.coef.tolist()],
        "inclusion": [None, *model.inclusion.tolist()],
    }
    if model.standard_error is not None:
        columns["standard_error"] = [None, *model.standard_error.tolist()]
    if isinstance(intervals, CoefficientIntervals):
        columns["low"] = [intervals.intercept_low, *intervals.low.tolist()]
        columns["high"] = [intervals.intercept_high, *intervals.high.tolist()]
    return columns


def coefficients(study: Study) -> Sheet:
    if not isinstance(intervals := study.intervals, CoefficientIntervals):
        return coefficients_of(study.model)
    units = counted(intervals.groups, "row" if study.counters.groups is None else "whole group")
    given = ", and take the choice of counters as given" * (study.chosen is not None)
    legend = [f"Intervals are from {intervals.resamples:,} resamples of {units}{given}."]
    return coefficients_of(study.model, intervals)._replace(legend=legend)


def coefficients_of(model: LinearModel, intervals: CoefficientIntervals | None = None) -> Sheet:
    values = coefficient_columns(model, intervals)

    def cells(name: str, spec: str) -> list[str]:
        return ["" if each is None else format(each, spec) for each in values[name]]

    columns = {"feature": cells("feature", ""), "coefficient": cells("coef", "z.6g")}
    if intervals:
        ends = zip(cells("low", "z.3g"), cells("high", "z.3g"), strict=True)
        columns[f"{100 * intervals.confidence:g}% interval"] = list(map(" to ".join, ends))
    columns["inclusion"] = cells("inclusion", ".1%")
    if "standard_error" in values:
        columns["sampling error"] = cells("standard_error", ".1e")
    title = (
        f"{METHOD_NAMES[model.method]} model of {model.target_name} from "
        f"{counted(len(model.coef), 'feature')}, on {counted(model.n_inliers, 'row')}"
    )
    return Sheet(title, list(columns), list(zip(*columns.values(), strict=True)), [0])


def held_out(study: Study) -> Sheet | None:
    if not (results := study.validated):
        return None
    unsound = int(np.count_nonzero(study.usable & ~study.sound))
    grouped = study.counters.groups is not None
    header = ["method", "mean err", "max err", "of mean", "FM_τ", "FM_ρ"]
    header += ["all rows"] * (unsound > 0) + ["worst group"] * grouped
    rows = [_comparison_row(each, unsound > 0, grouped) for each in results]
    kind = "folds of whole groups" if grouped else "random folds"
    legend = [f'"of mean" is the mean absolute error over the mean of {study.model.target_name}.']
    if unsound:
        count = counted(unsound, "row")
        legend.append(f'Only "all rows" counts the {count} that the robust fit set aside.')
    if study.chosen:
        legend.append("Each fold chose its own counters.")
    title = f"Held-out error, from {results[0].folds} {kind}"
    return Sheet(title, header, rows, [0, *[len(header) - 1] * grouped], legend)


def _comparison_row(result: CrossValidation, with_all: bool, grouped: bool) -> list[str]:
    fidelity = [
        "-" if math.isnan(each) else f"{each:z.3f}" for each in (result.fm_tau, result.fm_rho)
    ]
    worst = f"{group_name((result.worst_group,))} ({percent(result.worst_group_error)})"
    errors = result.mean_error, result.max_error, result.normalized_error
    row = [result.method, *map(percent, errors), *fidelity]
    return row + [percent(error_of_all_rows(result))] * with_all + [worst] * grouped


def error_of_all_rows(result: CrossValidation) -> float:
    with np.errstate(over="ignore"):
        return float(np.nanmean(result.errors))


def curve(study: Study) -> Sheet | None:
    if study.chosen is None or (points := study.chosen.curve) is None:
        return None
    rows, before = [], list[str]()
    for at, count in enumerate(points.counts.tolist()):
        now = list(map(str, points.counters[at]))
        changes = {"adds": _beyond(now, before), "drops": _beyond(before, now)}
        words = (f"{verb} {listed(names, 3)}" for verb, names in changes.items() if names)
        change = "all" if count == study.chosen.of else "; ".join(words)
        errors = map(percent, (points.mean_error[at], points.normalized_error[at]))
        agreement = f"{points.agreement[at]:.0%}"
        rows.append([f"{count:,}" + "*" * (not points.exact[at]), *errors, agreement, change])
        before = now
    legend = ['"agree" is the share of the folds that chose the same counters as all rows did.']
    legend += ["* The search was greedy."] * (not points.exact.all())
    header = ["counters", "mean err", "of mean", "agree", "change"]
    return Sheet("Held-out error against the number of counters", header, rows, [4], legend)


def _beyond(names: list[str], others: list[str]) -> list[str]:
    known = set(others)
    return [name for name in names if name not in known]


def by_group(summary: GroupSummary, limit: int) -> Sheet:
    entries = zip(*(column[:limit] for column in summary.to_dict().values()), strict=True)
    rows = [
        [group_name((label,)), f"{count:,}", share(aside), percent(error), percent(overall)]
        for label, count, aside, error, overall in entries
    ]
    title = "Held-out error by group"
    title += f", for the worst {limit} of {len(summary.groups):,}" * (len(summary.groups) > limit)
    legend = ['"mean err" is of the rows kept, and "all rows" is in percent of the group\'s mean.']
    return Sheet(title, ["group", "rows", "set aside", "mean err", "all rows"], rows, [0], legend)
