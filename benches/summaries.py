"""Counts how often the reader finds a footer of statistics, or refuses a sound table."""

import argparse
import io
from collections import defaultdict

import numpy as np
from scipy import stats

from fidcore.io import read_table

NAMES = ["fft", "lu", "radix", "stencil", "spmv", "bfs", "gemm", "canneal", "x264", "qsort", "mcf"]
LABELS = {
    "numbered": lambda at, rows: f"cfg{at}",
    "numbered, with a baseline": lambda at, rows: f"cfg{at}" if at + 1 < rows else "baseline",
    "groups": lambda at, rows: NAMES[at * 5 // rows],
    "names": lambda at, rows: NAMES[at % len(NAMES)] + "_" * (at // len(NAMES)),
}
# The labels are not English, so that only the numbers can give a footer away.
STATISTICS = {
    "Summe": np.sum,
    "Anzahl": len,
    "Mittel": np.mean,
    "geometrisch": stats.gmean,
    "Zentralwert": np.median,
    "Streuung": lambda values: np.std(values, ddof=1),
    "kleinster": np.min,
    "größter": np.max,
    "Perzentil": lambda values: np.percentile(values, 90),
}


def numbers(rng):
    """Returns 2 to 4 related columns, some sorted, from one-digit integers to full precision."""
    rows, columns = rng.choice([4, 6, 8, 12, 20, 50, 200]), rng.integers(2, 5)
    first = rng.lognormal(0, rng.choice([0.2, 0.6, 1.2]), (rows, 1))
    first = np.sort(first, axis=0) if rng.random() < 0.4 else first
    noise = rng.lognormal(0, rng.choice([0.02, 0.1, 0.5]), (rows, columns))
    values = 4 * first ** rng.choice([1, 1, -1], columns) * noise
    return np.ceil(values * 10.0 ** (digits := rng.choice([0, 1, 2, 3, 9]))) / 10.0**digits


def is_refused(rows):
    header = ["design", *(f"x{at}" for at in range(1, len(rows[0])))]
    text = "".join(",".join(map(str, row)) + "\n" for row in [header, *rows])
    try:
        read_table(io.StringIO(text))
    except ValueError:
        return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=int, nargs="?", default=3000)
    parser.add_argument("--seed", type=int, default=102)
    options = parser.parse_args()
    rng, outcomes = np.random.default_rng(options.seed), defaultdict(list)
    for _ in range(options.tables):
        values, kind = numbers(rng), rng.choice([*LABELS])
        rows = [[LABELS[kind](at, len(values)), *row] for at, row in enumerate(values.tolist())]
        footer = [
            [name, *(round(float(STATISTICS[name](each)), 3) for each in values.T)]
            for name in rng.choice([*STATISTICS], rng.choice([1, 1, 2, 3]), replace=False)
        ]
        outcomes[kind].append((is_refused(rows + footer), is_refused(rows)))
        outcomes["all"].append(outcomes[kind][-1])
    print("| labels | footers found | sound tables refused |\n|---|---|---|")
    for kind in (*LABELS, "all"):
        found, refused = np.mean(outcomes[kind], axis=0)
        print(f"| {kind} | {found:.0%} | {refused:.2%} |")


if __name__ == "__main__":
    main()
