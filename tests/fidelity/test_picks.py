"""Profiles, sweeps, selections and the top k."""

import itertools
import pickle

import numpy as np
import oracles
import patterns
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SIZES, TIES, allow_undefined, assert_close

from fidcore import DesignSpace, UndefinedMetricWarning, top_k
from fidcore.testing import reference
from fidcore.testing.strategies import columns, design_spaces

SMALL = DesignSpace({"time": [1.0, 2, 3, 4], "area": [4, 3, 9, 1]})


def with_gaps(data, values):
    """All but two of the values may go missing."""
    gaps = data.draw(st.sets(st.integers(0, len(values) - 1), max_size=len(values) - 2))
    return np.where(np.isin(np.arange(len(values)), list(gaps)), np.nan, values)


def check_selection(space, points, estimates):
    believed = points.astype(float)
    for objective, values in estimates.items():
        believed[:, objective] = values
    # Rounding may order equal distances either way, so both sides use the same ones.
    expected = oracles.selection(points, believed, space.maximize, space.distance)
    found = space.selection(estimates)
    assert sorted(points[found.picked].tolist()) == sorted(points[expected.pop("picked")].tolist())
    assert_close({name: getattr(found, name) for name in expected}, expected)
    return found


@allow_undefined
@given(design_spaces(values="moderate"), st.data(), TIES)
def test_profile_and_sweep_match_the_reference(drawn, data, ties):
    points, maximize = drawn
    estimated = with_gaps(data, data.draw(columns(len(points), values="moderate")))
    space, kept = DesignSpace(points, maximize=maximize, nan_policy="omit"), ~np.isnan(estimated)
    found = space.profile(estimated, 0, ties=ties)
    expected = oracles.profile(points[kept, 0], estimated[kept], space.distance[kept], ties)
    assert_close([found.distance, found.count, found.fm_tau], expected)

    s, k = [0, 7, 1000], [1, 2.5]
    sweep = space.sweep(estimated, 0, s=s, k=k, ties=ties)
    for row, column in np.ndindex(3, 2):
        expected = oracles.score(points, estimated, maximize, s[row], k[column], ties)
        for name in ("wfm_rho", "wfm_tau", "wfm_rho_chance", "effective_n"):
            found = getattr(sweep, name)[row, column]
            assert found == pytest.approx(expected[name], rel=1e-9, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("pattern", patterns.PAIRS)
def test_large_sweeps_and_profiles_agree_with_scores(pattern, rng):
    x, y = patterns.PAIRS[pattern](rng, 20_001)
    points = np.column_stack([x, rng.random(len(x)) / x])
    points[::50, 1] = np.nan
    space = DesignSpace(points, nan_policy="omit")
    sweep, profile = space.sweep(y, 0), space.profile(y, 0)
    assert sweep.wfm_tau.shape == (5, 5)
    for row, column in [(0, 0), (3, 2), (4, 1), (1, 4)]:
        alone = DesignSpace(points, s=sweep.s[row], k=sweep.k[column], nan_policy="omit").score(
            y, 0
        )
        assert_close(sweep.wfm_tau[row, column], alone.wfm_tau)
        assert_close(sweep.wfm_rho[row, column], alone.wfm_rho)
    assert (profile.count[-1], profile.fm_tau[-1]) == (alone.n, alone.fm_tau)


def test_the_profile_shows_a_reversed_front_that_the_score_hides(rng):
    points = patterns.trade_off(rng, 9000, 2)
    space, estimated = DesignSpace(points), points[:, 0].copy()
    estimated[space.front] = 1e6 - estimated[space.front]
    assert space.score(estimated, 0).wfm_tau > 0.8
    assert space.profile(estimated, 0).fm_tau[0] == -1
    assert space.selection({0: estimated}).recall < 0.1


@given(design_spaces(values="moderate"), st.data())
def test_selection_matches_the_reference(drawn, data):
    points, maximize = drawn
    chosen = sorted(data.draw(st.sets(st.integers(0, points.shape[1] - 1))))
    estimates = {
        objective: data.draw(columns(len(points), values="moderate")) for objective in chosen
    }
    if chosen:
        estimates[chosen[0]] = with_gaps(data, estimates[chosen[0]])
    check_selection(DesignSpace(points, maximize=maximize, nan_policy="omit"), points, estimates)


@pytest.mark.parametrize("objectives", [2, 3, 4])
@pytest.mark.parametrize("pattern", ["continuous", "half front", "heavy ties"])
def test_selection_on_large_fronts(pattern, objectives, rng):
    scales = np.array([1e9, -1.0, 1e-3, 7])[:objectives]
    points = patterns.SPACES[pattern](rng, 2600, objectives) * scales
    noisy = points * rng.normal(1, 1e-4 * 10 ** (objectives - 2), points.shape)
    check_selection(DesignSpace(points, maximize=scales < 0), points, dict(enumerate(noisy.T)))


@given(design_spaces(st.integers(2, 8), values="moderate"), st.data())
def test_random_adrs_is_the_mean_over_all_sets_of_picks(drawn, data):
    points, _ = drawn
    found = DesignSpace(points).selection({0: data.draw(columns(len(points), values="moderate"))})
    front = np.unique(points[reference.pareto_front(points)], axis=0)
    sets = itertools.combinations(points, found.n_picked)
    assert_close(found.random_adrs, np.mean([oracles.adrs(front, np.array(each)) for each in sets]))


def test_sampled_random_adrs_follows_the_seed_and_not_the_row_order(rng):
    points = np.round(patterns.trade_off(rng, 20_000, 2), 2) + 1
    estimated, order = points[:, 0] * rng.lognormal(0, 0.2, 20_000), rng.permutation(20_000)
    space = DesignSpace(points)
    found = space.selection({0: estimated})
    assert (
        DesignSpace(points[order]).selection({0: estimated[order]}).random_adrs == found.random_adrs
    )
    assert space.selection({0: estimated}, seed=1).random_adrs != found.random_adrs
    front = np.unique(points[space.front], axis=0)
    draws = [oracles.adrs(front, rng.choice(points, found.n_picked, False)) for _ in range(500)]
    assert found.random_adrs == pytest.approx(np.mean(draws), rel=0.05)


def test_a_constant_model_picks_one_poor_design():
    found = SMALL.selection(pl.DataFrame({"area": [0] * 4, "time": [0] * 4}))
    assert found.picked.tolist() == [False, False, True, False]
    assert (found.precision, found.recall) == (0, 0)
    assert found.adrs > found.random_adrs


def test_selection_with_omitted_rows_and_huge_values():
    points = [[np.nan, 0], [-1e308, 5], [1e308, 1], [1.5e308, 2]]
    found = DesignSpace(points, nan_policy="omit").selection({0: [0, np.nan, 1, 2]})
    assert found.picked.tolist() == [False, False, True, False]
    assert (found.recall, found.adrs) == (0.5, 1)


@given(SIZES, st.data(), st.booleans())
def test_top_k_matches_the_reference(n, data, maximize):
    actual, estimated = (data.draw(columns(n, values="moderate")) for _ in range(2))
    estimated = with_gaps(data, estimated)
    count = data.draw(st.integers(1, np.isfinite(estimated).sum()))
    found = top_k(actual, estimated, count, maximize=maximize, nan_policy="omit")
    expected = oracles.top_k(actual, estimated, count, maximize)
    assert_close({name: getattr(found, name) for name in expected}, expected)


@pytest.mark.parametrize("pattern", patterns.PAIRS)
def test_top_k_on_long_columns(pattern, rng):
    actual, estimated = patterns.PAIRS[pattern](rng, 50_000)
    for count, maximize in itertools.product([1, 10, 999, 25_000, 50_000], [False, True]):
        found = top_k(actual, estimated, count, maximize=maximize)
        expected = oracles.top_k(actual, estimated, count, maximize)
        assert_close({name: getattr(found, name) for name in expected}, expected)


def test_top_k_orders_large_integers_exactly():
    assert top_k(np.array([2**53 + 1, 2**53]), [1, 2], 1).precision == 0


def test_results_are_frozen_values():
    estimated = [1, 3, 2, 4]
    for result in (
        SMALL.profile(estimated, "time"),
        SMALL.sweep(estimated, "time"),
        SMALL.selection({"time": estimated}),
        top_k([1, 2, 3, 4], estimated, 2),
    ):
        assert pickle.loads(pickle.dumps(result)) == result
        first = next(iter(result.to_dict()))
        with pytest.raises(AttributeError):
            setattr(result, first, None)
        assert not any(
            getattr(each, "flags", None) and each.flags.writeable for each in vars(result).values()
        )


@pytest.mark.parametrize("method", [SMALL.profile, SMALL.sweep])
def test_a_constant_estimate_warns_at_the_callers_line(method):
    with pytest.warns(UndefinedMetricWarning, match="estimated is constant") as caught:
        method([1, 1, 1, 1], "time")
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SMALL.profile([1, 2, 3, 4], "power"), "no objective 'power'"),
        (lambda: SMALL.profile([1, 2, 3], 0), "estimated has 3 rows"),
        (lambda: SMALL.profile(np.ones((4, 2)), 0), "estimated must be one column"),
        (lambda: SMALL.sweep([1, 2, 3, 4], 0, s=[1, -1]), "s must be a finite number"),
        (lambda: SMALL.sweep([1, 2, 3, 4], 0, k="1"), "k must be a finite number"),
        (lambda: SMALL.sweep([1, 2, 3, 4], 0, k=[]), "k must have from 1 to 100 values"),
        (lambda: SMALL.sweep([1, 2, 3, 4], 0, s=itertools.count()), "s must have from 1 to 100"),
        (lambda: SMALL.selection({"tim": [1, 2, 3, 4]}), "estimated: there is no objective 'tim'"),
        (lambda: SMALL.selection([1, 2, 3, 4]), "estimated must map objectives to estimates"),
        (lambda: SMALL.selection({"time": [1] * 4, 0: [1] * 4}), "one objective twice"),
        (lambda: SMALL.selection({"area": [1, None, 3, 4]}), "column 'area' has 1 missing"),
        (lambda: SMALL.selection({"area": [1, 2, 3, 4]}, seed=0.5), "seed must be"),
        (lambda: DesignSpace([1], nan_policy="omit").selection([np.nan]), "none is picked"),
        (lambda: DesignSpace([np.nan], nan_policy="omit").selection([1]), "none is picked"),
        (lambda: DesignSpace([1]).sweep([1], 0), "at least two usable rows"),
        (lambda: DesignSpace([np.nan], nan_policy="omit").profile([1], 0), "two usable rows"),
        (lambda: top_k([1, 2], [1, 2], 0), "count must be a whole number from 1"),
        (lambda: top_k([1, 2], [1, 2], 3), "count must be .* which is 2, not 3"),
        (lambda: top_k([1, 2], [1, 2], 1.5), "count must be"),
        (lambda: top_k([1, 2], [1], 1), "estimated has 1 rows"),
        (lambda: top_k([1, np.nan], [1, 2], 1), "actual has 1 missing"),
        (lambda: top_k([1, 2], [1, 2], 1, maximize="yes"), "maximize must be True or False"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
