"""`fidcore collect`."""

import itertools
from argparse import Namespace
from typing import get_args

import polars as pl

from fidcore._display.words import counted
from fidcore.cli._files import check_outputs
from fidcore.cli._output import Outcome
from fidcore.cli._progress import progress_bar
from fidcore.cli._rows import deliver, output_style, whole_if_possible
from fidcore.io._collect import CollectOptions, collect_files
from fidcore.io._log_search import find_logs
from fidcore.io._runs import Tool
from fidcore.io._source import ROW


def run(options: Namespace) -> Outcome:
    style = output_style(options, (".csv", ".json", ".md", ".parquet", ".tex"))
    notes: list[str] = []
    given = {tool: getattr(options, tool) or None for tool in get_args(Tool.__value__)}
    files = find_logs(given, notes)
    check_outputs(itertools.chain(*files.values()), {"-o": options.output})
    with progress_bar("reading") as progress:
        flags = options.labels, options.dump, options.cumulative, options.absent_as_zero
        table = collect_files(files, CollectOptions(*flags, options.skip_damaged, progress), notes)

    size = f"{counted(table.height, 'row')} and {counted(table.width, 'column')}"
    title = f"Collected {size} from {counted(sum(map(len, files.values())), 'file')}"
    rows = pl.DataFrame({str(at): each for at, each in enumerate(table)})
    rows = (rows if style == "parquet" else whole_if_possible(rows)).with_row_index(ROW, 1)
    outcome = deliver(options, style, title, table.columns, rows)
    return outcome._replace(notes=[*notes, *outcome.notes])
