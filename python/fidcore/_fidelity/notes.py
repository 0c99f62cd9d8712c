"""Finds what a reader of scores should know before trusting them."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fidcore._display.report import Note
from fidcore._display.words import counted, group_name, listed
from fidcore._fidelity.problem import Problem
from fidcore._fidelity.score import Fidelity
from fidcore._fidelity.standing import Standing
from fidcore._input.columns import Columns
from fidcore._input.options import option

if TYPE_CHECKING:
    from fidcore._fidelity.comparison_table import ScoreReport

_STRONGLY_NEGATIVE = -0.5
_FEW_EFFECTIVE_POINTS = 10
# An estimate that is typically this many times too high or too low is probably in other units.
_OTHER_UNITS = 5
_SAMPLED_ROWS = 10_000


class _Finding(NamedTuple):
    kind: str
    what: str
    advice: str = ""
    columns: tuple[Hashable, ...] = ()


def on_scores(result: ScoreReport, standings: Sequence[Standing | None]) -> Iterator[Note]:
    """Gives each note once, with the groups that it is about."""
    groups_by_finding: dict[_Finding, dict[tuple[Any, ...], None]] = defaultdict(dict)
    omitted = Counter[Hashable]()
    for (group, estimate, score), standing in zip(result, standings, strict=True):
        omitted[estimate] += score.omitted
        for finding in _findings(result, estimate, score, standing):
            groups_by_finding[finding][group] = None
    for estimate, count in (+omitted).items():
        text = f"left out {counted(count, 'row')} for lack of {estimate} or an objective"
        yield Note("omitted_rows", text, (estimate,), value=count)
    for (kind, what, advice, columns), groups in groups_by_finding.items():
        where = f" for {listed(map(group_name, groups))}" if result.by else ""
        yield Note(kind, what + where + advice, columns, tuple(filter(None, groups)))
    yield from _on_units(result._problem)
    # Too few rows have a more exact note above.
    yield from (note for note in result._undefined if note.kind != "too_few_rows")


def _findings(
    result: ScoreReport, estimate: Hashable, score: Fidelity, standing: Standing | None
) -> Iterator[_Finding]:
    if score.n < 2:
        has = "no values" if score.n == 0 and score.front_size > 0 else "under two usable rows"
        yield _Finding("too_few_rows", f"{estimate} has {has}", "", (estimate,))
        return
    if getattr(score, result.metric) <= _STRONGLY_NEGATIVE:
        verb = "drop" if estimate in result._problem.reversed else "pass"
        change = f"{verb} {option('reverse', estimate)}"
        advice = f"; reversed it would be as useful, so {change} if it is meant to"
        yield _Finding("reversed", f"{estimate} runs against {result.actual}", advice, (estimate,))
    if not result._problem.others.width:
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
    if math.isinf(standing.adrs):
        why = ", as the picks miss a front point with an objective of 0"
        yield _Finding("infinite_adrs", "ADRS is infinite", why)


def _on_units(problem: Problem) -> Iterator[Note]:
    step = max(1, problem.actual.rows // _SAMPLED_ROWS)
    actual, reversed_estimates = _every(step, problem.actual, 0), problem.reversed
    for at, estimate in enumerate(problem.estimates.names):
        with np.errstate(all="ignore"):
            ratios = np.abs(_every(step, problem.estimates, at) / actual)
            ratios = ratios[np.isfinite(ratios)]
            ratio = float(np.median(ratios)) if len(ratios) else 0
        if ratio and estimate not in reversed_estimates and max(ratio, 1 / ratio) >= _OTHER_UNITS:
            text = (
                f"{estimate} is typically {ratio:.2g} times {problem.objectives[0]}; "
                "if it is in other units, its percent errors mean nothing, but its fidelity holds"
            )
            yield Note("other_units", text, (estimate,), value=ratio)


def _every(step: int, columns: Columns, position: int) -> Any:
    return Columns([columns.arrays[position][::step]], columns.argument).floats()
