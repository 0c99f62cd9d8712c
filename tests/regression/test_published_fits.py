"""OLS, ODM and AODM against the equations and certified values."""

import numpy as np
import pandas as pd
import power
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fidcore
from fidcore.testing import reference

KINDS = ["normal", "normal", "whole", "rare", "constant", "copy", "sum"]


@st.composite
def problems(draw):
    """Values come from a seed: chosen one by one, most would leave the rank in doubt."""
    n, rng = draw(st.integers(2, 40)), np.random.default_rng(draw(st.integers(0, 2**32)))
    columns = []
    for kind in draw(st.lists(st.sampled_from(KINDS), min_size=1, max_size=6)):
        if kind in ("copy", "sum") and columns:
            picks = rng.integers(len(columns), size=1 if kind == "copy" else 3)
            columns.append(sum(columns[pick] for pick in picks))
        else:
            plain = {"whole": rng.integers(0, 4, n), "rare": rng.random(n) < 0.2, "constant": 0.1}
            columns.append(np.zeros(n) + plain.get(kind, rng.normal(2, 1, n)))
    X = np.column_stack(columns)
    y = X @ rng.normal(size=len(columns)) + 3
    y += draw(st.sampled_from([0, 1e-3, 1, 1])) * rng.standard_t(3, n)
    scales = st.integers(-6, 12).map(lambda exponent: 10.0**exponent)
    return X * [draw(scales) for _ in columns], y * draw(scales)


def assert_same_model(model, X, y, coef, intercept):
    # A term's size, not its coefficient's, is what scaling leaves alone.
    sizes, tolerance = np.abs(X).max(axis=0), 1e-8 * np.abs(y).max()
    np.testing.assert_allclose(model.coef * sizes, coef * sizes, rtol=1e-8, atol=tolerance)
    assert model.intercept == pytest.approx(intercept, rel=1e-8, abs=tolerance)


def check_published_methods(X, y, alpha):
    coef, intercept, rank = reference.least_squares(X, y)
    kept = reference.odm_rows(X, y, alpha)
    if len(y) <= rank:
        with pytest.raises(ValueError, match=r"too few rows.*fit_robust"):
            fidcore.fit_ols(X, y)
    else:
        assert_same_model(fidcore.fit_ols(X, y), X, y, coef, intercept)
    if (
        len(y) <= rank
        or not kept.any()
        or kept.sum() <= reference.least_squares(X[kept], y[kept])[2]
    ):
        for fit in (fidcore.fit_odm, fidcore.fit_aodm):
            with pytest.raises(ValueError, match=r"too few rows.*fit_robust"):
                fit(X, y, alpha=alpha)
        return
    odm, aodm = fidcore.fit_odm(X, y, alpha=alpha), fidcore.fit_aodm(X, y, alpha=alpha)
    assert odm.inliers.tolist() == aodm.inliers.tolist() == kept.tolist()
    assert_same_model(odm, X, y, *reference.least_squares(X[kept], y[kept])[:2])
    assert odm.inclusion.tolist() == (np.ptp(X[kept], axis=0) > 0).tolist()
    coef, intercept, _, inclusion = reference.average_on(X, y, kept)
    assert_same_model(aodm, X, y, coef, intercept)
    np.testing.assert_allclose(aodm.inclusion, inclusion, atol=1e-7)


@given(problems(), st.sampled_from([0.3, 0.6, 1, 2.5]))
def test_the_methods_follow_the_equations(problem, alpha):
    check_published_methods(*problem, alpha)


@pytest.mark.parametrize(("rows", "features"), [(255, 9), (257, 8), (1031, 10), (70_001, 3)])
def test_sizes_that_cross_tiles_and_tasks(rng, rows, features):
    X = rng.normal(size=(rows, features)) + np.arange(rows)[:, None] / rows
    X[:, 2] = X[:, 0] - X[:, 1]
    check_published_methods(X, X @ rng.normal(size=features) + rng.normal(size=rows), 0.6)


def test_many_features_merge_across_tasks(rng):
    X, y = rng.normal(size=(5000, 270)), rng.normal(size=5000)
    expected = np.linalg.lstsq(np.c_[X, np.ones(5000)], y)[0]
    assert_same_model(fidcore.fit_ols(X, y), X, y, expected[:-1], expected[-1])


@pytest.mark.parametrize("features", [32, 33, 34, 35, 70])
def test_dependent_features_among_many(rng, features):
    X, y = rng.normal(size=(300, features)), rng.normal(size=300)
    X[:, 1], X[:, 3], X[:, 6], X[:256, 8:12] = 7, X[:, 2], X[:, 0] - X[:, 5], 0
    assert_same_model(fidcore.fit_ols(X, y), X, y, *reference.least_squares(X, y)[:2])


def test_enumeration_adds_up_across_tasks(rng):
    # Among uncorrelated features each coefficient is the same in every subset that has it.
    X = np.linalg.qr(np.c_[np.ones(60), rng.normal(size=(60, 18))])[0][:, 1:]
    y = rng.normal(size=60)
    slopes = X.T @ y
    members = np.arange(2**18)[:, None] >> np.arange(18) & 1
    weights = members.sum(axis=1) / np.sqrt(60 * y.var() - members @ slopes**2)
    inclusion = weights @ members / weights.sum()
    model = fidcore.fit_aodm(X, y, alpha=100)
    np.testing.assert_allclose(model.inclusion, inclusion, rtol=1e-11)
    np.testing.assert_allclose(model.coef, inclusion * slopes, rtol=1e-10)


def test_stackloss(data):
    table = pd.read_csv(data / "classics/stackloss.csv")
    X, y = table.iloc[:, 1:], table["STACKLOSS"]
    odm, aodm = fidcore.fit_odm(X, y), fidcore.fit_aodm(X, y)
    assert np.flatnonzero(odm.inliers).tolist() == [4, 7, 9, 12, 13, 15, 16, 17, 18, 19]
    expected = [-37.209841155, 0.685714589, 0.953290663, -0.088232292]
    assert [odm.intercept, *odm.coef] == pytest.approx(expected, abs=1e-9)
    expected = [-35.077099035, 0.579766219, 0.794558395, -0.005932253]
    assert [aodm.intercept, *aodm.coef] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "name", ["Norris", "Pontius", "Longley", "Filip", *(f"Wampler{n}" for n in range(1, 6))]
)
def test_certified_values(data, name):
    table = pd.read_csv(data / f"nist/{name}.csv").to_numpy(float)
    certified = (
        pd.read_csv(data / f"nist/{name}.certified.csv", index_col=0)["estimate"]
        .filter(regex="^B")
        .to_numpy()
    )
    X = table[:, 1:] if table.shape[1] > 2 else table[:, 1:] ** np.arange(1, len(certified))
    model = fidcore.fit_ols(X, table[:, 0])
    digits = 5 if name in ("Filip", "Wampler5") else 7
    np.testing.assert_allclose([model.intercept, *model.coef], certified, rtol=10.0**-digits)


def test_aodm_on_collinear_counters(data):
    table = pd.read_csv(data / "powmon-a15/data.csv")
    # The averages are the means of the cores' columns, as rounded in the file.
    cores = table.filter(regex="^(Core [4-7]|Average A15) (CycleCount|Event 0x1b)").to_numpy()
    counters, y = power.armpm(data)[:2]
    for X, target in ((cores, table["Power A15"].to_numpy()), (counters[:, 3:12], y)):
        model = fidcore.fit_aodm(X, target)
        coef, intercept, *_ = reference.fit_aodm(X, target)
        assert np.abs(model.predict(X) - (X @ coef + intercept)).max() < 1e-7 * target.std()


@pytest.mark.parametrize("noise", [1, 1e-4])
def test_sampling_errors_match_the_distance_from_the_exact_mean(rng, noise):
    scores = []
    for features in (20, 22, 24, 26):
        X = rng.normal(size=(300, features)) + rng.normal(size=(300, 1))
        y = X[:, ::2] @ rng.uniform(1, 2, features // 2) + noise * rng.normal(size=300)
        exact = fidcore.fit_aodm(X, y)
        assert exact.exact
        assert exact.standard_error is None
        for seed in range(5):
            sampled = fidcore.fit_aodm(X, y, subsets=20_000, seed=seed)
            assert not sampled.exact
            np.testing.assert_allclose(sampled.inclusion, exact.inclusion, atol=0.04)
            scores.extend((sampled.coef - exact.coef) / sampled.standard_error)
    assert 0.85 < np.sqrt(np.mean(np.square(scores))) < 1.15
    assert np.abs(scores).max() < 4.5


def test_past_thirty_features_subsets_are_sampled_by_seed(rng):
    X, y = rng.normal(size=(200, 31)), rng.normal(size=200)
    model = fidcore.fit_aodm(X, y)
    assert not model.exact
    assert model == fidcore.fit_aodm(X, y) != fidcore.fit_aodm(X, y, seed=1)


def test_rows_on_the_cut_are_kept():
    # Every residual is 1, and so is sigma.
    assert fidcore.fit_odm([0.1, 0.1, 0.7, 0.7], [1, -1, 1, -1], alpha=1).inliers.all()


def test_inlier_error_looks_only_at_the_inliers():
    assert fidcore.inlier_error([3, 4, np.nan], [0, 0, np.inf], [True, True, False]) == 2.5
    assert fidcore.inlier_error([3e200, 4e200], [0, 0], [1, 1]) == pytest.approx(2.5e200)
    assert fidcore.inlier_error([3, None], [0, 0], [1, 1], nan_policy="omit") == 3
    for inliers, message in (
        ([True, True], "y has 1 missing"),
        ([False, False], "at least one"),
        ([0, 2], "True or False"),
        ([True], "inliers has 1 rows"),
    ):
        with pytest.raises(ValueError, match=message):
            fidcore.inlier_error([3, None], [0, 0], inliers)


@pytest.mark.parametrize("held_out", [False, True])
def test_alpha_sweep_scores_all_methods_under_one_mask(rng, held_out):
    X = rng.normal(size=(120, 3)) * [1, 1e6, 1e-3]
    y = 1e4 * (X[:, 0] + rng.standard_t(2, 120))
    train = X[:80], y[:80]
    test = (3 * X[80:], 3 * y[80:]) if held_out else train
    sweep = fidcore.alpha_sweep(*train, [0.4, 1, 1e-9], test=test if held_out else None)
    coef, intercept, _ = reference.least_squares(*train)
    sigma = reference.residuals(*train, coef).std()
    for at, alpha in enumerate([0.4, 1]):
        mask = np.abs(test[1] - test[0] @ coef - intercept) <= alpha * sigma
        kept = reference.odm_rows(*train, alpha)
        odm = reference.least_squares(train[0][kept], train[1][kept])
        models = (coef, intercept), odm, reference.average_on(*train, kept)
        expected = [reference.inlier_error(test[1], test[0] @ m[0] + m[1], mask) for m in models]
        assert [sweep.ols[at], sweep.odm[at], sweep.aodm[at]] == pytest.approx(expected)
        assert sweep.kept[at] == mask.sum()
    assert np.isnan([sweep.ols[2], sweep.odm[2], sweep.aodm[2]]).all()


def test_alpha_sweep_names_the_argument_at_fault():
    X, y = {"a": [1, 2, 3, 4]}, [1, 2, 4, 3]
    for alphas, test, message in (
        ([1, 0], None, "each of alphas"),
        (0.6, None, "alphas must be a list"),
        ([1], X, "test must be a pair"),
        ([1], ({"b": [1]}, [1]), "test X: there is no column 'a'"),
        ([1], ([1, 2], [1, np.nan]), "test y has 1 missing"),
        ([1], ([1, 2], [1]), "test y has 1 rows, but test X has 2"),
    ):
        with pytest.raises(ValueError, match=message):
            fidcore.alpha_sweep(X, y, alphas, test=test)
