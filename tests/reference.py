"""The definitions in plain quadratic NumPy. Nothing here comes from fidcore."""

import itertools
from fractions import Fraction

import numpy as np


def signs(values):
    """sgn(v_i - v_j) for every pair, by comparison, so that infinities and big integers work."""
    values = np.asarray(values)
    return (values[:, None] > values).astype(np.int8) - (values[:, None] < values)


def centred_ranks(values):
    return signs(values).sum(axis=1, dtype=np.int64) / 2


def ratio(numerator, denominator):
    return numerator / denominator if denominator else np.nan


def wfm_tau(actual, estimated, weights, ties="adjusted"):
    a, b = signs(actual), signs(estimated)
    m = np.minimum.outer(weights, weights).astype(float)
    np.fill_diagonal(m, 0)
    if ties == "published":
        return ratio((m * a * b).sum(), m.sum())
    return ratio((m * a * b).sum(), np.sqrt((m * a * a).sum()) * np.sqrt((m * b * b).sum()))


def wfm_rho(actual, estimated, weights, ties="adjusted"):
    u, v = centred_ranks(actual), centred_ranks(estimated)
    if ties == "adjusted":
        if u.std() == 0 or v.std() == 0:
            return np.nan
        u, v = u / u.std(), v / v.std()
    return 1 - ratio(np.sum(weights * (u - v) ** 2), 2 * np.sum(weights * u**2))


def wfm_rho_chance(actual, weights):
    u = centred_ranks(actual)
    return 0.5 - ratio(np.sum(weights) * u.var(), 2 * np.sum(weights * u**2))


def fm_tau(actual, estimated, ties="adjusted"):
    return wfm_tau(actual, estimated, np.ones(len(actual)), ties)


def fm_rho(actual, estimated, ties="adjusted"):
    u, v, n = centred_ranks(actual), centred_ranks(estimated), len(actual)
    if ties == "published":
        return 1 - 6 * np.sum((u - v) ** 2) / (n * (n**2 - 1))
    return ratio(np.sum(u * v), np.sqrt(np.sum(u**2) * np.sum(v**2)))


def fidelity_error(actual, estimated, ties="adjusted"):
    return 50 * (1 - fm_rho(actual, estimated, ties))


def dominance(points, maximize=False):
    """Whether point i dominates point j."""
    n, objectives = points.shape
    never_worse, ever_better = np.ones((n, n), bool), np.zeros((n, n), bool)
    for column, larger_is_better in zip(
        points.T, np.broadcast_to(maximize, objectives), strict=True
    ):
        advantage = signs(column) if larger_is_better else -signs(column)
        never_worse &= advantage >= 0
        ever_better |= advantage > 0
    return never_worse & ever_better


def pareto_front(points, maximize=False):
    return ~dominance(points, maximize).any(axis=0)


def pareto_rank(points, maximize=False):
    dominates = dominance(points, maximize)
    dominators, layers, layer = dominates.sum(axis=0), np.full(len(points), -1), 0
    while (front := (dominators == 0) & (layers < 0)).any():
        layers[front] = layer
        dominators -= dominates[front].sum(axis=0)
        layer += 1
    return layers


def scaled(column):
    exact = [Fraction(value) for value in column.tolist()]
    low, high = min(exact), max(exact)
    return [float((value - low) / (high - low)) for value in exact]


def pareto_distance(points, maximize=False):
    front = pareto_front(points, maximize)
    if front.all():
        return np.zeros(len(points))
    unit = np.column_stack([scaled(column) for column in points.T if column.min() != column.max()])
    corners = unit[front]
    distances = np.min([np.linalg.norm(unit - corner, axis=1) for corner in corners], axis=0)
    if unit.shape[1] == 2:
        first = next(column for column in points.T if column.min() != column.max())
        corners = corners[np.argsort(first[front])]
        for start, step in zip(corners, np.diff(corners, axis=0), strict=False):
            if step @ step > 1e-300:
                along = np.clip((unit - start) @ step / (step @ step), 0, 1)
                distances = np.minimum(
                    distances, np.linalg.norm(unit - start - along[:, None] * step, axis=1)
                )
    return np.where(front, 0.0, distances)


def pareto_weights(points, maximize=False, s=1000, k=1):
    return 1 / (1 + s * pareto_distance(points, maximize) ** k)


def percent_errors(actual, estimated):
    with np.errstate(all="ignore"):
        errors = 100 * np.abs(estimated - actual) / np.abs(actual)
    return np.where(estimated == actual, 0, errors)


def score(points, estimated, maximize=False, s=1000, k=1, ties="adjusted"):
    """The first objective is the scored one, and rows with NaN are omitted."""
    total = len(points)
    in_space = ~np.isnan(points).any(axis=1)
    points, estimated = points[in_space], estimated[in_space]
    scored = ~np.isnan(estimated)
    w = pareto_weights(points, maximize, s, k)[scored]
    x, y = points[scored, 0], estimated[scored]
    return {
        "n": len(x),
        "omitted": total - len(x),
        "front_size": pareto_front(points, maximize).sum(),
        "effective_n": w.sum() ** 2 / np.sum(w**2),
        "fm_rho": fm_rho(x, y, ties),
        "wfm_rho": wfm_rho(x, y, w, ties),
        "fm_tau": fm_tau(x, y, ties),
        "wfm_tau": wfm_tau(x, y, w, ties),
        "wfm_rho_chance": wfm_rho_chance(x, w),
        "fidelity_error": fidelity_error(x, y, ties),
        "mean_error": percent_errors(x, y).mean(),
        "max_error": percent_errors(x, y).max(),
    }


def least_squares(X, y, subset=None):
    """Coefficients, intercept and rank, with dependent columns dropped from left to right."""
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    centred = X - X[0]
    centred -= centred.mean(axis=0)
    lengths, used = np.linalg.norm(centred, axis=0), []
    for column in range(X.shape[1]) if subset is None else subset:
        if lengths[column] > 0 and len(used) < len(y) - 1:
            trial = [*used, column]
            if abs(np.linalg.qr(centred[:, trial] / lengths[trial], mode="r")[-1, -1]) > 1e-10:
                used = trial
    coef = np.zeros(X.shape[1])
    unit = centred[:, used] / lengths[used]
    coef[used] = np.linalg.lstsq(unit, y - y.mean(), rcond=0)[0] / lengths[used]
    return coef, y.mean() - X.mean(axis=0) @ coef, len(used) + 1


def residuals(X, y, coef):
    """Of the plane through the means."""
    return (y - y.mean()) - (X - X.mean(axis=0)) @ coef


def odm_rows(X, y, alpha):
    errors = np.abs(residuals(X, y, least_squares(X, y)[0]))
    sigma = np.sqrt(np.mean(errors**2))
    return (errors <= alpha * sigma * (1 + 1e-9)) | (errors <= 1e-12 * np.abs(y).max())


def aodm(X, y, kept):
    """Coefficients, intercept and inclusion, by eqs. 12 and 13."""
    largest, X, y = np.abs(y).max(), X[kept], y[kept]
    coef, intercept, _ = least_squares(X, y)
    varies = np.ptp(X, axis=0) > 0
    if np.abs(residuals(X, y, coef)).max() <= 1e-12 * largest:
        return coef, intercept, 1.0 * varies
    members = np.array(list(itertools.product([False, True], repeat=X.shape[1]))[1:])
    coefs, intercepts, _ = zip(
        *(least_squares(X, y, np.flatnonzero(each)) for each in members), strict=True
    )
    weights = members.sum(axis=1) / [np.linalg.norm(residuals(X, y, each)) for each in coefs]
    weights /= weights.sum()
    return weights @ coefs, weights @ intercepts, weights @ members * varies


def inlier_error(y, predicted, inliers):
    return np.linalg.norm((y - predicted)[inliers]) / inliers.sum()
