import copy
import dataclasses
import pickle

import numpy as np
import oracles
import patterns
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import TIES, allow_undefined, assert_close, columns_with

import fidcore
from fidcore import DesignSpace, score
from fidcore.testing.strategies import design_spaces

# Table 3.1 of Javaid and Parameswaran.
ACTUAL = [16_380, 16_900, 18_100, 18_800, 19_500, 20_100]
MODEL_1 = [20_000, 20_600, 21_800, 22_600, 23_000, 24_000]
MODEL_2 = [18_800, 16_550, 18_700, 18_650, 18_600, 20_200]
AREA = [90, 70, 80, 40, 60, 30]


def test_the_papers_table():
    first, second = score(ACTUAL, np.column_stack([MODEL_1, MODEL_2]))
    assert (first.fidelity_error, first.fm_rho, first.fm_tau) == (0, 1, 1)
    assert_close([second.fidelity_error, second.fm_rho, second.fm_tau], [40, 0.2, 1 / 15])
    assert [first.mean_error, second.mean_error] == pytest.approx([20.33, 4.34], abs=0.01)


def test_the_worked_example():
    space = DesignSpace({"cycles": ACTUAL, "area": AREA})
    assert space.front.tolist() == [True, True, False, True, False, True]
    assert space.distance == pytest.approx([0, 0, 0.34475773, 0, 0.36983102, 0], abs=5e-9)
    result = score(ACTUAL, MODEL_2, AREA)
    assert [result.wfm_rho, result.wfm_tau] == pytest.approx(
        [0.39936650649, 0.33149976897], abs=5e-12
    )
    assert result.mean_error == pytest.approx(4.3451, abs=5e-5)
    assert (
        space.score(MODEL_2, "cycles")
        == space.score(MODEL_2, 0)
        == space.score(MODEL_2, -2)
        == result
    )


@allow_undefined
@given(
    st.data(),
    design_spaces(values="moderate"),
    st.sampled_from([0, 3, 1000]),
    st.sampled_from([0.5, 1, 2]),
    TIES,
)
def test_match_the_reference(data, space, s, k, ties):
    points, maximize = space
    estimated = data.draw(columns_with(np.inf, len(points)))
    for column in (estimated, points[:, 0], points[:, -1]):
        column[data.draw(st.lists(st.integers(0, len(points) - 1), max_size=2))] = np.nan
    assume(np.sum(~np.isnan(points).any(axis=1) & ~np.isnan(estimated)) >= 2)
    expected = oracles.score(points, estimated, maximize, s, k, ties)
    options = {"maximize": maximize, "s": s, "k": k, "nan_policy": "omit"}
    others = points[:, 1:]
    assert_close(score(points[:, 0], estimated, others, ties=ties, **options).to_dict(), expected)
    assert_close(DesignSpace(points, **options).score(estimated, 0, ties=ties).to_dict(), expected)


@pytest.mark.parametrize("pattern", patterns.PAIRS)
@pytest.mark.parametrize("n", [700, 80_000])
def test_agrees_with_the_single_functions(pattern, n, rng):
    actual, estimated = patterns.PAIRS[pattern](rng, n)
    area = rng.lognormal(size=n) / actual
    weights = fidcore.pareto_weights({"actual": actual, "area": area})
    result = score(actual, estimated, area)
    assert_close(result.fm_rho, fidcore.fm_rho(actual, estimated))
    assert_close(result.fm_tau, fidcore.fm_tau(actual, estimated))
    assert_close(result.wfm_rho, fidcore.wfm_rho(actual, estimated, weights))
    assert_close(result.wfm_tau, fidcore.wfm_tau(actual, estimated, weights))
    assert_close(result.mean_error, oracles.percent_errors(actual, estimated).mean())
    assert score(actual, estimated, area) == result


def test_a_space_scores_any_objective_again_and_again(rng):
    points = patterns.trade_off(rng, 300, 3)
    space = DesignSpace(points, maximize=[False, True, False])
    for _ in range(2):
        models = points[:, 1:2] * rng.lognormal(0, 0.3, (300, 3))
        expected = score(points[:, 1], models, points[:, [0, 2]], maximize=[True, False, False])
        for found, each in zip(space.score(models, 1), expected, strict=True):
            assert_close(found.to_dict(), each.to_dict())


def test_chance_is_the_mean_over_random_orders(rng):
    space = DesignSpace(patterns.trade_off(rng, 60, 2))
    scores = space.score(rng.random((60, 20_000)), 0)
    assert np.mean([each.wfm_rho for each in scores]) == pytest.approx(
        scores[0].wfm_rho_chance, abs=0.01
    )


def test_percent_errors_at_zero_and_at_the_largest_floats():
    assert score([0, 1, 2], [0, 1, 3]).max_error == 50
    assert score([0, 1, 2], [1, 2, 3]).mean_error == np.inf
    assert score([1e308, -1e308], [-1e308, 1e308]).max_error == 200


def test_a_space_keeps_its_own_copy():
    points = np.column_stack([ACTUAL, AREA]).astype(float)
    space = DesignSpace(points)
    points[:] = 0
    assert space.score(MODEL_2, 0) == score(ACTUAL, MODEL_2, AREA)
    with pytest.raises(ValueError, match="read-only"):
        space.weights[0] = 5


def test_results_are_frozen_picklable_and_readable():
    space = DesignSpace({"cycles": ACTUAL, "area": AREA}, maximize="area", s=5)
    result = space.score(MODEL_2, "cycles")
    assert pickle.loads(pickle.dumps(result)) == result
    for twin in (pickle.loads(pickle.dumps(space)), copy.deepcopy(space)):
        assert twin.score(MODEL_2, "cycles") == result
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.n = 1
    assert "fm_tau=0.06667" in repr(result)
    assert repr(space) == "DesignSpace(6 points, 1 on the front, objectives=('cycles', 'area'))"


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: score(ACTUAL, MODEL_1, AREA, maximize=True), "ambiguous"),
        (lambda: score(ACTUAL, MODEL_1, AREA, maximize=[True]), "1 entries for 2 objectives"),
        (lambda: score(ACTUAL, MODEL_1, AREA[1:]), "others has 5 rows, but actual has 6"),
        (lambda: score(ACTUAL, MODEL_1[1:], AREA), "estimated has 5 rows, but actual has 6"),
        (lambda: score([1, np.inf], [1, 2]), "actual is infinite at row 1"),
        (lambda: score([1, 2], [1, 2], {"area": [1, None]}), "others column 'area' has 1 missing"),
        (lambda: score([1, 2], [1, None], nan_policy="omit"), "two usable rows"),
        (
            lambda: score(ACTUAL, MODEL_1, ties="b"),
            "ties must be 'adjusted' or 'published', not 'b'",
        ),
        (lambda: score(ACTUAL, MODEL_1, nan_policy="drop"), "nan_policy must be 'raise' or 'omit'"),
        (
            lambda: DesignSpace({"a": AREA}).score(MODEL_1, "b"),
            "objective: there is no objective 'b'",
        ),
        (lambda: DesignSpace(AREA).score(MODEL_1, 1), "objective 1 is out of range"),
        (lambda: DesignSpace(AREA).score(MODEL_1[1:], 0), "estimated has 5 rows, but points has 6"),
        (lambda: DesignSpace(AREA).score([np.nan] * 6, 0), "estimated has 6 missing"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
