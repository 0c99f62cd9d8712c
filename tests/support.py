"""Strategies and checks that the tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

TIES = st.sampled_from(["adjusted", "published"])
SIZES = st.integers(2, 40)
allow_undefined = pytest.mark.filterwarnings("ignore::fidcore.UndefinedMetricWarning")

_TIED = st.sampled_from([-1.5, -0.0, 0.0, 0.1, 2.0])
_CONSTANT = st.just(3.0)
_BIG_INTEGERS = st.sampled_from([-(2**63), 2**53, 2**63 - 4]).flatmap(
    lambda base: st.integers(base, base + 3)
)
FINITE = [_TIED, _CONSTANT, st.floats(allow_nan=False, allow_infinity=False), st.floats(-9, 9)]
ORDERED = [
    *FINITE,
    _BIG_INTEGERS,
    st.sampled_from([-np.inf, -1.0, 1.0, np.inf]),
    st.floats(allow_nan=False),
]
# Weights amplify the rounding of distances, so spaces that are scored keep their points apart.
MODERATE = [_TIED, _CONSTANT, st.integers(-200, 200).map(lambda value: value / 7)]
WEIGHTS = [st.sampled_from([0.0, 0.5, 1.0]), st.floats(1e-6, 1e6), st.just(2.0)]


def columns(kinds, n):
    return (
        st.sampled_from(kinds)
        .flatmap(lambda kind: st.lists(kind, min_size=n, max_size=n))
        .map(np.array)
    )


@st.composite
def spaces(draw, kinds, sizes=SIZES):
    """Points in 1 to 6 objectives, some of them copies, and the direction of each objective."""
    n, objectives = draw(sizes), draw(st.integers(1, 6))
    points = np.column_stack([draw(columns(kinds, n)) for _ in range(objectives)])
    if n > 1 and draw(st.booleans()):
        points[-(n // 2) :] = points[: n // 2]
    return points, draw(st.lists(st.booleans(), min_size=objectives, max_size=objectives))


def python(program, launcher=(), **variables):
    """The words that a program prints in a process of its own."""
    root = Path(__file__).parents[1]
    path = os.pathsep.join(str(root / folder) for folder in ("benches", "tests"))
    path += os.pathsep + os.environ.get("PYTHONPATH", "")
    environment = os.environ | {"PYTHONPATH": path} | variables
    command = [*launcher, sys.executable, "-c", program]
    return subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, text=True, check=True, timeout=120
    ).stdout.split()


def assert_close(found, expected):
    if isinstance(expected, dict):
        assert found == pytest.approx(expected, rel=1e-12, abs=1e-12, nan_ok=True)
    else:
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-12)
