"""Makes one table of the raw output of gem5, McPAT and perf."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from fidcore._display.words import counted, distinct, listed
from fidcore._input.options import as_whole
from fidcore._progress import as_progress
from fidcore._types import Progress
from fidcore.io._files import File, Files
from fidcore.io._logs import Logs, read_logs
from fidcore.io._runs import NOUNS, Tool, cut_labels, find_logs, labels_of
from fidcore.io._table import refuse_after_fork

_NAMED_RUNS = 1000


class IncompleteRunWarning(UserWarning):
    """A run lacks its `stats.txt` or its McPAT report, or a damaged file was skipped."""


class Options(NamedTuple):
    labels: str | None = None
    dump: int | None = None
    absent_as_zero: bool = False
    skip_damaged: bool = False
    progress: Progress = None


def collect(
    *,
    gem5: Files | None = None,
    mcpat: Files | None = None,
    perf: Files | None = None,
    labels: str | None = None,
    dump: int | None = None,
    absent_as_zero: bool = False,
    skip_damaged: bool = False,
    progress: Progress = None,
) -> pl.DataFrame:
    """One table of all these logs. Each tool takes files, globs, or folders to search.

    gem5's dumps and McPAT's reports join by run folder. A run that lacks a side keeps its rows,
    and an `IncompleteRunWarning` names it. `labels`, such as `"{core}_{workload}"`, cuts columns
    out of the runs' names. `dump` keeps one dump of each run, counting from 1 or from -1.
    gem5 leaves out many statistics that are 0; they are missing unless `absent_as_zero`.
    """
    options = Options(labels, dump, absent_as_zero, skip_damaged, progress)
    return _warned({"gem5": gem5, "mcpat": mcpat, "perf": perf}, options)


def read_gem5(
    source: Files,
    *,
    labels: str | None = None,
    dump: int | None = None,
    absent_as_zero: bool = False,
    skip_damaged: bool = False,
    progress: Progress = None,
) -> pl.DataFrame:
    """A row for each `run` and `dump` of gem5's `stats.txt`, and a column for each statistic."""
    return _warned({"gem5": source}, Options(labels, dump, absent_as_zero, skip_damaged, progress))


def read_mcpat(
    source: Files,
    *,
    labels: str | None = None,
    skip_damaged: bool = False,
    progress: Progress = None,
) -> pl.DataFrame:
    """A row for each McPAT report, with columns such as `Core.Execution Unit.Area`."""
    return _warned({"mcpat": source}, Options(labels, skip_damaged=skip_damaged, progress=progress))


def read_perf(
    source: Files,
    *,
    labels: str | None = None,
    skip_damaged: bool = False,
    progress: Progress = None,
) -> pl.DataFrame:
    """A row for each interval of `perf stat -I` with `-x` or `-j`, with CPUs summed."""
    return _warned({"perf": source}, Options(labels, skip_damaged=skip_damaged, progress=progress))


def _warned(sources: Mapping[Tool, Files | None], options: Options) -> pl.DataFrame:
    notes: list[str] = []
    files = {
        tool: find_logs(paths, tool, notes) for tool, paths in sources.items() if paths is not None
    }
    table = gather(files, options, notes)
    for note in notes:
        warnings.warn(note, IncompleteRunWarning, stacklevel=3)
    return table


class _Row(NamedTuple):
    run: str
    dump: int | None
    places: dict[Tool, int]
    """Its row among each tool's."""


def gather(
    files: Mapping[Tool, Sequence[File]], options: Options, notes: list[str]
) -> pl.DataFrame:
    refuse_after_fork()
    if not files:
        raise ValueError("there is nothing to collect; name the output of gem5, mcpat or perf")
    rule = "dump must be a whole number: from 1, or from -1 for the last"
    if options.dump is not None and not as_whole(options.dump, -(10**9), 10**9, rule):
        raise ValueError(f"{rule}, not 0")
    report, done, total = (
        as_progress(options.progress),
        itertools.count(1),
        sum(map(len, files.values())),
    )
    logs = {
        tool: read_logs(
            each,
            tool,
            0.0 if options.absent_as_zero and tool == "gem5" else np.nan,
            notes if options.skip_damaged else None,
            lambda: report and report(next(done) / total),
        )
        for tool, each in files.items()
    }
    simulated: _Runs = {tool: each.runs for tool, each in logs.items() if tool != "perf"}
    rows = _dumps(_by_label(simulated), options.dump, notes)
    if "perf" in logs:
        (runs,) = _by_label({"perf": logs["perf"].runs}).values()
        rows += (_Row(run, None, {"perf": at}) for run, places in runs.items() for at in places)
    return _frame(rows, logs, options.labels)


_Runs = Mapping[Tool, Mapping[str, range]]


def _by_label(sides: _Runs) -> _Runs:
    """Sides with no folder in common are taken for two trees of the same shape."""
    folders = [list(runs) for runs in sides.values()]
    every = [*itertools.chain(*folders)]
    labels = labels_of(every)
    if len(labels) == len(every):
        labels = {folder: label for each in folders for folder, label in labels_of(each).items()}
    return {tool: {labels[at]: rows for at, rows in runs.items()} for tool, runs in sides.items()}


def _dumps(sides: _Runs, dump: int | None, notes: list[str]) -> list[_Row]:
    runs = list(dict.fromkeys(itertools.chain(*sides.values())))
    if len(sides) > 1 and len(runs) == sum(map(len, sides.values())):
        examples = (f"{next(iter(each))!r} for {tool}" for tool, each in sides.items())
        raise ValueError(
            f"no run folder has both sides; they start with {listed(list(examples))}. "
            "The reports of a run's several dumps must be in one file, in order"
        )
    for tool, side in sides.items():
        if lacking := [run for run in runs if run not in side]:
            size, names = counted(len(lacking), "run"), listed(lacking, _NAMED_RUNS)
            notes.append(f"no {NOUNS[tool]} for {size}, whose cells are blank: {names}")
    rows = []
    for run in runs:
        own = {tool: side[run] for tool, side in sides.items() if run in side}
        count = len(next(iter(own.values())))
        if dump is not None and abs(dump) > count:
            raise ValueError(f"run {run!r} has {counted(count, 'dump')}, so it has no dump {dump}")
        reports = len(own.get("mcpat", range(count)))
        if reports != count and (dump is None or reports > 1):
            raise ValueError(
                f"run {run!r} has {counted(count, 'dump')} but {counted(reports, 'McPAT report')}"
                + "; say which dump the report is of, such as dump=-1 for the last" * (reports == 1)
            )
        for at in range(count) if dump is None else [dump - 1 if dump > 0 else count + dump]:
            places = {tool: each[min(at, len(each) - 1)] for tool, each in own.items()}
            rows.append(_Row(run, at + 1, places))
    return rows


def _frame(rows: Sequence[_Row], logs: Mapping[Tool, Logs], labels: str | None) -> pl.DataFrame:
    runs = [row.run for row in rows]
    keys = [pl.Series("run", runs, pl.String)]
    if labels is not None:
        keys += (pl.Series(*column, pl.String) for column in cut_labels(runs, labels).items())
    if set(logs) != {"perf"}:
        keys.append(pl.Series("dump", [row.dump for row in rows], pl.Int64))
    names, blocks = [key.name for key in keys], []
    for tool, (_, own_names, values) in logs.items():
        places = np.array([row.places.get(tool, -1) for row in rows])
        if not np.array_equal(places, np.arange(values.shape[1])):
            values = np.where(places < 0, np.nan, values.take(places, axis=1))
        names += own_names
        blocks.append(values)
    columns = [*keys, *(pl.Series(each, nan_to_null=True) for block in blocks for each in block)]
    return pl.DataFrame(dict(zip(distinct(names), columns, strict=True)))
