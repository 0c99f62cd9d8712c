"""Reads one table from one or more files, for `read_table` and every command."""

import os
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import polars as pl

from fidcore._input.failures import FailureRules
from fidcore._input.frames import NumberedTable
from fidcore._input.names import find_names
from fidcore._input.options import option
from fidcore.io._cells import (
    CellError,
    as_flags,
    as_numbers,
    holds_labels,
    holds_labels_or_ids,
    refuse_infinities,
    words_as_infinity,
)
from fidcore.io._files import Files, find_files, naming_file
from fidcore.io._labels import as_groups, as_labels
from fidcore.io._source import NUMERIC_KINDS, ROW, Columnar, Hints, Kind, Source
from fidcore.io._summaries import refuse_statistics, refuse_totals

_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)


@dataclass(frozen=True)
class FileTable:
    header: list[str]
    cells: pl.DataFrame
    """The columns that were read, named by their positions in `header`."""
    row_numbers: list[tuple[str, pl.Series]]
    """Each file's name, with the numbers that its rows have in that file."""

    def named(self, *names: str) -> NumberedTable:
        columns = (self.cells[str(at)] for at in find_names(names, self.header))
        return NumberedTable(dict(zip(names, columns, strict=True)), lambda row: self.rows[row])

    @cached_property
    def rows(self) -> pl.Series:
        """Each row's number in its file, or `name:number` if there are several files."""
        if len(self.row_numbers) == 1:
            return self.row_numbers[0][1]
        named = [f"{name}:" + rows.cast(pl.String) for name, rows in self.row_numbers]
        return pl.concat(named).alias(ROW)

    def with_tidy_labels(self, kinds: Mapping[int, Kind], *, blanks_fail: bool) -> FileTable:
        """If `blanks_fail`, a row without numbers is a design, and may be a group by itself."""
        numbers = [self.cells[str(at)] for at in kinds if kinds[at] == "number" and not blanks_fail]
        tidied = []
        for at in (at for at, kind in kinds.items() if kind in ("label", "group")):
            labels = as_labels(self.cells[str(at)])
            try:
                tidied.append(as_groups(labels, numbers) if kinds[at] == "group" else labels)
            except CellError as error:
                file = f"{self.row_numbers[0][0]}: " * (len(self.row_numbers) == 1)
                place = f"{file}row {self.rows[error.index]}, column {self.header[at]!r}"
                raise ValueError(f"{place}: {error}") from None
        return replace(self, cells=self.cells.with_columns(tidied))


class WrittenTable(NamedTuple):
    cells: pl.DataFrame
    separator: str
    """The separator with which the cells read back the same."""


class NoRowsError(ValueError):
    def __init__(self, message: str = "it has no rows under its header") -> None:
        super().__init__(message)


class TableReader:
    """Opens the first file for its header, from which the caller chooses columns to `read`."""

    def __init__(self, files: Files, hints: Hints) -> None:
        refuse_after_fork()
        if hints.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {hints.decimal!r}")
        if hints.comment is not None and not (isinstance(hints.comment, str) and hints.comment):
            raise ValueError(
                f"{option('comment')} must be what comments start with, such as '#', or 'none', "
                f"not {hints.comment!r}"
            )
        self._files, self._hints = find_files(files), hints
        with self.naming_file():
            self._first = self._files[0].open(hints)
        self.header = self._first.header

    def use_as_partition(self, header: list[str], rows: range | None) -> None:
        """Treats the file as part of a table with this `header`. `rows` limits a `Columnar`."""
        self.header = header
        if rows is not None and isinstance(self._first, Columnar):
            self._first.keep(rows)

    def naming_file(self) -> AbstractContextManager[None]:
        """Adds the first file's name to errors, since the header comes from that file."""
        return naming_file(self._files[0].name)

    def read(
        self,
        kinds: Mapping[int, Kind],
        *,
        finite: Collection[int] = (),
        failures: FailureRules | None = None,
    ) -> FileTable:
        """Reads and converts the columns at the header positions that are the keys of `kinds`.

        An invalid cell, or an infinity in a `finite` column, raises a `ValueError`. The words
        of `failures` are read as infinity, which is then allowed.
        """
        if isinstance(self._first, Columnar):
            kinds = {at: "passed_on" if kind == "guess_id" else kind for at, kind in kinds.items()}
        words = failures.words if failures else ()
        # Another file may show that a column of digits holds IDs, whose text is then needed.
        may_have_ids = len(self._files) > 1 and "guess_id" in kinds.values()
        parts, needs_text = [], self._hints.decimal == "," or bool(words) or may_have_ids
        for number, file in enumerate(self._files):
            with naming_file(file.name):
                source = file.open(self._hints) if number else self._first
                own_kinds = dict(
                    zip(self._positions_in(source, kinds), kinds.values(), strict=True)
                )
                cells = source.cells(own_kinds, needs_text=needs_text)
                cells.columns = [ROW, *map(str, kinds)]
                keeps_all = self._hints.comment == "none" or cells.is_empty()
                labels = None if keeps_all else _labels_of(source, cells[ROW])
            cells = _with_words_as_values(cells, kinds, words)
            flags = source.expects_decimal_comma, source.may_be_hand_edited
            parts.append(_FileCells(file.name, cells, labels, *flags))
        if not any(len(part.cells) for part in parts):
            raise NoRowsError(f"{parts[0].name}: {NoRowsError()}")
        resolved = {at: _resolve_guess(kind, at, parts) for at, kind in kinds.items()}
        for part in parts:
            with naming_file(part.name):
                part.convert(resolved, self.header, self._hints.decimal, finite, failures)
        with self.naming_file():
            cells = pl.concat([part.cells.drop(ROW) for part in parts], how="vertical_relaxed")
        table = FileTable(self.header, cells, [(part.name, part.cells[ROW]) for part in parts])
        if not any(part.may_be_hand_edited for part in parts):
            return table
        return table.with_tidy_labels(resolved, blanks_fail=bool(failures and failures.blank))

    def read_as_written(self) -> WrittenTable:
        """Reads every column without converting it. Call `read` too, which checks the rows."""
        kinds: dict[int, Kind] = dict.fromkeys(range(len(self.header)), "passed_on")
        parts = []
        for number, file in enumerate(self._files):
            with naming_file(file.name):
                source = file.open(self._hints) if number else self._first
                if source.expects_decimal_comma != self._first.expects_decimal_comma:
                    raise ValueError("its decimal mark differs from that of the first file")
                own: dict[int, Kind] = dict.fromkeys(self._positions_in(source, kinds), "passed_on")
                parts.append(cells := source.cells(own, needs_text=True).drop(ROW))
                cells.columns = [*map(str, kinds)]
        return WrittenTable(pl.concat(parts, how="vertical_relaxed"), self._first.separator)

    def _positions_in(self, source: Source, kinds: Mapping[int, Kind]) -> list[int]:
        if source.header == self.header:
            return list(kinds)
        found = find_names([self.header[at] for at in kinds], source.header)
        if len(set(found)) < len(found):
            raise ValueError("it has one column where the first file has two with similar names")
        if len(kinds) == len(self.header) and {"guess_id", "passed_on"} & set(kinds.values()):
            others = sorted({*range(len(source.header))} - {*found})
            if more := next(filter(None, (source.header[at] for at in others)), None):
                raise ValueError(f"it has a column {more!r}, which the first file lacks")
        return found


@cache
def _first_process() -> int:
    return os.getpid()


def refuse_after_fork() -> None:
    """A forked child lacks the threads that polars started, and would wait for them forever."""
    if _first_process() != os.getpid():
        raise RuntimeError(
            "a process that was forked after reading a table cannot read one, as polars would "
            "hang; read in the parent alone, or use multiprocessing.get_context('spawn')"
        )


def _labels_of(source: Source, rows: pl.Series) -> pl.DataFrame:
    """Returns the trimmed text of those `rows` that the source gives it for."""
    labels = source.labels(rows)
    places = rows.search_sorted(labels[ROW]).clip(upper_bound=len(rows) - 1)
    labels = labels.filter(rows.gather(places) == labels[ROW])
    labels = labels.with_columns(pl.exclude(ROW).str.strip_chars().fill_null(""))
    if source.may_be_hand_edited:
        refuse_totals(labels)
    return labels


def _with_words_as_values(
    cells: pl.DataFrame, kinds: Mapping[int, Kind], failure_words: Collection[str]
) -> pl.DataFrame:
    """Reads true, false and the words for failure, except in a column that has other labels."""
    changed = []
    for at, kind in kinds.items():
        if kind in NUMERIC_KINDS and (column := cells[str(at)]).dtype in _TEXT_TYPES:
            if failure_words and kind != "guess":
                marked = words_as_infinity(column, failure_words)
                if kind == "number" or not holds_labels(marked.filter(marked == column)):
                    column = marked
            changed.append(as_flags(column))
    return cells.with_columns(changed)


def _resolve_guess(kind: Kind, position: int, parts: list[_FileCells]) -> Kind:
    if kind not in ("guess", "guess_id"):
        return kind
    is_text = holds_labels if kind == "guess" else holds_labels_or_ids
    return "label" if any(is_text(part.cells[str(position)]) for part in parts) else "number"


@dataclass
class _FileCells:
    """One file's columns, named by their positions in the first file's header."""

    name: str
    cells: pl.DataFrame
    labels: pl.DataFrame | None
    """The text by which to look for summaries, unless the user keeps every row."""
    expects_comma: bool
    may_be_hand_edited: bool

    def convert(
        self,
        kinds: dict[int, Kind],
        header: list[str],
        decimal: str | None,
        finite: Collection[int],
        failures: FailureRules | None,
    ) -> None:
        columns, passed_on = (
            [self.cells[str(at)] for at, kind in kinds.items() if kind in chosen]
            for chosen in (["number"], ["passed_on", "group"] * self.may_be_hand_edited)
        )
        try:
            numbers, texts = as_numbers(
                columns, passed_on, decimal, expects_comma=self.expects_comma
            )
            for each in numbers:
                if int(each.name) in finite and each.dtype.is_float():
                    refuse_infinities(each, failures.values if failures else ())
        except CellError as error:
            place = f"row {self.cells[ROW][error.index]}, column {header[int(error.column)]!r}"
            advice = f"; if that marks a failed design, pass it as {option('failed')}"
            raise ValueError(
                f"{place}: {error}" + advice * bool(failures and error.may_be_mark)
            ) from None
        self.cells = self.cells.with_columns(*numbers, *texts)
        if self.labels is not None:
            refuse_statistics(self.cells[ROW], numbers, self.labels)
