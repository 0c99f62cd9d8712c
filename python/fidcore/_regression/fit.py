"""Linear fits: least squares, Li and Zhou's ODM and AODM, and fidcore's robust method."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.records import ArrayRecord
from fidcore._display.tabular import Grid, Tabular
from fidcore._input.columns import as_column, check_alignment, names_of, width
from fidcore._input.errors import explain
from fidcore._regression.data import as_alpha, as_data, as_sampling, fit
from fidcore._regression.model import LinearModel, matching_columns
from fidcore._regression.terms import Terms
from fidcore._types import NanPolicy, Progress, Subsets, Values


def fit_robust(
    X: Values,
    y: Values,
    *,
    groups: Values = None,
    terms: Terms = None,
    sample_weight: Values = None,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> LinearModel:
    """A linear model that bad readings and glitched counters do not skew. Start with this one.

    It sets rows aside and shrinks slopes where that helps to predict workloads that it holds out.
    `groups` names each row's workload; without it, clusters of like rows stand in.

    The model is a mean over subsets of the features, by how probable each is. `subsets` is
    `"all"`, a number of samples, or `"auto"`: all where that is quick. There may be more features
    than rows. A long fit calls `progress` with the share that is done.

    As in every fit, `terms` such as `["ev_* * V^2", "V"]` make the features out of a table's
    columns, and `sample_weight` says how much each row counts.

    >>> model = fit_robust(range(9), [3, 5, 7, 9, 500, 13, 15, 17, 19])
    >>> round(model.intercept, 9), model.coef.round(9), np.flatnonzero(~model.inliers)
    (3.0, array([2.]), array([4]))
    """
    data = as_data(X, y, "robust", subsets, terms, sample_weight, groups, nan_policy)
    return fit("robust", data, nan_policy, None, subsets, seed, progress)


def fit_ols(
    X: Values,
    y: Values,
    *,
    terms: Terms = None,
    sample_weight: Values = None,
    nan_policy: NanPolicy = "raise",
) -> LinearModel:
    """Ordinary least squares with an intercept, by QR in O(rows · features²).

    A feature that is constant, or a linear combination of earlier ones, gets coefficient 0.

    >>> fit_ols([0, 1, 2, 3], [1, 2, 4, 5]).coef.round(9)
    array([1.4])
    """
    return fit("ols", as_data(X, y, "ols", "auto", terms, sample_weight), nan_policy)


def fit_odm(
    X: Values,
    y: Values,
    *,
    alpha: float = 0.6,
    terms: Terms = None,
    sample_weight: Values = None,
    nan_policy: NanPolicy = "raise",
) -> LinearModel:
    """Li and Zhou's ODM: least squares again, on the rows within `alpha · σ` of the first fit.

    σ is the root mean square of the first fit's residuals.

    >>> fit_odm([0, 1, 2, 3, 4], [0, 1, 9, 3, 4]).inliers
    array([ True,  True, False,  True,  True])
    """
    return fit(
        "odm", as_data(X, y, "odm", "auto", terms, sample_weight), nan_policy, as_alpha(alpha)
    )


def fit_aodm(
    X: Values,
    y: Values,
    *,
    alpha: float = 0.6,
    terms: Terms = None,
    sample_weight: Values = None,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> LinearModel:
    """Li and Zhou's AODM: on ODM's rows, the weighted mean of the fits on all subsets of features.

    A subset weighs its size over the norm of its residuals, and takes constant time. `subsets` is
    `"all"`, a number of samples, or `"auto"`: all, up to 30 features. A long fit calls `progress`
    with the share that is done.

    >>> X = [[0, 1], [1, 0], [2, 1], [3, 1], [4, 0], [5, 0]]
    >>> fit_aodm(X, [0.1, 0.9, 2.0, 3.1, 4.1, 4.9], alpha=2).inclusion.round(2)
    array([0.98, 0.71])
    """
    data = as_data(X, y, "aodm", subsets, terms, sample_weight)
    return fit("aodm", data, nan_policy, as_alpha(alpha), subsets, seed, progress)


@dataclass(frozen=True, eq=False, repr=False)
class AlphaSweep(Tabular, ArrayRecord):
    """The `inlier_error` of each method at each alpha; NaN where that leaves too few rows."""

    alphas: NDArray[np.float64]
    kept: NDArray[np.int64]
    """The rows that each alpha's errors are of."""
    ols: NDArray[np.float64]
    odm: NDArray[np.float64]
    aodm: NDArray[np.float64]

    def _grid(self) -> Grid:
        columns = self.to_dict()
        return Grid(list(columns), zip(*columns.values(), strict=True), len(self.alphas))


def alpha_sweep(
    X: Values,
    y: Values,
    alphas: Iterable[float],
    *,
    test: tuple[Values, Values] | None = None,
    terms: Terms = None,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
) -> AlphaSweep:
    """Li and Zhou's figure 4: the errors of OLS, ODM and AODM, under one mask for each alpha.

    ODM wins on the training rows by construction. `test=(X, y)` scores other rows instead, masked
    by the training rows' OLS fit and σ.

    >>> alpha_sweep([0, 1, 2, 3, 4], [0, 1, 9, 3, 4], [0.6, 3]).kept
    array([4, 5])
    """
    features, target, _, _, made, _ = as_data(X, y, "aodm", subsets, terms)
    if isinstance(alphas, str) or not np.iterable(alphas):
        raise ValueError(f"alphas must be a list of numbers, not {alphas!r}")
    alphas = [as_alpha(alpha, "each of alphas") for alpha in alphas]
    sampling = as_sampling("aodm", subsets, seed, width(features))
    scored = features, target
    if test is not None:
        if not isinstance(test, tuple | list) or len(test) != 2:
            raise ValueError("test must be a pair, (X, y)")
        columns = matching_columns(test[0], names_of(features), width(features), made, "test X")
        scored = columns, as_column(test[1], "test y")
        check_alignment(*scored)
    try:
        points = _core.alpha_sweep(features, target, scored, alphas, sampling, nan_policy)
    except _core.ColumnError as error:
        if error.args[1] <= width(features):
            raise explain(error, X=features, y=target) from None
        error.args = (error.args[0], error.args[1] - width(features) - 1, *error.args[2:])
        raise explain(error, **{"test X": scored[0], "test y": scored[1]}) from None
    errors = np.array([errors for errors, _ in points]).reshape(-1, 3)
    kept = np.array([count for _, count in points], dtype=np.int64)
    return AlphaSweep(np.array(alphas), kept, *errors.T.copy())
