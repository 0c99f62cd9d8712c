"""What a command has to print."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from fidcore._diagnosis.text_tables import in_full
from fidcore._display.text import STYLES, Block, render
from fidcore._fidelity import text_tables
from fidcore._fidelity.comparison_table import ComparisonTable, ScoreReport
from fidcore._planning.comparison import PlannedComparison
from fidcore._regression.evaluation import FitReport
from fidcore._regression.grouped_evaluation import GroupedEvaluation
from fidcore.io._writing import encode_table


class Outcome(NamedTuple):
    output: str | bytes
    """This goes to standard output, and the other fields go to standard error."""
    notes: list[object]
    failures: Sequence[object] = ()
    """The reasons why a gate was not passed."""

    def encoded(self) -> bytes:
        """Uses UTF-8 whatever the locale, so that no label is lost."""
        if isinstance(self.output, bytes):
            return self.output
        return self.output.encode() + b"\n" * bool(self.output)


def show_report(report: ScoreReport | FitReport | GroupedEvaluation, style: Any) -> Outcome:
    if style in STYLES:
        return Outcome(render(report._blocks(), style), [*report.notes])
    return Outcome(encoded_table(report._table(), style), [*report._summary(), *report.notes])


def show_summary(result: ComparisonTable, style: Any) -> Outcome:
    if isinstance(result, PlannedComparison):
        raise ValueError("--summary needs search costs, which a planned sample does not give")
    if result.summary is None:
        raise ValueError("--summary needs --by, and at least two groups that can be scored")
    lines = [result._title, result.verdict(), *result.diagnosis._summary()]
    if style in STYLES:
        blocks: list[Block] = [*lines, text_tables.overall(result, result.summary)]
        return Outcome(render(blocks, style), [*result.notes])
    return Outcome(encoded_table(result.summary.to_dict(), style), [*lines, *result.notes])


def show_detail(result: ComparisonTable, kind: str, style: Any) -> Outcome:
    table, lines = result.diagnosis._detail(kind), [result._title, result.diagnosis.verdict()]
    if style in STYLES:
        return Outcome(render([*lines, in_full(table)], style), [*result.notes])
    return Outcome(encoded_table(table, style), [*lines, *result.notes])


def encoded_table(table: Mapping[Any, list[Any]], style: str) -> bytes:
    # The values of several parameters share a column, which is text if any of them is.
    columns = (pl.Series(values, strict=False) for values in table.values())
    return encode_table(style, list(map(str, table)), columns)
