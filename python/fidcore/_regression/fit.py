"""Linear fits: least squares, Li and Zhou's ODM and AODM, and fidcore's robust method."""

from fidcore._input.options import as_alpha
from fidcore._models.model import LinearModel
from fidcore._models.terms import Terms
from fidcore._regression.data import as_data
from fidcore._regression.fitter import Fitter
from fidcore._types import NanPolicy, Nonnegative, Progress, Subsets, Values


def fit_robust(
    X: Values,
    y: Values,
    *,
    groups: Values = None,
    nonnegative: Nonnegative = False,
    terms: Terms = None,
    sample_weight: Values = None,
    subsets: Subsets = "auto",
    seed: int = 0,
    nan_policy: NanPolicy = "raise",
    progress: Progress = None,
) -> LinearModel:
    """Fit a linear model that bad readings and glitched counters do not skew.

    Start with this method. It sets outliers aside and shrinks coefficients wherever that helps it
    to predict workloads that it holds out. The model is an average over subsets of the features,
    weighted by how probable each subset is. There may be more features than rows.

    Args:
        X: The features, with a row for each sample, as an array or a table.
        y: The target value of each sample.
        groups: The workload of each row. Without it, groups of similar rows stand in.
        nonnegative: Whether no coefficient may be negative, or the names, globs or positions of the
            features whose coefficients may not be. The intercept is always free.
        terms: Products and powers of the columns of `X` to use as the features, such as
            `["ev_* * V^2", "V"]`. `X` must then be a table.
        sample_weight: How much each row counts. A row of weight 0 is left out.
        subsets: Which subsets of the features to average over: `"all"`, a number of samples, or
            `"auto"` for all of them where that is quick.
        seed: The seed of any random sampling.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.
        progress: A function that a long call passes the share that is done, from 0 to 1.

    Returns:
        The model. Its `inliers` say which rows were kept. It has prediction intervals if there are
        over four rows for each feature, and at most 256 features.

    Raises:
        ValueError: If the columns differ in length or hold something other than finite numbers,
            if there are fewer than two usable rows, or if an option is invalid.

    Examples:
        >>> model = fidcore.fit_robust(range(9), [3, 5, 7, 9, 500, 13, 15, 17, 19])
        >>> round(model.intercept, 9), model.coef.round(9), np.flatnonzero(~model.inliers)
        (3.0, array([2.]), array([4]))
    """
    fitter = Fitter("robust", None, subsets, seed)
    data = as_data(X, y, fitter.recipe, terms, sample_weight, groups, nan_policy, nonnegative)
    return fitter.fit(data, progress)


def fit_ols(
    X: Values,
    y: Values,
    *,
    nonnegative: Nonnegative = False,
    terms: Terms = None,
    sample_weight: Values = None,
    nan_policy: NanPolicy = "raise",
) -> LinearModel:
    """Fit ordinary least squares with an intercept.

    A feature that is constant, or is a linear combination of earlier ones, gets the coefficient 0.
    The fit uses a QR factorisation, and takes O(rows · features²) time.

    Args:
        X: The features, with a row for each sample, as an array or a table.
        y: The target value of each sample.
        nonnegative: Whether no coefficient may be negative, or the names, globs or positions of the
            features whose coefficients may not be. The intercept is always free.
        terms: Products and powers of the columns of `X` to use as the features, such as
            `["ev_* * V^2", "V"]`. `X` must then be a table.
        sample_weight: How much each row counts. A row of weight 0 is left out.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        The model.

    Raises:
        ValueError: If the columns differ in length or hold something other than finite numbers,
            or if there are too few usable rows for the number of features.

    Examples:
        >>> fidcore.fit_ols([0, 1, 2, 3], [1, 2, 4, 5]).coef.round(9)
        array([1.4])
    """
    fitter = Fitter("ols")
    return fitter.fit(
        as_data(X, y, fitter.recipe, terms, sample_weight, None, nan_policy, nonnegative)
    )


def fit_odm(
    X: Values,
    y: Values,
    *,
    alpha: float = 0.6,
    terms: Terms = None,
    sample_weight: Values = None,
    nan_policy: NanPolicy = "raise",
) -> LinearModel:
    """Fit Li and Zhou's outlier detection method, ODM.

    It fits least squares, keeps the rows whose residual is within `alpha · σ`, and fits those
    again. σ is the root mean square of the first fit's residuals.

    Args:
        X: The features, with a row for each sample, as an array or a table.
        y: The target value of each sample.
        alpha: The cut, as a multiple of σ.
        terms: Products and powers of the columns of `X` to use as the features, such as
            `["ev_* * V^2", "V"]`. `X` must then be a table.
        sample_weight: How much each row counts. A row of weight 0 is left out.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        The model. Its `inliers` say which rows were kept.

    Raises:
        ValueError: If the columns differ in length or hold something other than finite numbers,
            or if the cut keeps too few rows for the number of features.

    Examples:
        >>> fidcore.fit_odm([0, 1, 2, 3, 4], [0, 1, 9, 3, 4]).inliers
        array([ True,  True, False,  True,  True])
    """
    fitter = Fitter("odm", as_alpha(alpha))
    return fitter.fit(as_data(X, y, fitter.recipe, terms, sample_weight, None, nan_policy))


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
    """Fit Li and Zhou's averaged outlier detection method, AODM.

    On the rows that `fit_odm` keeps, it fits every subset of the features and averages the models.
    A subset's weight is its size divided by the norm of its residuals. Each subset takes constant
    time.

    Args:
        X: The features, with a row for each sample, as an array or a table.
        y: The target value of each sample.
        alpha: The cut, as in `fit_odm`.
        terms: Products and powers of the columns of `X` to use as the features, such as
            `["ev_* * V^2", "V"]`. `X` must then be a table.
        sample_weight: How much each row counts. A row of weight 0 is left out.
        subsets: Which subsets to average over: `"all"`, a number of samples, or `"auto"` for all of
            them up to 30 features.
        seed: The seed of any random sampling.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.
        progress: A function that a long call passes the share that is done, from 0 to 1.

    Returns:
        The model. Its `inclusion` gives each feature's share of the subsets' weight.

    Raises:
        ValueError: If the columns differ in length or hold something other than finite numbers,
            if the cut keeps too few rows, or if there are too many features for `subsets`.

    Examples:
        >>> X = [[0, 1], [1, 0], [2, 1], [3, 1], [4, 0], [5, 0]]
        >>> fidcore.fit_aodm(X, [0.1, 0.9, 2.0, 3.1, 4.1, 4.9], alpha=2).inclusion.round(2)
        array([0.98, 0.71])
    """
    fitter = Fitter("aodm", as_alpha(alpha), subsets, seed)
    data = as_data(X, y, fitter.recipe, terms, sample_weight, None, nan_policy)
    return fitter.fit(data, progress)
