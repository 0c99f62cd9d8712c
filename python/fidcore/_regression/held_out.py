"""Scores held-out predictions on any set of rows, and in each group."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._regression.folds import Split
from fidcore._regression.residuals import GroupSummary


class SplitErrors(NamedTuple):
    """The mean absolute error on some rows, in percent of their mean absolute target."""

    rows: int
    by_split: NDArray[np.float64]

    @property
    def mean(self) -> float:
        return float((self.by_split / len(self.by_split)).sum())

    @property
    def spread(self) -> float:
        """The standard deviation over the splits, or NaN if there is only one."""
        with np.errstate(all="ignore"):
            return float(self.by_split.std(ddof=1)) if len(self.by_split) > 1 else np.nan


class ErrorBreakdown(NamedTuple):
    all_rows: SplitErrors
    kept: SplitErrors
    set_aside: SplitErrors


class HeldOutScorer:
    """Computes errors with the rows' weights.

    In its methods, `predictions` has a row for each split, and `rows` picks among the usable rows.
    """

    def __init__(self, split: Split) -> None:
        self.usable, self.labels = split.units.usable, split.units.labels
        self._actual, self._groups = split.actual, split.units.numbers
        self._weights = np.ones(len(split.actual))
        if split.data.weights is not None:
            weights = split.data.weights.floats()
            self._weights = weights / weights[self.usable].max()

    def mean(self, values: NDArray[np.float64], rows: NDArray[np.bool_]) -> float:
        """Returns NaN if there are no rows."""
        weights = self._weights[rows]
        with np.errstate(all="ignore"):
            return float((weights / weights.sum() * values[rows]).sum()) if len(weights) else np.nan

    def group_means(
        self, values: NDArray[np.float64], rows: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """Returns NaN for a group that has none of the rows."""
        groups, weights, count = self._groups[rows], self._weights[rows], len(self.labels)
        with np.errstate(all="ignore"):
            totals = np.bincount(groups, weights * values[rows], count)
            return np.asarray(totals / np.bincount(groups, weights, count))

    def percent_errors(self, predictions: NDArray[np.float64]) -> NDArray[np.float64]:
        """Returns each row's error in percent of its own target, averaged over the splits."""
        errors = [_core.percent_errors(self._actual, each) for each in predictions]
        return np.asarray(np.divide(errors, len(errors)).sum(axis=0))

    def errors(
        self, predictions: NDArray[np.float64], rows: NDArray[np.bool_], least_target: float = 0
    ) -> SplitErrors:
        errors = [self.mean(each, rows) for each in self._absolute_errors(predictions)]
        target = max(self.mean(np.abs(self._actual), rows), least_target)
        with np.errstate(all="ignore"):
            return SplitErrors(int(rows.sum()), 100 * (np.array(errors) / target))

    def breakdown(
        self, predictions: NDArray[np.float64], inliers: NDArray[np.bool_]
    ) -> ErrorBreakdown:
        # A fit often sets aside only lost readings of 0, whose own mean would be no useful scale.
        least_target = self.mean(np.abs(self._actual), self.usable)
        return ErrorBreakdown(
            self.errors(predictions, self.usable),
            self.errors(predictions, self.usable & inliers),
            self.errors(predictions, self.usable & ~inliers, least_target),
        )

    def group_errors(
        self, predictions: NDArray[np.float64], rows: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """Returns each group's error in percent of its mean target, averaged over the splits."""
        errors = (self._absolute_errors(predictions) / len(predictions)).sum(axis=0)
        with np.errstate(all="ignore"):
            sizes = self.group_means(np.abs(self._actual), rows)
            return 100 * (self.group_means(errors, rows) / sizes)

    def group_sizes(self, rows: NDArray[np.bool_]) -> NDArray[np.int64]:
        return np.bincount(self._groups[rows], minlength=len(self.labels)).astype(np.int64)

    def group_summary(
        self, predictions: NDArray[np.float64], inliers: NDArray[np.bool_]
    ) -> GroupSummary:
        """Unlike `fidcore.group_summary`, this follows the weights and takes several splits."""
        rows = self.group_sizes(self.usable)
        set_aside = self.group_sizes(self.usable & ~inliers) / rows
        of_kept = self.group_means(self.percent_errors(predictions), self.usable & inliers)
        of_all = self.group_errors(predictions, self.usable)
        order = np.lexsort((-of_all, -set_aside))
        labels = tuple(self.labels[at] for at in order)
        return GroupSummary(labels, rows[order], set_aside[order], of_kept[order], of_all[order])

    def _absolute_errors(self, predictions: NDArray[np.float64]) -> NDArray[np.float64]:
        with np.errstate(over="ignore"):
            return np.abs(predictions - self._actual)
