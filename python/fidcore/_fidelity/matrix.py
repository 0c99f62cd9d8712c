"""One metric between every two columns."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fidcore import _core
from fidcore._display.frames import ArrayTable
from fidcore._display.words import METRIC_NAMES, counted, listed
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, as_column, as_columns
from fidcore._input.errors import check_limit, warn_undefined
from fidcore._input.names import position_of
from fidcore._input.options import METRICS, as_choice
from fidcore._types import Floats, Metric, NanPolicy, Ties, Values

MAX_COLUMNS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class FidelityMatrix(ArrayTable):
    """A metric between every two columns.

    `matrix["a", "b"]` takes column `a` as the actual values and `b` as their estimate.
    `numpy.asarray(matrix)` gives `values`. As a table it has a row for each column.
    """

    metric: Metric
    """The metric."""
    names: tuple[Hashable, ...]
    """The names of the columns, or their positions if they have none."""
    values: Floats
    """The metric, with a row for each column as the actual values. It is NaN where undefined."""
    rows: NDArray[np.int64]
    """The number of rows behind each value."""

    def __getitem__(self, pair: tuple[Hashable, Hashable]) -> float:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise ValueError(f"a matrix takes the names of two columns, not {pair!r}")
        return float(self.values[*(position_of(name, self.names, "the matrix") for name in pair)])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def _table(self) -> dict[Any, list[Any]]:
        first = "actual"
        while first in self.names:
            first += "_"
        return {
            first: list(self.names),
            **dict(zip(self.names, self.values.T.tolist(), strict=True)),
        }

    def _caption(self) -> str:
        return f"{METRIC_NAMES[self.metric]} between {counted(len(self.names), 'column')}"


def fidelity_matrix(
    columns: Values,
    *,
    metric: Metric = "fm_tau",
    weights: Values = None,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "omit",
) -> FidelityMatrix:
    """Compute a metric between every two columns, such as many models or machines.

    A row that lacks a value is left out of only the pairs that need that value. Each entry equals
    what the metric's own function gives for its two columns.

    Args:
        columns: A table or a 2-D array, with up to 10,000 columns.
        metric: `"fm_tau"`, `"fm_rho"`, `"wfm_tau"` or `"wfm_rho"`. Only the last is not symmetric.
        weights: A finite, non-negative weight for each row, for a weighted metric.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equation.
        nan_policy: `"omit"` leaves missing values out pair by pair, and `"raise"` refuses them.

    Returns:
        The values, with the columns' names. An entry is NaN if the metric is undefined, as with a
        constant column or under two rows, and an `UndefinedMetricWarning` then names the columns.

    Raises:
        ValueError: If the columns differ in length or hold something other than numbers, or if
            `weights` does not go with `metric`.

    Examples:
        >>> times = {"a": [1, 2, 3, 4], "b": [1, 3, 2, 4], "c": [4, None, 2, 1]}
        >>> matrix = fidcore.fidelity_matrix(times)
        >>> round(matrix["a", "b"], 2), matrix["a", "c"], int(matrix.rows[0, 2])
        (0.67, -1.0, 3)
    """
    metric = as_choice(metric, METRICS, "metric")
    if (weights is None) == (metric in ("wfm_tau", "wfm_rho")):
        raise ValueError(f"metric {metric!r} {'needs' if weights is None else 'takes no'} weights")
    limit = partial(check_limit, "columns", unit="columns", limit=MAX_COLUMNS)
    table = as_columns(columns, "columns", limit, by_order=True)
    if table.is_single:
        raise ValueError("columns must be a table or a 2-D array, not one column")
    check_alignment(table)
    if weights is None:
        values, rows = _core.metric_matrix(metric, table, ties, nan_policy)
    else:
        values, rows = _weighted(metric, table, as_column(weights, "weights"), ties, nan_policy)
    values, rows = values.reshape(table.width, -1), rows.reshape(table.width, -1)
    if (is_undefined := np.isnan(values)).any():
        at_fault = is_undefined.diagonal() if is_undefined.diagonal().any() else is_undefined.any(0)
        names = listed(repr(table.keys[at]) for at in np.flatnonzero(at_fault).tolist())
        why = "a column is constant on a pair's rows, or those are fewer than two"
        warn_undefined([f"some entries of {names} are undefined: {why}"])
    return FidelityMatrix(metric, tuple(table.keys), values, rows)


def _weighted(
    metric: Metric, table: Columns, weights: Columns, ties: Ties, nan_policy: NanPolicy
) -> tuple[Floats, NDArray[np.int64]]:
    check_alignment(table, weights)
    table.check_lengths(weights)
    present = np.array([~(table.missing(at) | weights.missing()) for at in range(table.width)])
    values, counts = np.full((table.width, table.width), np.nan), weights.floats() != 0
    for at in range(table.width):
        # One column without values must not cost the caller the others.
        if nan_policy == "raise" or np.count_nonzero(present[at] & counts) >= 2:
            found = _core.measure(metric, table.take([at]), table, weights, ties, nan_policy)
            values[at] = [value for value, _ in found]
    return values, ((present * 1.0) @ present.T).astype(np.int64)
