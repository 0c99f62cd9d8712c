"""Looks up names, either exactly or as people type them, and suggests one when none matches."""

import fnmatch
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from fidcore._input.options import as_plain, option
from fidcore._types import Names

WILD = frozenset("*?[")
# Every lookup normalises every column's name, so this many results are cached.
_REMEMBERED = 1 << 14


def position_of(
    name: Hashable, available: Sequence[Hashable], argument: str, noun: str = "column"
) -> int:
    count = available.count(name) if isinstance(name, Hashable) else 0
    if count == 0:
        raise ValueError(f"{argument}: {describe_unknown(name, available, noun)}")
    if count > 1:
        raise ValueError(f"{argument}: {count} {noun}s are named {name!r}")
    return available.index(name)


def describe_unknown(name: object, available: Sequence[Hashable], noun: str = "column") -> str:
    import difflib  # noqa: PLC0415 (only errors need it)

    if not isinstance(name, Hashable):
        return f"expected the name of one {noun}, not {type(name).__name__}"
    by_text = {str(column).casefold(): column for column in available}
    close = difflib.get_close_matches(str(name).casefold(), by_text, n=1)
    hint = f" Did you mean {by_text[close[0]]!r}?" if close else ""
    listed = ", ".join(map(repr, available[:20])) + (", ..." if len(available) > 20 else "")
    return f"there is no {noun} {name!r}.{hint} The {noun}s are {listed or 'none'}"


def as_names(names: Names) -> list[Any]:
    """Makes a list of one name, of several, or of None."""
    if isinstance(names, str):
        return [names]
    names = as_plain(names)
    if np.iterable(names):
        return list(names)
    return [] if names is None else [names]


def as_distinct_names(names: Names, argument: str) -> list[Hashable]:
    listed = as_names(names)
    try:
        count = len(set(listed))
    except TypeError:
        raise ValueError(f"{argument} must be column names") from None
    if count < len(listed):
        repeated = next(name for name in listed if listed.count(name) > 1)
        raise ValueError(f"{argument} names {repeated!r} more than once")
    return listed


def find_name(name: str, names: Sequence[str]) -> int:
    """Returns the position of a name. An exact match beats one that differs in case or spacing."""
    matches = [at for at, each in enumerate(names) if each == name]
    matches = matches or [at for at, each in enumerate(names) if fold(each) == fold(name)]
    if not matches:
        raise ValueError(describe_unknown(name, names))
    if len(matches) > 1:
        places = " and ".join(str(at + 1) for at in matches)
        raise ValueError(f"columns {places} both match {name!r}; rename one")
    return matches[0]


def find_names(wanted: Iterable[str], names: Sequence[str]) -> list[int]:
    """Does `find_name` for many names, in time that is linear if they are spelt exactly."""
    counts = Counter(names)
    exact = {name: at for at, name in enumerate(names) if counts[name] == 1}
    return [exact[name] if name in exact else find_name(name, names) for name in wanted]


def is_name(pattern: str, names: Sequence[str]) -> bool:
    """Whether a pattern is a name and not a glob. `bytes[0]` is one if a column has that name."""
    return not set(pattern) & WILD or fold(pattern) in map(fold, names)


def positions_matching(pattern: str, names: Sequence[str]) -> list[int]:
    """Finds the columns that a name or glob picks, ignoring case and treating `_` as a space."""
    if is_name(pattern, names):
        return [find_name(pattern, names)]
    loose = [loosen(name) for name in names]
    matches = [at for at, name in enumerate(loose) if fnmatch.fnmatchcase(name, loosen(pattern))]
    if not matches:
        raise ValueError(describe_unknown(pattern, names).replace("column ", "column matching ", 1))
    return matches


def expand_globs(
    patterns: Names,
    names: Sequence[Hashable],
    argument: str,
    taken: Collection[Hashable] = (),
) -> list[Hashable]:
    """Replaces each glob by the `names` that it matches, except those that are `taken`."""
    found: dict[Hashable, None] = {}
    for pattern in as_names(patterns):
        if not isinstance(pattern, Hashable):
            raise ValueError(f"{option(argument)} must be column names")
        if not (isinstance(pattern, str) and set(pattern) & WILD) or pattern in names:
            found[pattern] = None
            continue
        free = [name for name in names if isinstance(name, str) and name not in taken]
        try:
            found |= dict.fromkeys(free[at] for at in positions_matching(pattern, free))
        except ValueError as error:
            raise ValueError(f"{option(argument)}: {error}") from None
    return list(found)


@lru_cache(maxsize=_REMEMBERED)
def loosen(name: str) -> str:
    """Normalises a name for matching globs, in which the gaps between words still count."""
    return re.sub(r"[\s_]+", " ", name.casefold())


@lru_cache(maxsize=_REMEMBERED)
def fold(name: str) -> str:
    """Normalises a name so that case, spaces and underscores make no difference."""
    # NumPy and gnuplot write a header as a comment.
    bare = unicodedata.normalize("NFKC", name).removeprefix("#")
    return "".join(bare.casefold().replace("_", " ").split())
