"""What a reader of scores should know before trusting them."""

import math
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from fidcore import ComparisonTable, Fidelity, FidelityTable, Standing
from fidcore._display.words import counted, group_name, listed
from fidcore.io._table import FileTable

_STRONGLY_NEGATIVE = -0.5
_FEW_EFFECTIVE_POINTS = 10
# An estimate that is typically this many times off is probably in other units.
_OTHER_UNITS = 5


def notes_on(result: FidelityTable, table: FileTable, options: Namespace) -> Iterator[str]:
    """Each note comes once, and names the groups that it is about."""
    groups_by_note: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    omitted: dict[str, int] = defaultdict(int)
    standings = result.standings if isinstance(result, ComparisonTable) else [None] * len(result)
    for (group, estimate, score), standing in zip(result, standings, strict=True):
        omitted[str(estimate)] += score.omitted
        for note in _notes_on_score(score, standing, str(estimate), options):
            groups_by_note[note][group_name(group)] = None
    for estimate, count in omitted.items():
        if count:
            yield f"left out {counted(count, 'row')} for lack of {estimate} or an objective"
    for (finding, advice), groups in groups_by_note.items():
        yield f"{finding} for {listed(list(groups))}{advice}" if result.by else finding + advice
    for estimate in options.estimate:
        ratio = _typical_ratio(table[estimate], table[options.actual])
        if (
            estimate not in options.reverse
            and ratio
            and not 1 / _OTHER_UNITS < ratio < _OTHER_UNITS
        ):
            yield (
                f"{estimate} is typically {ratio:.2g} times {options.actual}; "
                "if it is in other units, its percent errors mean nothing, but its fidelity holds"
            )


def _notes_on_score(
    score: Fidelity, standing: Standing | None, estimate: str, options: Namespace
) -> Iterator[tuple[str, str]]:
    """Findings, each with what follows from it."""
    if score.n < 2:
        has_space = score.n == 0 and score.front_size > 0
        yield (
            (f"{estimate} has no values" if has_space else f"{estimate} has under two usable rows"),
            "",
        )
        return
    if getattr(score, options.metric) <= _STRONGLY_NEGATIVE:
        flag = "drop" if estimate in options.reverse else "pass"
        yield (
            f"{estimate} runs against {options.actual}",
            f"; reversed it would be as useful, so {flag} --reverse {estimate} if it is meant to",
        )
    if score.front_size == 1 or not options.other:
        hint = (
            "check each objective's direction"
            if options.other
            else "name other objectives with --other"
        )
        yield "the front is one point", f"; {hint}"
    if score.effective_n < _FEW_EFFECTIVE_POINTS:
        yield (
            f"WFM rests on under {_FEW_EFFECTIVE_POINTS} effective points",
            "; that is too few for an interval, and a smaller --s spreads the weight",
        )
    if standing is None:
        return
    is_said = options.metric.startswith("w") and score.effective_n < _FEW_EFFECTIVE_POINTS
    if standing.no_interval and standing.rank and not is_said:
        yield f"{estimate} has no interval", f", as {standing.no_interval}"
    if math.isinf(standing.adrs):
        yield "ADRS is infinite", ", as the picks miss a front point with an objective of 0"


def _typical_ratio(estimated: pl.Series, actual: pl.Series) -> float | None:
    step = max(1, len(actual) // 10_000)
    ratios = (
        estimated.gather_every(step).cast(pl.Float64) / actual.gather_every(step).cast(pl.Float64)
    ).abs()
    median = ratios.filter(ratios.is_finite()).median()
    return median if isinstance(median, float) else None
