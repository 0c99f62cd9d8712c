"""Shows results as tables: in text, and in notebooks."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import ClassVar, NamedTuple

import numpy as np

from fidcore._display.words import printable

_SHOWN_ROWS = 20
_SHOWN_IN_NOTEBOOKS = 60
_BULKY = (np.ndarray, dict)


class Grid(NamedTuple):
    header: Sequence[object]
    rows: Iterable[Sequence[object]]
    length: int
    """How many rows there are. Only those that are shown get made."""
    caption: str = ""

    def cells(self, limit: int) -> list[list[str]]:
        return [list(map(brief, row)) for row in (self.header, *islice(self.rows, limit))]

    def rest(self, limit: int) -> str:
        return f"... and {self.length - limit:,} more rows" if self.length > limit else ""


class Sheet(NamedTuple):
    """A table whose cells are worded for people, for a terminal or a page."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Collection[int]
    """The numbers of the columns that are aligned left."""
    legend: Sequence[str] = ()
    """Lines on how to read it."""


class Tabular(ABC):
    """A result that shows itself as its `_grid()`."""

    __slots__ = ()

    @abstractmethod
    def _grid(self) -> Grid: ...

    def __repr__(self) -> str:
        grid = self._grid()
        columns = (padded(column) for column in zip(*grid.cells(_SHOWN_ROWS), strict=True))
        lines = map("  ".join, zip(*columns, strict=True))
        return "\n".join(filter(None, [printable(grid.caption), *lines, grid.rest(_SHOWN_ROWS)]))

    def _repr_html_(self) -> str:
        from html import escape  # noqa: PLC0415 (keeps `import fidcore` quick)

        def line(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        grid = self._grid()
        header, *rows = grid.cells(_SHOWN_IN_NOTEBOOKS)
        above, below = (
            f"<p>{escape(printable(text))}</p>" if text else ""
            for text in (grid.caption, grid.rest(_SHOWN_IN_NOTEBOOKS))
        )
        # The classes keep MathJax off names with dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{above}<table>'
            f"<thead>{line('th', header)}</thead>"
            f"<tbody>{''.join(line('td', row) for row in rows)}</tbody></table>{below}</div>"
        )


class Summary(Tabular):
    """A result with a few named figures: a line of text, or a table of one row."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]]

    def _figures(self) -> dict[str, object]:
        """The fields of a dataclass, but for those with an entry for each row or group."""
        values = {name: getattr(self, name) for name in self.__match_args__}
        return {name: each for name, each in values.items() if not isinstance(each, _BULKY)}

    def _grid(self) -> Grid:
        figures = self._figures()
        return Grid(list(figures), [list(figures.values())], 1)

    def __repr__(self) -> str:
        shown = (f"{name}={brief(value)}" for name, value in self._figures().items())
        return f"{type(self).__name__}({', '.join(shown)})"


def padded(cells: Sequence[str], *, left: bool = False) -> list[str]:
    """All as wide on a screen as the widest."""
    widths = [len(cell) if cell.isascii() else _width(cell) for cell in cells]
    widest, pad = max(widths), str.ljust if left else str.rjust
    return [
        pad(cell, widest + len(cell) - width) for cell, width in zip(cells, widths, strict=True)
    ]


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(unicodedata.category(each) in ("Mn", "Me") for each in text)


def brief(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else printable(str(value))
