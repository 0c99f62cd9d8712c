"""All the metrics at once, with weights from the design space itself."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from fidcore import _core
from fidcore._fidelity.results import Fidelity
from fidcore._input.columns import (
    Coerced,
    as_column,
    as_columns,
    check_alignment,
    check_objectives,
    labels_of,
    maximized,
    width,
)
from fidcore._input.errors import explain, fault, warn
from fidcore._types import Maximize, NanPolicy, Ties, Values

if TYPE_CHECKING:
    from fidcore._core import _Figures


def score(
    actual: Values,
    estimated: Values,
    others: Values = None,
    *,
    maximize: Maximize = False,
    s: float = 1000,
    k: float = 1,
    ties: Ties = "adjusted",
    nan_policy: NanPolicy = "raise",
) -> Any:
    """How well `estimated` orders `actual`, over all designs and near the Pareto front.

    `others` holds the actual values of the other objectives, which shape the front. `maximize` has
    a bool for each objective, the scored one first. `s` and `k` are those of `pareto_weights`.
    Gives a `Fidelity`, or a list of them for several columns of estimates. O(n log² n).

    >>> cycles, area = [100, 120, 150, 200], [9, 6, 7, 2]
    >>> result = score(cycles, [90, 130, 125, 210], others=area)
    >>> result.front_size, round(result.fm_tau, 3), round(result.wfm_tau, 3)
    (3, 0.667, 0.998)
    """
    actual, estimated = as_column(actual, "actual"), as_columns(estimated, "estimated")
    is_alone = others is None or getattr(others, "shape", ())[1:] == (0,)
    others = None if is_alone else as_columns(others, "others", _beside_one)
    check_alignment(actual, others, estimated)
    count = 1 if others is None else 1 + width(others)
    descending = scored_directions(maximize, count, ())
    try:
        table = actual, () if others is None else others, estimated, descending
        figures = _core.score(table, ((s, k), ties, nan_policy))
    except _core.ColumnError as error:
        raise explain(error, actual=actual, others=others, estimated=estimated) from None
    scores = as_results(figures, "actual", estimated, "estimated")
    return scores[0] if estimated.ndim == 1 else scores


def _beside_one(others: int) -> None:
    check_objectives(1 + others)


def scored_directions(maximize: Maximize, count: int, names: tuple[Hashable, ...]) -> list[int]:
    """Like `maximized`, where one objective stands out and so a bare True could mean it alone."""
    if count > 1 and (maximize is True or maximize is np.True_):
        raise ValueError(
            "maximize=True is ambiguous beside others: give a bool for each objective, "
            f"the scored one first, such as {[True] + [False] * (count - 1)}"
        )
    return maximized(maximize, count, names)


def as_results(figures: _Figures, actual: str, estimated: Coerced, argument: str) -> list[Fidelity]:
    """Raises, or warns the caller's caller, where the core found cause."""
    scores = [Fidelity(*fields) for fields, _ in figures]
    caveats = [caveat for _, caveat in figures]
    if any(caveats):
        labels = labels_of(estimated, argument)
        for result, label in zip(scores, labels, strict=True):
            if result.n < 2:
                raise fault("too_few_rows", label, result.n)
        warn(caveats, actual, labels, stacklevel=3)
    return scores
