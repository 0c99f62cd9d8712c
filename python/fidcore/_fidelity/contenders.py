"""Gives the models of one group, and those of a summary over groups, one form for the verdict."""

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from fidcore._display.words import counted
from fidcore._fidelity.score import Fidelity
from fidcore._fidelity.standing import Standing
from fidcore._fidelity.summary import OverallTable

if TYPE_CHECKING:
    from fidcore._fidelity.comparison_table import ComparisonTable

# Among the 50 designs nearest the front, a τ under this is within two standard errors of chance.
_CHANCE_NEAR_FRONT = 0.2
# A model that needs less than this share of the simulations of no model has not failed anyone.
_COSTLY_SHARE = 0.25


class Order(NamedTuple):
    """How well one estimate orders its objective."""

    estimate: Hashable
    rank: int | None
    value: float
    low: float
    high: float
    no_interval: str | None
    no_model: float
    behind: float
    p_value: float
    where: str = ""
    """The rows on which it was compared with the leader, if those are not all."""

    def is_beaten(self, confidence: float) -> bool:
        return self.rank is None or (self.behind > 0 and self.p_value < 1 - confidence)


class Contender(NamedTuple):
    name: Hashable
    orders: list[Order]
    """One for each estimated objective."""
    cost: float
    """The simulations that reach the recall target."""
    no_model_cost: float
    perfect_cost: float
    no_model_chance: float
    cost_p_value: float = math.nan
    is_random_near_front: bool = False

    @property
    def ranks(self) -> list[float]:
        return [each.rank or math.inf for each in self.orders]

    @property
    def orders_best(self) -> bool:
        """A leader with few estimates may be matched on the rows that it has."""
        return all(each.rank == 1 or each.behind <= 0 for each in self.orders)

    @property
    def is_useless(self) -> bool:
        return is_useless(self.cost, self.no_model_cost, self.perfect_cost)

    @property
    def fails_near_front(self) -> bool:
        is_costly = self.cost > max(self.perfect_cost, _COSTLY_SHARE * self.no_model_cost)
        return self.is_random_near_front and is_costly

    def is_beaten(self, confidence: float) -> bool:
        """Whether it is significantly behind in some objective, and in cost if that was tested."""
        is_cost_in_doubt = self.cost_p_value >= 1 - confidence
        return not is_cost_in_doubt and any(each.is_beaten(confidence) for each in self.orders)

    def may_be_luck(self, confidence: float, models: int) -> bool:
        """A front of a few points is easily found by luck, so a good order also counts.

        One of many models is bound to be lucky, so both tests have Bonferroni's correction.
        """
        from statistics import NormalDist  # noqa: PLC0415 (keeps `import fidcore` quick)

        tail, normal = min((1 - confidence) / 2, 0.49), NormalDist()
        widening = normal.inv_cdf(tail / models) / normal.inv_cdf(tail)
        orders_better = all(
            each.value - widening * (each.value - each.low) > each.no_model for each in self.orders
        )
        is_chancy = self.no_model_chance > 2 * tail / models and self.cost > self.perfect_cost
        return is_chancy and not orders_better


def is_useless(cost: float | None, no_model: float | None, perfect: float | None) -> bool:
    """Where no model is as good as a perfect one, a model that matches them is not blamed."""
    return bool(cost and no_model and perfect and cost >= no_model and cost > perfect)


def orders_in_group(result: ComparisonTable, group: int) -> list[list[Order]]:
    """For each model, lists how well it orders each estimated objective."""
    width, span = result._problem.actual.width, result._rows_of(group)
    scores, standings = result.scores[span], result.standings[span]
    leaders = {
        at % width: score
        for at, (score, standing) in reversed([*enumerate(zip(scores, standings, strict=True))])
        if standing.rank == 1
    }
    orders = [
        _order(result, at, scores[at], standings[at], leaders.get(at % width))
        for at in range(len(scores))
    ]
    return [orders[at : at + width] for at in range(0, len(orders), width)]


def in_group(result: ComparisonTable, group: int) -> list[Contender]:
    """Lists the models that have enough estimates to be scored."""
    width, span = result._problem.actual.width, result._rows_of(group)
    scores, standings, found = result.scores[span], result.standings[span], []
    names = result._problem.models
    for model, orders in enumerate(orders_in_group(result, group)):
        own = range(model * width, (model + 1) * width)
        first = standings[own[0]]
        if (
            first.to_recall
            and first.no_model_to_recall
            and first.perfect_to_recall
            and all(scores[at].n > 1 for at in own)
        ):
            is_random = any(standings[at].near_front_tau < _CHANCE_NEAR_FRONT for at in own)
            costs = first.to_recall, first.no_model_to_recall, first.perfect_to_recall
            found.append(
                Contender(names[model], orders, *costs, first.no_model_chance, math.nan, is_random)
            )
    return found


def over_groups(result: ComparisonTable, summary: OverallTable) -> list[Contender]:
    width, found = len(summary.no_model), []
    for model, name in enumerate(result._problem.models):
        rows = summary.rows[model * width : (model + 1) * width]
        orders = [
            Order(
                row.estimate,
                row.rank,
                row.mean,
                row.low,
                row.high,
                None,
                level.mean,
                row.behind,
                row.p_value,
            )
            for row, level in zip(rows, summary.no_model, strict=True)
        ]
        costs = rows[0].to_recall, summary.no_model[0].to_recall, summary.perfect.to_recall
        tests = rows[0].no_model_chance, rows[0].to_recall_p_value
        found.append(Contender(name, orders, *costs, *tests))
    return found


def _order(
    result: ComparisonTable, at: int, score: Fidelity, standing: Standing, leader: Fidelity | None
) -> Order:
    is_partial = standing.n_shared < max(score.n, (leader or score).n)
    return Order(
        result.estimates[at],
        standing.rank,
        getattr(score, result.metric),
        standing.low,
        standing.high,
        standing.no_interval,
        standing.no_model_metric,
        standing.behind,
        standing.p_value,
        f" on the {counted(standing.n_shared, 'row')} that both have" * is_partial,
    )
