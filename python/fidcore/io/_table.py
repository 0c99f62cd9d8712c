"""The one reader of tables, which every command and `read_table` go through."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import polars as pl

from fidcore._input.names import find_name
from fidcore.io._cells import CellError, as_labels, as_numbers, has_leading_zeros, holds_labels
from fidcore.io._files import Files, find_files, naming
from fidcore.io._source import ROW, Parquet, Plain, Source
from fidcore.io._totals import end_in_their_sums

# "guess" is numbers unless the column is mostly text, and "either" unless it has leading zeros too.
type Kind = Literal["number", "label", "guess", "either", "untouched"]


@dataclass(frozen=True)
class FileTable:
    header: list[str]
    cells: pl.DataFrame
    """The columns that were read, named by their positions in `header`."""
    places: list[tuple[str, pl.Series]]
    """Each file's name, and the numbers there of its rows."""

    def __getitem__(self, name: str) -> pl.Series:
        return self.cells[str(find_name(name, self.header))]

    def named(self, *names: str) -> dict[str, pl.Series]:
        return {name: self[name] for name in names}

    @cached_property
    def rows(self) -> pl.Series:
        """Each row's number in its file; of several files, as `name:number`."""
        if len(self.places) == 1:
            return self.places[0][1]
        named = [f"{name}:" + rows.cast(pl.String) for name, rows in self.places]
        return pl.concat(named).alias(ROW)


class NoRowsError(ValueError):
    def __init__(self, message: str = "it has no rows under its header") -> None:
        super().__init__(message)


class Reader:
    """Files whose header is known, for a caller that chooses columns by it."""

    def __init__(self, files: Files, wanted: Sequence[str], sheet: str | None) -> None:
        """`wanted` are names or globs by which to know the header."""
        refuse_after_fork()
        self._files, self._options = find_files(files), (wanted, sheet)
        with self.naming():
            self._first = self._files[0].open(*self._options)
        self.header = self._first.header

    def take_piece(self, header: list[str], rows: range | None) -> None:
        """As a later file of a table with this `header`. Of Parquet, it reads only these `rows`."""
        self.header = header
        if rows is not None and isinstance(self._first, Parquet):
            self._first.keep(rows)

    def naming(self) -> AbstractContextManager[None]:
        """For faults of the header, which is the first file's."""
        return naming(self._files[0].name)

    def read(
        self, kinds: Mapping[int, Kind], *, finite: Collection[int] = (), decimal: str | None = None
    ) -> FileTable:
        """The columns at these positions. Any fault is a `ValueError` that names the file."""
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
        if isinstance(self._first, Parquet):
            kinds = {at: "untouched" if kind == "either" else kind for at, kind in kinds.items()}
        parts = []
        for number, file in enumerate(self._files):
            with naming(file.name):
                source = file.open(*self._options) if number else self._first
                positions = self._positions_in(source, kinds)
                parts.append(
                    _Part(file.name, source, positions, kinds, decimal, len(self._files) == 1)
                )
        if not any(len(part.cells) for part in parts):
            raise NoRowsError(f"{parts[0].name}: {NoRowsError()}")
        settled = {
            at: _settle(kind, [part.cells[str(at)] for part in parts]) for at, kind in kinds.items()
        }
        for part in parts:
            with naming(part.name):
                part.convert(settled, self.header, finite)
        with self.naming():
            cells = pl.concat([part.cells.drop(ROW) for part in parts], how="vertical_relaxed")
        if self._first.is_typed_by_hand:
            labels = (cells[str(at)] for at, kind in settled.items() if kind == "label")
            cells = cells.with_columns(
                as_labels(each) for each in labels if each.dtype == pl.String
            )
        return FileTable(self.header, cells, [(part.name, part.cells[ROW]) for part in parts])

    def _positions_in(self, source: Source, kinds: Mapping[int, Kind]) -> list[int]:
        if source.header == self.header:
            return list(kinds)
        found = [find_name(self.header[at], source.header) for at in kinds]
        if len(kinds) == len(self.header) and {"either", "untouched"} & set(kinds.values()):
            more = [name for at, name in enumerate(source.header) if name and at not in found]
            if more:
                raise ValueError(f"it has a column {more[0]!r}, which the first file lacks")
        return found


# Opens some files, given the names by which to know their header.
type Opener = Callable[[list[str]], Reader]


def read_named(
    opener: Opener,
    *,
    numbers: Sequence[str],
    labels: Sequence[str] = (),
    finite: Sequence[str] = (),
    whole: bool = False,
    decimal: str | None = None,
) -> FileTable:
    """With `whole`, the other columns come too, as they are. `finite` ones refuse infinity."""
    reader = opener([*numbers, *labels])
    kinds: dict[int, Kind] = dict.fromkeys(range(len(reader.header) * whole), "untouched")
    with reader.naming():
        positions = {name: find_name(name, reader.header) for name in (*numbers, *labels)}
    kinds |= dict.fromkeys((positions[name] for name in labels), "label")
    kinds |= dict.fromkeys((positions[name] for name in numbers), "number")
    return reader.read(kinds, finite=[positions[name] for name in finite], decimal=decimal)


@cache
def _first_process() -> int:
    return os.getpid()


def refuse_after_fork() -> None:
    """The child has none of the threads that polars started, and would wait for them for ever."""
    if _first_process() != os.getpid():
        raise RuntimeError(
            "a process that was forked after reading a table cannot read one, as polars would "
            "hang; read in the parent alone, or use multiprocessing.get_context('spawn')"
        )


def _settle(kind: Kind, parts: list[pl.Series]) -> Kind:
    if kind not in ("guess", "either"):
        return kind
    is_text = any(
        holds_labels(each) or (kind == "either" and has_leading_zeros(each)) for each in parts
    )
    return "label" if is_text else "number"


class _Part:
    """One file's cells, under the first file's positions."""

    def __init__(
        self,
        name: str,
        source: Source,
        positions: list[int],
        kinds: Mapping[int, Kind],
        decimal: str | None,
        is_alone: bool,
    ) -> None:
        self.name, self._decimal = name, decimal
        self._is_european, self._may_have_totals = source.is_european, source.is_typed_by_hand
        pairs = zip(positions, kinds.values(), strict=True)
        numeric = [at for at, kind in pairs if kind in ("number", "guess", "either")]
        plain: Plain = "never" if decimal == "," else "numbers"
        if plain == "numbers" and "either" in kinds.values():
            # Another file may yet show that a column of digits is text.
            plain = "unpadded" if is_alone else "never"
        self.cells = source.cells(positions, numeric, plain)
        self.cells.columns = [ROW, *map(str, kinds)]

    def convert(self, kinds: dict[int, Kind], header: list[str], finite: Collection[int]) -> None:
        columns = [self.cells[str(at)] for at, kind in kinds.items() if kind == "number"]
        try:
            numbers = as_numbers(columns, self._decimal, european=self._is_european)
            for each in numbers:
                if int(each.name) in finite and each.dtype.is_float() and each.is_infinite().any():
                    fault = "is infinite, which no objective, feature or target may be"
                    raise CellError(each, each.is_infinite().arg_true()[0], fault)
        except CellError as error:
            place = f"row {self.cells[ROW][error.index]}, column {header[int(error.column)]!r}"
            raise ValueError(f"{place}: {error}") from None
        self.cells = self.cells.with_columns(numbers)
        if self._may_have_totals and end_in_their_sums(numbers):
            raise ValueError(f"row {self.cells[ROW][-1]} is the sum of the rows above; remove it")
