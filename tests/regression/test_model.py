"""What all fits share: their inputs, their errors, and the model that they return."""

import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fidcore
from fidcore.testing.strategies import columns

FITS = [fidcore.fit_ols, fidcore.fit_odm, fidcore.fit_aodm, fidcore.fit_robust]
each_fit = pytest.mark.parametrize("fit", FITS)


@each_fit
def test_every_kind_of_input_gives_the_same_bits(fit, problem):
    X, y = problem
    expected, before = fit(X, y), X.copy()
    for features in (
        np.asfortranarray(X),
        X[::-1].copy()[::-1],
        X.astype(">f8"),
        X.astype(np.int32),
        X.astype(np.float32),
        X.tolist(),
        pd.DataFrame(X),
        pl.DataFrame(X),
        pl.DataFrame(X).to_arrow(),
        dict(zip("abc", X.T, strict=True)),
    ):
        found = fit(features, y.tolist())
        assert dataclasses.replace(found, feature_names=None) == expected
        assert found.predict(features).tolist() == expected.predict(X).tolist()
    assert (before == X).all()


@each_fit
def test_the_order_of_rows_does_not_matter(fit, problem, rng):
    (X, y), order = problem, rng.permutation(300)
    model, shuffled = fit(X, y), fit(X[order], y[order])
    assert shuffled.inliers.tolist() == model.inliers[order].tolist()
    np.testing.assert_allclose(shuffled.coef, model.coef, atol=1e-12)


@each_fit
def test_omitted_rows_keep_their_place(fit, problem):
    X, y = problem
    holed = {"a": pl.Series([None, *X[1:, 0].astype(int).tolist()]), "b": X[:, 1], "c": X[:, 2]}
    gappy = np.r_[y[0], np.nan, y[2:]]
    with pytest.raises(ValueError, match=r"X column 'a' has 1 missing.*row 0"):
        fit(holed, gappy)
    model, expected = fit(holed, gappy, nan_policy="omit"), fit(X[2:], y[2:])
    assert model.coef.tolist() == expected.coef.tolist()
    assert (model.omitted, model.inliers.tolist()) == (2, [False, False, *expected.inliers])
    with pytest.raises(ValueError, match="column 'a' has 1 missing"):
        model.predict(holed)
    np.testing.assert_array_equal(
        model.predict(holed, nan_policy="omit"), np.r_[np.nan, model.predict(X[1:])]
    )


@each_fit
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e300, 1e300), (1e-300, 1e-300), (1e-150, 1e150)])
def test_extreme_magnitudes(fit, problem, x_unit, y_unit):
    X, y = problem
    found = fit(X * x_unit, y * y_unit).predict(X * x_unit) / y_unit
    np.testing.assert_allclose(found, fit(X, y).predict(X), rtol=1e-9)


@each_fit
def test_a_constant_target_or_no_varying_feature(fit, problem):
    X, y = problem
    flat = fit(X, np.full(300, 0.1))
    assert (flat.coef.tolist(), flat.inliers.all()) == ([0, 0, 0], True)
    assert flat.intercept == pytest.approx(0.1, rel=1e-15)
    level = fit(np.full(300, 0.1), y)
    assert (level.coef[0], level.inclusion[0]) == (0, 0)
    assert level.intercept == pytest.approx(y.mean(), rel=0.1)


@each_fit
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1, 2], [3, np.inf], [4, 4]], [1, 2, 3], "X column 1 is infinite at row 1"),
        ([1, 2, 3], [1, 2, -np.inf], "y is infinite at row 2"),
        ([1, 2, 3], [1, 2], "y has 2 rows, but X has 3"),
        ([1], [1], "too few rows|at least two usable rows"),
        (np.empty((0, 2)), [], "too few rows|at least two usable rows"),
        (np.empty((3, 0)), [1, 2, 3], "X has no columns"),
        ([1, 2, 3], np.ones((3, 2)), "y must be one column"),
        ({"a": ["x", "y"]}, [1, 2], "X column 'a' must hold real numbers"),
        (np.zeros((2, 5001)), [1, 2], "limit of 5,000"),
        (np.arange(9) * 1e-200, np.arange(9) * 1e200, "for X is beyond a float's range"),
        (pd.DataFrame({"a": [1, 2]}), pd.Series([1, 2], [1, 0]), "different order"),
    ],
)
def test_bad_data_is_named(fit, X, y, message):
    with pytest.raises(ValueError, match=message):
        fit(X, y)


@pytest.mark.parametrize(
    ("option", "values"),
    [
        ("alpha", [0, -1, np.nan, np.inf, 10**400, "1", None, True]),
        ("subsets", ["some", 0, 1.5, None, True, 10**13]),
        ("seed", [-1, 2**64, 0.5]),
        ("nan_policy", ["drop"]),
        ("progress", [True]),
    ],
)
def test_bad_options_are_named(problem, option, values):
    for value in values:
        with pytest.raises(ValueError, match=f"^{option} must"):
            fidcore.fit_aodm(*problem, **{option: value})


def test_limits_on_subsets_are_refused_at_once():
    for fit in (fidcore.fit_aodm, fidcore.fit_robust):
        with pytest.raises(ValueError, match="at most 44 features, and X has 45"):
            fit(np.zeros((99, 45)), np.zeros(99), subsets="all")
    with pytest.raises(ValueError, match="AODM's limit of 1,000"):
        fidcore.fit_aodm(np.zeros((2, 1001)), np.zeros(2))


@each_fit
@given(
    st.integers(1, 12).flatmap(
        lambda n: st.lists(columns(n, values="finite"), min_size=2, max_size=6)
    )
)
def test_any_finite_table_gives_a_finite_model_or_says_why_not(fit, table):
    try:
        model = fit(np.column_stack(table[1:]), table[0])
    except ValueError as error:
        assert any(cause in str(error) for cause in ("too few", "two usable", "float's range"))  # noqa: PT017
    else:
        assert np.isfinite([model.intercept, *model.coef]).all()
        assert ((model.inclusion >= 0) & (model.inclusion <= 1)).all()
        assert model.inliers.any()


def test_a_long_fit_reports_progress_and_stops_if_that_raises(rng):
    X, y, shares = rng.normal(size=(200, 40)), rng.normal(size=200), []

    def watch(share):
        shares.append(share)
        if len(shares) == 3:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        fidcore.fit_aodm(X, y, subsets="all", progress=watch)
    assert 0 <= shares[0] <= shares[1] <= shares[2] < 1
    assert shares[2] > 0


def test_columns_are_matched_by_name(model, problem):
    X, _ = problem
    frame, expected = pd.DataFrame(X, columns=["a", "b", "µ"]), model.predict(X)
    np.testing.assert_allclose(expected, X @ model.coef + model.intercept)
    assert model.predict(frame.assign(note="text").iloc[:, ::-1]).tolist() == expected.tolist()
    with pytest.raises(ValueError, match="no column 'b'"):
        model.predict(frame.drop(columns="b"))
    with pytest.raises(ValueError, match="has 3 features, but X has 1; a single row"):
        model.predict(X[0])
    with pytest.raises(ValueError, match="X column 2 is infinite at row 0"):
        model.predict([[0, 0, np.inf]])
    assert model.predict(X[:0]).shape == (0,)


def test_results_are_frozen_readable_and_picklable(model, problem):
    sweep, validation = fidcore.alpha_sweep(*problem, [1e-9, 1]), fidcore.cross_validate(*problem)
    for result, array in ((model, "coef"), (sweep, "odm"), (validation, "predicted")):
        copy = pickle.loads(pickle.dumps(result))
        assert copy == result
        assert json.loads(json.dumps(copy.to_dict())).keys() >= {array}
        assert len(repr(copy)) < 400
        with pytest.raises(ValueError, match="read-only"):
            getattr(copy, array)[0] = 1
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(copy, array, None)
