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

SEEDS = range(200, 220)


class Rows(NamedTuple):
    """What became of each held-out row."""

    is_covered: np.ndarray
    width: np.ndarray
    """The width of its 90% interval, as a share of the mean power."""
    is_marked: np.ndarray
    is_past_quarter: np.ndarray
    """Whether a simpler rule marks it: a feature is a quarter of its range's width beyond it."""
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
            least, greatest = model.ranges.T
            beyond = np.maximum(least - new, new - greatest) > (greatest - least) / 4
            if model.feature_names:
                new = {f"x{at}": column for at, column in enumerate(new.T)}
            with warnings.catch_warnings(action="ignore", category=fidcore.ExtrapolationWarning):
                (low, high), predicted = model.predict_interval(new), model.predict(new)
            is_covered, is_far_off = (
                (low <= actual) & (actual <= high),
                abs(predicted - actual) > y.mean(),
            )
            marks = ~model.in_range(new), beyond.any(axis=1)
            parts.append((is_covered, (high - low) / y.mean(), *marks, is_far_off))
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
        coverage = np.mean([rows.is_covered.mean() for rows in each])
        far_off = pooled.is_far_off
        print(f"{fit.__name__}: mean coverage {coverage:.1%}; {far_off.sum():,} large errors")
        for rule, marks in {
            "in_range": pooled.is_marked,
            "quarter": pooled.is_past_quarter,
        }.items():
            print(f"  {rule} marks {marks.mean():.1%}, and {marks[far_off].mean():.1%} of those")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
