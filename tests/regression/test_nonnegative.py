"""Coefficients that may not be negative."""

import itertools

import numpy as np
import pandas as pd
import power
import pytest
from scipy.optimize import lsq_linear, nnls

import fidcore
from fidcore.sklearn import RobustRegressor


def correlated(rng, rows, features):
    X = rng.normal(size=(rows, features)) + rng.normal(size=(rows, 3)) @ rng.normal(
        size=(3, features)
    )
    return X, 5 + X @ rng.normal(size=features) + rng.normal(size=rows)


def least_squares(X, y):
    return nnls(X - X.mean(axis=0), y - y.mean())


@pytest.mark.parametrize(("rows", "features"), [(5, 1), (12, 9), (200, 20), (400, 90)])
def test_least_squares_matches_scipy(rng, rows, features):
    for _ in range(20):
        X, y = correlated(rng, rows, features)
        model = fidcore.fit_ols(X, y, nonnegative=True)
        np.testing.assert_allclose(model.coef, least_squares(X, y)[0], rtol=1e-8, atol=1e-10)
        assert model.predict(X).mean() == pytest.approx(y.mean())


def test_real_counters_match_scipy(data):
    for name in power.TABLES:
        X, y, _ = power.measured(data, name)
        scales = X.std(axis=0)
        found = fidcore.fit_ols(X, y, nonnegative=True).coef * scales
        np.testing.assert_allclose(found, least_squares(X / scales, y)[0], rtol=1e-8, atol=1e-10)


def test_some_signs_and_weights_match_scipy(rng):
    for _ in range(30):
        (X, y), weights, held = correlated(rng, 60, 8), rng.random(60), rng.random(8) < 0.6
        model = fidcore.fit_ols(X, y, nonnegative=np.flatnonzero(held), sample_weight=weights)
        roots, lows = np.sqrt(weights), np.where([*held, False], 0, -np.inf)
        design = np.c_[X, np.ones(60)] * roots[:, None]
        expected = lsq_linear(design, y * roots, (lows, np.inf), method="bvls", tol=1e-14).x
        np.testing.assert_allclose([*model.coef, model.intercept], expected, atol=1e-9)


def test_dependent_features_reach_the_least_error(rng):
    for _ in range(50):
        X, y = correlated(rng, 40, 4)
        X = np.c_[X, -X[:, 0], X[:, 1] - X[:, 2], X[:, 3], np.ones(40)][:, rng.permutation(8)]
        model = fidcore.fit_ols(X, y, nonnegative=True)
        assert model.coef.min() >= 0
        # These are the conditions of a minimum. scipy would fit the rounding errors too.
        gains = X.T @ (y - model.predict(X))
        assert gains.max() < 1e-9
        assert np.abs(gains * model.coef).max() < 1e-9


@pytest.mark.parametrize(("rows", "features"), [(300, 6), (30, 12), (40, 100), (1500, 270)])
def test_a_robust_fit_keeps_the_signs_at_every_shape(rng, rows, features):
    X = rng.random((rows, features))
    y = 9 + X[:, :3] @ [3, -2, -2] + rng.normal(0, 0.02, rows)
    y[0] = 100
    model = fidcore.fit_robust(X, y, nonnegative=[0, *range(2, features)])
    assert np.delete(model.coef, 1).min() == model.coef[2] == 0
    assert model.coef[:2] == pytest.approx([3, -2], abs=1)
    assert not model.inliers[0]


def test_an_exact_fit_keeps_the_signs(rng):
    X = rng.random((50, 2))
    assert fidcore.fit_robust(X, X @ [2, -1], nonnegative=True).coef[1] == 0
    mirrored = fidcore.fit_robust(np.c_[X, -X[:, 1]], X @ [2, -1], nonnegative=True)
    assert mirrored.coef == pytest.approx([2, 0, 1], abs=1e-12)


def test_real_counters_get_no_negative_energy(data):
    for load in power.CHIPS.values():
        X, y, groups = load(data)
        assert fidcore.fit_robust(X, y, groups=groups, nonnegative=True).coef.min() >= 0


@pytest.mark.parametrize("count", [1, 2, 3, 5, 8])
def test_the_choice_of_counters_is_the_best_that_keeps_the_signs(rng, count):
    for _ in range(4):
        X, y = correlated(rng, 120, 9)
        chosen = fidcore.select_features(X, y, count, nonnegative=True)
        X, y = X[chosen.inliers], y[chosen.inliers]
        best = min(
            least_squares(X[:, each], y)[1] for each in itertools.combinations(range(9), count)
        )
        assert least_squares(X[:, chosen.indices], y)[1] == pytest.approx(best, rel=1e-9)
        assert chosen.r_squared == pytest.approx(1 - best**2 / len(y) / y.var())
        assert chosen.exact
        assert chosen.model.coef.min() >= 0


def test_features_are_picked_by_name_glob_or_counter(rng):
    table = pd.DataFrame(rng.random((80, 3)) + 1, columns=["ev_a", "ev_b", "V"])
    y = 20 - table.sum(axis=1)

    def zeros(nonnegative, **options):
        return (fidcore.fit_ols(table, y, nonnegative=nonnegative, **options).coef == 0).tolist()

    assert zeros("EV_*") == zeros(["ev_a", "ev b"]) == zeros([0, 1]) == [True, True, False]
    assert zeros(False) == zeros(None) == zeros([]) == [False] * 3
    terms = {"terms": ["ev_* * V^0.5", "V"]}
    assert zeros("ev_b", **terms) == zeros("ev_b * V^0.5", **terms) == [False, True, False]
    assert RobustRegressor(nonnegative="ev_*").fit(table, y).coef_[:2].tolist() == [0, 0]
    for wrong, message in (
        ("ev_c", "nonnegative: there is no feature 'ev_c'. Did you mean"),
        ("x*", r"no feature 'x\*'"),
        ([3], "no feature 3"),
        (1, "must be one bool"),
        ([0, 0, 1], "must be one bool"),
        ([True, False, True], "must be one bool"),
    ):
        with pytest.raises(ValueError, match=message):
            zeros(wrong)


def test_the_tests_of_a_fit_keep_the_signs_too(rng):
    x = rng.random(60)
    y, options = 5 - x + rng.normal(0, 0.01, 60), {"nonnegative": True, "method": "ols"}
    assert np.ptp(fidcore.cross_validate(x, y, **options).predicted) < 0.2
    intervals = fidcore.coefficient_intervals(x, y, resamples=20, **options)
    assert intervals.low[0] == intervals.high[0] == 0
    table = {"x": x, "flat": np.ones(60), "y": y}
    result = fidcore.evaluate_fit(table, target="y", features="*", nonnegative=["x", "flat"])
    assert result.model.coef.tolist() == [0]
    assert "constant_model" in [note.kind for note in result.notes]
    with pytest.raises(ValueError, match="nonnegative needs method='robust' or method='ols'"):
        fidcore.evaluate_fit(table, target="y", features="x", nonnegative=True, method="odm")
