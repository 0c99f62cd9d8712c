"""All the metrics at once, with weights from the design space itself."""

from dataclasses import dataclass
from typing import TypedDict, Unpack, overload

from fidcore import _core
from fidcore._display.preview import Summary
from fidcore._display.records import ScalarRecord
from fidcore._fidelity.problem import problem_of_columns
from fidcore._input.columns import Columns
from fidcore._input.errors import fault, warn_of_caveats
from fidcore._input.failures import as_failure_rules
from fidcore._types import (
    Constraints,
    Failed,
    ManyColumns,
    Maximize,
    NanPolicy,
    OneColumn,
    Ties,
    Values,
)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Fidelity(Summary, ScalarRecord):
    """How well one estimate orders one objective. The four metrics are 1 for the right order."""

    n: int
    """The number of rows that were scored."""
    omitted: int
    """The number of rows left out because they lack an objective or the estimate."""
    front_size: int
    """The number of rows on the front of the whole space, whether scored or not."""
    effective_n: float
    """About how many rows the weighted metrics rest on: `(Σw)² / Σw²` for weights `w`."""
    fm_rho: float
    """Spearman's ρ."""
    wfm_rho: float
    """Spearman's ρ, in which a design counts less the farther it is from the front."""
    fm_tau: float
    """Kendall's τ."""
    wfm_tau: float
    """Kendall's τ, in which a design counts less the farther it is from the front."""
    wfm_rho_chance: float
    """The average `wfm_rho` of estimates in random order."""
    fidelity_error: float
    """`50 * (1 - fm_rho)`, in percent."""
    mean_error: float
    """The mean of `|estimated - actual| / |actual|`, in percent."""
    max_error: float
    """The largest of those errors, in percent."""
    failed: int
    """The number of designs that failed or break a constraint. They are not among the `omitted`."""


class _Options(TypedDict, total=False):
    maximize: Maximize
    s: float
    k: float
    ties: Ties
    failed: Failed
    constraints: Constraints
    nan_policy: NanPolicy


@overload
def score(
    actual: Values, estimated: OneColumn, others: Values = None, **options: Unpack[_Options]
) -> Fidelity: ...
@overload
def score(
    actual: Values, estimated: ManyColumns, others: Values = None, **options: Unpack[_Options]
) -> list[Fidelity]: ...
def score(
    actual: Values,
    estimated: Values,
    others: Values = None,
    *,
    maximize: Maximize = False,
    s: float = 1000,
    k: float = 1,
    ties: Ties = "adjusted",
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> Fidelity | list[Fidelity]:
    """Score how well estimates order designs, both overall and near the Pareto front.

    It finds the front of `actual` and `others`, weights each design as `pareto_weights` does, and
    computes all four metrics. It takes O(n log² n) time.

    Args:
        actual: The true value of each design, in the objective that is scored.
        estimated: A model's estimate of that value, or a table with a column for each model.
        others: The true values of the other objectives, as one column or several.
        maximize: A bool for each objective that says whether higher is better, starting with the
            scored one. A single True is accepted only without `others`.
        s: How steeply the weight falls with distance from the front.
        k: The power of that distance.
        ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equations.
        failed: The designs that failed to build or run. Give True or False for each row, or the
            numbers or words that mark a failure, with `"blank"` for a missing value.
        constraints: Limits on `actual` or on named `others`, such as `"area <= 50"`. A design that
            breaks one counts as failed.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        A `Fidelity` for one column of estimates, or a list of them for several.

    Raises:
        ValueError: If the columns differ in length, hold something other than numbers, or have
            fewer than two usable rows, or if an objective is infinite.

    Examples:
        >>> cycles, area = [100, 120, 150, 200], [9, 6, 7, 2]
        >>> result = fidcore.score(cycles, [90, 130, 125, 210], others=area)
        >>> result.front_size, round(result.fm_tau, 3), round(result.wfm_tau, 3)
        (3, 0.667, 0.998)
    """
    failures = as_failure_rules(failed, constraints)
    problem = problem_of_columns(
        actual, estimated, failures, nan_policy, others, maximize, (s, k), ties
    )
    scores = checked_scores(_core.score(problem), "actual", estimates := problem.estimates)
    return scores[0] if estimates.is_single else list(scores)


def checked_scores(found: _core._Scores, actual: str, estimates: Columns) -> tuple[Fidelity, ...]:
    """Raises if no estimate has two usable rows, and warns of any undefined metric."""
    if any(found["caveat"]):
        if max(found["n"]) < 2:
            raise fault("too_few_rows", column=estimates.labels[0], rows=found["n"][0])
        warn_of_caveats(found["caveat"], actual, estimates.labels)
    return Fidelity._from_lists(found)
