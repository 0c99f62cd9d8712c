"""Reads the logs of one tool into a matrix of numbers."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore.io._files import File, naming_file
from fidcore.io._runs import Tool, run_paths

_ENERGY = re.compile(r"power(?:_core)?/energy-(\w+)/\w*")


class Logs(NamedTuple):
    runs: dict[str, range]
    """For each run's path, the indices of its records: dumps, reports or intervals."""
    names: list[str]
    values: NDArray[np.float64]
    """A matrix with a row for each name and a column for each record."""


def read_logs(
    files: Sequence[File],
    tool: Tool,
    absent: float,
    damaged: list[str] | None,
    on_file_read: Callable[[], object],
) -> Logs:
    """Parses the files, filling in `absent` wherever a record does not list a name.

    If `damaged` is a list, a damaged file is skipped and noted there, unless all are damaged.
    """
    table, runs, rows = _core.LogTable(tool), {}, 0
    for file, run in zip(files, run_paths(files, tool), strict=True):
        try:
            with naming_file(file.name):
                runs[run] = range(rows, rows := rows + table.read(file.read_utf8()))
        except ValueError as error:
            if damaged is None or (not runs and file is files[-1]):
                raise
            damaged.append(f"skipped {error}")
        on_file_read()
    contents = table.contents(absent)
    names, are_used = contents["names"], contents["used"]
    values = contents["values"].reshape(len(names), rows)
    if tool == "gem5":
        _merge_spellings(names, are_used, values, absent)
    if not all(are_used):
        names = [name for name, is_used in zip(names, are_used, strict=True) if is_used]
        values = values[are_used]
    return Logs(runs, *(_with_watts(names, values) if tool == "perf" else (names, values)))


def _with_watts(
    names: list[str], values: NDArray[np.float64]
) -> tuple[list[str], NDArray[np.float64]]:
    """Adds the mean power in each interval for every RAPL event, since those count joules."""
    domains = {at: match[1] for at, name in enumerate(names) if (match := _ENERGY.fullmatch(name))}
    if not domains or "duration" not in names:
        return names, values
    seconds = values[names.index("duration")]
    watts = values[list(domains)] / np.where(seconds > 0, seconds, np.nan)
    return names + [f"watts-{each}" for each in domains.values()], np.vstack([values, watts])


def _merge_spellings(
    names: list[str], are_used: list[bool], values: NDArray[np.float64], absent: float
) -> None:
    """Moves values from names such as `sim_insts` to gem5 21's `simInsts`, if runs use both."""
    if not {"sim_ticks", "simTicks"} <= set(names):
        return
    spellings = defaultdict(list)
    for at, name in enumerate(names):
        spellings[name.lower().replace("_", "").replace(".", "")].append(at)
    is_old = values[names.index("sim_ticks")] >= 1
    is_listed = ~np.isnan(values) & (values != absent)
    for indices in spellings.values():
        old = [at for at in indices if not is_listed[at, ~is_old].any() and "_" in names[at]]
        new = [at for at in indices if not is_listed[at, is_old].any() and at not in old]
        if len(old) == len(new) == 1:
            values[new[0], is_old] = values[old[0], is_old]
            are_used[old[0]] = False
