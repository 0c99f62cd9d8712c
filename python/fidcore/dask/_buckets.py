"""Range-partitions large design spaces into buckets, and assigns each bucket to a task."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fidcore import _core
from fidcore._input.columns import Columns
from fidcore.dask._faults import missing, numeric_columns, passing
from fidcore.dask._first_pass import LargeSpaces, RowSample, ScoringJob
from fidcore.dask._partitions import Frame
from fidcore.dask._reference_points import usable_rows

# A contingency table has up to the square of this many cells. Past it, the buckets grow instead.
_MAX_BUCKETS = 2048
# Each shuffle stage is named after the column that it partitions by.
_STAGES = "actual", "estimate", "weight"


class SpaceRows(NamedTuple):
    """Some rows of one space, in the form that the core takes."""

    objectives: Columns
    """The rows' objectives, followed by the space's reference points."""
    estimate: Columns
    descending: list[int]
    falloff: tuple[float, float]


class RowConverter:
    """Makes the `SpaceRows` of one estimate, with the same dtypes in every partition."""

    def __init__(
        self, job: ScoringJob, estimate: int, dtypes: list[np.dtype[Any]], spaces: LargeSpaces
    ) -> None:
        self.job, self._name, self._dtype = job, job.estimates[estimate], dtypes[estimate]
        self.references = spaces.references
        self._descending = job.maximized + [len(job.objectives)] * job.is_reversed(estimate)

    def by_space(self, partition: Frame, number: int) -> Iterator[tuple[int, SpaceRows]]:
        for space, rows in self.job.large_spaces(partition):
            if len(rows) and space in self.references:
                yield space, self.convert(space, rows, number)

    def convert(self, space: int, rows: Frame, number: int) -> SpaceRows:
        objectives = numeric_columns(rows, number, self.job.objectives)
        usable, references = passing(missing(objectives)), self.references[space]
        (values,) = numeric_columns(rows, number, [self._name]).arrays
        values = values.astype(self._dtype, copy=False)
        estimate = Columns([values if usable.all() else values[usable]], "estimated")
        pairs = zip(usable_rows(objectives, usable), references.columns, strict=True)
        own = [values.astype(each.dtype, copy=False) for values, each in pairs]
        objectives = Columns(references.appended_to(own), "objectives")
        return SpaceRows(objectives, estimate, self._descending, self.job.falloff)


class BucketRouter:
    """Chooses each space's splitters from a sample, and gives each bucket a task in its stage.

    A bucket with only one value may be of any size, but in the first two stages its rows need not
    be together. Each sender passes such rows to an overflow task of its own instead.
    """

    def __init__(self, converter: RowConverter, sample: RowSample, partitions: int) -> None:
        task_rows = round(converter.job.task_rows * sample.rate)
        quota = max(task_rows, len(sample.rows) // _MAX_BUCKETS, 1)
        sampled = dict(converter.by_space(sample.rows, 0))
        self.partitioners = {
            space: _core.choose_splitters(
                sampled.get(space) or converter.convert(space, sample.rows[:0], 0), quota
            )
            for space in sorted(converter.references)
        }
        self.first_task: dict[tuple[int, str], int] = {}
        self.task_counts: dict[str, int] = {}
        self._bucket_counts: Counter[str] = Counter()
        senders = partitions
        for stage in _STAGES:
            for space, partitioner in self.partitioners.items():
                self.first_task[space, stage] = self._bucket_counts[stage]
                self._bucket_counts[stage] += len(partitioner[stage]["is_one_value"])
            overflows = any(self._overflows(space, stage) for space in self.partitioners)
            senders = self.task_counts[stage] = self._bucket_counts[stage] + senders * overflows

    def task_of(self, space: int, stage: str, bucket: int, sender: int) -> int:
        if stage != "weight" and self.partitioners[space][stage]["is_one_value"][bucket]:
            return self._bucket_counts[stage] + sender
        return self.first_task[space, stage] + bucket

    def tasks_of(self, space: int, stage: str) -> list[int]:
        """Returns every task of the stage that may receive rows of this space."""
        first = self.first_task[space, stage]
        own = range(first, first + len(self.partitioners[space][stage]["is_one_value"]))
        overflow = range(self._bucket_counts[stage], self.task_counts[stage])
        return [*own, *(overflow if self._overflows(space, stage) else ())]

    def _overflows(self, space: int, stage: str) -> bool:
        return stage != "weight" and any(self.partitioners[space][stage]["is_one_value"])
