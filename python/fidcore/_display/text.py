"""Lays out tables and sentences for a terminal or as Markdown."""

import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from fidcore._display.words import printable

_LINE_WIDTH = 100


class TextTable(NamedTuple):
    """A table whose cells are already formatted for people."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Collection[int]
    """The positions of the columns that are aligned left."""
    legend: Sequence[str] = ()


class Paragraph(NamedTuple):
    """Sentences that are wrapped in a terminal."""

    text: str


# A list of strings becomes bullet points. Empty blocks are left out.
type Block = TextTable | Paragraph | list[str] | str | None


def render(blocks: Iterable[Block], *, markdown: bool) -> str:
    """Users' names stay text: control characters are spelt out, and Markdown is escaped."""
    return "\n\n".join(_render(block, markdown) for block in blocks if block)


def _render(block: TextTable | Paragraph | list[str] | str, markdown: bool) -> str:
    match block:
        case TextTable():
            legend = "\n".join(_render(line, markdown) for line in block.legend)
            parts = [_render(block.title, markdown), _cells(block, markdown), legend]
            return "\n\n".join(filter(None, parts))
        case Paragraph(text):
            # In Markdown, a name that began a wrapped line could be read as a list marker.
            return _escape(text) if markdown else _wrap(printable(text))
        case list():
            return "\n".join(f"- {_render(line, markdown)}" for line in block)
    return _escape(block) if markdown else printable(block)


def _cells(table: TextTable, markdown: bool) -> str:
    columns = []
    for position, cells in enumerate(zip(table.header, *table.rows, strict=True)):
        left, escaped = position in table.left, {each: _render(each, markdown) for each in {*cells}}
        rule, *lines = padded(["--", *map(escaped.__getitem__, cells)], left=left)
        rule = "-" * len(rule)
        if markdown:
            rule = f":{rule[1:]}" if left else f"{rule[1:]}:"
        columns.append([lines[0], rule, *lines[1:]])
    rows = zip(*columns, strict=True)
    return "\n".join(
        f"| {' | '.join(row)} |" if markdown else "  ".join(row).rstrip() for row in rows
    )


def _wrap(text: str) -> str:
    # NUL stands in for the spaces around ±, so that a figure stays on one line with its spread.
    text = text.replace(" ± ", "\0±\0")
    lines = textwrap.wrap(text, _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")


def _escape(text: str) -> str:
    # An underscore inside a word starts no emphasis, and column names are full of them.
    escaped = re.sub(r"[\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def padded(cells: Sequence[str], *, left: bool = False) -> list[str]:
    """Pads the cells of a column to one width on screen."""
    widths = [len(cell) if cell.isascii() else _width(cell) for cell in cells]
    widest, pad = max(widths), str.ljust if left else str.rjust
    return [
        pad(cell, widest + len(cell) - width) for cell, width in zip(cells, widths, strict=True)
    ]


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(unicodedata.category(each) in ("Mn", "Me") for each in text)
