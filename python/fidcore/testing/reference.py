"""The equations in plain NumPy, to read and to test against. Nothing here comes from fidcore.

Each function has the name and the meaning of fidcore's own. Most compare all pairs of rows, so they
suit up to a few thousand. They check nothing, take no missing values, and give NaN where a metric
is undefined.
"""

import itertools
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[Any]
type Maximize = bool | Sequence[bool]


def signs(values: ArrayLike) -> Array:
    """Return sgn(vᵢ - vⱼ) for every pair. Comparing keeps infinities and big integers exact."""
    column = np.asarray(values)
    return np.subtract(column[:, None] > column, column[:, None] < column, dtype=np.int8)


def centred_ranks(values: ArrayLike) -> Array:
    """Return the average ranks, less their mean."""
    return np.asarray(signs(values).sum(axis=1, dtype=np.int64) / 2)


def ratio(numerator: float, denominator: float) -> float:
    """Divide, with NaN for a denominator of 0."""
    return float(numerator / denominator) if denominator else np.nan


def wfm_tau(
    actual: ArrayLike, estimated: ArrayLike, weights: ArrayLike, ties: str = "adjusted"
) -> float:
    """Return Kendall's τ, with each pair weighted by the smaller of its weights (eq. 5.3)."""
    a, b = signs(actual), signs(estimated)
    m = np.minimum.outer(weights, weights).astype(float)
    np.fill_diagonal(m, 0)
    if ties == "published":
        return ratio((m * a * b).sum(), m.sum())
    return ratio((m * a * b).sum(), np.sqrt((m * a * a).sum()) * np.sqrt((m * b * b).sum()))


def wfm_rho(
    actual: ArrayLike, estimated: ArrayLike, weights: ArrayLike, ties: str = "adjusted"
) -> float:
    """Return Spearman's ρ, with a weight on each squared rank difference (eq. 5.2)."""
    u, v, w = centred_ranks(actual), centred_ranks(estimated), np.asarray(weights)
    if ties == "adjusted":
        if u.std() == 0 or v.std() == 0:
            return np.nan
        u, v = u / u.std(), v / v.std()
    return 1 - ratio(np.sum(w * (u - v) ** 2), 2 * np.sum(w * u**2))


def wfm_rho_chance(actual: ArrayLike, weights: ArrayLike) -> float:
    """Return the mean of `wfm_rho` over all orders of the estimates."""
    u, w = centred_ranks(actual), np.asarray(weights)
    return 0.5 - ratio(np.sum(w) * u.var(), 2 * np.sum(w * u**2))


def fm_tau(actual: ArrayLike, estimated: ArrayLike, ties: str = "adjusted") -> float:
    """Return Kendall's τ-b, or τ-a if `ties` is `"published"` (eq. 4.2)."""
    return wfm_tau(actual, estimated, np.ones(np.shape(actual)), ties)


def fm_rho(actual: ArrayLike, estimated: ArrayLike, ties: str = "adjusted") -> float:
    """Return the correlation of the ranks, or eq. 4.1 if `ties` is `"published"`."""
    u, v, n = centred_ranks(actual), centred_ranks(estimated), np.shape(actual)[0]
    if ties == "published":
        return 1 - ratio(6 * np.sum((u - v) ** 2), n * (n**2 - 1))
    return ratio(np.sum(u * v), np.sqrt(np.sum(u**2) * np.sum(v**2)))


def fidelity_error(actual: ArrayLike, estimated: ArrayLike, ties: str = "adjusted") -> float:
    """Return how far the estimated order is from the actual one, in percent."""
    return 50 * (1 - fm_rho(actual, estimated, ties))


def advantages(points: ArrayLike, maximize: Maximize = False) -> Array:
    """Return, for each objective, 1 where point i beats point j, -1 where it loses, or else 0."""
    objectives = np.asarray(points).T
    directions = np.broadcast_to(np.where(maximize, 1, -1).astype(np.int8), len(objectives))
    return np.array([way * signs(each) for each, way in zip(objectives, directions, strict=True)])


def dominance(points: ArrayLike, maximize: Maximize = False) -> Array:
    """Return whether point i is as good as point j in every objective, and better in one."""
    each = advantages(points, maximize)
    return np.asarray((each >= 0).all(axis=0) & (each > 0).any(axis=0))


def peeled(dominates: Array) -> Array:
    """Return the layer of each point, given whether each dominates each other."""
    dominators, layers, layer = dominates.sum(axis=0), np.full(len(dominates), -1), 0
    while (front := (dominators == 0) & (layers < 0)).any():
        layers[front] = layer
        dominators -= dominates[front].sum(axis=0)
        layer += 1
    return layers


def pareto_front(points: ArrayLike, maximize: Maximize = False) -> Array:
    """Return whether no other point dominates each."""
    return np.asarray(~dominance(points, maximize).any(axis=0))


def pareto_rank(points: ArrayLike, maximize: Maximize = False) -> Array:
    """Return the Pareto layer of each point, with the front as 0."""
    return peeled(dominance(points, maximize))


def _scaled(column: Array) -> list[float]:
    exact = [Fraction(value) for value in column.tolist()]
    low, high = min(exact), max(exact)
    return [float((value - low) / (high - low)) for value in exact]


def pareto_distance(points: ArrayLike, maximize: Maximize = False) -> Array:
    """Return each point's distance from the front, with the objectives scaled from 0 to 1."""
    front = pareto_front(points, maximize)
    if front.all():
        return np.zeros(len(front))
    varying = [column for column in np.asarray(points).T if column.min() != column.max()]
    unit = np.column_stack([_scaled(column) for column in varying])
    corners = unit[front]
    distances = np.min([np.linalg.norm(unit - corner, axis=1) for corner in corners], axis=0)
    if len(varying) == 2:
        corners = corners[np.argsort(varying[0][front])]
        for start, step in zip(corners, np.diff(corners, axis=0), strict=False):
            if step @ step > 1e-300:
                along = np.clip((unit - start) @ step / (step @ step), 0, 1)
                across = unit - start - along[:, None] * step
                distances = np.minimum(distances, np.linalg.norm(across, axis=1))
    return np.asarray(np.where(front, 0.0, distances))


def pareto_weights(
    points: ArrayLike, maximize: Maximize = False, s: float = 1000, k: float = 1
) -> Array:
    """Return each point's weight, which falls with its distance from the front (eq. 5.1)."""
    return np.asarray(1 / (1 + s * pareto_distance(points, maximize) ** k))


class Fit(NamedTuple):
    """A linear model, and the rows that it was fitted on."""

    coef: Array
    intercept: float
    inliers: Array
    inclusion: Array


def least_squares(
    X: ArrayLike, y: ArrayLike, subset: Iterable[int] | None = None
) -> tuple[Array, float, int]:
    """Return the coefficients, intercept and rank. Later columns that depend on others get 0."""
    features, target = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    centred = features - features[0]
    centred -= centred.mean(axis=0)
    lengths, used = np.linalg.norm(centred, axis=0), list[int]()
    for column in range(features.shape[1]) if subset is None else subset:
        if lengths[column] > 0 and len(used) < len(target) - 1:
            trial = [*used, column]
            if abs(np.linalg.qr(centred[:, trial] / lengths[trial], mode="r")[-1, -1]) > 1e-10:
                used = trial
    coef, unit = np.zeros(features.shape[1]), centred[:, used] / lengths[used]
    coef[used] = np.linalg.lstsq(unit, target - target.mean(), rcond=0)[0] / lengths[used]
    return coef, float(target.mean() - features.mean(axis=0) @ coef), len(used) + 1


def residuals(X: ArrayLike, y: ArrayLike, coef: Array) -> Array:
    """Return the residuals of the plane with these coefficients through the means."""
    features, target = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    return np.asarray((target - target.mean()) - (features - features.mean(axis=0)) @ coef)


def _exact(y: ArrayLike) -> float:
    """Residuals up to this size count as 0."""
    return 1e-12 * float(np.abs(np.asarray(y)).max())


def odm_rows(X: ArrayLike, y: ArrayLike, alpha: float = 0.6) -> Array:
    """Return whether each row's residual is within `alpha` times their root mean square."""
    errors = np.abs(residuals(X, y, least_squares(X, y)[0]))
    sigma = np.sqrt(np.mean(errors**2))
    return np.asarray((errors <= alpha * sigma * (1 + 1e-9)) | (errors <= _exact(y)))


def fit_on(X: ArrayLike, y: ArrayLike, kept: Array) -> Fit:
    """Fit least squares to the rows that are `kept`."""
    features = np.asarray(X, dtype=float)[kept]
    coef, intercept, _ = least_squares(features, np.asarray(y)[kept])
    return Fit(coef, intercept, kept, 1.0 * (np.ptp(features, axis=0) > 0))


def average_on(X: ArrayLike, y: ArrayLike, kept: Array) -> Fit:
    """Average the fits of all subsets of the features on the rows that are `kept` (eqs. 12, 13)."""
    whole, features, target = fit_on(X, y, kept), np.asarray(X)[kept], np.asarray(y)[kept]
    if np.abs(residuals(features, target, whole.coef)).max() <= _exact(y):
        return whole
    members = np.array(list(itertools.product([False, True], repeat=features.shape[1]))[1:])
    fits = [least_squares(features, target, np.flatnonzero(each).tolist()) for each in members]
    coefs, intercepts, _ = zip(*fits, strict=True)
    norms = [np.linalg.norm(residuals(features, target, each)) for each in coefs]
    shares = members.sum(axis=1) / norms
    shares /= shares.sum()
    return Fit(shares @ coefs, shares @ intercepts, kept, shares @ members * whole.inclusion)


def fit_ols(X: ArrayLike, y: ArrayLike) -> Fit:
    """Fit least squares with an intercept. `X` has a row for each sample."""
    return fit_on(X, y, np.ones(np.shape(y), bool))


def fit_odm(X: ArrayLike, y: ArrayLike, alpha: float = 0.6) -> Fit:
    """Fit Li and Zhou's ODM."""
    return fit_on(X, y, odm_rows(X, y, alpha))


def fit_aodm(X: ArrayLike, y: ArrayLike, alpha: float = 0.6) -> Fit:
    """Fit Li and Zhou's AODM."""
    return average_on(X, y, odm_rows(X, y, alpha))


def inlier_error(y: ArrayLike, predicted: ArrayLike, inliers: ArrayLike) -> float:
    """Return the norm of the inliers' residuals, divided by their number (eq. 14)."""
    kept = np.asarray(inliers, dtype=bool)
    return float(np.linalg.norm((np.asarray(y) - np.asarray(predicted))[kept]) / kept.sum())
