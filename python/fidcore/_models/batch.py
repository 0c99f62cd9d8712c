"""Rows that one model has predicted, and what else follows from them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._input.columns import Columns

if TYPE_CHECKING:
    from fidcore._models.model import LinearModel

NEGATIVE = "negative prediction"


class Batch(NamedTuple):
    model: LinearModel
    features: Columns
    predicted: NDArray[np.float64]
    outside: NDArray[np.uint32] | None
    """The positions in this batch of the rows that are out of range, if there are any."""
    rows: NDArray[np.intp] | None = None
    """The rows of the table that the batch holds, or None if it holds all."""

    def in_range(self) -> NDArray[np.bool_]:
        inside = ~np.isnan(self.predicted)
        if self.outside is not None:
            inside[self.outside] = False
        return inside

    def causes(self, limit: int | None = None) -> NDArray[np.intp]:
        """For each row that is `outside`, finds the feature that is the furthest out, in widths of
        its bounds. If only the prediction's sign is wrong, this is the number of features."""
        rows = np.zeros(0, np.intp) if self.outside is None else self.outside[:limit]
        furthest, causes = np.zeros(len(rows)), np.full(len(rows), self.features.width)
        with np.errstate(all="ignore"):
            for at, (low, high) in enumerate(self.model._bounds or ()):
                values = np.asarray(self.features.arrays[at][rows], np.float64)
                distances = np.maximum(low - values, values - high) / (high - low)
                np.putmask(causes, distances > furthest, at)
                furthest = np.fmax(furthest, distances)
        return causes

    def cause_names(self) -> list[str]:
        return [*map(str, self.model._names), NEGATIVE]

    def interval(self, confidence: float) -> NDArray[np.float64]:
        """Returns the lower ends in one row, and the upper ends in another."""
        model, predicted = self.model, self.predicted
        assert model.calibration
        assert model.target_range
        assert model.ranges is not None
        half_width, least = model.calibration._half_width(confidence), model.target_range[0]
        # Nothing is known of a slope beyond its feature's range, so that part may be all error.
        reach = model._prepared.extrapolated(self.features, model.ranges.tolist())
        with np.errstate(all="ignore"):
            is_relative = model.calibration.is_relative
            reach += half_width * np.maximum(predicted, least) if is_relative else half_width
            ends = np.empty((2, len(predicted)))
            np.subtract(predicted, reach, out=ends[0])
            np.add(predicted, reach, out=ends[1])
            if least >= 0:
                np.maximum(ends[0], 0, out=ends[0], where=predicted >= 0)
        return ends


class Batches(NamedTuple):
    """The batches of one table. A row that is in none has no prediction."""

    each: Sequence[Batch]
    rows: int

    def gather(self, values_of: Callable[[Batch], NDArray[Any]], blank: Any) -> NDArray[Any]:
        """Joins the batches' values, whose last axis runs over their rows. `blank` is the value of
        one row that is in no batch."""
        if self.each and self.each[0].rows is None:
            return values_of(self.each[0])
        joined = np.repeat(np.asarray(blank)[..., None], self.rows, axis=-1)
        for batch in self.each:
            joined[..., batch.rows] = values_of(batch)
        return joined

    def predicted(self) -> NDArray[np.float64]:
        return self.gather(lambda batch: batch.predicted, np.nan)

    def interval(self, confidence: float) -> NDArray[np.float64]:
        return self.gather(lambda batch: batch.interval(confidence), [np.nan, np.nan])

    def count_outside(self) -> int:
        return sum(len(batch.outside) for batch in self.each if batch.outside is not None)
