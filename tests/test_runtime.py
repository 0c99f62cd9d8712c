"""Results do not depend on the instruction set, the threads or the process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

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


def python(program, **variables):
    environment = (
        os.environ | {"PYTHONPATH": str(Path(__file__).parents[1] / "benches")} | variables
    )
    command = [sys.executable, "-c", program]
    return subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, text=True, check=True, timeout=120
    ).stdout.split()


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


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_starts_its_own_pool():
    program = """
import multiprocessing, numpy as np, fidcore
x, y = np.random.default_rng(0).random((2, 300_000))
here = fidcore.fm_tau(x, y)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(here == pool.apply(fidcore.fm_tau, (x, y)))
"""
    assert python(program) == ["True"]


def test_a_long_call_frees_the_gil_and_can_be_interrupted():
    # The call would take minutes, and the timer's thread needs the GIL to end it.
    program = """
import signal, threading, numpy as np, fidcore
points = np.random.default_rng(0).random((3_000_000, 12))
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
try:
    fidcore.pareto_rank(points)
except KeyboardInterrupt:
    print("interrupted", fidcore.fm_tau(points[:, 0], points[:, 0]))
"""
    assert python(program) == ["interrupted", "1.0"]


@pytest.mark.parametrize(
    "call", ["fit_aodm(X, y, subsets='all')", "fit_robust(X, y, subsets=10**9)"]
)
def test_a_fit_over_very_many_subsets_stops_within_a_second(call):
    program = f"""
import signal, threading, time, numpy as np, fidcore
X, y = np.random.default_rng(0).random((500, 36)), np.random.default_rng(1).random(500)
threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
start = time.monotonic()
try:
    fidcore.{call}
except KeyboardInterrupt:
    print(time.monotonic() - start < 1.3, fidcore.fit_aodm(X[:, :20], y).exact)
"""
    assert python(program) == ["True", "True"]


def test_importing_needs_only_numpy():
    program = "import sys, fidcore; print(*{name.split('.')[0] for name in sys.modules})"
    extras = "jinja2 matplotlib pandas polars pyarrow scipy sklearn tqdm"
    assert not set(extras.split()) & set(python(program))
