"""The Pareto front, its layers, and distances and weights measured from it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._input.columns import as_objectives
from fidcore._input.errors import explain
from fidcore._types import Maximize, NanPolicy, Values


def pareto_front(
    points: Values, *, maximize: Maximize = False, nan_policy: NanPolicy = "raise"
) -> NDArray[np.bool_]:
    """Whether each point is on the front: no other is as good everywhere and better somewhere.

    `points` has a row for each design and a column for each objective. Objectives are minimised
    unless `maximize` names them or has a True for them. Every copy of a front point is on the
    front, and an omitted row is not. O(n log n) up to three objectives, O(n log^(d-1) n) in d.

    >>> pareto_front([[1, 5], [5, 1], [6, 6], [1, 5]]).tolist()
    [True, True, False, True]
    """
    return _call(_core.front, points, maximize, nan_policy)


def pareto_rank(
    points: Values, *, maximize: Maximize = False, nan_policy: NanPolicy = "raise"
) -> NDArray[np.int64]:
    """The layer of each point: 0 on the front, 1 on the front of what is left, and so on.

    Copies share a layer, and an omitted row gets -1. O(n log n) in two objectives,
    O(n log^d n) in d.

    >>> pareto_rank([[1, 5], [5, 1], [6, 6], [7, 6]]).tolist()
    [0, 0, 1, 2]
    """
    return _call(_core.layers, points, maximize, nan_policy)


def pareto_distance(
    points: Values, *, maximize: Maximize = False, nan_policy: NanPolicy = "raise"
) -> NDArray[np.float64]:
    """Each point's Euclidean distance from the front, with each objective scaled to 0-1.

    Constant objectives are left out. In two objectives the front is the line through its points;
    in any other number it is the points themselves. Front points get exactly 0, and an omitted row
    gets NaN. Large fronts are searched through a tree.

    >>> pareto_distance([[0, 10], [10, 0], [10, 10]]).round(3).tolist()
    [0.0, 0.0, 0.707]
    """
    return _call(_core.distances, points, maximize, nan_policy)


def pareto_weights(
    points: Values,
    *,
    maximize: Maximize = False,
    s: float = 1000,
    k: float = 1,
    nan_policy: NanPolicy = "raise",
) -> NDArray[np.float64]:
    """`1 / (1 + s * distance**k)` for each point's `pareto_distance`: 1 on the front, less off it.

    >>> pareto_weights([1, 2, 5], s=12).tolist()
    [1.0, 0.25, 0.07692307692307693]
    """
    return _call(_core.distances, points, maximize, nan_policy, (s, k))


def _call[Result](
    kernel: Callable[..., Result], points: Values, maximize: Maximize, *options: Any
) -> Result:
    columns, maximized = as_objectives(points, maximize)
    try:
        return kernel(columns, maximized, *options)
    except _core.ColumnError as error:
        raise explain(error, points=columns) from None
