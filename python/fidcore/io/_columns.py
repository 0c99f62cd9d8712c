"""The files of a command, from which it reads just the columns that it needs."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

from fidcore._input.failures import FailureRules
from fidcore._input.frames import NumberedTable
from fidcore._input.names import find_name, is_name, positions_matching
from fidcore._regression.sources import ColumnSource, Loaded, Role
from fidcore.io._cells import holds_labels
from fidcore.io._files import Files
from fidcore.io._table import FileTable, Kind, TableReader


class ScoredColumns(NamedTuple):
    objectives: Sequence[str]
    estimates: Sequence[str]
    """Names or globs."""
    labels: Sequence[str]
    failures: FailureRules


@dataclass
class TableFiles:
    paths: Files
    sheet: str | None
    decimal: str | None

    def open(self, wanted: list[str]) -> TableReader:
        """`wanted` has some names or globs by which to recognise the header."""
        return TableReader(self.paths, wanted, self.sheet)

    def read(
        self,
        numbers: Sequence[str],
        labels: Sequence[str] = (),
        all_columns: bool = False,
        failures: FailureRules | None = None,
    ) -> FileTable:
        """Reads columns by name. With `all_columns`, it also reads all the others, unconverted."""
        reader = self.open([*numbers, *labels])
        kinds: dict[int, Kind] = dict.fromkeys(range(len(reader.header) * all_columns), "untouched")
        with reader.naming_file():
            kinds |= _kinds(reader.header, numbers, labels)
        return reader.read(kinds, decimal=self.decimal, failures=failures)

    def read_scored(self, columns: ScoredColumns) -> NumberedTable:
        """Columns keep the spelling that they were asked for by, unless a glob found them."""
        objectives, patterns, labels, failures = columns
        reader = self.open([*objectives, *patterns, *labels, *failures.constrained])
        header = reader.header
        with reader.naming_file():
            numbers = [*objectives, *(each for each in patterns if is_name(each, header))]
            taken = {find_name(name, header) for name in (*numbers, *labels, *failures.labelled)}
            matches = (at for each in patterns for at in positions_matching(each, header))
            numbers += [*(header[at] for at in matches if at not in taken), *failures.limited]
            labels = [*labels, *failures.labelled]
            kinds, finite = _kinds(header, numbers, labels), [*_kinds(header, objectives, ())]
        table = reader.read(kinds, finite=finite, decimal=self.decimal, failures=failures)
        # Globs are matched again by name, and must find the columns in the file's order.
        return table.named(*sorted([*numbers, *labels], key=lambda name: find_name(name, header)))


def _kinds(header: list[str], numbers: Sequence[str], labels: Sequence[str]) -> dict[int, Kind]:
    kinds: dict[int, Kind] = {find_name(name, header): "label" for name in labels}
    return kinds | {find_name(name, header): "number" for name in numbers}


class FileSource(ColumnSource):
    """Lets `evaluate_fit` choose columns by the header, before any of them is read."""

    row_numbering = "number in the file"

    def __init__(self, files: TableFiles, wanted: Sequence[str | None]) -> None:
        self._reader, self._decimal = files.open(list(filter(None, wanted))), files.decimal
        self.header = self._reader.header

    def naming_file(self) -> AbstractContextManager[None]:
        return self._reader.naming_file()

    def load(self, roles: Mapping[str, Role]) -> Loaded:
        positions = {name: find_name(name, self.header) for name in roles}
        finite = [positions[name] for name, role in roles.items() if role != "label"]
        kinds = {positions[name]: role for name, role in roles.items()}
        found = self._reader.read(kinds, finite=finite, decimal=self._decimal)
        table = {name: found.cells[str(at)].alias(name) for name, at in positions.items()}
        text = {name for name, column in table.items() if holds_labels(column)}
        return Loaded(table, text, found.rows.to_numpy())
