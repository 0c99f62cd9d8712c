"""The calls that help to choose between models, beside the code that they replace."""

import bisect
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import moocore
import numpy as np
import patterns
from scipy import spatial, stats
from timing import duration, inputs_for, race, ratios

import fidcore


def with_space(pair):
    def make(rng, n):
        actual, estimated = pair(rng, n)
        points = np.column_stack([actual, rng.lognormal(0, 0.5, n) / actual])
        return fidcore.DesignSpace(points), actual, estimated, points[:, 1].copy()

    return make


def with_estimates(space, objectives, noise):
    def make(rng, n):
        points = space(rng, n, objectives)
        return points, points * rng.lognormal(0, noise / n if noise > 1 else noise, points.shape)

    return make


def bootstrap(_, actual, estimated, __):
    def tau(x, y):
        return stats.kendalltau(x, y).statistic

    return stats.bootstrap(
        (actual, estimated), tau, paired=True, n_resamples=1000, method="percentile"
    )


def _adrs(front, picks):
    picks = picks[moocore.is_nondominated(picks)]
    if front.shape[1] > 2 or len(front) * len(picks) < 10_000:
        return np.maximum(0, picks / front[:, None] - 1).max(axis=2).min(axis=1).mean()
    # Along the picks one shortfall rises and the other falls, so the best is where they cross.
    picks = picks[np.argsort(picks[:, 0])]
    after = np.searchsorted(picks[:, 0] / picks[:, 1], front[:, 0] / front[:, 1])
    around = picks[np.clip([after - 1, after], 0, len(picks) - 1)]
    return np.maximum(0, around / front - 1).max(axis=2).min(axis=0).mean()


def numpy_selection(points, estimates):
    """For positive values without ties. It makes as many random draws as fidcore does at most."""
    on_front, picked = moocore.is_nondominated(points), moocore.is_nondominated(estimates)
    front, picks, ranges = points[on_front], points[picked], np.ptp(points, axis=0)
    igd = spatial.KDTree(picks / ranges).query(front / ranges, workers=2 - (len(front) < 1000))[0]
    rng, draws = np.random.default_rng(0), np.clip(2**16 // (len(front) + len(picks)), 4, 1000)
    for _ in range(draws):
        _adrs(front, points[rng.choice(len(points), len(picks), replace=False)])
    return _adrs(front, picks), igd.mean(), picked[on_front].mean()


def selection(points, estimates):
    found = fidcore.DesignSpace(points).selection(estimates)
    return found.adrs, found.igd, found.recall


def numpy_search(points, estimates):
    """For positive values without ties. It follows one order within the layers, not their mean."""
    on_front = moocore.is_nondominated(points)
    believed = np.column_stack([estimates[:, 0], points[:, 1:]])
    order, front = np.argsort(moocore.pareto_rank(believed), kind="stable"), points[on_front]
    to_recall = np.flatnonzero(on_front[order])[math.ceil(0.9 * len(front)) - 1] + 1

    def is_close(budget):
        return _adrs(front, points[order[:budget]]) <= 0.01

    most = next(2**power for power in itertools.count() if is_close(2**power))
    return bisect.bisect_left(range(most), True, most // 2 + 1, key=is_close), to_recall


def search(points, estimates):
    found = fidcore.DesignSpace(points).search({0: estimates[:, 0]})
    return found.to_adrs(), found.to_recall()


def score(points, estimates):
    return fidcore.score(points[:, 0], estimates[:, 0], points[:, 1:])


def numpy_top_k(actual, estimated):
    """It breaks ties by chance."""
    picks, best = actual[np.argpartition(estimated, 9)[:10]], np.partition(actual, 9)[:10]
    return np.mean(picks <= best[-1]), picks.min() / best.min() - 1


def top_k(actual, estimated):
    found = fidcore.top_k(actual, estimated, 10)
    return found.precision, found.regret


def plan(points, estimates):
    return fidcore.plan(estimates[:, 0], points[:, 1:], budget=200)


def two_arcs(rng, n):
    """The worst case for the trees: the estimates pick all of an arc that is far from the front."""
    points = patterns.all_front(rng, n, 2)
    scales = np.where(np.arange(n) % 2, 1.0, 1.5)[:, None]
    return points * scales, points / scales


class Case(NamedTuple):
    call: str
    pattern: str
    n: int
    make: Callable
    ours: Callable
    peers: dict
    """Each peer's call, and how many times as fast fidcore should be. Under 1, it may be slower."""
    checked: bool = False


def cases():
    def scores(limit):
        return {
            "`score`": (lambda _, *columns: fidcore.score(*columns), 1 / limit),
            "`space.score`": (lambda space, _, estimated, __: space.score(estimated, 0), 0),
        }

    for pattern in ("continuous", "heavy ties", "integers"):
        make = with_space(patterns.PAIRS[pattern])
        for call, ours, limit in (
            ("compare", lambda space, _, y, __: space.compare({"a": y}, 0).interval("a"), 5),
            ("profile", lambda space, _, y, __: space.profile(y, 0), 2),
            ("sweep, 5 × 5", lambda space, _, y, __: space.sweep(y, 0), 2),
        ):
            for n in (100, 10**4) if (call, pattern) == ("compare", "continuous") else ():
                yield Case(call, pattern, n, make, ours, {"scipy bootstrap": (bootstrap, 20)})
            yield Case(call, pattern, 10**6, make, ours, scores(limit))
    for pattern, objectives, noise in (
        ("continuous", 2, 0.2),
        ("continuous", 3, 0.2),
        ("all front", 2, 2),
    ):
        make = with_estimates(patterns.SPACES[pattern], objectives, noise)
        for n in (100, 10**4, 10**6):
            peers = {"moocore and scipy": (numpy_selection, 2)}
            yield Case(f"selection, {objectives} obj.", pattern, n, make, selection, peers, True)
    for pattern in ("continuous", "uniform", "all front"):
        make = with_estimates(patterns.SPACES[pattern], 2, 0.2)
        for n in (100, 10**4, 10**5, 10**6):
            peers = {"moocore and NumPy": (numpy_search, 2)}
            peers |= (
                {"`score`": (score, 0 if pattern == "all front" else 1 / 2)} if n == 10**6 else {}
            )
            yield Case("search", pattern, n, make, search, peers)
    for pattern, objectives in (("continuous", 2), ("continuous", 3), ("all front", 2)):
        make = with_estimates(patterns.SPACES[pattern], objectives, 0.2)
        yield Case(f"plan, {objectives} obj.", pattern, 10**7, make, plan, {"`score`": (score, 1)})
    for n in (10**4, 10**5, 10**6):
        # Here scipy's tree takes quadratic time.
        peers = {"moocore and scipy": (numpy_selection, 2)} if n < 10**6 else {}
        yield Case("selection, 2 obj.", "two arcs", n, two_arcs, selection, peers, True)
    for pattern in ("continuous", "heavy ties", "reversed"):
        for n in (100, 10**4, 10**6):
            make, peers = patterns.PAIRS[pattern], {"NumPy": (numpy_top_k, 2)}
            yield Case("top_k", pattern, n, make, top_k, peers, pattern != "heavy ties")


def measure(case, seed):
    """A table row, and what went wrong if anything did."""
    calls = {"fidcore": case.ours} | {name: call for name, (call, _) in case.peers.items()}
    times, answers = race(calls, inputs_for(case.make, case.n, seed))
    cells, faults = ratios(times, case.peers)
    faults += [
        f"{name} disagrees"
        for name in case.peers
        if case.checked and not np.allclose(answers[name], answers["fidcore"])
    ]
    label = [case.call, case.pattern, f"{case.n:,}"]
    row = [*label, duration(times["fidcore"]), ", ".join(cells)]
    return row, [f"{', '.join(label)}: {fault}" for fault in faults]
