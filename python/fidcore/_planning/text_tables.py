"""Formats the tables of a planned comparison for people."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fidcore._display.text import TextTable
from fidcore._display.words import METRIC_NAMES, figure, group_name
from fidcore._fidelity import text_tables
from fidcore._fidelity.text_tables import Row, p_value, span

if TYPE_CHECKING:
    from fidcore._planning.comparison import PlannedComparison

_MOST_DESIGNS = 40


def standings(result: PlannedComparison) -> TextTable:
    """Shows the metric and its partner, which is FM_τ for WFM_τ, each with its interval."""
    findings, tested = result._findings, len(result._problem.models) > 1
    first = result.metric
    second = next(each for each in METRIC_NAMES if each != first and each[-3:] == first[-3:])

    def cells(at: int, metric: Any) -> list[str]:
        bounds = findings.interval(at, metric, result.confidence)
        interval = "-" if findings.why_no_interval(at, metric) else span(*bounds)
        return [figure(findings.value(at, metric)), interval]

    rows: list[Row] = []
    for position, group in enumerate(result.groups):
        start = result._rows_of(position).start
        for at in result._best_first(position):
            test = [p_value(result.standings[start + at].p_value)] * tested
            rows.append((group, at, [*cells(start + at, first), *test, *cells(start + at, second)]))
        levels = result.standings[start : start + result._problem.actual.width]
        level = " / ".join(figure(each.no_model_metric) for each in levels)
        rows.append((group, "no model", [level, *[""] * (3 + tested)]))
    interval = f"{100 * result.confidence:g}% interval"
    header = [METRIC_NAMES[first], interval, *["p"] * tested, METRIC_NAMES[second], interval]
    legend = [
        "The figures are those of the whole space, and 1 is the right order."
        + " p tests the gap to the leader." * tested,
        "With no model, the metric is a known objective's at best.",
    ]
    return text_tables.with_labels(result, "", header, rows, legend, result.by, is_named=True)


def best_designs(result: PlannedComparison, limit: int = _MOST_DESIGNS) -> TextTable:
    problem, findings = result._problem, result._findings
    objectives = [*problem.actual.arrays, *problem.others.arrays]
    lines: list[list[str]] = []
    for group, front in zip(result.groups, findings.fronts, strict=True):
        order = np.argsort(np.asarray(objectives[0][front]), stable=True)
        best_first = front[order[::-1] if 0 in problem.descending else order]
        for row in best_first[: limit - len(lines)].tolist():
            values = (f"{each[row]:.12g}" for each in objectives)
            lines.append(
                [*(group_name((each,)) for each in group), str(findings.row_names[row]), *values]
            )
    header = [*map(str, result.by), "row", *map(str, problem.objectives)]
    total = sum(map(len, findings.fronts))
    legend = [f"These are the first {limit:,} of {total:,}."] * (total > limit)
    return TextTable("The best designs found", header, lines, range(len(result.by)), legend)
