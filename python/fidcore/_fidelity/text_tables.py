"""Formats the tables of a comparison for people."""

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from fidcore._display.text import TextTable
from fidcore._display.words import METRIC_NAMES, group_name, percent, share
from fidcore._fidelity.fidelity_table import FidelityTable
from fidcore._fidelity.score import Fidelity
from fidcore._fidelity.standing import Standing

if TYPE_CHECKING:
    from fidcore._fidelity.comparison_table import ComparisonTable, ScoreReport

type _Group = tuple[Any, ...]


def standings(result: ComparisonTable, title: str) -> TextTable:
    tested = len(result.estimates) > 1

    def cells(score: Fidelity, standing: Standing) -> list[str]:
        interval = "-" if standing.no_interval else f"{standing.low:z.3f} to {standing.high:z.3f}"
        costs = ["-"] * 3
        if standing.n_picked:
            adrs = f"{share(standing.adrs)} ({share(standing.random_adrs)})"
            costs = [adrs, share(standing.front_recall), share(standing.top10_regret)]
        return [_metric(score, result.metric), interval, *[_p(standing.p_value)] * tested, *costs]

    header = [_heading(result.metric), f"{100 * result.confidence:g}% interval", *["p"] * tested]
    weighting = ", with most weight near the front" * result.metric.startswith("w")
    legend = [
        f"{METRIC_NAMES[result.metric]} is 1 for the right order{weighting}."
        + " p tests the gap to the leader." * tested,
        "An estimate picks the designs on its front. Recall is the share of the true front picked,",
        "and ADRS how far the picks fall short of it on average, beside as many random picks.",
        "Regret is how far the best of the ten best estimates is from the true best.",
    ]
    header += ["ADRS (random)", "front recall", "top-10 regret"]
    entries = (
        (group, name, cells(score, standing)) for group, name, score, standing in _ranked(result)
    )
    return _with_labels(result, title, header, entries, legend)


def other_metrics(result: ComparisonTable) -> TextTable:
    others = [metric for metric in METRIC_NAMES if metric != result.metric]
    return _figures(result, "Other metrics", others, (each[:3] for each in _ranked(result)))


def metrics(result: ScoreReport, title: str) -> TextTable:
    """Shows all four metrics, for scores that have no standings."""
    return _figures(result, title, list(dict.fromkeys([result.metric, *METRIC_NAMES])), result)


def _ranked(result: ComparisonTable) -> Iterator[tuple[_Group, Hashable, Fidelity, Standing]]:
    for at, group in enumerate(result.groups):
        yield from ((group, *entry) for entry in result.ranking(at))


def _figures(
    result: FidelityTable,
    title: str,
    metrics: list[str],
    scores: Iterable[tuple[_Group, Hashable, Fidelity]],
) -> TextTable:
    def cells(score: Fidelity) -> list[str]:
        errors = percent(score.mean_error), percent(score.max_error)
        effective = "-" if math.isnan(score.effective_n) else f"{score.effective_n:,.1f}"
        sizes = f"{score.n:,}", f"{score.front_size:,}", effective
        return [*(_metric(score, metric) for metric in metrics), *errors, *sizes]

    header = [*map(_heading, metrics), "mean err", "max err", "n", "front", "eff. n"]
    legend = ["FM counts all designs alike. WFM favours the front, and rests on eff. n designs."]
    entries = ((group, name, cells(score)) for group, name, score in scores)
    return _with_labels(result, title, header, entries, legend)


def _with_labels(
    result: FidelityTable,
    title: str,
    header: list[str],
    entries: Iterable[tuple[_Group, Hashable, list[str]]],
    legend: list[str],
) -> TextTable:
    is_named = len(result.estimates) > 1
    labels = [*map(str, result.by), *["estimate"] * is_named]
    rows = [
        [*(group_name((label,)) for label in group), *[str(name)] * is_named, *cells]
        for group, name, cells in entries
    ]
    return TextTable(title, [*labels, *header], rows, range(len(labels)), legend)


def _heading(metric: str) -> str:
    return METRIC_NAMES[metric] + " (chance)" * (metric == "wfm_rho")


def _metric(score: Fidelity, metric: str) -> str:
    value = getattr(score, metric)
    if math.isnan(value):
        return "-"
    return f"{value:z.3f}" + (f" ({score.wfm_rho_chance:+z.2f})" if metric == "wfm_rho" else "")


def _p(p_value: float) -> str:
    return "-" if math.isnan(p_value) else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
