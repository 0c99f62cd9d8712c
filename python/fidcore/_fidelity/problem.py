"""Gathers the columns and the options of one scoring call, in the form that the core takes."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, as_column, as_columns, find_columns
from fidcore._input.failures import NO_FAILURES, FailureRules, Outcomes
from fidcore._input.frames import ColumnFinder, plan_columns
from fidcore._input.labels import Groups, combine, groups_of_columns
from fidcore._input.names import as_distinct_names, as_names, expand_globs, position_of
from fidcore._input.objectives import check_objectives, maximized
from fidcore._input.options import option
from fidcore._input.parameters import Parameters, find_parameters
from fidcore._types import Maximize, Names, NanPolicy, Table, Ties, Values

NO_COLUMNS = Columns([], "constraints")


class Problem(NamedTuple):
    actual: Columns
    """The objectives that are estimated."""
    others: Columns
    estimates: Columns
    """Model after model, with a column for each of `actual`."""
    descending: list[int]
    """The positions of the maximised objectives and the reversed estimates, counting through the
    columns of the three fields above."""
    falloff: tuple[float, float]
    """The `s` and `k` of the weights."""
    ties: Ties
    nan_policy: NanPolicy
    by: tuple[Hashable, ...] = ()
    groups: Groups | None = None
    outcomes: Outcomes = None
    failures: FailureRules = NO_FAILURES
    constrained: Columns = NO_COLUMNS
    """The column of each constraint."""
    row_name: Callable[[int], object] = int
    """What messages call the row at each position."""

    @property
    def objectives(self) -> list[Hashable]:
        return [*self.actual.names, *self.others.names]

    @property
    def maximized(self) -> list[Hashable]:
        return [name for at, name in enumerate(self.objectives) if at in self.descending]

    @property
    def models(self) -> list[Hashable]:
        """The name of each model, which is that of its estimate if it has only one."""
        names, width = self.estimates.names, self.actual.width
        if width == 1:
            return list(names)
        return [" + ".join(map(str, names[at : at + width])) for at in range(0, len(names), width)]

    @property
    def group_labels(self) -> Sequence[tuple[Any, ...]]:
        return self.groups.labels if self.groups else [()]

    def is_reversed(self, estimate: int) -> bool:
        return self.actual.width + self.others.width + estimate in self.descending

    def prefers_high(self, estimate: int) -> bool:
        return (estimate % self.actual.width in self.descending) != self.is_reversed(estimate)

    def with_rules(self, failures: FailureRules, finder: ColumnFinder) -> Problem:
        """Applies `failures` to the table that the columns came from."""
        named = self._replace(row_name=finder.row_name, failures=failures)
        return (
            named.without_failures(failures, failures.constrained_in(finder))
            if failures.are_set
            else named
        )

    def without_failures(self, failures: FailureRules, constrained: Columns) -> Problem:
        """Finds the failed designs, and blanks the values that mark failures."""
        policy, objectives = self.nan_policy, [self.actual, self.others]
        (actual, others), outcomes = failures.sift(objectives, constrained, policy)
        actual.check_lengths(self.estimates)
        return self._replace(
            actual=actual,
            others=others,
            estimates=failures.unmarked(self.estimates, outcomes, policy),
            nan_policy="omit",
            outcomes=outcomes,
            failures=failures._replace(mask=None, rounds=None),
            constrained=constrained,
        )

    def copy(self) -> Problem:
        columns = ("actual", "others", "estimates", "constrained")
        copies = {name: getattr(self, name).copy() for name in columns}
        return self._replace(**copies, row_name=int)


def problem_of_columns(
    actual: Values,
    estimated: Values,
    failures: FailureRules,
    nan_policy: NanPolicy,
    others: Values = None,
    maximize: Maximize = False,
    falloff: tuple[float, float] = (1000, 1),
    ties: Ties = "adjusted",
    *,
    is_single: bool = False,
) -> Problem:
    """Converts the arguments of `score`. If `is_single`, there may be only one estimate."""
    truth = as_column(actual, "actual", words := failures.words)
    if is_single:
        estimates = as_column(estimated, "estimated", words, by_order=True)
    else:
        estimates = as_columns(estimated, "estimated", None, words, by_order=True)
    beside = as_others(others, words)
    check_alignment(truth, beside, estimates)
    descending = scored_directions(maximize, 1 + beside.width, ())
    problem = Problem(truth, beside, estimates, descending, falloff, ties, nan_policy)
    if failures.are_set:
        return problem.without_failures(failures, failures.constrained_among(truth, beside))
    return problem


def as_others(others: Values, words: Collection[str] = ()) -> Columns:
    """Converts the objectives beside the scored one, of which there may be none."""
    if others is None or getattr(others, "shape", ())[1:] == (0,):
        return Columns([], "others")
    return as_columns(others, "others", lambda count: check_objectives(1 + count), words)


def problem_of_table(
    table: Table | ColumnFinder,
    actual: Any,
    estimated: Names,
    others: Names,
    by: Names,
    maximize: Maximize,
    reverse: Names,
    s: float,
    k: float,
    ties: Ties,
    nan_policy: NanPolicy,
    failures: FailureRules,
) -> Problem:
    """Finds the columns that the arguments of `compare_table` name."""
    # A tuple can be the name of one column, so only a list means several.
    scored = as_distinct_names(actual if isinstance(actual, list) else [actual], option("actual"))
    others = as_distinct_names(others, option("others"))
    by, finder = as_distinct_names(by, option("by")), ColumnFinder.of(table)
    if not scored:
        raise ValueError("actual names no column")
    names = _model_columns(
        scored, estimated, finder.names, {*scored, *others, *by, *plan_columns(finder.names)}
    )
    truth = find_columns(finder, scored, "actual", failures.words)
    beside = find_columns(finder, others, "others", failures.words)
    if both := [name for name in scored if name in others]:
        raise ValueError(
            f"{option('others')} names {both[0]!r}, which is the scored objective already"
        )
    estimates = find_columns(finder, names, "estimated", failures.words, by_order=True)
    count = check_objectives(len(scored) + len(others))
    descending = scored_directions(maximize, count, (*scored, *others))
    for name in expand_globs(reverse, distinct := [*dict.fromkeys(names)], "reverse"):
        position_of(name, distinct, option("reverse"), "estimate")
        descending += [at for at, each in enumerate(names, count) if each == name]
    groups = groups_of_table(finder, by, nan_policy, truth, beside, estimates)
    problem = Problem(
        truth, beside, estimates, descending, (s, k), ties, nan_policy, (*by,), groups
    )
    return problem.with_rules(failures, finder)


def _model_columns(
    actual: list[Hashable], estimated: Any, header: list[Hashable], taken: set[Hashable]
) -> list[Hashable]:
    """Lists the estimates model after model. An objective's only estimate serves every model."""
    argument = option("estimated")
    if isinstance(estimated, Mapping):
        if {*estimated} != {*actual}:
            raise ValueError(f"{argument} must map each of {actual} to its estimates")
        patterns = [estimated[name] for name in actual]
    else:
        patterns = as_names(estimated) if len(actual) > 1 else [estimated]
    if len(patterns) != len(actual):
        raise ValueError(f"{argument} must give the estimates of each of {actual}, in that order")
    each = [
        expand_globs(as_distinct_names(own, argument), header, "estimated", taken)
        for own in patterns
    ]
    if not all(each):
        raise ValueError("estimated names no column")
    models = max(counts := [*map(len, each)])
    if {*counts} - {1, models}:
        raise ValueError(
            f"{argument} must give each objective one estimate, or one for each model, not {counts}"
        )
    return [own[model % len(own)] for model in range(models) for own in each]


def parameters_of_table(
    finder: ColumnFinder, patterns: Names, problem: Problem, nan_policy: NanPolicy
) -> Parameters | None:
    """Finds the design parameters. Globs pass over the columns that `problem` has a use for."""
    if not (patterns := as_distinct_names(patterns, option("parameters"))):
        return None
    scored = {*problem.actual.names, *problem.estimates.names}
    taken = {*scored, *problem.others.names, *problem.by, *plan_columns(finder.names)}
    names = expand_globs(patterns, finder.names, "parameters", taken)
    if both := [name for name in names if name in scored]:
        raise ValueError(
            f"{option('parameters')} names {both[0]!r}, which is an actual value or an estimate"
        )
    return find_parameters(finder, names).checked(problem.actual, problem.outcomes, nan_policy)


def groups_of_table(
    finder: ColumnFinder, by: Sequence[Hashable], nan_policy: NanPolicy, *columns: Columns
) -> Groups | None:
    """Groups the rows by the `by` columns, and checks that those and `columns` are aligned."""
    check_alignment(*columns)
    each = groups_of_columns(finder, by, "by", nan_policy, *columns)
    return combine(each) if each else None


def scored_directions(maximize: Maximize, count: int, names: tuple[Hashable, ...]) -> list[int]:
    """Like `maximized`, but refuses a bare True, which could mean the scored objective alone."""
    if count > 1 and (maximize is True or maximize is np.True_):
        raise ValueError(
            "maximize=True is ambiguous beside others: give a bool for each objective, "
            f"the scored one first, such as {[True] + [False] * (count - 1)}"
        )
    return maximized(maximize, count, names)
