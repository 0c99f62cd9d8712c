"""Finds the estimates that are in other units than their objective, so have no percent error."""

from collections.abc import Hashable

import numpy as np

from fidcore._fidelity.problem import Problem
from fidcore._input.columns import Columns
from fidcore._types import Floats

# An estimate whose size or spread is off by this factor is probably in other units.
_OTHER_UNITS = 5
_SAMPLED_ROWS = 10_000


def in_other_units(problem: Problem) -> dict[Hashable, float]:
    """Maps each such estimate to its median ratio to the actual values."""
    step, found = max(1, problem.actual.rows // _SAMPLED_ROWS), {}
    for at, name in enumerate(problem.estimates.names):
        actual = _every(step, problem.actual, at % problem.actual.width)
        estimated = _every(step, problem.estimates, at)
        with np.errstate(all="ignore"):
            is_usable = np.isfinite(ratios := estimated / actual)
            if problem.is_reversed(at) or not is_usable.any():
                continue
            ratio = float(np.median(ratios[is_usable]))
            stretch = _spread(estimated[is_usable]) / _spread(actual[is_usable])
        if ratio < 0 or _is_far_from_one(ratio) or _is_far_from_one(stretch):
            found[name] = ratio
    return found


def _every(step: int, columns: Columns, position: int) -> Floats:
    return Columns([columns.arrays[position][::step]], columns.argument).floats()


def _spread(values: Floats) -> np.float64:
    low, high = np.quantile(values, [0.25, 0.75])
    return np.float64(high - low)


def _is_far_from_one(ratio: float) -> bool:
    return 0 < ratio <= 1 / _OTHER_UNITS or _OTHER_UNITS <= ratio < np.inf
