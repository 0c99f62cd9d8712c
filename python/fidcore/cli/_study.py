"""All that `fidcore fit` works out."""

import warnings
from argparse import Namespace
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from fidcore import (
    CoefficientIntervals,
    CrossValidation,
    GroupSummary,
    LinearModel,
    SelectionCurve,
    UndefinedMetricWarning,
)
from fidcore._input.columns import width
from fidcore._regression.bootstrap import RESAMPLES, intervals_of
from fidcore._regression.cross_validation import (
    Fitter,
    as_fitter,
    choose_in_folds,
    choose_in_splits,
    validate,
)
from fidcore._regression.data import Data, as_data
from fidcore._regression.feature_selection import MAX_COUNT, Candidates, Choice
from fidcore._regression.folds import Folds, row_digests
from fidcore._regression.held_out import Scorer
from fidcore._regression.leakage import find_giveaways
from fidcore._regression.selection_curve import curve_of
from fidcore._regression.verdict import FitVerdict, judge_fit
from fidcore._types import Method
from fidcore.cli._counters import Counters
from fidcore.cli._progress import Bar, next_part, progress_bar

# Past so many features or values, fits are slow: intervals, which take hundreds of them, must be
# asked for, and the held-out errors come from fewer splits.
_LARGE_FEATURES = 24
_LARGE_VALUES = 2_000_000
# A table this many times larger still is split only once.
_HUGE = 10
_SPLITS = 5
_SPLITS_IF_SLOW = 3
_POINTS_ON_CURVE = 12
# Where AODM is fitted only for comparison, a sample of its subsets shows its error well enough.
# Below this range all subsets are quick, and above it "auto" already takes few samples.
_SLOW_FOR_AODM = range(21, 129)
_RIVAL_SAMPLES = 4096


class Chosen(NamedTuple):
    choice: Choice
    of: int
    """How many counters there were."""
    scales: list[Hashable]
    curve: SelectionCurve | None
    unjudged: NDArray[np.bool_]
    """Rows that the model could use, but that lack a counter that was not chosen."""


@dataclass(frozen=True)
class Study:
    """Where there is text in place of a result, it says why."""

    counters: Counters
    model: LinearModel
    usable: NDArray[np.bool_]
    """The rows that the model could use."""
    outcomes: dict[Method, CrossValidation | str]
    chosen: Chosen | None
    intervals: CoefficientIntervals | str | None
    by_group: GroupSummary | None
    verdict: FitVerdict
    scorer: Scorer | None
    """None if no folds could be made."""

    @property
    def validated(self) -> list[CrossValidation]:
        return [each for each in self.outcomes.values() if not isinstance(each, str)]


def conduct(counters: Counters, options: Namespace) -> Study:
    with (
        progress_bar("fitting", 1) as bar,
        warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning),
    ):
        try:
            return _Steps(counters, options, bar).study()
        except ValueError as error:
            raise ValueError(_in_flags(error)) from None


class _Steps:
    def __init__(self, counters: Counters, options: Namespace, bar: Bar) -> None:
        self._counters, self._options, self._part = counters, options, partial(next_part, bar)
        self._all = as_data(
            counters.table,
            counters.target,
            terms=counters.terms,
            sample_weight=counters.weights,
            groups=counters.groups,
            nan_policy="omit",
        )
        self._candidates, self._counts = None, []
        if options.select is not None:
            self._candidates = Candidates(self._all, counters.kept, options.subsets, options.seed)
            self._counts = _counts(self._candidates, options.select)
        self._splits = _splits_for(self._all, len(counters.rows), options.select is not None)
        # In fits, of which resamples are quick ones.
        searches = 2 * len(self._counts) * options.folds + len(self._counts)
        searches += (self._splits - 1) * options.folds * bool(self._counts)
        bar.total = (
            2 + len(get_args(Method.__value__)) * self._splits * options.folds + searches + 10
        )

    def study(self) -> Study:
        data, overall = self._all, []
        if self._candidates:
            watcher = self._part(len(self._counts))
            overall = self._candidates.choose(data, self._counts, "omit", watcher)[0]
            data = data.only(overall[self._counts.index(self._options.select)].features)
        model = self._fitter(self._options.method)(data, progress=self._part(1))
        usable, robust = row_digests(data, "omit") != 0, model
        if model.method != "robust":
            fitted = _or_why(lambda: self._fitter("robust")(data, progress=self._part(1)))
            robust = model if isinstance(fitted, str) else fitted
        sound = robust.inliers if robust.method == "robust" else usable
        outcomes, curve, scorer = self._held_out(sound, overall)
        chosen = by_group = None
        if self._candidates:
            choice = overall[self._counts.index(self._options.select)]
            counters, scales = self._candidates.counters, self._candidates.scales
            unjudged = usable & (row_digests(self._all, "omit") == 0)
            chosen = Chosen(choice, len(counters), scales, curve, unjudged)
        if scorer and scorer.labels and not isinstance(own := outcomes[model.method], str):
            by_group = scorer.group_summary(own.split_predictions, model.inliers)
        giveaways = find_giveaways(self._all)
        verdict = judge_fit(model, outcomes, scorer, sound, giveaways, self._why_one_split())
        intervals = self._intervals(model, data)
        self._part(10**9)(1)
        return Study(
            self._counters, model, usable, outcomes, chosen, intervals, by_group, verdict, scorer
        )

    def _why_one_split(self) -> str:
        if self._splits == 1:
            return "a table this large is split only once"
        unit = "rows" if self._counters.groups is None else "workloads"
        return f"so few {unit} can be split in only one way"

    def _fitter(self, method: Method) -> Fitter:
        options, subsets = self._options, self._options.subsets
        is_rival = method == "aodm" and options.method != "aodm"
        features = options.select or width(self._all.features)
        if is_rival and subsets == "auto" and features in _SLOW_FOR_AODM:
            subsets = _RIVAL_SAMPLES
        return as_fitter(method, options.alpha, subsets, options.seed)

    def _held_out(
        self, sound: NDArray[np.bool_], overall: Sequence[Choice]
    ) -> tuple[dict[Method, CrossValidation | str], SelectionCurve | None, Scorer | None]:
        options, choices, curve = self._options, None, None
        try:
            plan = Folds(self._all, options.folds, options.seed, "omit")
            plans, counted = plan.splits(self._splits), plan.counted(sound)
            if candidates := self._candidates:
                # The curve takes a fit for each count, so it keeps to the first split.
                fits, fitter = len(self._counts) * options.folds, self._fitter(options.method)
                in_folds = choose_in_folds(plan, candidates, self._counts, self._part(fits))
                curve = _or_why(
                    lambda: curve_of(plan, fitter, counted, overall, in_folds, self._part(fits))
                )
                watcher = self._part((self._splits - 1) * options.folds)
                choices = [in_folds[self._counts.index(options.select)]]
                choices += choose_in_splits(plans[1:], candidates, options.select, watcher)
        except ValueError as error:
            return dict.fromkeys(get_args(Method.__value__), _in_flags(error)), None, None
        outcomes = {}
        for method in get_args(Method.__value__):
            fitter, watcher = self._fitter(method), self._part(self._splits * options.folds)
            outcomes[method] = _or_why(partial(validate, plans, fitter, counted, choices, watcher))
        return outcomes, None if isinstance(curve, str) else curve, Scorer(plan)

    def _intervals(self, model: LinearModel, data: Data) -> CoefficientIntervals | str | None:
        options, groups, features = self._options, self._counters.groups, len(model.coef)
        if options.resamples == 0 or (options.resamples is None and groups is None):
            return None
        if options.resamples is None and _size(len(model.inliers), features) > 1:
            return f"they would take {RESAMPLES} more fits; pass --resamples {RESAMPLES}"
        draws = options.resamples or RESAMPLES, options.seed, options.confidence
        return _or_why(
            partial(intervals_of, model, data, draws, options.subsets, "omit", self._part(10))
        )


def _size(rows: int, features: int) -> float:
    """Over 1 for a large table."""
    return max(features / _LARGE_FEATURES, rows * features / _LARGE_VALUES)


def _splits_for(data: Data, rows: int, selects: bool) -> int:
    if (size := _size(rows, width(data.features))) > _HUGE:
        return 1
    return _SPLITS_IF_SLOW if selects or size > 1 else _SPLITS


def _counts(candidates: Candidates, select: int) -> list[int]:
    """From the fewest counters to one more than were asked for, and then all."""
    select, every = candidates.as_count(select, "--select"), len(candidates.counters)
    fewest, most = max(1, len(candidates.kept)), min(select + 1, every, MAX_COUNT)
    spread = np.linspace(fewest, max(fewest, most), _POINTS_ON_CURVE).round().astype(int)
    return sorted({*spread.tolist(), select, every})


def _or_why[T](step: Callable[[], T]) -> T | str:
    try:
        return step()
    except ValueError as error:
        return _in_flags(error)


def _in_flags(error: ValueError) -> str:
    text = str(error).replace("fit_robust", "--method robust")
    return text.replace("raise alpha", "raise --alpha").replace("keep: there", "--keep: there")
