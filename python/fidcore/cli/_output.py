"""What a command has to print."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from fidcore._fidelity.comparison_table import ScoreReport
from fidcore._regression.evaluation import FitReport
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


def show_report(report: ScoreReport | FitReport, style: str) -> Outcome:
    if style in ("table", "markdown"):
        text = report.to_text() if style == "table" else report.to_markdown()
        return Outcome(text, [*report.notes])
    table = report._table()
    output = encode_table(style, list(map(str, table)), map(pl.Series, table.values()))
    return Outcome(output, [*report._summary(), *report.notes])
