import numpy as np
import patterns
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import SIZES, TIES, allow_undefined, assert_close

import fidcore
from fidcore import UndefinedMetricWarning, fm_rho, fm_tau, wfm_rho, wfm_tau
from fidcore.testing import reference, strategies
from fidcore.testing.strategies import columns

PLAIN = ["fm_rho", "fm_tau", "fidelity_error"]
WEIGHTED = ["wfm_rho", "wfm_tau"]
CORRELATIONS = ["fm_rho", "fm_tau", *WEIGHTED]


def call(library, name, actual, estimated, weights=None, **options):
    if name in PLAIN:
        return getattr(library, name)(actual, estimated, **options)
    weights = np.linspace(1, 2, len(actual)) if weights is None else weights
    return getattr(library, name)(actual, estimated, weights, **options)


@allow_undefined
@given(st.data(), SIZES, TIES)
def test_match_the_reference(data, n, ties):
    x, y = (data.draw(columns(n, values="any")) for _ in range(2))
    w = data.draw(strategies.weights(n))
    for name in PLAIN + WEIGHTED:
        assert_close(
            call(fidcore, name, x, y, w, ties=ties), call(reference, name, x, y, w, ties=ties)
        )


@pytest.mark.parametrize("pattern", patterns.PAIRS)
@pytest.mark.parametrize("n", [64, 65, 128, 129, 512, 513, 1001, 2100])
def test_match_the_reference_past_each_leaf_size(pattern, n, rng):
    x, y = patterns.PAIRS[pattern](rng, n)
    w = rng.choice([0, 1, *rng.random(n // 2)], n)
    for name in CORRELATIONS:
        assert_close(call(fidcore, name, x, y, w), call(reference, name, x, y, w))


@pytest.mark.parametrize("pattern", patterns.PAIRS)
@pytest.mark.parametrize("n", [8_193, 33_000, 140_001])
def test_match_scipy_past_each_task_size(pattern, n, rng):
    x, y = patterns.PAIRS[pattern](rng, n)
    assert_close(fm_rho(x, y), stats.spearmanr(x, y).statistic)
    assert_close(fm_tau(x, y), stats.kendalltau(x, y).statistic)

    # With few distinct weights, each step in weight adds an unweighted sum over the rows above it.
    w = rng.choice([0.0, 1.0, 3.0, 4.0], n)
    sums = np.zeros(3)
    for step, rows in ((1, w >= 1), (2, w >= 3), (1, w >= 4)):
        a, b = untied_pairs(x[rows]), untied_pairs(y[rows])
        sums += step * np.array(
            [stats.kendalltau(x[rows], y[rows]).statistic * np.sqrt(a * b), a, b]
        )
    assert_close(wfm_tau(x, y, w), sums[0] / np.sqrt(sums[1] * sums[2]))
    u, v = stats.zscore(stats.rankdata(x)), stats.zscore(stats.rankdata(y))
    assert_close(wfm_rho(x, y, w), 1 - np.sum(w * (u - v) ** 2) / (2 * np.sum(w * u**2)))


def untied_pairs(values):
    counts = np.unique(values, return_counts=True)[1]
    return float(len(values) ** 2 - np.sum(counts**2)) / 2


@pytest.mark.parametrize("name", PLAIN + WEIGHTED)
@pytest.mark.parametrize("n", [30, 20_000])
def test_several_estimates_equal_single_calls(name, n, rng):
    x, y = patterns.integers(rng, n)
    models = y[:, None] * rng.lognormal(0, 0.3, (n, 4))
    models[::7, 2] = np.nan
    singles = [call(fidcore, name, x, model, nan_policy="omit") for model in models.T]
    assert call(fidcore, name, x, models, nan_policy="omit").tolist() == singles
    assert call(fidcore, name, x, models[:, :1]).shape == (1,)
    assert type(singles[0]) is float


@pytest.mark.parametrize("name", CORRELATIONS)
class TestEachMetric:
    def test_ignores_row_order(self, name, rng):
        (x, y), w = patterns.heavy_ties(rng, 3000), rng.integers(0, 5, 3000)
        rows = rng.permutation(3000)
        assert_close(call(fidcore, name, x[rows], y[rows], w[rows]), call(fidcore, name, x, y, w))

    def test_counts_do_not_overflow(self, name):
        distinct, halves = np.arange(5_000_000), np.repeat([0, 1], 2_200_000)
        assert call(fidcore, name, distinct, distinct[::-1]) == -1
        assert call(fidcore, name, halves, halves) == 1

    def test_orders_large_integers_exactly(self, name):
        for large in (
            [2**53, 2**53 + 1, 2**53 + 2],
            np.array([2**64 - 3, 2**64 - 2, 2**64 - 1], np.uint64),
        ):
            assert call(fidcore, name, large, [1.0, 2.0, 3.0]) == 1

    @pytest.mark.parametrize(
        "gappy", [[1, np.nan, 3], [1, None, 3], np.ma.array([1, 9, 3], mask=[0, 1, 0])]
    )
    def test_missing_values_are_not_ranked(self, name, gappy):
        for arguments, culprit in (
            ((gappy, [1, 2, 3]), "actual"),
            (([1, 2, 3], gappy), "estimated"),
        ):
            with pytest.raises(ValueError, match=f"{culprit} has 1 missing.* row 1"):
                call(fidcore, name, *arguments)
            assert call(fidcore, name, *arguments, nan_policy="omit") == 1

    def test_constant_only_after_omitting(self, name):
        with pytest.warns(UndefinedMetricWarning, match="estimated is constant") as caught:
            assert np.isnan(call(fidcore, name, [1, 2, 3, np.nan], [7, 7, 7, 0], nan_policy="omit"))
        assert caught[0].filename == __file__

    @pytest.mark.parametrize("dtype", [np.float32, np.float64])
    def test_a_column_against_itself_is_exactly_one(self, name, dtype, rng):
        for n in (3, 7, 100, 1234, 70_001):
            x = np.round(rng.normal(size=n), 3).astype(dtype)
            assert call(fidcore, name, x, x, rng.random(n)) == 1.0

    def test_needs_two_usable_rows(self, name):
        for x, y in (([], []), ([1], [1]), ([1, 2, np.nan], [np.nan, 1, 2])):
            with pytest.raises(ValueError, match="at least two usable rows"):
                call(fidcore, name, x, y, nan_policy="omit")


def test_ties_are_not_ranked_by_position(rng):
    x, y = np.array([3, 3, 5, 8]), np.array([1, 2, 2, 9])
    for rows in (rng.permutation(4) for _ in range(10)):
        assert_close([fm_rho(x[rows], y[rows]), fm_tau(x[rows], y[rows])], [5 / 6, 0.8])


def test_infinities_order_like_other_numbers():
    x, y = [-np.inf, 0, 5, np.inf], [1, 2, 4, 3]
    assert_close([fm_rho(x, y), fm_tau(x, y)], [0.8, 2 / 3])


def test_a_constant_side_warns_even_where_the_published_value_is_defined():
    with pytest.warns(UndefinedMetricWarning, match="estimated is constant"):
        assert fm_rho([1, 2, 3, 4], [5, 5, 5, 5], ties="published") == 0.5
    with pytest.warns(UndefinedMetricWarning, match="actual is constant"):
        assert fm_tau([5, 5, 5], [1, 2, 3], ties="published") == 0


@pytest.mark.parametrize("metric", [wfm_rho, wfm_tau])
class TestWeights:
    @pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e170, 1e308])
    def test_scale_does_not_matter(self, metric, scale, rng):
        (x, y), w = patterns.integers(rng, 200), rng.random(200)
        assert_close(metric(x, y, w * scale), metric(x, y, w))

    def test_light_rows_decide_when_heavy_ones_tie(self, metric):
        assert metric([2, 2, 1, 3], [2, 2, 3, 1], [1e170, 1e170, 1e-170, 1e-170]) == -1

    def test_weight_only_on_ties_is_undefined(self, metric):
        with pytest.warns(UndefinedMetricWarning, match="denominator"):
            assert np.isnan(metric([1, 2, 2, 3], [1, 2, 3, 4], [0, 1, 1, 0]))

    def test_a_missing_weight_omits_its_row(self, metric):
        assert metric([1, 2, 3], [1, 9, 3], [1, np.nan, 2], nan_policy="omit") == 1

    @pytest.mark.parametrize(
        ("weights", "message"),
        [
            ([1, -1, 1], "weights must be finite and non-negative, and row 1"),
            ([1, 1, np.inf], "weights must be finite and non-negative, and row 2"),
            ([1, np.nan, 1], "weights has 1 missing"),
            ([0, 1, 0], "weights must be positive on at least two"),
            ([1, 1], "weights has 2 rows, but actual has 3"),
            (None, "weights must be a column"),
        ],
    )
    def test_bad_ones_are_named(self, metric, weights, message):
        with pytest.raises(ValueError, match=message):
            metric([1, 2, 3], [1, 2, 3], weights)
