"""Scores the groups that fit a task: each goes whole to one, which scores it in memory."""

import math
import operator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fidcore import Fidelity, _core
from fidcore._fidelity.problem import Problem
from fidcore._input.columns import find_columns
from fidcore.dask._labels import Key, groups_in, label_hashes, places_among, split
from fidcore.dask._partitions import DaskFrame, Delayed, Frame, summary
from fidcore.dask._shuffle import Parcel, received, send
from fidcore.dask._survey import Job, Survey

type Scored = list[tuple[Fidelity, str | None]]

# A group of over this share of a task's rows is not left to share a task by chance.
_SIZABLE = 1 / 8


class Layout(NamedTuple):
    """Which task each group goes to."""

    large: dict[Key, int]
    """Those that go to none, with the hashes of their labels."""
    sizable: NDArray[np.uint64]
    """The hashes of those that have a task each."""
    shared: int
    """How many more tasks the rest share."""
    large_share: float
    """About how much of the table is in large groups."""

    @classmethod
    def of(cls, job: Job, survey: Survey) -> Layout:
        rows, (sample, _, rate) = survey.faults.rows, survey.sample
        if rows <= job.task_rows or not job.by:
            none = np.zeros(0, np.uint64)
            return cls({(): 0}, none, 0, 1) if rows > job.task_rows else cls({}, none, 1, 0)
        numbers, keys = groups_in(sample, job.by)
        hashes = np.zeros(len(keys), np.uint64)
        hashes[numbers] = label_hashes(sample, job.by)
        tasks = np.bincount(numbers, minlength=len(keys)) / rate / job.task_rows
        large = {keys[at]: int(hashes[at]) for at in np.flatnonzero(tasks > 1).tolist()}
        sizable = np.unique(hashes[(tasks > _SIZABLE) & (tasks <= 1)])
        # Half full on average, as chance fills some more than others.
        shared = 1 + math.floor(2 * tasks[tasks <= _SIZABLE].sum())
        return cls(large, sizable, shared, float(tasks[tasks > 1].sum() / max(1, tasks.sum())))


def score_small_groups(table: DaskFrame, job: Job, layout: Layout) -> Delayed:
    """Gives a list of pairs: some groups' keys, and their figures."""
    tasks = len(layout.sizable) + layout.shared
    return summary(
        send(table, partial(_deal, job, layout), tasks), partial(_score, job), operator.add
    )


def _deal(job: Job, layout: Layout, part: Frame, _: int) -> list[Parcel]:
    hashes = label_hashes(part, job.by)
    own = pd.Index(layout.sizable).get_indexer(hashes)
    tasks = np.where(own < 0, (hashes % layout.shared).astype(np.intp), layout.shared + own)
    if layout.large:
        tasks[places_among(part, job.by, hashes, layout.large) >= 0] = -1
    return [Parcel(*each) for each in split(part, tasks)]


def _score(job: Job, part: Frame, _: int) -> list[tuple[list[Key], Scored]]:
    if not (pieces := received(part)):
        return []
    rows = pd.concat(pieces, ignore_index=True)
    del pieces
    groups = groups_in(rows, job.by) if job.by else None
    actual, others, estimates = (
        find_columns(rows, names, "table")
        for names in (job.objectives[:1], job.objectives[1:], job.estimates)
    )
    problem = Problem(
        actual, others, estimates, job.descending, job.falloff, job.ties, "omit", (), groups
    )
    return [(list(problem.group_labels), as_scored(_core.score(problem)))]


def as_scored(found: dict[str, list[Any]]) -> Scored:
    return list(zip(Fidelity._from_lists(found), found["caveat"], strict=True))
