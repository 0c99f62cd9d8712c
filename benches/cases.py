"""What is timed, beside whom, and how many times faster it should be."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import patterns
import peers

import fidcore
from fidcore._core import instruction_set

SIZES = (10**2, 10**4, 10**6, 10**7)
# Other patterns than the continuous one stop at a million points, and must be twice as fast.
OTHER_TARGETS = (2, 2, 2)
# Vectors of 128 bits have targets of their own.
IS_NARROW = instruction_set() in ("baseline", "sse4.2")


class Case(NamedTuple):
    call: str
    pattern: str
    make: Callable
    ours: Callable
    peers: dict
    targets: tuple
    unchecked: tuple = ()


def _targets(pattern, headline):
    return headline if pattern == "continuous" else OTHER_TARGETS


def _metric_cases(pattern, pair):
    def weighted(rng, n):
        return *pair(rng, n), 1 / (1 + 1000 * rng.random(n))

    def with_area(rng, n):
        actual, estimated = pair(rng, n)
        return actual, estimated, rng.lognormal(0, 0.5, n) / actual

    def whole_score(actual, estimated, area):
        return fidcore.score(actual, estimated, area).fm_tau

    plain = _targets(pattern, (2, 3, 5, 5))
    kendalls = peers.TAU | (peers.BINARY_TAU if pattern == "binary" else {})
    yield Case("fm_tau", pattern, pair, fidcore.fm_tau, kendalls, _targets(pattern, (2, 3, 7, 5)))
    yield Case("fm_rho", pattern, pair, fidcore.fm_rho, peers.RHO, plain)
    targets = _targets(pattern, (20, 15, 22 if IS_NARROW else 30, 30))
    yield Case(
        "wfm_tau",
        pattern,
        weighted,
        fidcore.wfm_tau,
        peers.WEIGHTED_TAU,
        targets,
        tuple(peers.WEIGHTED_TAU),
    )
    yield Case(
        "score",
        pattern,
        with_area,
        whole_score,
        peers.KENDALL_ALONE,
        _targets(pattern, (5, 1.5, 1.5 if IS_NARROW else 4, 2)),
    )


def _pareto_cases(pattern, space, objectives):
    def make(rng, n):
        return (space(rng, n, objectives),)

    fronts = _targets(pattern, (2, 2, 3, 3)) if objectives <= 3 else OTHER_TARGETS
    distances = _targets(pattern, (5, 5, 10, 10)) if objectives == 2 else OTHER_TARGETS
    for function, others, targets in (
        (fidcore.pareto_front, peers.FRONT, fronts),
        (fidcore.pareto_rank, peers.LAYERS, fronts),
        (fidcore.pareto_distance, peers.DISTANCE, distances),
    ):
        yield Case(f"{function.__name__} {objectives}d", pattern, make, function, others, targets)


def cases():
    for pattern, pair in patterns.PAIRS.items():
        yield from _metric_cases(pattern, pair)
    for count, target in ((6, 4), (90, 8)):
        make = partial(patterns.few_values, count=count)
        yield Case("fm_tau", f"{count} values", make, fidcore.fm_tau, peers.TAU, (2, 2, target))
    for pattern, space in patterns.SPACES.items():
        many = (4, 6, 8) if pattern in ("continuous", "uniform", "all front") else ()
        for objectives in (2, 3, *many):
            yield from _pareto_cases(pattern, space, objectives)
