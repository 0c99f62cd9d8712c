"""`fidcore predict`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import polars as pl

from fidcore import Predictions
from fidcore._display.text import STYLES, render
from fidcore._models.predictions import Causes, usual_group
from fidcore.cli._files import check_outputs, in_memory, open_model, save_page
from fidcore.cli._output import Outcome, encoded_table
from fidcore.cli._rows import deliver, output_style, typed
from fidcore.io._columns import PredictedColumns
from fidcore.io._files import File, find_files


def run(options: Namespace) -> Outcome:
    style = options.format or "table"
    if options.output and options.detail:
        raise ValueError("-o writes the rows, so it cannot go with --detail; redirect the output")
    if options.output:
        style = output_style(options, (".csv", ".json", ".parquet"))
    outputs = {"-o": options.output, "--html": options.html}
    check_outputs(find_files(options.files), outputs, File(str(options.model), options.model))
    model = open_model(options.model)
    if model.columns is None:
        raise ValueError(
            f"{options.model} has no feature names to find columns by; fit it on a table"
        )
    by, target = model._members()[0], model._first.target_name
    labels = [*by, *filter(None, [options.group])]
    usual = None if options.group else usual_group(model)
    table, converted, named, notes = in_memory(options).read_for_model(
        PredictedColumns(model.columns, labels, target, usual)
    )
    result = model.predict_table(
        named, group=options.group, confidence=options.confidence, breakdown=options.breakdown
    )
    if options.detail:
        outcome = _detail(result, options.detail, style, notes)
    else:
        names, columns = zip(*_added(result, style), strict=True)
        width, header = len(table.header), [*table.header, *names]
        added = (column.alias(str(at)) for at, column in enumerate(columns, width))
        rows = typed(table, converted, style).with_columns(added)
        needed = [at for at, name in enumerate(header) if name == target or at >= width]
        blocks = result._blocks() if style in STYLES else []
        outcome = deliver(options, style, result._title, header, rows, needed=needed, after=blocks)
        outcome.notes.extend([] if blocks and not options.output else result._summary())
    outcome.notes.extend([*notes, *result.notes, *save_page(result, options)])
    return outcome


def _added(result: Predictions, style: str) -> Iterator[tuple[str, pl.Series]]:
    for name, values in result._columns():
        if isinstance(values, Causes):
            yield name, pl.Series(values.names, dtype=pl.String).gather(values.numbers)
        else:
            column = pl.Series(values, nan_to_null=True)
            yield name, column.round_sig_figs(6) if style in STYLES else column


def _detail(result: Predictions, kind: str, style: Any, notes: list[str]) -> Outcome:
    table = result.breakdown if kind == "breakdown" else result.errors
    if table is None and notes:
        raise ValueError(notes[0])
    if table is None:
        wanted = repr(result.target_name) if result.target_name else "a target that the model names"
        raise ValueError(f"--detail errors needs readings of {wanted}, and the table has none")
    if style in STYLES:
        return Outcome(render([table._text_table()], style), [result.verdict()])
    return Outcome(encoded_table(table._table(), style), [result.verdict()])
