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

    def has_prediction(self) -> NDArray[np.bool_]:
        return np.equal(self.predicted, self.predicted)

    def in_range(self) -> NDArray[np.bool_]:
        inside = self.has_prediction()
        if self.outside is not None:
            inside[self.outside] = False
        return inside

    def causes(self, limit: int | None = None) -> NDArray[np.uint32]:
        """For each row that is `outside`, finds the feature that is the furthest out, in widths of
        its bounds. If only the prediction's sign is wrong, this is the number of features."""
        if self.outside is None:
            return np.zeros(0, np.uint32)
        return self.model._prepared.causes(self.features, self.outside[:limit])

    def cause_names(self) -> list[str]:
        return [*map(str, self.model._names), NEGATIVE]

    def interval(self, confidence: float) -> NDArray[np.float64]:
        """Returns the lower ends in one row, and the upper ends in another."""
        model, calibration = self.model, self.model.calibration
        assert calibration
        assert model.target_range
        reach = calibration._half_width(confidence), calibration.is_relative, model.target_range[0]
        return model._prepared.intervals(self.features, self.predicted, *reach).reshape(2, -1)


class Batches(NamedTuple):
    """The batches of one table. A row that is in none has no prediction."""

    each: Sequence[Batch]
    columns: Columns
    """What was read from the table, for its length and its row labels."""

    def gather(self, values_of: Callable[[Batch], NDArray[Any]], blank: Any) -> NDArray[Any]:
        """Joins the batches' values, whose last axis runs over their rows. `blank` is the value of
        one row that is in no batch."""
        if self.each and self.each[0].rows is None:
            return values_of(self.each[0])
        joined = np.repeat(np.asarray(blank)[..., None], self.columns.rows, axis=-1)
        for batch in self.each:
            joined[..., batch.rows] = values_of(batch)
        return joined

    def predicted(self) -> NDArray[np.float64]:
        return self.gather(lambda batch: batch.predicted, np.nan)

    def interval(self, confidence: float) -> NDArray[np.float64]:
        return self.gather(lambda batch: batch.interval(confidence), [np.nan, np.nan])
