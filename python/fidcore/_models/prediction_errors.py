"""Tests predictions against readings, over all rows and in each group."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.frames import ArrayTable
from fidcore._display.text import TextTable
from fidcore._display.words import group_name, percent, share
from fidcore._input.labels import Groups

ALL = "(all)"


@dataclass(frozen=True, eq=False, repr=False)
class PredictionErrors(ArrayTable):
    """A model's errors on the rows that have a reading and a prediction.

    The first entry is for all of them, with the label `"(all)"`. Groups follow, the worst first.
    """

    group: tuple[Any, ...]
    """The label of each entry."""
    rows: NDArray[np.int64]
    """The number of rows."""
    error: NDArray[np.float64]
    """The mean absolute error, in percent of the mean absolute reading."""
    bias: NDArray[np.float64]
    """The same with the errors' signs, so that it is positive if the predictions are too high."""
    mean_error: NDArray[np.float64]
    """The mean of each row's error in percent of its own reading."""
    max_error: NDArray[np.float64]
    """The largest of those errors."""
    out_of_range: NDArray[np.float64]
    """The share of the rows that are out of range, from 0 to 1, or NaN without ranges."""
    coverage: NDArray[np.float64]
    """The share of the readings within their intervals, from 0 to 1, or NaN without intervals."""

    def _text_table(self, limit: int | None = None) -> TextTable:
        columns = {"group": [group_name((label,)) for label in self.group]}
        columns["rows"] = [f"{count:,}" for count in self.rows]
        columns["error"] = list(map(percent, self.error))
        columns["bias"] = [
            percent(abs(each)) if np.isnan(each) else "+-"[bool(each < 0)] + percent(abs(each))
            for each in self.bias
        ]
        columns["mean err"] = list(map(percent, self.mean_error))
        columns["max err"] = list(map(percent, self.max_error))
        for name, shares in (("out of range", self.out_of_range), ("in interval", self.coverage)):
            if not np.isnan(shares[0]):
                columns[name] = list(map(share, shares))
        rows, title = list(zip(*columns.values(), strict=True)), "Errors against the readings"
        if limit and len(rows) > limit + 1:
            title += f", for the worst {limit} of {len(rows) - 1:,} groups"
        legend = [
            '"error" and "bias" are in percent of the mean reading, and "mean err" and "max err" '
            "of each row's."
        ]
        return TextTable(title, list(columns), rows[: limit and limit + 1], [0], legend)


def measure_errors(
    actual: NDArray[np.float64],
    predicted: NDArray[np.float64],
    in_range: NDArray[np.bool_] | None,
    interval: NDArray[np.float64] | None,
    groups: Groups | None,
) -> tuple[PredictionErrors | None, float | None]:
    """The errors are None if no row has both a reading and a prediction. If only some of those
    rows are in range, it also returns the `error` on them."""
    if not (is_tested := np.isfinite(actual) & ~np.isnan(predicted)).any():
        return None, None
    rows: Any = slice(None) if is_tested.all() else is_tested
    actual, predicted = actual[rows], predicted[rows]
    numbers, labels = (
        (groups.numbers[rows].astype(np.intp), groups.labels) if groups else (None, ())
    )

    def sums(values: NDArray[Any]) -> NDArray[np.float64]:
        by_group = np.zeros(0) if numbers is None else np.bincount(numbers, values, len(labels))
        return np.append(values.sum(dtype=np.float64), by_group)

    with np.errstate(all="ignore"):
        percents, misses = _core.percent_errors(actual, predicted), predicted - actual
        sizes, largest = sums(is_tested[rows]), np.append(percents.max(), np.zeros(len(labels)))
        if numbers is not None:
            np.maximum.at(largest[1:], numbers, percents)
        signed, distances, readings = sums(misses), np.abs(misses, out=misses), np.abs(actual)
        scales = sums(readings) / 100
        figures = sums(distances) / scales, signed / scales, sums(percents) / sizes, largest
        outside = covered = np.full(len(sizes), np.nan)
        error_in_range = None
        if in_range is not None:
            outside = sums(~(inside := in_range[rows]))
            if 0 < outside[0] < sizes[0]:
                error_in_range = float(distances[inside].sum() / (readings[inside].sum() / 100))
        if interval is not None:
            covered = sums((interval[0, rows] <= actual) & (actual <= interval[1, rows]))
        shares = outside / sizes, covered / sizes
    order = np.append(0, 1 + np.argsort(-figures[0][1:], kind="stable"))
    order = order[sizes[order] > 0]
    names = (ALL, *(labels[at - 1] for at in order[1:]))
    counts = sizes[order].astype(np.int64)
    errors = PredictionErrors(names, counts, *(each[order] for each in (*figures, *shares)))
    return errors, error_in_range
