"""OLS, ODM and AODM for Dask DataFrames."""

import operator
from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import dask
import dask.dataframe as dd

from fidcore import _core
from fidcore._input.errors import fault
from fidcore._input.options import as_alpha
from fidcore._models.model import LinearModel
from fidcore._models.terms import Terms
from fidcore._progress import as_progress, span
from fidcore._regression.fitter import Fitter
from fidcore._regression.signs import as_nonnegative, check_signs
from fidcore._types import Names, NanPolicy, Nonnegative, Progress, Subsets
from fidcore.dask._cluster import check_cluster, computed
from fidcore.dask._partitions import DaskFrame, map_reduce, meta_of, tree_reduce, with_columns
from fidcore.dask._reduction import FitColumns, Reduction, RowFilter

# One task enumerates at most 2³⁰ subsets, which takes about a second.
_MAX_TASK_BITS = 30
# A smaller job is still spread over up to 2⁵ tasks, as long as each gets 2²⁵ subsets.
_SPREAD_BITS = 5
_MIN_TASK_BITS = 25


def fit_ols(
    table: dd.DataFrame,
    *,
    target: Hashable,
    features: Names = (),
    nonnegative: Nonnegative = False,
    terms: Terms = None,
    sample_weight: Hashable = None,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> LinearModel:
    """Fit ordinary least squares to a Dask DataFrame.

    One pass reduces each partition to a QR factor and merges the factors. The model matches that of
    `fidcore.fit_ols` up to rounding, however the rows are partitioned.

    Args:
        table: A Dask DataFrame with a row for each sample.
        target: The name of the column to predict.
        features: The names of the columns to predict it from.
        nonnegative: Whether no coefficient may be negative, or the names, globs or positions of the
            features whose coefficients may not be. The intercept is always free.
        terms: Products and powers of columns to use in addition to `features`, such as
            `["ev_* * V^2", "V"]`.
        sample_weight: The name of a column with each row's weight. A row of weight 0 is left out.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.
        progress: A function that is called with the share that is done, from 0 to 1.

    Returns:
        The model. It has `n_inliers` and `n_rows`, but its `inliers` is None.

    Raises:
        ValueError: If `table` is not a Dask DataFrame, a name matches no column, a column holds
            something other than finite numbers, an option is invalid, or too few rows remain.
            Also if a machine of the cluster lacks this version of fidcore.

    Examples:
        >>> import dask.dataframe as dd
        >>> table = dd.from_dict({"x": [0, 1, 2, 3], "y": [1, 2, 4, 5]}, npartitions=2)
        >>> fidcore.dask.fit_ols(table, target="y", features="x").coef.round(9)
        array([1.4])
    """
    columns = FitColumns(table, target, features, terms, sample_weight)
    return DistributedFit(Fitter("ols"), table, columns, nan_policy, progress, nonnegative).model()


def fit_odm(
    table: dd.DataFrame,
    *,
    target: Hashable,
    features: Names = (),
    alpha: float = 0.6,
    terms: Terms = None,
    sample_weight: Hashable = None,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> LinearModel:
    """Fit Li and Zhou's outlier detection method, ODM, to a Dask DataFrame.

    One pass fits least squares to all rows, and a second refits it without the outliers. The model
    matches that of `fidcore.fit_odm` up to rounding, however the rows are partitioned.

    Args:
        table: A Dask DataFrame with a row for each sample.
        target: The name of the column to predict.
        features: The names of the columns to predict it from.
        alpha: The cut, as in `fidcore.fit_odm`.
        terms: Products and powers of columns to use in addition to `features`, such as
            `["ev_* * V^2", "V"]`.
        sample_weight: The name of a column with each row's weight. A row of weight 0 is left out.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.
        progress: A function that is called with the share that is done, from 0 to 1.

    Returns:
        The model. It has `n_inliers` and `n_rows`, but its `inliers` is None.

    Raises:
        ValueError: If `table` is not a Dask DataFrame, a name matches no column, a column holds
            something other than finite numbers, an option is invalid, or too few rows remain.
            Also if a machine of the cluster lacks this version of fidcore.

    Examples:
        >>> import dask.dataframe as dd
        >>> table = dd.from_dict({"x": range(7), "y": [0, 2, 4, 20, 8, 10, 12]}, npartitions=2)
        >>> model = fidcore.dask.fit_odm(table, target="y", features="x")
        >>> model.coef.round(9), model.n_inliers
        (array([2.]), 6)
    """
    columns = FitColumns(table, target, features, terms, sample_weight)
    fitter = Fitter("odm", as_alpha(alpha))
    return DistributedFit(fitter, table, columns, nan_policy, progress).model()


def fit_aodm(
    table: dd.DataFrame,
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
    """Fit Li and Zhou's averaged outlier detection method, AODM, to a Dask DataFrame.

    After the two passes of `fit_odm`, it averages the models of the subsets of the features. The
    workers share the work of enumerating all subsets, whereas sampling them runs on one worker. The
    model matches that of `fidcore.fit_aodm` up to rounding, however the rows are partitioned.

    Args:
        table: A Dask DataFrame with a row for each sample.
        target: The name of the column to predict.
        features: The names of the columns to predict it from.
        alpha: The cut, as in `fidcore.fit_odm`.
        terms: Products and powers of columns to use in addition to `features`, such as
            `["ev_* * V^2", "V"]`.
        sample_weight: The name of a column with each row's weight. A row of weight 0 is left out.
        subsets: Which subsets to average over: `"all"` for up to 44 features, a number of samples,
            or `"auto"` for all of them up to 30 features.
        seed: The seed of any random sampling.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.
        progress: A function that is called with the share that is done, from 0 to 1.

    Returns:
        The model. It has `n_inliers` and `n_rows`, but its `inliers` is None.

    Raises:
        ValueError: If `table` is not a Dask DataFrame, a name matches no column, a column holds
            something other than finite numbers, an option is invalid, or too few rows remain.
            Also if a machine of the cluster lacks this version of fidcore.

    Examples:
        >>> import dask.dataframe as dd
        >>> samples = {"a": range(6), "b": [1, 0, 1, 1, 0, 0], "y": [0.1, 0.9, 2, 3.1, 4.1, 4.9]}
        >>> table = dd.from_dict(samples, npartitions=2)
        >>> model = fidcore.dask.fit_aodm(table, target="y", features=["a", "b"], alpha=2)
        >>> model.inclusion.round(2)
        array([0.98, 0.71])
    """
    columns = FitColumns(table, target, features, terms, sample_weight)
    fitter = Fitter("aodm", as_alpha(alpha), subsets, seed)
    return DistributedFit(fitter, table, columns, nan_policy, progress).model()


class DistributedFit:
    def __init__(
        self,
        fitter: Fitter,
        table: DaskFrame,
        columns: FitColumns,
        policy: NanPolicy,
        progress: Progress,
        nonnegative: Nonnegative = False,
    ) -> None:
        self._table = with_columns(table, [*columns.sources, columns.target, *columns.weights])
        self._columns, self._fitter, target = columns, fitter, columns.target
        meta = columns.read(meta_of(table), 0)
        self._meta = meta._replace(
            nan_policy=policy,
            target_name=target if isinstance(target, str) and target else None,
            terms=columns.terms,
            nonnegative=as_nonnegative(nonnegative, meta.features.keys, columns.terms),
        )
        check_signs(fitter.method, self._meta.nonnegative)
        self._recipe = fitter.recipe(self._meta.features.width)
        self._meta._replace(weights=None).row_digests()  # With no rows, this checks `nan_policy`.
        self._progress, self._rows = as_progress(progress), 0
        is_long = fitter.method == "aodm" and self._meta.features.width > _MAX_TASK_BITS
        self._pass_share = 0.02 if is_long else {"ols": 1, "odm": 0.5, "aodm": 0.4}[fitter.method]

    def model(self) -> LinearModel:
        check_cluster()
        reduced, fitted = self._fit()
        counts = reduced["kept"], self._rows
        model = self._fitter.model(self._meta, fitted, reduced["extent"], row_counts=counts)
        return replace(model, inliers=None)

    def _fit(self) -> tuple[_core._Reduced, _core._Fitted]:
        recipe, meta, share = self._recipe, self._meta, self._pass_share
        reduced = self._reduce(None, span(self._progress, 0, share))
        if meta.weights and reduced["kept"] < 2:
            raise fault("too_few_weights", column=meta.weights.labels[0], count=reduced["kept"])
        if recipe.alpha is None:
            return reduced, _core.fit_reduced(reduced, meta)
        inliers = RowFilter(reduced["largest"], [_core.odm_band(reduced, recipe.alpha)])
        reduced = self._reduce(inliers, span(self._progress, share, 2 * share))
        if recipe.method == "odm" or self._is_exact(reduced, inliers):
            return reduced, _core.fit_reduced(reduced, meta)
        progress = span(self._progress, 2 * share, 1)
        if recipe.sampling:
            fit = partial(_core.fit_reduced, reduced, meta, sampling=recipe.sampling)
            return reduced, computed(dask.delayed(fit)(), progress)
        return reduced, _core.fit_reduced(reduced, meta, self._subset_sums(reduced, progress))

    def _reduce(self, within: RowFilter | None, progress: Progress = None) -> _core._Reduced:
        task = partial(self._columns.reduce, within)
        found: Reduction = computed(map_reduce(self._table, task, Reduction.merge), progress)
        if error := found.faults.first_error(self._meta.nan_policy):
            raise error
        assert found.reduced is not None
        self._rows = found.faults.rows
        return found.reduced

    def _is_exact(self, reduced: _core._Reduced, inliers: RowFilter) -> bool:
        """Tests whether least squares fits every inlier exactly, which may take another pass."""
        if not (band := _core.exact_band(reduced)):
            return False
        exact = RowFilter(inliers.largest, [*inliers.bands, band])
        return self._reduce(exact)["kept"] == reduced["kept"]

    def _subset_sums(self, reduced: _core._Reduced, progress: Progress) -> list[float]:
        count = self._meta.features.width
        bits = max(0, count - _MAX_TASK_BITS, min(count - _MIN_TASK_BITS, _SPREAD_BITS))
        sum_range = dask.delayed(partial(_core.subset_sums, reduced), name="subset-sums")
        ranges = [sum_range(number, bits) for number in range(2**bits)]
        return list(computed(tree_reduce(ranges, operator.add), progress))
