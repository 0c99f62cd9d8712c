"""`fidcore collect`."""

import itertools
from argparse import Namespace
from typing import get_args

import polars as pl

from fidcore._files import replace_file
from fidcore._words import counted
from fidcore.cli._output import Outcome
from fidcore.cli._progress import next_part, progress_bar
from fidcore.cli._rows import show_rows, whole_if_possible
from fidcore.cli._saving import check_outputs
from fidcore.io._collect import Options, gather
from fidcore.io._files import naming
from fidcore.io._runs import Tool, find_logs
from fidcore.io._source import ROW


def run(options: Namespace) -> Outcome:
    notes: list[str] = []
    given: dict[Tool, list[str]] = {tool: getattr(options, tool) for tool in get_args(Tool)}
    if not any(given.values()):
        raise ValueError("there is nothing to collect; pass --gem5, --mcpat or --perf")
    files = {tool: find_logs(paths, tool, notes) for tool, paths in given.items() if paths}
    check_outputs(itertools.chain(*files.values()), {"-o": options.output})
    with progress_bar("reading", 1) as bar:
        flags = options.labels, options.dump, options.absent_as_zero, options.skip_damaged
        try:
            table = gather(files, Options(*flags, next_part(bar, 1)), notes)
        except ValueError as error:
            raise ValueError(str(error).replace("dump=", "--dump ")) from None

    header, size = (
        table.columns,
        f"{counted(table.height, 'row')} and {counted(table.width, 'column')}",
    )
    title = f"Collected {size} from {counted(sum(map(len, files.values())), 'file')}"
    rows = pl.DataFrame({str(at): whole_if_possible(each) for at, each in enumerate(table)})
    outcome = show_rows(
        options.format, title, header, rows.with_row_index(ROW, 1), range(min(6, table.width))
    )
    notes += outcome.notes
    if not options.output:
        return Outcome(outcome.output, notes)
    with naming(options.output):
        replace_file(options.output, outcome.output + "\n")
    return Outcome("", [*notes, f"wrote the table to {options.output}"])
