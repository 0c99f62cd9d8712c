"""The cost of a search, against every order that it could take."""

import itertools
import pickle

import numpy as np
import oracles
import patterns
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close
from test_score import ACTUAL, AREA, MODEL_2

from fidcore import DesignSpace, compare_table, pareto_rank
from fidcore.testing.strategies import columns, design_spaces

SMALL = DesignSpace({"time": [1.0, 2, 3, 4], "area": [4, 3, 9, 1]})
SEARCH = SMALL.search({"time": [1, 3, 2, 4]})


def curves(search):
    budgets = np.arange(1, search.designs + 1)
    return np.array([search.adrs(budgets), search.recall(budgets)])


def noisy(rng, n, objectives=2, pattern="continuous"):
    points = patterns.SPACES[pattern](rng, n, objectives) + 1.0
    return points, points[:, 0] * rng.lognormal(0, 0.2, n)


def test_the_worked_example():
    space = DesignSpace({"x": ACTUAL, "y": AREA})
    search = space.search({"x": MODEL_2})
    adrs, recall = curves(search)
    assert adrs == pytest.approx(
        [0.31490666, 0.13603581, 0.04736797, 0.00793651, 0.00793651, 0], abs=1e-8
    )
    assert_close(recall, np.array([3, 6, 9, 12, 12, 16]) / 16)
    assert (search.to_adrs(0.01), search.to_recall(0.9), search.to_recall(0.75)) == (4, 6, 4)


@given(design_spaces(st.integers(1, 7), values="moderate"), st.data())
def test_curves_and_budgets_match_the_reference(drawn, data):
    points, maximize = drawn
    n, sign = len(points), np.where(maximize, -1, 1)
    flags = st.lists(st.sampled_from([False, False, True]), min_size=n, max_size=n).map(np.array)
    failed = data.draw(flags.filter(lambda each: not each.all()))
    believed, estimates = points.copy(), {}
    for at in data.draw(st.sets(st.integers(0, points.shape[1] - 1), max_size=2)):
        values = data.draw(columns(n, values="moderate"))
        believed[:, at] = estimates[at] = np.where(data.draw(flags), np.nan, values)
    search = DesignSpace(points, maximize=maximize, failed=failed, nan_policy="omit").search(
        estimates
    )

    expected = oracles.search(points * sign, oracles.search_layers(believed * sign), failed)
    assert_close(curves(search), expected)
    best_first = oracles.search_layers(np.where(failed[:, None], np.nan, points * sign))
    assert_close(curves(search.perfect), oracles.search(points * sign, best_first, failed))
    target = data.draw(st.sampled_from([0.01, 0.25, 0.5, 0.9, 1]))
    assert search.to_adrs(target) == 1 + np.argmax(expected[0] <= target + 1e-12)
    assert search.to_recall(target) == 1 + np.argmax(expected[1] >= target - 1e-12)


@pytest.mark.parametrize("estimated", [[1, 2, 3, 4, 5], [1, 1, 2, 2, np.nan]])
def test_no_model_is_the_mean_over_shuffles(estimated):
    points = np.array([[2.0, 9], [3, 5], [4, 6], [6, 2], [7, 3]])
    shuffles = (np.column_stack([each, points[:, 1]]) for each in itertools.permutations(estimated))
    expected = np.mean(
        [oracles.search(points, oracles.search_layers(each)) for each in shuffles], 0
    )
    space = DesignSpace(points, nan_policy="omit")
    found = [curves(space.search({0: estimated}, seed=seed).no_model) for seed in range(40)]
    assert np.mean(found, axis=0) == pytest.approx(expected, rel=0.03, abs=0.004)
    assert found[0][1] == pytest.approx(expected[1], abs=0.06)


def test_with_nothing_known_no_model_is_exactly_random():
    points = np.array([[2.0, 9], [3, 5], [4, 6], [3, 5], [7, 3]])
    found = curves(DesignSpace(points).search(points).no_model)
    assert_close(found, oracles.search(points, np.zeros(5)))


@pytest.mark.parametrize(("pattern", "objectives"), [("all front", 2), ("half front", 3)])
def test_drawn_orders_are_near_the_mean_and_agree_with_the_budgets(pattern, objectives, rng):
    points, _ = noisy(rng, 2400, objectives, pattern)
    space = DesignSpace(points)
    search, front = space.search(np.ones_like(points)), points[space.front]
    draws = [oracles.adrs(front, rng.choice(points, 20, False)) for _ in range(150)]
    assert search.adrs(20) == pytest.approx(np.mean(draws), rel=0.1)
    assert search.recall(600) == pytest.approx(0.25)
    adrs = search.adrs(np.arange(1, 300))
    assert (np.diff(adrs) <= 0).all()
    assert search.to_adrs(adrs[100]) == 101


@pytest.mark.parametrize("scales", [(1, 1), (-1, 1), (1, -3), (-1, -1)])
def test_a_large_front_in_two_objectives_with_either_sign(scales, rng):
    points = (patterns.all_front(rng, 600, 2) - [0.4, 0]) * scales
    turns, minimised = rng.permutation(600), points * np.sign(scales)
    space = DesignSpace(points, maximize=np.less(scales, 0))
    search = space.search(np.outer(turns, np.sign(scales)))
    expected = [oracles.adrs(minimised, minimised[turns < budget]) for budget in (1, 7, 300)]
    assert_close(search.adrs([1, 7, 300]), expected)


@pytest.mark.parametrize("pattern", ["continuous", "heavy ties", "all front"])
def test_nothing_depends_on_the_order_of_rows(pattern, rng):
    (points, estimated), order = noisy(rng, 3000, pattern=pattern), rng.permutation(3000)
    failed, budgets = rng.random(3000) < 0.1, [1, 2, 10, 100, 1000, 3000]

    def figures(rows, seed=0):
        space = DesignSpace(points[rows], failed=failed[rows])
        search = space.search({0: estimated[rows].round()}, seed=seed)
        levels = search, search.perfect, search.no_model
        return [[*each.adrs(budgets), *each.recall(budgets), each.to_adrs()] for each in levels]

    assert figures(order) == figures(...)
    assert figures(..., seed=1)[2] != figures(...)[2]


def test_the_first_layer_is_the_selection(rng):
    points, estimated = noisy(rng, 5000)
    space = DesignSpace(points)
    search, picks = space.search({0: estimated}), space.selection({0: estimated})
    assert_close(
        [search.adrs(picks.n_picked), search.recall(picks.n_picked)], [picks.adrs, picks.recall]
    )


def test_a_table_has_the_figures_of_the_searches(rng):
    points, estimated = noisy(rng, 800)
    table = {"time": -points[:, 0], "area": points[:, 1], "model": -estimated}
    names = {"actual": "time", "estimated": "model", "others": "area", "maximize": "time"}
    (row,) = compare_table(table, **names, to_adrs=0.02, to_recall=0.5, seed=3).to_dicts()
    space = DesignSpace({name: table[name] for name in ("time", "area")}, maximize="time")
    search = space.search({"time": table["model"]}, seed=3)
    for prefix, each in (
        ("", search),
        ("no_model_", search.no_model),
        ("perfect_", search.perfect),
    ):
        assert (row[f"{prefix}to_adrs"], row[f"{prefix}to_recall"]) == (
            each.to_adrs(0.02),
            each.to_recall(0.5),
        )
    assert row["no_model_metric"] == abs(space.score(table["area"], "time").wfm_tau)
    profile = space.profile(table["model"], "time")
    assert row["near_front_tau"] == profile.fm_tau[np.searchsorted(profile.count, 50)]


def test_nasbench(data):
    table = pl.read_csv(data / "nasbench-201/data.csv")
    points = table.select("val_accs", "edgegpu_latency")
    space = DesignSpace(points, maximize="val_accs")
    blind = table["val_accs"].to_numpy() - 1000 * (pareto_rank(points, maximize="val_accs") < 5)
    models = {name: table[name] for name in ("jacov", "params", "synflow")} | {"blind": blind}
    searches = {name: space.search({"val_accs": values}) for name, values in models.items()}
    searches["perfect"] = searches["params"].perfect
    assert {name: (each.to_adrs(), each.to_recall()) for name, each in searches.items()} == {
        "jacov": (16, 2577),
        "params": (19, 80),
        "synflow": (26, 229),
        "blind": (34, 7310),
        "perfect": (11, 10),
    }
    no_model = searches["jacov"].no_model
    assert (no_model.to_adrs(), no_model.to_recall()) == pytest.approx((40, 5000), rel=0.2)


def test_a_search_is_a_frozen_value():
    estimated = np.array([1.0, 3, 2, 4])
    search = SMALL.search({"time": estimated})
    estimated[:] = 0
    assert pickle.loads(pickle.dumps(search.no_model)) == SEARCH.no_model != SEARCH
    assert search.to_dicts()[-1] == {"budget": 4, "adrs": 0, "recall": 1}
    assert search.recall([[1], [4]]).shape == search.adrs(np.array([[1.0], [4]])).shape == (2, 1)
    assert search.adrs([]).shape == (0,)
    assert "takes 3 simulations" in repr(search)
    with pytest.raises(AttributeError):
        search.designs = 3


@pytest.mark.parametrize(
    "budget", [0, -1, 5, 1.5, np.nan, True, "2", None, [1, 9], 10**30, [[1], [1, 2]]]
)
def test_a_bad_budget_is_named(budget):
    for curve in (SEARCH.adrs, SEARCH.recall):
        with pytest.raises(ValueError, match="budget"):
            curve(budget)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SEARCH.to_recall(90), "recall must be a share above 0 and up to 1"),
        (lambda: SEARCH.to_recall(0), "recall must be"),
        (lambda: SEARCH.to_adrs(-0.1), "adrs must be an ADRS of 0 or more"),
        (lambda: SEARCH.to_adrs(np.nan), "adrs must be"),
        (lambda: SMALL.search({"tim": [1, 2, 3, 4]}), "there is no objective 'tim'"),
        (lambda: SMALL.search({"time": [1, 2, None, 4]}), "has 1 missing"),
        (lambda: SMALL.search({"time": [1, 2, 3]}), "has 3 rows"),
        (lambda: DesignSpace([1, 2], failed=[True, True]).search([1, 2]), "no working design"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
