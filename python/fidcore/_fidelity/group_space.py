"""Rebuilds one group of a table as a `DesignSpace`, for searches and plots."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore._fidelity.problem import Problem
from fidcore._fidelity.search import Search
from fidcore._fidelity.space import DesignSpace
from fidcore._input.failures import FAILED, UNKNOWN, blanked


class GroupSpace:
    def __init__(self, problem: Problem, group: int, seed: int) -> None:
        self._problem, self._seed = problem, seed
        self._rows = np.flatnonzero(problem.groups.numbers == group) if problem.groups else ...
        arrays = [each[self._rows] for each in (*problem.actual.arrays, *problem.others.arrays)]
        failed = None
        if problem.outcomes is not None:
            outcomes = problem.outcomes[self._rows]
            arrays[0], failed = blanked(arrays[0], outcomes == UNKNOWN), outcomes == FAILED
        points, (s, k) = dict(zip(problem.objectives, arrays, strict=True)), problem.falloff
        maximize = [name in problem.maximized for name in points]
        self.space = DesignSpace(
            points, maximize=maximize, s=s, k=k, failed=failed, nan_policy="omit"
        )

    def estimate(self, position: int) -> NDArray[Any]:
        """Returns an estimate that rises with its objective."""
        values: NDArray[Any] = self._problem.estimates.arrays[position][self._rows]
        if not self._problem.is_reversed(position):
            return values
        # For integers, `~` reverses the order without overflow.
        return -values if values.dtype.kind == "f" else ~values

    def model(self, number: int) -> dict[Hashable, NDArray[Any]]:
        objectives = self._problem.actual.names
        return {
            name: self.estimate(at) for at, name in enumerate(objectives, number * len(objectives))
        }

    def search(self, model: int) -> Search:
        return self.space.search(self.model(model), seed=self._seed)

    def no_model(self) -> Search:
        """Shuffles estimates that are all different, so that one level serves every model."""
        ranks = dict.fromkeys(self._problem.actual.names, np.arange(len(self.space)))
        return self.space.search(ranks, seed=self._seed).no_model
