"""Counts what a table lacks: failed designs, designs that were not simulated, and blank cells."""

from collections import Counter
from collections.abc import Hashable
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._fidelity.problem import Problem
from fidcore._input.failures import FAILED
from fidcore._types import GroupKey


class Census(NamedTuple):
    """The counts of several partitions of a table add up to those of the whole."""

    failed: Counter[GroupKey]
    unsimulated: Counter[GroupKey]
    """The designs that have an estimate and did not fail, but lack an actual value."""
    blanks: Counter[Hashable]
    """For each column, the rows that lack it and did not fail."""

    @classmethod
    def empty(cls) -> Census:
        return cls(Counter(), Counter(), Counter())

    @classmethod
    def of(cls, problem: Problem) -> Census:
        rows, blanks = problem.actual.rows, Counter[Hashable]()
        failed = np.zeros(rows, bool) if problem.outcomes is None else problem.outcomes == FAILED
        lacks_actual, has_estimate = np.zeros(rows, bool), np.zeros(rows, bool)
        for columns in (problem.actual, problem.others, problem.constrained, problem.estimates):
            for at, name in enumerate(columns.names):
                blanks[name] = int(np.count_nonzero(missing := columns.missing(at) & ~failed))
                if columns is problem.estimates:
                    has_estimate |= ~missing
                else:
                    lacks_actual |= missing
        unsimulated = _by_group(problem, lacks_actual & has_estimate)
        return cls(_by_group(problem, failed), unsimulated, +blanks)

    def merge(self, other: Census) -> Census:
        return Census(*map(add, self, other, strict=True))


def _by_group(problem: Problem, flags: NDArray[np.bool_]) -> Counter[GroupKey]:
    if not problem.groups:
        return +Counter({(): int(np.count_nonzero(flags))})
    numbers, counts = np.unique(problem.groups.numbers[flags], return_counts=True)
    labels = map(problem.groups.labels.__getitem__, numbers.tolist())
    return Counter(dict(zip(labels, counts.tolist(), strict=True)))
