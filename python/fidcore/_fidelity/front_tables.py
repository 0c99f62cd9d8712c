"""Fronts and layers for whole tables, in which each group of rows is a design space."""

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.report import Note
from fidcore._fidelity import notes
from fidcore._fidelity.census import Census
from fidcore._fidelity.problem import NO_COLUMNS, Problem, groups_of_table
from fidcore._input.columns import Columns, find_columns
from fidcore._input.failures import FailureRules, Outcomes, as_failure_rules
from fidcore._input.frames import ColumnFinder
from fidcore._input.labels import Groups
from fidcore._input.names import as_distinct_names
from fidcore._input.objectives import check_objectives, maximized
from fidcore._input.options import option
from fidcore._types import Constraints, Failed, Maximize, Names, NanPolicy, Table


def front_table(
    table: Table,
    *,
    objectives: Names,
    by: Names = None,
    maximize: Maximize = (),
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> NDArray[np.bool_]:
    """Find the Pareto front of each group of a table's rows.

    Args:
        table: A data frame, a record array or a mapping of columns, with a row for each design.
        objectives: The names of the columns that hold the objectives.
        by: The names of the columns whose labels split the rows into groups.
        maximize: The names of the objectives that are better when higher.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
        constraints: Limits on any columns, such as `"lut <= 50000"`. A design that breaks one
            counts as failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        Whether each row is on the front of its group. A failed or omitted row gets False.

    Raises:
        ValueError: If a name matches no column, or an objective holds something other than numbers.

    Examples:
        >>> runs = {"app": list("aabb"), "time": [1, 2, 5, 6], "area": [1, 2, 6, 5]}
        >>> fidcore.front_table(runs, objectives=["time", "area"], by="app").tolist()
        [True, False, True, True]
    """
    failures = as_failure_rules(failed, constraints)
    problem = problem_of_front(table, objectives, by, maximize, nan_policy, failures)
    return _core.front(*_arguments(problem))


def rank_table(
    table: Table,
    *,
    objectives: Names,
    by: Names = None,
    maximize: Maximize = (),
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> NDArray[np.int64]:
    """Sort each group of a table's rows into Pareto layers, as `pareto_rank` does.

    Args:
        table: A data frame, a record array or a mapping of columns, with a row for each design.
        objectives: The names of the columns that hold the objectives.
        by: The names of the columns whose labels split the rows into groups.
        maximize: The names of the objectives that are better when higher.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
        constraints: Limits on any columns, such as `"lut <= 50000"`. A design that breaks one
            counts as failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        The layer of each row in its group, with 0 for the front. A failed or omitted row gets -1.

    Raises:
        ValueError: If a name matches no column, or an objective holds something other than numbers.

    Examples:
        >>> runs = {"app": list("aabb"), "time": [1, 2, 5, 6], "area": [1, 2, 6, 5]}
        >>> fidcore.rank_table(runs, objectives=["time", "area"], by="app").tolist()
        [0, 1, 0, 0]
    """
    failures = as_failure_rules(failed, constraints)
    problem = problem_of_front(table, objectives, by, maximize, nan_policy, failures)
    return _core.layers(*_arguments(problem))


def sift_rows(
    table: Table,
    objectives: Names,
    by: Names,
    maximize: Maximize,
    failures: FailureRules,
    depth: float,
) -> tuple[NDArray[np.int64], list[Note]]:
    """Returns the layer of each row in the first `depth` layers, -1 for other rows, and notes."""
    problem = problem_of_front(table, objectives, by, maximize, "omit", failures)
    if depth == 1:
        layers = _core.front(*_arguments(problem)).astype(np.int64) - 1
    else:
        layers = _core.layers(*_arguments(problem))
        layers[layers >= depth] = -1
    return layers, [*notes.on_front(problem, Census.of(problem))]


def problem_of_front(
    table: Table,
    objectives: Names,
    by: Names,
    maximize: Maximize,
    nan_policy: NanPolicy,
    failures: FailureRules,
) -> Problem:
    """Makes a problem that has objectives and no estimates."""
    objectives = as_distinct_names(objectives, option("objectives"))
    if not objectives:
        raise ValueError("objectives names no column")
    by, finder = as_distinct_names(by, option("by")), ColumnFinder(table)
    points = find_columns(
        finder, objectives, "objectives", failures.words, by_order=not failures.are_set
    )
    descending = maximized(maximize, check_objectives(points.width), objectives)
    groups = groups_of_table(finder, by, nan_policy, points)
    problem = Problem(
        points, NO_COLUMNS, NO_COLUMNS, descending, (0, 1), "adjusted", nan_policy, (*by,), groups
    )
    return problem.with_rules(failures, finder)


def _arguments(problem: Problem) -> tuple[Columns, list[int], NanPolicy, Outcomes, Groups | None]:
    return problem.actual, problem.descending, problem.nan_policy, problem.outcomes, problem.groups
