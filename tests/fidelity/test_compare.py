import pickle

import numpy as np
import oracles
import pandas as pd
import patterns
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TIES, allow_undefined

from fidcore import DesignSpace, UndefinedMetricWarning
from fidcore.testing.strategies import columns

METRICS = ("fm_rho", "wfm_rho", "fm_tau", "wfm_tau")


@pytest.fixture
def space(rng):
    time = rng.lognormal(size=300)
    return DesignSpace({"time": time, "area": rng.lognormal(0, 0.3, 300) / time}, s=100)


@pytest.fixture
def models(space, rng):
    noise = {"fine": 0.1, "twin": 0.1, "coarse": 0.8}
    return {name: space.values(0) * rng.lognormal(0, each, 300) for name, each in noise.items()}


def check_against_the_reference(space, first, second, confidence, ties):
    result = space.compare({"a": first, "b": second}, 0, confidence=confidence, ties=ties)
    x, w = space.values(0), space.weights
    for metric in METRICS:
        if abs(oracles.effective_size(metric, w) - 10) < 1e-9 and metric[0] == "w":
            continue
        ends = [oracles.interval(metric, x, y, w, confidence, ties) for y in (first, second)]
        found = [result.interval(name, metric) for name in "ab"]
        np.testing.assert_allclose(found, ends, rtol=1e-7, atol=1e-7)
        difference = result.difference("a", "b", metric)
        if np.isnan(ends).any():
            assert np.isnan([difference.low, difference.high, difference.p_value]).all()
        else:
            expected = oracles.difference(metric, x, first, second, w, confidence, ties)
            assert difference.to_dict() == pytest.approx(expected, rel=1e-7, abs=1e-7)


@allow_undefined
@settings(max_examples=settings().max_examples // 5)
@given(st.data(), st.integers(9, 24), st.sampled_from([0, 3]), st.floats(0.01, 0.999), TIES)
def test_intervals_match_a_literal_jackknife(data, n, s, confidence, ties):
    x, area, first, second = (data.draw(columns(n, values="moderate")) for _ in range(4))
    space = DesignSpace(np.column_stack([x, area]), s=s)
    check_against_the_reference(space, first, second, confidence, ties)


@pytest.mark.parametrize("pattern", ["continuous", "heavy ties", "integers", "binary", "reversed"])
def test_intervals_match_beyond_one_leaf(pattern, rng):
    x, y = patterns.PAIRS[pattern](rng, 140)
    space = DesignSpace(np.column_stack([x, rng.random(140) / x]), s=30)
    check_against_the_reference(space, y, np.round(y * rng.normal(1, 0.5, 140)), 0.9, "adjusted")


def test_a_better_model_is_told_apart_and_a_twin_is_not(space, models):
    result = space.compare(models, "time")
    assert result.scores == {name: space.score(each, "time") for name, each in models.items()}
    for metric in METRICS:
        low, high = result.interval("coarse", metric)
        assert low < getattr(result.scores["coarse"], metric) < high
        lead, lag = (
            result.difference(*pair, metric) for pair in [("fine", "coarse"), ("coarse", "fine")]
        )
        assert (lead.value, lead.low, lead.p_value) == (-lag.value, -lag.high, lag.p_value)
        assert lead.low > 0
        assert result.difference("fine", "twin", metric).p_value > 0.05
        assert result.difference("fine", "fine", metric).p_value == 1


def test_the_p_value_is_where_the_interval_touches_zero(space, models):
    for metric, rival in [("fm_tau", "twin"), ("wfm_tau", "twin"), ("wfm_rho", "coarse")]:
        p_value = space.compare(models, 0).difference("fine", rival, metric).p_value
        edge = space.compare(models, 0, confidence=1 - p_value).difference("fine", rival, metric)
        assert min(abs(edge.low), abs(edge.high)) < 1e-6


def test_a_flawless_sample_still_leaves_doubt(space):
    result = space.compare({"a": space.values(0), "b": 2 * space.values(0)}, 0)
    for metric in METRICS:
        low, high = result.interval("a", metric)
        assert 0.9 < low < 0.995
        assert high == 1
        assert result.difference("a", "b", metric).p_value == 1


@pytest.mark.parametrize("confidence", [1e-300, 1e-9, 0.5, 1 - 1e-16])
def test_any_confidence_gives_an_interval(space, models, confidence):
    result = space.compare(models, 0, confidence=confidence)
    low, high = result.interval("coarse")
    assert -1 <= low <= result.scores["coarse"].wfm_tau <= high <= 1


@allow_undefined
@pytest.mark.parametrize(
    ("estimate", "s", "why"),
    [
        (np.arange(50.0), 1e6, "under 10 effective points"),
        (np.ones(50), 0, "the estimate is constant"),
        (np.arange(50) == 7, 0, "undefined without one of the rows"),
    ],
)
def test_too_little_data_gives_no_interval_and_says_why(estimate, s, why):
    result = DesignSpace(np.arange(50.0), s=s).compare({"a": estimate, "b": np.arange(50)}, 0)
    assert why in result.why_no_interval("a")
    assert why in repr(result)
    with pytest.warns(UndefinedMetricWarning, match=why):
        assert np.isnan(result.interval("a")).all()
    with pytest.warns(UndefinedMetricWarning, match="has no interval"):
        assert np.isnan(result.difference("b", "a").p_value)
    assert result.why_no_interval("b", "fm_tau") is None


def test_models_are_compared_on_the_rows_that_all_have(space, models):
    points = {name: space.values(name) for name in space.objectives}
    points["area"][0] = models["fine"][1:9] = models["coarse"][5:20] = np.nan
    lenient = DesignSpace(points, s=100, nan_policy="omit")
    result = lenient.compare(pd.DataFrame(models), "time")
    assert {(each.n, each.omitted) for each in result.scores.values()} == {(280, 20)}
    x, y, w = (each[20:] for each in (points["time"], models["twin"], lenient.weights))
    assert result.interval("twin") == pytest.approx(oracles.interval("wfm_tau", x, y, w))
    with pytest.raises(ValueError, match="models column 'fine' has 8 missing"):
        space.compare(models, "time")
    models["twin"][20:] = np.nan
    with pytest.raises(ValueError, match="at least two rows must have all of models, not 0"):
        lenient.compare(models, "time")


def test_row_order_has_no_say(rng):
    x, y = patterns.integers(rng, 30_000)
    table = np.column_stack([x, rng.integers(1, 50, len(x)), y, y + rng.integers(0, 9, len(x))])
    found = []
    for rows in (table, rng.permutation(table)):
        result = DesignSpace(rows[:, :2]).compare(rows[:, 2:], 0)
        found.append(
            [
                [*result.interval(0, m), *result.difference(0, 1, m).to_dict().values()]
                for m in METRICS
            ]
        )
    np.testing.assert_allclose(*found, rtol=0, atol=1e-12)


def test_a_comparison_is_a_frozen_value(space, models):
    result = space.compare(models, "time")
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(AttributeError):
        result.confidence = 0.5
    plain = result.to_dict()
    assert plain["intervals"]["fine"]["fm_tau"] == list(result.interval("fine", "fm_tau"))
    assert len(plain["differences"]) == 3 * 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s, m: s.compare(m, "tim"), "objective: there is no objective 'tim'"),
        (lambda s, m: s.compare(m, 0, confidence=95), "confidence must be between 0 and 1"),
        (lambda s, m: s.compare(m, 0, confidence=0), "confidence must be"),
        (lambda s, m: s.compare(m, 0, confidence=np.nan), "confidence must be"),
        (lambda s, m: s.compare(m, 0, confidence="high"), "confidence must be"),
        (lambda s, m: s.compare({}, 0), "models has no columns"),
        (lambda s, m: s.compare({"a": [1, 2]}, 0), "models column 'a' has 2 rows"),
        (lambda s, m: s.compare(np.ones((300, 1001)), 0), "more than the limit of 1,000"),
        (lambda s, m: s.compare(m, 0).interval("fin"), "no model 'fin'. Did you mean 'fine'"),
        (lambda s, m: s.compare(m, 0).interval("fine", "tau"), "metric must be .* not 'tau'"),
        (lambda s, m: s.compare(m, 0).difference("fine", "twin", 3), "metric must be"),
    ],
)
def test_bad_arguments_are_named(space, models, call, message):
    with pytest.raises(ValueError, match=message):
        call(space, models)
