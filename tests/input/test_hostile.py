"""Whatever the input, a call gives a result or a `ValueError`: no panic, hang or stray warning."""

import pickle
from contextlib import suppress

import numpy as np
import pytest
from calls import CALLS, arguments
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import allow_undefined

import fidcore

briefly = settings(max_examples=settings().max_examples // 6)
EXTREMES = [0.0, -0.0, 5e-324, -5e-324, 1e-308, 1e-160, 1.0, 1e160, 1e308, -1.7976931348623157e308]
DTYPES = st.sampled_from([*"?bBhiIqQefdgDO", ">f8", ">i2", "U3", "S2", "M8[s]", "m8[s]", "f8,i4"])
ODD_VALUES = st.sampled_from(
    [None, "", "all", b"1", True, -1, 0, 2**64, 10**400, np.nan, np.inf, 1e308, 5e-324, 1j]
) | st.sampled_from([[], [[]], [None], {}, {0: 0}, (True,), np.array(1), np.ones((2, 2)), object])


@st.composite
def numbers(draw, shape):
    """Valid in shape and type, so that they reach the arithmetic."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    if draw(st.integers(0, 5)) == 0:
        limits = np.iinfo(draw(st.sampled_from([np.int64, np.uint64])))
        return rng.choice(
            np.array([limits.min, 0, 1, limits.max - 1, limits.max], limits.dtype), shape
        )
    with np.errstate(all="ignore"):
        values = rng.random(shape) * draw(st.sampled_from(EXTREMES)) + draw(st.sampled_from([0, 1]))
    odd = draw(st.lists(st.sampled_from([*EXTREMES, np.nan, np.inf]), min_size=1, max_size=4))
    share = draw(st.sampled_from([0, 0, 0.02, 0.3, 1]))
    return np.where(rng.random(shape) < share, rng.choice(odd, shape), values)


@st.composite
def anything(draw):
    dtype = np.dtype(draw(DTYPES))
    shape = draw(arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4))
    items = ODD_VALUES.filter(lambda each: np.ndim(each) == 0) if dtype.kind == "O" else None
    array = draw(arrays.arrays(dtype, shape, elements=items))
    return draw(st.sampled_from([np.asarray, np.transpose, np.ma.array, np.ndarray.tolist]))(array)


def survives(call, *values, **options):
    with suppress(ValueError):
        result = call(*values, **options)
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


@allow_undefined
@pytest.mark.parametrize("name", CALLS)
@briefly
@given(st.data(), st.sampled_from([0, 1, 2, 3, 5, 12, 40, 130, 700]), st.integers(1, 5))
def test_hostile_magnitudes(name, data, n, objectives):
    given = arguments(np.random.default_rng(n), n, objectives)
    given |= {key: data.draw(numbers(n)) for key in data.draw(st.sets(st.sampled_from("xyw")))}
    if data.draw(st.integers(0, 3)):
        given["points"] = np.column_stack([data.draw(numbers(n)) for _ in range(objectives)])
    survives(CALLS[name], given)


@allow_undefined
@pytest.mark.parametrize("name", CALLS)
@briefly
@given(st.data(), st.integers(0, 4), st.sampled_from(["raise", "omit"]))
def test_hostile_shapes_and_types(name, data, n, nan_policy):
    given = arguments(np.random.default_rng(n), n) | {"nan_policy": nan_policy}
    keys = data.draw(st.sets(st.sampled_from(list(given)), min_size=1))
    survives(CALLS[name], given | {key: data.draw(anything() | ODD_VALUES) for key in keys})


@allow_undefined
@briefly
@given(st.data(), st.sampled_from([21, 40, 300]))
def test_hostile_results_of_a_plan(data, n):
    actual, estimated, other = (data.draw(numbers(n)) for _ in range(3))

    def two_rounds():
        plan = fidcore.plan(estimated, other, budget=20, nan_policy="omit")
        plan = plan.extend(np.ma.array(actual, mask=~plan.selected), budget=35)
        return plan.score(np.ma.array(actual, mask=~plan.selected))

    survives(two_rounds)


def calls_with_options():
    a = arguments(np.random.default_rng(0), 30)
    x, y, X, space = a["x"], a["y"], a["points"], fidcore.DesignSpace(a["points"])
    table = {"table": {"x": x, "y": y}, "actual": "x", "estimated": "y"}
    fit = {"table": {"x": x[:9], "y": y[:9]}, "target": "y", "features": "x", "folds": 2}
    for call, valid, options in [
        (fidcore.score, {"actual": x, "estimated": y}, "others maximize s k ties"),
        (fidcore.pareto_weights, {"points": X}, "maximize s k"),
        (space.compare, {"models": X, "objective": 0}, "confidence ties"),
        (space.compare(X, 0).difference, {"a": 0, "b": 1}, "metric"),
        (space.sweep, {"estimated": y, "objective": 0}, "s k"),
        (space.selection, {"estimated": X}, "seed"),
        (fidcore.resolution, {"actual": x, "estimated": y}, "edges"),
        (fidcore.by_parameter, {"actual": x, "estimated": y, "parameters": X}, "confidence"),
        (fidcore.plan, {"estimated": y, "budget": 20}, "others maximize seed"),
        (fidcore.plan(y, budget=20).score, {"actual": x}, "confidence s failed"),
        (fidcore.plan_table, table | {"budget": 30}, "width"),
        (fidcore.top_k, {"actual": x, "estimated": y, "count": 1}, "maximize"),
        (
            fidcore.compare_table,
            table,
            "others by maximize reverse parameters metric confidence s k",
        ),
        (fidcore.compare_table, table | {"min_fidelity": 0.5}, "max_omitted"),
        (fidcore.evaluate_fit, fit, "group terms exclude weight select keep method resamples"),
        (fidcore.fit_aodm, {"X": X, "y": y}, "alpha subsets seed progress"),
        (fidcore.alpha_sweep, {"X": X, "y": y, "alphas": [1]}, "test subsets"),
        (fidcore.cross_validate, {"X": X, "y": y}, "method groups folds scored alpha"),
    ]:
        for option in [*valid, *options.split()]:
            yield pytest.param(call, valid, option, id=f"{call.__name__}-{option}")


@allow_undefined
@pytest.mark.parametrize(("call", "valid", "option"), list(calls_with_options()))
@briefly
@given(ODD_VALUES.filter(lambda each: each is not object))
def test_hostile_options(call, valid, option, value):
    survives(call, **valid | {option: value})


def test_every_function_is_among_the_calls():
    functions = {name for name in fidcore.__all__ if name[0].islower()}
    assert functions - set(CALLS) == {"load_model", "thread_count", "threads"}
