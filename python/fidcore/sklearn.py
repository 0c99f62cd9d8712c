"""fidcore's linear fits as scikit-learn regressors, and its metrics as scorers.

This needs the `sklearn` extra.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fidcore import _core, _packaging
from fidcore._fidelity.scorer import scorer
from fidcore._input.alignment import check_alignment, row_indexes
from fidcore._input.columns import as_column
from fidcore._input.errors import TooFewRowsError, without_warnings
from fidcore._input.frames import column_names, frame_as_array, kind_of
from fidcore._input.numbers import as_native, native_ndim
from fidcore._input.options import as_alpha
from fidcore._regression.data import TrainingData, as_data, name_of
from fidcore._regression.fitter import Fitter
from fidcore._regression.signs import as_nonnegative
from fidcore._types import Nonnegative, Subsets, Values

with _packaging.needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, RegressorMixin, clone
    from sklearn.utils import _safe_indexing, check_array, column_or_1d, get_tags, indexable
    from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

__all__ = ["AODMRegressor", "ODMRegressor", "RobustRegressor", "scorer"]


def _as_weights(sample_weight: Values, y: Values) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(len(y), sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != y.shape or not weights.any():
        raise ValueError(f"sample_weight must be {len(y):,} numbers that are not all zero")
    return np.asarray(weights)


def _check_labels(X: Values, **others: Values) -> None:
    indexes = [index for name, each in others.items() for index in row_indexes(each, name)]
    for index in row_indexes(X, "X"):
        # A step of a pipeline may number the rows of a fold afresh, and that is no mismatch.
        is_count = np.array_equal(index.labels, np.arange(len(index.labels)))
        if not is_count or all(
            each.labels.isin(index.labels).all() for each in indexes if each.labels.nlevels == 1
        ):
            indexes.insert(0, index)
    check_alignment(also=indexes)


def _as_array(values: Values) -> Values:
    """Converts plain numbers, since scikit-learn's conversion takes longer than most fits."""
    if type(values) is list:
        array = _core.floats_of_list(values)
    elif kind_of(values) in ("pandas frame", "polars frame"):
        array = frame_as_array(values, column_names(values) or [])
    else:
        array = as_native(values)
    return array if native_ndim(array) else values


class _LinearRegressor(RegressorMixin, BaseEstimator):
    def predict(self, X: Values) -> NDArray[np.float64]:
        """Predict the target for each row.

        The prediction is `intercept_ + X @ coef_`. If any row is not `in_range`, the call gives one
        `ExtrapolationWarning`.

        Args:
            X: The features, with the same columns in the same order as in `fit`.

        Returns:
            A prediction for each row.

        Raises:
            NotFittedError: If `fit` has not been called.
            ValueError: If the columns differ from those in `fit`, or a value is invalid.

        Examples:
            >>> regressor = RobustRegressor().fit([[0], [1], [2], [3], [4]], [1, 3, 5, 7, 9])
            >>> regressor.predict([[2.5]]).round(6)
            array([6.])
        """
        check_is_fitted(self)
        return self._apply(self.model_.predict, X)

    def in_range(self, X: Values) -> NDArray[np.bool_]:
        """Say whether each row is like those of the fit, as `fidcore.LinearModel.in_range` does.

        Args:
            X: The features, with the same columns in the same order as in `fit`.

        Returns:
            A bool for each row.

        Raises:
            NotFittedError: If `fit` has not been called, or was called with an `estimator`.
            ValueError: If the columns differ from those in `fit`, or a value is invalid.

        Examples:
            >>> regressor = RobustRegressor().fit([[0], [1], [2], [3], [4]], [1, 3, 5, 7, 9])
            >>> regressor.in_range([[3], [10]])
            array([ True, False])
        """
        check_is_fitted(self, "model_")
        return self._apply(self.model_.in_range, X)

    def score(self, X: Values, y: Values, sample_weight: Values = None) -> float:
        """Return R², the share of the variance of `y` that the predictions for `X` explain.

        Args:
            X: The features, with a row for each sample.
            y: The true target.
            sample_weight: How much each sample counts.

        Returns:
            R², which is 1 for perfect predictions.

        Raises:
            ValueError: If the arguments are invalid, or label their rows differently.

        Examples:
            >>> X, y = [[0], [1], [2], [3], [4]], [1, 3, 5, 7, 9]
            >>> round(RobustRegressor().fit(X, y).score(X, y), 6)
            1.0
        """
        _check_labels(X, y=y, sample_weight=sample_weight)
        # The score itself shows what rows out of range cost.
        with without_warnings():
            return float(super().score(X, y, sample_weight))

    def _apply[T](self, method: Callable[[Values], T], X: Values) -> T:
        """The model checks plain numbers as it reads them, so scikit-learn only words errors."""
        if native_ndim(array := _as_array(X)) == 2 and array.size:
            validate_data(self, X, reset=False, skip_check_array=True)
            with suppress(ValueError):
                return method(array)
        return method(validate_data(self, X, reset=False))

    def _fit(
        self,
        fitter: Fitter,
        X: Values,
        y: Values,
        sample_weight: Values,
        groups: Values = None,
        nonnegative: Nonnegative = False,
    ) -> Self:
        name = name_of(y)
        _check_labels(X, y=y, sample_weight=sample_weight, groups=groups)
        validate_data(self, X, y, skip_check_array=True)
        X, y = _as_array(X), _as_array(y)
        X, y = check_X_y(X, y, y_numeric=True, ensure_min_samples=2, estimator=self)
        data = as_data(X, y, fitter.recipe, None, _as_weights(sample_weight, y), groups)
        features = replace(data.features, names=tuple(getattr(self, "feature_names_in_", ())))
        flags = as_nonnegative(nonnegative, features.keys)
        data = data._replace(features=features, target_name=name, nonnegative=flags)
        try:
            model = fitter.fit(data)
        except TooFewRowsError as error:
            warnings.warn(f"keeping all rows, because of {error}", stacklevel=3)
            model = fitter._replace(alpha=None).fit(data)
        self.model_, self.coef_, self.intercept_ = model, model.coef, model.intercept
        self.inliers_, self.inclusion_ = model.inliers, model.inclusion
        return self


class RobustRegressor(_LinearRegressor):
    """A linear regressor that bad readings and glitched counters do not skew.

    This is `fidcore.fit_robust` as a scikit-learn estimator. It removes outliers, and averages over
    subsets of the features, weighted by how probable each subset is.

    Args:
        nonnegative: Whether no coefficient may be negative, or the names, globs or positions of the
            features whose coefficients may not be. The intercept is always free.
        subsets: Which subsets of the features to average over: `"all"`, a number of samples, or
            `"auto"` for all of them where that is quick.
        seed: The seed of any random sampling.

    Attributes:
        coef_: The coefficient of each feature.
        intercept_: The prediction when every feature is 0.
        inliers_: Whether each training row was kept.
        inclusion_: For each feature, the share of the weight on the subsets that contain it.
        model_: The fit as a `fidcore.LinearModel`, which can be saved.
        n_features_in_: The number of features.
        feature_names_in_: The names of the features, if `X` was a frame with string column names.

    Examples:
        >>> X, y = [[0], [1], [2], [3], [4], [5]], [1, 3, 5, 70, 9, 11]
        >>> RobustRegressor().fit(X, y).inliers_
        array([ True,  True,  True, False,  True,  True])
    """

    def __init__(
        self, *, nonnegative: Nonnegative = False, subsets: Subsets = "auto", seed: int = 0
    ) -> None:
        self.nonnegative = nonnegative
        self.subsets = subsets
        self.seed = seed

    def fit(
        self, X: Values, y: Values, sample_weight: Values = None, groups: Values = None
    ) -> Self:
        """Find the outliers, and fit the model to the other rows.

        Coefficients are shrunk wherever that helps to predict held-out workloads.

        Args:
            X: The features, with a row for each sample.
            y: The target value of each sample.
            sample_weight: How much each row counts. A row of weight 0 is left out.
            groups: The workload of each row. By default, groups of similar rows are used instead.

        Returns:
            This regressor, fitted.

        Raises:
            ValueError: If the inputs differ in length or hold invalid values, if there are too few
                rows, or if a parameter of the regressor is invalid.

        Examples:
            >>> X, y = [[0], [1], [2], [3], [4], [5]], [1, 3, 5, 70, 9, 11]
            >>> RobustRegressor().fit(X, y).coef_.round(6)
            array([2.])
        """
        fitter = Fitter("robust", None, self.subsets, self.seed)
        return self._fit(fitter, X, y, sample_weight, groups, self.nonnegative)

    def predict_interval(
        self, X: Values, confidence: float = 0.9
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give an interval for each row's target, as `fidcore.LinearModel.predict_interval` does.

        Args:
            X: The features, with the same columns in the same order as in `fit`.
            confidence: The share of the rows of new workloads that the intervals should hold.

        Returns:
            The lower ends, and the upper ends.

        Raises:
            NotFittedError: If `fit` has not been called.
            ValueError: If the arguments are invalid, or the fit had too few rows to hold any out.

        Examples:
            >>> x = np.arange(80.0)
            >>> regressor = RobustRegressor().fit(x[:, None], 50 + x + np.sin(x), groups=x % 8)
            >>> np.round(regressor.predict_interval([[40]]))
            array([[89.],
                   [91.]])
        """
        check_is_fitted(self)
        return self._apply(partial(self.model_.predict_interval, confidence=confidence), X)


class AODMRegressor(_LinearRegressor):
    """Li and Zhou's averaged outlier detection method, AODM.

    This is `fidcore.fit_aodm` as a scikit-learn estimator. On the rows that ODM keeps, it fits
    subsets of the features and averages the models. Where `fit_aodm` would raise because too few
    rows remain, the regressor warns and keeps all rows.

    Args:
        alpha: The threshold for outliers, as a multiple of the root mean square residual.
        subsets: Which subsets to average over: `"all"`, a number of samples, or `"auto"` for all of
            them up to 30 features.
        seed: The seed of any random sampling.

    Attributes:
        coef_: The coefficient of each feature.
        intercept_: The prediction when every feature is 0.
        inliers_: Whether each training row was kept.
        inclusion_: For each feature, the share of the weight on the subsets that contain it.
        model_: The fit as a `fidcore.LinearModel`, which can be saved.
        n_features_in_: The number of features.
        feature_names_in_: The names of the features, if `X` was a frame with string column names.

    Examples:
        >>> X, y = [[0], [1], [2], [3], [4], [5]], [1, 3, 5, 70, 9, 11]
        >>> AODMRegressor(alpha=1).fit(X, y).inliers_
        array([ True,  True,  True, False,  True,  True])
    """

    def __init__(self, *, alpha: float = 0.6, subsets: Subsets = "auto", seed: int = 0) -> None:
        self.alpha = alpha
        self.subsets = subsets
        self.seed = seed

    def fit(self, X: Values, y: Values, sample_weight: Values = None) -> Self:
        """Remove the outliers, and average the fits of subsets of the features.

        If too few rows would remain, this warns and keeps all rows.

        Args:
            X: The features, with a row for each sample.
            y: The target value of each sample.
            sample_weight: How much each row counts. A row of weight 0 is left out.

        Returns:
            This regressor, fitted.

        Raises:
            ValueError: If the inputs differ in length or hold invalid values, if there are too few
                rows, or if a parameter of the regressor is invalid.

        Examples:
            >>> X, y = [[0], [1], [2], [3], [4], [5]], [1, 3, 5, 70, 9, 11]
            >>> AODMRegressor().fit(X, y).coef_.round(6)
            array([2.])
        """
        fitter = Fitter("aodm", as_alpha(self.alpha), self.subsets, self.seed)
        return self._fit(fitter, X, y, sample_weight)


class ODMRegressor(_LinearRegressor):
    """Li and Zhou's outlier detection method, ODM, with least squares or any other regressor.

    By default this is `fidcore.fit_odm` as a scikit-learn estimator. It fits all rows, removes
    those with large residuals, and fits the rest again. Where `fit_odm` would raise because too few
    rows remain, the regressor warns and keeps all rows.

    Args:
        estimator: A regressor to clone and use for both fits instead of least squares. With one,
            fitting does not set `coef_`, `intercept_`, `inclusion_` or `model_`.
        alpha: The threshold for outliers, as a multiple of the root mean square residual.

    Attributes:
        coef_: The coefficient of each feature.
        intercept_: The prediction when every feature is 0.
        inliers_: Whether each training row was kept.
        inclusion_: 1 for each feature, or 0 for a constant one, since ODM does not use subsets.
        model_: The fit as a `fidcore.LinearModel`, which can be saved.
        estimator_: The clone of `estimator` that was fitted to the inliers, if one was given.
        n_features_in_: The number of features.
        feature_names_in_: The names of the features, if `X` was a frame with string column names.

    Examples:
        >>> from sklearn.linear_model import Ridge
        >>> X, y = [[0], [1], [2], [3], [4], [5]], [1, 3, 5, 70, 9, 11]
        >>> ODMRegressor(Ridge(), alpha=1).fit(X, y).inliers_
        array([ True,  True,  True, False,  True,  True])
    """

    def __init__(self, estimator: Any = None, *, alpha: float = 0.6) -> None:
        self.estimator = estimator
        self.alpha = alpha

    def fit(self, X: Values, y: Values, sample_weight: Values = None) -> Self:
        """Fit all rows, remove the outliers, and fit the remaining rows again.

        If too few rows would remain, this warns and keeps all rows.

        Args:
            X: The features, with a row for each sample.
            y: The target value of each sample.
            sample_weight: How much each row counts. An `estimator` must accept it in its own `fit`.

        Returns:
            This regressor, fitted.

        Raises:
            ValueError: If the inputs differ in length or hold invalid values, if there are too few
                rows, or if a parameter of the regressor is invalid.

        Examples:
            >>> X, y = [[0], [1], [2], [3], [4], [5]], [1, 3, 5, 70, 9, 11]
            >>> ODMRegressor().fit(X, y).coef_.round(6)
            array([2.])
        """
        alpha = as_alpha(self.alpha)
        # An earlier fit with another `estimator` may have set attributes that this one does not.
        for name in ("estimator_", "model_", "coef_", "intercept_", "inclusion_"):
            self.__dict__.pop(name, None)
        if self.estimator is None:
            return self._fit(Fitter("odm", alpha), X, y, sample_weight)
        if get_tags(self.estimator).input_tags.pairwise:
            raise ValueError(
                "estimator takes a precomputed kernel, but ODMRegressor needs features"
            )
        _check_labels(X, y=y, sample_weight=sample_weight)
        X, y = validate_data(self, X, y, skip_check_array=True)
        X, y = indexable(X, column_or_1d(y, dtype=np.float64, warn=True))
        weights = _as_weights(sample_weight, y)
        options = {} if weights is None else {"sample_weight": weights}
        on_all_rows = clone(self.estimator).fit(X, y, **options)
        predicted = as_column(on_all_rows.predict(X), "the estimator's prediction")
        weight_column = None if weights is None else as_column(weights, "sample_weight")
        data = TrainingData(predicted, as_column(y, "y"), weight_column, nan_policy="raise")
        inliers = _core.odm_inliers(data, alpha)
        rows = np.flatnonzero(inliers)
        # Some regressors need fewer rows than features, so over a tenth of the rows also suffices.
        if len(rows) <= max(1, min(getattr(self, "n_features_in_", 0) + 1, len(y) // 10)):
            message = f"keeping all rows, because of too few rows: alpha keeps {len(rows)}"
            warnings.warn(message, stacklevel=2)
            self.estimator_, self.inliers_ = on_all_rows, np.ones_like(inliers)
        else:
            options = {name: each[rows] for name, each in options.items()}
            self.estimator_ = clone(self.estimator).fit(_safe_indexing(X, rows), y[rows], **options)
            self.inliers_ = inliers
        return self

    def predict(self, X: Values) -> NDArray[np.float64]:
        """Predict the target for each row.

        The prediction comes from `estimator_` if there is one, and otherwise from `model_`.

        Args:
            X: The features, with the same columns in the same order as in `fit`.

        Returns:
            A prediction for each row.

        Raises:
            NotFittedError: If `fit` has not been called.
            ValueError: If the columns differ from those in `fit`, or a value is invalid.

        Examples:
            >>> regressor = ODMRegressor().fit([[0], [1], [2], [3], [4]], [1, 3, 50, 7, 9])
            >>> regressor.predict([[2.5]]).round(6)
            array([6.])
        """
        if hasattr(self, "estimator_"):
            return np.asarray(self.estimator_.predict(X))
        return super().predict(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self.estimator is not None:
            # Removing rows would leave a precomputed kernel with too many columns.
            tags.input_tags = replace(get_tags(self.estimator).input_tags, pairwise=False)
        return tags
