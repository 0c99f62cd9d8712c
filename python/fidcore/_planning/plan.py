"""Chooses the designs to simulate."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.frames import Tabular
from fidcore._display.preview import Preview
from fidcore._display.records import same
from fidcore._display.report import Note
from fidcore._display.words import counted
from fidcore._fidelity.problem import NO_COLUMNS, Problem, as_others, scored_directions
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, as_columns
from fidcore._input.errors import warn_of_caveats
from fidcore._input.failures import FAILED, WORKING, as_failure_rules
from fidcore._input.frames import PLAN_CODES, PLAN_ROUNDS
from fidcore._input.options import METRICS, as_confidence, as_seed, as_whole, option
from fidcore._planning.allocation import Allocation
from fidcore._planning.findings import Findings, unsimulated
from fidcore._planning.score import PlannedScore
from fidcore._types import Failed, Maximize, NanPolicy, Ties, Values


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Tabular):
    """The designs to simulate, so as to both find the front and judge the estimates.

    As a table it has a row for each design, and two columns. `simulate` has the round in which the
    design was selected, or None. `fidcore_plan` has a code by which `compare_table` and
    `plan_table` recognise the plan. A plan keeps a copy of the columns that it was made from.
    """

    selected: NDArray[np.bool_]
    """Whether to simulate each design. It includes the designs of earlier rounds."""
    pending: NDArray[np.bool_]
    """Whether each design is selected, and had no result when this round was planned."""
    notes: tuple[Note, ...] = ()
    """What else there is to know, such as the budget that a wanted width needs."""
    _problem: Problem = field(kw_only=True)
    _allocation: Allocation = field(kw_only=True)
    _seed: int = field(kw_only=True)

    def __post_init__(self) -> None:
        self.selected.setflags(write=False)
        self.pending.setflags(write=False)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return same((*self._allocation, self.pending), (*other._allocation, other.pending))

    def score(
        self,
        actual: Values,
        *,
        confidence: float = 0.95,
        s: float = 1000,
        k: float = 1,
        ties: Ties = "adjusted",
        failed: Failed = None,
    ) -> Any:
        """Estimate the fidelity of the whole space from the designs that were simulated.

        Designs that were simulated without being selected help to place the front, but do not
        join the sample. If every design was simulated, the metrics are exact.

        Args:
            actual: The true value of each design, or NaN where it was not simulated.
            confidence: The confidence level of the intervals.
            s: How steeply the weight falls with distance from the front.
            k: The power of that distance.
            ties: `"adjusted"` allows for tied values. `"published"` follows the paper's equations.
            failed: The designs that failed to build or run. Give True or False for each row, or the
                numbers or words that mark a failure, with `"blank"` for a selected design that has
                no value.

        Returns:
            A `PlannedScore` for one column of estimates. For a table of them, or a plan from
            `plan_table`, it returns a list with one for each group and estimate.

        Raises:
            ValueError: If `actual` does not match the planned rows, is infinite, or has no results
                yet, or if an option is invalid.

        Examples:
            >>> time = np.arange(1000.0)
            >>> planned = fidcore.plan(time + 300 * np.sin(time), budget=100)
            >>> result = planned.score(np.where(planned.selected, time, np.nan))
            >>> result.simulated, result.designs, round(result.fm_tau, 1)
            (100, 1000, 0.6)
        """
        confidence = as_confidence(confidence)
        problem = self._with_results(actual, failed)._replace(falloff=(s, k), ties=ties)
        findings = Findings.of(problem, self._allocation, None, 0)
        scores, estimates = findings.found["scores"], problem.estimates
        warn_of_caveats(scores["caveat"], "actual", [*estimates.labels] * len(findings.fronts))
        notes, results = tuple(findings.notes(problem)), []
        for at, failures in enumerate(scores["failed"]):
            group, estimate = divmod(at, estimates.width)
            tally = findings.tallies[group]
            results.append(
                PlannedScore(
                    estimate=estimates.keys[estimate],
                    **{str(metric): findings.value(at, metric) for metric in METRICS},
                    front=findings.fronts[group],
                    designs=tally.designs,
                    simulated=tally.simulated,
                    blank=tally.blank,
                    failed=failures,
                    confidence=confidence,
                    notes=notes,
                    _findings=findings,
                    _position=at,
                )
            )
        return results[0] if estimates.is_single else results

    def extend(self, actual: Values = None, *, budget: int, failed: Failed = None) -> Plan:
        """Add a round of simulations, which narrows the intervals and looks for better designs.

        Args:
            actual: The results so far, with NaN elsewhere. They guide the search for the front.
            budget: The number of simulations in all, including those that are already selected.
            failed: The designs that failed, as in `score`.

        Returns:
            A new plan that selects all that this one does. Its `pending` designs remain to be run.

        Raises:
            ValueError: If `actual` does not match the planned rows, or the budget is too small.

        Examples:
            >>> time = np.arange(1000.0)
            >>> first = fidcore.plan(time + 300 * np.sin(time), budget=100)
            >>> second = first.extend(np.where(first.selected, time, np.nan), budget=150)
            >>> int(second.selected.sum()), int(second.pending.sum())
            (150, 50)
        """
        problem = self._problem if actual is None else self._with_results(actual, failed)
        return allocate(problem, self._allocation, budget, self._seed)

    def to_dict(self) -> dict[str, list[Any]]:
        """Return the table as a list of values for each column."""
        numbers, codes = self._allocation.codes(self._problem.groups)
        rounds = [each or None for each in self._allocation.selected.tolist()]
        return {PLAN_ROUNDS: rounds, PLAN_CODES: np.array(codes, object)[numbers].tolist()}

    def _table(self) -> dict[str, list[Any]]:
        return self.to_dict()

    def _with_results(self, actual: Values, failed: Failed) -> Problem:
        planned, rules = self._problem, as_failure_rules(failed, None)
        results = as_columns(actual, "actual", None, rules.words)
        if results.width != planned.actual.width:
            wanted = counted(planned.actual.width, "column")
            raise ValueError(f"actual must be {wanted}, not {results.width}")
        planned.estimates.check_lengths(results)
        check_alignment(planned.estimates, planned.others, results)
        problem = planned._replace(actual=results, nan_policy="omit", outcomes=None)
        if rules.are_set:
            problem = problem.without_failures(
                rules._replace(rounds=self._allocation.selected), NO_COLUMNS
            )
        self._allocation.check_unselected(problem)
        if planned.outcomes is None:
            return problem
        # Designs that were known to fail when the plan was made still do.
        outcomes = np.where(planned.outcomes == FAILED, FAILED, WORKING)
        outcomes = outcomes if problem.outcomes is None else np.maximum(outcomes, problem.outcomes)
        return problem._replace(outcomes=outcomes.astype(np.uint8))

    def _caption(self) -> str:
        selected, pending = int(self.selected.sum()), int(self.pending.sum())
        text = f"The plan selects {selected:,} of {counted(len(self.selected), 'design')}"
        return text + f", of which {pending:,} remain to be simulated" * (pending < selected)

    def _preview(self) -> Preview:
        rows = np.flatnonzero(self.pending)
        listed = ((row, self._allocation.selected[row]) for row in rows)
        return Preview(["row", "round"], listed, len(rows), f"{self._caption()}.", self.notes)


def plan(
    estimated: Values,
    others: Values = None,
    *,
    budget: int,
    maximize: Maximize = False,
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
) -> Plan:
    """Choose which designs to simulate, when there is no time to simulate them all.

    The same simulations then find the best designs and measure fidelity over the whole space. Three
    tenths of the budget go to the model's favourites, and the rest to a stratified random sample.
    It takes O(n log n) time. `plan_table` does the same for named columns, with constraints.

    Args:
        estimated: A model's estimate for each design, or a table with a column for each of several
            models, which then share the plan.
        others: The values of the other objectives, which are known without simulating.
        budget: The number of designs to simulate, from 20 up. A budget that covers the space
            selects all of it.
        maximize: A bool for each objective that says whether higher is better, starting with the
            estimated one. A single True is accepted only without `others`.
        seed: The seed of the random draws.
        nan_policy: `"raise"` refuses missing values. With `"omit"`, a design without an estimate
            comes last in that model's order, and one without another objective is left out.

    Returns:
        The plan. Its `selected` marks the designs to simulate, and its `score` takes the results.

    Raises:
        ValueError: If the columns differ in length or hold something other than numbers, if one of
            `others` is infinite, or if the budget is too small.

    Examples:
        >>> model, area = np.arange(1000) % 37, np.arange(1000) % 41
        >>> planned = fidcore.plan(model, area, budget=100)
        >>> int(planned.selected.sum()), bool(planned.selected[0])
        (100, True)
    """
    estimates, beside = as_columns(estimated, "estimated", by_order=True), as_others(others)
    check_alignment(estimates, beside)
    estimates.check_lengths(beside)
    descending = scored_directions(maximize, 1 + beside.width, ())
    blank = Columns([np.full(estimates.rows, np.nan)], "actual", True)
    problem = Problem(blank, beside, estimates, descending, (1000, 1), "adjusted", nan_policy)
    return allocate(problem, Allocation.empty(estimates.rows), budget, as_seed(seed))


def allocate(problem: Problem, earlier: Allocation, budget: Any, seed: int) -> Plan:
    rule = f"{option('budget')} must be a whole number of simulations, 1 or more"
    allocation = Allocation(**_core.plan(problem, earlier, as_whole(budget, 1, 2**63, rule), seed))
    if not (selected := allocation.selected > 0).any():
        raise ValueError("there is no design to simulate: none has all its values and can work")
    pending = selected & unsimulated(problem)
    return Plan(selected, pending, _problem=problem.copy(), _allocation=allocation, _seed=seed)
