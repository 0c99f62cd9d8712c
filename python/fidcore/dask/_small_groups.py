"""Scores the groups that fit in one task, by shuffling all rows of each group to the same task."""

import math
import operator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.delayed import Delayed
from numpy.typing import NDArray

from fidcore import _core
from fidcore._fidelity.problem import Problem
from fidcore._input.columns import find_columns
from fidcore._types import GroupKey
from fidcore.dask._first_pass import FirstPass, ScoringJob
from fidcore.dask._labels import group_positions, groups_in, label_hashes, split
from fidcore.dask._partitions import DaskFrame, Frame, map_reduce, merge_dicts
from fidcore.dask._shuffle import Message, received, shuffle

# A group with more than this share of a task's rows gets its own task. Smaller ones are hashed.
_DEDICATED_SHARE = 1 / 8


class GroupScores(NamedTuple):
    keys: list[GroupKey]
    fields: dict[str, list[Any]]
    """The core's record of scores. Each list has an item for each group and estimate."""

    def merge(self, later: GroupScores) -> GroupScores:
        fields = merge_dicts(self.fields, later.fields, operator.add)
        return GroupScores(self.keys + later.keys, fields)


class GroupRouting(NamedTuple):
    """Assigns groups to tasks, by their sizes in the sample."""

    large: dict[GroupKey, int]
    """The label hash of each group that is too large for one task."""
    dedicated: NDArray[np.uint64]
    """The label hashes of the groups that get a task each."""
    shared_tasks: int
    """The number of tasks over which the remaining groups are hashed."""
    large_share: float
    """The approximate share of the table's rows that are in large groups."""

    @classmethod
    def of(cls, job: ScoringJob, first_pass: FirstPass) -> GroupRouting:
        sample, no_hashes = first_pass.sample, np.zeros(0, np.uint64)
        if first_pass.faults.rows <= job.task_rows:
            return cls({}, no_hashes, shared_tasks=1, large_share=0)
        if not job.by:
            return cls({(): 0}, no_hashes, shared_tasks=0, large_share=1)
        numbers, keys = groups_in(sample.rows, job.by)
        hashes = np.zeros(len(keys), np.uint64)
        hashes[numbers] = label_hashes(sample.rows, job.by)
        tasks = np.bincount(numbers, minlength=len(keys)) / sample.rate / job.task_rows
        large = {keys[at]: int(hashes[at]) for at in np.flatnonzero(tasks > 1).tolist()}
        dedicated = np.unique(hashes[(tasks > _DEDICATED_SHARE) & (tasks <= 1)])
        # The shared tasks are half full on average, because hashing fills them unevenly.
        shared = 1 + math.floor(2 * tasks[tasks <= _DEDICATED_SHARE].sum())
        return cls(large, dedicated, shared, float(tasks[tasks > 1].sum() / max(1, tasks.sum())))


def score_small_groups(table: DaskFrame, job: ScoringJob, routing: GroupRouting) -> Delayed:
    """Returns the `GroupScores` of all groups but the large ones."""
    tasks = len(routing.dedicated) + routing.shared_tasks
    table = shuffle(table, partial(_route, job, routing), tasks)
    return map_reduce(table, partial(_score, job), GroupScores.merge)


def _route(job: ScoringJob, routing: GroupRouting, partition: Frame, _: int) -> list[Message]:
    hashes, shared = label_hashes(partition, job.by), routing.shared_tasks
    own = pd.Index(routing.dedicated).get_indexer(hashes)
    tasks = np.where(own < 0, (hashes % shared).astype(np.intp), shared + own)
    if routing.large:
        tasks[group_positions(partition, job.by, hashes, routing.large) >= 0] = -1
    return [Message(*each) for each in split(partition, tasks)]


def _score(job: ScoringJob, partition: Frame, _: int) -> GroupScores:
    if not (frames := received(partition)):
        return GroupScores([], {})
    rows = pd.concat(frames, ignore_index=True)
    del frames
    groups = groups_in(rows, job.by) if job.by else None
    actual, others, estimates = (
        find_columns(rows, names, "table")
        for names in (job.objectives[:1], job.objectives[1:], job.estimates)
    )
    problem = Problem(
        actual, others, estimates, job.descending, job.falloff, job.ties, "omit", (), groups
    )
    return GroupScores(list(problem.group_labels), _core.score(problem))
