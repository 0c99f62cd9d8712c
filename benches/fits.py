"""The regression cases: what is timed, beside whom, and how many times faster it should be."""

import functools
import itertools
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import power
import statsmodels.api as sm
from scipy.optimize import nnls
from sklearn.linear_model import HuberRegressor, LassoCV
from timing import duration, race, ratios

import fidcore


def spiked(rng, rows, features):
    """Standard normal features, on which Huber's solver is at its quickest."""
    X = rng.normal(size=(rows, features))
    y = X @ rng.normal(size=features) + rng.normal(size=rows)
    return power.with_fault(power.spikes, rng, X, y)


def counter_like(rng, rows, features):
    """Skewed, correlated and glitched, but standardised for the peers' sake."""
    X = rng.lognormal(0, 0.7, (rows, features)) * rng.lognormal(0, 0.5, (rows, 1))
    y = X @ rng.random(features) * rng.normal(1, 0.05, rows)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    return power.with_fault(power.glitches, rng, *power.with_fault(power.spikes, rng, X, y))


@functools.cache
def subsets_by_size(features):
    sizes = range(1, features + 1)
    return [np.array(list(itertools.combinations(range(features), size))) for size in sizes]


def batched_aodm(X, y):
    X, y = X - X.mean(axis=0), y - y.mean()
    residuals = y - X @ np.linalg.solve(X.T @ X, X.T @ y)
    kept = np.abs(residuals) <= 0.6 * residuals.std()
    X, y = X[kept] - X[kept].mean(axis=0), y[kept] - y[kept].mean()
    gram, moments, sums, total = X.T @ X, X.T @ y, np.zeros(X.shape[1]), 0
    for subsets in subsets_by_size(X.shape[1]):
        sides = moments[subsets]
        coefs = np.linalg.solve(gram[subsets[:, :, None], subsets[:, None]], sides[..., None])[
            ..., 0
        ]
        weights = subsets.shape[1] / np.sqrt(y @ y - np.sum(coefs * sides, axis=1))
        sums += np.bincount(subsets.ravel(), (coefs * weights[:, None]).ravel(), len(sums))
        total += weights.sum()
    return sums / total


def lstsq(X, y):
    return np.linalg.lstsq(X, y)[0]


def nonnegative_ols(X, y):
    return fidcore.fit_ols(X, y, nonnegative=True)


def nonnegative_robust(X, y):
    return fidcore.fit_robust(X, y, nonnegative=True)


def centred_nnls(X, y):
    return nnls(X - X.mean(axis=0), y - y.mean())[0]


def huber(X, y):
    return HuberRegressor().fit(X, y).coef_


def lasso(X, y):
    return LassoCV().fit(X, y).coef_


def rlm(X, y):
    return sm.RLM(y, sm.add_constant(X)).fit().params[1:]


class Case(NamedTuple):
    call: str
    ours: Callable
    shape: tuple
    peers: dict
    """Each peer's call and target."""
    make: Callable = spiked
    checked: bool = False

    @property
    def n(self):
        return self.shape[0]


def cases():
    aodm = {"batched NumPy": (batched_aodm, 1000)}
    yield Case("fit_aodm", fidcore.fit_aodm, (1000, 20), aodm, checked=True)
    yield Case("fit_aodm", fidcore.fit_aodm, (1000, 30), {})
    yield Case("fit_odm", fidcore.fit_odm, (10**6, 20), {"lstsq": (lstsq, 3)})
    for shape in ((100, 5), (2000, 13), (10**6, 20), (5000, 1000)):
        yield Case("fit_ols", fidcore.fit_ols, shape, {"lstsq": (lstsq, 2)})
    for shape in ((10**5, 20), (10**6, 20), (5000, 200)):
        peers = {"nnls": (centred_nnls, 2)}
        yield Case("fit_ols, nonnegative", nonnegative_ols, shape, peers, checked=True)
    quick = {"Huber": (huber, 2)}
    both = quick | {"RLM": (rlm, 10)}
    for make in (spiked, counter_like):
        for shape in ((100, 5), (2000, 13), (10**5, 13), (10**6, 20)):
            yield Case("fit_robust", fidcore.fit_robust, shape, both, make)
    yield Case("fit_robust, nonnegative", nonnegative_robust, (10**5, 13), quick, counter_like)
    for shape in ((2000, 30), (2000, 50), (200, 100), (20_000, 200), (120, 1000), (5000, 1000)):
        yield Case("fit_robust", fidcore.fit_robust, shape, quick | {"LassoCV": (lasso, 2)})


def measure(case, seed):
    """A table row, and what went wrong if anything did."""
    (rows, features), rng = case.shape, np.random.default_rng(seed)
    count = min(50, max(1, 10**6 // (rows * features)))
    inputs = [case.make(rng, *case.shape) for _ in range(count)]
    if case.call == "fit_aodm" and case.checked:
        subsets_by_size(features)  # Listing them is not timed.
    calls = {"fidcore": case.ours} | {name: call for name, (call, _) in case.peers.items()}
    with warnings.catch_warnings(action="ignore"):
        times, answers = race(calls, inputs)
    cells, faults = ratios(times, case.peers)
    for name in case.peers:
        if case.checked and not np.allclose(answers[name], answers["fidcore"].coef):
            faults.append(f"{name} disagrees")
    if case.call == "fit_aodm":
        cells.append(f"{1e9 * times['fidcore'] / 2**features:.2f} ns a subset")
    label = [case.call, case.make.__name__.replace("_", "-"), f"{rows:,} × {features:,}"]
    row = [*label, duration(times["fidcore"]), ", ".join(cells)]
    return row, [f"{', '.join(label)}: {fault}" for fault in faults]
