"""What the results of `compare_table` and `evaluate_fit` share: notes, text and an HTML page."""

import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, overload

from fidcore._display.records import ScalarRecord
from fidcore._display.text import Block, render


@dataclass(frozen=True, slots=True, eq=False)
class Note(ScalarRecord):
    """Something to know before trusting a result. `str(note)` is its text."""

    kind: str
    """A fixed word for programs to test, such as `"omitted_rows"`. The wording may change."""
    text: str
    """The finding in words, often with what to do about it."""
    columns: tuple[Hashable, ...] = ()
    """The estimates or features that it is about."""
    groups: tuple[tuple[Any, ...], ...] = ()
    """The groups that it is about, if it is about particular ones."""
    value: float | None = None
    """The count or ratio that the text quotes, if it quotes one."""

    def __str__(self) -> str:
        return self.text


class Report(ABC):
    """A result that can write itself out for people."""

    @property
    def notes(self) -> tuple[Note, ...]:
        """What to know before trusting the result, as a `Note` for each finding."""
        return tuple(self._notes())

    def to_text(self) -> str:
        """Return the tables and the verdict that the command prints, without the notes."""
        return render(self._blocks(), "table")

    def to_markdown(self) -> str:
        """Return the same as `to_text`, as Markdown."""
        return render(self._blocks(), "markdown")

    def to_latex(self) -> str:
        """Return the same as `to_text`, as LaTeX whose tables need the booktabs package."""
        return render(self._blocks(), "latex")

    @overload
    def to_html(self, *, source: str = "") -> str: ...
    @overload
    def to_html(self, path: str | os.PathLike[str], *, source: str = "") -> None: ...
    def to_html(self, path: str | os.PathLike[str] | None = None, *, source: str = "") -> Any:
        """Make one HTML page with the verdict, the notes, the tables and plots.

        The page works offline and runs no script. This needs the `report` extra.

        Args:
            path: A file to write the page to. If writing fails, any old file stays as it was.
            source: What to call the data at the top of the page, such as a file's name.

        Returns:
            The page, or None if it was written to `path`.

        Raises:
            OSError: If the file cannot be written.

        Examples:
            >>> runs = {"time": [1, 2, 3, 4], "model": [2, 4, 8, 6]}
            >>> result = fidcore.compare_table(runs, actual="time", estimated="model")
            >>> result.to_html(source="first sweep").startswith("<!doctype html>")
            True
        """
        from fidcore.report import to_html  # noqa: PLC0415 (it needs an extra)

        return to_html(self, path, source)

    @abstractmethod
    def _notes(self) -> Iterator[Note]: ...

    @abstractmethod
    def _blocks(self) -> Iterable[Block]: ...
