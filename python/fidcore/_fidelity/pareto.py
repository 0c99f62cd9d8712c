"""The Pareto front, its layers, and the distances and weights that are measured from it."""

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.failures import as_failure_rules
from fidcore._input.objectives import as_points
from fidcore._types import Constraints, Failed, Maximize, NanPolicy, Values


def pareto_front(
    points: Values,
    *,
    maximize: Maximize = False,
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> NDArray[np.bool_]:
    """Find the designs that no other design dominates.

    One design dominates another if it is at least as good in every objective and better in one. All
    copies of a front point are on the front. It takes O(n log n) time with up to three objectives,
    and O(n logᵈ⁻¹ n) with d.

    Args:
        points: A row for each design and a column for each objective, as an array or a table.
        maximize: Which objectives are better when higher: one bool for all, a bool for each, or
            their names. The others are minimised.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
        constraints: Limits on named objectives, such as `"area <= 50"`. A design that breaks one
            counts as failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        Whether each row is on the front. A failed or omitted row gets False.

    Raises:
        ValueError: If `points` holds something other than numbers, or an option is invalid.

    Examples:
        >>> fidcore.pareto_front([[1, 5], [5, 1], [6, 6], [1, 5]]).tolist()
        [True, True, False, True]
    """
    space = as_points(
        points, maximize, nan_policy, as_failure_rules(failed, constraints), by_order=True
    )
    return _core.front(*space)


def pareto_rank(
    points: Values,
    *,
    maximize: Maximize = False,
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> NDArray[np.int64]:
    """Sort designs into Pareto layers, which is also known as non-dominated sorting.

    Layer 0 is the front, layer 1 is the front of what is left, and so on. Copies of a point share a
    layer. It takes O(n log n) time with two objectives, and O(n logᵈ n) with d.

    Args:
        points: A row for each design and a column for each objective, as an array or a table.
        maximize: Which objectives are better when higher: one bool for all, a bool for each, or
            their names. The others are minimised.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
        constraints: Limits on named objectives, such as `"area <= 50"`. A design that breaks one
            counts as failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        The layer of each row. A failed or omitted row gets -1.

    Raises:
        ValueError: If `points` holds something other than numbers, or an option is invalid.

    Examples:
        >>> fidcore.pareto_rank([[1, 5], [5, 1], [6, 6], [7, 6]]).tolist()
        [0, 0, 1, 2]
    """
    space = as_points(
        points, maximize, nan_policy, as_failure_rules(failed, constraints), by_order=True
    )
    return _core.layers(*space)


def pareto_distance(
    points: Values,
    *,
    maximize: Maximize = False,
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> NDArray[np.float64]:
    """Measure each design's Euclidean distance from the Pareto front.

    Each objective is first scaled to run from 0 to 1, and constant objectives are left out. With
    two objectives the front is the line through its points. With any other number it is the points
    themselves.

    Args:
        points: A row for each design and a column for each objective, as an array or a table.
        maximize: Which objectives are better when higher: one bool for all, a bool for each, or
            their names. The others are minimised.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
        constraints: Limits on named objectives, such as `"area <= 50"`. A design that breaks one
            counts as failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        The distance of each row, which is 0 on the front. A failed or omitted row gets NaN.

    Raises:
        ValueError: If `points` holds something other than finite numbers, or an option is invalid.

    Examples:
        >>> fidcore.pareto_distance([[0, 10], [10, 0], [10, 10]]).round(3).tolist()
        [0.0, 0.0, 0.707]
    """
    space = as_points(points, maximize, nan_policy, as_failure_rules(failed, constraints))
    return _core.distances(*space, None)


def pareto_weights(
    points: Values,
    *,
    maximize: Maximize = False,
    s: float = 1000,
    k: float = 1,
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> NDArray[np.float64]:
    """Weight each design by how near it is to the Pareto front.

    The weight is `1 / (1 + s * distance**k)`, where the distance is that of `pareto_distance`.

    Args:
        points: A row for each design and a column for each objective, as an array or a table.
        maximize: Which objectives are better when higher: one bool for all, a bool for each, or
            their names. The others are minimised.
        s: How steeply the weight falls with distance. It must be 0 or more.
        k: The power of the distance. It must be above 0.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
        constraints: Limits on named objectives, such as `"area <= 50"`. A design that breaks one
            counts as failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        The weight of each row, which is 1 on the front. A failed or omitted row gets NaN.

    Raises:
        ValueError: If `points` holds something other than finite numbers, or an option is invalid.

    Examples:
        >>> fidcore.pareto_weights([1, 2, 5], s=12).round(3).tolist()
        [1.0, 0.25, 0.077]
    """
    space = as_points(points, maximize, nan_policy, as_failure_rules(failed, constraints))
    return _core.distances(*space, (s, k))
