"""Cross-validation holds out what it says, and scores it by the definitions."""

import numpy as np
import pandas as pd
import pytest

import fidcore
from fidcore import cross_validate
from fidcore.testing import reference


@pytest.fixture
def workloads(rng):
    groups = rng.choice(list("abcde"), 200)
    X = rng.uniform(1, 2, (200, 3))
    return X, X.sum(axis=1) + (groups == "d") + rng.normal(0, 0.1, 200), groups


@pytest.mark.parametrize("method", ["robust", "aodm", "odm", "ols"])
def test_each_group_is_predicted_by_a_model_that_did_not_see_it(workloads, method):
    X, y, groups = workloads
    result, predicted = cross_validate(X, y, method=method, groups=groups, folds=9), np.zeros(200)
    for group in "abcde":
        held = groups == group
        fit = getattr(fidcore, f"fit_{method}")
        options = {"groups": groups[~held]} if method == "robust" else {}
        predicted[held] = fit(X[~held], y[~held], **options).predict(X[held])
    errors = 100 * np.abs(predicted - y) / y
    np.testing.assert_allclose([result.predicted, result.errors], [predicted, errors])
    assert (result.method, result.folds, result.n, result.worst_group) == (method, 5, 200, "d")
    assert result.group_errors == pytest.approx({g: errors[groups == g].mean() for g in "abcde"})
    assert result.worst_group_error == result.group_errors["d"]
    assert (result.mean_error, result.max_error) == pytest.approx((errors.mean(), errors.max()))
    assert result.normalized_error == pytest.approx(100 * np.abs(predicted - y).mean() / y.mean())
    assert result.fm_tau == pytest.approx(reference.fm_tau(y, predicted))


def test_folds_of_whole_groups_are_balanced():
    # With no feature that varies, a row's prediction is the mean of the other fold.
    groups = np.repeat([0, 1, 2, 3], [6, 3, 2, 1])
    with pytest.warns(fidcore.UndefinedMetricWarning):
        cross_validate(np.arange(12), np.ones(12), method="ols", groups=groups, folds=2)
    result = cross_validate(np.ones(12), 1 + (groups > 0), method="ols", groups=groups, folds=2)
    assert result.predicted == pytest.approx([2] * 6 + [1] * 6)


@pytest.mark.parametrize("grouped", [False, True])
def test_the_order_of_rows_does_not_matter(workloads, rng, grouped):
    (X, y, groups), order = workloads, rng.permutation(200)
    plain, shuffled = (
        cross_validate(
            X[rows], y[rows], groups=groups[rows] if grouped else None, folds=3, splits=3
        )
        for rows in (np.arange(200), order)
    )
    np.testing.assert_allclose(
        shuffled.split_predictions, plain.split_predictions[:, order], rtol=1e-10
    )


@pytest.mark.parametrize("grouped", [False, True])
def test_more_splits_start_with_the_same_one_and_give_a_spread(workloads, grouped):
    X, y, groups = workloads
    options, shares = {"method": "ols", "groups": groups if grouped else None, "folds": 3}, []
    one = cross_validate(X, y, **options)
    four = cross_validate(X, y, splits=4, progress=shares.append, **options)
    assert (one.splits, np.isnan(one.spread), four.splits) == (1, True, 4)
    assert (shares, shares[-1]) == (sorted(shares), 1)
    np.testing.assert_array_equal([four.predicted, four.errors], [one.predicted, one.errors])
    misses = np.abs(four.split_predictions - y)
    errors = 100 * misses.mean(axis=1) / y.mean()
    assert len(set(errors)) == 4
    assert four.split_errors == pytest.approx(errors)
    assert (four.normalized_error, four.spread, four.mean_error, four.max_error) == pytest.approx(
        (errors.mean(), errors.std(ddof=1), 100 * (misses / y).mean(), 100 * (misses / y).max())
    )
    assert four == cross_validate(X, y, splits=4, **options)
    assert four != cross_validate(X, y, splits=4, seed=1, **options)


@pytest.mark.parametrize(("count", "folds", "splits"), [(4, 4, 1), (3, 2, 3), (4, 2, 3)])
def test_few_groups_allow_few_splits_and_stay_whole(count, folds, splits):
    # With no feature that varies, a row's prediction is the mean of the other folds.
    groups = np.repeat(np.arange(count), 5)
    result = cross_validate(
        np.ones(len(groups)), 2.0**groups, method="ols", groups=groups, folds=folds, splits=9
    )
    assert result.splits == len(np.unique(result.split_predictions.round(9), axis=0)) == splits
    assert not np.ptp(result.split_predictions.reshape(splits, count, 5), axis=2).any()


def test_random_folds_follow_the_seed(workloads):
    X, y, _ = workloads
    result = cross_validate(X, y, method="ols")
    assert (
        result == cross_validate(X, y, method="ols") != cross_validate(X, y, method="ols", seed=1)
    )
    assert (result.worst_group, result.group_errors) == (None, {})


def test_omitted_rows_are_neither_fitted_nor_scored(workloads):
    X, y, groups = workloads
    X[0, 1], y[1] = np.nan, np.nan
    shares = []
    result = cross_validate(X, y, groups=groups, nan_policy="omit", progress=shares.append)
    expected = cross_validate(X[2:], y[2:], groups=groups[2:])
    np.testing.assert_array_equal(result.predicted, np.r_[np.nan, np.nan, expected.predicted])
    assert (result.n, result.mean_error, shares[-1]) == (198, expected.mean_error, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "huber"}, "method must be"),
        ({"scored": [True]}, "scored has 1 rows"),
        ({"scored": [False] * 200}, "scored leaves 0"),
        ({"folds": 1}, "folds must be"),
        ({"splits": 0}, "splits must be"),
        ({"groups": ["a"] * 200}, "at least two groups"),
        ({"groups": [1, 2]}, "groups has 2 rows, but y has 200"),
        ({"groups": [None, *range(199)]}, "groups has 1 missing"),
        ({"groups": "workload"}, "groups"),
        ({"groups": pd.Series(range(200), range(199, -1, -1))}, "different order"),
        ({"method": "odm", "alpha": 1e-6}, "without fold 1 of 5, too few rows: alpha keeps"),
    ],
)
def test_bad_arguments_are_named(workloads, options, message):
    with pytest.raises(ValueError, match=message):
        cross_validate(pd.DataFrame(workloads[0]), workloads[1], **options)


def test_rows_that_are_not_scored_are_still_fitted_and_predicted(workloads):
    X, y, groups = workloads
    whole = cross_validate(X, y, method="ols", groups=groups)
    part = cross_validate(X, y, method="ols", groups=groups, scored=groups != "d")
    assert part.errors.tolist() == whole.errors.tolist()
    assert part.mean_error == whole.errors[groups != "d"].mean()
    assert part.group_errors == {group: whole.group_errors[group] for group in "abce"}
