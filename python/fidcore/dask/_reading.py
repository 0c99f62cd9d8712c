"""Has a cluster's workers read the files of a command, a piece each."""

import operator
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import polars as pl

from fidcore._types import Progress
from fidcore.dask._cluster import computed
from fidcore.dask._partitions import DaskFrame, Frame, tree
from fidcore.io._cells import count_incomplete_rows
from fidcore.io._files import Files, naming_file
from fidcore.io._source import ROW, Parquet
from fidcore.io._table import FileTable, Kind, NoRowsError, TableReader

PIECE = "piece"
_PIECE_ROWS = 2_000_000
_SAMPLED_ROWS = 100_000
_SAMPLED_CELLS = 10_000_000


class _Piece(NamedTuple):
    number: int
    path: Path
    rows: range | None
    """Of a Parquet file. Any other is one piece, as its own top rows say how to read it."""


class _Inspection(NamedTuple):
    samples: list[pl.DataFrame]
    rows: int
    incomplete: int
    """The rows that lack any of the numbers."""
    gaps: Counter[str]

    def merge(self, later: _Inspection) -> _Inspection:
        return _Inspection(*map(operator.add, self, later, strict=True))


@dataclass(frozen=True)
class _Reading:
    """How every piece is read. Columns are named by their positions in `header`."""

    header: list[str]
    wanted: Sequence[str]
    sheet: str | None
    kinds: Mapping[int, Kind]
    finite: Collection[int]
    decimal: str | None

    def cells(self, piece: _Piece, positions: Collection[str]) -> pl.DataFrame | None:
        kinds = {at: kind for at, kind in self.kinds.items() if str(at) in positions}
        with suppress(NoRowsError):
            reader = TableReader(piece.path, self.wanted, self.sheet)
            reader.use_as_partition(self.header, piece.rows)
            table = reader.read(kinds, finite=self.finite, decimal=self.decimal)
            return table.cells.with_columns(table.rows, pl.lit(piece.number).alias(PIECE))
        return None

    def inspect(self, most: int, piece: _Piece) -> _Inspection:
        if (cells := self.cells(piece, list(map(str, self.kinds)))) is None:
            return _Inspection([], 0, 0, Counter())
        # With each column's ends, the sample is constant only where the table is.
        numeric = (each for each in cells if each.dtype.is_numeric())
        ends = {row for each in numeric for row in (each.arg_min(), each.arg_max())} - {None}
        rows = np.union1d(np.arange(0, len(cells), -(-len(cells) // most)), list(ends))
        numbers = [cells[str(at)] for at, kind in self.kinds.items() if kind == "number"]
        gaps = Counter({each.name: count_incomplete_rows(each) for each in numbers})
        return _Inspection(
            [cells[rows.astype(np.int64)]], len(cells), count_incomplete_rows(*numbers), gaps
        )

    def frame(
        self,
        schema: pl.Schema,
        sources: Mapping[str, str],
        piece: _Piece,
        columns: Sequence[str] | None,
    ) -> Frame:
        sources = {name: sources[name] for name in columns or sources}
        cells = self.cells(piece, set(sources.values()))
        return _for_dask(schema.to_frame() if cells is None else cells, schema, sources)


def _for_dask(cells: pl.DataFrame, schema: pl.Schema, sources: Mapping[str, str]) -> Frame:
    columns = [cells[at].cast(schema[at]).alias(name) for name, at in sources.items()]
    return pl.DataFrame(columns).to_pandas(use_pyarrow_extension_array=True)


class ClusterReader(TableReader):
    """Its `read` checks every row on the cluster, and gives only a sample of them."""

    def __init__(
        self, files: Files, wanted: Sequence[str], sheet: str | None, progress: Progress
    ) -> None:
        self._progress = progress
        super().__init__(files, wanted, sheet)
        self._pieces: list[_Piece] = []
        self._names: list[str] = []
        for file in self._files:
            with naming_file(file.name):
                if not isinstance(file.origin, Path) or not file.origin.is_file():
                    raise ValueError("--scheduler needs files that each worker can open")
                for rows in _ranges_of(file.origin, file.start(4) == b"PAR1"):
                    self._pieces.append(_Piece(len(self._pieces), file.origin.absolute(), rows))
                    self._names.append(file.name)

    def read(
        self, kinds: Mapping[int, Kind], *, finite: Collection[int] = (), decimal: str | None = None
    ) -> FileTable:
        self._reading = _Reading(self.header, *self._options, kinds, finite, decimal)
        most = 1 + min(_SAMPLED_ROWS, _SAMPLED_CELLS // len(kinds)) // len(self._pieces)
        inspect = partial(self._reading.inspect, most)
        tasks = [dask.delayed(partial(inspect, piece))() for piece in self._pieces]
        self.found: _Inspection = computed(tree(tasks, _Inspection.merge), self._progress)
        with self.naming_file():
            if not self.found.samples:
                raise NoRowsError
            sample = pl.concat(self.found.samples, how="vertical_relaxed")
        self._schema = sample.schema
        return self.as_table(sample)

    def frame(self, sources: Mapping[str, str]) -> DaskFrame:
        """The whole table. `sources` has each column's name there, and that in the sample."""
        read = partial(self._reading.frame, self._schema, sources)

        def projected(piece: _Piece, columns: Sequence[str] | None = None) -> Any:
            return read(piece, columns)

        outline = _for_dask(self._schema.to_frame(), self._schema, sources)
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_map(projected, self._pieces, meta=outline, enforce_metadata=False)

    def as_table(self, cells: pl.DataFrame) -> FileTable:
        """From rows in their order, with `ROW` and `PIECE`."""
        by_piece = cells.select(PIECE, ROW).partition_by(PIECE)
        places = [(self._names[each[PIECE][0]], each[ROW]) for each in by_piece]
        if len(self._files) == 1 or not places:
            places = [(self._files[0].name, cells[ROW])]
        else:
            places.append(("", cells[ROW].clear()))  # Rows then go by their files' names.
        return FileTable(self.header, cells.drop(PIECE, ROW), places)


def _ranges_of(path: Path, is_parquet: bool) -> Sequence[range | None]:
    if not is_parquet:
        return [None]
    count = max(1, Parquet(path).count())
    size = -(-count // -(-count // _PIECE_ROWS))
    return [range(start, start + size) for start in range(0, count, size)]
