"""Strategies and checks that the tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from fidcore.testing.strategies import columns

TIES = st.sampled_from(["adjusted", "published"])
SIZES = st.integers(2, 40)
allow_undefined = pytest.mark.filterwarnings("ignore::fidcore.UndefinedMetricWarning")


@st.composite
def columns_with(draw, extra, n):
    """A moderate column, in which some values may be `extra`."""
    column = draw(columns(n, values="moderate"))
    column[list(draw(st.sets(st.integers(0, n - 1), max_size=n * draw(st.booleans()))))] = extra
    return column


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
