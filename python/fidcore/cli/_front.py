"""`fidcore front`."""

from argparse import Namespace

from fidcore import front_table
from fidcore._display.words import counted
from fidcore.cli._input import read_files
from fidcore.cli._output import Outcome, directions
from fidcore.cli._rows import show_rows, typed
from fidcore.io._cells import count_gaps


def run(options: Namespace) -> Outcome:
    objectives, by = options.objective, options.by
    wanted = {"numbers": objectives, "labels": by, "whole": True}
    arguments = {
        "objectives": objectives,
        "by": by,
        "maximize": options.maximize,
        "nan_policy": "omit",
    }
    if options.scheduler:
        from fidcore.cli import _on_cluster  # noqa: PLC0415 (Dask is an extra, and loads slowly)

        table, count, omitted = _on_cluster.front(options, wanted, arguments)
        mask = None
    else:
        table = read_files(options, **wanted)
        mask = front_table(table.named(*objectives, *by), **arguments)
        count, omitted = len(mask), count_gaps(*table.named(*objectives).values())
    columns = table.named(*objectives, *by)
    keys = {columns[name].name: name in options.maximize for name in (*by, *objectives)}
    front = typed(table, columns.values(), options.format, mask).sort(
        list(keys), descending=list(keys.values()), nulls_last=True, maintain_order=True
    )

    aims = directions(objectives, options.maximize)
    title = f"{len(front):,} of {counted(count, 'row')} on the front ({aims})"
    outcome = show_rows(options.format, title, table.header, front, list(map(int, keys)))
    if omitted:
        outcome.notes.append(f"left out {counted(omitted, 'row')} for lack of an objective")
    return outcome
