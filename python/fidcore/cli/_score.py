"""`fidcore score`."""

import math
import warnings
from argparse import Namespace
from itertools import groupby

import polars as pl

from fidcore import Fidelity, FidelityTable, UndefinedMetricWarning, score_table
from fidcore._display import group_name, percent
from fidcore.cli._arguments import METRICS
from fidcore.cli._notes import notes_on
from fidcore.cli._output import directions, for_people, for_programs
from fidcore.io._table import read_table

_HEADINGS = {"wfm_tau": "WFM_τ", "fm_tau": "FM_τ", "wfm_rho": "WFM_ρ (chance)", "fm_rho": "FM_ρ"}


def run(options: Namespace) -> tuple[str, list[str]]:
    objectives = [options.actual, *options.other]
    table = read_table(
        options.file,
        numeric=[*objectives, *options.estimate],
        labels=options.by,
        finite=objectives,
        decimal=options.decimal,
    )
    with warnings.catch_warnings(
        record=True, action="always", category=UndefinedMetricWarning
    ) as caught:
        result = score_table(
            table.columns,
            actual=options.actual,
            estimated=options.estimate,
            others=options.other,
            by=options.by,
            maximize=options.maximize,
            reverse=options.reverse,
            s=options.s,
            k=options.k,
            ties=options.ties,
            nan_policy="omit",
        )
    # The notes tell an estimate that is absent from one that is too short, which this does not.
    caveats = [str(each.message) for each in caught if "usable rows" not in str(each.message)]
    notes = [*notes_on(result, table, options), *caveats]
    subject = options.estimate[0] if len(options.estimate) == 1 else "estimates"
    title = (
        f"Fidelity of {subject} to {options.actual} ({directions(objectives, options.maximize)})"
    )
    if options.format in ("csv", "json"):
        header, columns = list(map(str, result.columns)), map(pl.Series, result.to_dict().values())
        return for_programs(options.format, header, columns), [title, *notes]
    return _table(result, title, options), notes


def _table(result: FidelityTable, title: str, options: Namespace) -> str:
    metrics = sorted(METRICS, key=lambda metric: metric != options.metric)
    several = len(result.estimates) > 1
    labels = [*options.by, *["estimate"] * several]
    header = [
        *labels,
        *(_HEADINGS[metric] for metric in metrics),
        "mean err",
        "max err",
        "n",
        "front",
        "eff. n",
    ]
    rows = []
    for group, entries in groupby(result, key=lambda entry: entry[0]):
        for _, estimate, score in sorted(
            entries, key=lambda entry: _rank(getattr(entry[2], options.metric))
        ):
            names = [*(group_name((label,)) for label in group), *[str(estimate)] * several]
            rows.append([*names, *(_metric(score, metric) for metric in metrics), *_context(score)])
    legend = "1 is the right order, -1 its reverse. WFM weights the designs near the front most."
    return f"{for_people(options.format, title, header, rows, range(len(labels)))}\n\n{legend}"


def _rank(value: float) -> float:
    return math.inf if math.isnan(value) else -value


def _metric(score: Fidelity, metric: str) -> str:
    value = getattr(score, metric)
    if math.isnan(value):
        return "-"
    return f"{value:z.3f}" + (f" ({score.wfm_rho_chance:+z.2f})" if metric == "wfm_rho" else "")


def _context(score: Fidelity) -> list[str]:
    errors = [percent(score.mean_error), percent(score.max_error)]
    effective = "-" if math.isnan(score.effective_n) else f"{score.effective_n:,.1f}"
    return [*errors, f"{score.n:,}", f"{score.front_size:,}", effective]
