"""Evaluation metrics for LightGBM and XGBoost. This module imports neither.

A metric works with each library's `train` and `cv`, and with its scikit-learn classes. It is the
mean over the query groups of the data set, as with `by` in `fidcore.fm_tau`. It ranks the labels of
each data set only once.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._fidelity.criterion import Criterion, Measure, as_criterion
from fidcore._fidelity.grouped import groups_by
from fidcore._input.columns import Columns, as_column
from fidcore._input.errors import without_warnings
from fidcore._input.labels import Groups
from fidcore._types import Values

__all__ = ["lightgbm_metric", "xgboost_metric"]

# A cross-validation in ten folds evaluates twice as many data sets in each round.
_REMEMBERED = 20


def lightgbm_metric(
    metric: Measure = "fm_tau",
    *,
    count: int | None = None,
    maximize: bool | None = None,
    by: Values = None,
    weights: Values = None,
) -> Callable[..., tuple[str, float, bool]]:
    """Make an evaluation metric for LightGBM's `feval` or `eval_metric`.

    It tells LightGBM which way is better. Set LightGBM's own `metric` to `"None"`, or early
    stopping will watch that one too.

    Args:
        metric: `"fm_tau"`, `"fm_rho"`, `"wfm_tau"` or `"wfm_rho"`, or `"regret"` for that of
            `fidcore.top_k`. A weighted metric takes the weights of the data set.
        count: For regret, how many rows to pick in each group. By default it is 1.
        maximize: For regret, whether higher labels are better. By default they are not.
        by: A label for each row of the only data set evaluated, in place of its query groups.
        weights: Likewise a weight for each row, in place of those of the data set.

    Returns:
        The function to pass to LightGBM.

    Raises:
        ValueError: If an option is invalid. The function raises it for invalid data.

    Examples:
        >>> lightgbm_metric("fm_tau")([1, 2, 3, 4], [0.1, 0.2, 0.4, 0.3], None, [2, 2])
        ('fm_tau', 0.0, True)
    """
    return _LightGBMMetric(as_criterion(metric, count, maximize), by, weights)


def xgboost_metric(
    metric: Measure = "fm_tau",
    *,
    count: int | None = None,
    maximize: bool | None = None,
    by: Values = None,
    weights: Values = None,
) -> Callable[..., Any]:
    """Make an evaluation metric for XGBoost's `custom_metric` or `eval_metric`.

    XGBoost's early stopping takes a lower value as better, so this always gives a loss. For a
    fidelity that is 1 minus the metric, with a name such as `fm_tau_loss`.

    Args:
        metric: `"fm_tau"`, `"fm_rho"`, `"wfm_tau"` or `"wfm_rho"`, or `"regret"` for that of
            `fidcore.top_k`. A weighted metric takes the weights of the data set.
        count: For regret, how many rows to pick in each group. By default it is 1.
        maximize: For regret, whether higher labels are better. By default they are not.
        by: A label for each row of the only data set evaluated, in place of its query groups.
        weights: Likewise a weight for each row, in place of those of the data set.

    Returns:
        The function to pass to XGBoost.

    Raises:
        ValueError: If an option is invalid. The function raises it for invalid data.

    Examples:
        >>> xgboost_metric("regret", count=2)([10, 11, 12, 20], [3, 1, 2, 4])
        0.1
    """
    return _XGBoostMetric(as_criterion(metric, count, maximize), by, weights)


class _DataSet(NamedTuple):
    arrays: tuple[NDArray[Any], ...]
    """Copies of its labels, weights and sizes of groups, of which the last two may be empty."""
    score: Callable[[Columns], float]


class _Metric:
    """Knows a data set by its contents, since the libraries may pass new arrays in each round."""

    _other_library: str

    def __init__(self, criterion: Criterion, by: Values, weights: Values) -> None:
        self._criterion, self._by, self._weights = criterion, by, weights
        self._seen: tuple[_DataSet, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._criterion, self._by, self._weights)

    def __repr__(self) -> str:
        return f"<fidcore metric {self._criterion.name}>"

    def _of_data_set(self, predicted: Values, data: Any) -> float:
        if (library := type(data).__module__.partition(".")[0]) == self._other_library:
            raise ValueError(f"this metric is not for {library}; use {library}_metric")
        return self._value(data.get_label(), predicted, data.get_weight(), data.get_group())

    def _value(self, labels: Values, predicted: Values, weights: Values, sizes: Values) -> float:
        given = {"the labels": labels, "the weights": weights, "the sizes of the groups": sizes}
        arrays = tuple(
            np.zeros(0) if each is None else as_column(each, name).floats()
            for name, each in given.items()
        )
        found = as_column(predicted, "the predictions")
        for seen in self._seen:
            if all(map(np.array_equal, seen.arrays, arrays, strict=True)):
                return seen.score(found)
        new = _DataSet(arrays, self._prepare(*arrays))
        self._seen = (new, *self._seen[: _REMEMBERED - 1])
        return new.score(found)

    def _prepare(
        self, labels: NDArray[Any], weights: NDArray[Any], sizes: NDArray[Any]
    ) -> Callable[[Columns], float]:
        actual, groups = as_column(labels, "the labels"), None
        column = as_column(weights, "the weights") if len(weights) else None
        try:
            if self._weights is not None:
                actual.check_lengths(column := as_column(self._weights, "weights"))
            if self._by is not None:
                groups = groups_by(self._by, "by", "omit", actual)
        except ValueError as error:
            raise ValueError(
                f"{error}; by and weights are for the only data set evaluated"
            ) from None
        if groups is None and len(sizes):
            if sizes.sum() != len(labels) or (sizes % 1).any() or sizes.min() < 0:
                raise ValueError(f"the sizes of the groups must add up to the {len(labels):,} rows")
            numbers = np.arange(len(sizes), dtype=np.uint32).repeat(sizes.astype(np.intp))
            groups = Groups(numbers, range(len(sizes)))
        return self._criterion.prepare(actual, column, groups)


class _LightGBMMetric(_Metric):
    _other_library = "xgboost"

    def __call__(
        self, first: Values, second: Any, weight: Values = None, group: Values = None
    ) -> tuple[str, float, bool]:
        """`train` passes predictions and a data set, and the scikit-learn classes pass arrays."""
        if hasattr(second, "get_label"):
            value = self._of_data_set(first, second)
        else:
            value = self._value(first, second, weight, group)
        return self._criterion.name, value, not self._criterion.is_loss


class _XGBoostMetric(_Metric):
    _other_library = "lightgbm"

    def __init__(self, criterion: Criterion, by: Values, weights: Values) -> None:
        super().__init__(criterion, by, weights)
        self.__name__ = criterion.name + "_loss" * (not criterion.is_loss)

    def __call__(self, first: Values, second: Any, sample_weight: Values = None) -> Any:
        """`train` passes predictions and a data set, and the scikit-learn classes pass arrays."""
        if hasattr(second, "get_label"):
            value = self._of_data_set(first, second)
            return self.__name__, self._as_loss(value)
        # XGBRanker takes the mean of a call for each group, which one NaN would spoil.
        with without_warnings():
            value = self._value(first, second, sample_weight, None)
        return self._as_loss(0.0 if np.isnan(value) else value)

    def _as_loss(self, value: float) -> float:
        return value if self._criterion.is_loss else 1 - value
