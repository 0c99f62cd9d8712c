"""How well a model knows its limits on workloads that it has not seen.

Usage: python benches/trust.py FOLDER, where the folder holds the public data sets.
"""

import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import power

import fidcore

SEEDS = range(100, 110)


class Rows(NamedTuple):
    """What became of each held-out row."""

    is_covered: np.ndarray
    width: np.ndarray
    """The width of its 90% interval, as a share of the mean power."""
    is_marked: np.ndarray
    is_far_off: np.ndarray
    """Whether its error is larger than the mean power."""


def with_groups(X, y, groups):
    return fidcore.fit_robust(X, y, groups=groups)


def without_groups(X, y, groups):
    return fidcore.fit_robust(X, y)


def evaluated(X, y, groups, method="robust"):
    features = {f"x{at}": column for at, column in enumerate(X.T)}
    options = {"method": method, "compare_methods": False, "resamples": 0, "group": "workload"}
    table = features | {"y": y, "workload": groups}
    return fidcore.evaluate_fit(table, target="y", features=list(features), **options).model


def evaluated_ols(X, y, groups):
    return evaluated(X, y, groups, "ols")


def try_out(fit, counters, seeds):
    X, y, groups = counters
    parts = []
    for seed in seeds:
        for rows in power.training_masks(groups, np.random.default_rng(seed)):
            model, new, actual = fit(X[rows], y[rows], groups[rows]), X[~rows], y[~rows]
            if model.feature_names:
                new = {f"x{at}": column for at, column in enumerate(new.T)}
            with warnings.catch_warnings(action="ignore", category=fidcore.ExtrapolationWarning):
                (low, high), predicted = model.predict_interval(new), model.predict(new)
            is_covered, is_far_off = (
                (low <= actual) & (actual <= high),
                abs(predicted - actual) > y.mean(),
            )
            parts.append((is_covered, (high - low) / y.mean(), ~model.in_range(new), is_far_off))
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def main(folder):
    fits = with_groups, without_groups, evaluated, evaluated_ols
    tables = {name: power.measured(folder, name) for name in power.TABLES}
    found = {fit: [try_out(fit, each, SEEDS) for each in tables.values()] for fit in fits}
    print("Coverage, and median width, of 90% intervals")
    print("| table |", " | ".join(fit.__name__ for fit in fits), "|")
    for at, name in enumerate(tables):
        rows = (found[fit][at] for fit in fits)
        cells = (f"{each.is_covered.mean():.1%}, {np.median(each.width):.0%}" for each in rows)
        print(f"| {name} |", " | ".join(cells), "|")
    for fit, each in found.items():
        pooled = Rows(*map(np.concatenate, zip(*each, strict=True)))
        print(
            f"{fit.__name__}: mean coverage {np.mean([rows.is_covered.mean() for rows in each]):.1%};",
            f"marks {pooled.is_marked.mean():.1%} of the rows,",
            f"and {pooled.is_marked[pooled.is_far_off].mean():.1%} of the",
            f"{pooled.is_far_off.sum():,} errors over the mean power;",
            f"covers {pooled.is_covered[pooled.is_marked].mean():.1%} of the marked rows",
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
