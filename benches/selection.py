"""Times `select_features` beside R's leaps, which also checks its answers.

leaps gets the rows that fidcore kept, and is timed inside R. fidcore's time includes finding those
rows and fitting the final model, so R is also timed with MASS's robust `rlm` for those two steps.
It needs Rscript with the leaps and MASS packages.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import power
from timing import duration, race

import fidcore

LEAPS = """
arguments <- commandArgs(TRUE); size <- as.integer(arguments[2:4])
table <- matrix(readBin(arguments[1], "double", size[1] * size[2]), size[1], byrow = TRUE)
x <- table[, -size[2]]; y <- table[, size[2]]; colnames(x) <- seq_len(ncol(x)) - 1
search <- function() leaps::regsubsets(x, y, nvmax = size[3], really.big = TRUE)
best_time <- function(job) {
    times <- c()
    while (sum(times) < 2 && length(times) < 50) {
        start <- Sys.time(); job(); times <- c(times, as.numeric(Sys.time() - start, "secs"))
    }
    min(times)
}
searching <- best_time(function() fit <<- search())
chosen <- summary(fit)$which[size[3], colnames(x)]
robust <- function(x) suppressWarnings(MASS::rlm(cbind(1, x), y))
cat(searching, best_time(function() {robust(x); robust(x[, chosen])}), colnames(x)[chosen])
"""


def leaps(X, y, count):
    """Its best time, that of the two robust fits, and the features that it chooses."""
    with tempfile.NamedTemporaryFile() as file:
        np.column_stack([X, y]).tofile(file.name)
        sizes = map(str, (len(y), X.shape[1] + 1, count))
        command = ["Rscript", "-e", LEAPS, file.name, *sizes]
        searching, fitting, *chosen = subprocess.check_output(command, text=True).split()
    return float(searching), float(fitting), tuple(map(int, chosen))


def few_matter(rng, rows, features):
    X = rng.normal(size=(rows, features))
    return X, X[:, rng.choice(features, 6, replace=False)].sum(axis=1) + rng.normal(size=rows)


def all_matter(rng, rows, features):
    X = rng.normal(size=(rows, features))
    return X, X.sum(axis=1) + rng.normal(size=rows)


def none_matter(rng, rows, features):
    return rng.normal(size=(rows, features)), rng.normal(size=rows)


def counter_like(rng, rows, features):
    """Skewed counters that follow a few kinds of activity, and spiked readings."""
    activity = rng.lognormal(0, 0.6, (rows, 10))
    X = activity @ rng.random((10, features)) ** 4 * rng.lognormal(0, 0.1, (rows, features))
    return power.with_fault(power.spikes, rng, X, activity.sum(axis=1) * rng.normal(1, 0.03, rows))


def cases(folder):
    rng = np.random.default_rng(0)
    for rows, features, count in [(200, 60, 6), (2000, 60, 6), (100_000, 60, 6), (2000, 30, 12)]:
        for make in (counter_like, few_matter, all_matter, none_matter):
            yield make.__name__.replace("_", " "), *make(rng, rows, features), count
    if folder:
        for name in ("armpm-parsec", "powmon-a15"):
            yield name, *power.CHIPS[name](folder)[:2], 6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of the public data sets")
    print("| data | rows | choose | fidcore | against leaps | against leaps and rlm |")
    print("|---|---|---|---|---|---|")
    for name, X, y, count in cases(parser.parse_args().folder):
        times, answers = race({"fidcore": fidcore.select_features}, [(X, y, count)])
        ours, found = times["fidcore"], answers["fidcore"]
        theirs, fitting, expected = leaps(X[found.inliers], y[found.inliers], count)
        assert found.exact, name
        assert found.features == expected, (name, found.features, expected)
        print(
            f"| {name} | {len(y):,} | {count} of {X.shape[1]} | {duration(ours)} "
            f"| {theirs / ours:,.1f} | {(theirs + fitting) / ours:,.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
