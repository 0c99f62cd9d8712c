"""The order metrics of Javaid and Parameswaran."""

from typing import TypedDict, Unpack, overload

import numpy as np

from fidcore import _core
from fidcore._fidelity.grouped import groups_by, rank_groups
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, as_column, as_columns
from fidcore._input.errors import warn_of_caveats
from fidcore._types import Floats, ManyColumns, NanPolicy, OneColumn, Ties, Values


class _Options(TypedDict, total=False):
    by: Values
    ties: Ties
    nan_policy: NanPolicy


@overload
def fm_rho(actual: Values, estimated: OneColumn, **options: Unpack[_Options]) -> float: ...
@overload
def fm_rho(actual: Values, estimated: ManyColumns, **options: Unpack[_Options]) -> Floats: ...
def fm_rho(
    actual: Values,
    estimated: Values,
    *,
    by: Values = None,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> float | Floats:
    """Spearman's ρ between actual and estimated values.

    This is the correlation of the ranks: 1 for the right order, and -1 for its reverse. Tied values
    share their average rank. It takes O(n log n) time.

    Args:
        actual: The true value of each design.
        estimated: A model's estimate for each design, or a table with a column for each model.
        by: A label for each design, or a table of labels, to get the mean of the metric over their
            groups. A group whose estimates are constant scores no better than chance, and one whose
            actual values are constant is left out.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equation.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        A float for one column of estimates, or an array for several. If the metric is undefined,
        as it is for a constant column, the value is NaN and an `UndefinedMetricWarning` says why.

    Raises:
        ValueError: If the columns differ in length, hold something other than numbers, or have
            fewer than two usable rows.

    Examples:
        >>> round(fidcore.fm_rho([3, 3, 5, 8], [1, 2, 2, 9]), 4)
        0.8333
    """
    return _measure("fm_rho", actual, estimated, None, by, ties, nan_policy)


@overload
def fm_tau(actual: Values, estimated: OneColumn, **options: Unpack[_Options]) -> float: ...
@overload
def fm_tau(actual: Values, estimated: ManyColumns, **options: Unpack[_Options]) -> Floats: ...
def fm_tau(
    actual: Values,
    estimated: Values,
    *,
    by: Values = None,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> float | Floats:
    """Kendall's τ between actual and estimated values.

    This is the share of pairs of designs that the estimates put in the right order, minus the share
    that they put in the wrong order. By default it is τ-b, which allows for tied pairs, and with
    `ties="published"` it is τ-a. It takes O(n log n) time.

    Args:
        actual: The true value of each design.
        estimated: A model's estimate for each design, or a table with a column for each model.
        by: A label for each design, or a table of labels, to get the mean of the metric over their
            groups. A group whose estimates are constant scores no better than chance, and one whose
            actual values are constant is left out.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equation.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        A float for one column of estimates, or an array for several. If the metric is undefined,
        as it is for a constant column, the value is NaN and an `UndefinedMetricWarning` says why.

    Raises:
        ValueError: If the columns differ in length, hold something other than numbers, or have
            fewer than two usable rows.

    Examples:
        >>> fidcore.fm_tau([3, 3, 5, 8], [1, 2, 2, 9])
        0.8
        >>> fidcore.fm_tau([1, 2, 7, 8], [1, 2, 9, 9], by=["a", "a", "b", "b"])
        0.5
    """
    return _measure("fm_tau", actual, estimated, None, by, ties, nan_policy)


@overload
def fidelity_error(actual: Values, estimated: OneColumn, **options: Unpack[_Options]) -> float: ...
@overload
def fidelity_error(
    actual: Values, estimated: ManyColumns, **options: Unpack[_Options]
) -> Floats: ...
def fidelity_error(
    actual: Values,
    estimated: Values,
    *,
    by: Values = None,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> float | Floats:
    """How far the estimated order is from the actual one, in percent.

    This is `50 * (1 - fm_rho)`: 0 for the right order, and 100 for its reverse.

    Args:
        actual: The true value of each design.
        estimated: A model's estimate for each design, or a table with a column for each model.
        by: A label for each design, or a table of labels, to get the mean of the metric over their
            groups. A group whose estimates are constant scores no better than chance, and one whose
            actual values are constant is left out.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equation.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        A float for one column of estimates, or an array for several. If the metric is undefined,
        as it is for a constant column, the value is NaN and an `UndefinedMetricWarning` says why.

    Raises:
        ValueError: If the columns differ in length, hold something other than numbers, or have
            fewer than two usable rows.

    Examples:
        >>> fidcore.fidelity_error([1, 2, 3, 4, 5, 6], [5, 1, 4, 3, 2, 6])
        40.0
    """
    return _measure("fidelity_error", actual, estimated, None, by, ties, nan_policy)


@overload
def wfm_rho(
    actual: Values, estimated: OneColumn, weights: Values, **options: Unpack[_Options]
) -> float: ...
@overload
def wfm_rho(
    actual: Values, estimated: ManyColumns, weights: Values, **options: Unpack[_Options]
) -> Floats: ...
def wfm_rho(
    actual: Values,
    estimated: Values,
    weights: Values,
    *,
    by: Values = None,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> float | Floats:
    """Spearman's ρ with a weight on each design's squared rank difference.

    It is 1 for the right order, and has no lower bound. A random order does not average 0, so
    compare it with the `wfm_rho_chance` that `score` gives. Tied values share their average rank,
    and designs of weight 0 still take up ranks. It takes O(n log n) time.

    Args:
        actual: The true value of each design.
        estimated: A model's estimate for each design, or a table with a column for each model.
        weights: A finite, non-negative weight for each design, such as its `pareto_weights`.
        by: A label for each design, or a table of labels, to get the mean of the metric over their
            groups. A group whose estimates are constant scores no better than chance, and one whose
            actual values are constant is left out.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equation.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        A float for one column of estimates, or an array for several. If the metric is undefined,
        as it is for a constant column, the value is NaN and an `UndefinedMetricWarning` says why.

    Raises:
        ValueError: If the columns differ in length, hold something other than numbers, or have
            fewer than two usable rows, or if a weight is negative or infinite.

    Examples:
        >>> fidcore.wfm_rho([1, 2, 3, 4], [1, 2, 4, 3], weights=[1, 1, 0, 0])
        1.0
    """
    return _measure(
        "wfm_rho", actual, estimated, as_column(weights, "weights"), by, ties, nan_policy
    )


@overload
def wfm_tau(
    actual: Values, estimated: OneColumn, weights: Values, **options: Unpack[_Options]
) -> float: ...
@overload
def wfm_tau(
    actual: Values, estimated: ManyColumns, weights: Values, **options: Unpack[_Options]
) -> Floats: ...
def wfm_tau(
    actual: Values,
    estimated: Values,
    weights: Values,
    *,
    by: Values = None,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> float | Floats:
    """Kendall's τ with each pair of designs weighted by the smaller of their weights.

    By default it allows for tied pairs as τ-b does. It is exact for any weights, and takes
    O(n log² n) time.

    Args:
        actual: The true value of each design.
        estimated: A model's estimate for each design, or a table with a column for each model.
        weights: A finite, non-negative weight for each design, such as its `pareto_weights`.
        by: A label for each design, or a table of labels, to get the mean of the metric over their
            groups. A group whose estimates are constant scores no better than chance, and one whose
            actual values are constant is left out.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equation.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        A float for one column of estimates, or an array for several. If the metric is undefined,
        as it is for a constant column, the value is NaN and an `UndefinedMetricWarning` says why.

    Raises:
        ValueError: If the columns differ in length, hold something other than numbers, or have
            fewer than two usable rows, or if a weight is negative or infinite.

    Examples:
        >>> fidcore.wfm_tau([1, 2, 3], [1, 3, 2], weights=[4, 2, 1])
        0.5
    """
    return _measure(
        "wfm_tau", actual, estimated, as_column(weights, "weights"), by, ties, nan_policy
    )


def _measure(
    metric: str,
    actual: Values,
    estimated: Values,
    weights: Columns | None,
    by: Values,
    ties: Ties,
    nan_policy: NanPolicy,
) -> float | Floats:
    truth, estimates = (
        as_column(actual, "actual", by_order=True),
        as_columns(estimated, "estimated", by_order=True),
    )
    if estimates.indexes or (weights and weights.indexes):
        check_alignment(truth, estimates, weights)
    if by is not None:
        groups = groups_by(by, "by", nan_policy, truth, estimates, weights)
        ranked = rank_groups(metric, truth, weights, groups, nan_policy)
        means = ranked.means(estimates, ties, nan_policy)
        return means[0] if estimates.is_single else np.array(means)
    results = _core.measure(metric, truth, estimates, weights, ties, nan_policy)
    value, caveat = results[0]
    if estimates.is_single and caveat is None:
        return value
    values, caveats = zip(*results, strict=True)
    if any(caveats):
        warn_of_caveats(caveats, "actual", estimates.labels)
    return value if estimates.is_single else np.array(values)
