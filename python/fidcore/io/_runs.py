"""Finds the logs in folders, and names the run that each belongs to."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from fidcore.io._files import File, Files, find_files, naming

Tool: TypeAlias = Literal["gem5", "mcpat", "perf"]

NOUNS = {"gem5": "stats.txt", "mcpat": "McPAT report", "perf": "log of perf stat"}
# gem5 names its file, but the others are known only by how they start.
_SIGNS = {
    "mcpat": re.compile(rb"McPAT \(version"),
    "perf": re.compile(rb'(?m)^(# started on | *\d+\.\d{9}[^\d ]|\{.*"counter-value")'),
}
_SIGN_BYTES = 4096
_TOOL_FOLDER = re.compile(r"(?i)[/\\](m5out|gem5|mcpat)$")
_MOST_LABELS = 8


def find_logs(paths: Files, tool: Tool, notes: list[str]) -> list[File]:
    found: dict[str, File] = {}
    empty = []
    for file in find_files(paths, folders=True):
        inside = [file]
        if isinstance(file.origin, Path) and file.origin.is_dir():
            with naming(file.name):
                inside = [File(path, Path(path)) for path in _search(file.name, tool)]
            empty += [file.name] * (not inside)
        found |= {_place_of(each): each for each in inside}
    if not found:
        raise ValueError(f"{empty[0]}: there is no {NOUNS[tool]} in this folder or under it")
    notes += (f"{folder} has no {NOUNS[tool]}" for folder in empty)
    return list(found.values())


def _search(folder: str, tool: Tool, above: frozenset[int] = frozenset()) -> Iterator[str]:
    """`above` are the folders that links led to on the way here, lest one lead in a circle."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            linked = {entry.stat().st_ino} if entry.is_symlink() else set()
            if not linked & above and not (linked and _holds(entry.path, folder)):
                yield from _search(entry.path, tool, above | linked)
        elif entry.is_file() and _is_log(entry, tool):
            yield entry.path


def _holds(outer: str, inner: str) -> bool:
    return Path(inner).resolve().is_relative_to(Path(outer).resolve())


def _is_log(entry: os.DirEntry[str], tool: Tool) -> bool:
    if tool == "gem5":
        return entry.name in ("stats.txt", "stats.txt.gz")
    return bool(_SIGNS[tool].search(File(entry.path, Path(entry.path)).start(_SIGN_BYTES)))


def _place_of(file: File) -> str:
    return os.path.abspath(file.name) if isinstance(file.origin, Path) else file.name  # noqa: PTH100


def run_folders(files: Sequence[File], tool: Tool) -> list[str]:
    """Each file's folder, less a tool's own. Logs that share one go by their own names."""
    # Plain text is several times quicker than pathlib here, which shows on thousands of runs.
    places = [_place_of(file).rpartition(os.sep) for file in files]
    folders = [_TOOL_FOLDER.sub("", folder) for folder, _, _ in places]
    sharing = Counter(folders)
    runs = []
    for folder, (_, _, name) in zip(folders, places, strict=True):
        is_shared = sharing[folder] > 1 or not folder or (tool == "perf" and len(sharing) == 1)
        runs.append(
            f"{folder}{os.sep}{Path(name.removesuffix('.gz')).stem}" if is_shared else folder
        )
    # Two files may differ in nothing but their suffixes.
    repeats = Counter(runs)
    return [
        run if repeats[run] == 1 else "".join(own) for run, own in zip(runs, places, strict=True)
    ]


def labels_of(folders: Sequence[str]) -> dict[str, str]:
    """Each without the start that all share."""
    parts = {folder: folder.split(os.sep) for folder in folders}  # noqa: PTH206
    levels = zip(*(each[:-1] for each in parts.values()), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    return {folder: "/".join(each[shared:]) for folder, each in parts.items()}


def cut_labels(runs: Sequence[str], pattern: str) -> dict[str, list[str]]:
    """A column for each `{name}` of the pattern, which the end of each run's name must match."""
    pieces = re.split(r"\{([^{}]+)\}", pattern) if isinstance(pattern, str) else []
    names, between = pieces[1::2], pieces[2:-1:2]
    if not 0 < len(set(names)) == len(names) <= _MOST_LABELS or not all(between):
        raise ValueError(
            f"labels must have 1 to {_MOST_LABELS} different names in braces, with text between "
            f"them, as in '{{core}}_{{workload}}', not {pattern!r}"
        )
    # Each label stops at the first place that it can, and never tries again.
    labels = "".join(f"(?>([^/]+?){re.escape(text)})" for text in between)
    regex = re.compile(f"(?:^|/){re.escape(pieces[0])}{labels}([^/]+){re.escape(pieces[-1])}$")
    found = {run: regex.search(run) for run in dict.fromkeys(runs)}
    if unlike := [run for run, match in found.items() if not match]:
        raise ValueError(f"run {unlike[0]!r} does not match the labels {pattern!r}")
    cut = {run: match.groups() for run, match in found.items() if match}
    return {name: [cut[run][at] for run in runs] for at, name in enumerate(names)}
