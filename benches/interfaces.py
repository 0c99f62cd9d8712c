"""Times every public call through each way in, tiny and large, beside the peers on the same input.

A peer converts its input as its user would have to, within its time.
"""

import argparse
import itertools
import json
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import decisions
import fits
import hyper_corr
import moocore
import numpy as np
import pandas as pd
import patterns
import peers
import polars as pl
from run import describe_machine
from scipy import stats
from sklearn.linear_model import HuberRegressor, LinearRegression
from sklearn.model_selection import KFold, cross_val_predict
from timing import duration, inputs_for, race

import fidcore
from fidcore.io import read_table
from fidcore.sklearn import AODMRegressor, ODMRegressor, RobustRegressor

FEATURES = 8
# A call that takes fewer seconds than this need only keep up with its peer.
BRIEF = 50e-6


def _named(array):
    return {f"c{at}": np.ascontiguousarray(column) for at, column in enumerate(array.T)}


WAYS = {
    "NumPy": lambda array: array,
    "lists": lambda array: array.tolist(),
    "pandas": lambda array: pd.Series(array) if array.ndim == 1 else pd.DataFrame(_named(array)),
    "polars": lambda array: pl.Series(array) if array.ndim == 1 else pl.DataFrame(_named(array)),
}
TABLES = {
    "NumPy": dict,
    "lists": lambda table: {name: column.tolist() for name, column in table.items()},
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
}


def pair(rng, n):
    return patterns.factorial(rng, n)


def weighted(rng, n):
    return *pair(rng, n), 1 / (1 + 1000 * rng.random(n))


def with_area(rng, n):
    actual, estimated = pair(rng, n)
    return actual, estimated, pair(rng, n)[0] / actual


def points(rng, n):
    return (np.column_stack(with_area(rng, n)[::2]),)


def in_space(rng, n):
    actual, estimated, area = with_area(rng, n)
    return fidcore.DesignSpace(np.column_stack([actual, area])), actual, estimated


def with_estimates(rng, n):
    (own,) = points(rng, n)
    return own, own * rng.lognormal(0, 0.2, own.shape)


def table(rng, n):
    """Groups of 50 rows, in no order."""
    columns = dict(zip(("time", "model", "area"), with_area(rng, n), strict=True))
    return (columns | {"app": rng.permutation(n) // 50},)


def samples(rng, n):
    """Counters with a floor of idle rows, and heavy-tailed noise."""
    X = rng.gamma(2, 1, (n, FEATURES)) * (rng.random((n, 1)) > 0.1)
    return X, 1 + X @ rng.random(FEATURES) + rng.standard_t(3, n) / 5


def fitted(rng, n):
    X, y = samples(rng, n)
    return fidcore.fit_ols(X, y), X


def calibrated(rng, n):
    """A model with intervals, new rows, and a label for each."""
    return fidcore.fit_robust(*samples(rng, 2000)), samples(rng, n)[0], rng.integers(20, size=n)


def numpy_in_range(model, X, _):
    X, (low, high) = np.asarray(X), model.ranges.T
    return ((low <= X) & (high >= X)).all(axis=1) & (X @ model.coef + model.intercept >= 0)


def numpy_interval(model, X, _):
    X, (low, high) = np.asarray(X), model.ranges.T
    predicted = X @ model.coef + model.intercept
    reach = np.abs(X - X.clip(low, high)) @ np.abs(model.coef) + model.calibration.quantiles[-4]
    return predicted - reach, predicted + reach


def numpy_breakdown(model, X, labels):
    codes = np.unique(labels, return_inverse=True)[1]
    sums = np.column_stack([np.bincount(codes, column) for column in np.asarray(X).T])
    return sums * model.coef / np.bincount(codes)[:, None]


def residuals(rng, n):
    y = 1 + rng.random(n)
    return y, y * rng.lognormal(0, 0.1, n), rng.random(n) < 0.9, rng.integers(20, size=n)


def arrays(call):
    return lambda *inputs: call(*map(np.asarray, inputs))


def each(calls):
    return {name: arrays(call) for name, call in calls.items()}


def numpy_wfm_rho(x, y, w):
    u, v = (stats.zscore(stats.rankdata(side)) for side in (x, y))
    return 1 - w @ (u - v) ** 2 / (2 * w @ u**2)


def tau_and_rho(x, y):
    return hyper_corr.kendalltau(x, y, pvals=False), hyper_corr.spearmanr(x, y, pvals=False)


def by_group(call, *names):
    def loop(table):
        labels = np.asarray(table["app"])
        order = np.argsort(labels)
        columns = [np.asarray(table[name])[order] for name in names]
        ends = [0, *(np.flatnonzero(np.diff(labels[order])) + 1), len(order)]
        return [call(*(each[a:b] for each in columns)) for a, b in itertools.pairwise(ends)]

    return loop


def front_of(*columns):
    return moocore.is_nondominated(np.column_stack(columns), keep_weakly=True)


def unweighted_scores(x, y, area):
    """Less than half of the job, since no peer has the weighted metrics."""
    return tau_and_rho(x, y), front_of(x, area)


def tau_near_the_front(space, x, y):
    """At ten distances, where `profile` has all."""
    x, y, distance = np.asarray(x), np.asarray(y), space.distance
    cuts = (distance <= limit for limit in np.quantile(distance, np.linspace(0.1, 1, 10)))
    return [hyper_corr.kendalltau(x[near], y[near], pvals=False) for near in cuts]


def numpy_odm(X, y, alpha=0.6):
    X = np.column_stack([np.ones(len(y)), X])
    errors = y - X @ fits.lstsq(X, y)
    kept = np.abs(errors) <= alpha * errors.std()
    return fits.lstsq(X[kept], y[kept])


def numpy_ols(X, y):
    return fits.lstsq(np.column_stack([np.ones(len(y)), X]), y)


def numpy_summary(y, predicted, kept, labels):
    codes = np.unique(labels, return_inverse=True)[1]
    errors = np.abs(predicted - y)
    sums = (np.bincount(codes, terms) for terms in (None, kept, errors / y * kept, errors, y))
    rows, inliers, percents, total, size = sums
    return 1 - inliers / rows, percents / inliers, total / size


def forward_curve(X, y):
    """Greedy and by least squares, in five folds."""
    X, folds = np.column_stack([np.ones(len(y)), X]), np.arange(len(y)) % 5
    for fold in range(5):
        rows, b, chosen = X[folds != fold], y[folds != fold], [0]
        for _ in range(3):
            rest = [at for at in range(X.shape[1]) if at not in chosen]
            chosen += [
                min(rest, key=lambda at: np.linalg.lstsq(rows[:, [*chosen, at]], b)[1].sum())
            ]
            fits.huber(rows[:, chosen[1:]], b)


def sample_table(X, y):
    return _named(X) | {"y": y}


def repeated_huber(table):
    """One fit on all rows, and five splits into five folds, as `evaluate_fit` makes."""
    X, y = np.column_stack([table[f"c{at}"] for at in range(FEATURES)]), np.asarray(table["y"])
    splits = (KFold(shuffle=True, random_state=seed) for seed in range(5))
    return fits.huber(X, y), [cross_val_predict(HuberRegressor(), X, y, cv=each) for each in splits]


class Case(NamedTuple):
    call: str
    make: Callable
    ours: Callable
    peers: dict
    large: int = 10**6
    target: float = 2


def cases():
    names = {"actual": "time", "estimated": "model", "others": "area", "by": "app"}
    distance = {"moocore and shapely": peers.DISTANCE["moocore"]}
    scores = {"hyper-corr and moocore": by_group(unweighted_scores, "time", "model", "area")}
    huber, ols = {"Huber": fits.huber}, {"LinearRegression": LinearRegression().fit}
    aodm = {"batched NumPy": fits.batched_aodm}
    for name in ("fm_tau", "fm_rho", "fidelity_error"):
        yield Case(
            name, pair, getattr(fidcore, name), each(peers.TAU if "tau" in name else peers.RHO)
        )
    yield Case("wfm_tau", weighted, fidcore.wfm_tau, each(peers.WEIGHTED_TAU))
    yield Case("wfm_rho", weighted, fidcore.wfm_rho, each({"scipy": numpy_wfm_rho}))
    yield Case("pareto_front", points, fidcore.pareto_front, each(peers.FRONT))
    yield Case("pareto_rank", points, fidcore.pareto_rank, each({"moocore": moocore.pareto_rank}))
    for name in ("pareto_distance", "pareto_weights", "DesignSpace"):
        yield Case(name, points, getattr(fidcore, name), each(distance), 10**5)
    yield Case(
        "score", with_area, fidcore.score, each({"hyper-corr and moocore": unweighted_scores})
    )
    yield Case(
        "space.score",
        in_space,
        lambda space, _, y: space.score(y, 0),
        {"hyper-corr": lambda _, x, y: arrays(tau_and_rho)(x, y)},
    )
    yield Case(
        "space.compare",
        in_space,
        lambda space, _, y: space.compare({"a": y}, 0).interval("a"),
        {"scipy bootstrap": lambda *inputs: decisions.bootstrap(*inputs, None)},
        1000,
    )
    yield Case(
        "space.profile",
        in_space,
        lambda space, _, y: space.profile(y, 0),
        {"hyper-corr": tau_near_the_front},
    )
    yield Case(
        "space.sweep",
        in_space,
        lambda space, _, y: space.sweep(y, 0),
        {"one weightedtau": lambda _, x, y: stats.weightedtau(x, y, rank=False)},
        10**5,
    )
    yield Case(
        "space.selection",
        with_estimates,
        decisions.selection,
        each({"moocore and scipy": decisions.numpy_selection}),
    )
    yield Case("top_k", pair, decisions.top_k, each({"NumPy": decisions.numpy_top_k}))
    yield Case("score_table", table, lambda table: fidcore.score_table(table, **names), scores)
    yield Case(
        "compare_table",
        table,
        lambda table: fidcore.compare_table(table, **names),
        {
            "scipy bootstrap": by_group(
                lambda x, y: decisions.bootstrap(0, x, y, 0), "time", "model"
            )
        },
        200,
    )
    yield Case(
        "front_table",
        table,
        lambda table: fidcore.front_table(table, objectives=["time", "area"], by="app"),
        {"moocore": by_group(front_of, "time", "area")},
    )
    yield Case("fit_ols", samples, fidcore.fit_ols, each({"lstsq": numpy_ols}), 10**5)
    yield Case("fit_odm", samples, fidcore.fit_odm, each({"lstsq": numpy_odm}), 10**5)
    yield Case("fit_aodm", samples, fidcore.fit_aodm, each(aodm), 10**5)
    yield Case("fit_robust", samples, fidcore.fit_robust, each(huber), 10**5)
    yield Case("RobustRegressor", samples, RobustRegressor().fit, huber, 10**5)
    yield Case("ODMRegressor", samples, ODMRegressor().fit, ols, 10**5)
    yield Case("AODMRegressor", samples, AODMRegressor().fit, ols, 10**5)
    yield Case(
        "model.predict",
        fitted,
        lambda model, X: model.predict(X),
        {"NumPy": lambda model, X: np.asarray(X) @ model.coef + model.intercept},
        10**5,
        1,
    )
    yield Case(
        "model.in_range",
        calibrated,
        lambda model, X, _: model.in_range(X),
        {"NumPy": numpy_in_range},
        10**5,
    )
    yield Case(
        "model.predict_interval",
        calibrated,
        lambda model, X, _: model.predict_interval(X),
        {"NumPy": numpy_interval},
        10**5,
    )
    yield Case(
        "model.breakdown",
        calibrated,
        lambda model, X, labels: model.breakdown(X, labels),
        {"NumPy": numpy_breakdown},
        10**5,
    )
    yield Case(
        "inlier_error",
        lambda rng, n: residuals(rng, n)[:3],
        fidcore.inlier_error,
        each({"NumPy": lambda y, fit, kept: np.linalg.norm((y - fit)[kept]) / kept.sum()}),
    )
    yield Case("group_summary", residuals, fidcore.group_summary, each({"NumPy": numpy_summary}))
    yield Case(
        "alpha_sweep",
        samples,
        lambda X, y: fidcore.alpha_sweep(X, y, [0.6, 1, 2]),
        each({"batched NumPy": lambda X, y: [fits.batched_aodm(X, y) for _ in range(3)]}),
        10**5,
    )
    yield Case(
        "cross_validate",
        samples,
        fidcore.cross_validate,
        {"Huber": lambda X, y: cross_val_predict(HuberRegressor(), X, y)},
        10**4,
    )
    yield Case(
        "evaluate_fit",
        lambda rng, n: (sample_table(*samples(rng, n)),),
        lambda table: fidcore.evaluate_fit(table, target="y", features="c*", compare_methods=False),
        {"Huber": repeated_huber},
        10**4,
    )
    yield Case(
        "selection_curve",
        samples,
        lambda X, y: fidcore.selection_curve(X, y, [1, 2, 3]),
        each({"lstsq and Huber": forward_curve}),
        10**4,
    )


def converted(value, way):
    if isinstance(value, dict):
        return TABLES[way](value)
    return WAYS[way](value) if isinstance(value, np.ndarray) else value


def measure(case, way, n):
    made = inputs_for(case.make, n, seed=1)[:50]
    inputs = [[converted(value, way) for value in each] for each in made]
    for call in (case.ours, *case.peers.values()):
        call(*(converted(value, way) for value in case.make(np.random.default_rng(0), 100)))
    times = race({"fidcore": case.ours} | case.peers, inputs)[0]
    ours = times.pop("fidcore")
    ratio = min(times.values()) / ours
    shown = f"{ratio:,.1f}" if ratio < 100 else f"{ratio:,.0f}"
    return ours, shown if ratio >= (1 if ours < BRIEF else case.target) else f"**{shown}**"


def shapes():
    """Jobs of an unusual shape: a name, its inputs, fidcore's call and the peers'."""
    rng = np.random.default_rng(1)
    by_call = {case.call: case for case in cases()}
    for call in ("score_table", "front_table"):
        inputs = [pl.DataFrame(*table(rng, 5 * 10**6))]
        yield f"`{call}`, 100,000 groups of 50", inputs, by_call[call].ours, by_call[call].peers
    space, actual, estimated = in_space(rng, 10**4)
    models = np.asfortranarray(estimated[:, None] * rng.lognormal(0, 0.1, (10**4, 1000)))
    both = {"hyper-corr": lambda: [tau_and_rho(actual, each) for each in models.T]}
    taus = {
        name: lambda tau=tau: [tau(actual, y) for y in models.T] for name, tau in peers.TAU.items()
    }
    yield "`fm_tau`, 1,000 models of 10⁴", [], lambda: fidcore.fm_tau(actual, models), taus
    yield "`space.score`, the same at once", [], lambda: space.score(models, 0), both
    yield (
        "`space.score`, the same in a loop",
        [],
        lambda: [space.score(y, 0) for y in models.T],
        both,
    )
    model, folder = fitted(rng, 10**5)[0], Path(tempfile.mkdtemp())
    plain = {"json": lambda: (folder / "plain").write_text(json.dumps(model.to_dict()))}
    yield "`model.save`, 10⁵ rows", [], lambda: model.save(folder / "model"), plain
    plain = {"json": lambda: json.loads((folder / "plain").read_text())}
    yield "`LinearModel.load`", [], lambda: fidcore.LinearModel.load(folder / "model"), plain
    pl.DataFrame(*table(rng, 10**6)).write_csv(file := folder / "table.csv")
    yield "`read_table`, 10⁶ rows of CSV", [file], read_table, {"polars": pl.read_csv}
    shutil.rmtree(folder)
    for call in ("fm_tau", "fm_rho", "pareto_front", "score", "top_k", "fit_ols", "fit_robust"):
        case = by_call[call]
        n = 10 * case.large
        yield f"`{call}`, {n:,} rows", case.make(rng, n), case.ours, case.peers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the calls, or 'shapes'")
    only = parser.parse_args().only
    print(describe_machine())
    warnings.simplefilter("ignore")
    print(f"\n| call | large | NumPy's times | {' | '.join(WAYS)} | peer |\n" + "|---" * 8 + "|")
    for case in (case for case in cases() if re.search(only, case.call)):
        found = {way: [measure(case, way, n) for n in (100, case.large)] for way in WAYS}
        cells = [", ".join(ratio for _, ratio in each) for each in found.values()]
        times = ", ".join(duration(seconds) for seconds, _ in found["NumPy"])
        row = [f"`{case.call}`", f"{case.large:,}", times, *cells, ", ".join(case.peers)]
        print("|", " | ".join(row), "|", flush=True)
    if only in ("", "shapes"):
        print("\n| job | time | times faster | peer |\n|---|---|---|---|")
        for name, inputs, ours, others in shapes():
            times = race({"fidcore": ours} | others, [inputs])[0]
            seconds, peer = times.pop("fidcore"), min(times, key=times.get)
            print(
                f"| {name} | {duration(seconds)} | {times[peer] / seconds:.1f} | {peer} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
