"""The first pass over a table that is to be scored."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fidcore._types import Ties
from fidcore.dask._faults import Faults, complete, infinite, missing, missing_labels, numbers_of
from fidcore.dask._labels import Key, label_hashes, places_among, split
from fidcore.dask._landmarks import Landmarks, usable_rows
from fidcore.dask._partitions import DaskFrame, Frame

# With so many sampled rows to a task, the tasks' sizes vary by about 6%.
_SAMPLED_PER_TASK = 256
_MOST_SAMPLED = 1 << 19


class Job(NamedTuple):
    """What is to be scored, and how."""

    objectives: list[Hashable]
    estimates: list[Hashable]
    by: list[Hashable]
    descending: list[int]
    """The numbers of the maximised objectives and the reversed estimates, counting through both."""
    falloff: tuple[float, float]
    ties: Ties
    task_rows: int
    large: Mapping[Key, int]
    """The groups that no task can hold, with the hashes of their labels."""

    def in_portions(self, table: DaskFrame, longest: int) -> DaskFrame:
        """A shuffle makes several copies of what a task sends, so large partitions are split."""
        portions = -(-longest // (2 * self.task_rows))
        return (
            table.repartition(npartitions=portions * table.npartitions) if portions > 1 else table
        )

    def large_spaces(self, part: Frame) -> Iterator[tuple[int, Frame]]:
        """The number of each large group that has rows here, and those rows."""
        if not self.by:
            yield 0, part
        elif self.large:
            hashes = label_hashes(part, self.by)
            yield from split(part, places_among(part, self.by, hashes, self.large))


class Sample(NamedTuple):
    """The rows whose random draws, from 0 to 1, fell under `rate`."""

    rows: Frame
    draws: NDArray[np.float64]
    rate: float

    @classmethod
    def of(cls, part: Frame, seed: int, task_rows: int) -> Sample:
        rng, rate = np.random.default_rng(seed), min(1, _SAMPLED_PER_TASK / task_rows)
        rows = rng.choice(len(part), rng.binomial(len(part), rate), replace=False)
        return cls(part.take(rows), rng.random(len(rows)) * rate, rate)

    def merge(self, other: Sample) -> Sample:
        draws, rate = np.concatenate([self.draws, other.draws]), min(self.rate, other.rate)
        if len(draws) > _MOST_SAMPLED:
            rate = min(rate, np.partition(draws, _MOST_SAMPLED)[_MOST_SAMPLED])
        rows = [each.rows for each in (self, other) if len(each.rows)] or [self.rows]
        return Sample(pd.concat(rows, ignore_index=True)[draws < rate], draws[draws < rate], rate)


class Survey(NamedTuple):
    faults: Faults
    longest: int
    """The rows of the largest partition."""
    dtypes: list[np.dtype[Any]]
    """For each estimate, one that holds the values of every partition."""
    sample: Sample
    spaces: dict[int, tuple[int, Landmarks]]
    """The size and the landmarks of each large group."""

    @classmethod
    def of(cls, job: Job, part: Frame, number: int) -> Survey:
        objectives = numbers_of(part, number, job.objectives)
        estimates, gaps = numbers_of(part, number, job.estimates), missing(objectives)
        checks = [
            *missing_labels(part, job.by),
            *gaps,
            *infinite("infinite_objective", objectives, complete(gaps)),
            *missing(estimates),
        ]
        maximized, spaces = [at for at in job.descending if at < objectives.width], {}
        for space, rows in job.large_spaces(part):
            own = objectives if rows is part else numbers_of(rows, number, job.objectives)
            usable = usable_rows(own, complete(gaps if rows is part else missing(own)))
            spaces[space] = len(rows), Landmarks.of(usable, maximized)
        dtypes = [values.dtype for values in estimates.arrays]
        return cls(
            Faults.of(len(part), checks),
            len(part),
            dtypes,
            Sample.of(part, number, job.task_rows),
            spaces,
        )

    def sizes(self) -> dict[int, int]:
        return {space: size for space, (size, _) in self.spaces.items()}

    def merge(self, later: Survey) -> Survey:
        if not (self.faults.rows and later.faults.rows):
            return self if self.faults.rows else later
        spaces = dict(self.spaces)
        for space, (size, landmarks) in later.spaces.items():
            earlier_size, earlier = spaces.get(space, (0, landmarks._replace(columns=[])))
            spaces[space] = earlier_size + size, earlier.merge(landmarks)
        return Survey(
            self.faults.merge(later.faults),
            max(self.longest, later.longest),
            list(map(np.result_type, self.dtypes, later.dtypes, strict=True)),
            self.sample.merge(later.sample),
            spaces,
        )
