"""One estimate's place among its rivals."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from fidcore._display.preview import Summary
from fidcore._display.records import ScalarRecord
from fidcore._fidelity.score import Fidelity


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Standing(Summary, ScalarRecord):
    """One estimate's place in its group by the chosen metric, and what trusting it would cost."""

    rank: int | None
    """1 for the leader, or None if the metric is undefined."""
    low: float
    """The lower end of the metric's confidence interval."""
    high: float
    """The upper end of that interval."""
    no_interval: str | None
    """Why `low` and `high` are NaN, if they are."""
    behind: float
    """The leader's metric minus this estimate's, on the rows that both have."""
    behind_low: float
    """The lower end of the confidence interval of `behind`."""
    behind_high: float
    """The upper end of that interval."""
    p_value: float
    """The two-sided p-value of `behind`."""
    n_shared: int
    """The number of rows that both this estimate and the leader have."""
    n_picked: int
    """The number of designs on the estimate's front, with the other objectives as they are."""
    adrs: float
    """How far those picks fall short of the true front, as in `Selection`."""
    random_adrs: float
    """The mean ADRS of as many random picks."""
    front_recall: float
    """The share of the true front that was picked."""
    top10_regret: float
    """The `regret` of `top_k`, for ten picks or as many designs as there are."""


class Entry(NamedTuple):
    estimate: Hashable
    fidelity: Fidelity
    standing: Standing
