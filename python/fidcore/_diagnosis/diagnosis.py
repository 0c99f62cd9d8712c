"""Runs `by_parameter` and `resolution` on every estimate and group of a table, for any report."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._diagnosis import sentences, text_tables
from fidcore._diagnosis.by_parameter import parameter_tables
from fidcore._diagnosis.parameter_tables import ParameterTable
from fidcore._diagnosis.resolution import DEFAULT_EDGES, Resolution, as_edges
from fidcore._display.frames import Tabular
from fidcore._display.text import Block, Paragraph
from fidcore._display.words import distinct
from fidcore._fidelity.problem import Problem
from fidcore._input.names import position_of
from fidcore._input.options import option
from fidcore._input.parameters import Parameters

DETAILS = "parameters", "steps", "inversions", "resolution"
# With more estimated values than this, the resolution would noticeably slow a plain text report.
_MOST_VALUES_IN_TEXT = 200_000
_SUMMARY_FIELDS = "pairs", "fm_tau", "finding"


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Tabular):
    """Where each estimate of a table is wrong. Nothing is computed until it is asked for.

    As a table it has a row for each group, estimate and parameter, with the columns of
    `ParameterTable`. If no parameters were named, it has the rows of `Resolution` instead.
    """

    _problem: Problem
    """The columns, which nothing else may change."""
    _parameters: Parameters | None
    _confidence: float
    _is_partial: bool
    """Whether many designs were not simulated."""

    def by_parameter(self, estimate: Hashable = None, group: int = 0) -> ParameterTable:
        """Get one estimate's findings in one group, as `fidcore.by_parameter` gives them.

        With several groups, the findings are corrected for the tests in all of them.

        Args:
            estimate: The estimate's name, which is needed if there are several.
            group: The group's position in `groups`.

        Returns:
            The table of parameters, with its `steps` and `inversions`.

        Raises:
            ValueError: If no parameters were named, or there is no such estimate.
            IndexError: If there is no such group.

        Examples:
            >>> runs = {"ways": [1, 2, 4], "time": [9, 7, 6], "model": [5, 6, 7]}
            >>> result = fidcore.compare_table(
            ...     runs, actual="time", estimated="model", parameters="ways"
            ... )
            >>> result.diagnosis.by_parameter().fm_tau.tolist()
            [-1.0]
        """
        return self._in_each_group(self._position(estimate))[group]

    def resolution(self, estimate: Hashable = None, group: int | None = None) -> Resolution:
        """Get one estimate's resolution, as `fidcore.resolution` gives it.

        Args:
            estimate: The estimate's name, which is needed if there are several.
            group: A position in `groups`. Without it, the pairs within all groups are pooled.

        Returns:
            The accuracy in each of the default bands, and the `gap`.

        Raises:
            ValueError: If there is no such estimate.
            IndexError: If there is no such group.

        Examples:
            >>> runs = {"time": [100, 104, 150], "model": [11, 10, 15]}
            >>> result = fidcore.compare_table(runs, actual="time", estimated="model")
            >>> result.diagnosis.resolution().gap
            0.05
        """
        return self._resolution(self._position(estimate), group)

    def verdict(self) -> str:
        """Say which parameters each estimate gets wrong, and how fine a difference it can order.

        Returns:
            A sentence for each estimate if parameters were named, and one on the resolution.

        Examples:
            >>> runs = {"time": [100, 104, 150], "model": [11, 10, 15]}
            >>> fidcore.compare_table(runs, actual="time", estimated="model").diagnosis.verdict()
            'Nine times in ten, model orders two designs rightly if they differ in time by over 5%.'
        """
        return " ".join([*self._on_parameters(), *self._on_resolution()])

    def to_dict(self) -> dict[str, list[Any]]:
        """Return the table as a list of values for each column."""
        return self._table()

    @cached_property
    def _estimates(self) -> list[tuple[int, Hashable]]:
        """Each estimate's position and name. One that several models share is listed once."""
        found: dict[tuple[Hashable, int], tuple[int, Hashable]] = {}
        for at, name in enumerate(self._problem.estimates.keys):
            found.setdefault((name, at % self._problem.actual.width), (at, name))
        return [*found.values()]

    @property
    def _named_parameters(self) -> Parameters:
        if self._parameters is None:
            raise ValueError(f"no design parameters were named; pass {option('parameters')}")
        return self._parameters

    @cached_property
    def _tables(self) -> list[ParameterTable]:
        return parameter_tables(self._problem, self._named_parameters, self._confidence)

    @cached_property
    def _bands(self) -> dict[str, NDArray[np.int64]]:
        """The core's counts, by group, estimate and band."""
        shape = -1, self._problem.estimates.width, len(DEFAULT_EDGES) - 1
        found = _core.resolution(self._problem, DEFAULT_EDGES)
        return {name: counts.reshape(shape) for name, counts in found.items()}

    def _position(self, estimate: Hashable) -> int:
        positions, names = zip(*self._estimates, strict=True)
        if estimate is None and len(names) == 1:
            return 0
        return int(positions[position_of(estimate, names, "estimate", "estimate")])

    def _in_each_group(self, estimate: int) -> list[ParameterTable]:
        return self._tables[estimate :: self._problem.estimates.width]

    def _resolution(self, estimate: int, group: int | None = None) -> Resolution:
        groups = slice(None) if group is None else [group]
        counts = {name: each[groups, estimate].sum(axis=0) for name, each in self._bands.items()}
        return Resolution._of(as_edges(None), **counts)

    def _resolutions(self, objective: int) -> list[tuple[Hashable, Resolution]]:
        width = self._problem.actual.width
        own = ((at, name) for at, name in self._estimates if at % width == objective)
        return [(name, self._resolution(at)) for at, name in own]

    def _on_parameters(self) -> list[str]:
        if self._parameters is None or not self._problem.group_labels:
            return []
        return [
            sentences.on_parameters(str(name), self._in_each_group(at))
            for at, name in self._estimates
        ]

    def _on_resolution(self) -> list[str]:
        objectives = enumerate(self._problem.actual.keys)
        found = (sentences.on_resolution(name, self._resolutions(at)) for at, name in objectives)
        said = [*filter(None, found)]
        return said + ["That holds among the simulated designs."] * bool(said and self._is_partial)

    def _summary(self) -> list[str]:
        """Returns the lines that go with a table that is written for a program."""
        return [*self._on_parameters(), *self._on_resolution()] if self._parameters else []

    def _blocks(self) -> list[Block]:
        if self._parameters:
            tables = text_tables.all_of(self)
            return ["Which parameter is wrong", *map(Paragraph, self._summary()), *tables]
        estimates = self._problem.estimates
        is_quick = estimates.rows * estimates.width <= _MOST_VALUES_IN_TEXT
        return [*map(Paragraph, self._on_resolution())] if is_quick else []

    @cached_property
    def _columns(self) -> dict[str, list[Any]]:
        """The columns that a report adds to its row for each group and estimate."""
        if self._parameters is None:
            return {}
        cases = product(
            range(len(self._problem.group_labels)), range(self._problem.estimates.width)
        )
        columns: dict[str, list[Any]] = {
            "resolution": [self._resolution(at, group).gap for group, at in cases],
            "weakest_parameter": [each.weakest for each in self._tables],
        }
        tables = [each._table() for each in self._tables]
        for at, name in enumerate(distinct([*map(str, self._parameters.columns.keys)])):
            for field in _SUMMARY_FIELDS:
                columns[f"{field}[{name}]"] = [table[field][at] for table in tables]
        return columns

    def _table(self) -> dict[str, list[Any]]:
        return self._detail("parameters" if self._parameters else "resolution")

    def _detail(self, kind: str) -> dict[str, list[Any]]:
        """Joins one of the `DETAILS` over all groups and estimates."""
        labels: list[list[Any]] = [[] for _ in (*self._problem.by, "estimate")]
        columns: dict[str, list[Any]] = {}
        for key, part in self._parts(kind):
            table = part._table()
            for name, column in table.items():
                columns.setdefault(name, []).extend(column)
            for column, label in zip(labels, key, strict=True):
                column.extend([label] * len(next(iter(table.values()))))
        taken = {"estimate", *columns}
        by = [f"by_{name}" if name in taken else str(name) for name in self._problem.by]
        return dict(
            zip(distinct([*by, "estimate", *columns]), [*labels, *columns.values()], strict=True)
        )

    def _parts(self, kind: str) -> Iterator[tuple[tuple[Any, ...], Tabular]]:
        for number, group in enumerate(self._problem.group_labels):
            for at, name in self._estimates:
                if kind == "resolution":
                    yield (*group, name), self._resolution(at, number)
                else:
                    table = self._tables[number * self._problem.estimates.width + at]
                    yield (*group, name), table if kind == "parameters" else getattr(table, kind)

    def _caption(self) -> str:
        return self.verdict()
