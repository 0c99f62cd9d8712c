"""Which design parameter an estimate gets backwards or ignores."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._diagnosis.findings import FINDINGS
from fidcore._diagnosis.parameter_tables import InversionTable, ParameterTable, StepTable
from fidcore._fidelity.problem import Problem, problem_of_columns
from fidcore._input.errors import fault
from fidcore._input.failures import as_failure_rules
from fidcore._input.options import as_confidence
from fidcore._input.parameters import Parameters, as_parameters
from fidcore._types import Constraints, Failed, Maximize, NanPolicy, Values

type _Arrays = dict[str, NDArray[Any]]


def by_parameter(
    actual: Values,
    estimated: Values,
    parameters: Values,
    *,
    others: Values = None,
    maximize: Maximize = False,
    confidence: float = 0.95,
    s: float = 1000,
    k: float = 1,
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> ParameterTable:
    """Find which design parameter an estimate gets backwards or ignores.

    Two designs are neighbours if they differ in one parameter and no other. Each parameter is
    scored on its pairs of neighbours, and so is each step between two neighbouring values. All
    pairs are counted exactly, in about O(n log n) time for each parameter.

    Args:
        actual: The true value of each design.
        estimated: A model's estimate of that value.
        parameters: A table or an array with a column for each design parameter, of numbers, bools
            or text. Leave out any column that follows from the others.
        others: The true values of the other objectives. They shape the front, and so decide which
            inversions are the costliest.
        maximize: A bool for each objective that says whether higher is better, starting with the
            scored one. A single True is accepted only without `others`.
        confidence: The confidence level of the findings, taken together.
        s: How steeply the weight falls with distance from the front.
        k: The power of that distance.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
        constraints: Limits on `actual` or on named `others`, such as `"area <= 50"`. A design that
            breaks one counts as failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        A table with a row for each parameter, which also has `steps`, `inversions` and `verdict()`.

    Raises:
        ValueError: If the columns differ in length or have fewer than two usable rows, if an
            objective is not a finite number, or if an option is invalid.

    Examples:
        >>> grid = {"ways": np.tile([1, 2, 4, 8], 5), "kib": np.repeat([4, 8, 16, 32, 64], 4)}
        >>> cycles, model = 100 / grid["kib"] / grid["ways"], grid["ways"] / grid["kib"]
        >>> found = fidcore.by_parameter(cycles, model, grid)
        >>> found.backwards, found.pairs.tolist(), found.fm_tau.tolist()
        (('ways',), [30, 40], [-1.0, 1.0])
    """
    confidence, failures = as_confidence(confidence), as_failure_rules(failed, constraints)
    problem = problem_of_columns(
        actual, estimated, failures, nan_policy, others, maximize, (s, k), is_single=True
    )
    settings = as_parameters(parameters).checked(problem.actual, problem.outcomes, nan_policy)
    (found,) = parameter_tables(problem, settings, confidence)
    if found.n < 2:
        raise fault("too_few_rows", column="estimated", rows=found.n)
    return found


def parameter_tables(
    problem: Problem, parameters: Parameters, confidence: float
) -> list[ParameterTable]:
    """Returns a table for each estimate in each group, group after group."""
    found, names = (
        _core.by_parameter(problem, parameters.columns, confidence),
        parameters.columns.keys,
    )
    cases = range(len(found["rows"]) + 1)
    steps = _split(found["steps"], cases)
    inversions = _split(found["inversions"], cases)
    return [
        ParameterTable(
            parameter=tuple(names),
            **_worded(own),
            steps=_steps(own_steps, parameters),
            inversions=_inversions(own_inversions, parameters),
            n=rows,
            confidence=confidence,
        )
        for rows, own, own_steps, own_inversions in zip(
            found["rows"].tolist(),
            _split(found["parameters"], cases),
            steps,
            inversions,
            strict=True,
        )
    ]


def _split(table: _Arrays, cases: range) -> Iterator[_Arrays]:
    for start, end in pairwise(np.searchsorted(table.pop("case"), cases).tolist()):
        yield {name: column[start:end] for name, column in table.items()}


def _worded(table: _Arrays) -> dict[str, Any]:
    return table | {"finding": tuple(map(FINDINGS.__getitem__, table["finding"].tolist()))}


def _steps(table: _Arrays, parameters: Parameters) -> StepTable:
    ends = {"from_value": table.pop("from_row"), "to_value": table.pop("to_row")}
    return StepTable(**_named(_worded(table), ends, parameters))


def _inversions(table: _Arrays, parameters: Parameters) -> InversionTable:
    ends = {"better_value": table["better_row"], "preferred_value": table["preferred_row"]}
    return InversionTable(**_named(table, ends, parameters))


def _named(table: _Arrays, rows: _Arrays, parameters: Parameters) -> dict[str, Any]:
    """Names the parameter of each of the table's entries, and adds its value in each of `rows`."""
    positions = table["parameter"]
    names, listed = parameters.columns.keys, positions.tolist()
    starts = [0, *(np.flatnonzero(np.diff(positions)) + 1).tolist(), len(listed)] if listed else []
    found: dict[str, list[Any]] = {"parameter": [names[at] for at in listed]}
    for name, own in rows.items():
        found[name] = []
        for start, end in pairwise(starts):
            found[name] += parameters.values(listed[start], own[start:end])
    return table | {name: tuple(column) for name, column in found.items()}
