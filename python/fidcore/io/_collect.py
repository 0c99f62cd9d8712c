"""Joins the logs of gem5, McPAT and perf into one table."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from fidcore._display.words import counted, distinct, listed
from fidcore._input.options import as_whole, option
from fidcore._progress import as_progress
from fidcore._types import Progress
from fidcore.io._files import File, Files
from fidcore.io._log_search import find_logs
from fidcore.io._logs import Logs, read_logs
from fidcore.io._runs import LOG_NAMES, MAX_LISTED, Tool, extract_labels, run_names
from fidcore.io._table import refuse_after_fork

_CUMULATIVE = ("subtract", "keep")


class IncompleteRunWarning(UserWarning):
    """Warns that the table may not have the data that you expect from some runs.

    It is issued when a run has gem5 statistics but no McPAT report or the reverse, when a searched
    folder has no logs or has other files, when `skip_damaged` skips a file, and when gem5's dumps
    hold running totals instead of each interval's counts.
    """


class CollectOptions(NamedTuple):
    labels: str | None = None
    dump: int | None = None
    cumulative: str | None = None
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
    cumulative: Literal["subtract", "keep"] | None = None,
    absent_as_zero: bool = False,
    skip_damaged: bool = False,
    progress: Progress = None,
) -> pl.DataFrame:
    r"""Reads the logs of gem5, McPAT and perf into one table.

    gem5's dumps and McPAT's reports are joined by run folder, and in order within each run. If a
    run has output from only one of the two, the other's columns are null and an
    `IncompleteRunWarning` names the run. Rows from perf are not joined, but follow the others.

    Args:
        gem5: gem5's `stats.txt` files, as paths, globs, open files or folders to search.
        mcpat: McPAT's reports, given in the same way.
        perf: Logs of `perf stat`, given in the same way.
        labels: A pattern such as `"{core}_{workload}"`, which is matched to the end of each run's
            name to make a text column for each name in braces. A star, as in `{workload*}`, marks
            the label that may contain the separator.
        dump: The one dump to keep from each run: 1 is the first, and -1 is the last. By default,
            all are kept.
        cumulative: What to do with gem5 dumps that were not reset, and so hold running totals.
            `"subtract"` gives each interval's counts and leaves ratios null, and `"keep"` gives the
            totals. By default, they are kept with an `IncompleteRunWarning`, and cannot be joined
            to several McPAT reports.
        absent_as_zero: Whether a statistic that a gem5 dump does not list is 0 instead of null.
            gem5 leaves out many statistics that are 0.
        skip_damaged: Whether to skip a damaged file with an `IncompleteRunWarning` instead of
            raising an error.
        progress: A function that is called after each file with the fraction of files read.

    Returns:
        A polars data frame with the column `run`, any labels, `dump` unless there are only perf
        logs, and then the columns that `read_gem5`, `read_mcpat` and `read_perf` give.

    Raises:
        ValueError: If an argument is invalid, no log is found, a file is damaged, a run's name does
            not match `labels`, or the dumps and reports cannot be paired.
        RuntimeError: If this process was forked from one that had already read a table.

    Examples:
        >>> from pathlib import Path
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as logs:
        ...     _ = Path(logs, "fft_800.csv").write_text("1.000000000;790;;cycles;9;100.00\n")
        ...     _ = Path(logs, "lu_1200.csv").write_text("1.000000000;1150;;cycles;9;100.00\n")
        ...     table = collect(perf=logs, labels="{workload}_{mhz}")
        >>> table.select("run", "workload", "mhz", "cycles").rows()
        [('fft_800', 'fft', '800', 790.0), ('lu_1200', 'lu', '1200', 1150.0)]
    """
    options = CollectOptions(labels, dump, cumulative, absent_as_zero, skip_damaged, progress)
    return _collect_and_warn({"gem5": gem5, "mcpat": mcpat, "perf": perf}, options)


def read_gem5(
    source: Files,
    *,
    labels: str | None = None,
    dump: int | None = None,
    cumulative: Literal["subtract", "keep"] | None = None,
    absent_as_zero: bool = False,
    skip_damaged: bool = False,
    progress: Progress = None,
) -> pl.DataFrame:
    """Reads gem5's `stats.txt` files into a table with a row for each dump of each run.

    Each statistic keeps its gem5 name, and a vector or distribution has a column for each entry.
    The values `nan` and `inf` become null.

    Args:
        source: A path, a glob, an open file, a folder to search for `stats.txt`, or a list of
            those. Files may be compressed.
        labels: A pattern such as `"{core}_{workload}"`, which is matched to the end of each run's
            name to make a text column for each name in braces. A star, as in `{workload*}`, marks
            the label that may contain the separator.
        dump: The one dump to keep from each run: 1 is the first, and -1 is the last. By default,
            all are kept.
        cumulative: What to do with gem5 dumps that were not reset, and so hold running totals.
            `"subtract"` gives each interval's counts and leaves ratios null, and `"keep"` gives the
            totals. By default, they are kept with an `IncompleteRunWarning`, and cannot be joined
            to several McPAT reports.
        absent_as_zero: Whether a statistic that a gem5 dump does not list is 0 instead of null.
            gem5 leaves out many statistics that are 0.
        skip_damaged: Whether to skip a damaged file with an `IncompleteRunWarning` instead of
            raising an error.
        progress: A function that is called after each file with the fraction of files read.

    Returns:
        A polars data frame with the column `run`, any labels, `dump`, and the statistics.

    Raises:
        ValueError: If an argument is invalid, no log is found, a file is damaged, a run's name does
            not match `labels`, or a run lacks the requested dump.
        RuntimeError: If this process was forked from one that had already read a table.

    Examples:
        >>> from io import StringIO
        >>> stats = StringIO('''
        ... ---------- Begin Simulation Statistics ----------
        ... simInsts          5000   # Number of instructions simulated
        ... system.cpu.ipc    1.25   # Instructions per cycle
        ... ---------- End Simulation Statistics   ----------
        ... ''')
        >>> read_gem5(stats).drop("run").to_dicts()
        [{'dump': 1, 'simInsts': 5000.0, 'system.cpu.ipc': 1.25}]
    """
    options = CollectOptions(labels, dump, cumulative, absent_as_zero, skip_damaged, progress)
    return _collect_and_warn({"gem5": source}, options)


def read_mcpat(
    source: Files,
    *,
    labels: str | None = None,
    skip_damaged: bool = False,
    progress: Progress = None,
) -> pl.DataFrame:
    """Reads McPAT's output into a table with a row for each report.

    Each figure is named after its headings, as in `Core.Execution Unit.Area`. Areas are in mm² and
    powers in watts. The added column `Processor.Runtime Power` is the processor's runtime dynamic
    power plus its total leakage.

    Args:
        source: A path, a glob, an open file, a folder to search for reports, or a list of those.
            Files may be compressed.
        labels: A pattern such as `"{core}_{workload}"`, which is matched to the end of each run's
            name to make a text column for each name in braces. A star, as in `{workload*}`, marks
            the label that may contain the separator.
        skip_damaged: Whether to skip a damaged file with an `IncompleteRunWarning` instead of
            raising an error.
        progress: A function that is called after each file with the fraction of files read.

    Returns:
        A polars data frame with the column `run`, any labels, `dump`, and the figures. `dump`
        numbers the reports of each run from 1.

    Raises:
        ValueError: If an argument is invalid, no report is found, a file is damaged, or a run's
            name does not match `labels`.
        RuntimeError: If this process was forked from one that had already read a table.

    Examples:
        >>> from io import StringIO
        >>> report = StringIO('''
        ... McPAT (version 1.3 of Feb, 2015) results
        ... ****************************************
        ...   Technology 40 nm
        ... ****************************************
        ... Processor:
        ...   Area = 5.4 mm^2
        ...   Total Leakage = 0.5 W
        ...   Runtime Dynamic = 2.25 W
        ... ****************************************
        ... ''')
        >>> read_mcpat(report).select("Processor.Area", "Processor.Runtime Power").rows()
        [(5.4, 2.75)]
    """
    options = CollectOptions(labels, skip_damaged=skip_damaged, progress=progress)
    return _collect_and_warn({"mcpat": source}, options)


def read_perf(
    source: Files,
    *,
    labels: str | None = None,
    skip_damaged: bool = False,
    progress: Progress = None,
) -> pl.DataFrame:
    """Reads logs of `perf stat` into a table with a row for each interval.

    The logs may be in perf's default format, or recorded with `-x` or `-j`. A run without `-I`
    gives one row. Counts are summed over CPUs, cores, sockets and threads. A counter that had
    nothing to count adds 0, and one that could not be run makes the sum null. Clocks are in
    milliseconds.

    Args:
        source: A path, a glob, an open file, a folder to search for logs, or a list of those.
            Files may be compressed.
        labels: A pattern such as `"{core}_{workload}"`, which is matched to the end of each run's
            name to make a text column for each name in braces. A star, as in `{workload*}`, marks
            the label that may contain the separator.
        skip_damaged: Whether to skip a damaged file with an `IncompleteRunWarning` instead of
            raising an error.
        progress: A function that is called after each file with the fraction of files read.

    Returns:
        A polars data frame with the column `run`, any labels, each interval's `time` and `duration`
        in seconds, and each event's count. A RAPL event such as `power/energy-pkg/` also gives the
        mean power, as `watts-pkg`.

    Raises:
        ValueError: If an argument is invalid, no log is found, a file is damaged, or a run's name
            does not match `labels`.
        RuntimeError: If this process was forked from one that had already read a table.

    Examples:
        >>> from io import StringIO
        >>> log = StringIO('''
        ... 0.500000000;6.0;Joules;power/energy-pkg/;500000000;100.00
        ... 1.000000000;7.5;Joules;power/energy-pkg/;500000000;100.00
        ... ''')
        >>> read_perf(log).select("time", "duration", "watts-pkg").rows()
        [(0.5, 0.5, 12.0), (1.0, 0.5, 15.0)]
    """
    options = CollectOptions(labels, skip_damaged=skip_damaged, progress=progress)
    return _collect_and_warn({"perf": source}, options)


def _collect_and_warn(
    sources: Mapping[Tool, Files | None], options: CollectOptions
) -> pl.DataFrame:
    notes: list[str] = []
    table = collect_files(find_logs(sources, notes), options, notes)
    for note in notes:
        warnings.warn(note, IncompleteRunWarning, stacklevel=3)
    return table


class _Row(NamedTuple):
    run: str
    dump: int | None
    records: dict[Tool, int]
    """For each tool, the index of the dump, report or interval that fills this row."""


def collect_files(
    files: Mapping[Tool, Sequence[File]], options: CollectOptions, notes: list[str]
) -> pl.DataFrame:
    """Builds the table of `collect`, and appends any warnings to `notes`."""
    refuse_after_fork()
    if not files:
        tools = f"{option('gem5')}, {option('mcpat')} or {option('perf')}"
        raise ValueError(f"there is nothing to collect; pass {tools}")
    rule = f"{option('dump')} must be a whole number, from 1 for the first or from -1 for the last"
    if options.dump is not None and not as_whole(options.dump, -(10**9), 10**9, rule):
        raise ValueError(f"{rule}, not 0")
    if options.cumulative not in (None, *_CUMULATIVE):
        choices = " or ".join(map(repr, _CUMULATIVE))
        raise ValueError(f"{option('cumulative')} must be {choices}, not {options.cumulative!r}")
    report = as_progress(options.progress)
    done, total = itertools.count(1), sum(map(len, files.values()))
    logs = {
        tool: read_logs(
            each,
            tool,
            absent=0.0 if options.absent_as_zero and tool == "gem5" else np.nan,
            subtract=options.cumulative == "subtract",
            damaged=notes if options.skip_damaged else None,
            on_file_read=lambda: report and report(next(done) / total),
        )
        for tool, each in files.items()
    }
    simulated = _by_run_name({tool: each.runs for tool, each in logs.items() if tool != "perf"})
    rows = _join_dumps(simulated, options.dump, notes)
    if "gem5" in logs and options.cumulative is None:
        totals = [
            r.run for r in rows if "gem5" in r.records and logs["gem5"].is_total[r.records["gem5"]]
        ]
        _report_totals([*dict.fromkeys(totals)], simulated.get("mcpat", {}), options.dump, notes)
    if "perf" in logs:
        (runs,) = _by_run_name({"perf": logs["perf"].runs}).values()
        rows += (_Row(run, None, {"perf": at}) for run, records in runs.items() for at in records)
    return _as_frame(rows, logs, options.labels)


_Runs = Mapping[Tool, Mapping[str, range]]


def _by_run_name(by_tool: _Runs) -> _Runs:
    """Keys the runs by name instead of by path."""
    paths = [list(runs) for runs in by_tool.values()]
    all_paths = [*itertools.chain(*paths)]
    names = run_names(all_paths)
    # If the tools share no run folder, each has its own tree, and names are relative to its root.
    if len(names) == len(all_paths):
        names = {path: name for each in paths for path, name in run_names(each).items()}
    return {tool: {names[path]: runs[path] for path in runs} for tool, runs in by_tool.items()}


def _join_dumps(by_tool: _Runs, dump: int | None, notes: list[str]) -> list[_Row]:
    """Pairs each gem5 dump with its McPAT report. `dump` keeps only that one of each run."""
    runs = list(dict.fromkeys(itertools.chain(*by_tool.values())))
    if len(by_tool) > 1 and len(runs) == sum(map(len, by_tool.values())):
        examples = (f"{next(iter(each))!r} for {tool}" for tool, each in by_tool.items())
        raise ValueError(
            "no run has both a stats.txt and a McPAT report; the first runs are "
            f"{listed(list(examples))}. If a run has several reports, they must be in one file"
        )
    for tool, tool_runs in by_tool.items():
        if lacking := [run for run in runs if run not in tool_runs]:
            size, names = counted(len(lacking), "run"), listed(lacking, MAX_LISTED)
            notes.append(f"no {LOG_NAMES[tool]} for {size}, whose cells are blank: {names}")
    rows = []
    for run in runs:
        own = {tool: tool_runs[run] for tool, tool_runs in by_tool.items() if run in tool_runs}
        count = len(next(iter(own.values())))
        if dump is not None and abs(dump) > count:
            raise ValueError(f"run {run!r} has {counted(count, 'dump')}, so it has no dump {dump}")
        reports = len(own.get("mcpat", range(count)))
        if reports != count and (dump is None or reports > 1):
            counts = f"{counted(count, 'dump')} but {counted(reports, 'McPAT report')}"
            hint = f"; say which dump it belongs to, such as {option('dump', -1)} for the last"
            raise ValueError(f"run {run!r} has {counts}{hint if reports == 1 else ''}")
        for at in range(count) if dump is None else [dump - 1 if dump > 0 else count + dump]:
            records = {tool: each[min(at, len(each) - 1)] for tool, each in own.items()}
            rows.append(_Row(run, at + 1, records))
    return rows


def _report_totals(
    runs: Sequence[str], reports: Mapping[str, range], dump: int | None, notes: list[str]
) -> None:
    """Says that these runs have running totals. McPAT may have been given those or intervals."""
    choices = (
        f"pass {option('cumulative', 'subtract')} for each interval's counts, or "
        f"{option('cumulative', 'keep')} for the totals"
    )
    for run in runs:
        if len(reports.get(run, ())) > 1:
            raise ValueError(
                f"run {run!r} has several McPAT reports, but its dumps were never reset; to match "
                f"what McPAT was given, {choices}"
            )
    # Whoever asks for the last dump alone wants the whole run.
    if runs and dump != -1:
        notes.append(
            f"the dumps of {counted(len(runs), 'run')} were never reset, so they hold running "
            f"totals; {choices}: {listed(runs, MAX_LISTED)}"
        )


def _as_frame(rows: Sequence[_Row], logs: Mapping[Tool, Logs], labels: str | None) -> pl.DataFrame:
    runs = [row.run for row in rows]
    keys = [pl.Series("run", runs, pl.String)]
    if labels is not None:
        keys += (pl.Series(*column, pl.String) for column in extract_labels(runs, labels).items())
    if set(logs) != {"perf"}:
        keys.append(pl.Series("dump", [row.dump for row in rows], pl.Int64))
    names, blocks = [key.name for key in keys], []
    for tool, (_, own_names, values, _) in logs.items():
        records = np.array([row.records.get(tool, -1) for row in rows])
        if not np.array_equal(records, np.arange(values.shape[1])):
            values = np.where(records < 0, np.nan, values.take(records, axis=1))
        names += own_names
        blocks.append(values)
    columns = [*keys, *(pl.Series(each, nan_to_null=True) for block in blocks for each in block)]
    return pl.DataFrame(dict(zip(distinct(names), columns, strict=True)))
