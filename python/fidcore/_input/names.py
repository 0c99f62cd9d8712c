"""Finds columns by names and globs as people type them."""

import fnmatch
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from fidcore._input.frames import describe_unknown

WILD = frozenset("*?[")
# Each name that is looked up is compared with every column's.
_REMEMBERED = 1 << 14


def find_name(name: str, names: Sequence[str]) -> int:
    """An exact match wins over those that differ in case or spacing."""
    matches = [at for at, each in enumerate(names) if each == name] or [
        at for at, each in enumerate(names) if fold(each) == fold(name)
    ]
    if not matches:
        raise ValueError(describe_unknown(name, names))
    if len(matches) > 1:
        places = " and ".join(str(at + 1) for at in matches)
        raise ValueError(f"columns {places} both match {name!r}; rename one")
    return matches[0]


def is_name(pattern: str, names: Sequence[str]) -> bool:
    """Whether it is to be taken as it stands: `bytes[0]` may name a column."""
    return not set(pattern) & WILD or fold(pattern) in map(fold, names)


def positions_matching(pattern: str, names: Sequence[str]) -> list[int]:
    """Of the columns that a name or a glob picks. Case does not matter, nor spaces for `_`."""
    if is_name(pattern, names):
        return [find_name(pattern, names)]
    loose = [loosen(name) for name in names]
    matches = [at for at, name in enumerate(loose) if fnmatch.fnmatchcase(name, loosen(pattern))]
    if not matches:
        raise ValueError(describe_unknown(pattern, names).replace("column ", "column matching ", 1))
    return matches


@lru_cache(maxsize=_REMEMBERED)
def loosen(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name.casefold())


@lru_cache(maxsize=_REMEMBERED)
def fold(name: str) -> str:
    # NumPy and gnuplot write a header as a comment.
    bare = unicodedata.normalize("NFKC", name).removeprefix("#")
    return "".join(bare.casefold().replace("_", " ").split())
