"""Named inputs for tests and benchmarks. Each takes a NumPy generator and a size."""

import numpy as np


def continuous(rng, n):
    """Lognormal values, and estimates with 20% noise."""
    actual = rng.lognormal(size=n)
    return actual, actual * rng.lognormal(0, 0.2, n)


def heavy_ties(rng, n):
    """A few dozen distinct values a side."""
    return tuple(np.round(np.log(side) * 4) / 10 + 3 for side in continuous(rng, n))


def few_values(rng, n, count):
    """Equally common levels, and estimates that are up to a third of the range off."""
    actual = rng.integers(0, count, n)
    estimated = (actual + rng.integers(-count // 3, count // 3 + 1, n)).clip(0, count - 1)
    return 0.37 * actual, 1.1 * estimated


def integers(rng, n):
    """int64 counts, most of them shared by a few rows."""
    return tuple((side * n / 4).astype(np.int64) + 1 for side in continuous(rng, n))


def ascending(rng, n):
    """Both sides sorted."""
    return tuple(np.sort(side) for side in continuous(rng, n))


def reversed_(rng, n):
    """One side sorted, and the other sorted the other way."""
    actual, estimated = ascending(rng, n)
    return actual, estimated[::-1].copy()


def clustered(rng, n):
    """Four clusters, orders of magnitude apart and each a billionth wide."""
    centres = rng.choice([1e-3, 1.0, 1e4, 1e9], n)
    return tuple(centres * (1 + 1e-9 * side) for side in continuous(rng, n))


def binary(rng, n):
    """Continuous values against a yes-or-no estimate."""
    actual, estimated = continuous(rng, n)
    return actual, (estimated > 1).astype(np.float64)


def factorial(rng, n):
    """A sweep of four parameters in nested loops, so values repeat in saw teeth of every size."""
    levels = int(np.ceil(n**0.25))
    settings = np.unravel_index(np.arange(n), (levels,) * 4)
    effects = rng.lognormal(0, 0.5, (4, levels))
    actual = 1000 * np.prod([each[at] for each, at in zip(effects, settings, strict=True)], axis=0)
    return actual.round(1), (actual * rng.lognormal(0, 0.1, levels)[settings[2]]).round(1)


def zipf(rng, n):
    """A few values in most rows, and a long tail of rare ones."""
    actual = rng.zipf(1.3, n).astype(np.float64)
    return actual, np.ceil(actual * rng.lognormal(0, 0.5, n))


def nearly_sorted(rng, n):
    """A search's history: values fall, with noise."""
    actual = np.linspace(10, 1, n) * rng.lognormal(0, 0.002, n)
    return actual, actual * rng.lognormal(0, 0.01, n)


PAIRS = {
    "continuous": continuous,
    "heavy ties": heavy_ties,
    "integers": integers,
    "sorted": ascending,
    "reversed": reversed_,
    "clustered": clustered,
    "binary": binary,
    "factorial": factorial,
    "zipf": zipf,
    "nearly sorted": nearly_sorted,
}


def trade_off(rng, n, objectives):
    """Lognormal objectives, each of which falls as the first rises."""
    points = rng.lognormal(0, 0.5, (n, objectives))
    points[:, 0] **= 2
    points[:, 1:] /= points[:, :1]
    return points


def uniform(rng, n, objectives):
    """Independent objectives."""
    return rng.random((n, objectives))


def all_front(rng, n, objectives):
    """Points on a sphere."""
    points = np.abs(rng.normal(size=(n, objectives)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def half_front(rng, n, objectives):
    """Half of the points on a sphere, and half up to twice as far out."""
    points = all_front(rng, n, objectives)
    points[::2] *= rng.uniform(1, 2, (len(points[::2]), 1))
    return points


def _of_pairs(pair):
    """The objectives each have the shape of the pattern's actual values."""
    return lambda rng, n, objectives: np.column_stack([pair(rng, n)[0] for _ in range(objectives)])


def _in_order(step):
    def pattern(rng, n, objectives):
        points = trade_off(rng, n, objectives)
        return points[np.argsort(points[:, 0])[::step]]

    return pattern


SPACES = {
    "continuous": trade_off,
    "uniform": uniform,
    "all front": all_front,
    "half front": half_front,
    "heavy ties": _of_pairs(heavy_ties),
    "integers": _of_pairs(integers),
    "clustered": _of_pairs(clustered),
    "sorted": _in_order(1),
    "reversed": _in_order(-1),
}
