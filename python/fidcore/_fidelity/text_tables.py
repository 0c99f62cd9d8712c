"""Formats the tables of a comparison for people."""

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING

from fidcore._display.text import TextTable
from fidcore._display.words import METRIC_NAMES, amount, figure, group_name, percent, share
from fidcore._fidelity.score import Fidelity
from fidcore._fidelity.standing import Standing
from fidcore._fidelity.summary import Overall, OverallTable
from fidcore._types import GroupKey

if TYPE_CHECKING:
    from fidcore._fidelity.comparison_table import ComparisonTable, ScoreReport

# A row's group, the position of its estimate or the name of a level, and its other cells.
type Row = tuple[GroupKey, int | str, list[str]]


def standings(result: ComparisonTable, title: str = "") -> TextTable:
    """Without groups, no model and a perfect one get rows. With groups, they get columns."""
    tested = len(result._problem.models) > 1

    def cells(score: Fidelity, standing: Standing) -> list[str]:
        costs = [standing.to_recall, standing.to_adrs]
        costs += [standing.no_model_to_recall, standing.perfect_to_recall] * bool(result.by)
        interval = "-" if standing.no_interval else span(standing.low, standing.high)
        tests = [
            interval,
            *[p_value(standing.p_value)] * tested,
            figure(standing.near_front_tau, 2),
        ]
        return [_metric(score, result.metric), *map(_count, costs), *tests]

    header = [
        _heading(result.metric),
        *_cost_headings(result),
        *["no model", "perfect"] * bool(result.by),
    ]
    header += [f"{100 * result.confidence:g}% interval", *["p"] * tested, "τ near front"]
    rows: list[Row] = [
        (group, at, cells(score, standing)) for group, at, score, standing in _ranked(result)
    ]
    if not result.by:
        first = result.standings[0]
        blank, width = [""] * (2 + tested), result._problem.actual.width
        metrics = " / ".join(figure(each.no_model_metric) for each in result.standings[:width])
        no_model = map(_count, (first.no_model_to_recall, first.no_model_to_adrs))
        perfect = map(_count, (first.perfect_to_recall, first.perfect_to_adrs))
        rows.append(((), "no model", [metrics, *no_model, *blank]))
        rows.append(((), "perfect", ["1.000", *perfect, *blank]))
    legend = [
        f"{METRIC_NAMES[result.metric]} is 1 for the right order."
        + " p tests the gap to the leader." * tested,
        "The counts are the simulations needed if you try each model's favourites first.",
        *["The columns for no model and a perfect one match the first count."] * bool(result.by),
        "With no model, the estimates are shuffled, and the metric is a known objective's at best.",
        "τ near front is Kendall's τ among the 50 designs nearest the front.",
    ]
    return with_labels(result, title, header, rows, legend, result.by, is_named=not result.by)


def overall(result: ComparisonTable, summary: OverallTable, title: str = "") -> TextTable:
    tested, width = len(result._problem.models) > 1, len(summary.no_model)

    def cells(row: Overall) -> list[str]:
        costs = f"{row.to_recall_low:,.0f} to {min(row.to_recall_high, 1e11):,.0f}"
        order = [span(row.low, row.high), *[p_value(row.p_value)] * tested]
        counts = map(_count, (row.to_recall, row.to_adrs, row.shortlist))
        return [
            figure(row.mean),
            *counts,
            *order,
            costs,
            *[p_value(row.to_recall_p_value)] * tested,
        ]

    best_first = sorted(enumerate(summary.rows), key=lambda each: (each[0] % width, each[1].rank))
    rows: list[Row] = [((), at, cells(row)) for at, row in best_first]
    blank = [""] * (2 + 2 * tested)
    metrics = " / ".join(figure(each.mean) for each in summary.no_model)
    rows.append(((), "no model", [metrics, *cells(summary.no_model[0])[1:4], *blank]))
    rows.append(((), "perfect", [*cells(summary.perfect)[:4], *blank]))
    metric, level = METRIC_NAMES[result.metric], f"{100 * result.confidence:g}%"
    header = [metric, *_cost_headings(result), "shortlist", f"{metric}, {level}", *["p"] * tested]
    goal, covered = result._target("to_recall"), f"at least {100 * summary.coverage:g}%"
    header += [f"cost, {level}", *["p"] * tested]
    legend = [
        f"{metric} is a mean over {summary.groups:,} groups, and the costs are geometric means.",
        f"The shortlist is a budget that finds {goal} for {covered} of new workloads like these."
        + " There are too few groups for one." * (summary.perfect.shortlist is None),
        *["p tests the gap to the leader, corrected for the number of models."] * tested,
    ]
    return with_labels(result, title, header, rows, legend, (), is_named=True)


def picks(result: ComparisonTable) -> TextTable:
    def cells(standing: Standing) -> list[str]:
        if not standing.n_picked:
            return ["-"] * 4
        adrs = f"{share(standing.adrs)} ({share(standing.random_adrs)})"
        return [
            _count(standing.n_picked),
            adrs,
            *map(share, (standing.front_recall, standing.top10_regret)),
        ]

    header = ["picks", "ADRS (random)", "front recall", "top-10 regret"]
    legend = [
        "A model picks the designs on its own front. More picks find more, so compare with care.",
        "ADRS is how far the picks fall short of the true front, beside as many random picks.",
        "Regret is how far the best of the ten best estimates is from the true best.",
    ]
    rows = ((group, at, cells(standing)) for group, at, _, standing in _ranked(result))
    return with_labels(result, "Each model's own front", header, rows, legend, result.by)


def other_metrics(result: ComparisonTable) -> TextTable:
    others = [metric for metric in METRIC_NAMES if metric != result.metric]
    return _figures(result, "Other metrics", others, (each[:3] for each in _ranked(result)))


def metrics(result: ScoreReport, title: str) -> TextTable:
    """Shows all four metrics, for scores that have no standings."""
    count = len(result.estimates)
    scores = ((group, at % count, score) for at, (group, _, score) in enumerate(result))
    return _figures(result, title, list(dict.fromkeys([result.metric, *METRIC_NAMES])), scores)


def _ranked(result: ComparisonTable) -> Iterator[tuple[GroupKey, int, Fidelity, Standing]]:
    for number, group in enumerate(result.groups):
        first = result._rows_of(number).start
        for at in result._best_first(number):
            yield group, at, result.scores[first + at], result.standings[first + at]


def _figures(
    result: ScoreReport,
    title: str,
    metrics: list[str],
    scores: Iterable[tuple[GroupKey, int, Fidelity]],
) -> TextTable:
    has_errors = [result._has_errors(at) for at in range(len(result.estimates))]
    has_failures = bool(result._census.failed)

    def cells(at: int, score: Fidelity) -> list[str]:
        errors = [
            percent(each) if has_errors[at] else "-" for each in (score.mean_error, score.max_error)
        ]
        effective = "-" if math.isnan(score.effective_n) else f"{score.effective_n:,.1f}"
        sizes = (
            f"{score.n:,}",
            *[f"{score.failed:,}"] * has_failures,
            f"{score.front_size:,}",
            effective,
        )
        return [*(_metric(score, metric) for metric in metrics), *errors * any(has_errors), *sizes]

    header = [*map(_heading, metrics), *["mean err", "max err"] * any(has_errors)]
    header += ["n", *["failed"] * has_failures, "front", "eff. n"]
    legend = ["FM counts all designs alike. WFM counts those near the front more."]
    rows = ((group, at, cells(at, score)) for group, at, score in scores)
    return with_labels(result, title, header, rows, legend, result.by)


def with_labels(
    result: ScoreReport,
    title: str,
    header: list[str],
    rows: Iterable[Row],
    legend: list[str],
    by: tuple[Hashable, ...],
    is_named: bool = False,
) -> TextTable:
    is_named |= len(result.estimates) > 1
    names = result._estimate_labels
    labels = [*map(str, by), *["estimate"] * is_named]
    lines = [
        [
            *(group_name((label,)) for label in group),
            *[at if isinstance(at, str) else names[at]] * is_named,
            *cells,
        ]
        for group, at, cells in rows
    ]
    return TextTable(title, [*labels, *header], lines, range(len(labels)), legend)


def _cost_headings(result: ComparisonTable) -> list[str]:
    return [f"to {result._target(field)}".replace("the ", "") for field in ("to_recall", "to_adrs")]


def _heading(metric: str) -> str:
    return METRIC_NAMES[metric] + " (chance)" * (metric == "wfm_rho")


def _metric(score: Fidelity, metric: str) -> str:
    value = getattr(score, metric)
    has_chance = metric == "wfm_rho" and not math.isnan(value)
    return figure(value) + f" ({score.wfm_rho_chance:+z.2f})" * has_chance


def span(low: float, high: float) -> str:
    return f"{low:z.3f} to {high:z.3f}"


def _count(count: float | None) -> str:
    return "-" if count is None else amount(count)


def p_value(chance: float) -> str:
    return "<0.001" if chance < 0.001 else figure(chance)
