"""Fits a model to a table, and tests it on rows that it has not seen."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from fidcore._display.report import Note
from fidcore._display.words import counted, listed
from fidcore._input.columns import find_columns
from fidcore._input.errors import without_warnings
from fidcore._input.options import METHODS, option
from fidcore._models.breakdown import one_group
from fidcore._models.terms import Terms, columns_of
from fidcore._progress import Stages, as_progress
from fidcore._regression.bootstrap import RESAMPLES, Bootstrap, as_bootstrap, intervals_of
from fidcore._regression.cross_validation import (
    CrossValidation,
    check_keep,
    choose_in_folds,
    choose_in_splits,
    validate,
)
from fidcore._regression.data import TrainingData
from fidcore._regression.evaluation import Chosen, FitEvaluation
from fidcore._regression.feature_selection import MAX_COUNT, Candidates, Choice
from fidcore._regression.fitter import Fitter, as_fitter
from fidcore._regression.folds import Split, as_folds
from fidcore._regression.grouped_evaluation import GroupedEvaluation, evaluate_each
from fidcore._regression.held_out import HeldOutScorer
from fidcore._regression.leakage import find_giveaways
from fidcore._regression.request import Request
from fidcore._regression.screening import LISTED, Screened, Screener
from fidcore._regression.selection_curve import SelectionCurve, curve_of
from fidcore._regression.signs import check_signs
from fidcore._regression.sources import ColumnSource, MemorySource
from fidcore._regression.tested_model import breakdown_of_inliers, with_held_out_errors
from fidcore._regression.verdict import FitVerdict, judge_fit
from fidcore._types import Method, Names, Nonnegative, Progress, Subsets, Table

# Fits are slow with more features or values than these. Intervals, which take hundreds of fits,
# must then be asked for, and the held-out errors come from fewer splits.
_LARGE_FEATURES = 24
_LARGE_VALUES = 2_000_000
# A table that is this many times larger again is split only once.
_HUGE = 10
_SPLITS = 5
_SPLITS_IF_SLOW = 3
_POINTS_ON_CURVE = 12
# When AODM is fitted only for comparison, a sample of its subsets shows its error well enough.
# With fewer features than these all subsets are quick, and with more "auto" takes few samples.
_SLOW_FOR_AODM = range(21, 129)
_SAMPLES_FOR_COMPARISON = 4096
# The intervals take about as long as this many fits, since each resample is quick.
_INTERVALS_AS_FITS = 10
# No measured power is predicted to within this many percent.
_TOO_GOOD = 0.05


class _Options(TypedDict, total=False):
    features: Names
    group: str | None
    nonnegative: Nonnegative
    terms: Terms
    exclude: Names
    weight: str | None
    select: int | None
    keep: Names
    method: Method
    compare_methods: bool
    folds: int
    resamples: int | None
    confidence: float
    alpha: float
    subsets: Subsets
    seed: int
    progress: Progress


@overload
def evaluate_fit(
    table: Table, *, target: str, by: None = None, **options: Unpack[_Options]
) -> FitEvaluation: ...
@overload
def evaluate_fit(
    table: Table, *, target: str, by: str | Sequence[str], **options: Unpack[_Options]
) -> GroupedEvaluation: ...
def evaluate_fit(
    table: Table,
    *,
    target: str,
    features: Names = (),
    group: str | None = None,
    by: str | Sequence[str] | None = None,
    nonnegative: Nonnegative = False,
    terms: Terms = None,
    exclude: Names = (),
    weight: str | None = None,
    select: int | None = None,
    keep: Names = (),
    method: Method = "robust",
    compare_methods: bool = True,
    folds: int = 5,
    resamples: int | None = None,
    confidence: float = 0.95,
    alpha: float = 0.6,
    subsets: Subsets = "auto",
    seed: int = 0,
    progress: Progress = None,
) -> FitEvaluation | GroupedEvaluation:
    """Fit a linear model to a table, test it on rows that it has not seen, and give a verdict.

    This does everything that `fidcore fit` does. It skips columns that are text, constant or too
    full of gaps, and leaves out rows that lack a value. The result's `notes` report both. Names
    and globs match columns whatever their case and spacing.

    Args:
        table: A data frame, a record array or a mapping of columns, with a row for each sample.
        target: The name of the column to predict.
        features: Names or globs of the columns to predict from, such as `"ev_*"`.
        group: The name of a column of labels, such as workloads. Each fold then holds whole groups.
            Without it the folds are random, which flatters the model.
        by: The names of columns of labels, such as the frequency, for each of whose values to fit
            and test a model of its own.
        nonnegative: The features whose coefficients may not be negative, as in `fit_robust`.
        terms: Products and powers of columns to predict from as well, such as `"ev_* * V^2"`.
        exclude: Names or globs of columns to leave out again.
        weight: The name of a column that says how much each row counts.
        select: If given, only the best so many counters are used, as in `select_features`.
        keep: The names of counters that must be among those selected.
        method: The method of the model: `"robust"`, `"aodm"`, `"odm"` or `"ols"`.
        compare_methods: Whether to cross-validate the other three methods too. Without that, the
            verdict cannot say whether another method does better.
        folds: The number of folds.
        resamples: The number of resamples for the coefficients' intervals, or 0 for no intervals.
            By default there are 200 if there is a `group` and the model is small.
        confidence: The confidence level of those intervals.
        alpha: The cut of ODM and AODM.
        subsets: Which subsets of the features to average over, as in `fit_robust`.
        seed: The seed of the splits, the resamples and any sampled subsets.
        progress: A function that a long call passes the share that is done, from 0 to 1.

    Returns:
        The `model`, with its held-out errors, `verdict()`, `notes` and `to_html()`. With `by`, the
        result is a `GroupedEvaluation`, whose `model` is a `ModelSet`.

    Raises:
        ValueError: If a name or glob matches no column, a named feature holds something other than
            numbers, no feature is left, or `method` cannot be fitted.

    Examples:
        >>> x = np.arange(1.0, 41.0)
        >>> runs = {"app": x % 4, "ev_ops": x % 7, "ev_idle": 0 * x, "watts": 3 + x % 7 + x % 3}
        >>> result = fidcore.evaluate_fit(runs, target="watts", features="ev_*", group="app")
        >>> result.model.feature_names, result.skipped
        (('ev_ops',), {'ev_idle': 'constant'})
        >>> [note.kind for note in result.notes]
        ['skipped_columns']
    """
    fitter, folds = as_fitter(method, alpha, subsets, seed), as_folds(folds)
    bootstrap = as_bootstrap(resamples or RESAMPLES, seed, confidence)
    check_keep(keep, select)
    source = table if isinstance(table, ColumnSource) else MemorySource(table)
    request = Request(target, features, terms, exclude, keep, group, weight, nonnegative, by)
    screener, progress = Screener(source, request), as_progress(progress)
    methods = METHODS if compare_methods else (method,)

    def evaluate(screened: Screened, progress: Progress) -> FitEvaluation:
        evaluator = _Evaluator(screened, fitter, methods, folds, select, progress)
        # A metric that is undefined shows as such in the tables.
        with without_warnings():
            return evaluator.run(bootstrap, resamples, source.row_numbering)

    result: FitEvaluation | GroupedEvaluation
    if screener.by:
        result = evaluate_each(screener, evaluate, progress)
    else:
        result = evaluate(screener.whole(), progress)
    if progress:
        progress(1.0)
    return result


class _Evaluator:
    def __init__(
        self,
        screened: Screened,
        fitter: Fitter,
        methods: Sequence[Method],
        folds: int,
        select: int | None,
        progress: Progress,
    ) -> None:
        self._screened, self._all, self._fitter = screened, screened.data, fitter
        self._methods, self._folds, self._select = methods, folds, 0
        check_signs(fitter.method, self._all.nonnegative)
        self._candidates, self._counts = None, []
        if select is not None:
            self._candidates = Candidates(self._all, screened.kept, fitter)
            self._select = self._candidates.as_count(select, option("select"))
            self._counts = _counts_on_curve(self._candidates, self._select)
        size = _size(self._all.target.rows, self._all.features.width)
        self._splits = 1 if size > _HUGE else _SPLITS_IF_SLOW if select or size > 1 else _SPLITS
        searches = len(self._counts) * (2 * folds + 1) + (self._splits - 1) * folds * bool(select)
        fits = 2 + len(methods) * self._splits * folds
        self._stages = Stages(progress, fits + searches + _INTERVALS_AS_FITS)

    def run(self, bootstrap: Bootstrap, resamples: int | None, row_numbering: str) -> FitEvaluation:
        screened, data, overall, chosen = self._screened, self._all, [], None
        if candidates := self._candidates:
            overall = candidates.choose(data, self._counts, self._stages.next(len(self._counts)))[0]
            choice = overall[self._counts.index(self._select)]
            chosen = Chosen(choice, len(candidates.counters), candidates.scales)
            data = data.only(choice.features)
        model = self._fitter.fit(data, self._stages.next(1))
        usable, sound = data.row_digests() != 0, model.inliers
        if model.method != "robust":
            # All methods are scored on the same rows, which the robust fit picks.
            robust = _or_reason(self._fitter_of("robust").fit, data, self._stages.next(1))
            sound = usable if isinstance(robust, str) else robust.inliers
        outcomes, curve, scorer = self._cross_validate(sound, overall)
        validated = {name: each for name, each in outcomes.items() if not isinstance(each, str)}
        giveaways = find_giveaways(self._all)
        verdict = judge_fit(model, outcomes, scorer, sound, giveaways, self._why_one_split())
        by_group, percent_errors = None, {}
        if scorer:
            for name, each in validated.items():
                errors = scorer.percent_errors(each.split_predictions)
                percent_errors[name] = scorer.mean(errors, scorer.usable)
            if scorer.labels and (own := validated.get(model.method)):
                by_group = scorer.group_summary(own.split_predictions, model.inliers)
        notes, intervals = list(self._notes(verdict, usable)), None
        is_default = resamples is None and screened.group is not None
        if is_default and _size(len(usable), len(model.coef)) > 1:
            ask = option("resamples", RESAMPLES)
            notes.append(_no_intervals(f"they would take {RESAMPLES} more fits; pass {ask}"))
        elif is_default or resamples:
            stage = self._stages.next(_INTERVALS_AS_FITS)
            intervals = _or_reason(intervals_of, model, self._fitter, data, bootstrap, stage)
            notes += [_no_intervals(intervals)] if isinstance(intervals, str) else []
        options: dict[str, Any] = {
            "group": screened.group,
            "weight": screened.weight,
            "folds": self._folds,
        }
        options |= {"select": self._select or None, "keep": screened.kept}
        own = validated.get(model.method)
        model = with_held_out_errors(model, options, verdict, own, self._all, sound)
        workloads = self._all.groups or one_group(len(usable))
        return FitEvaluation(
            model=model,
            breakdown=breakdown_of_inliers(model, data.features, workloads),
            skipped=screened.skipped,
            intervals=None if isinstance(intervals, str) else intervals,
            _found=tuple(notes),
            group=screened.group,
            weight=screened.weight,
            set_aside=screened.rows[usable & ~model.inliers],
            omitted=screened.rows[~usable],
            cross_validations=validated,
            not_validated={name: why for name, why in outcomes.items() if isinstance(why, str)},
            by_group=by_group,
            curve=curve,
            _chosen=chosen,
            _verdict=verdict,
            _percent_errors=percent_errors,
            _row_numbering=row_numbering,
            _data=TrainingData(data.features.copy(), data.target.copy()),
            _fitter=self._fitter,
        )

    def _why_one_split(self) -> str:
        if self._splits == 1:
            return "a table this large is split only once"
        unit = "rows" if self._all.groups is None else "workloads"
        return f"so few {unit} can be split in only one way"

    def _fitter_of(self, method: Method) -> Fitter:
        fitter, features = self._fitter, self._select or self._all.features.width
        is_for_comparison = method == "aodm" != fitter.method
        if is_for_comparison and fitter.subsets == "auto" and features in _SLOW_FOR_AODM:
            return fitter._replace(method=method, subsets=_SAMPLES_FOR_COMPARISON)
        return fitter._replace(method=method)

    def _cross_validate(
        self, sound: NDArray[np.bool_], overall: Sequence[Choice]
    ) -> tuple[dict[Method, CrossValidation | str], SelectionCurve | None, HeldOutScorer | None]:
        """Returns a reason in place of the result for each method that cannot be validated."""
        stages, choices, curve = self._stages, None, None
        try:
            first = Split(self._all, self._folds, self._fitter.seed)
            splits, scored = first.with_others(self._splits), first.scored_rows(sound)
            if candidates := self._candidates:
                # The curve takes a fit for each count, so it uses only the first split.
                fits = len(self._counts) * self._folds
                in_folds = choose_in_folds(first, candidates, self._counts, stages.next(fits))
                arguments = first, self._fitter, scored, overall, in_folds, stages.next(fits)
                curve = _or_reason(curve_of, *arguments)
                stage = stages.next((self._splits - 1) * self._folds)
                choices = [in_folds[self._counts.index(self._select)]]
                choices += choose_in_splits(splits[1:], candidates, self._select, stage)
        except ValueError as error:
            return dict.fromkeys(self._methods, str(error)), None, None
        outcomes = {}
        for method in self._methods:
            fitter, stage = self._fitter_of(method), stages.next(self._splits * self._folds)
            outcomes[method] = _or_reason(validate, splits, fitter, scored, choices, stage)
        return outcomes, None if isinstance(curve, str) else curve, HeldOutScorer(first)

    def _notes(self, verdict: FitVerdict, usable: NDArray[np.bool_]) -> Iterator[Note]:
        screened, model = self._screened, verdict.model
        yield from screened.notes(model.omitted)
        if weightless := int(np.count_nonzero(~usable)) - model.omitted:
            text = f"left out {counted(weightless, 'row')} of weight 0"
            yield Note("weightless_rows", text, value=weightless)
        # The model can use a row that lacks only an unchosen counter, but the search cannot.
        if self._select and (unjudged := usable & (self._all.row_digests() == 0)).any():
            used = find_columns(screened.table, columns_of(screened.terms), "table")
            gappy = [name for at, name in enumerate(used.names) if used.missing(at)[unjudged].any()]
            text = (
                "the choice of counters and the held-out errors leave out "
                f"{counted(count := int(unjudged.sum()), 'row')} for lack of "
                f"{listed(gappy or ['a term'], LISTED)}; leave that out, with "
                f"{option('exclude')} if a glob picked it, to judge by all rows"
            )
            yield Note("unjudged_rows", text, tuple(gappy), value=count)
        if not model.coef.any():
            why = f", perhaps because of {option('nonnegative')}" * verdict.holds_signs
            yield Note("constant_model", f"every coefficient is 0{why}, so the model is a constant")
        errors = verdict.errors
        if not (verdict.giveaways or isinstance(errors, str)) and errors.kept.mean < _TOO_GOOD:
            text = (
                "the fit is all but exact; check that the target is not computed from the "
                "features, as a total is from its parts"
            )
            yield Note("exact_fit", text)
        if screened.group is None:
            text = "random folds flatter a model if rows of one workload are alike"
            yield Note("random_folds", f"{text}; pass {option('group')}")


def _no_intervals(why: str) -> Note:
    return Note("no_intervals", f"the coefficients have no intervals: {why}")


def _size(rows: int, features: int) -> float:
    """Returns a measure of a table's size that is over 1 for a large table."""
    return max(features / _LARGE_FEATURES, rows * features / _LARGE_VALUES)


def _counts_on_curve(candidates: Candidates, select: int) -> list[int]:
    """Spreads counts from the fewest counters to one more than `select`, and adds all of them."""
    every = len(candidates.counters)
    fewest, most = max(1, len(candidates.kept)), min(select + 1, every, MAX_COUNT)
    spread = np.linspace(fewest, max(fewest, most), _POINTS_ON_CURVE).round().astype(int)
    return sorted({*spread.tolist(), select, every})


def _or_reason[T, *A](step: Callable[[*A], T], *arguments: *A) -> T | str:
    """Runs a step that the evaluation can do without, and returns its error's text if it fails."""
    try:
        return step(*arguments)
    except ValueError as error:
        return str(error)
