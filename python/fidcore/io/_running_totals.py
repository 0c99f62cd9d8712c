"""Finds the gem5 dumps that were not reset, and turns their totals into each interval's counts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

type _Floats = NDArray[np.float64]
type _Flags = NDArray[np.bool_]

_TICKS = [("finalTick", "simTicks"), ("final_tick", "sim_ticks")]
# These hold at the moment of a dump, so they are as true of an interval as of the run.
_STATE = re.compile(
    r"(finalTick|final_tick|sim_?[fF]req|hostMemory|host_mem_usage|.*\.(clock|voltage|peakBW)"
    r"|.*::(bucket_size|min_bucket|max_bucket))"
)
_UNIT = re.compile(r"(?:^|\s)\((Ratio|Watt|Volt|Celsius|\(.*/.*\))\)$")
# Old versions of gem5 write no units, and newer ones give many means and levels the unit Count.
_NO_COUNT = re.compile(
    r"\b(avg|average|g?mean|stdev|min|max|peak|rate|ratio|ipc|cpi|bw|util\w*|percent\w*|frac\w*"
    r"|accuracy|coverage|occupancies|task id|in use|(sampled|total) refs|warmup)\b"
)
_FRACTIONAL_COUNT = re.compile(r"\b(seconds|energy|samples)$")
_BUCKET = re.compile(r"(.*)::(-?\d.*|bucket_size)")


def find_running_totals(names: Sequence[str], values: _Floats, runs: Iterable[range]) -> _Flags:
    """Marks each dump that counts from the same tick as the dump before it."""
    is_total = np.zeros(values.shape[1], bool)
    for pair in _TICKS:
        if set(pair) <= set(names):
            now, counted = (values[names.index(name)] for name in pair)
            # Doubles round the ticks of a simulation that is hours long.
            has_same_start = np.abs(np.diff(now - counted)) <= now[1:] * 2**-51
            is_total[1:] |= has_same_start & (counted[:-1] > 0) & (np.diff(now) >= 0)
    is_total[[run.start for run in runs]] = False
    return is_total


def subtract_totals(
    names: Sequence[str], samples: Sequence[str], values: _Floats, is_total: _Flags
) -> None:
    """Subtracts the dump before from each marked one, and blanks whatever is not a count."""
    dumps = np.flatnonzero(is_total)
    totals = values[:, dumps]
    # gem5 leaves out many counts while they are 0.
    steps = np.nan_to_num(totals) - np.nan_to_num(values[:, dumps - 1])
    # gem5 writes six decimals.
    counts = np.where(np.isnan(totals), np.nan, np.where(steps % 1, steps.round(6), steps))
    histograms = defaultdict(list)
    for at, (name, sample) in enumerate(zip(names, samples, strict=True)):
        if bucket := _BUCKET.fullmatch(name):
            histograms[bucket[1]].append(at)
        if not _is_count(name, sample, values[at]) or (not bucket and (steps[at] < 0).any()):
            counts[at] = np.nan
    # A histogram merges its buckets as its range grows, and then they match none from before.
    for buckets in histograms.values():
        sizes = [at for at in buckets if names[at].endswith("::bucket_size")]
        has_grown = (steps[buckets] < 0).any(axis=0) | steps[sizes].any(axis=0)
        counts[np.ix_(buckets, has_grown)] = np.nan
    is_state = np.array([bool(_STATE.fullmatch(name)) for name in names])
    values[:, dumps] = np.where(is_state[:, None], totals, counts)


def _is_count(name: str, sample: str, values: _Floats) -> bool:
    """`sample` is the statistic's value and description, as gem5 first wrote them."""
    own, _, entry = name.partition("::")
    own = own.rpartition(".")[2] + (f" {entry}" if entry.islower() else "")
    words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", own).lower()
    if _UNIT.search(sample) or _NO_COUNT.search(words):
        return False
    is_whole = sample.split(maxsplit=1)[0].isdigit() and not (values % 1 > 0).any()
    return is_whole or bool(_FRACTIONAL_COUNT.search(words))
