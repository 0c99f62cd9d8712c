"""What a model knows of its own limits."""

import warnings

import numpy as np
import power
import pytest
import trust

import fidcore
from fidcore import ExtrapolationWarning
from fidcore.sklearn import RobustRegressor


def workloads(rng, count, rows=40, relative=False):
    """Each workload has an offset of its own, which no model can predict."""
    groups, X = np.arange(count).repeat(rows), rng.random((count * rows, 3))
    noise = rng.normal(size=count)[groups] + rng.normal(size=len(X))
    level = 5 + X @ [90, 20, 0]
    return X, level + noise * (level / 30 if relative else 1), groups


@pytest.mark.parametrize("fit", [fidcore.fit_ols, fidcore.fit_odm, fidcore.fit_robust])
@pytest.mark.parametrize(("rows", "features"), [(1, 1), (7, 3), (129, 8), (9000, 19)])
def test_in_range_follows_its_rule(rng, fit, rows, features):
    X = rng.random((100, features))
    y = X.sum(axis=1) + rng.random(100) / 10
    model, new = fit(X, y), rng.normal(0.5, 0.35, (rows, features))
    low, high = X[model.inliers].min(axis=0), X[model.inliers].max(axis=0)
    assert model.ranges.tolist() == np.c_[low, high].tolist()
    beyond = np.maximum(low - new, new - high)
    is_slight = beyond * np.abs(model.coef) <= np.ptp(y[model.inliers]) / 10
    expected = ((beyond <= (high - low) / 2) & is_slight).all(axis=1)
    expected &= new @ model.coef + model.intercept >= 0
    for form in (new, np.asfortranarray(new), dict(enumerate(new.T.copy()))):
        assert model.in_range(form).tolist() == expected.tolist()


def test_a_glitch_widens_neither_the_range_nor_the_interval(rng):
    X, y, groups = workloads(rng, 12)
    clean = fidcore.fit_robust(X, y, groups=groups)
    X[::30, 0] *= 1000
    y[7::30] *= 1000
    model = fidcore.fit_robust(X, y, groups=groups)
    assert model.in_range([[5, 0.5, 0.5], [0.5, 0.5, 0.5]]).tolist() == [False, True]
    widths = [np.diff(each.predict_interval([[0.5] * 3]), axis=0).item() for each in (model, clean)]
    assert widths[0] == pytest.approx(widths[1], rel=0.3)


def test_a_negative_prediction_is_marked_only_if_no_reading_was():
    X, inside = [[0, 0], [1, 1], [2, 1], [1, 2], [3, 3]], [[0, 3], [3, 0]]
    y = np.array(X) @ [2, -2] + 2.5
    assert fidcore.fit_ols(X, y).in_range(inside).tolist() == [False, True]
    assert fidcore.fit_ols(X, y - 1).in_range(inside).all()
    assert fidcore.fit_ols(np.arange(9) / 7, np.arange(9) / 3).in_range([0]).all()


def test_one_warning_names_the_count_and_the_features():
    X = {"a": [0, 1, 2, 3], "b": [5, 1, 7, 2]}
    model = fidcore.fit_ols(X, [1, 2, 4, 4])
    with warnings.catch_warnings(action="error"):
        model.predict(X)
        model.predict({"a": [99], "b": [None]}, nan_policy="omit")
        model.in_range({"a": [99], "b": [1]})
    with pytest.warns(ExtrapolationWarning, match="2 of 3 rows .* of 'b';") as caught:
        found = model.predict({"a": [1, 3, 1], "b": [1, 900, 800]})
    assert [each.filename for each in caught] == [__file__]
    assert found[1] == pytest.approx(model.intercept + model.coef @ [3, 900])
    assert model.in_range({"a": [1, None], "b": [1, 1]}, nan_policy="omit").tolist() == [
        True,
        False,
    ]


@pytest.mark.parametrize("relative", [False, True])
def test_intervals_cover_new_workloads_at_every_level(rng, relative):
    covered, levels = [], (0.5, 0.9, 0.99)
    for _ in range(30):
        X, y, groups = workloads(rng, 12, relative=relative)
        model = fidcore.fit_robust(X, y, groups=groups)
        new, actual, _ = workloads(rng, 100, 4, relative)
        ends = [model.predict_interval(new, level) for level in levels]
        covered.append([np.mean((low <= actual) & (actual <= high)) for low, high in ends])
        assert model.calibration.is_relative == relative
    assert (np.abs(np.mean(covered, axis=0) - levels) < [0.07, 0.04, 0.01]).all()


def test_intervals_hold_the_prediction_and_widen_out_of_range(rng):
    X, y, groups = workloads(rng, 8)
    model = fidcore.fit_robust(X, y, groups=groups)
    new = np.array([[0.5, 0.5, 0.5], [3, 0.5, 0.5], [-2, 0, 0], [0, 0, 0], [np.nan, 0, 0]])
    low, high = model.predict_interval(new, 1 - 1e-12, nan_policy="omit")
    assert low[3] == 0
    assert np.isnan([low[4], high[4]]).all()
    (low, high), predicted = model.predict_interval(new[:3]), model.predict(new[:3])
    assert ((low < predicted) & (predicted < high)).all()
    assert (high - low)[1] - (high - low)[0] == pytest.approx(2 * 2 * 90, rel=0.05)
    order = rng.permutation(len(y))
    other = fidcore.fit_robust(X[order] * 1000, y[order] / 7, groups=groups[order])
    np.testing.assert_allclose(
        other.predict_interval(1000 * new[:3]), [low / 7, high / 7], rtol=1e-6
    )
    regressor = RobustRegressor().fit(X, y, groups=groups)
    assert regressor.predict_interval(new[:3])[0].tolist() == low.tolist()
    assert regressor.in_range(new[:3]).tolist() == [True, False, False]


def test_a_model_without_intervals_says_how_to_get_them(rng):
    X, y, groups = workloads(rng, 8)
    with pytest.raises(ValueError, match=r"no intervals.*evaluate_fit"):
        fidcore.fit_ols(X, y).predict_interval(X)
    table = {"a": X[:, 0], "b": X[:, 1], "y": y, "app": groups}
    options = {"target": "y", "features": ["a", "b"], "method": "ols", "resamples": 0}
    for group in ("app", None):
        model = fidcore.evaluate_fit(table, group=group, **options).model
        low, high = model.predict_interval(table)
        assert 0.88 < np.mean((low <= y) & (y <= high)) < 0.99
    for level in (0, 1, 90, -0.1, np.nan, "0.9", None):
        with pytest.raises(ValueError, match="confidence must be between 0 and 1"):
            model.predict_interval(table, level)


def test_the_limits_hold_on_nine_real_tables(data):
    found = [
        trust.try_out(trust.with_groups, power.measured(data, name), [0, 1])
        for name in power.TABLES
    ]
    coverages = [each.is_covered.mean() for each in found]
    assert 0.86 <= np.mean(coverages) <= 0.96
    assert min(coverages) >= 0.75
    assert np.concatenate([each.is_marked for each in found]).mean() <= 0.14
