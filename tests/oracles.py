"""fidcore's own methods in plain quadratic NumPy, built only on the public reference."""

import itertools

import numpy as np
from scipy import stats

from fidcore.testing import reference
from fidcore.testing.reference import (
    fidelity_error,
    fm_rho,
    fm_tau,
    pareto_distance,
    pareto_front,
    pareto_rank,
    pareto_weights,
    ratio,
    signs,
    wfm_rho,
    wfm_rho_chance,
    wfm_tau,
)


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
        "failed": 0,
    }


def metric(name, x, y, w, ties="adjusted"):
    weights = [w] if name.startswith("w") else []
    return getattr(reference, name)(x, y, *weights, ties)


def without_each_row(name, x, y, w, ties):
    rows = np.arange(len(x))
    return np.array([metric(name, *(a[rows != row] for a in (x, y, w)), ties) for row in rows])


def effective_size(name, w):
    return w.sum() ** 2 / np.sum(w**2) if name.startswith("w") else len(w)


def error_and_freedom(left_out, size):
    n, squares = len(left_out), (left_out - left_out.mean()) ** 2
    with np.errstate(all="ignore"):
        satterthwaite = 2 * n * squares.mean() ** 2 / squares.var()
    return np.sqrt((n - 1) * squares.mean()), np.fmin(satterthwaite, min(size - 1, 1000))


def interval(name, x, y, w, confidence=0.95, ties="adjusted"):
    value, size = metric(name, x, y, w, ties), effective_size(name, w)
    left_out, tail = without_each_row(name, x, y, w, ties), (1 - confidence) / 2
    if size < 10 or np.isnan(left_out).any() or np.ptp(x) == 0 or np.ptp(y) == 0:
        return np.nan, np.nan
    error, freedom = error_and_freedom(left_out, size)
    steps = np.array([-1, 1]) * stats.t.isf(tail, freedom) * error
    if name == "wfm_rho" and value < 0:
        z = value + steps
    else:
        with np.errstate(divide="ignore"):
            z = np.arctanh(np.clip(value, -1, 1)) + steps / max(1 - value**2, 1e-9)
    ends = np.where((z < 0) & (name == "wfm_rho"), z, np.tanh(z))
    diluted = value * tail ** ((1.2 if name == "wfm_rho" else 0.6) / size)
    return min(*ends, diluted), max(*ends, diluted)


def difference(name, x, first, second, w, confidence=0.95, ties="adjusted"):
    a, b = (metric(name, x, y, w, ties) for y in (first, second))
    left_out = [without_each_row(name, x, y, w, ties) for y in (first, second)]
    size, tail, larger = effective_size(name, w), (1 - confidence) / 2, max(abs(a), abs(b))
    error, freedom = error_and_freedom(left_out[0] - left_out[1], size)
    margin = max(stats.t.isf(tail, freedom) * error, larger * (1 - tail ** (0.6 / size)))
    p_value = 1.0
    if a != b:
        with np.errstate(divide="ignore"):
            seen = stats.t.sf(abs(a - b) / error, freedom)
        p_value = min(1, 2 * max(seen, max(0, 1 - abs(a - b) / larger) ** (size / 0.6)))
    return {"value": a - b, "low": a - b - margin, "high": a - b + margin, "p_value": p_value}


def profile(x, y, distances, ties="adjusted"):
    steps = np.unique(distances)
    near = [distances <= step for step in steps]
    return steps, np.sum(near, axis=1), [fm_tau(x[rows], y[rows], ties) for rows in near]


def adrs(front, picks):
    """All objectives are minimised."""
    gaps = picks[None] - front[:, None]
    with np.errstate(all="ignore"):
        shortfalls = np.where(gaps > 0, gaps / np.abs(front[:, None]), 0)
    return shortfalls.max(axis=2).min(axis=1).mean()


def selection(points, believed, maximize=False, distances=None):
    """Rows of `believed` with NaN cannot be picked."""
    sign = np.where(np.broadcast_to(maximize, points.shape[1]), -1, 1)
    points, believed = points * sign, believed * sign
    distances = pareto_distance(points) if distances is None else distances
    rows = np.flatnonzero(~np.isnan(believed).any(axis=1))
    copies = {}
    for row in rows[pareto_front(believed[rows])]:
        copies.setdefault(tuple(believed[row]), []).append(row)
    picked = [max(each, key=lambda row: (distances[row], *points[row])) for each in copies.values()]
    on_front = pareto_front(points)
    front, picks = np.unique(points[on_front], axis=0), points[picked]
    ranges = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    return {
        "picked": np.isin(np.arange(len(points)), picked),
        "n_picked": len(picked),
        "precision": on_front[picked].mean(),
        "recall": (front[:, None] == picks).all(axis=2).any(axis=1).mean(),
        "adrs": adrs(front, picks),
        "igd": np.linalg.norm((front[:, None] - picks) / ranges, axis=2).min(axis=1).mean(),
    }


def top_k(actual, estimated, count, maximize=False):
    """Rows of `estimated` with NaN cannot be picked."""
    actual, estimated = (-actual, -estimated) if maximize else (actual, estimated)
    picks, ordered = actual[np.lexsort((-actual, estimated))[:count]], np.sort(actual)
    regret = percent_errors(ordered[0], picks.min()) / 100
    return {"precision": np.mean(picks <= ordered[count - 1]), "regret": float(regret)}


def search_layers(believed):
    """All objectives are minimised, and rows with NaN come last."""
    complete = ~np.isnan(believed).any(axis=1)
    layers = np.full(len(believed), len(believed))
    layers[complete] = pareto_rank(believed[complete])
    return layers


def search(points, layers, failed=None):
    """The ADRS and recall at each budget, over every way to draw from the layer that it ends in.

    All objectives are minimised. A draw that finds nothing counts as the worst of each objective,
    unless every draw finds nothing.
    """
    works = np.ones(len(points), bool) if failed is None else ~failed
    front = np.unique(points[works][pareto_front(points[works])], axis=0)
    worst, curves = points[works].max(axis=0), []
    for budget, last in enumerate(np.sort(layers), 1):
        before, pool = np.flatnonzero(layers < last), np.flatnonzero(layers == last)
        draws = ([*before, *each] for each in itertools.combinations(pool, budget - len(before)))
        found = [points[rows][works[rows]] for rows in draws]
        shortfalls = [adrs(front, np.vstack([each, worst])) for each in found]
        recalls = [(front[:, None] == each).all(axis=2).any(axis=1).mean() for each in found]
        curves.append([np.mean(shortfalls) if any(map(len, found)) else np.inf, np.mean(recalls)])
    return np.transpose(curves)


def neighbours(parameters, column):
    """Whether each pair of rows differs in this column and no other."""
    differs = parameters[:, None] != parameters
    return differs[:, :, column] & (differs.sum(axis=2) == 1)


def on_pairs(actual, estimated, chosen):
    """The figures of `by_parameter` over the pairs of a symmetric matrix of bools."""
    a, b = (signs(each)[np.triu(chosen)].astype(int) for each in (actual, estimated))
    return {
        "pairs": len(a),
        "fm_tau": ratio((a * b).sum(), np.sqrt((a * a).sum() * (b * b).sum())),
        "accuracy": ratio(((a * b + 1) / 2)[a != 0].sum(), (a != 0).sum()),
        "tied": ratio((b == 0).sum(), len(b)),
    }


def steps(actual, estimated, parameters):
    for column, own in enumerate(parameters.T):
        for low, high in itertools.pairwise(np.unique(own)):
            at_ends = np.isin(own, [low, high])
            chosen = neighbours(parameters, column) & np.outer(at_ends, at_ends)
            if chosen.any():
                step = {"parameter": column, "from_value": low, "to_value": high}
                yield step | on_pairs(actual, estimated, chosen)


def inversion_costs(actual, estimated, parameters, weights):
    """Each design's costliest inversion in each parameter, for minimised values."""
    is_inverted = (signs(actual) < 0) & (signs(estimated) > 0)
    with np.errstate(all="ignore"):
        costs = (actual - actual[:, None]) / np.abs(actual[:, None]) * weights[:, None]
    found = {}
    for column in range(parameters.shape[1]):
        for i, j in np.argwhere(is_inverted & neighbours(parameters, column)):
            design = column, *parameters[i]
            found[design] = max(found.get(design, 0), costs[i, j])
    return sorted(found.values(), reverse=True)


def resolution(actual, estimated, edges):
    """Each band's pairs and accuracy, and the gap."""
    i, j = np.triu_indices(len(actual), 1)
    x, right = np.asarray(actual, float), ((signs(actual) * signs(estimated))[i, j] + 1) / 2
    with np.errstate(all="ignore"):
        gaps = np.abs(x[i] - x[j]) / np.minimum(np.abs(x[i]), np.abs(x[j]))
    bands = [right[(low < gaps) & (gaps <= high)] for low, high in itertools.pairwise(edges)]
    pairs, accuracy = [len(each) for each in bands], [ratio(sum(each), len(each)) for each in bands]
    gap = min(
        edge for at, edge in enumerate(edges) if not any(each < 0.9 for each in accuracy[at:])
    )
    return pairs, accuracy, gap if any(pairs) else np.nan


def planned_metrics(actual, estimated, strata, is_drawn):
    """Horvitz-Thompson τ-b and ρ from a stratified sample. A NaN marks a design that failed."""
    size = np.bincount(strata)[strata][is_drawn]
    draws = np.bincount(strata, is_drawn)[strata][is_drawn]
    chance, own = draws / size, strata[is_drawn]
    together = np.outer(chance, chance)
    within = chance * (draws - 1) / np.maximum(size - 1, 1)
    together = np.where((own[:, None] == own) & (draws > 1), within, together)
    works = ~np.isnan(actual[is_drawn])
    a, b = signs(actual[is_drawn][works]), signs(estimated[is_drawn][works])
    pairs, rows = 1 / together[works][:, works], 1 / chance[works]
    u, v = a @ rows, b @ rows
    return (
        ratio((pairs * a * b).sum(), np.sqrt((pairs * a * a).sum() * (pairs * b * b).sum())),
        ratio(rows @ (u * v), np.sqrt((rows @ u**2) * (rows @ v**2))),
    )
