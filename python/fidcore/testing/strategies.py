"""Hypothesis strategies whose values are rich in ties, duplicates and near-equal numbers.

Implementations differ on such values, and plain random floats almost never have them.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore import _packaging
from fidcore._input.options import as_choice, as_whole

with _packaging.needs_extra("testing"):
    from hypothesis import strategies as st

__all__ = ["Space", "columns", "design_spaces", "weights"]

type Size = int | st.SearchStrategy[int]
type Values = Literal["moderate", "finite", "any"]

_MAX_SIZE = 1000
_ROWS = st.integers(2, 40)
_OBJECTIVES = st.integers(1, 6)
_TIED = [st.sampled_from([-1.5, -0.0, 0.0, 0.1, 2.0]), st.just(3.0)]
_NEIGHBOURS = st.integers(0, 3).map(lambda steps: 1 + steps * 2.0**-52)
_FINITE = [*_TIED, _NEIGHBOURS, st.floats(allow_nan=False, allow_infinity=False), st.floats(-9, 9)]
_BIG_INTEGERS = st.sampled_from([-(2**63), 2**53, 2**63 - 4]).flatmap(
    lambda base: st.integers(base, base + 3)
)
_INFINITE = [st.sampled_from([-np.inf, -1.0, 1.0, np.inf]), st.floats(allow_nan=False)]
# Each column draws all its values from one of these.
_SOURCES: dict[Values, list[st.SearchStrategy[Any]]] = {
    "moderate": [*_TIED, st.integers(-200, 200).map(lambda value: value / 7)],
    "finite": _FINITE,
    "any": [*_FINITE, _BIG_INTEGERS, *_INFINITE],
}
_WEIGHTS = [st.sampled_from([0.0, 0.5, 1.0]), st.floats(1e-6, 1e6), st.just(2.0)]


class Space(NamedTuple):
    """The points of a design space, and the direction of each objective."""

    points: NDArray[Any]
    """A row for each design, and a column for each objective."""
    maximize: list[bool]
    """Whether more is better, for each objective."""


def columns(rows: Size = _ROWS, *, values: Values = "finite") -> st.SearchStrategy[NDArray[Any]]:
    """Draw a column of numbers, which may be constant, heavily tied or a few bits apart.

    Args:
        rows: Its length, or a strategy for that. Draw the length first for columns that must match.
        values: `"finite"` for any finite floats. `"any"` adds infinities, and 64-bit integers that
            floats would round. `"moderate"` keeps values small and either tied or well apart, which
            suits distances and weights, since they magnify rounding.

    Returns:
        A strategy for NumPy arrays.

    Raises:
        ValueError: If `rows` or `values` is invalid.

    Examples:
        >>> from hypothesis import given, settings
        >>> @settings(max_examples=10, database=None)
        ... @given(columns(5))
        ... def test_front(column):
        ...     assert fidcore.pareto_front(column[:, None]).any()
        >>> test_front()
    """
    return _column(_SOURCES[as_choice(values, tuple(_SOURCES), "values")], _sizes(rows, "rows"))


def weights(rows: Size = _ROWS) -> st.SearchStrategy[NDArray[Any]]:
    """Draw a column of weights, with ties and zeros, of which at least two are positive.

    Args:
        rows: Its length, which is at least 2, or a strategy for that.

    Returns:
        A strategy for NumPy arrays.

    Raises:
        ValueError: If `rows` is invalid.

    Examples:
        >>> from hypothesis import given, settings
        >>> @settings(max_examples=10, database=None)
        ... @given(weights(3))
        ... def test_perfect(w):
        ...     assert fidcore.wfm_tau([1, 2, 3], [4, 5, 6], w) == 1
        >>> test_perfect()
    """
    return _column(_WEIGHTS, _sizes(rows, "rows", 2)).filter(
        lambda each: np.count_nonzero(each) > 1
    )


def design_spaces(
    rows: Size = _ROWS, objectives: Size = _OBJECTIVES, *, values: Values = "finite"
) -> st.SearchStrategy[Space]:
    """Draw a design space whose objectives are `columns`, and whose designs may be duplicates.

    Args:
        rows: The number of designs, or a strategy for that.
        objectives: The number of objectives, or a strategy for that.
        values: The kind of values, as in `columns`.

    Returns:
        A strategy for the `points`, and whether to `maximize` each objective.

    Raises:
        ValueError: If an argument is invalid.

    Examples:
        >>> from hypothesis import given, settings
        >>> @settings(max_examples=10, database=None)
        ... @given(design_spaces())
        ... def test_front(space):
        ...     assert fidcore.pareto_front(space.points, maximize=space.maximize).any()
        >>> test_front()
    """
    as_choice(values, tuple(_SOURCES), "values")
    lengths, widths = _sizes(rows, "rows"), _sizes(objectives, "objectives")

    @st.composite
    def spaces(draw: st.DrawFn) -> Space:
        length, width = draw(lengths), draw(widths)
        points = np.column_stack([draw(columns(length, values=values)) for _ in range(width)])
        if length > 1 and draw(st.booleans()):
            points[-(length // 2) :] = points[: length // 2]
        return Space(points, draw(st.lists(st.booleans(), min_size=width, max_size=width)))

    return spaces()


def _sizes(size: Size, argument: str, least: int = 1) -> st.SearchStrategy[int]:
    if isinstance(size, st.SearchStrategy):
        return size
    rule = f"{argument} must be a strategy, or a whole number from {least} to {_MAX_SIZE:,}"
    return st.just(as_whole(size, least, _MAX_SIZE, rule))


@st.composite
def _column(
    draw: st.DrawFn, sources: list[st.SearchStrategy[Any]], lengths: st.SearchStrategy[int]
) -> NDArray[Any]:
    length = draw(lengths)
    return np.array(
        draw(st.lists(draw(st.sampled_from(sources)), min_size=length, max_size=length))
    )
