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
    to_adrs: int | None
    """The simulations that it takes to reach the ADRS target, as in `Search`, or None if there are
    no estimates. This field and the next belong to the whole model, as do the picks."""
    to_recall: int | None
    """The simulations that it takes to reach the recall target."""
    near_front_tau: float
    """Kendall's τ among the 50 designs nearest the front, and any that are as near."""
    no_model_metric: float
    """The best metric of a known objective that serves as the estimate, either way round. If there
    is none, it is the metric's level by chance."""
    no_model_to_adrs: int | None
    """The `to_adrs` of estimates that are all different and in random order."""
    no_model_to_recall: int | None
    """The `to_recall` of those."""
    no_model_chance: float
    """About how likely those are to reach the recall target within this estimate's `to_recall`."""
    perfect_to_adrs: int | None
    """The `to_adrs` of the actual values."""
    perfect_to_recall: int | None
    """The `to_recall` of the actual values."""


class Entry(NamedTuple):
    estimate: Hashable
    fidelity: Fidelity
    standing: Standing
