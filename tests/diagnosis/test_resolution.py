import pickle

import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SIZES, allow_undefined

import fidcore
from fidcore.testing.strategies import columns


def assert_matches(actual, estimated, edges):
    found = fidcore.resolution(actual, estimated, edges=edges)
    pairs, accuracy, gap = oracles.resolution(actual, estimated, found.edges)
    np.testing.assert_equal((found.pairs, found.accuracy, found.gap), (pairs, accuracy, gap))


@allow_undefined
@settings(max_examples=settings().max_examples // 4)
@given(st.data(), SIZES, st.sampled_from([None, [0, 1.9], [0, 1, 2], [0.5, 1e300, np.inf]]))
def test_any_values_match_the_reference(data, n, edges):
    assert_matches(data.draw(columns(n, values="any")), data.draw(columns(n, values="any")), edges)


def test_gaps_on_an_edge_round_as_the_formula_does(rng):
    tenths = rng.integers(-30, 30, 300) / 10
    assert_matches(tenths, tenths + rng.integers(-3, 3, 300), [0, 0.1, 0.2, 0.5, 1, 2, 2.1, 3, 6])
    # Across zero, the rounded gaps of neighbouring floats are not in order.
    close = np.repeat([0.7, -1.9], 60) * (1 + rng.integers(0, 40, 120) * 2.0**-52)
    gaps = np.unique((close[:60, None] - close[60:]) / close[:60, None])
    assert_matches(close, rng.random(120), gaps)


def test_threads_and_row_order_make_no_difference(rng):
    actual = rng.normal(1, 1, 30_000).round(3)
    estimated, order = (actual + rng.normal(0, 0.1, 30_000)).round(2), rng.permutation(30_000)
    found = fidcore.resolution(actual, estimated)
    with fidcore.threads(1):
        assert fidcore.resolution(actual[order], estimated[order]) == found
    tied = sum(each * (each - 1) // 2 for each in np.unique(actual, return_counts=True)[1])
    assert found.pairs.sum() == 30_000 * 29_999 // 2 - tied


def test_failed_and_missing_rows_are_left_out():
    found = fidcore.resolution([1, 2, -1, 4, 8], [2, 1, 3, None, 9], failed=-1, nan_policy="omit")
    assert found == fidcore.resolution([1, 2, 8], [2, 1, 9]) == pickle.loads(pickle.dumps(found))
    assert found.to_dicts()[9] == {"low": 0.5, "high": 1, "pairs": 1, "accuracy": 0}
    with pytest.raises(ValueError, match="estimated has 1 missing"):
        fidcore.resolution([1, 2, 4], [2, 1, None])


def test_the_sentence_promises_only_what_pairs_show():
    assert "however little" in fidcore.resolution([1, 2, 3], [1, 2, 3]).verdict()
    assert fidcore.resolution([1, 2, 3], [3, 2, 1]).verdict().startswith("No difference is")
    with pytest.warns(fidcore.UndefinedMetricWarning, match="no two usable rows"):
        assert np.isnan(fidcore.resolution([1, 1], [1, 2]).gap)


@pytest.mark.parametrize("edges", [[], [1], [1, 1], [2, 1], [-1, 1], [0, np.nan], "ab", 3])
def test_bad_edges_are_named(edges):
    with pytest.raises(ValueError, match="edges"):
        fidcore.resolution([1, 2], [1, 2], edges=edges)
