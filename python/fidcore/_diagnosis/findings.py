"""The words for what the tests find, and the choice of the weakest parameter."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Final, Literal

import numpy as np

from fidcore._types import Floats

if TYPE_CHECKING:
    from fidcore._diagnosis.parameter_tables import ParameterTable, StepTable

type Finding = (
    Literal["backwards", "ignored", "no clear effect", "too few pairs", "constant"] | None
)

BACKWARDS: Final = "backwards"
IGNORED: Final = "ignored"
NO_EFFECT: Final = "no clear effect"
TOO_FEW: Final = "too few pairs"
CONSTANT: Final = "constant"
# The core gives a finding as its position here.
FINDINGS: tuple[Finding, ...] = None, BACKWARDS, IGNORED, NO_EFFECT, TOO_FEW, CONSTANT
FAULTS: tuple[Literal["backwards", "ignored"], ...] = BACKWARDS, IGNORED


def taus_or_zero(table: ParameterTable | StepTable) -> Floats:
    """Gives τ as 0 where the actual values move but the estimates never do."""
    return np.where(np.isnan(table.fm_tau) & ~np.isnan(table.accuracy), 0, table.fm_tau)


def mean_taus(groups: Sequence[ParameterTable]) -> Floats:
    """Averages each parameter's τ over the groups that have one."""
    taus = np.array([*map(taus_or_zero, groups)])
    with np.errstate(invalid="ignore"):
        means: Floats = np.nansum(taus, axis=0) / np.isfinite(taus).sum(axis=0)
    return means


def weakest(groups: Sequence[ParameterTable]) -> int | None:
    """Returns the position of the parameter that `ParameterTable.weakest` describes."""
    taus, findings = mean_taus(groups), zip(*(each.finding for each in groups), strict=True)
    candidates = [
        ({*found}.isdisjoint(FAULTS), {*found} <= {NO_EFFECT, CONSTANT}, taus[at], at)
        for at, found in enumerate(findings)
        if not np.isnan(taus[at])
    ]
    return min(candidates)[-1] if candidates else None
