"""Takes the failed designs out of a table on the cluster, and counts what the table lacks."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fidcore._fidelity.census import Census
from fidcore._fidelity.problem import Problem
from fidcore._input.columns import find_columns
from fidcore._input.failures import WORKING, FailureRules, as_failure_rules, blanked
from fidcore._input.frames import ColumnFinder
from fidcore._types import Constraints, Failed, NanPolicy, Progress
from fidcore.dask._cluster import computed
from fidcore.dask._faults import Faults, missing_labels
from fidcore.dask._partitions import (
    DaskFrame,
    Frame,
    each_partition,
    map_reduce,
    meta_of,
    with_columns,
)


def as_cluster_rules(failed: Failed, constraints: Constraints) -> FailureRules:
    if (failures := as_failure_rules(failed, constraints)).mask is not None:
        raise ValueError(
            "on a cluster, failed must be numbers or words; "
            "put a mask in a column, and pass a constraint such as 'crashed == 0'"
        )
    return failures


def without_failures(
    table: DaskFrame,
    failures: FailureRules,
    columns: tuple[Sequence[Hashable], Sequence[Hashable], Sequence[Hashable]],
    nan_policy: NanPolicy,
) -> DaskFrame:
    """Blanks an objective of each failed design, so that it is omitted from then on.

    `columns` names the objectives, the estimates and the labels. This checks `nan_policy`.
    """
    table = with_columns(
        table, [*(name for names in columns for name in names), *failures.constrained]
    )
    task = partial(_blank_failures, failures, columns, nan_policy)
    return each_partition(table, task, meta=task(meta_of(table), 0))


def census_of(
    table: DaskFrame, problem_of: Callable[[Frame], Problem], progress: Progress
) -> Census:
    counted = map_reduce(table, partial(_count, problem_of), Census.merge)
    census: Census = computed(counted, progress)
    return census


def _count(problem_of: Callable[[Frame], Problem], partition: Frame, _: int) -> Census:
    return Census.of(problem_of(partition))


def _blank_failures(
    failures: FailureRules,
    columns: tuple[Sequence[Hashable], Sequence[Hashable], Sequence[Hashable]],
    nan_policy: NanPolicy,
    partition: Frame,
    number: int,
) -> Frame:
    finder, (*numeric, by) = ColumnFinder(partition), columns
    try:
        points, estimates = (
            find_columns(finder, each, "table", failures.words) for each in numeric
        )
        (points,), outcomes = failures.sift([points], failures.constrained_in(finder), nan_policy)
        estimates = failures.unmarked(estimates, outcomes, nan_policy)
        if error := Faults.of(len(partition), missing_labels(partition, by)).first_error(
            nan_policy
        ):
            raise error
    except ValueError as error:
        raise ValueError(f"in partition {number}, {error}") from None
    arrays = dict(
        zip([*estimates.names, *points.names], [*estimates.arrays, *points.arrays], strict=True)
    )
    arrays[points.names[0]] = blanked(points.arrays[0], outcomes != WORKING)
    sifted = partition.copy(deep=False)
    for name, values in arrays.items():
        sifted[name] = _for_pandas(values)
    return sifted


def _for_pandas(values: NDArray[Any]) -> Any:
    if values.dtype.kind == "f":
        return values
    return pd.arrays.IntegerArray(np.asarray(values), np.ma.getmaskarray(values))
