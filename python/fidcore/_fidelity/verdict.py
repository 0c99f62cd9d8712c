"""Says which model orders designs best, and which finds the front in the fewest simulations."""

from typing import TYPE_CHECKING, Any

from fidcore._display.words import METRIC_NAMES, amount, group_name, listed
from fidcore._fidelity import contenders
from fidcore._fidelity.contenders import Contender
from fidcore._fidelity.leads import describe_order
from fidcore._fidelity.summary import OverallTable

if TYPE_CHECKING:
    from fidcore._fidelity.comparison_table import ComparisonTable

_MOST_NAMED = 3
_NO_BETTER = "no better than no model"


def on_group(result: ComparisonTable, group: int) -> list[str]:
    """Returns the sentences, of which the first can stand alone."""
    verdict = _Verdict(result, contenders.in_group(result, group), METRIC_NAMES[result.metric])
    if result.groups[group] in result._partial_groups:
        return verdict.on_simulated(result._unsimulated([result.groups[group]], named=False))
    is_one_point = result.scores[result._rows_of(group)][0].front_size == 1
    goal = "the best design" if is_one_point else result._target("to_recall")
    return verdict.sentences("", f"Finding {goal} takes", verdict.warnings())


def on_groups(result: ComparisonTable) -> list[str]:
    metric, summary = METRIC_NAMES[result.metric], result.summary
    if summary is None:
        scored = (at for at in range(len(result.groups)) if contenders.in_group(result, at))
        if (only := next(scored, None)) is None:
            return [f"{metric} is undefined for every estimate."]
        first, *rest = on_group(result, only)
        return [f"For {group_name(result.groups[only])} alone: {first}", *rest]
    verdict = _Verdict(result, contenders.over_groups(result, summary), f"mean {metric}")
    if partial := result._partial_groups:
        return verdict.on_simulated(result._unsimulated(partial))
    scope = f"Over {summary.groups:,} groups, "
    takes = f"Finding {result._target('to_recall')} typically takes"
    return verdict.sentences(
        scope, takes, [*verdict.warnings(), *verdict.exceptions()] or verdict.shortlist(summary)
    )


class _Verdict:
    def __init__(self, result: ComparisonTable, models: list[Contender], metric: str) -> None:
        self.result, self.models, self.metric = result, models, metric
        self._by_cost = sorted(models, key=lambda each: (each.cost, each.ranks))
        self._leaders = [each for each in self._by_cost if each.orders_best]
        self._is_defined = any(order.rank for each in models for order in each.orders)
        self._none_helps = not any(map(self._helps, models))
        self._order = describe_order([each.orders for each in models], metric, result.confidence)

    def sentences(self, scope: str, takes: str, warnings: list[str]) -> list[str]:
        if not self._is_defined:
            return [f"{self.metric} is undefined for every estimate."]
        last = ["; ".join(warnings)] if warnings else []
        return [f"{each}." for each in (self._headline(scope), f"{takes} {self._costs()}", *last)]

    def on_simulated(self, lack: str) -> list[str]:
        """The front of the simulated designs need not be the true one, so no cost is quoted."""
        caveat = f"{lack}, so this describes only the simulated ones, and not the true front."
        return [caveat, f"Among those, {self._order}."] if self._is_defined else [caveat]

    def warnings(self) -> list[str]:
        """Says what the headline has not: who fails near the front, or does not beat no model."""
        clauses, is_said = [], self._none_helps
        named = self._with_leader(self._by_cost[:1])
        for each in named:
            faults = ["fails near the front"] * each.fails_near_front
            if not (is_said or self._helps(each) or each.is_useless):
                faults.append(f"may be {_NO_BETTER}")
            clauses += [f"{each.name} {' and '.join(faults)}"] * bool(faults)
        useless = [*{each.name: None for each in (*named, *self.models) if each.is_useless}]
        if useless and not is_said:
            clauses.append(f"{_subject(useless, 'is', 'are')} {_NO_BETTER}")
        return clauses

    def exceptions(self) -> list[str]:
        """Names the groups in which the model that is cheapest overall is of no use."""
        if not self._helps(best := self._by_cost[0]):
            return []
        result = self.result
        own = result.standings[self.models.index(best) * len(best.orders) :: len(result.estimates)]
        poor = [
            group_name(group)
            for group, each in zip(result.groups, own, strict=True)
            if contenders.is_useless(
                each.to_recall, each.no_model_to_recall, each.perfect_to_recall
            )
        ]
        return [f"{best.name} is {_NO_BETTER} for {listed(poor, _MOST_NAMED)}"] if poor else []

    def shortlist(self, summary: OverallTable) -> list[str]:
        best = self._by_cost[0]
        size = summary.rows[self.models.index(best) * len(best.orders)].shortlist
        if size is None or not self._helps(best):
            return []
        covered = f"{100 * summary.coverage:g}% of new workloads"
        return [f"With {best.name}, a shortlist of {size:,} is enough for {covered}"]

    def _with_leader(self, models: list[Contender]) -> list[Contender]:
        return models + [each for each in self._leaders[:1] if each not in models]

    def _helps(self, model: Contender) -> bool:
        return not (model.is_useless or model.may_be_luck(self.result.confidence, len(self.models)))

    def _headline(self, scope: str) -> str:
        (best, *rivals), order = self._by_cost, self._order
        if self._none_helps:
            verbs = ("is", "are") if best.is_useless else ("may be", "may be")
            subject = _subject([each.name for each in (best, *rivals)], *verbs)
            return f"{scope}{subject} {_NO_BETTER}; {order if rivals else _as_it(order, best)}"
        if not rivals:
            return scope + order
        tied = [each for each in (best, *rivals) if each.cost == best.cost]
        soonest = f"{_subject([each.name for each in tied], 'finds', 'find')} the front soonest"
        if best not in self._leaders:
            disagree = f"{scope}order and cost disagree" if scope else "Order and cost disagree"
            return f"{disagree}: {order}, but {soonest}"
        if len(self._leaders) > 1:
            is_draw = len(tied) == 2 and tied == self._leaders
            return f"{scope}{order}, and {'find the front equally soon' if is_draw else soonest}"
        is_clear = (
            self._helps(best)
            and not best.fails_near_front
            and all(each.is_beaten(self.result.confidence) for each in rivals)
        )
        title = "is the best guide" if is_clear else "comes first on both counts"
        speed = "finds the front " + ("soonest" if len(tied) == 1 else "as soon as any")
        pronoun = "it " * (len(best.orders) > 1)
        return f"{scope}{best.name} {title}: {_as_it(order, best)}, and {pronoun}{speed}"

    def _costs(self) -> str:
        best, *rest = self._with_leader(self._by_cost[:2])
        first = f"{amount(best.cost)} simulation{'s' * (best.cost != 1)} with {best.name}"
        others = (f"{amount(each.cost)} with {each.name}" for each in rest)
        return listed([first, *others, f"{amount(best.no_model_cost)} with no model"])


def _as_it(clause: str, subject: Contender) -> str:
    name = f"{subject.name} "
    return f"it {clause.removeprefix(name)}" if clause.startswith(name) else clause


def _subject(names: list[Any], singular: str, plural: str) -> str:
    return f"{listed(names, _MOST_NAMED)} {singular if len(names) == 1 else plural}"
