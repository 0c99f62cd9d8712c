"""The fits as scikit-learn regressors. Needs the `sklearn` extra."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

try:
    from sklearn.base import BaseEstimator, RegressorMixin, clone
    from sklearn.utils import _safe_indexing, check_X_y, column_or_1d, get_tags, indexable
    from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data
except ImportError as error:
    raise ModuleNotFoundError(
        "fidcore.sklearn needs scikit-learn; install fidcore with its [sklearn] extra"
    ) from error

from fidcore import _core
from fidcore._input.columns import as_column
from fidcore._input.errors import TooFewRowsError
from fidcore._input.frames import kind_of
from fidcore._input.options import as_alpha
from fidcore._regression.data import TrainingData, as_data, name_of
from fidcore._regression.fitter import Fitter
from fidcore._types import Subsets, Values

__all__ = ["AODMRegressor", "ODMRegressor", "RobustRegressor"]


def _as_weights(sample_weight: Values, y: Values) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    return np.asarray(_check_sample_weight(sample_weight, y), dtype=np.float64)


def _plain(values: Values) -> Values:
    """scikit-learn's own way from a list or a frame to floats takes longer than most fits."""
    array: Any = None
    if type(values) is list:
        array = _core.floats_of_list(values)
    elif kind_of(values) in ("pandas frame", "pandas series", "polars frame", "polars series"):
        array = values.to_numpy()
    return array if array is not None and array.dtype == np.float64 else values


class _LinearRegressor(RegressorMixin, BaseEstimator):
    def predict(self, X: Values) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, reset=False))

    def _fit(
        self, fitter: Fitter, X: Values, y: Values, sample_weight: Values, groups: Values = None
    ) -> Self:
        name = name_of(y)
        validate_data(self, X, y, skip_check_array=True)
        X, y = check_X_y(_plain(X), _plain(y), y_numeric=True, ensure_min_samples=2, estimator=self)
        data = as_data(X, y, fitter.recipe, None, _as_weights(sample_weight, y), groups)
        try:
            model = fitter.fit(data)
        except TooFewRowsError as error:
            warnings.warn(f"keeping all rows, because of {error}", stacklevel=3)
            model = fitter._replace(alpha=None).fit(data)
        names = tuple(getattr(self, "feature_names_in_", ())) or None
        self.model_ = replace(model, feature_names=names, target_name=name)
        self.coef_, self.intercept_ = model.coef, model.intercept
        self.inliers_, self.inclusion_ = model.inliers, model.inclusion
        return self


class RobustRegressor(_LinearRegressor):
    """`fidcore.fit_robust`. Fitting sets `coef_`, `intercept_`, `inliers_`, `inclusion_`, and
    `model_`, which can be saved.

    >>> RobustRegressor().fit([[0], [1], [2], [3], [4], [5]], [1, 3, 5, 70, 9, 11]).inliers_
    array([ True,  True,  True, False,  True,  True])
    """

    def __init__(self, *, subsets: Subsets = "auto", seed: int = 0) -> None:
        self.subsets = subsets
        self.seed = seed

    def fit(
        self, X: Values, y: Values, sample_weight: Values = None, groups: Values = None
    ) -> Self:
        """`groups` names each row's workload."""
        return self._fit(
            Fitter("robust", None, self.subsets, self.seed), X, y, sample_weight, groups
        )


class AODMRegressor(_LinearRegressor):
    """`fidcore.fit_aodm`, with the attributes of `RobustRegressor`.

    Where too few rows would remain, it warns and keeps them all.
    """

    def __init__(self, *, alpha: float = 0.6, subsets: Subsets = "auto", seed: int = 0) -> None:
        self.alpha = alpha
        self.subsets = subsets
        self.seed = seed

    def fit(self, X: Values, y: Values, sample_weight: Values = None) -> Self:
        fitter = Fitter("aodm", as_alpha(self.alpha), self.subsets, self.seed)
        return self._fit(fitter, X, y, sample_weight)


class ODMRegressor(_LinearRegressor):
    """`fidcore.fit_odm`, with the attributes of `RobustRegressor`.

    With `estimator`, a copy of that regressor takes the place of least squares in both fits, and
    fitting sets only `estimator_` and `inliers_`. Where too few rows would remain, it warns and
    keeps them all.
    """

    def __init__(self, estimator: Any = None, *, alpha: float = 0.6) -> None:
        self.estimator = estimator
        self.alpha = alpha

    def fit(self, X: Values, y: Values, sample_weight: Values = None) -> Self:
        alpha = as_alpha(self.alpha)
        # A refit may switch between the two kinds of model.
        for name in ("estimator_", "model_", "coef_", "intercept_", "inclusion_"):
            self.__dict__.pop(name, None)
        if self.estimator is None:
            return self._fit(Fitter("odm", alpha), X, y, sample_weight)
        X, y = validate_data(self, X, y, skip_check_array=True)
        X, y = indexable(X, column_or_1d(y, dtype=np.float64, warn=True))
        weights = _as_weights(sample_weight, y)
        options = {} if weights is None else {"sample_weight": weights}
        first = clone(self.estimator).fit(X, y, **options)
        predicted = as_column(first.predict(X), "the estimator's prediction")
        weighted = None if weights is None else as_column(weights, "sample_weight")
        data = TrainingData(predicted, as_column(y, "y"), weighted, nan_policy="raise")
        inliers = _core.odm_inliers(data, alpha)
        rows = np.flatnonzero(inliers)
        # A regressor may do with fewer rows than features, but not with a sliver of the data.
        if len(rows) <= max(1, min(getattr(self, "n_features_in_", 0) + 1, len(y) // 10)):
            message = f"keeping all rows, because of too few rows: alpha keeps {len(rows)}"
            warnings.warn(message, stacklevel=2)
            self.estimator_, self.inliers_ = first, np.ones_like(inliers)
        else:
            options = {name: each[rows] for name, each in options.items()}
            self.estimator_ = clone(self.estimator).fit(_safe_indexing(X, rows), y[rows], **options)
            self.inliers_ = inliers
        return self

    def predict(self, X: Values) -> NDArray[np.float64]:
        if hasattr(self, "estimator_"):
            return np.asarray(self.estimator_.predict(X))
        return super().predict(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self.estimator is not None:
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags
