"""What a model keeps of its held-out errors, so as to give prediction intervals."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fidcore import _core
from fidcore._display.preview import Summary
from fidcore._display.records import ArrayRecord
from fidcore._display.words import percent

CONFIDENCE = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Summary, ArrayRecord):
    """The sizes of a model's errors on held-out workloads."""

    levels: tuple[float, ...]
    """Shares of the rows, rising to 1."""
    quantiles: tuple[float, ...]
    """The size of error that each of those shares stayed within."""
    is_relative: bool
    """Whether the sizes are shares of the prediction, rather than in the target's units."""
    workloads: float
    """The effective number of workloads, which is lower if their sizes differ."""

    def _half_width(self, confidence: float) -> float:
        """Returns half an interval's width, in the units of `quantiles`."""
        return _half_width(self.levels, self.quantiles, self.workloads, confidence)

    def _reach(self, confidence: float = CONFIDENCE) -> str:
        """Writes half an interval's width."""
        half = self._half_width(confidence)
        return f"±{percent(100 * half)}" if self.is_relative else f"±{half:.3g}"


# Student's quantile takes longer than the intervals of a hundred rows.
@lru_cache
def _half_width(
    levels: tuple[float, ...], quantiles: tuple[float, ...], workloads: float, confidence: float
) -> float:
    quantile = float(np.interp(confidence, (0, *levels), (0, *quantiles)))
    return quantile * _core.widening(confidence, workloads)


def calibration_of(found: _core._Calibration) -> Calibration | None:
    """Returns None if the errors overflowed."""
    if not math.isfinite(found["quantiles"][-1]):
        return None
    levels, quantiles = tuple(found["levels"]), tuple(found["quantiles"])
    return Calibration(levels, quantiles, found["is_relative"], found["workloads"])
