"""`sample_weight` on every fit."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

import fidcore
from fidcore.sklearn import ODMRegressor, RobustRegressor
from fidcore.testing import reference

PUBLISHED = [fidcore.fit_ols, fidcore.fit_odm, fidcore.fit_aodm]
FITS = [*PUBLISHED, fidcore.fit_robust]


def problem(rng, rows=300):
    X = rng.normal(size=(rows, 3))
    return X, 5 + X @ [2, -1, 0.5] + rng.normal(0, 0.1, rows)


@given(st.integers(0, 2**32), st.sampled_from([60, 300, 700]))
def test_whole_weights_are_repeats_in_the_published_fits(seed, rows):
    rng = np.random.default_rng(seed)
    (X, y), counts = problem(rng, rows), rng.integers(0, 5, rows)
    X_all, y_all = X.repeat(counts, axis=0), y.repeat(counts)
    kept = reference.odm_rows(X_all, y_all, 0.6)
    expected = [
        reference.least_squares(X_all, y_all),
        reference.least_squares(X_all[kept], y_all[kept]),
        reference.average_on(X_all, y_all, kept),
    ]
    for fit, (coef, intercept, *_) in zip(PUBLISHED, expected, strict=True):
        model = fit(X, y, sample_weight=counts)
        np.testing.assert_allclose([*model.coef, model.intercept], [*coef, intercept], rtol=1e-9)
    assert model.inliers.repeat(counts).tolist() == kept.tolist()


def test_many_rows_with_weights_of_every_size(rng):
    X, y = problem(rng, 100_000)
    weights = np.sort(np.exp(rng.normal(0, 6, len(y))))
    roots = np.sqrt(weights)
    expected = np.linalg.lstsq(np.c_[X, np.ones(len(y))] * roots[:, None], y * roots)[0]
    model = fidcore.fit_ols(X, y, sample_weight=weights)
    np.testing.assert_allclose([*model.coef, model.intercept], expected, rtol=1e-9)


@pytest.mark.parametrize("fit", FITS)
def test_scale_order_and_weightless_rows_do_not_matter(rng, fit):
    (X, y), weights = problem(rng), rng.random(300)
    model = fit(X, y, sample_weight=weights)
    assert fit(X, y, sample_weight=np.full(300, 7)) == fit(X, y) != model
    for scale in (1e-170, 1e170):
        other = fit(X[::-1], y[::-1], sample_weight=scale * weights[::-1])
        np.testing.assert_allclose(other.coef, model.coef, rtol=1e-9)
    padded = fit(np.r_[X, [[1e300] * 3]], [*y, -1e300], sample_weight=[*weights, 0])
    assert padded.coef.tolist() == model.coef.tolist()
    assert (padded.inliers[-1], padded.omitted) == (False, 0)


@pytest.mark.parametrize("share", [0.2, 0.5, 0.8])
def test_a_robust_fit_follows_the_heavy_rows(rng, share):
    x, heavy = rng.normal(size=1000), rng.random(1000) < share
    y = np.where(heavy, 2 * x, 3 * x + 1) + rng.normal(0, 0.05, 1000)
    model = fidcore.fit_robust(x, y, sample_weight=np.where(heavy, 1, 1e-4))
    np.testing.assert_allclose([*model.coef, model.intercept], [2, 0], atol=0.02)


def test_a_few_heavy_faults_are_still_set_aside(rng):
    (X, y), faults = problem(rng), np.arange(300) < 6
    model = fidcore.fit_robust(X, y + 3 * faults, sample_weight=np.where(faults, 1e6, 1))
    assert model.inliers.tolist() == (~faults).tolist()
    np.testing.assert_allclose(model.coef, [2, -1, 0.5], atol=0.03)


def test_copies_do_not_vouch_for_each_other_among_many_features(rng):
    X = rng.normal(size=(40, 60))
    y = X[:, :3].sum(axis=1) + rng.normal(0, 0.3, 40)
    model, thrice = fidcore.fit_robust(X, y), fidcore.fit_robust(X.repeat(3, axis=0), y.repeat(3))
    np.testing.assert_allclose(thrice.coef, model.coef)
    assert thrice.inliers.tolist() == model.inliers.repeat(3).tolist()


@pytest.mark.parametrize("fit", FITS)
def test_bad_weights(rng, fit):
    X, y = problem(rng, 50)
    for last, message in ((-1, "non-negative, and row 49"), (np.inf, "row 49"), (None, "missing")):
        with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
            fit(X, y, sample_weight=[1] * 49 + [last])
    assert fit(X, y, sample_weight=[1] * 49 + [None], nan_policy="omit").omitted == 1
    with pytest.raises(ValueError, match="sample_weight has 2 rows"):
        fit(X, y, sample_weight=[1, 2])
    with pytest.raises(ValueError, match="sample_weight must be positive on at least two"):
        fit(X, y, sample_weight=np.zeros(50))
    with pytest.raises(ValueError, match="different order"):
        fit(X, pd.Series(y), sample_weight=pd.Series(np.ones(50))[::-1])


def test_cross_validation_weighs_its_fits_and_its_means(rng):
    (X, y), weights, groups = problem(rng), rng.random(300), np.arange(300) % 2
    result = fidcore.cross_validate(X, y, method="ols", groups=groups, sample_weight=weights)
    odd = fidcore.fit_ols(X[1::2], y[1::2], sample_weight=weights[1::2])
    np.testing.assert_allclose(result.predicted[::2], odd.predict(X[::2]))
    assert result.mean_error == pytest.approx(np.average(result.errors, weights=weights))


def test_the_regressors_take_weights(rng):
    (X, y), weights = problem(rng), rng.integers(0, 9, 300)
    expected = fidcore.fit_robust(X, y, sample_weight=weights)
    assert RobustRegressor().fit(X, y, sample_weight=weights).model_ == expected
    wrapped = ODMRegressor(LinearRegression()).fit(X, y, sample_weight=weights)
    expected = fidcore.fit_odm(X, y, sample_weight=weights)
    assert wrapped.inliers_.tolist() == expected.inliers.tolist()
    np.testing.assert_allclose(wrapped.estimator_.coef_, expected.coef)
