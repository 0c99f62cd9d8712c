"""`fidcore front`."""

from argparse import Namespace

import polars as pl

from fidcore import front_table
from fidcore._words import counted
from fidcore.cli._input import read_files
from fidcore.cli._output import Outcome, directions
from fidcore.cli._rows import show_rows, typed


def run(options: Namespace) -> Outcome:
    objectives, by = options.objective, options.by
    table = read_files(options, numbers=objectives, labels=by, whole=True)
    columns = table.named(*objectives, *by)
    mask = front_table(
        columns, objectives=objectives, by=by, maximize=options.maximize, nan_policy="omit"
    )
    positions = {name: column.name for name, column in columns.items()}
    keys = {positions[name]: name in options.maximize for name in (*by, *objectives)}
    rows = typed(table, columns.values())
    front = rows.filter(mask).sort(
        list(keys), descending=list(keys.values()), nulls_last=True, maintain_order=True
    )

    aims = directions(objectives, options.maximize)
    title = f"{len(front):,} of {counted(len(mask), 'row')} on the front ({aims})"
    needed = list(map(int, positions.values()))
    outcome = show_rows(options.format, title, table.header, front, needed)
    values = rows.select(*{positions[name] for name in objectives}).cast(pl.Float64)
    if omitted := len(values) - len(values.drop_nulls().drop_nans()):
        outcome.notes.append(f"left out {counted(omitted, 'row')} for lack of an objective")
    return outcome
