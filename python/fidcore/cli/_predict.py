"""`fidcore predict`."""

from argparse import Namespace
from dataclasses import replace

import numpy as np
import polars as pl

from fidcore import LinearModel
from fidcore._display.text import STYLES
from fidcore._display.words import counted
from fidcore._regression.terms import evaluate
from fidcore.cli._files import check_outputs, in_memory
from fidcore.cli._output import Outcome
from fidcore.cli._rows import show_rows, typed
from fidcore.io._files import File, find_files


def run(options: Namespace) -> Outcome:
    check_outputs([*find_files(options.files), File(str(options.model), options.model)], {})
    try:
        model = LinearModel.load(options.model)
    except OSError as error:
        raise ValueError(f"{options.model}: {error.strerror}") from None
    if model.columns is None or model.feature_names is None:
        raise ValueError(
            f"{options.model} has no feature names to find columns by; fit it on a table"
        )
    names = list(map(str, model.columns))
    table = in_memory(options).read_all(names)
    asked = table.named(*names)
    columns = [_without_infinities(asked[name]) for name in names]
    if model.terms:
        made = evaluate(model.terms, dict(zip(names, columns, strict=True)), "the table")
        columns = [_without_infinities(pl.Series(made.floats(at))) for at in range(made.width)]
    features = dict(zip(model.feature_names, columns, strict=True))
    values = replace(model, terms=None).predict(features, nan_policy="omit")
    predicted = pl.Series(str(len(table.header)), values, nan_to_null=True)
    if options.format in STYLES:
        predicted = predicted.round_sig_figs(6)

    target = model.target_name
    header = [*table.header, f"predicted {target}" if target else "predicted"]
    title = f"{target or 'Target'} by the {model.method} model, for {counted(len(values), 'row')}"
    needed = [at for at, name in enumerate(header) if name in (target, header[-1])]
    rows = typed(table, asked.values(), options.format).with_columns(predicted)
    outcome = show_rows(options.format, title, header, rows, needed)
    if blank := int(np.isnan(values).sum()):
        outcome.notes.append(f"left {counted(blank, 'row')} blank for lack of a finite feature")
    return outcome


def _without_infinities(column: pl.Series) -> pl.Series:
    return column.replace([np.inf, -np.inf], None) if column.dtype.is_float() else column
