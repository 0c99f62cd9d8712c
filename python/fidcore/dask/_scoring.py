"""`score_table` for a Dask DataFrame."""

from collections.abc import Hashable, Iterator
from functools import partial

import dask
import numpy as np

from fidcore import Fidelity, _core
from fidcore._fidelity.fidelity_table import FidelityTable, fidelity_table
from fidcore._fidelity.problem import Problem, problem_of_table
from fidcore._input.labels import combine, number_labels
from fidcore._input.options import as_whole
from fidcore._progress import as_progress, span, stage
from fidcore._types import Maximize, Names, NanPolicy, Progress, Ties
from fidcore.dask._cluster import check_cluster, computed, settled
from fidcore.dask._labels import Key
from fidcore.dask._large_spaces import score_large_spaces
from fidcore.dask._partitions import DaskFrame, Delayed, outline_of, summary, with_columns
from fidcore.dask._small_groups import Layout, Scored, as_scored, score_small_groups
from fidcore.dask._survey import Job, Survey

MAX_ROWS = 10**11
TASK_ROWS = 1_000_000
# About the share of the time that a survey takes.
_SURVEY = 0.1


def score_table(
    table: DaskFrame,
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
    task_rows: int = TASK_ROWS,
    progress: Progress = None,
) -> FidelityTable:
    """`fidcore.score_table`, exactly, however the rows are partitioned and grouped.

    A task takes about `task_rows` rows, which sets a worker's memory and not the answer. Larger
    groups are cut into slabs. `progress` is called with the share that is done.

    >>> import dask.dataframe as dd
    >>> runs = dd.from_dict({"time": [1, 2, 3, 4], "model": [2, 4, 8, 6]}, npartitions=2)
    >>> round(score_table(runs, actual="time", estimated="model").scores[0].fm_tau, 3)
    0.667
    """
    problem = problem_of_table(
        outline_of(table),
        actual,
        estimated,
        others,
        by,
        maximize,
        reverse,
        (s, k),
        ties,
        nan_policy,
    )
    empty = _core.score(problem)  # With no rows, it only checks the options.
    task_rows = as_whole(task_rows, 2, 10**8, "task_rows must be a whole number from 2 to 10**8")
    progress, objectives = as_progress(progress), [actual, *problem.others.names]
    job = Job(
        objectives,
        [*problem.estimates.names],
        [*problem.by],
        problem.descending,
        (s, k),
        ties,
        task_rows,
        {},
    )
    table = with_columns(table, [*objectives, *job.estimates, *job.by])
    check_cluster()

    survey = _survey(table, job, span(progress, 0, _SURVEY))
    layout = dask.delayed(partial(Layout.of, job))(survey)
    faults, longest, layout = dask.compute(survey.faults, survey.longest, layout)
    faults.refuse(nan_policy)
    if faults.rows > MAX_ROWS:
        raise ValueError(f"table has {faults.rows:,} rows, more than the limit of {MAX_ROWS:,}")
    if not faults.rows:
        return fidelity_table(problem, Fidelity._from_lists(empty), empty["caveat"])

    table = job.in_portions(table, longest)
    job, middle = job._replace(large=layout.large), 1 - (1 - _SURVEY) * layout.large_share
    found: list[tuple[list[Key], Scored]] = []
    if layout.shared:
        found = computed(score_small_groups(table, job, layout), span(progress, _SURVEY, middle))
    if job.large:
        found += _score_large(table, job, survey, span(progress, middle, 1))
    return _in_order(problem, found)


def _survey(table: DaskFrame, job: Job, progress: Progress) -> Delayed:
    return settled(summary(table, partial(Survey.of, job), Survey.merge), progress)


def _score_large(
    table: DaskFrame, job: Job, survey: Delayed, progress: Progress
) -> Iterator[tuple[list[Key], Scored]]:
    if job.by:
        # The first survey did not know which groups need landmarks.
        survey, progress = (
            _survey(table, job, span(progress, 0, _SURVEY)),
            span(progress, _SURVEY, 1),
        )
    sizes, count = survey.sizes().compute(), len(job.estimates)
    # One estimate at a time, so that neither memory nor disk grows with their number.
    totals = [
        computed(score_large_spaces(table, job, survey, at), stage(progress, at, count))
        for at in range(count)
    ]
    nothing, first = _core.add_partials([]), len(job.objectives)
    for space, key in enumerate(job.large):
        yield (
            [key],
            [
                as_scored(
                    _core.finish_partial(
                        sums.get(space, nothing), sizes[space], at in job.descending, job.ties
                    )
                )[0]
                for at, sums in enumerate(totals, first)
            ],
        )


def _in_order(problem: Problem, found: list[tuple[list[Key], Scored]]) -> FidelityTable:
    keys = [key for some, _ in found for key in some]
    scored = [each for _, some in found for each in some]
    if problem.by:
        groups = combine([number_labels(list(labels), "by") for labels in zip(*keys, strict=True)])
        problem, count = problem._replace(groups=groups), problem.estimates.width
        starts = np.argsort(groups.numbers) * count
        scored = [each for start in starts.tolist() for each in scored[start : start + count]]
    return fidelity_table(problem, [score for score, _ in scored], [why for _, why in scored])
