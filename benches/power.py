"""Public data sets, their held-out splits, and the faults that are put into them."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Counters(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    """The number of each row's workload, or of its block of time."""


def armpm(folder):
    table = pd.read_csv(folder / "armpm-parsec/data.tsv", sep="\t")
    return _counters(table.loc[:, "CPU_CYCLES":], table["A15 Power(W)"], table["Benchmark"])


def powmon(folder, cluster="A15"):
    table = pd.read_csv(folder / "powmon-a15/data.csv")
    volts, hertz = table[f"Voltage {cluster}"], table[f"Frequency {cluster}"]
    terms = table.filter(regex=f"^Average {cluster}").mul(volts**2, axis=0)
    terms = terms.assign(v=volts, v2f=volts**2 * hertz)
    return _counters(terms, table[f"Power {cluster}"], table["Workload Name"])


def kepler(folder):
    table = pd.read_csv(folder / "kepler-rapl/data.csv")
    blocks = pd.Series(np.arange(len(table)) * 20 // len(table))
    return _counters(table.iloc[:, 1:7], table["package_power"], blocks)


def archpower(folder, name, by):
    """`by` is a column of labels, or None for a group a row."""
    table = pd.read_csv(folder / f"archpower/{name}.csv").dropna(axis=1)
    return _counters(table.iloc[:, 3:], table["total_power"], table[by] if by else table.index)


def measured(folder, name):
    """One of `TABLES`."""
    table = pd.read_csv(folder / f"power/{name}.csv")
    return _counters(table.iloc[:, 2:], table["watts"], table["workload"])


def fpga_logic(folder):
    table = pd.read_csv(folder / "spector/data.csv").dropna(subset="est_logic_pct")
    estimates = table.filter(regex="^est_.*_pct$").dropna(axis=1)
    return _counters(estimates, table["logic"], table["benchmark"])


def network_latency(folder):
    table = pd.read_csv(folder / "nasbench-201/data.csv")
    # One row marks a failed proxy with -1e8, and would decide every method's held-out error.
    table = table[(table > -1e8).all(axis=1)]
    cells = table["edge1"] * 5 + table["edge2"]
    return _counters(table.loc[:, "epe_nas":], table["edgegpu_latency"], cells)


def kernel_time(folder):
    table = pd.read_csv(folder / "gpu-convolution/data.csv").loc[:, :"A4000"]
    table = table.apply(pd.to_numeric, errors="coerce").dropna()
    return _counters(table.iloc[:, :-1], table["A4000"], table["block_size_x"])


def _counters(features, power, labels):
    return Counters(features.to_numpy(float), power.to_numpy(float), labels.factorize()[0])


CHIPS = {"armpm-parsec": armpm, "powmon-a15": powmon, "kepler-rapl": kepler}
TABLES = (
    "opteron-6234",
    "xeon-2640",
    "xeon-2650",
    "cbench-raw",
    "cbench-1freq",
    "cbench-v2",
    "titanx-micro",
    "titanx-real",
    "specpower",
)
# No rule or constant of fit_robust may be chosen by these.
UNSEEN = fpga_logic, network_latency, kernel_time


def training_masks(groups, rng):
    """Five, each without a fifth of the groups."""
    folds = (rng.permutation(groups.max() + 1) % 5)[groups]
    return [folds != fold for fold in range(5)]


def percent_of_mean(predicted, y):
    return 100 * np.abs(predicted - y).mean() / y.mean()


def _some(rng, y, share):
    return rng.choice(len(y), int(share * len(y)), replace=False)


def spikes(rng, X, y, groups):
    rows = _some(rng, y, 0.1)
    y[rows] += rng.uniform(3, 10, len(rows)) * y.std()


def stuck_at_zero(rng, X, y, groups):
    y[_some(rng, y, 0.1)] = 0


def glitches(rng, X, y, groups, sizes=(20, 200)):
    rows = _some(rng, y, 0.05)
    columns = rng.integers(X.shape[1], size=len(rows))
    X[rows, columns] += rng.uniform(*sizes, len(rows)) * X.std(axis=0)[columns]


def stuck_high(rng, X, y, groups):
    y[_some(rng, y, 0.1)] = np.quantile(y, 0.8)


def dips(rng, X, y, groups):
    rows = _some(rng, y, 0.1)
    y[rows] *= rng.uniform(0, 0.5, len(rows))


def milliwatts(rng, X, y, groups):
    y[_some(rng, y, 0.05)] *= 1000


def swapped_readings(rng, X, y, groups):
    rows = _some(rng, y, 0.1)
    y[rows] = y[rng.permutation(rows)]


def burst(rng, X, y, groups):
    start = rng.integers(len(y) * 9 // 10)
    y[start : start + len(y) // 12] += 3 * y.std()


def wrapped_counter(rng, X, y, groups):
    column = X.mean(axis=0).argmax()
    X[_some(rng, y, 0.05), column] += 4 * X[:, column].max()


def blank_counters(rng, X, y, groups):
    X[_some(rng, y, 0.05)] = 0


def inflated_counters(rng, X, y, groups):
    X[_some(rng, y, 0.05)] *= 1000


def small_glitches(rng, X, y, groups):
    glitches(rng, X, y, groups, sizes=(5, 20))


def run_of_glitches(rng, X, y, groups):
    start, column, count = rng.integers(len(y) * 9 // 10), rng.integers(X.shape[1]), len(y) // 20
    X[start : start + count, column] += rng.uniform(20, 200, count) * X[:, column].std()


def tenfold_counter(rng, X, y, groups):
    rows = _some(rng, y, 0.05)
    X[rows, rng.integers(X.shape[1], size=len(rows))] *= 10


def doubled_or_halved_readings(rng, X, y, groups):
    rows = _some(rng, y, 0.08)
    y[rows] *= rng.choice([0.5, 2], len(rows))


def lost_readings(rng, X, y, groups):
    y[_some(rng, y, 0.08)] = 0


def readings_in_another_unit(rng, X, y, groups):
    y[_some(rng, y, 0.08)] *= 1000


def counter_in_another_unit(rng, X, y, groups, factor=1000):
    X[_some(rng, y, 0.08), rng.integers(X.shape[1])] *= factor


def counter_ten_times_too_high(rng, X, y, groups):
    counter_in_another_unit(rng, X, y, groups, factor=10)


def counter_in_a_larger_unit(rng, X, y, groups):
    counter_in_another_unit(rng, X, y, groups, factor=1e-3)


def lost_counter(rng, X, y, groups):
    counter_in_another_unit(rng, X, y, groups, factor=0)


def hot_workload(rng, X, y, groups):
    y[groups == rng.choice(np.unique(groups))] *= 1.5


def none(rng, X, y, groups):
    pass


MAIN_FAULTS = (none, spikes, stuck_at_zero, glitches)
OTHER_FAULTS = (
    stuck_high,
    dips,
    milliwatts,
    swapped_readings,
    burst,
    wrapped_counter,
    blank_counters,
    inflated_counters,
    tenfold_counter,
    small_glitches,
)
TABLE_FAULTS = (
    none,
    doubled_or_halved_readings,
    lost_readings,
    readings_in_another_unit,
    counter_in_another_unit,
    counter_ten_times_too_high,
    counter_in_a_larger_unit,
    lost_counter,
    hot_workload,
)
# fit_robust cannot tell this from a real workload.
HARD_FAULTS = (run_of_glitches,)


def with_fault(fault, rng, X, y, groups=None):
    X, y = X.copy(), y.copy()
    fault(rng, X, y, groups)
    return X, y
