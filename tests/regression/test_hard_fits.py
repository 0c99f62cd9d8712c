"""Small tables on which a robust fit is easily misled."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fidcore import fit_robust, select_features

CASES = Path(__file__).parent / "hard_fits"


def read(name):
    """The features, the target, and the workloads if the table has any."""
    table = pd.read_csv(CASES / f"{name}.csv")
    y, groups = table.pop("watts"), table.pop("workload") if "workload" in table else None
    return table, y, groups


def fitted(name, with_groups=False):
    X, y, groups = read(name)
    return fit_robust(X, y, groups=groups if with_groups else None)


@pytest.mark.parametrize("with_groups", [False, True])
def test_a_mostly_idle_trace_keeps_its_busy_rows(with_groups):
    model = fitted("mostly_idle", with_groups)
    assert model.coef == pytest.approx([3, 2, 1, 0.5], abs=0.1)
    assert model.inliers.mean() > 0.99


@pytest.mark.parametrize("with_groups", [False, True])
def test_the_bursts_of_a_counter_keep_its_slope_in_check(with_groups):
    X, y, _ = read("bursts_new")
    assert fitted("bursts_train", with_groups).predict(X) == pytest.approx(y, rel=0.1)


def test_one_row_of_garbage_is_set_aside():
    model = fitted("one_wrapped_row")
    assert np.flatnonzero(~model.inliers).tolist() == [0]
    assert model.coef == pytest.approx([5e-9, 2e-7, 6e-7], rel=0.05)


def test_three_clocks_in_another_unit_do_not_erase_the_term():
    model = fitted("khz_three_rows")
    assert model.coef[model.feature_names.index("mhz")] == pytest.approx(3e-4, rel=0.05)


def test_sparse_counters_get_the_same_slopes_in_any_order():
    X, y, _ = read("sparse_counters")
    for order in (["a", "b", "c"], ["b", "a", "c"], ["c", "b", "a"]):
        assert fit_robust(X[order], y).coef[order.index("b")] == pytest.approx(1.44, abs=0.05)


def test_a_few_precise_rows_are_not_shrunk():
    assert fitted("few_rows").coef == pytest.approx(range(1, 9), abs=1e-3)


@pytest.mark.parametrize("column", [1, 2, -1])
def test_the_size_of_a_cell_that_is_set_aside_does_not_steer_the_choice(rng, column):
    X = rng.normal(size=(300, 6))
    table = np.c_[X, 3 * X[:, 1] - 2 * X[:, 4] + rng.normal(0, 0.1, 300)]
    table[0, column] = 1e300
    assert select_features(table[:, :-1], table[:, -1], 2).features == (1, 4)
