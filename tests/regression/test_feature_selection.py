"""Choosing counters."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fidcore
from fidcore import select_features
from fidcore.testing import reference


def squares(X, y, subset):
    return (reference.residuals(X, y, reference.least_squares(X, y, subset)[0]) ** 2).sum()


def least_squares_of_all(X, y, count):
    """Over every subset, for well-conditioned columns."""
    X, y = X - X.mean(axis=0), y - y.mean()
    subsets = np.array(list(itertools.combinations(range(X.shape[1]), count)))
    sides, gram = (X.T @ y)[subsets], (X.T @ X)[subsets[:, :, None], subsets[:, None]]
    gains = (np.linalg.solve(gram, sides[..., None])[..., 0] * sides).sum(axis=1)
    return tuple(subsets[gains.argmax()])


def awkward(rng, rows, features):
    """Correlated columns, and among them copies, sums, constants and near copies."""
    X = rng.normal(size=(rows, features)) + rng.normal(size=(rows, 1)) * rng.choice([0, 3])
    signal = rng.normal(size=rows)
    for _ in range(rng.integers(4)):
        a, b, c = rng.choice(features, 3, replace=False)
        near = X[:, b] + 10.0 ** -rng.integers(2, 8) * signal
        X[:, a] = [X[:, b], X[:, b] + X[:, c], np.ones(rows), near][rng.integers(4)]
    y = X @ (rng.normal(size=features) * (rng.random(features) < 0.5)) + rng.choice([0, 3]) * signal
    return X * 10.0 ** rng.integers(-9, 9, features), y + rng.choice([0, 1e-6, 1]) * rng.normal(
        size=rows
    )


@settings(max_examples=settings().max_examples // 2)
@given(st.integers(0, 2**32), st.sampled_from([7, 40]), st.integers(3, 9), st.data())
def test_no_subset_is_better(seed, rows, features, data):
    X, y = awkward(np.random.default_rng(seed), rows, features)
    count = data.draw(st.integers(1, features))
    keep = data.draw(st.sets(st.integers(0, features - 1), max_size=min(2, count)))
    found = select_features(X, y, count, keep=keep)
    assert (len(found), found.exact, keep <= set(found)) == (count, True, True)
    assert found.inliers.tolist() == fidcore.fit_robust(X, y).inliers.tolist()
    X, y = X[found.inliers], y[found.inliers]
    subsets = [each for each in itertools.combinations(range(features), count) if keep <= set(each)]
    least, own, total = (
        min(squares(X, y, each) for each in subsets),
        squares(X, y, found),
        squares(X, y, []),
    )
    assert own <= least * (1 + 1e-5) + 1e-14 * total
    assert (1 - found.r_squared) * total == pytest.approx(own, rel=1e-5, abs=1e-14 * total)


@pytest.mark.parametrize(("features", "count"), [(24, 6), (40, 4), (19, 10), (90, 3), (300, 2)])
def test_larger_searches_on_any_number_of_threads(rng, features, count):
    for _ in range(3):
        X = rng.normal(size=(400, 8)) @ rng.normal(size=(8, features))
        X += 0.3 * rng.normal(size=X.shape)
        y = X @ rng.normal(size=features) + rng.normal(size=400)
        found = select_features(X, y, count)
        assert found.features == least_squares_of_all(X[found.inliers], y[found.inliers], count)
    with fidcore.threads(1):
        assert select_features(X, y, count) == found == pickle.loads(pickle.dumps(found))


def test_a_pair_that_helps_only_together_is_found(rng):
    X, signal = rng.normal(size=(300, 60)), rng.normal(size=300)
    X[:, 41] = X[:, 7] + 1e-8 * signal
    found = select_features(X, 5 * signal + X[:, 20:24].sum(axis=1) + rng.normal(0, 2, 300), 6)
    assert found.features == (7, 20, 21, 22, 23, 41)


def test_faults_do_not_steer_the_choice(rng):
    X = rng.normal(size=(500, 12))
    y = X[:, 2] + X[:, 5] + rng.normal(0, 0.1, 500)
    X[:15, 9] += 30
    y[:15] += 40
    assert select_features(X, y, 2).features == (2, 5)


def test_weights_steer_it(rng):
    X, first = rng.normal(size=(400, 5)), np.arange(400) < 200
    y = np.where(first, X[:, 1], X[:, 3]) + rng.normal(0, 0.3, 400)
    for heavy, best in ((first, 1), (~first, 3)):
        assert select_features(X, y, 1, sample_weight=1 + 20 * heavy).features == (best,)


def test_past_the_limit_it_is_greedy_and_says_so(rng):
    X = rng.normal(size=(120, 400))
    found = select_features(X, X[:, 100:106].sum(axis=1) + rng.normal(0, 0.1, 120), 6)
    assert (found.features, found.exact) == (tuple(range(100, 106)), False)
    assert "greedy" in repr(found)


def test_a_counter_brings_all_its_terms_and_scales_are_free(rng):
    table = pd.DataFrame(
        rng.random((200, 9)) + 1, columns=[*(f"ev{at}" for at in range(7)), "V", "f"]
    )
    y = table.filter(like="ev") @ rng.random(7) * table["V"] ** rng.random() + rng.normal(
        0, 0.1, 200
    )
    terms = ["ev*", "V^2 * ev*", "V", "V^2 * f"]
    found = select_features(table, y, 3, terms=terms, keep=["ev0", "V"])
    made = table.filter(like="ev").to_numpy()
    X = np.c_[made, made * table[["V"]].to_numpy() ** 2, table["V"], table["V"] ** 2 * table["f"]]
    X, y = X[found.inliers], y.to_numpy()[found.inliers]
    subsets = [
        [0, a, b, 7, a + 7, b + 7, 14, 15] for a, b in itertools.combinations(range(1, 7), 2)
    ]
    best = min(subsets, key=lambda each: squares(X, y, each))
    assert (found.indices.tolist(), found.counters) == (best, tuple(f"ev{at}" for at in best[:3]))
    assert found.model.feature_names == found.features
    assert set(found.model.columns) == {*found.counters, "V", "f"}


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (0, {}, "count must be a whole number from 1 to 3"),
        (4, {}, "from 1 to 3"),
        (1.5, {}, "whole number"),
        (1, {"keep": ["a", "b"]}, "from 2 to 3.*include those kept"),
        (1, {"keep": "d"}, "keep: there is no counter 'd'"),
        (1, {"keep": [3]}, "keep: there is no counter 3"),
        (1, {"terms": ["a * b", "b / a"]}, "no counter to choose"),
    ],
)
def test_bad_arguments(rng, count, options, message):
    with pytest.raises(ValueError, match=message):
        select_features({name: rng.random(20) for name in "abc"}, range(20), count, **options)


def test_each_fold_chooses_without_its_own_rows(rng):
    X, y, groups = rng.normal(size=(60, 40)), 9 + rng.normal(size=60), np.arange(60) % 3
    result = fidcore.cross_validate(X, y, method="ols", groups=groups, select=3, keep=[0])
    for group in range(3):
        inside = groups != group
        chosen = select_features(X[inside], y[inside], 3, keep=[0]).indices
        model = fidcore.fit_ols(X[inside][:, chosen], y[inside])
        np.testing.assert_allclose(result.predicted[~inside], model.predict(X[~inside][:, chosen]))
    curve = fidcore.selection_curve(X, y, [3, 40], method="ols", groups=groups, keep=[0])
    assert curve.mean_error[0] == result.mean_error
    assert np.isnan(curve.mean_error[1])
    assert curve.counters[0] == select_features(X, y, 3, keep=[0]).counters
    assert curve.agreement[1] == 1
    with pytest.raises(ValueError, match="keep needs select"):
        fidcore.cross_validate(X, y, keep=[0])
