"""Scores and fronts for whole tables, in which each group of rows is a design space."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._fidelity.comparison_table import ComparisonTable
from fidcore._fidelity.fidelity_table import FidelityTable, fidelity_table
from fidcore._fidelity.gate import as_gate
from fidcore._fidelity.problem import groups_of_table, problem_of_table
from fidcore._fidelity.standing import Standing
from fidcore._input.columns import find_columns
from fidcore._input.errors import WHY_NO_INTERVAL
from fidcore._input.frames import ColumnFinder
from fidcore._input.names import as_distinct_names
from fidcore._input.objectives import check_objectives, maximized
from fidcore._input.options import METRICS, as_choice, as_confidence, as_seed, option
from fidcore._types import Maximize, Metric, Names, NanPolicy, Table, Ties


def score_table(
    table: Table,
    *,
    actual: Hashable,
    estimated: Names,
    others: Names = (),
    by: Names = None,
    maximize: Maximize = (),
    reverse: Names = (),
    s: float = 1000,
    k: float = 1,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> FidelityTable:
    """Run `score` for each estimate in each group of a table's rows.

    Each group is a design space of its own. A group with fewer than two usable rows gets NaN and a
    warning rather than an error. `compare_table` adds intervals and a verdict, and takes longer.

    Args:
        table: A data frame, a record array or a mapping of columns, with a row for each design.
        actual: The name of the column with the true values of the scored objective.
        estimated: The names of the columns with estimates of it.
        others: The names of the other objectives, which shape the front.
        by: The names of the columns whose labels split the rows into groups.
        maximize: The names of the objectives that are better when higher.
        reverse: The names of estimates that fall as `actual` rises, such as throughput for time.
            They get no percent errors.
        s: How steeply the weight falls with distance from the front.
        k: The power of that distance.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equations.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out. Rows that
            lack only a label then form a last group, None.

    Returns:
        A table with a row for each group and estimate.

    Raises:
        ValueError: If a name matches no column, a column holds something other than numbers, an
            objective is infinite, or an option is invalid.

    Examples:
        >>> runs = {"app": list("aaabbb"), "time": [1, 2, 3, 1, 2, 3], "model": [2, 4, 6, 9, 8, 7]}
        >>> result = fidcore.score_table(runs, actual="time", estimated="model", by="app")
        >>> [(row["app"], row["wfm_tau"]) for row in result.to_dicts()]
        [('a', 1.0), ('b', -1.0)]
    """
    problem = problem_of_table(
        table, actual, estimated, others, by, maximize, reverse, s, k, ties, nan_policy
    )
    return fidelity_table(problem, _core.score(problem))


def compare_table(
    table: Table,
    *,
    actual: Hashable,
    estimated: Names,
    others: Names = (),
    by: Names = None,
    maximize: Maximize = (),
    reverse: Names = (),
    metric: Metric = "wfm_tau",
    confidence: float = 0.95,
    min_fidelity: float | None = None,
    max_omitted: int | None = None,
    seed: int = 0,
    s: float = 1000,
    k: float = 1,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> ComparisonTable:
    """Compare estimation models, and say which one to trust.

    This does everything that `fidcore score` does. It scores each estimate as `score_table` would,
    and ranks the estimates of each group. Each gets a confidence interval, a test against the
    leader on the rows that both have, and the cost of building only the designs that it picks.

    Args:
        table: A data frame, a record array or a mapping of columns, with a row for each design.
        actual: The name of the column with the true values of the scored objective.
        estimated: The names of the columns with estimates of it.
        others: The names of the other objectives, which shape the front.
        by: The names of the columns whose labels split the rows into design spaces.
        maximize: The names of the objectives that are better when higher.
        reverse: The names of estimates that fall as `actual` rises, such as throughput for time.
        metric: The metric of the ranking, the intervals, the verdict and the gate.
        confidence: The confidence level of the intervals and the tests.
        min_fidelity: Sets a gate, which fails if any estimate's metric in any group is below this
            or undefined. The result's `passed` and `failures` tell the outcome.
        max_omitted: The gate also fails an estimate that is missing on more rows than this. By
            default it allows none.
        seed: The seed of the random picks that each estimate's picks are compared with.
        s: How steeply the weight falls with distance from the front.
        k: The power of that distance.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equations.
        nan_policy: `"raise"` refuses missing values. `"omit"` leaves their rows out, as the
            command does.

    Returns:
        The table of scores and standings, with `verdict()`, `notes` and `to_html()`.

    Raises:
        ValueError: If a name matches no column, a column holds something other than numbers, an
            objective is infinite, or an option is invalid.

    Examples:
        >>> runs = {"time": [1, 2, 3, 4], "good": [2, 4, 6, 8], "poor": [9, 8, 7, 9]}
        >>> result = fidcore.compare_table(
        ...     runs, actual="time", estimated=["poor", "good"], min_fidelity=0.9
        ... )
        >>> [(row["estimate"], row["rank"], row["adrs"]) for row in result.to_dicts()]
        [('poor', 2, 2.0), ('good', 1, 0.0)]
        >>> result.passed, [failure.columns for failure in result.failures]
        (False, [('poor',)])
    """
    metric, confidence = as_choice(metric, METRICS, "metric"), as_confidence(confidence)
    gate, seed = as_gate(min_fidelity, max_omitted), as_seed(seed)
    problem = problem_of_table(
        table, actual, estimated, others, by, maximize, reverse, s, k, ties, nan_policy
    )
    found, standings = _core.standings(problem, metric, confidence, seed)
    standings["no_interval"] = [why and WHY_NO_INTERVAL[why] for why in standings["no_interval"]]
    estimates = problem.estimates
    return ComparisonTable(
        **vars(fidelity_table(problem, found)),
        actual=actual,
        metric=metric,
        confidence=confidence,
        standings=Standing._from_lists(standings),
        _problem=problem.copy(),
        _missing=tuple(int(estimates.missing(at).sum()) for at in range(estimates.width)),
        _gate=gate,
    )


def front_table(
    table: Table,
    *,
    objectives: Names,
    by: Names = None,
    maximize: Maximize = (),
    nan_policy: NanPolicy = "raise",
) -> NDArray[np.bool_]:
    """Find the Pareto front of each group of a table's rows.

    Args:
        table: A data frame, a record array or a mapping of columns, with a row for each design.
        objectives: The names of the columns that hold the objectives.
        by: The names of the columns whose labels split the rows into groups.
        maximize: The names of the objectives that are better when higher.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        Whether each row is on the front of its group. An omitted row gets False.

    Raises:
        ValueError: If a name matches no column, or an objective holds something other than numbers.

    Examples:
        >>> runs = {"app": list("aabb"), "time": [1, 2, 5, 6], "area": [1, 2, 6, 5]}
        >>> fidcore.front_table(runs, objectives=["time", "area"], by="app").tolist()
        [True, False, True, True]
    """
    objectives = as_distinct_names(objectives, option("objectives"))
    if not objectives:
        raise ValueError("objectives names no column")
    by, finder = as_distinct_names(by, option("by")), ColumnFinder(table)
    points = find_columns(finder, objectives, "objectives")
    descending = maximized(maximize, check_objectives(points.width), objectives)
    groups = groups_of_table(finder, by, nan_policy, points)
    return _core.front(points, descending, nan_policy, groups)
