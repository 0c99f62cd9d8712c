"""Finds the header that holds the columns asked for, despite titles, case and spacing."""

import csv
import fnmatch
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fidcore._frames import describe_unknown

SEPARATORS = ",;\t|"


class Header(NamedTuple):
    names: list[str]
    separator: str
    line: int
    """The line that it ends on, from 1."""


def find_header(lines: Sequence[str], wanted: Sequence[str]) -> Header:
    """The first row with the most of `wanted`; of those, the one with the most columns."""
    folded = set(map(_fold, wanted))

    def merit(header: Header) -> tuple[int, int]:
        found = len(folded & set(map(_fold, header.names)))
        return found, 0 if found == len(folded) > 1 else len(header.names)

    return max(_rows(lines), key=merit)


def position_of(name: str, names: Sequence[str]) -> int:
    """An exact match wins over those that differ in case or spacing."""
    matches = [at for at, each in enumerate(names) if each == name] or [
        at for at, each in enumerate(names) if _fold(each) == _fold(name)
    ]
    if not matches:
        raise ValueError(describe_unknown(name, names))
    if len(matches) > 1:
        places = " and ".join(str(at + 1) for at in matches)
        raise ValueError(f"columns {places} both match {name!r}; rename one")
    return matches[0]


def is_name(pattern: str, names: Sequence[str]) -> bool:
    """Whether it is to be taken as it stands: `bytes[0]` may name a column."""
    return not set(pattern) & set("*?[") or _fold(pattern) in map(_fold, names)


def positions_matching(pattern: str, names: Sequence[str]) -> list[int]:
    """Of the columns that a name or a glob picks. Case does not matter, nor spaces for `_`."""
    if is_name(pattern, names):
        return [position_of(pattern, names)]
    loose = [_loosen(name) for name in names]
    matches = [at for at, name in enumerate(loose) if fnmatch.fnmatchcase(name, _loosen(pattern))]
    if not matches:
        raise ValueError(describe_unknown(pattern, names).replace("column ", "column matching ", 1))
    return matches


def _loosen(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name.casefold())


def _fold(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").split())


def _rows(lines: Sequence[str]) -> Iterator[Header]:
    for number, line in enumerate(lines, start=1):
        for separator in SEPARATORS:
            # Each row is read afresh, so that a stray quote in a title cannot swallow the header.
            rows = csv.reader(
                lines[number - 1 : number + 9], delimiter=separator, skipinitialspace=True
            )
            if line.strip():
                yield Header(
                    [name.strip() for name in next(rows)], separator, number + rows.line_num - 1
                )
