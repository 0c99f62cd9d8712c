"""`check` passes sound implementations, and tells faulty ones apart."""

import pickle
from functools import partial

import moocore
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from support import python

import fidcore
from fidcore.sklearn import ODMRegressor
from fidcore.testing import Mismatch, check, reference

NAMES = [
    "fm_tau",
    "fm_rho",
    "wfm_tau",
    "wfm_rho",
    "fidelity_error",
    "fit_ols",
    "fit_odm",
    "fit_aodm",
]
NAMES += [f"pareto_{name}" for name in ("front", "rank", "distance", "weights")]


@pytest.mark.parametrize("name", NAMES)
def test_fidcore_passes(name):
    check(getattr(fidcore, name), name, examples=60)


def fronts(points):
    layers = reference.pareto_rank(points)
    return [np.flatnonzero(layers == at).tolist() for at in range(layers.max() + 1)]


def tau_or(fallback):
    return lambda x, y: fallback if np.ptp(y) == 0 else reference.fm_tau(x, y)


@pytest.mark.parametrize(
    ("function", "name", "options"),
    [
        (stats.kendalltau, "fm_tau", {}),
        (stats.spearmanr, "fm_rho", {}),
        (lambda x, y: pd.Series(x).corr(pd.Series(y), "spearman"), "fm_rho", {}),
        (tau_or(0), "fm_tau", {}),
        (partial(fidcore.fm_rho, ties="published"), "fm_rho", {"ties": "published"}),
        (partial(moocore.is_nondominated, keep_weakly=True), "pareto_front", {}),
        (partial(moocore.filter_dominated, keep_weakly=True), "pareto_front", {}),
        (lambda p: np.flatnonzero(fidcore.pareto_front(-p)), "pareto_front", {"maximize": True}),
        (lambda p: 1 * reference.pareto_front(p), "pareto_front", {}),
        (fronts, "pareto_rank", {}),
        (lambda p: fronts(p)[0], "pareto_front", {}),
        (lambda p: set(fronts(p)[0]), "pareto_front", {}),
        (moocore.pareto_rank, "pareto_rank", {}),
        (
            lambda p: 1 + fidcore.pareto_rank(p * [1, -1]),
            "pareto_rank",
            {"maximize": [False, True]},
        ),
        (lambda X, y: LinearRegression().fit(X, y), "fit_ols", {}),
        (lambda X, y: ODMRegressor(alpha=1).fit(X, y), "fit_odm", {"alpha": 1, "features": 2}),
        (lambda X, y: fidcore.fit_odm(X, y).inliers, "fit_odm", {}),
        (lambda X, y: np.flatnonzero(reference.odm_rows(X, y)), "fit_odm", {}),
    ],
)
def test_sound_implementations_pass(function, name, options):
    check(function, name, examples=40, **options)


def by_position(values):
    return np.argsort(np.argsort(values))


def front_by(dominates):
    return lambda p: np.array(
        [not any(dominates(q, own) for q in np.delete(p, at, 0)) for at, own in enumerate(p)]
    )


def swept(points):
    """Sorts by the first objective alone."""
    mask, best = np.zeros(len(points), bool), np.inf
    for row in np.argsort(points[:, 0], kind="stable"):
        mask[row], best = points[row, 1] < best, min(best, points[row, 1])
    return mask


def single_pass(points):
    return np.array([reference.pareto_front(points[: at + 1])[-1] for at in range(len(points))])


def distinct_rows(function):
    return lambda *given: function(
        *(each[np.sort(np.unique(np.c_[given], axis=0, return_index=True)[1])] for each in given)
    )


def odm_with_sample_sigma(X, y):
    errors = y - LinearRegression().fit(X, y).predict(X)
    return np.abs(errors) <= 0.6 * errors.std(ddof=1)


def narrow(function):
    return lambda *given: function(*(each.astype(np.float32).astype(float) for each in given))


FAULTS = [
    ("row_order", "fm_tau", lambda x, y: reference.fm_tau(np.arange(len(y)), y)),
    ("row_order", "fm_rho", lambda x, y: reference.fm_rho(x[1:], y[1:])),
    ("row_order", "pareto_front", single_pass),
    ("row_order", "fit_ols", lambda X, y: reference.fit_ols(X[1:], y[1:])[:2]),
    ("ties_by_position", "fm_rho", lambda x, y: reference.fm_rho(by_position(x), by_position(y))),
    ("ties_by_position", "fm_tau", lambda x, y: reference.fm_tau(x, by_position(y))),
    ("ties_by_position", "wfm_tau", lambda x, y, w: reference.wfm_tau(by_position(x), y, w)),
    ("tau_a", "fm_tau", partial(reference.fm_tau, ties="published")),
    ("tau_a", "wfm_tau", partial(reference.wfm_tau, ties="published")),
    ("untied_formula", "fm_rho", partial(reference.fm_rho, ties="published")),
    ("ties", "fm_tau", partial(stats.kendalltau, variant="c")),
    ("swapped", "wfm_rho", lambda x, y, w: reference.wfm_rho(y, x, w)),
    ("reversed", "fm_tau", lambda x, y: -reference.fm_tau(x, y)),
    ("unweighted", "wfm_tau", lambda x, y, w: reference.fm_tau(x, y)),
    ("float32", "fm_tau", narrow(stats.kendalltau)),
    ("float32", "fm_rho", lambda x, y: np.float32(reference.fm_rho(x, y))),
    ("float32", "pareto_front", narrow(reference.pareto_front)),
    ("float32", "pareto_rank", narrow(reference.pareto_rank)),
    ("float32", "fit_odm", narrow(reference.fit_odm)),
    ("float32", "fm_tau", lambda x, y: reference.fm_tau(x, y.astype("f4"))),
    ("float32", "wfm_tau", lambda x, y, w: reference.wfm_tau(x, y, w.astype("f4").astype(float))),
    ("tolerance", "fm_tau", lambda x, y: reference.fm_tau(x.round(9), y.round(9))),
    ("tolerance", "pareto_front", lambda p: reference.pareto_front(p.round(12))),
    ("rounding", "fm_rho", lambda x, y: round(reference.fm_rho(x, y), 4)),
    ("swapped", "wfm_tau", lambda w, x, y: reference.wfm_tau(x, y, w)),
    ("objectives", "pareto_front", lambda p: reference.pareto_front(p[:, :2])),
    ("direction", "pareto_front", lambda p: reference.pareto_front(np.c_[-p[:, 0], p[:, 1:]])),
    ("unknown", "fm_rho", lambda x, y: abs(reference.fm_rho(x, y))),
    ("strict_dominance", "pareto_front", front_by(lambda q, p: (q < p).all())),
    ("direction", "pareto_rank", lambda p: reference.pareto_rank(p, True)),
    ("lost_duplicates", "pareto_front", front_by(lambda q, p: (q <= p).all())),
    ("lost_duplicates", "pareto_front", moocore.is_nondominated),
    ("lost_duplicates", "pareto_front", lambda p: np.unique(p[reference.pareto_front(p)], axis=0)),
    ("lost_duplicates", "pareto_rank", distinct_rows(reference.pareto_rank)),
    ("lost_duplicates", "fm_tau", distinct_rows(reference.fm_tau)),
    ("lost_duplicates", "fit_ols", distinct_rows(lambda X, y: reference.fit_ols(X, y)[:2])),
    ("constant_model", "fm_tau", tau_or(1)),
    ("sample_sigma", "fit_odm", odm_with_sample_sigma),
    ("no_cut", "fit_odm", reference.fit_ols),
    ("raises", "fm_tau", lambda x, y: 1 / 0),
    ("unknown", "fm_tau", stats.spearmanr),
]


@pytest.mark.parametrize(("fault", "name", "function"), FAULTS)
def test_each_fault_gets_its_own_diagnosis_and_a_small_counterexample(fault, name, function):
    for seed in range(2):
        with pytest.raises(AssertionError, match=f"does not match {name}") as caught:
            check(function, name, seed=seed, examples=60)
        error = pickle.loads(pickle.dumps(caught.value))
        assert error.fault == fault
        assert len(error.inputs[0]) <= (8 if name == "fit_odm" else 6)
        assert str(error.inputs[-1].tolist()) in str(error)


def test_a_sweep_that_ignores_ties_depends_on_the_order():
    with pytest.raises(Mismatch, match="depends on the order of the rows"):
        check(swept, "pareto_front", objectives=2)


def test_a_fault_that_needs_many_rows_is_found():
    with pytest.raises(Mismatch) as caught:
        check(lambda x, y: reference.fm_tau(x[:20], y[:20]), "fm_tau")
    assert len(caught.value.inputs[0]) == 21


@pytest.mark.parametrize(
    ("function", "name", "options", "message"),
    [
        (3, "fm_tau", {}, "function must be callable"),
        (max, "tau", {}, "name must be 'fm_tau'"),
        (max, "fm_tau", {"alpha": 1}, "alpha is no option of 'fm_tau'"),
        (max, "fm_tau", {"ties": "b"}, "ties must be"),
        (max, "fm_tau", {"examples": 0}, "examples must be"),
        (max, "pareto_front", {"maximize": "cost"}, "maximize must be"),
        (max, "pareto_front", {"maximize": []}, "maximize must be"),
        (max, "fit_odm", {"alpha": 1e-9, "examples": 2}, "no input of up to 40 rows suits"),
        (lambda x, y: "good", "fm_tau", {}, "function must return a number, not 'good'"),
        (lambda p: {"a": 1}, "pareto_front", {}, "function must return a bool for each point"),
    ],
)
def test_bad_arguments_are_named(function, name, options, message):
    with pytest.raises(ValueError, match=message):
        check(function, name, **options)


def test_the_reference_and_check_need_only_numpy():
    program = """
import sys, fidcore.boosting, fidcore.testing
fidcore.testing.check(fidcore.testing.reference.fm_rho, "fm_rho", examples=5)
print({"hypothesis", "scipy", "lightgbm", "xgboost", "torch"} & set(sys.modules))
"""
    assert python(program) == ["set()"]
