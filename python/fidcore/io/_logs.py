"""The numbers in one tool's logs."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore.io._files import File, naming
from fidcore.io._runs import Tool, run_folders

_ENERGY = re.compile(r"power(?:_core)?/energy-(\w+)/\w*")


class Logs(NamedTuple):
    runs: dict[str, range]
    """The rows of each run, by its folder."""
    names: list[str]
    values: NDArray[np.float64]
    """With a row for each name."""


def read_logs(
    files: Sequence[File],
    tool: Tool,
    absent: float,
    damaged: list[str] | None,
    tick: Callable[[], object],
) -> Logs:
    """A fault in a file goes into `damaged`, or is raised if that is None."""
    table, runs, rows = _core.LogTable(tool), {}, 0
    for file, folder in zip(files, run_folders(files, tool), strict=True):
        try:
            with naming(file.name):
                runs[folder] = range(rows, rows := rows + table.read(file.text()))
        except ValueError as error:
            if damaged is None or (not runs and file is files[-1]):
                raise
            damaged.append(f"skipped {error}")
        tick()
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
    """RAPL's events count joules, and intervals differ in length."""
    domains = {at: match[1] for at, name in enumerate(names) if (match := _ENERGY.fullmatch(name))}
    if not domains or "duration" not in names:
        return names, values
    seconds = values[names.index("duration")]
    watts = values[list(domains)] / np.where(seconds > 0, seconds, np.nan)
    return names + [f"watts-{each}" for each in domains.values()], np.vstack([values, watts])


def _merge_spellings(
    names: list[str], are_used: list[bool], values: NDArray[np.float64], absent: float
) -> None:
    """gem5 21 respelt `sim_insts` as `simInsts`, and so on. Runs of both kinds share the latter."""
    if not {"sim_ticks", "simTicks"} <= set(names):
        return
    spellings = defaultdict(list)
    for at, name in enumerate(names):
        spellings[name.lower().replace("_", "").replace(".", "")].append(at)
    is_old = values[names.index("sim_ticks")] >= 1
    is_listed = ~np.isnan(values) & (values != absent)
    for places in spellings.values():
        old = [at for at in places if not is_listed[at, ~is_old].any() and "_" in names[at]]
        new = [at for at in places if not is_listed[at, is_old].any() and at not in old]
        if len(old) == len(new) == 1:
            values[new[0], is_old] = values[old[0], is_old]
            are_used[old[0]] = False
