"""Results do not depend on the instruction set or the threads."""

import pytest
from support import python

DIGEST = """
import hashlib, pickle, numpy as np, fidcore, patterns
from fidcore._core import instruction_set

rng, results = np.random.default_rng(0), []
for n in (50, 3000, 150_000):
    for pair in patterns.PAIRS.values():
        x, y = pair(rng, n)
        results += [fidcore.fm_tau(x, y), fidcore.score(x, y, rng.random(n) / x).to_dict()]
        space, rival = fidcore.DesignSpace({"x": x, "area": rng.random(n) / x}), rng.permutation(y)
        results += [space.compare({"y": y, "rival": rival}, "x").to_dict(), space.sweep(y, "x")]
        results += [space.profile(y, "x"), space.selection({"x": y}), fidcore.top_k(x, y, 9)]
for n in (500, 40_000):
    x, y = patterns.continuous(rng, n)
    plan = fidcore.plan(y, rng.random(n) / x, budget=60)
    plan = plan.extend(np.where(plan.selected, x, np.nan), budget=90)
    results += [plan.selected, plan.score(np.where(plan.selected, x, np.nan)).to_dict()]
    results += [fidcore.by_parameter(x, y, rng.integers(0, 7, (n, 5))), fidcore.resolution(x, y)]
for n, objectives in ((60_000, 2), (20_000, 3), (6000, 5)):
    for space in patterns.SPACES.values():
        points = space(rng, n, objectives)
        results += [fidcore.pareto_rank(points), fidcore.pareto_distance(points)]
for n, features in ((40, 3), (3000, 17), (40_000, 6), (300, 33), (30, 90)):
    X = rng.lognormal(0, 1, (n, features))
    y = X.sum(axis=1) + rng.standard_t(1, n)
    fits = [fidcore.fit_robust, fidcore.fit_aodm][: 1 + (n > features)]
    results += [fit(X, y).to_dict() for fit in fits]
print(instruction_set(), hashlib.sha256(pickle.dumps(results)).hexdigest())
"""


@pytest.fixture(scope="module")
def digest():
    return python(DIGEST)[1]


@pytest.mark.parametrize("name", ["baseline", "sse4.2", "avx2", "avx512"])
def test_each_instruction_set_gives_the_same_bits(name, digest):
    used, found = python(DIGEST, FIDCORE_SIMD=name)
    if used != name:
        pytest.skip(f"this CPU has no {name}")
    assert found == digest


@pytest.mark.parametrize("threads", ["1", "5"])
def test_each_thread_count_gives_the_same_bits(threads, digest):
    assert python(DIGEST, FIDCORE_NUM_THREADS=threads)[1] == digest
