"""One call of each public function that computes, on the same few columns."""

import pickle

import fidcore
from fidcore import DesignSpace


def _space(a):
    return DesignSpace(a["points"], nan_policy=a["nan_policy"])


def _table(function, a):
    table = {name: a[name] for name in ("x", "y", "w", "groups")}
    names = {"actual": "x", "estimated": "y", "others": "w", "by": "groups"}
    return function(table, **names, nan_policy=a["nan_policy"])


def _plain(function, *names):
    return lambda a: function(*(a[name] for name in names), nan_policy=a["nan_policy"])


def _planned(a):
    first = fidcore.plan(a["y"], a["w"], budget=20, nan_policy=a["nan_policy"])
    return first.score(a["x"]), first.extend(budget=30).score(a["x"], failed=a["flags"])


def _fitted(a):
    model = fidcore.fit_ols(a["points"], a["y"], nan_policy=a["nan_policy"])
    return model.predict(a["points"], nan_policy=a["nan_policy"])


def _shipped(a):
    policy = {"nan_policy": a["nan_policy"]}
    model = fidcore.fit_robust(a["points"], a["y"], nonnegative=[0, 1], **policy)
    parts = model.breakdown(a["points"], a["groups"], **policy)
    return (
        model.in_range(a["points"], **policy),
        model.predict_interval(a["points"], **policy),
        parts,
    )


CALLS = {
    **{name: _plain(getattr(fidcore, name), "x", "y") for name in ("fm_rho", "fm_tau")},
    **{name: _plain(getattr(fidcore, name), "x", "y", "w") for name in ("wfm_rho", "wfm_tau")},
    "fidelity_error": _plain(fidcore.fidelity_error, "x", "points"),
    **{
        f"pareto_{name}": _plain(getattr(fidcore, f"pareto_{name}"), "points")
        for name in ("front", "rank", "distance", "weights")
    },
    "fidelity_matrix": lambda a: fidcore.fidelity_matrix(
        {"x": a["x"], "y": a["y"]}, nan_policy=a["nan_policy"]
    ),
    "by": lambda a: fidcore.wfm_tau(
        a["x"], a["y"], a["w"], by=a["groups"], nan_policy=a["nan_policy"]
    ),
    "score": _plain(fidcore.score, "x", "y", "points"),
    "DesignSpace": lambda a: pickle.loads(pickle.dumps(_space(a))).score(a["y"], 0),
    "compare": lambda a: _space(a).compare({"x": a["x"], "y": a["y"]}, 0),
    "profile": lambda a: _space(a).profile(a["y"], 0),
    "sweep": lambda a: _space(a).sweep(a["y"], -1),
    "selection": lambda a: _space(a).selection({0: a["y"]}),
    "search": lambda a: [
        each.to_dict()
        for found in [_space(a).search({0: a["y"]})]
        for each in (found, found.no_model)
    ],
    "failed": lambda a: fidcore.score(
        a["x"], a["y"], a["w"], failed=a["flags"], nan_policy=a["nan_policy"]
    ),
    "rank_table": lambda a: fidcore.rank_table(
        a, objectives=["x", "y"], by="groups", constraints="w < 0.9", nan_policy=a["nan_policy"]
    ),
    "top_k": lambda a: fidcore.top_k(a["x"], a["y"], 2, nan_policy=a["nan_policy"]),
    "by_parameter": lambda a: fidcore.by_parameter(
        a["x"],
        a["y"],
        {"group": a["groups"], "flag": a["flags"]},
        others=a["w"],
        nan_policy=a["nan_policy"],
    ),
    "plan": _planned,
    "plan_table": lambda a: fidcore.plan_table(
        {name: a[name] for name in ("y", "w", "groups")},
        actual="x",
        estimated="y",
        others="w",
        by="groups",
        budget=20,
        nan_policy=a["nan_policy"],
    ),
    "resolution": _plain(fidcore.resolution, "x", "y"),
    "score_table": lambda a: _table(fidcore.score_table, a),
    "compare_table": lambda a: _table(fidcore.compare_table, a),
    "front_table": lambda a: fidcore.front_table(
        a, objectives=["x", "y"], by="groups", nan_policy=a["nan_policy"]
    ),
    **{
        f"fit_{name}": _plain(getattr(fidcore, f"fit_{name}"), "points", "y")
        for name in ("ols", "odm", "aodm", "robust")
    },
    "predict": _fitted,
    "predict_interval": _shipped,
    "inlier_error": _plain(fidcore.inlier_error, "x", "y", "flags"),
    "alpha_sweep": lambda a: fidcore.alpha_sweep(
        a["points"], a["y"], [0.5, 2], nan_policy=a["nan_policy"]
    ),
    "cross_validate": _plain(fidcore.cross_validate, "points", "y"),
    "weights": lambda a: fidcore.fit_robust(
        a["points"], a["y"], sample_weight=a["w"], nan_policy=a["nan_policy"]
    ),
    "terms": lambda a: fidcore.fit_odm(
        a, a["y"], terms=["x^2 / w", "w"], nan_policy=a["nan_policy"]
    ),
    "select_features": lambda a: fidcore.select_features(
        a["points"], a["y"], 2, nan_policy=a["nan_policy"]
    ),
    "selection_curve": lambda a: fidcore.selection_curve(
        a["points"], a["y"], [1], folds=2, nan_policy=a["nan_policy"]
    ),
    "coefficient_intervals": lambda a: fidcore.coefficient_intervals(
        a["points"],
        a["y"],
        groups=a["groups"],
        method="ols",
        resamples=20,
        nan_policy=a["nan_policy"],
    ),
    "evaluate_fit": lambda a: fidcore.evaluate_fit(
        a,
        target="y",
        features=["x", "[w]"],
        group="groups",
        folds=2,
        compare_methods=False,
        resamples=0,
    ),
    "group_summary": _plain(fidcore.group_summary, "y", "x", "flags", "groups"),
}


def arguments(rng, n, objectives=3):
    points = rng.lognormal(size=(n, objectives))
    x = points[:, 0].copy()
    columns = {"x": x, "y": x * rng.lognormal(0, 0.2, n), "w": rng.random(n), "points": points}
    return columns | {"groups": rng.integers(0, 3, n), "flags": x > 0.5, "nan_policy": "omit"}
