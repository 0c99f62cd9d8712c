import pickle

import numpy as np
import oracles
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fidcore
from fidcore import by_parameter

GRID = np.indices((5, 4, 3, 3)).reshape(4, -1).T


def assert_rows(table, expected):
    assert len(table) == len(expected)
    for row, wanted in zip(table.to_dicts(), expected, strict=True):
        assert {name: row[name] for name in wanted} == pytest.approx(wanted, nan_ok=True)


def faults(found):
    return {*found.finding, *found.steps.finding} & {"backwards", "ignored"}


@pytest.mark.parametrize("seed", range(12))
def test_the_figures_match_the_reference(seed):
    rng = np.random.default_rng(seed)
    # These have repeated rows, constant parameters, long lines, and keys of over 64 bits.
    levels = [(2, 3, 4), (1, 5), (400,), (150, 2), (3, 1, 2, 2, 2), (2,) * 70][seed % 6]
    n = rng.integers(2, 80 if len(levels) > 5 else 320)
    grid = rng.integers(0, levels, (n, len(levels))) * 3 - 2
    if len(levels) > 5:
        grid = np.where(rng.random(grid.shape) < 0.01, grid, grid[rng.integers(0, 2, n)])
    actual, estimated, other = rng.normal(1, 1, (3, n)).round(rng.integers(0, 4))
    sign = rng.choice([-1, 1])
    found = by_parameter(actual, estimated, grid, others=other, maximize=[sign < 0, False])
    chosen = (oracles.neighbours(grid, at) for at in range(len(levels)))
    assert_rows(found, [oracles.on_pairs(actual, estimated, each) for each in chosen])
    assert_rows(found.steps, [*oracles.steps(actual, estimated, grid)])

    weights = fidcore.pareto_weights(np.column_stack([sign * actual, other]))
    costs = oracles.inversion_costs(sign * actual, sign * estimated, grid, weights)
    assert found.inversions.cost.tolist() == pytest.approx(costs[:10])
    for each in found.inversions:
        rows, at = [each["better_row"], each["preferred_row"]], each["parameter"]
        assert np.flatnonzero(np.diff(grid[rows], axis=0)).tolist() == [at]
        assert grid[rows, at].tolist() == [each["better_value"], each["preferred_value"]]
        assert sign * np.diff(actual[rows]) > 0 > sign * np.diff(estimated[rows])


def test_one_gpu_as_the_model_of_another(data):
    table = pl.read_csv(data / "gpu-convolution/data.csv", infer_schema_length=None)
    failed = ["CompilationFailedConfig", "RuntimeFailedConfig"]
    found = by_parameter(
        table["A100"], table["MI250X"], table[:, :7], failed=failed, nan_policy="omit"
    )
    assert (found.n, found.backwards, found.weakest) == (4201, ("read_only",), "read_only")
    assert (found.pairs[4], round(found.fm_tau[4], 4)) == (2040, -0.1932)


def test_planted_faults_are_named_and_noise_is_not(rng):
    named, alarms = [], []
    for _ in range(100):
        actual = GRID @ [1, -1, 1, 0] + rng.normal(0, 0.2, len(GRID))
        noise = rng.normal(0, 0.3, len(GRID))
        alarms.append(bool(faults(by_parameter(actual, GRID @ [1, -1, 1, 0.5] + noise, GRID))))
        found = by_parameter(actual, GRID @ [1, 1, 0, 0] + noise, GRID)
        named.append((found.backwards, found.ignored) == ((1,), (2,)))
    assert np.mean(named) >= 0.95
    assert np.mean(alarms) <= 0.05


def test_a_backwards_step_is_named_where_its_parameter_is_not():
    found = by_parameter(np.array([9, 5, 3, 2, 4])[GRID[:, 0]], -GRID[:, 0], GRID)
    assert found.finding == (None, *["no clear effect"] * 3)
    assert found.verdict() == (
        "The estimate gets the step of parameter 0 from 3 to 4 backwards (τ -1.00 over 36 pairs)."
    )
    assert found.steps.actual_trend[:4].tolist() == [-1, -1, -1, 1]


def test_an_ignored_effect_need_not_be_monotonic(rng):
    actual = np.array([4, 1, 0, 1, 4])[GRID[:, 0]] + GRID[:, 1]
    assert by_parameter(actual, GRID[:, 1] + rng.normal(0, 0.3, len(GRID)), GRID).ignored == (0,)


def test_an_effect_without_one_direction_is_told_from_noise(rng):
    actual = GRID[:, 0] + rng.normal(0, 0.01, len(GRID))
    actual += rng.normal(size=(5, 4, 3))[*GRID[:, :3].T]
    found = by_parameter(actual, GRID[:, 0], GRID)
    assert found.finding[1:] == ("ignored", "ignored", "no clear effect")
    assert found.verdict().endswith(
        "never changes with parameter 3, whose effect may be mere noise."
    )


def test_a_sound_model_has_its_weakest_parameter_named(rng):
    actual = GRID @ [3, 2, 0.3, 0] + rng.normal(0, 0.01, len(GRID))
    found = by_parameter(actual, actual + rng.normal(0, 0.3, len(GRID)), GRID)
    assert (found.weakest, found.finding[3]) == (2, "no clear effect")
    assert "its weakest is parameter 2" in found.verdict()


def test_repeated_rows_add_pairs_but_no_evidence():
    once = by_parameter([1, 2, 3], [3, 2, 1], [1, 2, 4])
    often = by_parameter([1, 2, 3] * 50, [3, 2, 1] * 50, [1, 2, 4] * 50)
    assert (often.pairs[0], often.p_value[0]) == (7500, once.p_value[0])
    assert often.finding == ("too few pairs",)


def test_constant_and_derived_parameters_are_explained():
    table = {
        "sets": GRID[:, 0],
        "ways": GRID[:, 1],
        "size": GRID[:, :2] @ [4, 1],
        "cores": [1] * 180,
    }
    found = by_parameter(GRID[:, 0], GRID[:, 0], table)
    assert found.finding == (*["too few pairs"] * 3, "constant")
    assert found.weakest is None
    assert "judge sets, ways and size (the table is sparse, or one" in found.verdict()


def test_very_many_values_threads_and_row_order(rng):
    grid = np.indices((20_000, 2)).reshape(2, -1).T
    actual, order = 1 + grid @ [1e-3, 1], rng.permutation(len(grid))
    estimated = (grid @ [-1e-3, 1] + rng.normal(0, 0.1, len(grid))).round(2)
    found = by_parameter(actual, estimated, grid)
    assert (found.backwards, found.pairs[0], len(found.steps)) == ((0,), 20_000 * 19_999, 20_000)
    with fidcore.threads(1):
        shuffled = by_parameter(actual[order], estimated[order], grid[order])
    assert (shuffled.to_dicts(), shuffled.steps) == (found.to_dicts(), found.steps)
    assert order[shuffled.inversions.better_row].tolist() == found.inversions.better_row.tolist()


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_parameters_of_any_type_keep_their_values(make):
    table = {
        "policy": ["lru", "fifo", "lru", "fifo", None],
        "on": [True, True, False, False, True],
        "volts": [0.8] * 5,
    }
    found = by_parameter([1, 2, 3, 4, 5], [2, 1, 3, 4, 5], make(table), nan_policy="omit")
    steps = [(each["from_value"], each["to_value"], each["fm_tau"]) for each in found.steps]
    assert repr(steps) == "[('fifo', 'lru', 0.0), (False, True, 1.0)]"
    assert pickle.loads(pickle.dumps(found)).to_dict()["inversions"]["better_value"] == ["lru"]
    assert found.steps.to_polars().shape == found.steps.to_pandas().shape == (2, 11)
    with pytest.raises(ValueError, match=r"parameters column 'policy' has 1 missing.*row 4"):
        by_parameter([1, 2, 3, 4, 5], [2, 1, 3, 4, 5], make(table))


def test_ordered_categories_step_in_their_order():
    sizes = pd.Categorical([*"SLM"], [*"SML"], ordered=True)
    for column in (pd.Series(sizes), pl.Series([*"SLM"], dtype=pl.Enum([*"SML"]))):
        steps = by_parameter([1, 2, 3], [1, 2, 3], column).steps
        assert (steps.from_value, steps.to_value) == (("S", "M"), ("M", "L"))


def test_unsimulated_and_failed_designs_are_left_out(rng):
    actual, estimated = rng.random((2, len(GRID))) + 1
    kept = rng.random(len(GRID)) < 0.4
    expected = by_parameter(actual[kept], estimated[kept], GRID[kept])
    for found in (
        by_parameter(np.where(kept, actual, np.nan), estimated, GRID, nan_policy="omit"),
        by_parameter(np.where(kept, actual, 0), estimated, GRID, failed=0),
    ):
        assert found.steps == expected.steps
        rows = np.flatnonzero(kept)[expected.inversions.better_row]
        assert found.inversions.better_row.tolist() == rows.tolist()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "parameters has no columns"),
        ("ways", "parameters must be a table"),
        ({"ways": [1, 2]}, "parameters column 'ways' has 2 rows, but actual has 3"),
        ({"ways": [[1], [2], [3]]}, "parameters column 'ways' must be one column"),
        (np.zeros((3, 1001)), "more than the limit of 1,000"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        by_parameter([1, 2, 3], [1, 2, 3], parameters)


def test_constant_actual_values_are_named_as_the_cause():
    found = fidcore.by_parameter([5, 5, 5], [1, 2, 3], {"ways": [1, 2, 4]})
    assert "no neighbours differ in actual value" in found.verdict()
