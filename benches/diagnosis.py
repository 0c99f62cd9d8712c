"""Times `by_parameter` beside `score`, and `resolution` beside `fm_tau`."""

import numpy as np
import pandas as pd
import patterns
import polars as pl
from decisions import Case

import fidcore

PARAMETERS = 20


def flags(rng, n):
    """Nearly every design of a grid of switches has a neighbour in every parameter."""
    count = min(PARAMETERS, int(n - 1).bit_length())
    return rng.permutation(2**count)[:n, None] >> np.arange(PARAMETERS) & 1


def sparse(rng, n):
    return rng.integers(0, 10, (n, PARAMETERS))


def many_values(rng, n):
    """One parameter has a value for every second design."""
    return np.column_stack([*np.divmod(rng.permutation(n), 2), np.zeros((n, PARAMETERS - 2), int)])


def as_text(grid):
    names = pl.Series(["off", "on"])
    return pl.DataFrame({f"p{at}": names.gather(each) for at, each in enumerate(grid.T)})


def with_values(space, container):
    def make(rng, n):
        grid = space(rng, n)
        effects = grid / np.maximum(grid.max(axis=0), 1) @ rng.normal(0, 0.3, PARAMETERS)
        actual = np.exp(effects + rng.normal(0, 0.02, n))
        return actual, actual * rng.lognormal(0, 0.2, n), rng.lognormal(size=n), container(grid)

    return make


def by_parameter(actual, estimated, others, parameters):
    return fidcore.by_parameter(actual, estimated, parameters, others=others).verdict()


def either_sign(rng, n):
    return tuple(map(np.log, patterns.continuous(rng, n)))


def cases():
    for pattern, space, container in (
        ("switches", flags, np.asarray),
        ("switches, pandas", flags, pd.DataFrame),
        ("switches, polars text", flags, as_text),
        ("sparse", sparse, np.asarray),
        ("many values", many_values, np.asarray),
    ):
        for n in (100, 10**4, 10**6):
            peers = {"`score`": (lambda *all: fidcore.score(*all[:3]), 1 / 30 if n == 10**6 else 0)}
            yield Case(
                "by_parameter", pattern, n, with_values(space, container), by_parameter, peers
            )
    pairs = {name: patterns.PAIRS[name] for name in ("continuous", "heavy ties", "integers")}
    for pattern, make in (pairs | {"either sign": either_sign}).items():
        for bands, edges in ((13, None), (1, (0.01, 0.1))):
            for n in (100, 10**4, 10**6):
                yield Case(
                    f"resolution, {bands} band{'s' * (bands > 1)}",
                    pattern,
                    n,
                    make,
                    lambda *pair, edges=edges: fidcore.resolution(*pair, edges=edges),
                    {"`fm_tau`": (fidcore.fm_tau, 1 / (3 * bands) if n == 10**6 else 0)},
                )
