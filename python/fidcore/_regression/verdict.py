"""The verdict on a fit: a few sentences on how far to trust it, and the figures behind them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fidcore._display.words import counted, group_name, listed, percent
from fidcore._models.model import LinearModel
from fidcore._regression.cross_validation import CrossValidation
from fidcore._regression.findings import (
    BestMethods,
    FailedWorkloads,
    Workload,
    best_methods,
    find_failed_workloads,
)
from fidcore._regression.held_out import ErrorBreakdown, HeldOutScorer, SplitErrors
from fidcore._regression.leakage import Giveaway
from fidcore._types import Method

_METHODS = {"robust": "the robust fit", "aodm": "AODM", "odm": "ODM", "ols": "OLS"}
_NAMED_DISCARDED = 12
_NAMED = 5
# Rows whose target is always 0 have no error in percent.
_UNDEFINED = "an undefined share"


@dataclass(frozen=True)
class FitVerdict:
    model: LinearModel
    errors: ErrorBreakdown | str
    """The errors on the rows that the model kept and set aside, or why there are none."""
    methods: dict[Method, ErrorBreakdown]
    """Each validated method's errors, on the rows that the robust fit kept and set aside."""
    best: BestMethods | None
    """None if the methods were not compared."""
    workloads: FailedWorkloads | None
    """None if the rows have no groups."""
    giveaways: Sequence[Giveaway]
    no_spread: str
    """The reason to give if there was only one split."""

    def __str__(self) -> str:
        best, method = self.best, self.model.method
        is_beaten = best is not None and best.on_all_rows != method
        advice = list(self._advice(best)) if best else []
        rest = [*self._giveaways(), *self._errors(), *self._workloads()]
        return " ".join(advice + rest if is_beaten else rest + advice)

    @property
    def _target(self) -> str:
        return self.model.target_name or "target"

    @property
    def holds_signs(self) -> bool:
        return bool(self.model.provenance and self.model.provenance.options.get("nonnegative"))

    def _name(self, method: Method) -> str:
        return "this model" if method == self.model.method else _METHODS[method]

    def _advice(self, best: BestMethods) -> Iterator[str]:
        own, (on_all, on_kept) = self.model.method, best
        if on_all != own:
            name = self._name(on_all)
            name += ", which leaves all signs free," * (
                self.holds_signs and on_all in ("odm", "aodm")
            )
            yield (
                f"{name[0].upper()}{name[1:]} does clearly better on all rows: it is off by "
                f"{with_spread(self.methods[on_all].all_rows)} of the mean {self._target}, "
                f"and this model by {with_spread(self.methods[own].all_rows)}."
            )
        doubted = self.methods[own].set_aside.rows
        rows = f"the {counted(doubted, 'row')} that the robust fit set aside"
        if on_all == on_kept:
            if on_all != own and doubted:
                yield f"It is also better without {rows}."
            return
        use = {each: f"{'keep' if each == own else 'use'} {self._name(each)}" for each in best}
        first, second = (percent(self.methods[each].kept.mean) for each in (on_kept, on_all))
        verb = "is" if doubted == 1 else "are"
        yield f"Which method is best turns on whether {rows} {verb} sound."
        yield (
            f"If sound, {use[on_all]}. If faulty, {use[on_kept]}: on the other rows it is off by "
            f"{first}, and {self._name(on_all)} by {second}."
        )

    def _giveaways(self) -> Iterator[str]:
        if not self.giveaways:
            return
        names = listed([f"{name} (τ {tau:.2f})" for name, tau in self.giveaways], _NAMED)
        subject = f"Each of {names}" if len(self.giveaways) > 1 else f"The feature {names}"
        yield f"{subject} alone all but gives {self._target} away."
        yield "If it is measured with the target, as current is with power, leave it out."

    def _errors(self) -> Iterator[str]:
        if isinstance(self.errors, str):
            yield f"The model could not be tested on rows that it had not seen: {self.errors}."
            if self.methods:
                best = min(self.methods, key=lambda method: self.methods[method].all_rows.mean)
                error = with_spread(self.methods[best].all_rows)
                yield (
                    f"Of the methods that could, {_METHODS[best]} does best, and is off by "
                    f"{error} of the mean {self._target} on all rows."
                )
            return
        all_rows, kept, set_aside = self.errors
        unseen = "workloads" if self.workloads else "rows"
        yield (
            f"On {unseen} that it has not seen, the model is off by {with_spread(all_rows)} of the "
            f"mean {self._target}, over all {counted(all_rows.rows, 'row')}."
        )
        if not set_aside.rows:
            yield "It set none of them aside."
        elif kept.rows:
            yield (
                f"It is off by {with_spread(kept)} on the {kept.rows:,} that it kept, and by "
                f"{with_spread(set_aside)} on the {set_aside.rows:,} that it set aside."
            )
        if (splits := len(all_rows.by_split)) == 1:
            yield f"There is no spread over splits, since {self.no_spread}."
        elif any(math.isfinite(each.spread) for each in self.errors):
            yield f"Each ± is the standard deviation over {splits} splits."

    def _workloads(self) -> Iterator[str]:
        if self.workloads is None:
            return
        discarded, far_off, median = self.workloads
        if discarded:
            their, they_are = ("its", "it is") if len(discarded) == 1 else ("their", "they are")
            yield (
                f"{counted(len(discarded), 'workload')} lost most of {their} rows: "
                f"{_off_by(discarded, _NAMED_DISCARDED)}."
            )
            yield f"If {they_are} sound, the model does not hold for workloads like that."
        if far_off:
            verb = "is" if len(far_off) == 1 else "are"
            rows = ", even on the rows kept" * any(each.set_aside for each in far_off)
            yield (
                f"{counted(len(far_off), 'workload')} {verb} far worse than the median one's "
                f"{percent(median)}{rows}: {_off_by(far_off, _NAMED)}."
            )


def judge_fit(
    model: LinearModel,
    outcomes: Mapping[Method, CrossValidation | str],
    scorer: HeldOutScorer | None,
    sound: NDArray[np.bool_],
    giveaways: Sequence[Giveaway],
    no_spread: str,
) -> FitVerdict:
    """`outcomes` has each method's cross-validation on the same splits, or why it has none.

    `sound` marks the rows that the robust fit keeps. `scorer` is None if no folds could be made.
    """
    own = outcomes[model.method]
    if scorer is None:
        return FitVerdict(model, str(own), {}, None, None, giveaways, no_spread)
    validated = {name: each for name, each in outcomes.items() if not isinstance(each, str)}
    predictions = {name: each.split_predictions for name, each in validated.items()}
    methods = {method: scorer.breakdown(each, sound) for method, each in predictions.items()}
    workloads = None
    if scorer.labels:
        workloads = find_failed_workloads(scorer, predictions.get(model.method), model.inliers)
    if isinstance(own, str):
        return FitVerdict(model, own, methods, None, workloads, giveaways, no_spread)
    errors = scorer.breakdown(own.split_predictions, model.inliers)
    best = best_methods(model.method, methods) if len(outcomes) > 1 else None
    return FitVerdict(model, errors, methods, best, workloads, giveaways, no_spread)


def with_spread(errors: SplitErrors, undefined: str = _UNDEFINED) -> str:
    if not math.isfinite(errors.mean):
        return undefined
    if not math.isfinite(spread := errors.spread):
        return percent(errors.mean)
    digits = f"{spread:.2f}" if spread < 0.05 else percent(spread).removesuffix("%")
    return f"{percent(errors.mean)} ± {digits}"


def _off_by(workloads: Sequence[Workload], limit: int) -> str:
    def words(workload: Workload) -> str:
        name, error = group_name((workload.group,)), workload.error
        amount = _UNDEFINED if math.isinf(error) else percent(error)
        return name if math.isnan(error) else f"{name} (off by {amount})"

    return listed(map(words, workloads), limit)
