"""What a training loop measures: a fidelity metric, or the regret of the top picks."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from fidcore import _core
from fidcore._fidelity.grouped import rank_groups
from fidcore._input.columns import Columns
from fidcore._input.errors import warn_undefined
from fidcore._input.labels import Groups
from fidcore._input.options import METRICS, as_choice, as_whole
from fidcore._types import Metric

type Measure = Metric | Literal["regret"]


class Criterion(NamedTuple):
    metric: Measure
    picks: int
    maximize: bool

    @property
    def name(self) -> str:
        return f"regret@{self.picks}" if self.metric == "regret" else self.metric

    @property
    def is_weighted(self) -> bool:
        return self.metric in ("wfm_tau", "wfm_rho")

    @property
    def is_loss(self) -> bool:
        return self.metric == "regret"

    def prepare(
        self, actual: Columns, weights: Columns | None, groups: Groups | None
    ) -> Callable[[Columns], float]:
        """Returns a function of the predictions. Weights matter only to a weighted metric."""
        if actual.rows == 0:
            raise ValueError(f"{actual.argument} has no rows")
        if groups and (is_blank := groups.numbers == len(groups.labels)).any():
            raise ValueError(f"the groups have no label at row {is_blank.argmax()}")
        if self.metric == "regret":
            return self._regret(_complete(actual), groups)
        if self.is_weighted and weights is None:
            raise ValueError(
                f"metric {self.metric!r} needs a weight for each row that it scores, such as its "
                "pareto_weights"
            )
        weights = _complete(weights) if weights and self.is_weighted else None
        ranked = rank_groups(self.metric, _complete(actual), weights, groups, "raise")
        return lambda found: ranked.means(_complete(found), "adjusted", "raise")[0]

    def _regret(self, actual: Columns, groups: Groups | None) -> Callable[[Columns], float]:
        if self.picks >= (np.bincount(groups.numbers).max() if groups else actual.rows):
            warn_undefined([f"count {self.picks:,} picks every row, so every model's regret is 0"])

        def regret(found: Columns) -> float:
            value = _core.mean_regret(actual, _complete(found), self.picks, self.maximize, groups)
            if value == np.inf:
                warn_undefined(["regret is infinite, since it is a share of a best value of 0"])
            return value

        return regret


def _complete(column: Columns) -> Columns:
    """The core's own message would suggest `nan_policy`, which a training loop does not have."""
    if (is_missing := column.missing()).any():
        raise ValueError(f"{column.argument} has a missing value at row {is_missing.argmax()}")
    return column


def as_criterion(metric: Measure, count: int | None, maximize: bool | None) -> Criterion:
    metric = as_choice(metric, (*METRICS, "regret"), "metric")
    if metric != "regret":
        if count is not None or maximize is not None:
            raise ValueError(f"count and maximize are for metric 'regret', and not for {metric!r}")
        return Criterion(metric, 0, False)
    if not isinstance(maximize, bool | np.bool_ | None):
        raise ValueError(f"maximize must be True or False, not {maximize!r}")
    picks = as_whole(
        1 if count is None else count, 1, 2**63, "count must be a whole number above 0"
    )
    return Criterion(metric, picks, bool(maximize))
