"""Held-out errors of the regression methods under faults, as the tables of docs/accuracy.md."""

import argparse
import warnings
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import power
from sklearn.linear_model import HuberRegressor, LassoCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fidcore import coefficient_intervals, fit_aodm, fit_odm, fit_ols, fit_robust


def scaled(regressor):
    return make_pipeline(StandardScaler(), regressor).fit


METHODS = {
    "OLS": fit_ols,
    "ODM": fit_odm,
    "AODM": fit_aodm,
    "Huber": scaled(HuberRegressor(max_iter=1000)),
    "robust": fit_robust,
}


def errors(fit, counters, fault, seeds, with_groups=False):
    """For each seed, the mean over its five splits. All methods meet the same splits and faults."""
    (X, y, groups), means = counters, []
    for rng in map(np.random.default_rng, seeds):
        splits = []
        for seen in power.training_masks(groups, rng):
            faulty = power.with_fault(fault, rng, X[seen], y[seen], groups[seen])
            model = fit(*faulty, groups=groups[seen]) if with_groups else fit(*faulty)
            splits.append(power.percent_of_mean(model.predict(X[~seen]), y[~seen]))
        means.append(np.mean(splits))
    return np.array(means)


def show(*cells, header=False):
    print(
        "|", " | ".join(f"{c:.1f}" if isinstance(c, float) else c for c in cells), "|", flush=True
    )
    if header:
        print("|---" * len(cells) + "|")


def clean_peers(counters, seeds):
    return [errors(METHODS[peer], counters, power.none, seeds) for peer in ("OLS", "Huber")]


def on_tables(tables, seeds):
    """The geometric mean of the tables' ratios, and the worst."""
    best = [min(map(np.mean, clean_peers(table, seeds))) for table in tables]
    show("fault", "with groups", "without", header=True)
    for fault in power.TABLE_FAULTS:
        cells = []
        for with_groups in (True, False):
            own = [errors(fit_robust, table, fault, seeds, with_groups).mean() for table in tables]
            ratios = np.divide(own, best)
            cells.append(f"{geometric_mean(ratios):.2f} ({ratios.max():.2f})")
        show(fault.__name__.replace("_", " "), *cells)


def sure_features(folder):
    """Of the features whose inclusion is over 99%, how many have an interval that spans zero."""
    show("fit", "features over 99%", "span zero", header=True)
    tables = [power.measured(folder, name) for name in power.TABLES]
    tables += [load(folder) for load in power.CHIPS.values()]
    doubted = [
        (found.low <= 0) & (found.high >= 0)
        for found in (coefficient_intervals(X, y, groups=groups) for X, y, groups in tables)
    ]
    for name in ("groups", "none"):
        sure = [
            fit_robust(X, y, groups=groups if name == "groups" else None).inclusion > 0.99
            for X, y, groups in tables
        ]
        spans = np.concatenate(doubted)[np.concatenate(sure)]
        show(name, str(len(spans)), str(spans.sum()))


def under_faults(folder, seeds):
    show("data", "fault", *METHODS, "ratio", "worst", header=True)
    others = {fault: [] for fault in power.OTHER_FAULTS + power.HARD_FAULTS}
    for name, load in power.CHIPS.items():
        counters = load(folder)
        best = np.minimum(*clean_peers(counters, seeds))
        for fault in power.MAIN_FAULTS:
            found = [errors(fit, counters, fault, seeds) for fit in METHODS.values()]
            ratios = (f"{each(found[-1] / best):.2f}" for each in (np.mean, np.max))
            show(name, fault.__name__.replace("_", " "), *map(np.mean, found), *ratios)
        for fault, cells in others.items():
            ratios = errors(fit_robust, counters, fault, seeds) / best
            cells.append(f"{ratios.mean():.2f} ({ratios.max():.2f})")
    print()
    show("fault", *power.CHIPS, header=True)
    for fault, cells in others.items():
        show(fault.__name__.replace("_", " "), *cells)


def with_many_features(folder, seeds):
    fits = {"RidgeCV": scaled(RidgeCV()), "LassoCV": scaled(LassoCV()), "robust": fit_robust}
    show("table", "held out", *fits, header=True)
    for name in ("data", "wide"):
        for by in ("config", "workload", None):
            counters = power.archpower(folder, name, by)
            found = (errors(fit, counters, power.none, seeds).mean() for fit in fits.values())
            show("{:,} × {:,}".format(*counters.X.shape), by or "rows", *found)


SHIFTS = {
    "together, by 10": lambda rng, count: (0, 10),
    "by 10, each in a feature of its own": lambda rng, count: (rng.integers(8, size=count), 10),
    "by 3 to 15 either way": lambda rng, count: (
        0,
        rng.uniform(3, 15, count) * rng.choice([-1, 1], count),
    ),
}


def with_shifted_rows(seeds):
    """1,000 rows of 8 standard normal features, with noise of 1. The first fifth are shifted."""
    slopes = (0.3, 1, 3)
    show("shift", *(f"slopes of {slope}" for slope in slopes), header=True)
    for name, shift in SHIFTS.items():
        ratios = np.zeros((len(slopes), len(seeds)))
        for at, seed in np.ndindex(ratios.shape):
            rng = np.random.default_rng(seeds[seed])
            X = rng.normal(size=(1000, 8))
            y = slopes[at] * X.sum(axis=1) + rng.normal(size=1000)
            columns, amounts = shift(rng, 200)
            X[np.arange(200), columns] += amounts
            ours, good = (
                1 + model.intercept**2 + np.sum((model.coef - slopes[at]) ** 2)
                for model in (fit_robust(X, y), fit_ols(X[200:], y[200:]))
            )
            ratios[at, seed] = np.sqrt(ours / good)
        show(name, *(f"{row.mean():.2f} ({row.max():.2f})" for row in ratios))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the public data sets")
    parser.add_argument("--first-seed", type=int, default=2000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + 10)
    warnings.simplefilter("ignore")
    on_tables([power.measured(options.folder, name) for name in power.TABLES], seeds)
    print()
    on_tables([load(options.folder) for load in power.UNSEEN], seeds)
    print()
    sure_features(options.folder)
    print()
    under_faults(options.folder, seeds)
    print()
    with_many_features(options.folder, seeds)
    print()
    with_shifted_rows(seeds)


if __name__ == "__main__":
    main()
