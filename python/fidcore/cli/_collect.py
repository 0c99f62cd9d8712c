"""`fidcore collect`."""

import io
import itertools
from argparse import Namespace
from typing import get_args

import polars as pl

from fidcore._display.words import counted
from fidcore._files import replace_file
from fidcore.cli._files import check_outputs
from fidcore.cli._output import Outcome
from fidcore.cli._progress import progress_bar
from fidcore.cli._rows import show_rows, whole_if_possible
from fidcore.io._collect import CollectOptions, collect_files
from fidcore.io._files import naming_file
from fidcore.io._log_search import find_logs
from fidcore.io._runs import Tool
from fidcore.io._source import ROW

_FORMATS = {".json": "json", ".md": "markdown", ".parquet": "parquet", ".tex": "latex"}
_UNWRITTEN = (".gz", ".jsonl", ".tsv", ".xls", ".xlsx")


def run(options: Namespace) -> Outcome:
    suffix = options.output.suffix.lower() if options.output else ""
    if suffix in _UNWRITTEN:
        raise ValueError(f"-o cannot write {suffix}; name a .csv, .json, .md or .parquet file")
    style = options.format or _FORMATS.get(suffix, "csv")
    notes: list[str] = []
    given = {tool: getattr(options, tool) or None for tool in get_args(Tool.__value__)}
    files = find_logs(given, notes)
    check_outputs(itertools.chain(*files.values()), {"-o": options.output})
    with progress_bar("reading") as progress:
        flags = options.labels, options.dump, options.cumulative, options.absent_as_zero
        table = collect_files(files, CollectOptions(*flags, options.skip_damaged, progress), notes)

    if style == "parquet":
        table.write_parquet(buffer := io.BytesIO())
        content = buffer.getvalue()
    else:
        outcome = _shown(table, style, sum(map(len, files.values())))
        notes += map(str, outcome.notes)
        if not options.output:
            return Outcome(outcome.output, [*notes])
        content = outcome.encoded()
    with naming_file(options.output):
        replace_file(options.output, content)
    return Outcome("", [*notes, f"wrote the table to {options.output}"])


def _shown(table: pl.DataFrame, style: str, files: int) -> Outcome:
    size = f"{counted(table.height, 'row')} and {counted(table.width, 'column')}"
    title = f"Collected {size} from {counted(files, 'file')}"
    rows = whole_if_possible(pl.DataFrame({str(at): each for at, each in enumerate(table)}))
    first = range(min(6, table.width))
    return show_rows(style, title, table.columns, rows.with_row_index(ROW, 1), first)
