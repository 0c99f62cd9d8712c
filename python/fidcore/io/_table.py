"""Reads one table from one or more files, for `read_table` and every command."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import polars as pl

from fidcore._input.failures import FailureRules
from fidcore._input.frames import NumberedTable
from fidcore._input.names import find_name
from fidcore._input.options import option
from fidcore.io._cells import (
    CellError,
    as_labels,
    as_numbers,
    holds_labels,
    holds_labels_or_ids,
    refuse_infinities,
    words_as_infinity,
)
from fidcore.io._files import Files, find_files, naming_file
from fidcore.io._source import ROW, Parquet, Source
from fidcore.io._text import DelimitedText
from fidcore.io._totals import last_row_is_sum

# How to convert a column. "guess" gives numbers unless the column is mostly text. "guess_id" also
# keeps a column as text if it has leading zeros. "untouched" leaves a column as it was read.
type Kind = Literal["number", "label", "guess", "guess_id", "untouched"]


@dataclass(frozen=True)
class FileTable:
    header: list[str]
    cells: pl.DataFrame
    """The columns that were read, named by their positions in `header`."""
    row_numbers: list[tuple[str, pl.Series]]
    """Each file's name, with the numbers that its rows have in that file."""

    def __getitem__(self, name: str) -> pl.Series:
        return self.cells[str(find_name(name, self.header))]

    def named(self, *names: str) -> NumberedTable:
        return NumberedTable({name: self[name] for name in names}, lambda row: self.rows[row])

    @cached_property
    def rows(self) -> pl.Series:
        """Each row's number in its file, or `name:number` if there are several files."""
        if len(self.row_numbers) == 1:
            return self.row_numbers[0][1]
        named = [f"{name}:" + rows.cast(pl.String) for name, rows in self.row_numbers]
        return pl.concat(named).alias(ROW)


class NoRowsError(ValueError):
    def __init__(self, message: str = "it has no rows under its header") -> None:
        super().__init__(message)


class TableReader:
    """Opens the first file for its header, from which the caller chooses columns to `read`."""

    def __init__(self, files: Files, wanted: Sequence[str], sheet: str | None) -> None:
        """The `wanted` column names or globs help to find each file's header."""
        refuse_after_fork()
        self._files, self._options = find_files(files), (wanted, sheet)
        with self.naming_file():
            self._first = self._files[0].open(*self._options)
        self.header = self._first.header

    def use_as_partition(self, header: list[str], rows: range | None) -> None:
        """Treats the file as part of a table with this `header`. `rows` limits a Parquet file."""
        self.header = header
        if rows is not None and isinstance(self._first, Parquet):
            self._first.keep(rows)

    def naming_file(self) -> AbstractContextManager[None]:
        """Adds the first file's name to errors, since the header comes from that file."""
        return naming_file(self._files[0].name)

    def read(
        self,
        kinds: Mapping[int, Kind],
        *,
        finite: Collection[int] = (),
        decimal: str | None = None,
        failures: FailureRules | None = None,
    ) -> FileTable:
        """Reads and converts the columns at the header positions that are the keys of `kinds`.

        An invalid cell, or an infinity in a `finite` column, raises a `ValueError`. The words
        of `failures` are read as infinity, which is then allowed.
        """
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
        if isinstance(self._first, Parquet):
            kinds = {at: "untouched" if kind == "guess_id" else kind for at, kind in kinds.items()}
        parts, needs_text = [], decimal == "," or bool(failures and failures.words)
        for number, file in enumerate(self._files):
            with naming_file(file.name):
                source = file.open(*self._options) if number else self._first
                positions = self._positions_in(source, kinds)
                cells = self._read_cells(source, positions, kinds.values(), needs_text)
                cells.columns = [ROW, *map(str, kinds)]
                if failures and failures.words:
                    cells = _with_words_as_infinity(cells, kinds, failures.words)
                flags = source.expects_decimal_comma, source.may_be_hand_edited
                parts.append(_FileCells(file.name, cells, decimal, *flags))
        if not any(len(part.cells) for part in parts):
            raise NoRowsError(f"{parts[0].name}: {NoRowsError()}")
        resolved = {at: _resolve_guess(kind, at, parts) for at, kind in kinds.items()}
        for part in parts:
            with naming_file(part.name):
                part.convert(resolved, self.header, finite, failures)
        with self.naming_file():
            cells = pl.concat([part.cells.drop(ROW) for part in parts], how="vertical_relaxed")
        if self._first.may_be_hand_edited:
            labels = (cells[str(at)] for at, kind in resolved.items() if kind == "label")
            cells = cells.with_columns(map(as_labels, labels))
        return FileTable(self.header, cells, [(part.name, part.cells[ROW]) for part in parts])

    def _read_cells(
        self, source: Source, positions: list[int], kinds: Collection[Kind], needs_text: bool
    ) -> pl.DataFrame:
        columns = list(zip(positions, kinds, strict=True))
        numeric = [at for at, kind in columns if kind in ("number", "guess", "guess_id")]
        possible_ids = [at for at, kind in columns if kind == "guess_id"]
        # Another file may show that a column of digits holds IDs, whose text is then needed.
        needs_text |= bool(possible_ids) and len(self._files) > 1
        if isinstance(source, DelimitedText) and not (needs_text or source.expects_decimal_comma):
            cells = source.typed_cells(positions, numeric, possible_ids)
            if cells is not None:
                return cells
        return source.cells(positions, numeric)

    def _positions_in(self, source: Source, kinds: Mapping[int, Kind]) -> list[int]:
        if source.header == self.header:
            return list(kinds)
        found = [find_name(self.header[at], source.header) for at in kinds]
        if len(kinds) == len(self.header) and {"guess_id", "untouched"} & set(kinds.values()):
            more = [name for at, name in enumerate(source.header) if name and at not in found]
            if more:
                raise ValueError(f"it has a column {more[0]!r}, which the first file lacks")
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


def _with_words_as_infinity(
    cells: pl.DataFrame, kinds: Mapping[int, Kind], words: Collection[str]
) -> pl.DataFrame:
    """A column that may hold labels keeps its words, unless the rest of it is numbers."""
    for at, kind in kinds.items():
        if kind in ("number", "guess_id"):
            marked = words_as_infinity(cells[str(at)], words)
            if kind == "number" or not holds_labels(marked.filter(marked == cells[str(at)])):
                cells = cells.with_columns(marked)
    return cells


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
    decimal: str | None
    expects_comma: bool
    may_have_totals: bool

    def convert(
        self,
        kinds: dict[int, Kind],
        header: list[str],
        finite: Collection[int],
        failures: FailureRules | None,
    ) -> None:
        columns = [self.cells[str(at)] for at, kind in kinds.items() if kind == "number"]
        try:
            numbers = as_numbers(columns, self.decimal, expects_comma=self.expects_comma)
            for each in numbers:
                if int(each.name) in finite and each.dtype.is_float():
                    refuse_infinities(each, failures.values if failures else ())
        except CellError as error:
            place = f"row {self.cells[ROW][error.index]}, column {header[int(error.column)]!r}"
            advice = f"; if that marks a failed design, pass it as {option('failed')}"
            raise ValueError(
                f"{place}: {error}" + advice * bool(failures and error.may_be_mark)
            ) from None
        self.cells = self.cells.with_columns(numbers)
        if self.may_have_totals and last_row_is_sum(numbers):
            raise ValueError(f"row {self.cells[ROW][-1]} is the sum of the rows above; remove it")
