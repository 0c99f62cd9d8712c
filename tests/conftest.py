import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import fidcore
from fidcore.cli import main

settings.register_profile(
    "quick",
    max_examples=120,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=10_000, derandomize=False
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not os.environ.get("FIDCORE_DATA"):
        pytest.skip("FIDCORE_DATA is not set")
    return Path(os.environ["FIDCORE_DATA"])


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def problem(rng):
    X = rng.integers(0, 1000, (300, 3)).astype(float)
    return X, X @ [1, 2, 0] + 20 * rng.standard_t(2, 300)


@pytest.fixture
def model(problem):
    import pandas as pd  # noqa: PLC0415 (the free-threaded wheel is tested without pandas)

    X, y = problem
    return fidcore.fit_robust(pd.DataFrame(X, columns=["a", "b", "µ"]), pd.Series(y, name="watts"))


@pytest.fixture
def cli(capsys):
    """Runs a command, and gives its exit code, output and notes."""

    def run(*arguments):
        code = main(
            [
                word
                for each in arguments
                for word in (each.split() if isinstance(each, str) else [str(each)])
            ]
        )
        return code, *capsys.readouterr()

    return run
