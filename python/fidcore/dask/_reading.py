"""Reads a command's files on the workers of a cluster, one partition in each task."""

import operator
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import polars as pl

from fidcore._input.failures import FailureRules
from fidcore._types import Progress
from fidcore.dask._cluster import computed
from fidcore.dask._partitions import DaskFrame, Frame, tree_reduce
from fidcore.io._cells import count_incomplete_rows
from fidcore.io._files import Files, naming_file, open_columnar
from fidcore.io._labels import with_one_spelling
from fidcore.io._source import ROW, Hints, Kind
from fidcore.io._table import FileTable, NoRowsError, TableReader

PARTITION = "partition"
_PARTITION_ROWS = 2_000_000
_SAMPLED_ROWS = 100_000
_SAMPLED_CELLS = 10_000_000


class _FilePartition(NamedTuple):
    number: int
    path: Path
    rows: range | None
    """A range of a Parquet or Arrow file. Others are read whole, as their top sets the format."""


class _FileScan(NamedTuple):
    """What checking every row of the files found."""

    samples: list[pl.DataFrame]
    rows: int
    incomplete: int
    """The number of rows that lack a value in any numeric column."""

    def merge(self, later: _FileScan) -> _FileScan:
        return _FileScan(*map(operator.add, self, later, strict=True))


@dataclass(frozen=True)
class _PartitionReader:
    """Reads every partition in the same way. Columns are named by their positions in `header`."""

    header: list[str]
    hints: Hints
    kinds: Mapping[int, Kind]
    finite: Collection[int]
    failures: FailureRules | None

    def cells(self, partition: _FilePartition, positions: Collection[str]) -> pl.DataFrame | None:
        kinds = {at: kind for at, kind in self.kinds.items() if str(at) in positions}
        with suppress(NoRowsError):
            reader = TableReader(partition.path, self.hints)
            reader.use_as_partition(self.header, partition.rows)
            table = reader.read(kinds, finite=self.finite, failures=self.failures)
            return table.cells.with_columns(table.rows, pl.lit(partition.number).alias(PARTITION))
        return None

    def scan(self, most: int, partition: _FilePartition) -> _FileScan:
        if (cells := self.cells(partition, list(map(str, self.kinds)))) is None:
            return _FileScan([], 0, 0)
        # Sampling each column's extremes keeps a column that varies from looking constant.
        numeric = [each for each in cells if each.dtype.is_numeric()]
        # Declared marks of failure must not hide an undeclared one.
        if marks := self.failures and [*map(float, self.failures.values)]:
            numeric += [each.cast(pl.Float64).replace(marks, None) for each in numeric]
        extremes = {row for each in numeric for row in (each.arg_min(), each.arg_max())} - {None}
        rows = np.union1d(np.arange(0, len(cells), -(-len(cells) // most)), list(extremes))
        numbers = [cells[str(at)] for at, kind in self.kinds.items() if kind == "number"]
        sample = cells[rows.astype(np.int64)]
        return _FileScan([sample], len(cells), count_incomplete_rows(*numbers))


def _to_pandas(cells: pl.DataFrame, schema: pl.Schema, sources: Mapping[str, str]) -> Frame:
    columns = [cells[at].cast(schema[at]).alias(name) for name, at in sources.items()]
    return pl.DataFrame(columns).to_pandas(use_pyarrow_extension_array=True)


class ClusterReader(TableReader):
    """A reader whose `read` checks every row on the cluster, but returns only a sample."""

    def __init__(self, files: Files, hints: Hints, progress: Progress) -> None:
        self._progress = progress
        super().__init__(files, hints)
        self._partitions: list[_FilePartition] = []
        self._names: list[str] = []
        for file in self._files:
            with naming_file(file.name):
                if not isinstance(file.origin, Path) or not file.origin.is_file():
                    raise ValueError("--scheduler needs files that each worker can open")
                path = file.origin.absolute()
                for rows in _ranges_of(path):
                    self._partitions.append(_FilePartition(len(self._partitions), path, rows))
                    self._names.append(file.name)

    def read(
        self,
        kinds: Mapping[int, Kind],
        *,
        finite: Collection[int] = (),
        failures: FailureRules | None = None,
    ) -> FileTable:
        self._reader = _PartitionReader(self.header, self._hints, kinds, finite, failures)
        most = 1 + min(_SAMPLED_ROWS, _SAMPLED_CELLS // len(kinds)) // len(self._partitions)
        scan = partial(self._reader.scan, most)
        tasks = [dask.delayed(partial(scan, each))() for each in self._partitions]
        self.scan: _FileScan = computed(tree_reduce(tasks, _FileScan.merge), self._progress)
        with self.naming_file():
            if not self.scan.samples:
                raise NoRowsError
            sample = pl.concat(self.scan.samples, how="vertical_relaxed")
            self._refuse_two_spellings(sample, [at for at in kinds if kinds[at] == "group"])
        self._schema = sample.schema
        return self.as_table(sample)

    def _refuse_two_spellings(self, sample: pl.DataFrame, groups: list[int]) -> None:
        """Each partition is read alone, so no worker could merge 64 with another file's 64.0."""
        for at in groups if len(self._files) > 1 else ():
            if with_one_spelling(labels := sample[str(at)]).n_unique() < labels.n_unique():
                raise ValueError(
                    f"the files spell a label of column {self.header[at]!r} in different ways, as "
                    "in 64 and 64.0; spell them alike, or leave out --scheduler"
                )

    def dask_frame(self, sources: Mapping[str, str]) -> DaskFrame:
        """Returns the whole table. `sources` maps each column's name to its name in the sample."""
        reader, schema = self._reader, self._schema  # This keeps `self` out of the tasks.

        # Dask reads only the columns that it needs if the function has a `columns` parameter.
        def projected(partition: _FilePartition, columns: Sequence[str] | None = None) -> Frame:
            wanted = {name: sources[name] for name in columns or sources}
            cells = reader.cells(partition, set(wanted.values()))
            return _to_pandas(schema.to_frame() if cells is None else cells, schema, wanted)

        meta = _to_pandas(schema.to_frame(), schema, sources)
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_map(projected, self._partitions, meta=meta, enforce_metadata=False)

    def as_table(self, cells: pl.DataFrame) -> FileTable:
        """`cells` must be in the files' order, and have the columns `ROW` and `PARTITION`."""
        by_partition = cells.select(PARTITION, ROW).partition_by(PARTITION)
        row_numbers = [(self._names[each[PARTITION][0]], each[ROW]) for each in by_partition]
        if len(self._files) == 1 or not row_numbers:
            row_numbers = [(self._files[0].name, cells[ROW])]
        else:
            # A `FileTable` shows file names only if it has several, and all rows may be from one.
            row_numbers.append(("", cells[ROW].clear()))
        return FileTable(self.header, cells.drop(PARTITION, ROW), row_numbers)


def _ranges_of(path: Path) -> Sequence[range | None]:
    if (columnar := open_columnar(path)) is None:
        return [None]
    count = max(1, columnar.count())
    size = -(-count // -(-count // _PARTITION_ROWS))
    return [range(start, start + size) for start in range(0, count, size)]
