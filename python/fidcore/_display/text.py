"""Lays out tables and sentences for a terminal, or as Markdown or LaTeX."""

import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from fidcore._display import latex
from fidcore._display.words import printable

_LINE_WIDTH = 100

type Style = Literal["table", "markdown", "latex"]
STYLES = ("table", "markdown", "latex")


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


def render(blocks: Iterable[Block], style: Style) -> str:
    """Users' names stay text: control characters are spelt out, and markup is escaped."""
    return "\n\n".join(_render(block, style) for block in blocks if block)


def _render(block: TextTable | Paragraph | list[str] | str, style: Style) -> str:
    match block:
        case TextTable(title, header, rows, left, legend):
            cells = latex.tabular(header, rows, left) if style == "latex" else _cells(block, style)
            lines = "\n".join(_render(line, style) for line in legend)
            return "\n\n".join(filter(None, [_render(title, style), cells, lines]))
        # In Markdown, a name that began a wrapped line could be read as a list marker.
        case Paragraph(text):
            return _wrap(printable(text)) if style == "table" else _render(text, style)
        case list() if style == "latex":
            items = (rf"\item {latex.escape(line)}" for line in block)
            return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"])
        case list():
            return "\n".join(f"- {_render(line, style)}" for line in block)
    return {"table": printable, "markdown": _escape, "latex": latex.escape}[style](block)


def _cells(table: TextTable, style: Style) -> str:
    columns, markdown = [], style == "markdown"
    for position, cells in enumerate(zip(table.header, *table.rows, strict=True)):
        left, escaped = position in table.left, {each: _render(each, style) for each in {*cells}}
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
