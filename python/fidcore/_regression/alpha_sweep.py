"""The errors of Li and Zhou's methods against their cut, as in figure 4 of their paper."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fidcore import _core
from fidcore._display.frames import ArrayTable
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import as_column
from fidcore._input.options import as_alpha, as_plain
from fidcore._models.model import matching_columns
from fidcore._models.terms import Terms
from fidcore._regression.data import TrainingData, as_data
from fidcore._regression.fitter import Fitter
from fidcore._types import NanPolicy, Subsets, Values


@dataclass(frozen=True, eq=False, repr=False)
class AlphaSweep(ArrayTable):
    """The `inlier_error` of each method at each alpha. It is NaN where too few rows are kept."""

    alphas: NDArray[np.float64]
    """The cuts that were tried."""
    kept: NDArray[np.int64]
    """The number of rows that each alpha keeps, which are the rows that its errors are on."""
    ols: NDArray[np.float64]
    """The error of least squares at each alpha."""
    odm: NDArray[np.float64]
    """The error of ODM at each alpha."""
    aodm: NDArray[np.float64]
    """The error of AODM at each alpha."""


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
    """Compare the errors of OLS, ODM and AODM at several cuts, as in Li and Zhou's figure 4.

    At each alpha, all three methods are scored on the rows that ODM keeps. ODM is fitted to exactly
    those rows, so it always wins on the training data. Pass `test` for a fair comparison.

    Args:
        X: The features, with a row for each sample, as an array or a table.
        y: The target value of each sample.
        alphas: The cuts to try.
        test: A pair `(X, y)` of other rows to score. They are cut by the training rows' least
            squares fit and σ.
        terms: Products and powers of the columns of `X` to use as the features, such as
            `["ev_* * V^2", "V"]`. `X` must then be a table.
        subsets: Which subsets AODM averages over, as in `fit_aodm`.
        seed: The seed of any random sampling.
        nan_policy: `"raise"` refuses missing values, and `"omit"` leaves their rows out.

    Returns:
        Each method's `inlier_error` at each alpha.

    Raises:
        ValueError: If the columns differ in length or hold something other than finite numbers,
            or if an alpha is not above 0.

    Examples:
        >>> fidcore.alpha_sweep([0, 1, 2, 3, 4], [0, 1, 9, 3, 4], [0.6, 3]).kept
        array([4, 5])
    """
    fitter = Fitter("aodm", None, subsets, seed)
    data = scored = as_data(X, y, fitter.recipe, terms, nan_policy=nan_policy)
    if isinstance(alphas, str) or not np.iterable(alphas := as_plain(alphas)):
        raise ValueError(f"alphas must be a list of numbers, not {alphas!r}")
    alphas, count = [as_alpha(alpha, "each of alphas") for alpha in alphas], data.features.width
    if test is not None:
        if not isinstance(test, tuple | list) or len(test) != 2:
            raise ValueError("test must be a pair, (X, y)")
        features = matching_columns(test[0], data.features.names, count, data.terms, "test X")
        scored = TrainingData(features, as_column(test[1], "test y"))
        check_alignment(scored.features, scored.target)
        features.check_lengths(scored.target)
    found = _core.alpha_sweep(data, scored, alphas, fitter.recipe(count).sampling)
    errors = {method: np.array(found[method]) for method in ("ols", "odm", "aodm")}
    return AlphaSweep(np.array(alphas), np.array(found["kept"], np.int64), **errors)
