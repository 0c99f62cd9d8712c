"""Finds what a reader of scores should know before trusting them."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from fidcore._display.report import Note
from fidcore._display.words import counted, group_name, listed
from fidcore._fidelity.census import Census
from fidcore._fidelity.problem import Problem
from fidcore._fidelity.score import Fidelity
from fidcore._fidelity.sentinels import Marks, in_objectives
from fidcore._fidelity.standing import Standing
from fidcore._input.options import option

if TYPE_CHECKING:
    from fidcore._fidelity.comparison_table import ScoreReport

_STRONGLY_NEGATIVE = -0.5
_FEW_EFFECTIVE_POINTS = 10


class _Finding(NamedTuple):
    kind: str
    what: str
    advice: str = ""
    columns: tuple[Hashable, ...] = ()


def on_scores(result: ScoreReport, standings: Sequence[Standing | None]) -> Iterator[Note]:
    """Gives each note once, with the groups that it is about."""
    groups_by_finding: dict[_Finding, dict[tuple[Any, ...], None]] = defaultdict(dict)
    for at, ((group, _, score), standing) in enumerate(zip(result, standings, strict=True)):
        for finding in _findings(result, at % len(result.estimates), score, standing):
            groups_by_finding[finding][group] = None
    yield from _on_simulated(result)
    for (kind, what, advice, columns), groups in groups_by_finding.items():
        where = f" for {listed(map(group_name, groups))}" if result.by else ""
        yield Note(kind, what + where + advice, columns, tuple(filter(None, groups)))
    yield from _on_left_out(result._problem, result._census)
    yield from _on_marks(result._marks)
    yield from _on_units(result)
    # Too few rows have a more exact note above.
    yield from (note for note in result._undefined if note.kind != "too_few_rows")


def on_front(problem: Problem, census: Census) -> Iterator[Note]:
    yield from (Note("suspect_objectives", text) for text in in_objectives(problem))
    yield from _on_left_out(problem, census)


def _findings(
    result: ScoreReport, at: int, score: Fidelity, standing: Standing | None
) -> Iterator[_Finding]:
    problem, estimate = result._problem, result.estimates[at]
    if score.n < 2:
        has = "no values" if score.n == 0 and score.front_size > 0 else "under two usable rows"
        yield _Finding("too_few_rows", f"{estimate} has {has}", "", (estimate,))
        return
    if getattr(score, result.metric) <= _STRONGLY_NEGATIVE:
        verb = "drop" if problem.is_reversed(at) else "pass"
        change = f"{verb} {option('reverse', estimate)}"
        advice = f"; reversed it would be as useful, so {change} if it is meant to"
        actual = problem.objectives[at % problem.actual.width]
        yield _Finding("reversed", f"{estimate} runs against {actual}", advice, (estimate,))
    if len(problem.objectives) == 1:
        advice = f"; name other objectives with {option('others')}"
        yield _Finding("one_point_front", "the front is one point", advice)
    elif score.front_size == 1:
        advice = "; check each objective's direction"
        yield _Finding("one_point_front", "the front is one point", advice)
    if is_thin := score.effective_n < _FEW_EFFECTIVE_POINTS:
        what = f"WFM rests on under {_FEW_EFFECTIVE_POINTS} effective points"
        advice = (
            f"; that is too few for an interval, and a smaller {option('s')} spreads the weight"
        )
        yield _Finding("few_effective_points", what, advice)
    if standing is None:
        return
    if standing.no_interval and standing.rank and not (is_thin and result.metric.startswith("w")):
        why = f", as {standing.no_interval}"
        yield _Finding("no_interval", f"{estimate} has no interval", why, (estimate,))
    if math.isinf(standing.adrs) and not score.failed:
        why = ", as the picks miss a front point with an objective of 0"
        yield _Finding("infinite_adrs", "ADRS is infinite", why)


def _on_simulated(result: ScoreReport) -> Iterator[Note]:
    if partial := result._partial_groups:
        text = f"{result._unsimulated(partial)}, so the figures describe only the simulated ones"
        advice = f"; if blank means that a design failed, pass {option('failed', 'blank')}"
        yield Note(
            "unsimulated", text + advice, result._blank_objectives, tuple(filter(None, partial))
        )


def _on_marks(marks: Marks) -> Iterator[Note]:
    for value, names in marks.items():
        advice = f"if it marks a failed estimate, pass {option('failed', value)}"
        yield Note(
            "suspect_estimates",
            f"a value far from the rest ranks last in {listed(names)}; {advice}",
            names,
        )


def _on_left_out(problem: Problem, census: Census) -> Iterator[Note]:
    if failed := census.failed.total():
        cause = "failed or broke a constraint" if problem.failures.constraints else "failed"
        text = f"{counted(failed, 'design')} {cause}"
        yield Note("failed_designs", text, value=failed)
    elif problem.failures.values:
        text = f"no objective or constrained column has a value of {option('failed')}"
        yield Note("no_failed_designs", text)
    for column, count in census.blanks.items():
        text = f"left out {counted(count, 'row')} for lack of {column}"
        yield Note("omitted_rows", text, (column,), value=count)


def _on_units(result: ScoreReport) -> Iterator[Note]:
    if ratios := result._other_units:
        verb = "seems" if len(ratios) == 1 else "seem"
        text = f"percent errors are hidden for {listed(ratios)}, which {verb} to be in other units"
        only = next(iter(ratios.values())) if len(ratios) == 1 else None
        yield Note("other_units", text, (*ratios,), value=only)
