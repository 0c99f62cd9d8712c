"""Turns a table of scores into a check that can fail."""

import math
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from fidcore._display.report import Note
from fidcore._display.words import METRIC_NAMES, counted, group_name, listed
from fidcore._fidelity.problem import Problem
from fidcore._input.names import position_of
from fidcore._input.options import as_whole, is_number, option
from fidcore._types import GroupKey

if TYPE_CHECKING:
    from fidcore._fidelity.comparison_table import ComparisonTable, ScoreReport


class Gate(NamedTuple):
    """Each field but `max_omitted` is None unless it sets a condition."""

    min_fidelity: float | None = None
    max_to_adrs: int | None = None
    max_to_recall: int | None = None
    baseline: int | None = None
    """The position of the model that the others must match."""
    max_omitted: int = 0

    @property
    def is_set(self) -> bool:
        return self._replace(max_omitted=0) != Gate()

    def on_scores(self, result: ScoreReport) -> Iterator[Note]:
        """Yields the failures that can be told without searches."""
        if not self.is_set:
            return
        if partial := result._partial_groups:
            text = f"{result._unsimulated(partial)}, so no gate can vouch for the whole space"
            yield Note("unsimulated", text, result._blank_objectives, tuple(filter(None, partial)))
        width, count = result._problem.actual.width, len(result.estimates)
        lead, figures = result._vouched
        gated = {name for at, name in enumerate(result.estimates) if at // width != self.baseline}
        for estimate, at in {name: at for at, name in enumerate(result.estimates)}.items():
            if (least := self.min_fidelity) is not None and estimate in gated:
                values = zip(result.groups, figures[at::count], strict=True)
                low = {group: _shown(value, least) for group, value in values if not value >= least}
                need = f"{estimate} needs {METRIC_NAMES[result.metric]} of at least {least}"
                yield from _failure("low_fidelity", f"{need}, and {lead}", low, estimate)
            if (missing := result._census.blanks[estimate]) > self.max_omitted:
                allowed = f"{option('max_omitted')} allows {self.max_omitted:,}"
                text = f"{estimate} is missing on {counted(missing, 'row')}, and {allowed}"
                yield Note("missing_estimates", text, (estimate,), value=missing)

    def on_standings(self, result: ComparisonTable) -> Iterator[Note]:
        width = result._problem.actual.width
        for model, name in enumerate(result._problem.models if self.is_set else ()):
            if model == self.baseline:
                continue
            for field, most in (("to_adrs", self.max_to_adrs), ("to_recall", self.max_to_recall)):
                if most is not None:
                    costs = _by_group(result, "standings", model * width, field).items()
                    high = {group: _count(n) for group, n in costs if n is None or n > most}
                    budget = counted(most, "simulation")
                    need = f"{name} must reach {result._target(field)} within {budget}"
                    yield from _failure("high_cost", f"{need}, and it takes", high, name)
            if self.baseline is not None:
                yield from _against_baseline(result, model, self.baseline)


def as_gate(
    min_fidelity: Any,
    max_omitted: Any,
    max_to_adrs: Any = None,
    max_to_recall: Any = None,
    baseline: int | None = None,
) -> Gate:
    least, most = option("min_fidelity"), option("max_omitted")
    if min_fidelity is not None:
        if not (is_number(min_fidelity) and -1e308 < min_fidelity <= 1):
            raise ValueError(f"{least} must be a number up to 1, not {min_fidelity!r}")
        min_fidelity = float(min_fidelity)
    budgets = _budget(max_to_adrs, "max_to_adrs"), _budget(max_to_recall, "max_to_recall")
    gate = Gate(min_fidelity, *budgets, baseline)
    if max_omitted is None:
        return gate
    if not gate.is_set:
        raise ValueError(f"{most} is part of the gate, and needs {least} or another condition")
    return gate._replace(max_omitted=as_whole(max_omitted, 0, 2**63, f"{most} must be 0 or more"))


def baseline_model(problem: Problem, baseline: Hashable) -> int | None:
    """Returns the position of the model that has this estimate."""
    if baseline is None:
        return None
    names, argument = problem.estimates.names, option("baseline")
    model = position_of(baseline, names, argument, "estimate") // problem.actual.width
    if len(problem.models) == 1:
        raise ValueError(f"{argument} {baseline!r} leaves no other estimate to hold to it")
    return model


def _budget(value: Any, name: str) -> int | None:
    rule = f"{option(name)} must be a whole number of simulations, 1 or more"
    return None if value is None else as_whole(value, 1, 2**63, rule)


def _against_baseline(result: ComparisonTable, model: int, baseline: int) -> Iterator[Note]:
    """Where the baseline orders nothing its metric counts as 0, but a model must have one."""
    width, names = result._problem.actual.width, result._problem.models
    pair, worse = (
        (model * width, baseline * width),
        f"{names[model]} is worse than {names[baseline]}",
    )
    for objective in range(width):
        own, bar = (_by_group(result, "scores", at + objective, result.metric) for at in pair)
        bar = {group: 0 if math.isnan(value) else value for group, value in bar.items()}
        low = {
            group: f"{_shown(value, bar[group])} against {bar[group]:z.3f}"
            for group, value in own.items()
            if math.isnan(value) or value < bar[group]
        }
        whose = f" for {result._problem.objectives[objective]}" * (width > 1)
        lead = f"{worse}: its {METRIC_NAMES[result.metric]}{whose} is"
        yield from _failure("below_baseline", lead, low, names[model])
    own, bar = (_by_group(result, "standings", at, "to_recall") for at in pair)
    high = {
        group: f"{cost:,} against {bar[group]:,}"
        for group, cost in own.items()
        if cost and bar[group] and cost > bar[group]
    }
    lead = f"{worse}: its simulations to {result._target('to_recall')} are"
    yield from _failure("below_baseline", lead, high, names[model])


def _by_group(
    result: ComparisonTable, records: str, estimate: int, field: str
) -> dict[GroupKey, Any]:
    own = getattr(result, records)[estimate :: len(result.estimates)]
    return {group: getattr(each, field) for group, each in zip(result.groups, own, strict=True)}


def _failure(kind: str, lead: str, found: dict[GroupKey, str], name: Hashable) -> Iterator[Note]:
    """Yields one note if there are any groups in `found`, which has the figure of each."""
    if found:
        figures = (
            text + f" for {group_name(group)}" * bool(group) for group, text in found.items()
        )
        yield Note(kind, f"{lead} {listed(figures)}", (name,), tuple(filter(None, found)))


def _count(cost: int | None) -> str:
    return "an undefined number" if cost is None else f"{cost:,}"


def _shown(value: float, least: float) -> str:
    """Shows all digits if rounding would make the value look like a pass."""
    if math.isnan(value):
        return "undefined"
    return f"{value:z.3f}" if round(value, 3) < min(least, round(least, 3)) else repr(value)
