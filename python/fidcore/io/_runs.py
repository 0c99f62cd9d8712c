"""Finds the logs in folders, and names the run that each belongs to."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from fidcore.io._files import File, Files, find_files, naming

type Tool = Literal["gem5", "mcpat", "perf"]

NOUNS = {"gem5": "stats.txt", "mcpat": "McPAT report", "perf": "log of perf stat"}
# gem5 names its file, but the others are known only by how they start.
_SIGNS = {
    "mcpat": re.compile(rb"McPAT \(version"),
    "perf": re.compile(rb'(?m)^(# started on | *\d+\.\d{9}[^\d ]|\{.*"counter-value")'),
}
_SIGN_BYTES = 4096
_TOOL_FOLDER = re.compile(r"(?i)[/\\](m5out|gem5|mcpat)$")
_SUFFIX = re.compile(r"(?i)(\.(txt|[ct]sv|jsonl?|log|out|err|dat|rpt|perf|mcpat))?(\.gz)?$")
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
    # perf's logs are named by their users, and mostly for the workload.
    are_named = tool == "perf" and (len(sharing) == 1 or len({name for *_, name in places}) > 1)
    runs = []
    for folder, (_, _, name) in zip(folders, places, strict=True):
        by_name = are_named or sharing[folder] > 1 or not folder
        runs.append(f"{folder}{os.sep}{_SUFFIX.sub('', name)}" if by_name else folder)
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
    names, texts = [name.removesuffix("*") for name in pieces[1::2]], pieces[::2]
    if not 0 < len(set(names)) == len(names) <= _MOST_LABELS or not all(texts[1:-1]):
        raise ValueError(
            f"labels must have 1 to {_MOST_LABELS} different names in braces, with text between "
            f"them, as in '{{core}}_{{workload}}', not {pattern!r}"
        )
    starred = [at for at, name in enumerate(pieces[1::2]) if name.endswith("*")]
    readings = [_reading(texts, longest) for longest in starred or range(len(names))]
    cut = {}
    for run in dict.fromkeys(runs):
        ways = {match.groups() for each in readings if (match := each.search(run))}
        if not ways:
            raise ValueError(f"run {run!r} does not match the labels {pattern!r}")
        if len(ways) > 1:
            first, second = sorted(ways)[:2]
            raise ValueError(
                f"run {run!r} could have the labels {first} or {second}; put a star after the one "
                f"name that may hold the separator, as in '{{{names[0]}*}}'"
            )
        cut[run] = ways.pop()
    return {name: [cut[run][at] for run in runs] for at, name in enumerate(names)}


def _reading(texts: Sequence[str], longest: int) -> re.Pattern[str]:
    """One label takes all that it can. Each other stops where it first can, and for good."""
    start, *after = map(re.escape, texts)
    after[-1] += "$"
    labels = (
        f"([^/]+){text}" if at == longest else f"(?>([^/]+?){text})"
        for at, text in enumerate(after)
    )
    return re.compile(f"(?:^|/){start}{''.join(labels)}")
