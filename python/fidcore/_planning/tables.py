"""Plans for whole tables, which may hold results and an earlier plan."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fidcore._display.report import Note
from fidcore._display.words import METRIC_NAMES, counted
from fidcore._fidelity.problem import Problem, problem_of_table
from fidcore._fidelity.sentinels import check_sentinels
from fidcore._input.failures import as_failure_rules
from fidcore._input.frames import ColumnFinder
from fidcore._input.options import METRICS, as_choice, as_confidence, as_seed, option
from fidcore._planning.allocation import Allocation, StoredPlan
from fidcore._planning.findings import Findings, as_width, unsimulated
from fidcore._planning.plan import Plan, allocate
from fidcore._types import Constraints, Failed, Maximize, Metric, Names, NanPolicy, Table


class _WithResults(ColumnFinder):
    """A table to which blank columns are added for results that it has no place for yet."""

    def __init__(self, table: ColumnFinder, actual: list[Hashable]) -> None:
        vars(self).update(vars(table))
        self._blank = [name for name in actual if name not in table.names]

    def column(self, name: Hashable, argument: str) -> Any:
        if name in self._blank and self.names:
            return np.full(np.shape(self._table[self.names[0]])[:1], np.nan)
        return super().column(name, argument)


def plan_table(
    table: Table,
    *,
    actual: Hashable | list[Hashable],
    estimated: Names | Mapping[Hashable, Names],
    others: Names = (),
    budget: int | None = None,
    width: float | None = None,
    by: Names = None,
    maximize: Maximize = (),
    reverse: Names = (),
    metric: Metric = "wfm_tau",
    confidence: float = 0.95,
    seed: int = 0,
    failed: Failed = None,
    constraints: Constraints = None,
    nan_policy: NanPolicy = "raise",
) -> Plan:
    """Choose which of a table's designs to simulate, or add a round to the plan that it holds.

    This does all that `fidcore plan` does. Add the plan's two columns to the table, and fill in
    the results. `compare_table` then judges the whole space, in whatever order the rows are.

    Args:
        table: A data frame, a record array or a mapping of columns, with a row for each design.
        actual: The name of the column for the results, or a list of names if the models estimate
            several objectives. It need not exist yet. Designs that have a result are kept.
        estimated: The names or globs of the columns with estimates, as in `compare_table`.
        others: The names of the other objectives, which are known without simulating.
        budget: The number of simulations in each group, including those already planned or run.
        width: A wanted distance between the ends of the metric's interval. A note then says what
            budget that needs, and without `budget` the plan takes it. It needs a round of results.
        by: The names of the columns whose labels split the rows into design spaces.
        maximize: The names of the objectives that are better when higher.
        reverse: The names or globs of estimates that fall as `actual` rises.
        metric: The metric that `width` is about.
        confidence: The confidence level that `width` is about.
        seed: The seed of the random draws.
        failed: The designs that failed to build or run, as in `Plan.score`.
        constraints: Limits on any columns, such as `"lut <= 50000"`. A design that is known to
            break one is not selected.
        nan_policy: `"raise"` refuses missing estimates, labels and `others`. `"omit"` treats them
            as `plan` does.

    Returns:
        The plan, with a row for each of the table's.

    Raises:
        ValueError: If a name matches no column, a column holds something other than numbers, the
            budget is too small, or the table's plan is damaged.

    Examples:
        >>> runs = {"model": np.arange(500) % 37, "area": np.arange(500) % 41}
        >>> planned = fidcore.plan_table(
        ...     runs, actual="time", estimated="model", others="area", budget=60
        ... )
        >>> int(planned.selected.sum()), planned.to_dict()["simulate"][0]
        (60, 1)
    """
    metric, confidence = as_choice(metric, METRICS, "metric"), as_confidence(confidence)
    width, seed = None if width is None else as_width(width), as_seed(seed)
    if budget is None and width is None:
        raise ValueError(f"give a {option('budget')}, or a {option('width')} for the interval")
    finder = ColumnFinder(table)
    stored = StoredPlan.find(finder)
    if stored is None:
        finder = _WithResults(finder, actual if isinstance(actual, list) else [actual])
    rounds = stored.allocation.selected if stored else np.uint8(0)
    rules = as_failure_rules(failed, constraints)._replace(rounds=rounds)
    roles = actual, estimated, others, by, maximize, reverse
    problem = problem_of_table(finder, *roles, 1000, 1, "adjusted", nan_policy, rules)
    problem.actual.check_lengths(problem.others, problem.estimates)
    earlier = stored.checked(problem) if stored else Allocation.empty(problem.actual.rows)
    check_sentinels(problem)

    notes: tuple[Note, ...] = ()
    if forecast := _forecast(problem, earlier, width, metric, confidence):
        budget, notes = int(forecast.value or 0) if budget is None else budget, (forecast,)
    elif width is not None:
        blank = int(np.count_nonzero(unsimulated(problem) & (earlier.selected > 0)))
        step = f"fill in the {counted(blank, 'blank design')} of the plan first"
        advice = step if blank else f"start with a {option('budget')} of 50 or more"
        raise ValueError(f"{option('width')} needs an interval to go by; {advice}")
    return replace(allocate(problem, earlier, budget, seed), notes=notes)


def _forecast(
    problem: Problem, earlier: Allocation, width: float | None, metric: Metric, confidence: float
) -> Note | None:
    """Says what budget every interval needs to have this `width`, or else half the widest one's."""
    is_open = unsimulated(problem)
    if (is_open & (earlier.strata == 0)).any() or is_open[earlier.selected > 0].all():
        return None
    findings = Findings.of(problem, earlier, None, 0)
    rows = [at for at in range(findings.size) if not findings.why_no_interval(at, metric)]
    intervals = (findings.interval(at, metric, confidence) for at in rows)
    if not (widest := max((high - low for low, high in intervals), default=0)) and not (
        rows and width
    ):
        return None
    width = width or widest / 2
    spent = (earlier.selected > 0) | ~problem.actual.missing()
    so_far = int(
        np.bincount(problem.groups.numbers[spent]).max() if problem.groups else spent.sum()
    )
    budgets: list[Any] = [findings.budget_for(at, width, metric, confidence) for at in rows]
    budget = max(so_far, *budgets)
    text = (
        f"the {'widest ' * (len(rows) > 1)}interval of {METRIC_NAMES[metric]} is {widest:.2g} wide"
    )
    text += f", and a width of {width:.2g} takes "
    more = (
        f"about {counted(budget - so_far, 'more simulation')}{' in each group' * bool(problem.by)}"
    )
    more += f", or {option('budget', budget)}"
    text += more if budget > so_far else f"no more than the {so_far:,} simulations planned"
    return Note("budget_for_width", text, value=budget)
