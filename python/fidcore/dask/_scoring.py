"""`score_table` for a Dask DataFrame."""

import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from itertools import chain

import dask
import dask.dataframe as dd
import numpy as np
from dask.delayed import Delayed

from fidcore import _core
from fidcore._fidelity.census import Census
from fidcore._fidelity.fidelity_table import FidelityTable, fidelity_table
from fidcore._fidelity.problem import Problem, problem_of_table
from fidcore._input.errors import check_limit
from fidcore._input.labels import combine, number_labels
from fidcore._input.options import as_whole
from fidcore._progress import as_progress, span, stage
from fidcore._types import Constraints, Failed, Maximize, Names, NanPolicy, Progress, Ties
from fidcore.dask._cluster import check_cluster, computed, persisted
from fidcore.dask._failures import as_cluster_rules, census_of, without_failures
from fidcore.dask._first_pass import FirstPass, LargeSpaces, ScoringJob
from fidcore.dask._large_spaces import sum_large_spaces
from fidcore.dask._partitions import map_reduce, meta_of, with_columns
from fidcore.dask._small_groups import GroupRouting, GroupScores, score_small_groups

MAX_ROWS = 10**11
TASK_ROWS = 1_000_000
# A pass without a shuffle takes about this share of the time.
_PASS_SHARE = 0.1


def score_table(
    table: dd.DataFrame,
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
    task_rows: int = TASK_ROWS,
    progress: Progress = None,
) -> FidelityTable:
    """Score each estimate in each group of a Dask DataFrame's rows.

    The scores match those of `fidcore.score_table` up to rounding, however the rows are
    partitioned. A group that fits in one task is scored there. A larger group is range-partitioned
    over many tasks, which takes three shuffles for each estimate. The table is read several times,
    and must hold the same rows each time.

    Args:
        table: A Dask DataFrame with a row for each design.
        actual: The name of the column with the true values of the scored objective.
        estimated: The names or globs of the columns with estimates of it.
        others: The names of the other objectives, which shape the front.
        by: The names of the columns whose labels split the rows into groups.
        maximize: The names of the objectives that are better when higher.
        reverse: The names of estimates that fall as `actual` rises, such as throughput for time.
            They get no percent errors.
        s: How steeply the weight falls with distance from the front.
        k: The power of that distance.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equations.
        failed: The numbers or words that mark a failed design, with `"blank"` for a missing value.
        constraints: Limits on columns, such as `"lut <= 50000"`. A design that breaks one counts as
            failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out. Rows that
            lack only a label then form a last group, None.
        task_rows: About how many rows one task takes. A task needs about 250 bytes for each.
        progress: A function that is called with the share that is done, from 0 to 1.

    Returns:
        A table in memory, with a row for each group and estimate.

    Raises:
        ValueError: If `table` is not a Dask DataFrame, a name matches no column, a column holds
            something other than numbers, an objective is infinite, or an option is invalid. Also
            if the table has over 10¹¹ rows, a front that the tasks must share has over 10⁷
            distinct points, or a machine of the cluster lacks this version of fidcore.

    Examples:
        >>> import dask.dataframe as dd
        >>> runs = dd.from_dict({"time": [1, 2, 3, 4], "model": [2, 4, 8, 6]}, npartitions=2)
        >>> result = fidcore.dask.score_table(runs, actual="time", estimated="model")
        >>> round(result.scores[0].fm_tau, 3)
        0.667
    """
    problem_of = partial(
        problem_of_table,
        actual=[actual],
        estimated=estimated,
        others=others,
        by=by,
        maximize=maximize,
        reverse=reverse,
        s=s,
        k=k,
        ties=ties,
        failures=as_cluster_rules(failed, constraints),
    )
    return score_and_count(table, problem_of, nan_policy, task_rows, as_progress(progress))[0]


def score_and_count(
    table: dd.DataFrame,
    problem_of: Callable[..., Problem],
    nan_policy: NanPolicy,
    task_rows: int,
    progress: Progress,
    always_count: bool = False,
) -> tuple[FidelityTable, Census]:
    """Counting takes a pass of its own, so the census is empty unless it is needed."""
    problem = problem_of(meta_of(table), nan_policy=nan_policy)
    _core.score(problem)  # The problem has no rows, so this only checks the options.
    task_rows = as_whole(task_rows, 2, 10**8, "task_rows must be a whole number from 2 to 10**8")
    columns, failures = (problem.objectives, problem.estimates.names, problem.by), problem.failures
    table = with_columns(table, [*chain(*columns), *failures.constrained])
    check_cluster()
    census = Census.empty()
    if failures.are_set or always_count:
        counting = span(progress, 0, _PASS_SHARE)
        census = census_of(table, partial(problem_of, nan_policy="omit"), counting)
        progress = span(progress, _PASS_SHARE, 1)
    if failures.are_set:
        table = with_columns(
            without_failures(table, failures, columns, nan_policy), chain(*columns)
        )
    found = _score(table, problem, task_rows, progress)
    # The failed designs were scored as omitted ones.
    failed = ((score, census.failed[group]) for group, _, score in found)
    scores = [
        replace(each, omitted=each.omitted - n, failed=n) if n else each for each, n in failed
    ]
    return replace(found, scores=(*scores,)), census


def _score(
    table: dd.DataFrame, problem: Problem, task_rows: int, progress: Progress
) -> FidelityTable:
    names = problem.objectives, [*problem.estimates.names], [*problem.by]
    job = ScoringJob(*names, problem.descending, problem.falloff, problem.ties, task_rows, {})
    first_pass = map_reduce(table, partial(FirstPass.of, job), FirstPass.merge)
    first_pass = persisted(first_pass, span(progress, 0, _PASS_SHARE))
    routing = dask.delayed(partial(GroupRouting.of, job))(first_pass)
    faults, longest, routing = dask.compute(
        first_pass.faults, first_pass.max_partition_rows, routing
    )
    if error := faults.first_error(problem.nan_policy):
        raise error
    check_limit("table", faults.rows, "rows", MAX_ROWS)
    if not faults.rows:
        return fidelity_table(problem, _core.score(problem))

    # A shuffle makes several copies of what a task sends, so split partitions that are too large.
    if (factor := math.ceil(longest / (2 * task_rows))) > 1:
        table = table.repartition(npartitions=factor * table.npartitions)
    job, middle = job._replace(large=routing.large), 1 - (1 - _PASS_SHARE) * routing.large_share
    found = GroupScores([], {})
    if routing.shared_tasks:
        scores = score_small_groups(table, job, routing)
        found = computed(scores, span(progress, _PASS_SHARE, middle))
    if job.large:
        found = found.merge(_score_large_spaces(table, job, first_pass, span(progress, middle, 1)))
    return _sorted_table(problem, found)


def _score_large_spaces(
    table: dd.DataFrame, job: ScoringJob, first_pass: Delayed, progress: Progress
) -> GroupScores:
    spaces, count = first_pass.spaces, len(job.estimates)
    if job.by:
        # The first pass could not know which groups are large and need reference points.
        spaces = map_reduce(table, partial(LargeSpaces.of, job), LargeSpaces.merge)
        spaces = persisted(spaces, span(progress, 0, _PASS_SHARE))
        progress = span(progress, _PASS_SHARE, 1)
    sizes, zero = spaces.sizes.compute(), _core.add_sums([])
    # The estimates take turns, so that neither memory nor disk use grows with their number.
    totals = [
        computed(sum_large_spaces(table, job, first_pass, spaces, at), stage(progress, at, count))
        for at in range(count)
    ]
    scores = [
        _core.finish_sums(sums.get(space, zero), sizes[space], job.is_reversed(at), job.ties)
        for space in range(len(job.large))
        for at, sums in enumerate(totals)
    ]
    fields = {name: [each[name][0] for each in scores] for name in scores[0]}
    return GroupScores([*job.large], fields)


def _sorted_table(problem: Problem, found: GroupScores) -> FidelityTable:
    """Puts the groups, which arrive in the order of their tasks, in the order of their labels."""
    fields = found.fields
    if problem.by:
        columns = zip(*found.keys, strict=True)
        groups = combine([number_labels(list(each), "by") for each in columns])
        problem = problem._replace(groups=groups)
        order = np.argsort(groups.numbers.repeat(problem.estimates.width), kind="stable").tolist()
        fields = {name: [values[at] for at in order] for name, values in fields.items()}
    return fidelity_table(problem, fields)
