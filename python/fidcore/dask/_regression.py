"""Fits on Dask DataFrames. Workers reduce the rows to small factors, and walk ranges of subsets."""

import operator
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import dask

from fidcore import _core
from fidcore._input.errors import fault
from fidcore._input.options import as_alpha
from fidcore._progress import as_progress, span
from fidcore._regression.data import TrainingData
from fidcore._regression.fitter import Fitter, Sampling
from fidcore._regression.model import LinearModel
from fidcore._regression.terms import Terms
from fidcore._types import Method, Names, NanPolicy, Progress, Subsets
from fidcore.dask._cluster import check_cluster, computed
from fidcore.dask._partitions import DaskFrame, outline_of, summary, tree, with_columns
from fidcore.dask._reduction import Reduction, Variables, joined

if TYPE_CHECKING:
    from fidcore._core import _Band, _Fitted, _Reduced

# A task walks the subsets of this many features, in about a second.
_TASK_FEATURES = 30
# Fewer features are still spread over a few tasks, down to tasks of this many.
_LEAST_TASK_FEATURES = 25
_FEW_BITS = 5


def fit_ols(
    table: DaskFrame,
    *,
    target: Hashable,
    features: Names = (),
    terms: Terms = None,
    sample_weight: Hashable = None,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> LinearModel:
    """`fidcore.fit_ols` on the columns with these names, in one pass. The model has no `inliers`.

    `terms` add to the `features`, and `sample_weight` names a column.

    >>> import dask.dataframe as dd
    >>> table = dd.from_dict({"x": [0, 1, 2, 3], "y": [1, 2, 4, 5]}, npartitions=2)
    >>> fit_ols(table, target="y", features="x").coef.round(9)
    array([1.4])
    """
    variables = Variables(outline_of(table), target, features, terms, sample_weight)
    return _Fit("ols", table, variables, nan_policy, progress).model()


def fit_odm(
    table: DaskFrame,
    *,
    target: Hashable,
    features: Names = (),
    alpha: float = 0.6,
    terms: Terms = None,
    sample_weight: Hashable = None,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> LinearModel:
    """`fidcore.fit_odm`, in two passes, and otherwise as `fit_ols` here."""
    variables = Variables(outline_of(table), target, features, terms, sample_weight)
    return _Fit("odm", table, variables, nan_policy, progress).model(as_alpha(alpha))


def fit_aodm(
    table: DaskFrame,
    *,
    target: Hashable,
    features: Names = (),
    alpha: float = 0.6,
    terms: Terms = None,
    sample_weight: Hashable = None,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> LinearModel:
    """`fidcore.fit_aodm`, and otherwise as `fit_odm` here.

    Pass `subsets="all"` to have the cluster walk every subset of up to 44 features.
    """
    variables = Variables(outline_of(table), target, features, terms, sample_weight)
    sampling = (
        Fitter("aodm", None, subsets, seed)
        .recipe(len(variables.terms or variables.sources))
        .sampling
    )
    return _Fit("aodm", table, variables, nan_policy, progress).model(as_alpha(alpha), sampling)


class _Fit:
    def __init__(
        self,
        method: Method,
        table: DaskFrame,
        variables: Variables,
        nan_policy: NanPolicy,
        progress: Progress,
    ) -> None:
        self._method, self._variables, self._nan_policy = method, variables, nan_policy
        self._table = with_columns(
            table, [*variables.sources, variables.target, *variables.weights]
        )
        self._features, self._target, self._weights = variables.read(outline_of(table), 0)
        Fitter(method).recipe(self._features.width)
        # This checks the policy.
        TrainingData(self._features, self._target, nan_policy=nan_policy).row_digests()
        self._outline = joined(self._features, self._target)
        self._progress, self._rows = as_progress(progress), 0
        is_long = method == "aodm" and self._features.width > _TASK_FEATURES
        self._pass_share = 0.02 if is_long else {"ols": 1, "odm": 0.5, "aodm": 0.4}[method]

    def model(self, alpha: float | None = None, sampling: Sampling | None = None) -> LinearModel:
        check_cluster()
        reduced, fitted = self._fit(alpha, sampling)
        target, terms = self._variables.target, self._variables.terms
        model = LinearModel(
            method=self._method,
            **fitted,
            feature_names=tuple(self._features.names),
            target_name=target if isinstance(target, str) and target else None,
            alpha=alpha,
            terms=terms,
            row_counts=(_kept(reduced), self._rows),
        )
        return replace(model, inliers=None)

    def _fit(self, alpha: float | None, sampling: Sampling | None) -> tuple[_Reduced, _Fitted]:
        reduced = self._pass(None, span(self._progress, 0, self._pass_share))
        if self._weights.width and _kept(reduced) < 2:
            raise fault("too_few_weights", column=self._weights.labels[0], count=_kept(reduced))
        if alpha is None:
            return reduced, _core.fit_reduced(reduced, self._outline)
        largest, done = reduced[1], 2 * self._pass_share
        bands = [_core.odm_band(reduced, alpha)]
        reduced = self._pass((largest, bands), span(self._progress, self._pass_share, done))
        if self._method == "odm" or (
            (exact := _core.exact_band(reduced))
            and _kept(self._pass((largest, [*bands, exact]), None)) == _kept(reduced)
        ):
            return reduced, _core.fit_reduced(reduced, self._outline)
        progress = span(self._progress, done, 1)
        if sampling:
            on_a_worker = dask.delayed(
                partial(_core.sample_reduced, reduced, self._outline, sampling)
            )
            return reduced, computed(on_a_worker(), progress)
        return reduced, _core.average_reduced(
            reduced, self._outline, self._subset_sums(reduced, progress)
        )

    def _pass(self, within: tuple[list[float], list[_Band]] | None, progress: Progress) -> _Reduced:
        task = partial(self._variables.reduce, within)
        found: Reduction = computed(summary(self._table, task, Reduction.merge), progress)
        found.faults.refuse(self._nan_policy)
        assert found.reduced is not None
        self._rows = found.faults.rows
        return found.reduced

    def _subset_sums(self, reduced: _Reduced, progress: Progress) -> list[float]:
        count = self._features.width
        bits = max(0, count - _TASK_FEATURES, min(count - _LEAST_TASK_FEATURES, _FEW_BITS))
        walk = dask.delayed(partial(_core.subset_sums, reduced), name="walk-subsets")
        ranges = [walk(number, bits) for number in range(2**bits)]
        return list(computed(tree(ranges, operator.add), progress))


def _kept(reduced: _Reduced) -> int:
    return reduced[0][0]
