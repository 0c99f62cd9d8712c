"""The order metrics of Javaid and Parameswaran."""

from typing import Any

import numpy as np

from fidcore import _core
from fidcore._input.columns import (
    Coerced,
    Columns,
    as_column,
    as_columns,
    check_alignment,
    labels_of,
)
from fidcore._input.errors import explain, warn
from fidcore._types import NanPolicy, Ties, Values


def fm_rho(
    actual: Values, estimated: Values, *, ties: Ties = "adjusted", nan_policy: NanPolicy = "raise"
) -> Any:
    """Spearman's ρ: the correlation of the ranks, with tied values at their average rank.

    Gives a float for one column of estimates, or an array for several. O(n log n).

    >>> round(fm_rho([3, 3, 5, 8], [1, 2, 2, 9]), 4)
    0.8333
    """
    return _measure("fm_rho", actual, estimated, None, ties, nan_policy)


def fm_tau(
    actual: Values, estimated: Values, *, ties: Ties = "adjusted", nan_policy: NanPolicy = "raise"
) -> Any:
    """Kendall's τ: pairs in the right order less pairs in the wrong order, as a share of all.

    This is τ-b, which leaves tied pairs out of the whole; `ties="published"` gives τ-a.
    Gives a float for one column of estimates, or an array for several. O(n log n).

    >>> fm_tau([3, 3, 5, 8], [1, 2, 2, 9])
    0.8
    """
    return _measure("fm_tau", actual, estimated, None, ties, nan_policy)


def fidelity_error(
    actual: Values, estimated: Values, *, ties: Ties = "adjusted", nan_policy: NanPolicy = "raise"
) -> Any:
    """`50 * (1 - fm_rho)` percent: 0 for the right order and 100 for its reverse.

    >>> fidelity_error([1, 2, 3, 4, 5, 6], [5, 1, 4, 3, 2, 6])
    40.0
    """
    return _measure("fidelity_error", actual, estimated, None, ties, nan_policy)


def wfm_rho(
    actual: Values,
    estimated: Values,
    weights: Values,
    *,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> Any:
    """Spearman's ρ with each row's squared rank difference weighted.

    It is 1 for the right order and has no lower bound. A random order does not average 0, so read
    it beside `Fidelity.wfm_rho_chance`. Tied values take their average rank, and rows of weight 0
    still take ranks. Gives a float for one column of estimates, or an array for several.
    O(n log n).

    >>> wfm_rho([1, 2, 3, 4], [1, 2, 4, 3], weights=[1, 1, 0, 0])
    1.0
    """
    return _measure("wfm_rho", actual, estimated, as_column(weights, "weights"), ties, nan_policy)


def wfm_tau(
    actual: Values,
    estimated: Values,
    weights: Values,
    *,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> Any:
    """Kendall's τ with each pair weighted by the lesser weight of its two rows.

    Tied pairs are left out of the whole, as in τ-b, unless `ties="published"`. Gives a float for
    one column of estimates, or an array for several. Exact, in O(n log² n) for any weights.

    >>> wfm_tau([1, 2, 3], [1, 3, 2], weights=[4, 2, 1])
    0.5
    """
    return _measure("wfm_tau", actual, estimated, as_column(weights, "weights"), ties, nan_policy)


def _measure(
    metric: str,
    actual: Values,
    estimated: Values,
    weights: Coerced | None,
    ties: Ties,
    nan_policy: NanPolicy,
) -> Any:
    actual, estimated = as_column(actual, "actual"), as_columns(estimated, "estimated")
    if type(estimated) is Columns or type(weights) is Columns:
        check_alignment(actual, estimated, weights)
    try:
        results = _core.measure(metric, actual, estimated, weights, ties, nan_policy)
    except _core.ColumnError as error:
        raise explain(error, actual=actual, estimated=estimated, weights=weights) from None
    value, caveat = results[0]
    if estimated.ndim == 1 and caveat is None:
        return value
    values, caveats = zip(*results, strict=True)
    if any(caveats):
        warn(caveats, "actual", labels_of(estimated, "estimated"), stacklevel=3)
    return value if estimated.ndim == 1 else np.array(values)
