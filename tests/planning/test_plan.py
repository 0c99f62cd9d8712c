"""`plan`, and the whole-space figures that its sample gives."""

import pickle

import numpy as np
import oracles
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import allow_undefined

import fidcore
from fidcore.testing import reference

METRICS = "fm_tau", "wfm_tau", "fm_rho", "wfm_rho"
briefly = settings(max_examples=settings().max_examples // 8)


def space(n, noise=0.5, seed=0):
    """Actual values, estimates, and an objective that trades off against them."""
    rng = np.random.default_rng(seed)
    size, luck, error = rng.normal(size=(3, n))
    return np.exp(luck / 2 - size / 2), np.exp(luck / 2 - size / 2 + noise * error), np.exp(size)


def results(plan, actual):
    return np.where(plan.selected, actual, np.nan)


@allow_undefined
@briefly
@given(st.integers(21, 400), st.integers(20, 150), st.sampled_from([1, 3, 1000]), st.data())
def test_unweighted_metrics_match_the_reference(n, budget, levels, data):
    seed, rounds, failing = (data.draw(st.integers(0, most)) for most in (2**32, 2, 1))
    actual, estimated, area = (np.round(each * levels) for each in space(n, seed=seed))
    failed = np.random.default_rng(seed).random(n) < 0.2 * failing
    plan = fidcore.plan(estimated, area, budget=budget, seed=seed)
    for _ in range(rounds):
        plan = plan.extend(results(plan, actual), budget=(budget := budget + 30))
    assert plan.selected.sum() == min(budget, n)

    found = plan.score(results(plan, actual), failed=failed & plan.selected, s=0)
    codes = [[*code.split("-")[2:], "0"] for code in plan.to_dict()["fidcore_plan"]]
    strata = np.array([int(code[0]) for code in codes])
    is_drawn = np.array([len(code) > 2 and code[2] != "0" for code in codes])
    is_drawn |= np.bincount(strata, ~plan.selected)[strata] == 0
    tau, rho = oracles.planned_metrics(
        np.where(failed, np.nan, actual), estimated, strata, is_drawn
    )
    expected = {"fm_tau": tau, "wfm_tau": tau, "fm_rho": rho, "wfm_rho": rho}
    assert {name: getattr(found, name) for name in METRICS} == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("ties", ["adjusted", "published"])
@pytest.mark.parametrize("budget", [40, 10**6])
def test_a_space_that_is_simulated_in_full_is_scored_exactly(ties, budget):
    actual, estimated, area = (np.round(each * 9) for each in space(150))
    options = {"maximize": [True, False]}
    found = fidcore.plan(estimated, area, budget=budget, **options).score(actual, ties=ties, k=2)
    points = np.column_stack([actual, area])
    expected = oracles.score(points, estimated, [True, False], k=2, ties=ties)
    for metric in METRICS:
        assert (getattr(found, metric), *found.interval(metric)) == pytest.approx(
            [expected[metric]] * 3
        )
    assert (
        found.front.tolist()
        == np.flatnonzero(reference.pareto_front(points, [True, False])).tolist()
    )


def holds(actual, estimated, other, runs, **options):
    whole, found = fidcore.score(actual, estimated, other, **options), []
    for seed in range(runs):
        plan = fidcore.plan(estimated, other, budget=200, seed=seed, **options)
        result = plan.score(results(plan, actual))
        bounds = [(result.interval(each), getattr(whole, each)) for each in METRICS[:2]]
        found.append([*(low <= true <= high for (low, high), true in bounds), result.wfm_tau])
    *coverage, mean = np.mean(found, axis=0)
    return min(coverage), abs(mean - whole.wfm_tau)


def test_a_poor_model_on_a_real_space_gets_honest_intervals(data):
    """With the weights of the front that is found, WFM_τ would be 0.12 too high here."""
    table = pl.read_csv(data / "nasbench-macro/data.csv")
    columns = (table[name].to_numpy() for name in ("mean_acc", "params", "flops"))
    coverage, bias = holds(*columns, 20, maximize=[True, False])
    assert coverage >= 0.9
    assert bias < 0.06


def test_a_thinned_space_gets_honest_intervals_and_its_best_designs():
    actual, estimated, area = space(60_000, noise=0.05)
    coverage, bias = holds(actual, estimated, area, 10)
    assert coverage >= 0.9
    assert bias < 0.01
    assert (
        fidcore.plan(estimated, area, budget=200)
        .selected[fidcore.pareto_front([*zip(estimated, area, strict=True)])]
        .all()
    )
    assert fidcore.plan(estimated, budget=200).selected[np.argsort(estimated)[:55]].all()


@pytest.mark.parametrize("n", [700, 30_000])
def test_nothing_depends_on_the_order_of_the_rows(n, rng):
    actual, estimated, area = space(n)
    order, found = rng.permutation(n), []
    for rows in (np.arange(n), order):
        plan = fidcore.plan(np.round(estimated[rows], 1), area[rows], budget=60)
        plan = plan.extend(results(plan, actual[rows]), budget=90)
        result = plan.score(results(plan, actual[rows]))
        found.append((sorted(rows[plan.selected]), result.wfm_tau, result.interval()))
    assert found[0] == found[1]


def test_the_seed_decides_the_draw_even_among_equal_designs():
    plans = [fidcore.plan(np.zeros(500), budget=50, seed=seed) for seed in (0, 0, 1)]
    assert plans[0] == plans[1] != plans[2]
    assert 150 < np.flatnonzero(plans[0].selected).mean() < 350


def test_models_share_a_plan():
    actual, estimated, _ = space(1000)
    plan = fidcore.plan({"good": estimated, "reversed": -estimated}, budget=100)
    assert plan.selected[np.argsort(estimated)[[*range(12), *range(-12, 0)]]].all()
    good, backwards = plan.score(results(plan, actual))
    assert (good.estimate, good.wfm_tau) == ("good", pytest.approx(-backwards.wfm_tau))


def test_designs_beyond_the_plan_do_not_bias_it():
    actual, estimated, _ = space(2000)
    plan = fidcore.plan(estimated, budget=100)
    flattering = abs(np.log(estimated / actual)) < 0.05
    more = plan.score(np.where(plan.selected | flattering, actual, np.nan))
    assert more.fm_tau == pytest.approx(plan.score(results(plan, actual)).fm_tau)


def test_blank_designs(rng):
    actual, estimated, area = space(2000)
    plan = fidcore.plan(estimated, area, budget=200)
    whole, rows = plan.score(results(plan, actual)), rng.permutation(np.flatnonzero(plan.selected))
    values = results(plan, actual)
    values[rows[:10]] = np.nan
    few = plan.score(values)
    assert (few.simulated, few.blank, few.notes[0].kind) == (190, 10, "blank_designs")
    assert few.interval() == pytest.approx(whole.interval(), abs=0.03)
    values[rows[:100]] = np.nan
    with pytest.warns(fidcore.UndefinedMetricWarning, match="are blank"):
        assert np.isnan(plan.score(values).interval()).all()
    assert plan.score(values).fm_tau == pytest.approx(whole.fm_tau, abs=0.1)
    crashed = plan.score(values, failed="blank")
    assert (crashed.failed, crashed.blank, crashed.why_no_interval()) == (100, 0, None)
    with pytest.raises(ValueError, match="no results yet"):
        plan.score(np.full(2000, np.nan))


def test_a_second_round_narrows_the_interval_and_finds_better_designs():
    actual, estimated, area = space(3000, noise=1.5)
    first = fidcore.plan(estimated, area, budget=100)
    before = first.score(results(first, actual))
    wanted = np.ptp(before.interval()) / 2
    second = first.extend(results(first, actual), budget=before.budget_for(wanted))
    assert (second.pending == second.selected & ~first.selected).all()
    assert second.score(results(first, actual)).interval() == before.interval()
    after = second.score(results(second, actual))
    assert np.ptp(after.interval()) == pytest.approx(wanted, rel=0.3)
    front = fidcore.pareto_front(np.column_stack([actual, area]))
    assert front[after.front].sum() > front[before.front].sum()
    assert second.extend(budget=int(second.selected.sum())).to_dict() == second.to_dict()


def test_a_much_larger_budget_keeps_the_earlier_designs():
    actual, estimated, _ = space(20_000)
    first = fidcore.plan(estimated, budget=20)
    second = first.extend(results(first, actual), budget=600)
    assert (second.selected.sum(), second.selected[first.selected].all()) == (600, True)
    low, high = second.score(results(second, actual)).interval()
    assert low < fidcore.score(actual, estimated).wfm_tau < high < low + 0.15


def test_missing_values():
    actual, estimated, area = space(500)
    estimated[:50], area[50:100] = np.nan, np.nan
    with pytest.raises(ValueError, match="estimated has 50 missing"):
        fidcore.plan(estimated, area, budget=100)
    plan = fidcore.plan(estimated, area, budget=449, nan_policy="omit")
    assert not plan.selected[50:100].any()
    whole = fidcore.score(actual, estimated, area, nan_policy="omit")
    assert plan.score(results(plan, actual)).wfm_tau == pytest.approx(whole.wfm_tau, abs=0.01)


@pytest.mark.parametrize(
    ("budget", "message"),
    [(19, "at least 20"), (0, "1 or more"), (0.2, "whole number"), (True, "whole number")],
)
def test_a_bad_budget(budget, message):
    with pytest.raises(ValueError, match=f"budget must be .*{message}"):
        fidcore.plan(np.arange(100), budget=budget)


def test_results_must_match_the_plan():
    actual, estimated, _ = map(pd.Series, space(100))
    plan = fidcore.plan(estimated, budget=30)
    with pytest.raises(ValueError, match="different order"):
        plan.score(actual[::-1])
    with pytest.raises(ValueError, match="actual has 30 rows, but estimated has 100"):
        plan.score(actual[plan.selected])
    with pytest.raises(ValueError, match="30 designs that are already planned"):
        plan.extend(budget=20)


def test_results_are_frozen_and_survive_pickling():
    actual, estimated, _ = space(100)
    plan = fidcore.plan(estimated, budget=30)
    result = plan.score(results(plan, actual))
    estimated[:] = 0
    assert pickle.loads(pickle.dumps(plan)).score(results(plan, actual)) == result
    assert pickle.loads(pickle.dumps(result)).to_dict()["intervals"]["fm_tau"] == [
        *result.interval("fm_tau")
    ]
    assert plan.to_polars()["simulate"].sum() == 30
    with pytest.raises(ValueError, match="read-only"):
        plan.selected[0] = True
