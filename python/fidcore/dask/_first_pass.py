"""The first pass of `score_table`, which checks the values and samples the rows."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fidcore._input.columns import Columns
from fidcore._types import GroupKey, Ties
from fidcore.dask._faults import Faults, infinite, missing, missing_labels, numeric_columns, passing
from fidcore.dask._labels import group_positions, label_hashes, split
from fidcore.dask._partitions import Frame, merge_dicts
from fidcore.dask._reference_points import ReferencePoints, usable_rows

# With this many sampled rows for each task, the tasks' sizes vary by about 6%.
_SAMPLED_PER_TASK = 256
_MAX_SAMPLED = 1 << 19


class ScoringJob(NamedTuple):
    """A `Problem` with column names in place of the columns, which can be sent to every task."""

    objectives: list[Hashable]
    estimates: list[Hashable]
    by: list[Hashable]
    descending: list[int]
    falloff: tuple[float, float]
    ties: Ties
    task_rows: int
    large: Mapping[GroupKey, int]
    """The label hash of each group that is too large for one task. A large space's number is its
    position here."""

    @property
    def maximized(self) -> list[int]:
        return [at for at in self.descending if at < len(self.objectives)]

    def is_reversed(self, estimate: int) -> bool:
        return len(self.objectives) + estimate in self.descending

    def large_spaces(self, partition: Frame) -> Iterator[tuple[int, Frame]]:
        """Yields the number of each large space, with its rows in this partition."""
        if self.by:
            hashes = label_hashes(partition, self.by)
            yield from split(partition, group_positions(partition, self.by, hashes, self.large))
        else:
            yield 0, partition


class RowSample(NamedTuple):
    """A Bernoulli sample: the rows whose uniform random draws fell below `rate`."""

    rows: Frame
    draws: NDArray[np.float64]
    rate: float

    @classmethod
    def of(cls, partition: Frame, seed: int, task_rows: int) -> RowSample:
        rng, rate = np.random.default_rng(seed), min(1, _SAMPLED_PER_TASK / task_rows)
        rows = rng.choice(len(partition), rng.binomial(len(partition), rate), replace=False)
        return cls(partition.take(rows), rng.random(len(rows)) * rate, rate)

    def merge(self, other: RowSample) -> RowSample:
        draws, rate = np.concatenate([self.draws, other.draws]), min(self.rate, other.rate)
        if len(draws) > _MAX_SAMPLED:
            rate = min(rate, np.partition(draws, _MAX_SAMPLED)[_MAX_SAMPLED])
        rows = [each.rows for each in (self, other) if len(each.rows)] or [self.rows]
        is_kept = draws < rate
        return RowSample(pd.concat(rows, ignore_index=True)[is_kept], draws[is_kept], rate)


class LargeSpaces(NamedTuple):
    """The number of rows and the reference points of each large space."""

    sizes: Counter[int]
    references: dict[int, ReferencePoints]
    """A space is left out if none of its rows has every objective."""

    @classmethod
    def of(cls, job: ScoringJob, partition: Frame, number: int) -> LargeSpaces:
        spaces = cls(Counter(), {})
        for space, rows in job.large_spaces(partition):
            objectives = numeric_columns(rows, number, job.objectives)
            spaces.add(space, objectives, passing(missing(objectives)), job.maximized)
        return spaces

    def add(
        self, space: int, objectives: Columns, usable: NDArray[np.bool_], maximized: list[int]
    ) -> None:
        self.sizes[space] = len(usable)
        if usable.any():
            self.references[space] = ReferencePoints.of(usable_rows(objectives, usable), maximized)

    def merge(self, later: LargeSpaces) -> LargeSpaces:
        references = merge_dicts(self.references, later.references, ReferencePoints.merge)
        return LargeSpaces(self.sizes + later.sizes, references)


class FirstPass(NamedTuple):
    faults: Faults
    max_partition_rows: int
    dtypes: list[np.dtype[Any]]
    """For each estimate, a dtype that holds its values in every partition."""
    sample: RowSample
    spaces: LargeSpaces
    """The whole table as one space. With `by` this is empty, as no group is known to be large."""

    @classmethod
    def of(cls, job: ScoringJob, partition: Frame, number: int) -> FirstPass:
        objectives = numeric_columns(partition, number, job.objectives)
        estimates = numeric_columns(partition, number, job.estimates)
        missing_objectives = missing(objectives)
        usable, spaces = passing(missing_objectives), LargeSpaces(Counter(), {})
        checks = [
            *missing_labels(partition, job.by),
            *missing_objectives,
            *infinite("infinite_objective", objectives, usable),
            *missing(estimates),
        ]
        if not job.by:
            spaces.add(0, objectives, usable, job.maximized)
        dtypes = [values.dtype for values in estimates.arrays]
        sample = RowSample.of(partition, number, job.task_rows)
        return cls(Faults.of(len(partition), checks), len(partition), dtypes, sample, spaces)

    def merge(self, later: FirstPass) -> FirstPass:
        # The dtypes of an empty partition are arbitrary, so they must not affect the others.
        if not (self.faults.rows and later.faults.rows):
            return self if self.faults.rows else later
        return FirstPass(
            self.faults.merge(later.faults),
            max(self.max_partition_rows, later.max_partition_rows),
            list(map(np.result_type, self.dtypes, later.dtypes, strict=True)),
            self.sample.merge(later.sample),
            self.spaces.merge(later.spaces),
        )
