"""Sums up a comparison over its groups, which it takes as a sample of workloads."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fidcore import _core
from fidcore._display.frames import Tabular
from fidcore._display.preview import Preview, Summary
from fidcore._display.records import ScalarRecord
from fidcore._fidelity.compare import Difference
from fidcore._input.errors import WHY_NO_INTERVAL
from fidcore._types import Floats

if TYPE_CHECKING:
    from fidcore._fidelity.comparison_table import ComparisonTable


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Overall(Summary, ScalarRecord):
    """One estimate over all groups. Metrics are averaged, and costs have geometric means.

    In a group where an estimate has no values or is constant, its metric counts as 0. Where it has
    no values, it costs as much as no model.
    """

    estimate: Hashable
    """The estimate's name."""
    rank: int
    """1 for the highest mean among the estimates of the same objective."""
    mean: float
    """The mean of the chosen metric."""
    low: float
    """The lower end of its confidence interval."""
    high: float
    """The upper end of that interval."""
    behind: float
    """The highest mean minus this one."""
    p_value: float
    """The paired test of `behind`, corrected for the number of models."""
    to_recall: float
    """The typical number of simulations that reach the recall target."""
    to_recall_low: float
    """The lower end of its confidence interval."""
    to_recall_high: float
    """The upper end of that interval."""
    to_recall_p_value: float
    """The paired test of `to_recall` against the lowest, corrected for the number of models."""
    to_adrs: float
    """The typical number of simulations that reach the ADRS target."""
    shortlist: int | None
    """The budget that reaches the recall target on a new workload with the chance `coverage`, or
    None if there are too few groups to tell."""
    adrs_shortlist: int | None
    """The same for the ADRS target."""
    no_model_chance: float
    """About how likely no model is to do as well over all groups."""


@dataclass(frozen=True, repr=False)
class OverallTable(Tabular):
    """A comparison summed up over its groups, as a table with the fields of `Overall`."""

    groups: int
    """The number of groups that are summed up, which are those where an estimate can be scored."""
    coverage: float
    """The least chance that a shortlist is long enough for a new workload."""
    rows: tuple[Overall, ...]
    """A row for each estimate, in the order of the comparison's `estimates`."""
    no_model: tuple[Overall, ...]
    """The level of no model, for each estimated objective."""
    perfect: Overall
    """The level of a perfect model."""

    def to_dict(self) -> dict[str, list[Any]]:
        """Return the table as a list of values for each column."""
        return self._table()

    def _table(self) -> dict[str, list[Any]]:
        return {name: [getattr(row, name) for row in self.rows] for name in Overall.__match_args__}

    def _preview(self) -> Preview:
        shown = ["estimate", "mean", "p_value", "to_recall", "to_recall_p_value", "shortlist"]
        rows = ([getattr(row, name) for name in shown] for row in self.rows)
        return Preview(shown, rows, len(self.rows), f"Over {self.groups:,} groups")


def summarize(result: ComparisonTable) -> OverallTable | None:
    count, width = len(result.estimates), result._problem.actual.width
    is_scored = [
        score.n > 1 and standing.no_interval != WHY_NO_INTERVAL["constant_actual"]
        for score, standing in zip(result.scores, result.standings, strict=True)
    ]
    usable = np.reshape(is_scored, (-1, count)).any(axis=1)
    if usable.sum() < 2:
        return None

    def grid(records: Any, field: str, otherwise: Any = 0) -> Floats:
        """Returns a row for each estimate and a column for each group."""
        values = np.array([getattr(each, field) for each in records], float)
        values = values.reshape(-1, count)[usable].T
        return np.where(np.isnan(values), otherwise, values)

    def level(name: str, metric: Floats, prefix: str) -> Overall:
        recall, adrs = (grid(result.standings, prefix + each) for each in ("to_recall", "to_adrs"))
        return _rows(result, [name], 1, metric[None], recall[:1], adrs[:1], recall * np.nan)[0]

    recall, adrs = (
        grid(result.standings, field, grid(result.standings, f"no_model_{field}"))
        for field in ("to_recall", "to_adrs")
    )
    metrics, chances = (
        grid(result.scores, result.metric),
        grid(result.standings, "no_model_chance", 0.5),
    )
    rows = _rows(result, result.estimates, width, metrics, recall, adrs, chances)
    bars = grid(result.standings, "no_model_metric")[:width]
    no_model = tuple(level("no model", each, "no_model_") for each in bars)
    perfect = level("perfect", np.ones_like(metrics[0]), "perfect_")
    return OverallTable(int(usable.sum()), result._coverage, rows, no_model, perfect)


def shortlist(budgets: Floats, coverage: float) -> int | None:
    """Returns the split conformal bound: a new workload is as likely to fall in any rank."""
    rank = math.ceil(round((len(budgets) + 1) * coverage, 9)) or 1
    return int(np.sort(budgets)[rank - 1]) if rank <= len(budgets) else None


def _rows(
    result: ComparisonTable,
    names: Any,
    width: int,
    metrics: Floats,
    to_recall: Floats,
    to_adrs: Floats,
    chances: Floats,
) -> tuple[Overall, ...]:
    """The grids have a row for each estimate, model after model with `width` estimates each."""
    confidence, coverage, logs = result.confidence, result._coverage, np.log(to_recall)
    means = metrics.mean(axis=1)
    order_tests = [_tests(metrics[objective::width], confidence) for objective in range(width)]
    cost_tests, rows = _tests(-logs[::width], confidence), []
    for at, name in enumerate(names):
        (model, objective), rivals = divmod(at, width), means[at % width :: width]
        metric, cost = _mean(metrics[at], confidence), _mean(logs[at], confidence)
        # Under no model the chances are about uniform, so their mean is about normal around a half.
        surprise = (0.5 - chances[at].mean()) * math.sqrt(6 * chances.shape[1])
        row = Overall(
            estimate=name,
            rank=1 + int((rivals > means[at]).sum()),
            mean=metric.value,
            low=metric.low if result.metric == "wfm_rho" else max(metric.low, -1.0),
            high=min(metric.high, 1.0),
            behind=float(rivals.max() - means[at]),
            p_value=order_tests[objective][model],
            to_recall=math.exp(cost.value),
            to_recall_low=max(math.exp(cost.low), 1.0),
            to_recall_high=math.exp(min(cost.high, 700)),
            to_recall_p_value=cost_tests[model],
            to_adrs=math.exp(np.log(to_adrs[at]).mean()),
            shortlist=shortlist(to_recall[at], coverage),
            adrs_shortlist=shortlist(to_adrs[at], coverage),
            no_model_chance=math.erfc(surprise) / 2,
        )
        rows.append(row)
    return tuple(rows)


def _mean(values: Floats, confidence: float) -> Difference:
    """Returns the mean with Student's interval, and the p-value of its difference from 0."""
    error = float(values.std(ddof=1)) / math.sqrt(len(values))
    spread = {"standard_error": error, "freedom": len(values) - 1, "size": math.inf}
    return Difference(**_core.difference((float(values.mean()), 0), spread, confidence))


def _tests(merits: Floats, confidence: float) -> list[float]:
    """Tests each row against the one with the highest mean, whose own p-value is NaN.

    The data chose that leader, so Holm's correction counts every pair of rows.
    """
    leader, plain = int(merits.mean(axis=1).argmax()), {}
    for at, gaps in enumerate(merits[leader] - merits):
        # A few gaps can be equal by chance, so a test cannot be surer than their signs allow.
        by_signs = 2.0 ** (1 - int(np.count_nonzero(gaps)))
        if at != leader:
            plain[at] = max(_mean(gaps, confidence).p_value, by_signs)
    corrected, pairs, highest = [math.nan] * len(merits), math.comb(len(merits), 2), 0.0
    for rejected, at in enumerate(sorted(plain, key=plain.__getitem__)):
        corrected[at] = highest = min(1.0, max(highest, (pairs - rejected) * plain[at]))
    return corrected
