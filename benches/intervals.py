"""How often `compare`'s 95% intervals hold the truth, and how often it parts two equal models.

Samples come from a population of a million designs. Rows without estimates pin the front and the
ranges, so that a design has the same weight in each sample as in the population.
"""

import argparse
import itertools
import warnings
from collections import defaultdict
from multiprocessing import Pool

import numpy as np
from scipy import special

import fidcore

METRICS = ("fm_tau", "fm_rho", "wfm_tau", "wfm_rho")
NOISES = {
    "Gaussian": lambda rng, n: rng.normal(size=n),
    "t, 3 degrees": lambda rng, n: rng.standard_t(3, n) / np.sqrt(3),
    "Cauchy": lambda rng, n: rng.standard_cauchy(n) / 3,
    "3% gross errors": lambda rng, n: rng.normal(size=n) * np.where(rng.random(n) < 0.03, 20, 0.7),
}
CORRELATIONS = (0, 0.5, 0.8, 0.95)
SIZES = (20, 100, 250, 1000)
POPULATION = 10**6
# A setting is judged on a size only if at least this share of its samples have that size.
LEAST_SHARE = 0.25

_LINE = np.linspace(0, 1, 501)
ANCHORS = np.vstack([np.column_stack([_LINE, 1 - _LINE]), [[1, 3]]])


def draw(rng, n, noise, correlation, tied, lean):
    """A space in which 7% of designs are on the front, and two equally good models of it.

    With `lean`, the designs near the front are mostly those with low actual values.
    """
    x = rng.normal(size=n)
    a, b = (correlation * x + np.sqrt(1 - correlation**2) * NOISES[noise](rng, n) for _ in "ab")
    height = lean * x + np.sqrt(1 - lean**2) * rng.normal(size=n)
    gap = np.where(height < -1.5, 0, np.minimum(0.004 + (height + 1.5) / 2, 2))
    if tied:
        x, a, b = (np.round(2 * values) / 2 for values in (x, a, b))
    points = np.column_stack([special.ndtr(x), special.ndtr(-x) + gap])
    blanks = np.full(len(ANCHORS), np.nan)
    space = fidcore.DesignSpace(np.vstack([points, ANCHORS]), nan_policy="omit")
    return space, {"a": np.r_[a, blanks], "b": np.r_[b, blanks]}


def size_class(metric, score):
    if not metric.startswith("w"):
        return "100 and up" if score.n >= 100 else "20"
    return "20 and up" if score.effective_n >= 20 else "10 to 20"


def simulate(job):
    """For each metric and size: samples with an interval, hits, and false alarms."""
    seed, samples, setting = job
    rng, tallies = np.random.default_rng(seed), defaultdict(lambda: np.zeros(3))
    space, models = draw(rng, POPULATION, *setting)
    truths = space.score(models, 0)
    warnings.simplefilter("ignore", fidcore.UndefinedMetricWarning)
    for n, _ in itertools.product(SIZES, range(samples)):
        space, models = draw(rng, n, *setting)
        result = space.compare(models, 0)
        for metric in METRICS:
            if not np.isnan(p_value := result.difference("a", "b", metric).p_value):
                low, high = result.interval("a", metric)
                truth = np.mean([getattr(each, metric) for each in truths])
                key = metric, size_class(metric, result.scores["a"]), n
                tallies[key] += 1, low <= truth <= high, p_value < 0.05
    return dict(tallies)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=4000, help="for each setting and size")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    settings = list(itertools.product(NOISES, CORRELATIONS, (False, True), (0, 0.8)))
    jobs = [((options.seed, at), options.samples, each) for at, each in enumerate(settings)]
    rates = defaultdict(list)
    with Pool() as pool:
        for (noise, *_), tallies in zip(settings, pool.imap(simulate, jobs), strict=True):
            for (metric, size, _), (count, *events) in tallies.items():
                if count >= LEAST_SHARE * options.samples:
                    rates[metric, size, noise].append(100 * np.array(events) / count)

    print("| metric | points |", " | ".join(NOISES), "| false alarms |")
    print("|---" * (len(NOISES) + 3) + "|")
    rows = sorted({key[:2] for key in rates}, key=lambda key: (METRICS.index(key[0]), len(key[1])))
    for metric, size in rows:
        found = [np.array(rates[metric, size, noise]).T for noise in NOISES]
        cells = [f"{hits.min():.1f}–{hits.max():.1f}" for hits, _ in found]
        alarms = max(each.max() for _, each in found)
        print(f"| `{metric}` | {size} |", " | ".join(cells), f"| {alarms:.1f} |")


if __name__ == "__main__":
    main()
