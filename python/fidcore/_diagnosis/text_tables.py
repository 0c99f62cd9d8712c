"""Formats the tables of a diagnosis for people."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fidcore._diagnosis.findings import FAULTS, FINDINGS, TOO_FEW, mean_taus
from fidcore._diagnosis.parameter_tables import ParameterTable, StepTable
from fidcore._diagnosis.sentences import value_name
from fidcore._display.text import TextTable
from fidcore._display.words import brief, counted, figure, group_name, share
from fidcore._input.parameters import Parameters

if TYPE_CHECKING:
    from fidcore._diagnosis.diagnosis import Diagnosis

# Each estimate shows this many steps and inversions, and up to the larger number of faulty steps.
_SHOWN = 3
_MOST_FAULTS = 10
_FIGURES = "pairs", "τ", "right", "tied"


def all_of(diagnosis: Diagnosis) -> list[TextTable]:
    tables = parameters(diagnosis), steps(diagnosis), inversions(diagnosis)
    return [table for table in tables if table.rows]


def parameters(diagnosis: Diagnosis) -> TextTable:
    """With groups, a row sums up one parameter over all of them."""
    rows, is_grouped = [], len(diagnosis._problem.group_labels) > 1
    for at, name in diagnosis._estimates:
        groups = diagnosis._in_each_group(at)
        rows += [[str(name), *cells] for cells in (_over(groups) if is_grouped else _of(groups))]
    figures = ("pairs", "mean τ") if is_grouped else _FIGURES
    header = ["estimate", "parameter", *figures, "findings in groups" if is_grouped else "finding"]
    legend = [
        "The pairs are those of designs that differ in this parameter and no other.",
        *["Right counts a tied estimate as half, and tied is the share of those."]
        * (not is_grouped),
    ]
    return TextTable("By parameter", header, rows, {0, 1, len(header) - 1}, legend)


def _of(groups: Sequence[ParameterTable]) -> Iterator[list[str]]:
    for table in groups:
        steps = Counter(zip(table.steps.parameter, table.steps.finding, strict=True))
        for at, name in enumerate(table.parameter):
            counts = {word: steps[name, word] for word in FAULTS if steps[name, word]}
            in_steps = ", ".join(
                f"{counted(count, 'step')} {word}" for word, count in counts.items()
            )
            finding = table.finding[at]
            yield [
                str(name),
                *_figures(table, at),
                finding if finding in FAULTS else in_steps or finding or "",
            ]


def _over(groups: Sequence[ParameterTable]) -> Iterator[list[str]]:
    pairs, taus = np.sum([each.pairs for each in groups], axis=0), mean_taus(groups)
    for at, name in enumerate(groups[0].parameter):
        counts = Counter(each.finding[at] for each in groups)
        found = (f"{word} in {counts[word]:,}" for word in FINDINGS if word and counts[word])
        yield [str(name), f"{pairs[at]:,}", figure(taus[at], 2), ", ".join(found)]


def steps(diagnosis: Diagnosis) -> TextTable:
    rows = []
    for at, name in diagnosis._estimates:
        tables = [each.steps for each in diagnosis._in_each_group(at)]
        weak = sorted(
            (
                table.finding[step] not in FAULTS,
                table.finding[step] == TOO_FEW,
                table.accuracy[step],
                group,
                step,
            )
            for group, table in enumerate(tables)
            for step in np.flatnonzero((table.accuracy < 1) & ~np.isnan(table.p_value)).tolist()
        )
        faults = sum(not is_sound for is_sound, *_ in weak)
        for *_, group, step in weak[: np.clip(faults, _SHOWN, _MOST_FAULTS)]:
            table = tables[group]
            ends = f"{value_name(table.from_value[step])} to {value_name(table.to_value[step])}"
            trends = (figure(each[step], 2) for each in (table.actual_trend, table.estimated_trend))
            cells = [ends, *_figures(table, step)[:3], *trends, table.finding[step] or ""]
            rows.append([*_labels(diagnosis, name, group), str(table.parameter[step]), *cells])
    labels = [*_label_header(diagnosis), "parameter", "step"]
    header = [*labels, *_FIGURES[:3], "actual", "estimated", "finding"]
    legend = [
        "Actual and estimated are 1 if the step always raises that value, and -1 if it lowers it."
    ]
    return TextTable(
        "The weakest steps", header, rows, {*range(len(labels)), len(header) - 1}, legend
    )


def inversions(diagnosis: Diagnosis) -> TextTable:
    rows = []
    for at, name in diagnosis._estimates:
        tables = [each.inversions for each in diagnosis._in_each_group(at)]
        costliest = sorted(
            (-cost, group, place)
            for group, table in enumerate(tables)
            for place, cost in enumerate(table.cost[:_SHOWN].tolist())
        )
        for _, group, place in costliest[:_SHOWN]:
            table = tables[group]
            values = map(value_name, (table.better_value[place], table.preferred_value[place]))
            rest = _settings(
                diagnosis._named_parameters, table.better_row[place], table.parameter[place]
            )
            cells = [*values, share(table.regret[place]), figure(table.weight[place], 2), rest]
            rows.append([*_labels(diagnosis, name, group), str(table.parameter[place]), *cells])
    labels = [*_label_header(diagnosis), "parameter"]
    header = [*labels, "better", "preferred", "regret", "weight", "other parameters"]
    legend = [
        "Regret is how much worse the design is that the estimate prefers.",
        "The weight is the better design's, and is 1 on the front.",
    ]
    left = {*range(len(labels)), len(header) - 1}
    return TextTable("The costliest inversions near the front", header, rows, left, legend)


def in_full(table: Mapping[str, list[Any]]) -> TextTable:
    """Shows every row of one of the `DETAILS`."""

    def cell(name: str, value: Any) -> str:
        if (isinstance(value, float) and not name.endswith("_value")) or name == "p_value":
            return "-" if math.isnan(value) else brief(value)
        return "" if value is None else value_name(value)

    columns = [[cell(name, value) for value in column] for name, column in table.items()]
    numbers = (all(isinstance(each, int | float) for each in column) for column in table.values())
    left = [at for at, is_numeric in enumerate(numbers) if not is_numeric]
    return TextTable("", [*table], [*zip(*columns, strict=True)], left)


def _figures(table: ParameterTable | StepTable, at: int) -> list[str]:
    shares = map(share, (table.accuracy[at], table.tied[at]))
    return [f"{table.pairs[at]:,}", figure(table.fm_tau[at], 2), *shares]


def _label_header(diagnosis: Diagnosis) -> list[str]:
    return ["estimate", *map(str, diagnosis._problem.by)]


def _labels(diagnosis: Diagnosis, estimate: Hashable, group: int) -> list[str]:
    return [
        str(estimate),
        *(group_name((each,)) for each in diagnosis._problem.group_labels[group]),
    ]


def _settings(settings: Parameters, row: int, changed: Hashable) -> str:
    return ", ".join(
        f"{name}={value_name(settings.values(at, np.array([row]))[0])}"
        for at, name in enumerate(settings.columns.keys)
        if name != changed
    )
