"""Gives results a short table as their `repr`, in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import ClassVar, NamedTuple

import numpy as np

from fidcore._display.text import padded
from fidcore._display.words import brief, printable

_ROWS_IN_TEXT = 20
_ROWS_IN_NOTEBOOKS = 60
# A result must print on any stream, and Windows' default encoding has no Greek.
_WITHOUT_GREEK = str.maketrans({"τ": "tau", "ρ": "rho", "α": "alpha"})


class Preview(NamedTuple):
    header: Sequence[object]
    rows: Iterable[Sequence[object]]
    """This may be lazy, so that only the rows that are shown get made."""
    length: int
    caption: str = ""
    notes: Sequence[object] = ()

    def cells(self, limit: int) -> list[list[str]]:
        return [list(map(brief, row)) for row in (self.header, *islice(self.rows, limit))]

    def footer(self, limit: int) -> list[str]:
        rest = [f"... and {self.length - limit:,} more rows"] if self.length > limit else []
        return rest + [printable(f"note: {note}") for note in self.notes]


class Previewed(ABC):
    """A result that shows itself as its `_preview()`."""

    __slots__ = ()

    @abstractmethod
    def _preview(self) -> Preview: ...

    def __repr__(self) -> str:
        preview = self._preview()
        # A spelt-out letter is wider, so the cells are translated before they are padded.
        cells = preview.cells(_ROWS_IN_TEXT)
        rows = ([cell.translate(_WITHOUT_GREEK) for cell in row] for row in cells)
        columns = map(padded, zip(*rows, strict=True))
        table = map("  ".join, zip(*columns, strict=True))
        lines = [printable(preview.caption), *table, *preview.footer(_ROWS_IN_TEXT)]
        return "\n".join(filter(None, lines)).translate(_WITHOUT_GREEK)

    def _repr_html_(self) -> str:
        from html import escape  # noqa: PLC0415 (keeps `import fidcore` quick)

        def tagged(tag: str, texts: Iterable[str]) -> str:
            return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

        preview = self._preview()
        header, *rows = preview.cells(_ROWS_IN_NOTEBOOKS)
        above = tagged("p", filter(None, [printable(preview.caption)]))
        body = "".join(f"<tr>{tagged('td', row)}</tr>" for row in rows)
        # The classes keep MathJax off names with dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{above}<table>'
            f"<thead><tr>{tagged('th', header)}</tr></thead><tbody>{body}</tbody></table>"
            f"{tagged('p', preview.footer(_ROWS_IN_NOTEBOOKS))}</div>"
        )


class Summary(Previewed):
    """A dataclass with a few figures, shown as one line of text or a table of one row."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]]

    def _figures(self) -> dict[str, object]:
        """Returns the fields, without those that have an entry for each row or group."""
        values = ((name, getattr(self, name)) for name in self.__match_args__)
        return {name: each for name, each in values if not isinstance(each, np.ndarray | dict)}

    def _preview(self) -> Preview:
        figures = self._figures()
        return Preview(list(figures), [list(figures.values())], 1)

    def __repr__(self) -> str:
        shown = (f"{name}={brief(value)}" for name, value in self._figures().items())
        return f"{type(self).__name__}({', '.join(shown)})"
