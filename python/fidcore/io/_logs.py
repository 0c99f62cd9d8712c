"""Reads the logs of one tool into a matrix of numbers."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.words import distinct
from fidcore.io._files import File, naming_file
from fidcore.io._running_totals import find_running_totals, subtract_totals
from fidcore.io._runs import Tool, run_paths

_ENERGY = re.compile(r"power(?:_core)?/energy-(\w+)/\w*\nJoules\n")


class Logs(NamedTuple):
    runs: dict[str, range]
    """For each run's path, the indices of its records: dumps, reports or intervals."""
    names: list[str]
    values: NDArray[np.float64]
    """A matrix with a row for each name and a column for each record."""
    is_total: NDArray[np.bool_]
    """Whether each record is a gem5 dump that was not reset after the one before it."""


def read_logs(
    files: Sequence[File],
    tool: Tool,
    *,
    absent: float,
    subtract: bool,
    damaged: list[str] | None,
    on_file_read: Callable[[], object],
) -> Logs:
    """Parses the files, filling in `absent` wherever a record does not list a name.

    `subtract` turns gem5's running totals into counts for each interval. If `damaged` is a list, a
    damaged file is skipped and noted there, unless all are damaged.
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
    values, is_total = contents["values"].reshape(len(names), rows), np.zeros(rows, bool)
    if tool == "gem5":
        _merge_spellings(names, are_used, values, absent)
        is_total = find_running_totals(names, values, runs.values())
        if subtract and is_total.any():
            subtract_totals(names, contents["samples"], values, is_total)
    if tool == "perf":
        watts = _watts(names, are_used, values)
        names = [*_name_units(names, are_used, values), *watts]
        values = np.vstack([values, *watts.values()]) if watts else values
        are_used += [True] * len(watts)
    if not all(are_used):
        names = [name for name, is_used in zip(names, are_used, strict=True) if is_used]
        values = values[are_used]
    return Logs(runs, names, values, is_total)


def _watts(
    keys: list[str], are_used: list[bool], values: NDArray[np.float64]
) -> dict[str, NDArray[np.float64]]:
    """Returns the mean power in each interval for every RAPL event, since those count joules."""
    if "duration" not in keys or not are_used[keys.index("duration")]:
        return {}
    seconds = values[keys.index("duration")]
    domains = {at: match[1] for at, key in enumerate(keys) if (match := _ENERGY.fullmatch(key))}
    columns = [at for at in domains if are_used[at]]
    names = distinct([f"watts-{domains[at]}" for at in columns])
    return dict(zip(names, values[columns] / np.where(seconds > 0, seconds, np.nan), strict=True))


def _name_units(keys: list[str], are_used: list[bool], values: NDArray[np.float64]) -> list[str]:
    """Names perf's columns, with their unit only where an event was counted in several."""
    parts = [(key + "\n\n").split("\n")[:3] for key in keys]
    is_blank, columns = np.isnan(values).all(axis=1), defaultdict(list)
    for at, (event, _, repeat) in enumerate(parts):
        if are_used[at] and "\n" in keys[at]:
            columns[event, repeat].append(at)
    names = [event + repeat for event, _, repeat in parts]
    for (event, repeat), own in columns.items():
        # perf may not know the unit of an event that it could not count.
        kept = [at for at in own if not is_blank[at]] or own[:1]
        for at in own:
            are_used[at] = at in kept
            if len(kept) > 1 and (unit := parts[at][1]):
                names[at] = f"{event} ({unit}){repeat}"
    return names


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
