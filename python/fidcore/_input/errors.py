"""The messages about bad data and undefined metrics, whether Python or the core finds them."""

import os
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from contextvars import ContextVar

from fidcore._input.options import option

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep  # noqa: PTH120 (pathlib loads slowly)
_FAULTS = {
    "length": "{column} has {rows} rows, but {first} has {expected}",
    "missing": (
        "{column} has {count} missing (NaN, null or masked), the first at row {row}; "
        "pass nan_policy='omit' to leave such rows out"
    ),
    "too_few_rows": "at least two usable rows are needed, and {column} leaves {rows}",
    "too_many_picks": (
        "count must be a whole number from 1 to the number of usable rows, "
        "which is {rows:,}, not {count}"
    ),
    "small_budget": "{budget} must be at least {least:,}, or the sample is too small to judge by",
    "spent_budget": (
        "{budget} counts the {spent:,} designs that are already planned or simulated, "
        "so it must be at least {least:,}"
    ),
    "infinite_objective": "{column} is infinite at row {row}, so it has no distance from the front",
    "bad_weight": "{column} must be finite and non-negative, and row {row} is not",
    "too_few_weights": "{column} must be positive on at least two usable rows, not on {count}",
    "infinite": "{column} is infinite at row {row}, so it cannot be used in a linear model",
    "underdetermined": (
        "too few rows: {rows:,} usable, and least squares needs more than {rank:,}, the rank of "
        "the features with the intercept; use fewer features, or {fit_robust}"
    ),
    "cut_too_deep": (
        "too few rows: alpha keeps {rows:,}, and least squares needs more than {rank:,}, their "
        "rank with the intercept; raise {alpha}, or use {fit_robust}"
    ),
    "too_few_resamples": (
        "too few rows: only {count:,} of {resamples:,} resamples have enough to fit; "
        "use fewer features, or {fit_robust}"
    ),
    "out_of_range": "the model's number for {column} is beyond a float's range; rescale the data",
    "damaged": "line {line}: {why}",
    "too_large": "the table passes the limit of {limit} {what}",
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
    "undefined_without_one_row": "the metric would be undefined without one of the rows",
    "blank_designs": "over a twentieth of the planned designs are blank, and may be the slow ones",
}

_is_quiet = ContextVar("fidcore.quiet", default=False)


class UndefinedMetricWarning(RuntimeWarning):
    """Warns that a metric or its interval is undefined, and says why.

    The usual causes are a constant column and too few usable rows.
    """


class ExtrapolationWarning(RuntimeWarning):
    """Warns that a model predicted rows that are unlike those it was fitted on.

    The model's `in_range` says which rows they are.
    """


class TooFewRowsError(ValueError):
    """The rows do not determine a least-squares fit."""


def fault(kind: str, **fields: object) -> ValueError:
    """Builds the exception for a kind of bad data. The core calls this too."""
    options = {name: option(name) for name in ("alpha", "budget", "fit_robust")}
    text = _FAULTS[kind].format(**fields, **options)
    is_underdetermined = kind in ("underdetermined", "cut_too_deep", "too_few_resamples")
    return TooFewRowsError(text) if is_underdetermined else ValueError(text)


def check_limit(subject: str, count: int, unit: str, limit: int, advice: str = "") -> None:
    if count > limit:
        found = f"{subject} has {count:,} {unit}"
        raise ValueError(f"{found}, more than the limit of {limit:,}{advice}")


def describe_caveat(caveat: str, actual: str, estimate: str) -> str:
    return _CAVEATS[caveat].format(actual=actual, estimate=estimate)


def without_warnings() -> AbstractContextManager[object]:
    """Silences `warn`. Unlike `warnings.catch_warnings`, it affects no other thread."""
    return _is_quiet.set(True)


def warn(category: type[Warning], message: str) -> None:
    """Attributes the warning to the line that called fidcore."""
    if not _is_quiet.get():
        warnings.warn(message, category, skip_file_prefixes=(_PACKAGE,))


def warn_undefined(messages: Iterable[str]) -> None:
    """Gives each distinct message once."""
    for message in dict.fromkeys(messages):
        warn(UndefinedMetricWarning, message)


def warn_of_caveats(caveats: Iterable[str | None], actual: str, estimates: Iterable[str]) -> None:
    pairs = zip(caveats, estimates, strict=True)
    warn_undefined(describe_caveat(caveat, actual, label) for caveat, label in pairs if caveat)
