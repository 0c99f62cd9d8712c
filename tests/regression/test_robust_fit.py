"""fit_robust gives the model that the data would have given without its faults."""

from statistics import geometric_mean

import numpy as np
import pandas as pd
import power
import pytest
from accuracy import clean_peers, errors, scaled
from sklearn.linear_model import RidgeCV

from fidcore import fit_ols, fit_robust

# With eight workloads, one split can decide a table's mean, so it takes several seeds.
SEEDS = range(6)


def flagged(model):
    return np.flatnonzero(~model.inliers).tolist()


def gaussian(rng, rows, features):
    """Half of the features are irrelevant, and the noise has variance 1."""
    X = rng.normal(size=(rows, features))
    coef = rng.uniform(0.5, 3, features) * (np.arange(features) < features / 2)
    return X, X @ coef + 5 + rng.normal(size=rows), coef


def excess(model, coef):
    """The mean squared error on fresh Gaussian rows, beyond the noise."""
    return np.sum((model.coef - coef) ** 2) + (model.intercept - 5) ** 2


def workloads(rng, features=6, active=1.0):
    """24 workloads of 40 rows at four clocks. Each stresses this share of the counters."""
    groups, clock = np.repeat(np.arange(24), 40), rng.choice([0.2, 1, 1.1, 1.2], 960)
    mixes = rng.lognormal(0, 1, (24, features)) * (rng.random((24, features)) < active)
    X = np.c_[mixes[groups] * rng.lognormal(0, 0.2, (960, features)), clock]
    y = 5 + X @ np.r_[np.ones(features), 10]
    return X, y + rng.normal(0, 0.2, 24)[groups] + rng.normal(0, 0.1, 960), groups


@pytest.fixture(scope="module")
def nine_tables(data):
    """Each with the error of the better of its peers."""
    tables = [power.measured(data, name) for name in power.TABLES]
    return [(table, min(map(np.mean, clean_peers(table, SEEDS)))) for table in tables]


@pytest.mark.parametrize("chip", power.CHIPS)
def test_faults_cost_under_five_percent_on_unseen_workloads(data, chip):
    counters, seeds = power.CHIPS[chip](data), [7, 8, 9]
    best = min(map(np.mean, clean_peers(counters, seeds)))
    for fault in power.MAIN_FAULTS + power.OTHER_FAULTS:
        allowed = 1.05 if fault in power.MAIN_FAULTS else 1.2
        assert errors(fit_robust, counters, fault, seeds).mean() < allowed * best, fault.__name__


@pytest.mark.parametrize("with_groups", [False, True])
@pytest.mark.parametrize(
    ("fault", "typical", "worst"),
    [
        (power.none, 0.85, 1.25),
        (power.readings_in_another_unit, 0.95, 1.5),
        (power.counter_in_another_unit, 0.95, 1.5),
        (power.hot_workload, 1.05, 2),
    ],
)
def test_nine_tables_are_predicted_as_well_as_by_clean_peers(
    nine_tables, with_groups, fault, typical, worst
):
    ratios = [
        errors(fit_robust, table, fault, SEEDS, with_groups).mean() / best
        for table, best in nine_tables
    ]
    assert geometric_mean(ratios) < typical
    assert max(ratios) < worst


def test_a_large_workload_beyond_a_gap_is_kept(data):
    X, y, groups = power.armpm(data)
    # Without these three workloads, a quarter of the rows lie beyond a gap in TLB refills.
    seen = ~np.isin(groups, [1, 2, 4])
    assert fit_robust(X[seen], y[seen]).inliers.mean() > 0.99


def test_frequent_bursts_in_every_workload_are_kept(data):
    table = pd.read_csv(data / "armpm-parsec/data.tsv", sep="\t")
    volts, y, groups = table["A15 Voltage(V)"], table["A15 Power(W)"], table["Benchmark"]
    names = "^CPU_CYCLES|CACHE_ACCESS$|EXCEPTION_RETURN|BRANCH_MISPRED"
    X = table.filter(regex=names).mul(volts**2, axis=0)
    X = X.assign(v=volts, v2f=volts**2 * table["CPU(4) Frequency(MHz)"])
    seen = ~groups.isin(["parsec.dedup", "parsec.facesim"])
    model = fit_robust(X[seen], y[seen], groups=groups[seen])
    assert power.percent_of_mean(model.predict(X[~seen]), y[~seen]) < 10


@pytest.mark.parametrize(("rows", "features"), [(30, 4), (300, 8), (20_000, 12), (400, 40)])
def test_clean_data_is_kept_and_predicted_better_than_by_ols(rng, rows, features):
    trials = []
    for _ in range(40 if rows < 1000 else 8):
        X, y, coef = gaussian(rng, rows, features)
        model = fit_robust(X, y)
        trials.append([1 - model.inliers.mean(), excess(model, coef), excess(fit_ols(X, y), coef)])
    share, ours, theirs = np.mean(trials, axis=0)
    assert share < 0.01
    assert ours < (0.9 if rows > 100 else 1) * theirs


def test_inclusion_tells_useful_features_from_the_rest(rng):
    X, y, _ = gaussian(rng, 1000, 8)
    inclusion = fit_robust(np.c_[X, np.full(1000, 0.1)], y).inclusion
    assert inclusion[:4].min() > 0.999
    assert np.median(inclusion[4:8]) < 0.1
    assert inclusion[8] == 0


@pytest.mark.parametrize("features", [1, 5])
@pytest.mark.parametrize("skew", [0.3, 1, 1.5])
def test_noise_that_grows_with_power_is_no_fault(rng, features, skew):
    X = rng.lognormal(0, skew, (3000, features))
    true = X.sum(axis=1) + 0.1
    model = fit_robust(X, true * rng.normal(1, 0.1, 3000))
    assert model.inliers[true > np.quantile(true, 0.9)].mean() > 0.97


@pytest.mark.parametrize("rows", [100, 2000, 200_000])
@pytest.mark.parametrize("slope", [0.3, 1, 5])
def test_a_fifth_of_the_rows_shifted_along_one_feature(rng, rows, slope):
    X, coef, bad = rng.normal(size=(rows, 4)), np.full(4, slope), rows // 5
    y = X @ coef + 5 + rng.normal(size=rows)
    X[:bad, 0] += 10
    good = fit_ols(X[bad:], y[bad:])
    assert 1 + excess(fit_robust(X, y), coef) < 1.1**2 * (1 + excess(good, coef))


@pytest.mark.parametrize("bad", [50, 200])
def test_a_cluster_that_is_far_out_in_every_feature(rng, bad):
    X, y, coef = gaussian(rng, 1000, 6)
    X[:bad], y[:bad] = rng.normal(8, 0.5, (bad, 6)), rng.normal(size=bad)
    model = fit_robust(X, y)
    assert flagged(model) == list(range(bad))
    assert excess(model, coef) < 0.05


@pytest.mark.parametrize("busy", [0.05, 0.25])
@pytest.mark.parametrize("idle", [0, 0.03])
def test_a_mostly_idle_machine_keeps_its_busy_rows(rng, busy, idle):
    is_busy = rng.random(2000) < busy
    load = np.where(is_busy, rng.uniform(0.6, 1, 2000), rng.uniform(0, idle, 2000))
    X = load[:, None] * rng.lognormal(0, 0.2, (2000, 3))
    y = (1 + X.sum(axis=1) ** 0.8) * rng.normal(1, 0.005, 2000)
    assert fit_robust(X, y).inliers[is_busy].mean() > 0.97


@pytest.mark.parametrize("noise", [0, 1e-9, 0.01])
def test_a_rare_counter_may_explain_most_of_the_target(rng, noise):
    X = np.c_[rng.normal(size=1000), rng.exponential(size=1000) * (rng.random(1000) < 0.05)]
    y = X @ [1e-3, 50] + noise * rng.normal(size=1000)
    y[:50] += 300
    model = fit_robust(X, y)
    assert flagged(model) == list(range(50))
    assert model.coef == pytest.approx([1e-3, 50], abs=0.01)


def test_near_copies_of_features_on_precise_data(rng):
    for _ in range(20):
        X = np.repeat(rng.normal(size=(200, 12)), 3, axis=1) * rng.normal(1, 1e-5, (200, 36))
        true = X @ rng.normal(size=36)
        model = fit_robust(X, true + rng.normal(0, 1e-7, 200))
        assert np.abs(model.predict(X) - true).max() < 1e-3


def test_outliers_among_half_as_many_features_as_rows(rng):
    X = rng.normal(size=(200, 100))
    y = X @ rng.normal(size=100) + rng.normal(0, 0.3, 200)
    y[:20] += rng.uniform(3, 10, 20) * y.std()
    assert flagged(fit_robust(X, y)) == list(range(20))


def test_a_rare_setting_is_no_glitch(rng):
    ways = rng.choice([1, 2, 4, 32], 400, p=[0.3, 0.3, 0.3, 0.1])
    X = np.c_[ways, rng.normal(size=400)]
    assert fit_robust(X, np.log2(ways) / 4 + X[:, 1] + rng.normal(0, 0.1, 400)).inliers.all()


@pytest.mark.parametrize("size", [1e3, 2.0**64, 1e300])
@pytest.mark.parametrize("column", [0, -1])
def test_faults_of_any_size(rng, size, column):
    X, y, coef = gaussian(rng, 500, 4)
    table = np.c_[X, y]
    table[:40, column] = size * rng.uniform(1, 2, 40)
    model = fit_robust(table[:, :-1], table[:, -1])
    assert flagged(model) == list(range(40))
    assert excess(model, coef) < 0.05


@pytest.mark.parametrize(("name", "rows"), [("hbk", range(1, 11)), ("starsCYG", [11, 20, 30, 34])])
def test_the_classic_outliers(data, name, rows):
    table = pd.read_csv(data / f"classics/{name}.csv")
    model = fit_robust(table.iloc[:, :-1], table.iloc[:, -1])
    assert [row + 1 for row in flagged(model)] == list(rows)


@pytest.mark.parametrize("unit", [1, 1e9])
@pytest.mark.parametrize("outliers", [[], [4]])
def test_a_perfect_line_in_any_unit(unit, outliers):
    x = np.arange(9.0)
    y = 3 + 2 * x
    y[outliers] = 500
    model = fit_robust(x * unit, y)
    assert (model.intercept, model.coef[0] * unit) == pytest.approx((3, 2), rel=1e-12)
    assert flagged(model) == outliers


def test_dependent_columns_get_small_coefficients():
    a, b = np.array([1, 2, 3, 5, 8]), np.array([2, 1, 4, 3, 3])
    model = fit_robust(np.c_[a, b, a + b], 1 + a)
    assert [model.intercept, *model.coef] == pytest.approx([1, 1, 0, 0], abs=1e-12)
    assert flagged(model) == []


@pytest.mark.parametrize("rows", [[0, 1], [3, 11], [18, 19]])
def test_a_rare_counter(rows):
    x, rare = np.arange(20.0), np.isin(np.arange(20), rows)
    model = fit_robust(np.c_[x, rare], 1 + 2 * x + 4 * rare)
    assert [model.intercept, *model.coef] == pytest.approx([1, 2, 4], abs=1e-12)
    assert flagged(model) == []


def test_units_and_the_order_of_columns_do_not_matter(rng):
    X, y, _ = gaussian(rng, 400, 6)
    X, y = power.with_fault(power.glitches, rng, *power.with_fault(power.spikes, rng, X, y))
    order, units = rng.permutation(6), 10.0 ** rng.integers(-6, 12, 6)
    model, moved = fit_robust(X, y), fit_robust((X[:, order] + 7) * units, 1e-3 * y + 2)
    assert flagged(moved) == flagged(model)
    np.testing.assert_allclose(1e3 * moved.coef * units, model.coef[order], atol=1e-9)


@pytest.mark.parametrize("with_groups", [False, True])
def test_the_order_of_rows_and_the_names_of_groups_do_not_matter(rng, with_groups):
    X, y, groups = workloads(rng, active=0.6)
    X, y = power.with_fault(power.glitches, rng, *power.with_fault(power.spikes, rng, X, y))
    order, names = rng.permutation(len(y)), rng.permutation(24).astype(str)[groups]
    model = fit_robust(X, y, groups=groups if with_groups else None)
    moved = fit_robust(X[order], y[order], groups=names[order] if with_groups else None)
    assert moved.inliers.tolist() == model.inliers[order].tolist()
    np.testing.assert_allclose(moved.coef, model.coef, atol=1e-9)


def test_a_workload_that_reads_high_has_little_say(rng):
    X, y, groups = workloads(rng)
    clean = fit_robust(X, y, groups=groups)
    hot = fit_robust(X, y * np.where(groups == 3, 1.1, 1), groups=groups)
    assert np.abs(hot.predict(X) - clean.predict(X)).mean() < 0.05


def test_a_counter_that_only_tells_workloads_apart_is_seldom_sure(rng):
    sure = 0
    for _ in range(10):
        X, y, groups = workloads(rng)
        labels = rng.normal(size=(24, 3))[groups]
        sure += np.sum(fit_robust(np.c_[X, labels], y, groups=groups).inclusion[-3:] > 0.99)
    assert sure < 30 / 10


def test_glitches_are_found_where_most_rows_are_odd_in_something(rng):
    X, y, groups = workloads(rng, features=10, active=0.3)
    bad = rng.random(len(y)) < 0.08
    X[bad, -1] *= 1000
    model = fit_robust(X, y, groups=groups)
    assert not model.inliers[bad].any()
    assert model.coef[-1] == pytest.approx(10, rel=0.05)


def test_glitches_are_found_where_a_long_tail_fills_the_gap_below_them(rng):
    X = rng.lognormal(0, 0.7, (200_000, 20)) * rng.lognormal(0, 0.5, (200_000, 1))
    coef = rng.random(20)
    faulty = power.with_fault(power.glitches, rng, X, X @ coef * rng.normal(1, 0.05, 200_000))
    assert fit_robust(*faulty).coef == pytest.approx(coef, abs=0.1)


def test_rows_that_lost_every_counter_are_set_aside(rng):
    X, y, _ = workloads(rng)
    X[::20] = 0
    assert flagged(fit_robust(X, y)) == list(range(0, len(y), 20))


@pytest.mark.parametrize(("groups", "message"), [([1, 2], "groups"), ([1, None, 2], "row 1")])
def test_bad_groups(groups, message):
    with pytest.raises(ValueError, match=message):
        fit_robust([1, 2, 4], [2, 4, 9], groups=groups)


def test_too_many_features_to_judge_still_lose_their_outliers(rng):
    X, y, coef = gaussian(rng, 1500, 300)
    y[:50] += 200
    model = fit_robust(X, y)
    assert flagged(model) == list(range(50))
    assert excess(model, coef) < 0.3


@pytest.mark.parametrize(("features", "is_exact"), [(10, True), (30, False)])
def test_subsets_are_sampled_where_many_features_are_in_doubt(rng, features, is_exact):
    X = rng.normal(size=(500, 1)) + rng.normal(0, 0.05, (500, features))
    assert fit_robust(X, X.sum(axis=1) + rng.normal(size=500)).exact == is_exact


def test_sampling_errors_match_the_distance_from_the_exact_mean(rng):
    scores = []
    for features in (20, 23, 26):
        X = rng.normal(size=(150, features)) + rng.normal(size=(150, 1))
        y = X @ rng.normal(0, 0.15, features) + rng.normal(size=150)
        exact = fit_robust(X, y, subsets="all")
        for seed in range(4):
            sampled = fit_robust(X, y, subsets=4000, seed=seed)
            assert exact.exact
            assert not sampled.exact
            np.testing.assert_allclose(sampled.inclusion, exact.inclusion, atol=0.05)
            scores.extend((sampled.coef - exact.coef) / sampled.standard_error)
    assert 0.85 < np.sqrt(np.mean(np.square(scores))) < 1.3


@pytest.mark.parametrize("copies", [0, 6])
def test_automatic_sampling_adds_little_to_the_error(rng, copies):
    added, claimed, whole = np.zeros(3)
    for _ in range(6):
        X, coef = rng.normal(size=(300, 32)), np.r_[rng.normal(size=20), np.zeros(12)]
        X[:, 20 : 20 + copies] = X[:, :copies] + rng.normal(0, 0.01, (300, copies))
        y = X @ coef + rng.normal(size=300)
        exact, sampled = fit_robust(X, y, subsets="all"), fit_robust(X, y)
        added += np.sum((sampled.coef - exact.coef) ** 2)
        claimed += np.sum(sampled.standard_error**2)
        whole += np.sum((exact.coef - coef) ** 2)
    assert added < 0.02 * whole
    assert 0.3 < added / claimed < 3


def test_more_features_than_rows(rng):
    X = rng.normal(size=(80, 400))
    y = X[:, :4] @ [3, -2, 2, 1] + rng.normal(0, 0.3, 80)
    y[:5] += 60
    model = fit_robust(X, y)
    assert flagged(model) == [0, 1, 2, 3, 4]
    assert np.linalg.norm(model.coef - np.r_[3, -2, 2, 1, np.zeros(396)]) < 0.3


@pytest.mark.parametrize("name", ["data", "wide"])
def test_unseen_chips_are_predicted_better_than_by_ridge(data, name):
    counters = power.archpower(data, name, "config")
    ours, ridge = (
        errors(fit, counters, power.none, [7]) for fit in (fit_robust, scaled(RidgeCV()))
    )
    assert ours < ridge
