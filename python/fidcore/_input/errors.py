"""Words for the faults and caveats that the core finds."""

import warnings
from collections.abc import Iterable

from fidcore._core import ColumnError
from fidcore._input.columns import Coerced, labels_of

_FAULTS = {
    "length": "{column} has {0} rows, but {first} has {1}",
    "too_many_rows": "{column} has {0:,} rows, more than the limit of {1:,}",
    "missing": (
        "{column} has {1} missing (NaN, null or masked), the first at row {0}; "
        "pass nan_policy='omit' to leave such rows out"
    ),
    "too_few_rows": "at least two usable rows are needed, and {column} leaves {0}",
    "infinite_objective": "{column} is infinite at row {0}, so it has no distance from the front",
    "bad_weight": "{column} must be finite and non-negative, and row {0} is not",
    "too_few_weights": "{column} must be positive on at least two usable rows, not on {0}",
    "infinite": "{column} is infinite at row {0}, so no line can pass near it",
    "underdetermined": (
        "too few rows: {0:,} usable, and least squares needs more than {1:,}, the rank of the "
        "features with the intercept; use fewer features, or fit_robust"
    ),
    "cut_too_deep": (
        "too few rows: alpha keeps {0:,}, and least squares needs more than {1:,}, their rank "
        "with the intercept; raise alpha, or use fit_robust"
    ),
    "out_of_range": "the model's number for {column} is beyond a float's range; rescale the data",
}
_CAVEATS = {
    "constant_actual": "{actual} is constant, so there is no order to match",
    "constant_estimate": "{estimate} is constant, so it puts nothing in order",
    "weight_on_ties": (
        "the denominator for {estimate} is zero: "
        "the rows that carry weight are all tied, or all at the middle rank"
    ),
    "too_few_rows": "{estimate} has fewer than two usable rows",
}
WHY_NO_INTERVAL = {
    "constant_actual": "the actual values are constant",
    "constant_estimate": "the estimate is constant",
    "weight_on_ties": "the rows that carry weight are all tied",
    "too_few_rows": "there are under two usable rows",
    "few_points": "there are under 10 effective points",
    "hinges_on_one_row": "the metric would be undefined without one of the rows",
}


class UndefinedMetricWarning(RuntimeWarning):
    """A metric has a zero denominator, one side of it is constant, or it has no interval."""


class TooFewRowsError(ValueError):
    """The rows do not determine a least-squares fit."""


def fault(kind: str, label: str, *figures: int, first: str = "") -> ValueError:
    error = TooFewRowsError if kind in ("underdetermined", "cut_too_deep") else ValueError
    return error(_FAULTS[kind].format(*figures, column=label, first=first))


def explain(error: ColumnError, **arguments: Coerced | None) -> ValueError:
    """`arguments` are those of the core's call, in its order, under the names that users know."""
    labels = [
        label
        for name, each in arguments.items()
        if each is not None
        for label in labels_of(each, name)
    ]
    kind, column, *figures = error.args
    return fault(kind, labels[column], *figures, first=labels[0])


def describe(caveat: str, actual: str, estimate: str) -> str:
    return _CAVEATS[caveat].format(actual=actual, estimate=estimate)


def warn(
    caveats: Iterable[str | None], actual: str, estimates: Iterable[str], stacklevel: int
) -> None:
    """`stacklevel` counts from the caller, as if it had called `warnings.warn`."""
    pairs = zip(caveats, estimates, strict=True)
    for message in dict.fromkeys(
        describe(caveat, actual, label) for caveat, label in pairs if caveat
    ):
        warnings.warn(message, UndefinedMetricWarning, stacklevel=stacklevel + 1)
