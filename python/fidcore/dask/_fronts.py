"""Pareto fronts of Dask DataFrames."""

import dask.dataframe as dd
import pandas as pd

from fidcore._fidelity.front_tables import problem_of_front
from fidcore._input.failures import FailureRules
from fidcore._input.options import as_choice
from fidcore._types import Constraints, Failed, Maximize, Names, NanPolicy
from fidcore.dask._cluster import check_cluster
from fidcore.dask._failures import as_cluster_rules, without_failures
from fidcore.dask._global_front import FrontJob, GlobalFront
from fidcore.dask._partitions import Frame, each_partition, meta_of, with_columns


def pareto_front(
    points: dd.DataFrame,
    *,
    maximize: Maximize = False,
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> dd.Series:
    """Find the designs of a Dask DataFrame that no other design dominates.

    This is `front_table` with every column as an objective. The result is lazy, so errors in the
    data are raised only when it is computed.

    Args:
        points: A Dask DataFrame with a row for each design and a column for each objective.
        maximize: Which objectives are better when higher: one bool for all, a bool for each, or
            their names. The others are minimised.
        failed: The numbers or words that mark a failed design, with `"blank"` for a missing value.
        constraints: Limits on columns, such as `"lut <= 50000"`. A design that breaks one counts as
            failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        A lazy Series of whether each row is on the front. An omitted row gets False.

    Raises:
        ValueError: If `points` is not a Dask DataFrame of numbers, an option is invalid, the front
            has over 10⁷ distinct points, or a machine of the cluster lacks this version of fidcore.

    Examples:
        >>> import dask.dataframe as dd
        >>> points = dd.from_dict({"time": [1, 5, 6], "area": [5, 1, 6]}, npartitions=2)
        >>> fidcore.dask.pareto_front(points).compute().tolist()
        [True, True, False]
    """
    names = list(meta_of(points, "points"))
    return front_table(
        points,
        objectives=names,
        maximize=maximize,
        failed=failed,
        constraints=constraints,
        nan_policy=nan_policy,
    )


def front_table(
    table: dd.DataFrame,
    *,
    objectives: Names,
    by: Names = None,
    maximize: Maximize = (),
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> dd.Series:
    """Find the Pareto front of each group of a Dask DataFrame's rows.

    One pass merges the partitions' local fronts into the global front, and a second marks the rows
    that are on it. The result is lazy, so errors in the data are raised only when it is computed.

    Args:
        table: A Dask DataFrame with a row for each design.
        objectives: The names of the columns that hold the objectives.
        by: The names of the columns whose labels split the rows into groups.
        maximize: The names of the objectives that are better when higher.
        failed: The numbers or words that mark a failed design, with `"blank"` for a missing value.
        constraints: Limits on columns, such as `"lut <= 50000"`. A design that breaks one counts as
            failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        A lazy Series of whether each row is on the front of its group, which can filter `table`.
        An omitted row gets False.

    Raises:
        ValueError: If `table` is not a Dask DataFrame, a name matches no column, or an objective
            holds something other than numbers. Also if the fronts together have over 10⁷ distinct
            points, or a machine of the cluster lacks this version of fidcore.

    Examples:
        >>> import dask.dataframe as dd
        >>> runs = {"app": list("aabb"), "time": [1, 2, 5, 6], "area": [1, 2, 6, 5]}
        >>> runs = dd.from_dict(runs, npartitions=2)
        >>> on_front = fidcore.dask.front_table(runs, objectives=["time", "area"], by="app")
        >>> runs[on_front].compute()["time"].tolist()
        [1, 5, 6]
    """
    failures = as_cluster_rules(failed, constraints)
    return flag_front(table, objectives, by, maximize, nan_policy, failures)


def flag_front(
    table: dd.DataFrame,
    objectives: Names,
    by: Names,
    maximize: Maximize,
    nan_policy: NanPolicy,
    failures: FailureRules,
) -> dd.Series:
    # The meta has no rows, so this only checks the arguments.
    problem = problem_of_front(meta_of(table), objectives, by, maximize, nan_policy, failures)
    objectives, by = [*problem.actual.names], [*problem.by]
    if failures.are_set:
        table = without_failures(table, failures, (objectives, (), by), nan_policy)
    job = FrontJob(
        objectives,
        by,
        problem.descending,
        as_choice(problem.nan_policy, ("raise", "omit"), "nan_policy"),
    )
    table = with_columns(table, [*objectives, *by])
    check_cluster()
    meta = _on_front(meta_of(table), 0, GlobalFront(job, []))
    return each_partition(table, _on_front, job.global_front(table), meta=meta)


def _on_front(partition: Frame, number: int, front: GlobalFront) -> pd.Series:
    # Rows are matched by value, not position, because Dask's optimiser may join or split the
    # partitions, or move this step ahead of a filter or a shuffle.
    return pd.Series(front.contains(partition, number), index=partition.index, name="on_front")
