"""`fidcore front`."""

from argparse import Namespace

from fidcore import front_table
from fidcore._display.words import counted, directions
from fidcore.cli._files import in_memory, on_cluster
from fidcore.cli._output import Outcome
from fidcore.cli._rows import show_rows, typed
from fidcore.io._cells import count_incomplete_rows


def run(options: Namespace) -> Outcome:
    objectives, by = options.objective, options.by
    arguments = {"objectives": objectives, "by": by, "maximize": options.maximize}
    if options.scheduler:
        with on_cluster(options, "sifting") as files:
            (table, count, omitted), mask = files.front(**arguments), None
    else:
        table = in_memory(options).read(numbers=objectives, labels=by, all_columns=True)
        mask = front_table(table.named(*objectives, *by), **arguments, nan_policy="omit")
        count, omitted = len(mask), count_incomplete_rows(*table.named(*objectives).values())
    columns = table.named(*objectives, *by)
    keys = {columns[name].name: name in options.maximize for name in (*by, *objectives)}
    front = typed(table, columns.values(), options.format, mask)
    front = front.sort([*keys], descending=[*keys.values()], nulls_last=True, maintain_order=True)

    aims = directions(objectives, options.maximize)
    title = f"{len(front):,} of {counted(count, 'row')} on the front ({aims})"
    outcome = show_rows(options.format, title, table.header, front, list(map(int, keys)))
    if omitted:
        outcome.notes.append(f"left out {counted(omitted, 'row')} for lack of an objective")
    return outcome
