"""The files of a command, from which it reads just the columns that it needs."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from fidcore._input.failures import NO_FAILURES, FailureRules
from fidcore._input.frames import NumberedTable, plan_columns
from fidcore._input.names import find_names, fold, is_name, positions_matching
from fidcore._regression.sources import ColumnSource, Loaded, Role
from fidcore.io._cells import CellError, as_numbers, holds_labels
from fidcore.io._files import Files
from fidcore.io._labels import as_labels
from fidcore.io._source import Hints, Kind
from fidcore.io._table import FileTable, TableReader, WrittenTable


class ScoredColumns(NamedTuple):
    objectives: Sequence[str]
    estimates: Sequence[str]
    """Names or globs."""
    by: Sequence[str]
    failures: FailureRules
    parameters: Sequence[str] = ()
    """Names or globs."""


class PredictedColumns(NamedTuple):
    features: Sequence[Hashable]
    labels: Sequence[str]
    target: str | None
    """A column to read too, if the file has it."""
    group: str | None
    """Likewise, a column of labels."""


class ModelInput(NamedTuple):
    table: FileTable
    converted: list[pl.Series]
    """Those of the table's columns that were not just passed on."""
    columns: NumberedTable
    """What the model reads, under the model's own names."""
    notes: list[str]


@dataclass
class TableFiles:
    paths: Files
    hints: Hints

    def open(self, wanted: list[str]) -> TableReader:
        """`wanted` has some names or globs by which to recognise the header."""
        return TableReader(self.paths, self.hints._replace(wanted=wanted))

    def read_all(
        self, numbers: Sequence[str], by: Sequence[str] = (), failures: FailureRules | None = None
    ) -> FileTable:
        """Converts the columns that are named, here or by `failures`, and passes on the others."""
        rules = failures or NO_FAILURES
        reader = self.open([*numbers, *by, *rules.constrained])
        kinds: dict[int, Kind] = dict.fromkeys(range(len(reader.header)), "passed_on")
        with reader.naming_file():
            kinds |= _kinds(reader.header, numbers, by, rules)
        return reader.read(kinds, failures=failures)

    def read_for_model(self, columns: PredictedColumns) -> ModelInput:
        features, labels, target, group = columns
        texts = list(map(str, features))
        reader = self.open([*texts, *labels])
        kinds: dict[int, Kind] = dict.fromkeys(range(len(reader.header)), "passed_on")
        with reader.naming_file():
            kinds |= dict.fromkeys(find_names(labels, reader.header), "group")
            kinds |= dict.fromkeys(find_names(texts, reader.header), "number")
        table, folded = reader.read(kinds), Counter(map(fold, reader.header))
        asked = table.named(*texts, *labels)
        named, notes = {name: asked[str(name)] for name in (*features, *labels)}, []
        # These two are extras, so they keep their spelling in the output and cannot stop it.
        if group and folded[fold(group)] == 1:
            named.setdefault(group, as_labels(table.named(group)[group]))
        if target and folded[fold(target)] == 1:
            try:
                readings = as_numbers(
                    [*table.named(target).values()], [], None, expects_comma=False
                )
                named.setdefault(target, readings[0][0])
                # Another program could take a decimal comma for a separator of thousands.
                if (cells := table.named(target)[target]).dtype == pl.String and cells.str.contains(
                    ",", literal=True
                ).any():
                    table = replace(table, cells=table.cells.with_columns(readings[0]))
            except CellError as error:
                place = f"row {table.rows[error.index]}, column {target!r}"
                notes.append(f"the predictions are not tested, because of {place}: {error}")
        return ModelInput(table, list(asked.values()), NumberedTable(named, asked.row_name), notes)

    def read_scored(self, columns: ScoredColumns) -> NumberedTable:
        """Columns keep the spelling that they were asked for by, unless a glob found them."""
        return self._read(self._open_for(columns), columns, None)[1]

    def read_for_plan(
        self, columns: ScoredColumns, results: Collection[str]
    ) -> tuple[FileTable, NumberedTable, WrittenTable]:
        """Also passes on every other column. Without a plan, the file may lack the `results`."""
        reader = self._open_for(columns)
        return *self._read(reader, columns, results), reader.read_as_written()

    def _open_for(self, columns: ScoredColumns) -> TableReader:
        objectives, patterns, by, failures, parameters = columns
        return self.open([*objectives, *patterns, *by, *failures.constrained, *parameters])

    def _read(
        self, reader: TableReader, columns: ScoredColumns, results: Collection[str] | None
    ) -> tuple[FileTable, NumberedTable]:
        objectives, patterns, by, failures, parameters = columns
        header, rules = reader.header, failures
        marks = [*map(str, plan_columns(header))]
        if results and not marks:
            absent = {name for name in results if fold(name) not in map(fold, header)}
            objectives = [name for name in objectives if name not in absent]
            kept = (each for each in failures.constraints if each.column not in absent)
            rules = failures._replace(constraints=(*kept,))
        with reader.naming_file():
            taken = find_names([*objectives, *by, *rules.labelled, *marks], header)
            numbers = [*objectives, *_expanded(header, patterns, taken)]
            kinds, finite = _kinds(header, numbers, by, rules), find_names(objectives, header)
            settings = _expanded(header, parameters, find_names([*numbers, *by, *marks], header))
            for at in find_names(settings, header):
                kinds.setdefault(at, "guess")
            for at in find_names(marks[:1], header):
                kinds.setdefault(at, "label")
        if results is not None:
            kinds = {at: kinds.get(at, "passed_on") for at in range(len(header))}
        table = reader.read(kinds, finite=finite, failures=failures)
        # Globs are matched again by name, and must find the columns in the file's order.
        names = [*numbers, *by, *rules.constrained, *settings, *marks[:1]]
        return table, table.named(
            *(name for _, name in sorted(zip(find_names(names, header), names, strict=True)))
        )


def _expanded(header: list[str], patterns: Sequence[str], taken: Sequence[int]) -> list[str]:
    """Lists the columns that names and globs pick. Globs pass over the columns at `taken`."""
    named = [each for each in patterns if is_name(each, header)]
    passed_over = {*taken, *find_names(named, header)}
    matches = (at for each in patterns for at in positions_matching(each, header))
    return [*named, *(header[at] for at in matches if at not in passed_over)]


def _kinds(
    header: list[str], numbers: Sequence[str], by: Sequence[str], failures: FailureRules
) -> dict[int, Kind]:
    named: dict[Kind, Sequence[str]] = {
        "label": failures.labelled,
        "group": by,
        "number": [*numbers, *failures.limited],
    }
    return {at: kind for kind, names in named.items() for at in find_names(names, header)}


class FileSource(ColumnSource):
    """Lets `evaluate_fit` choose columns by the header, before any of them is read."""

    row_numbering = "number in the file"

    def __init__(self, files: TableFiles, wanted: Sequence[str | None]) -> None:
        self._reader = files.open(list(filter(None, wanted)))
        self.header = self._reader.header

    def naming_file(self) -> AbstractContextManager[None]:
        return self._reader.naming_file()

    def load(self, roles: Mapping[str, Role]) -> Loaded:
        positions = dict(zip(roles, find_names(roles, self.header), strict=True))
        finite = [positions[name] for name, role in roles.items() if role != "label"]
        kinds: dict[int, Kind] = {
            positions[name]: "group" if role == "label" else role for name, role in roles.items()
        }
        found = self._reader.read(kinds, finite=finite)
        table = {name: found.cells[str(at)].alias(name) for name, at in positions.items()}
        text = {name for name, column in table.items() if holds_labels(column)}
        return Loaded(table, text, found.rows.to_numpy())
