"""How large a difference between two designs an estimate orders rightly."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._diagnosis import sentences
from fidcore._display.frames import ArrayTable
from fidcore._fidelity.problem import problem_of_columns
from fidcore._input.columns import as_column
from fidcore._input.errors import check_limit, warn_undefined
from fidcore._input.failures import as_failure_rules
from fidcore._types import Failed, Floats, NanPolicy, Values

DEFAULT_EDGES = 0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, math.inf
MAX_EDGES = 1000
RELIABLE = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Resolution(ArrayTable):
    """How often an estimate orders two designs rightly, by the gap between their actual values.

    As a table it has a row for each band, with its `low` and `high` edge.
    """

    edges: Floats
    """The edges of the bands. A band holds the pairs with `low < gap <= high`."""
    pairs: NDArray[np.int64]
    """The number of pairs of designs in each band."""
    accuracy: Floats
    """The share of those that is ordered rightly, or NaN without pairs. A tie counts as half."""
    gap: float
    """The least edge from which every band with pairs reaches 90%, or NaN if none has pairs. If
    even the highest band with pairs falls short, this is the upper edge of that band."""

    def __len__(self) -> int:
        return len(self.pairs)

    def verdict(self) -> str:
        """Say how large a difference the estimate orders rightly nine times in ten.

        Returns:
            One sentence.

        Examples:
            >>> fidcore.resolution([100, 104, 150, 300], [11, 10, 15, 30]).verdict()
            'Nine times in ten, the estimate orders two designs rightly if they differ by over 5%.'
        """
        sentence = sentences.on_resolution(None, [("the estimate", self)])
        return sentence or "No pair of designs has a gap within the edges."

    @classmethod
    def _of(cls, edges: Floats, pairs: NDArray[np.int64], doubled_right: NDArray[np.int64]) -> Self:
        with np.errstate(invalid="ignore"):
            accuracy = doubled_right / (2 * pairs)
        short = np.flatnonzero(accuracy < RELIABLE)
        gap = edges[short[-1] + 1 if len(short) else 0] if pairs.any() else math.nan
        return cls(edges, pairs, accuracy, float(gap))

    @property
    def _is_reached(self) -> bool:
        return bool(self.pairs[self.edges[:-1] >= self.gap].any())

    def _table(self) -> dict[str, list[Any]]:
        columns: dict[str, Any] = {"low": self.edges[:-1], "high": self.edges[1:]}
        columns |= {"pairs": self.pairs, "accuracy": self.accuracy}
        return {name: column.tolist() for name, column in columns.items()}

    def _caption(self) -> str:
        return self.verdict()


def resolution(
    actual: Values,
    estimated: Values,
    *,
    edges: Values = None,
    failed: Failed = None,
    nan_policy: NanPolicy = "raise",
) -> Resolution:
    """Find how large a difference between two designs an estimate orders rightly.

    A pair's gap is `|a - b| / min(|a|, |b|)` for its actual values `a` and `b`. All pairs are
    counted exactly, in O(n log n) time for each band. Swap the first two arguments to learn how
    large an estimated difference can be believed.

    Args:
        actual: The true value of each design.
        estimated: A model's estimate of that value.
        edges: The rising edges of the bands of gaps, where 0.01 means 1%. The default is 0, 0.1%,
            0.2%, 0.5%, 1% and so on up to 500%, and then infinity.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        Each band's pairs and accuracy, and the `gap` from which nine pairs in ten are right.

    Raises:
        ValueError: If the columns differ in length or hold something other than numbers, or if
            `edges` are not rising numbers from 0 up.

    Examples:
        >>> found = fidcore.resolution([100, 104, 150, 300], [11, 10, 15, 30], edges=[0, 0.1, 1, 9])
        >>> found.pairs.tolist(), found.accuracy.tolist(), found.gap
        ([1, 3, 2], [0.0, 1.0, 1.0], 0.1)
    """
    edges, failures = as_edges(edges), as_failure_rules(failed, None)
    problem = problem_of_columns(actual, estimated, failures, nan_policy, is_single=True)
    found = Resolution._of(edges, **_core.resolution(problem, edges.tolist()))
    if math.isnan(found.gap):
        warn_undefined(["no two usable rows have a gap in actual that lies within the edges"])
    return found


def as_edges(edges: Values) -> Floats:
    if edges is None:
        return np.array(DEFAULT_EDGES)
    floats = as_column(edges, "edges").floats()
    check_limit("edges", len(floats), "entries", MAX_EDGES)
    if not (len(floats) > 1 and floats[0] >= 0 and (floats[1:] > floats[:-1]).all()):
        raise ValueError(
            "edges must be two or more rising numbers from 0 up, such as [0, 0.01, 0.1, math.inf], "
            f"not {np.array2string(floats, threshold=8, separator=', ')}"
        )
    return floats
