"""Scores for whole tables, in which each group of rows is a design space."""

from collections.abc import Hashable, Mapping
from typing import Any

from fidcore import _core
from fidcore._fidelity.census import Census
from fidcore._fidelity.comparison_table import ComparisonTable
from fidcore._fidelity.fidelity_table import FidelityTable, fidelity_table
from fidcore._fidelity.gate import as_gate, baseline_model
from fidcore._fidelity.problem import parameters_of_table, problem_of_table
from fidcore._fidelity.search import DEFAULT_ADRS, DEFAULT_RECALL
from fidcore._fidelity.sentinels import check_sentinels
from fidcore._fidelity.standing import Standing
from fidcore._input.errors import WHY_NO_INTERVAL
from fidcore._input.failures import as_failure_rules
from fidcore._input.frames import ColumnFinder
from fidcore._input.names import as_names
from fidcore._input.options import (
    METRICS,
    as_adrs_target,
    as_choice,
    as_confidence,
    as_seed,
    as_share,
    option,
)
from fidcore._planning.allocation import StoredPlan
from fidcore._planning.comparison import compare_planned
from fidcore._planning.findings import unsimulated
from fidcore._types import Constraints, Failed, Maximize, Metric, Names, NanPolicy, Table, Ties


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
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> FidelityTable:
    """Run `score` for each estimate in each group of a table's rows.

    Each group is a design space of its own. A group with fewer than two usable rows gets NaN and a
    warning rather than an error. `compare_table` adds intervals and a verdict, and takes longer.

    Args:
        table: A data frame, a record array or a mapping of columns, with a row for each design.
        actual: The name of the column with the true values of the scored objective.
        estimated: The names or globs of the columns with estimates of it.
        others: The names of the other objectives, which shape the front.
        by: The names of the columns whose labels split the rows into groups.
        maximize: The names of the objectives that are better when higher.
        reverse: The names or globs of estimates that fall as `actual` rises, such as throughput
            for time. They get no percent errors.
        s: How steeply the weight falls with distance from the front.
        k: The power of that distance.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equations.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
        constraints: Limits on any columns, such as `"lut <= 50000"`. A design that breaks one
            counts as failed.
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
    failures = as_failure_rules(failed, constraints)
    problem = problem_of_table(
        table, [actual], estimated, others, by, maximize, reverse, s, k, ties, nan_policy, failures
    )
    return fidelity_table(problem, _core.score(problem))


def compare_table(
    table: Table,
    *,
    actual: Hashable | list[Hashable],
    estimated: Names | Mapping[Hashable, Names],
    others: Names = (),
    by: Names = None,
    maximize: Maximize = (),
    reverse: Names = (),
    parameters: Names = (),
    metric: Metric = "wfm_tau",
    confidence: float = 0.95,
    to_adrs: float = DEFAULT_ADRS,
    to_recall: float = DEFAULT_RECALL,
    coverage: float = 0.9,
    min_fidelity: float | None = None,
    max_to_adrs: int | None = None,
    max_to_recall: int | None = None,
    baseline: Hashable = None,
    max_omitted: int | None = None,
    seed: int = 0,
    s: float = 1000,
    k: float = 1,
    ties: Ties = "adjusted",
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> ComparisonTable:
    """Compare estimation models, and say which one to trust.

    This does everything that `fidcore score` does. It scores each estimate as `score_table` would,
    with a confidence interval and a test against the leader. It also counts the simulations that
    each model needs to find the front, as `DesignSpace.search` does.

    Any of `min_fidelity`, `max_to_adrs`, `max_to_recall` and `baseline` sets a gate, which every
    model must pass in every group. The result's `passed` and `failures` tell the outcome.

    If the table holds a plan from `plan_table`, most actual values may be missing. The result is
    then a `PlannedComparison`, whose figures are those of the whole space.

    Args:
        table: A data frame, a record array or a mapping of columns, with a row for each design.
        actual: The name of the column with the true values of the scored objective, or a list of
            names if the models estimate several objectives at once.
        estimated: The names or globs of the columns with estimates of it. For several objectives,
            give a list or a mapping with the estimates of each. The first estimates of all
            objectives make the first model, and so on. An only estimate serves every model.
        others: The names of the other objectives, which are known without simulating.
        by: The names of the columns whose labels split the rows into design spaces.
        maximize: The names of the objectives that are better when higher.
        reverse: The names or globs of estimates that fall as `actual` rises, such as throughput
            for time.
        parameters: The names or globs of the design parameters. The result's `diagnosis` and its
            reports then say which of them each estimate gets backwards or ignores.
        metric: The metric of the ranking, the intervals, the verdict and the gate.
        confidence: The confidence level of the intervals and the tests.
        to_adrs: The ADRS to count the simulations to, so 0.01 means 1%.
        to_recall: The share of the front to count the simulations to. The verdict uses this count.
        coverage: The least chance that the shortlist in `summary` suffices for a new workload.
        min_fidelity: The least metric that passes the gate.
        max_to_adrs: The most simulations to the ADRS target that pass the gate.
        max_to_recall: The most simulations to the recall target that pass the gate.
        baseline: An estimate whose metric and `to_recall` the other models must match or beat. It
            is itself held only to `max_omitted`.
        max_omitted: The gate also fails an estimate that is missing on more rows than this. By
            default it allows none.
        seed: The seed of the random orders that the models are compared with.
        s: How steeply the weight falls with distance from the front.
        k: The power of that distance.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equations.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
            A value that looks like such a mark is refused unless you list it, or `"none"`.
        constraints: Limits on any columns, such as `"lut <= 50000"`. A design that breaks one
            counts as failed.
        nan_policy: `"raise"` refuses missing values. `"omit"` leaves their rows out, as the
            command does.

    Returns:
        The table of scores and standings, with `verdict()`, `notes`, `diagnosis` and `to_html()`.

    Raises:
        ValueError: If a name matches no column, a column holds something other than numbers, an
            objective is infinite or seems to mark a failure, or an option is invalid.

    Examples:
        >>> runs = {"time": [1, 2, 3, 4], "good": [2, 4, 6, 8], "poor": [9, 8, 7, 9]}
        >>> result = fidcore.compare_table(
        ...     runs, actual="time", estimated=["poor", "good"], min_fidelity=0.9
        ... )
        >>> [(row["estimate"], row["rank"], row["to_recall"]) for row in result.to_dicts()]
        [('poor', 2, 4), ('good', 1, 1)]
        >>> result.passed, [failure.columns for failure in result.failures]
        (False, [('poor',)])
    """
    metric, confidence = as_choice(metric, METRICS, "metric"), as_confidence(confidence)
    targets = as_adrs_target(to_adrs, option("to_adrs")), as_share(to_recall, option("to_recall"))
    coverage, seed = as_share(coverage, option("coverage")), as_seed(seed)
    if baseline is not None and not isinstance(actual, list) and not isinstance(estimated, Mapping):
        estimated = names if baseline in (names := as_names(estimated)) else [*names, baseline]
    failures, table = as_failure_rules(failed, constraints), ColumnFinder(table)
    if stored := StoredPlan.find(table):
        failures = failures._replace(rounds=stored.allocation.selected)
    problem = problem_of_table(
        table, actual, estimated, others, by, maximize, reverse, s, k, ties, nan_policy, failures
    )
    gate = as_gate(
        min_fidelity, max_omitted, max_to_adrs, max_to_recall, baseline_model(problem, baseline)
    )
    problem.actual.check_lengths(problem.others, problem.estimates)
    settings = parameters_of_table(table, parameters, problem, nan_policy)
    allocation = stored and stored.checked(problem)
    marks = check_sentinels(problem)
    shared: dict[str, Any] = {
        "actual": tuple(actual) if isinstance(actual, list) else actual,
        "metric": metric,
        "confidence": confidence,
        "adrs_target": targets[0],
        "recall_target": targets[1],
        "_coverage": coverage,
        "_seed": seed,
        "_parameters": settings and settings.copy(),
        "_marks": marks,
        "_gate": gate,
    }
    if allocation and unsimulated(problem).any():
        return compare_planned(problem, allocation, shared)
    found, standings = _core.standings(problem, metric, confidence, *targets, seed)
    standings["no_interval"] = [why and WHY_NO_INTERVAL[why] for why in standings["no_interval"]]
    return ComparisonTable(
        **vars(fidelity_table(problem, found)),
        **shared,
        standings=Standing._from_lists(standings),
        _problem=problem.copy(),
        _census=Census.of(problem),
    )
