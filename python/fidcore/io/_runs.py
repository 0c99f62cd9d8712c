"""Names the run that each log belongs to, and cuts labels out of those names."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from fidcore._input.options import option
from fidcore.io._files import File

type Tool = Literal["gem5", "mcpat", "perf"]

LOG_NAMES = {"gem5": "stats.txt", "mcpat": "McPAT report", "perf": "log of perf stat"}
PACKED_SUFFIX = r"(\.(gz|xz|bz2|zstd?|zip))?"
MAX_LISTED = 1000
_TOOL_FOLDER = re.compile(r"(?i)[/\\](m5out|gem5|mcpat)$")
_SUFFIX = re.compile(
    rf"(?i)(\.(txt|[ct]sv|jsonl?|log|out|err|dat|rpt|perf|mcpat))?{PACKED_SUFFIX}$"
)
_MAX_LABELS = 8


def absolute_name(file: File) -> str:
    return os.path.abspath(file.name) if isinstance(file.origin, Path) else file.name  # noqa: PTH100


def run_paths(files: Sequence[File], tool: Tool) -> list[str]:
    """Returns a path that identifies each file's run.

    That is the file's folder, without a final `m5out`, `gem5` or `mcpat`. If several logs share a
    folder, the path includes the file's name without its suffix.
    """
    # Strings are several times faster than pathlib here, which matters with thousands of runs.
    paths = [absolute_name(file).rpartition(os.sep) for file in files]
    folders = [_TOOL_FOLDER.sub("", folder) for folder, _, _ in paths]
    logs_in = Counter(folders)
    # Users choose the names of perf's logs, and usually name them after the workload.
    are_named = tool == "perf" and (len(logs_in) == 1 or len({name for *_, name in paths}) > 1)
    runs = []
    for folder, (_, _, name) in zip(folders, paths, strict=True):
        by_name = are_named or logs_in[folder] > 1 or not folder
        runs.append(f"{folder}{os.sep}{_SUFFIX.sub('', name)}" if by_name else folder)
    # Two files may differ in nothing but their suffixes.
    repeats = Counter(runs)
    return [run if repeats[run] == 1 else "".join(paths[at]) for at, run in enumerate(runs)]


def run_names(paths: Sequence[str]) -> dict[str, str]:
    """Maps each run's path to its name: the path without the leading folders that all share."""
    parts = {path: path.split(os.sep) for path in paths}  # noqa: PTH206
    levels = zip(*(each[:-1] for each in parts.values()), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    return {path: "/".join(each[shared:]) for path, each in parts.items()}


def extract_labels(runs: Sequence[str], pattern: str) -> dict[str, list[str]]:
    """Matches `pattern` to the end of each run's name, and returns a column for each `{name}`."""
    tokens = re.split(r"\{([^{}]+)\}", pattern) if isinstance(pattern, str) else []
    names, literals = [name.removesuffix("*") for name in tokens[1::2]], tokens[::2]
    if not 0 < len(set(names)) == len(names) <= _MAX_LABELS or not all(literals[1:-1]):
        raise ValueError(
            f"{option('labels')} must have 1 to {_MAX_LABELS} different names in braces, with text "
            f"between them, as in '{{core}}_{{workload}}', not {pattern!r}"
        )
    starred = [at for at, name in enumerate(tokens[1::2]) if name.endswith("*")]
    regexes = [_label_regex(literals, greedy) for greedy in starred or range(len(names))]
    labels = {}
    for run in dict.fromkeys(runs):
        matches = {match.groups() for each in regexes if (match := each.search(run))}
        if not matches:
            raise ValueError(f"run {run!r} does not match the labels {pattern!r}")
        if len(matches) > 1:
            first, second = sorted(matches)[:2]
            raise ValueError(
                f"run {run!r} could have the labels {first} or {second}; put a star after the one "
                f"label that may contain the separator, as in '{{{names[0]}*}}'"
            )
        labels[run] = matches.pop()
    return {name: [labels[run][at] for run in runs] for at, name in enumerate(names)}


def _label_regex(literals: Sequence[str], greedy: int) -> re.Pattern[str]:
    """Builds a regex in which one label is greedy, and the others take their shortest match."""
    start, *after = map(re.escape, literals)
    after[-1] += "$"
    labels = (
        f"([^/]+){text}" if at == greedy else f"(?>([^/]+?){text})" for at, text in enumerate(after)
    )
    return re.compile(f"(?:^|/){start}{''.join(labels)}")
