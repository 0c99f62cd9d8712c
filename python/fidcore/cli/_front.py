"""`fidcore front`."""

import math
from argparse import Namespace
from typing import Any

import polars as pl

from fidcore._display.words import counted, directions
from fidcore._fidelity.front_tables import sift_rows
from fidcore._input.failures import as_failure_rules
from fidcore.cli._files import check_outputs, in_memory, on_cluster
from fidcore.cli._output import Outcome
from fidcore.cli._rows import show_rows, typed
from fidcore.io._files import find_files


def run(options: Namespace) -> Outcome:
    check_outputs(find_files(options.files), {})
    objectives, by, depth = options.objective, options.by, _depth(options.layers)
    failures = as_failure_rules(options.failed, options.constraint)
    names, layers = [*objectives, *by, *failures.constrained], None
    if options.scheduler:
        with on_cluster(options, "sifting", "layers") as files:
            table, rows, notes = files.front(objectives, by, options.maximize, failures)
    else:
        table = in_memory(options).read_all(objectives, by, failures)
        named = table.named(*names)
        layers, notes = sift_rows(named, objectives, by, options.maximize, failures, depth)
        rows = len(layers)

    columns, header = table.named(*names), table.header
    front = typed(table, columns.values(), options.format, None if layers is None else layers >= 0)
    keys = {columns[name].name: name in options.maximize for name in by}
    if options.layers and layers is not None:
        front = front.with_columns(pl.Series(str(len(header)), layers[layers >= 0]))
        keys, header = keys | {str(len(header)): False}, [*header, "layer"]
    keys |= {columns[name].name: name in options.maximize for name in objectives}
    front = front.sort([*keys], descending=[*keys.values()], nulls_last=True, maintain_order=True)

    where = {1: "on the front", math.inf: "by layer"}.get(depth, f"in the first {depth} layers")
    aims = directions(objectives, options.maximize)
    title = f"{len(front):,} of {counted(rows, 'row')} {where} ({aims})"
    outcome = show_rows(options.format, title, header, front, list(map(int, keys)))
    return outcome._replace(notes=[*outcome.notes, *notes])


def _depth(layers: Any) -> float:
    if layers == "all":
        return math.inf
    if layers is not None and not (isinstance(layers, int) and layers > 0):
        raise ValueError(f"--layers must be a whole number from 1 up, or 'all', not {layers!r}")
    return layers or 1
