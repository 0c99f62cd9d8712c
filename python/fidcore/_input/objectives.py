"""Checks the objectives of a design space, and works out which of them are maximised."""

from collections.abc import Hashable, Sequence
from numbers import Integral

import numpy as np

from fidcore._input.alignment import check_alignment, row_indexes
from fidcore._input.columns import Columns, as_columns
from fidcore._input.errors import check_limit
from fidcore._input.failures import FailureRules, Outcomes
from fidcore._input.frames import kind_of
from fidcore._input.names import as_names, position_of
from fidcore._input.options import option
from fidcore._types import Maximize, NanPolicy, Values

MAX_OBJECTIVES = 256
_BOOLS = bool | np.bool_

# The core's functions take a design space as these first arguments: its objectives, the positions
# of the maximised ones, the policy for missing values, and which designs failed.
type Points = tuple[Columns, list[int], NanPolicy, Outcomes]


def as_points(
    points: Values,
    maximize: Maximize,
    nan_policy: NanPolicy,
    failures: FailureRules,
    by_order: bool = False,
) -> Points:
    columns = as_columns(
        points,
        "points",
        check_objectives,
        failures.words,
        by_order=by_order and not failures.are_set,
    )
    if columns.indexes:
        check_alignment(columns)
    descending = [] if maximize is False else maximized(maximize, columns.width, columns.names)
    if not failures.are_set:
        return columns, descending, nan_policy, None
    (columns,), outcomes = failures.sift([columns], failures.constrained_among(columns), nan_policy)
    return columns, descending, "omit", outcomes


def check_objectives(count: int) -> int:
    advice = "; each design must be a row, and each objective a column"
    check_limit("the design space", count, "objectives", MAX_OBJECTIVES, advice)
    return count


def maximized(maximize: Maximize, count: int, names: Sequence[Hashable]) -> list[int]:
    """Returns the positions of the objectives that one bool, a bool for each, or names pick."""
    if isinstance(maximize, _BOOLS):
        return list(range(count)) if maximize else []
    if kind_of(maximize) == "mapping":
        raise ValueError("maximize must be bools or the names to maximise, not a mapping")
    choices = as_names(np.asarray(maximize).tolist() if kind_of(maximize) == "xarray" else maximize)
    if not choices or not all(isinstance(choice, _BOOLS) for choice in choices):
        could_be_flags = len(choices) == count > 1 and all(
            isinstance(choice, Integral) and choice in {0, 1} & {*names} for choice in choices
        )
        if choices and (could_be_flags or not names):
            raise ValueError(f"maximize must be a bool for each objective, not {maximize!r}")
        return [position_of(name, names, option("maximize"), "objective") for name in choices]
    if len(choices) != count:
        raise ValueError(f"maximize has {len(choices)} entries for {count} objectives")
    positions: Sequence[int] = range(count)
    for index in row_indexes(maximize, "maximize"):
        positions = _labelled_positions(index.labels.tolist(), names)
    return sorted(position for position, chosen in zip(positions, choices, strict=True) if chosen)


def _labelled_positions(labels: list[Hashable], names: Sequence[Hashable]) -> Sequence[int]:
    """Finds the objectives that a Series of bools labels. By default, its labels just count."""
    counting = range(len(labels))
    if labels == [*counting] and {*names} != {*labels}:
        return counting
    if len({*labels}) < len(labels) or {*labels} != {*(names or counting)}:
        raise ValueError(
            f"maximize has the labels {labels}, but the objectives are {[*(names or counting)]}; "
            "make them match, or pass a list to go by position"
        )
    return [[*(names or counting)].index(label) for label in labels]
