"""Intervals on coefficients, and errors by group."""

import numpy as np
import pytest

import fidcore
from fidcore import coefficient_intervals, group_summary


def workloads(rng, count=30, rows=20):
    """Rows of one workload share most of their features and of their error."""
    groups = np.arange(count).repeat(rows)
    X = rng.normal(size=(count, 2))[groups] + rng.normal(0, 0.3, (count * rows, 2))
    errors = rng.normal(0, 0.3, count)[groups] + rng.normal(0, 0.1, count * rows)
    return X, 5 + X @ [2, -1] + errors, groups


def test_the_spread_is_that_of_drawing_whole_groups(rng):
    X, y, groups = workloads(rng)
    found = coefficient_intervals(X, y, groups=groups, method="ols", resamples=3000)
    rows, ones = np.arange(600).reshape(30, 20), np.c_[X, np.ones(600)]
    draws = (rows[rng.integers(30, size=30)].ravel() for _ in range(3000))
    spread = np.std([np.linalg.lstsq(ones[each], y[each])[0] for each in draws], axis=0)
    reach = 2.04523 * spread * np.sqrt(30 / 29)
    np.testing.assert_allclose(found.high - found.coef, reach[:2], rtol=0.06)
    np.testing.assert_allclose(found.intercept - found.intercept_low, reach[2], rtol=0.06)
    assert found.coef.tolist() == fidcore.fit_ols(X, y).coef.tolist()


def test_groups_cover_the_truth_where_rows_do_not(rng):
    def covers(X, y, groups):
        found = coefficient_intervals(X, y, groups=groups, resamples=40)
        return found.low[0] < 2 < found.high[0]

    problems = [workloads(rng) for _ in range(60)]
    assert np.mean([covers(*each) for each in problems]) > 0.88
    assert np.mean([covers(X, y, None) for X, y, _ in problems]) < 0.6


@pytest.mark.parametrize("method", ["robust", "aodm", "odm", "ols"])
@pytest.mark.parametrize("grouped", [True, False])
def test_row_order_and_threads_have_no_say(rng, method, grouped):
    X, y, groups = workloads(rng)

    def intervals(rows):
        labels = groups[rows] if grouped else None
        return coefficient_intervals(X[rows], y[rows], groups=labels, method=method, resamples=30)

    found = intervals(np.arange(600))
    np.testing.assert_allclose(intervals(rng.permutation(600)).low, found.low, rtol=1e-8)
    with fidcore.threads(1):
        assert intervals(np.arange(600)) == found


def test_bad_arguments(rng):
    X, y, groups = workloads(rng)
    for options, message in [
        ({"groups": groups * 0}, "resampling needs at least two groups"),
        ({"groups": groups[1:]}, "groups has 599 rows"),
        ({"resamples": 1}, "resamples must be"),
        ({"confidence": 95}, "confidence must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            coefficient_intervals(X, y, **options)
    with pytest.raises(ValueError, match=r"only \d+ of 200 resamples"):
        coefficient_intervals(X[:4], y[:4], method="ols")


def test_a_discarded_workload_comes_first(rng):
    X, y, groups = workloads(rng)
    y[groups == 7] += 20
    y[0] = np.nan
    model = fidcore.fit_robust(X, y, nan_policy="omit")
    predicted = model.predict(X)
    summary = group_summary(y, predicted, model.inliers, groups, nan_policy="omit")
    assert (summary.groups[0], summary.set_aside.tolist()) == (7, [1] + [0] * 29)
    assert np.isnan(summary.mean_error[0])
    at, errors = summary.groups.index(0), np.abs(predicted - y)[1:20]
    assert summary.rows[at] == 19
    assert summary.mean_error[at] == pytest.approx(100 * np.mean(errors / np.abs(y[1:20])))
    assert summary.error_of_all_rows[at] == pytest.approx(
        100 * errors.sum() / np.abs(y[1:20]).sum()
    )
    with pytest.raises(ValueError, match="y has 1 missing"):
        group_summary(y, predicted, model.inliers, groups)
