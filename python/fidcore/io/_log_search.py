"""Finds each tool's logs in folders, and names the files that are passed over."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from fidcore import _core
from fidcore._display.words import counted, listed
from fidcore.io._files import File, Files, find_files, naming_file
from fidcore.io._runs import LOG_NAMES, MAX_LISTED, PACKED_SUFFIX, Tool, absolute_name

_STATS = re.compile(rf"stats\.txt{PACKED_SUFFIX}")
# gem5 writes these beside its statistics in every run, so a note on them would say nothing.
_GEM5_EXTRAS = re.compile(
    r"config\.(ini|json|(.*\.)?dot(\.\w+)?)|citations\.bib|sim(out|err)(\.txt)?"
)
# Most logs show in their first bytes, but the measured program's output may come before perf's.
_SIGNATURE_BYTES = (1 << 12, 1 << 22)


def find_logs(sources: Mapping[Tool, Files | None], notes: list[str]) -> dict[Tool, list[File]]:
    """Returns each tool's files, and appends to `notes` what no tool reads."""
    found: dict[Tool, dict[str, File]] = {}
    passed: list[str] = []
    for tool, paths in sources.items():
        if paths is not None:
            found[tool] = {absolute_name(each): each for each in _logs(paths, tool, passed, notes)}
    unread = [
        path
        for path in dict.fromkeys(passed)
        if not any(absolute_name(File(path, Path(path))) in logs for logs in found.values())
    ]
    if unread:
        kinds = " or ".join(LOG_NAMES[tool] for tool in found)
        size, names = counted(len(unread), "file"), listed(unread, MAX_LISTED)
        notes.append(f"passed over {size} that did not look like a {kinds}: {names}")
    return {tool: list(logs.values()) for tool, logs in found.items()}


def _logs(paths: Files, tool: Tool, passed: list[str], notes: list[str]) -> list[File]:
    logs, empty = [], []
    for file in find_files(paths, folders=True):
        if not (isinstance(file.origin, Path) and file.origin.is_dir()):
            logs.append(file)
            continue
        before = len(logs)
        with naming_file(file.name):
            for entry in _entries(file.name):
                if (writer := _tool_of(entry, tool)) == tool:
                    logs.append(File(entry.path, Path(entry.path)))
                elif not (writer or _GEM5_EXTRAS.fullmatch(entry.name)):
                    passed.append(entry.path)
        empty += [file.name] * (len(logs) == before)
    if not logs:
        raise ValueError(f"{empty[0]}: there is no {LOG_NAMES[tool]} in this folder or under it")
    notes += (f"{folder} has no {LOG_NAMES[tool]}" for folder in empty)
    return logs


def _entries(folder: str, followed: frozenset[int] = frozenset()) -> Iterator[os.DirEntry[str]]:
    """Yields the files and hidden folders under `folder`. `followed` holds the linked inodes."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith(".") or not entry.is_dir():
            yield entry
            continue
        linked = {entry.stat().st_ino} if entry.is_symlink() else set()
        leads_up = linked and Path(folder).resolve().is_relative_to(Path(entry).resolve())
        if not (leads_up or linked & followed):
            yield from _entries(entry.path, followed | linked)


def _tool_of(entry: os.DirEntry[str], wanted: Tool) -> Tool | None:
    """Returns `wanted` for its logs, and another tool for a file that is plainly that one's."""
    if entry.name.startswith(".") or not entry.is_file():
        return None
    # perf's logs have the names that users give them, and that may be stats.txt too.
    if wanted != "perf" and _STATS.fullmatch(entry.name):
        return "gem5"
    if wanted == "gem5":
        return "mcpat" if "mcpat" in entry.name.lower() else None
    file, table = File(entry.path, Path(entry.path)), _core.LogTable(wanted)
    # A file that cannot be unpacked, such as an archive of many, is named among those passed over.
    with suppress(ValueError):
        for size in _SIGNATURE_BYTES:
            if table.recognises(start := file.start(size)):
                return wanted
            if b"Begin Simulation Statistics" in start:
                return "gem5"
    return None
