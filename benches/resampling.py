"""How often the 95% intervals of `coefficient_intervals` hold the truth, and how long they take."""

import numpy as np
from fits import huber, lstsq, spiked
from timing import duration, race

import fidcore

TRIALS = 1000
TRUTH = np.array([2, -1, 0.5])


def workloads(rng, count, is_skewed):
    """Rows of one workload share most of their features and of their error."""
    sizes = rng.integers(5, 60, count) if is_skewed else np.full(count, 20)
    groups = np.arange(count).repeat(sizes)
    levels = rng.lognormal(0, 0.8, (count, 3)) if is_skewed else rng.normal(size=(count, 3))
    X = levels[groups] + rng.normal(0, 0.3, (len(groups), 3))
    errors = rng.normal(0, 0.3, count)[groups] + rng.normal(0, 0.1, len(groups))
    return X, X @ TRUTH + errors, groups


def coverage(method, count, is_skewed, by_group):
    rng, hits = np.random.default_rng(count), []
    for _ in range(TRIALS):
        X, y, groups = workloads(rng, count, is_skewed)
        options = {"groups": groups if by_group else None, "method": method, "resamples": 100}
        found = fidcore.coefficient_intervals(X, y, **options)
        hits.append(np.abs(found.coef - TRUTH) <= found.high - found.coef)
    return f"{100 * np.mean(hits):.1f}"


def refits(fit, X, y, groups):
    rng, members = np.random.default_rng(0), [np.flatnonzero(groups == at) for at in range(40)]
    draws = (np.concatenate([members[at] for at in rng.integers(40, size=40)]) for _ in range(200))
    return [fit(X[rows], y[rows]) for rows in draws]


def main():
    print("| method | rows | fidcore | 200 refits by the peer | ratio |\n|---|---|---|---|---|")
    for rows, features in ((200, 6), (2000, 13), (100_000, 13)):
        data = *spiked(np.random.default_rng(0), rows, features), np.arange(rows) % 40
        for method, peer in (("robust", huber), ("ols", lstsq)):
            calls = {
                "ours": lambda X, y, g, m=method: fidcore.coefficient_intervals(
                    X, y, groups=g, method=m
                ),
                "peer": lambda *data, peer=peer: refits(peer, *data),
            }
            times = race(calls, [data])[0]
            cells = (
                duration(times["ours"]),
                duration(times["peer"]),
                f"{times['peer'] / times['ours']:.1f}",
            )
            print(f"| {method} | {rows:,} × {features} | {' | '.join(cells)} |", flush=True)
    print("\n| workloads | robust | OLS | OLS, drawing rows |\n|---|---|---|---|")
    for is_skewed in (False, True):
        for count in (8, 20, 60):
            kinds = ("robust", True), ("ols", True), ("ols", False)
            cells = (coverage(method, count, is_skewed, by_group) for method, by_group in kinds)
            print(
                f"| {count}, {'skewed' if is_skewed else 'alike'} | {' | '.join(cells)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
