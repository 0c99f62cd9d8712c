"""Measures the memory that `score`, or a fit of 20 features, adds to its inputs. Linux only."""

import argparse
import multiprocessing
import re
import time
from pathlib import Path

import numpy as np
import patterns
from fits import counter_like

import fidcore


def with_area(pair, dtype=None):
    def make(rng, n):
        actual, estimated = pair(rng, n)
        columns = actual, estimated, rng.lognormal(0, 0.5, n) / actual
        return [column.astype(dtype or column.dtype, copy=False) for column in columns]

    return make


def nearly_all_front(rng, n):
    points = patterns.all_front(rng, n, 2)
    points[0] = 1
    return points[:, 0], points[:, 0] * rng.lognormal(0, 0.2, n), points[:, 1]


INPUTS = {name: with_area(pair) for name, pair in patterns.PAIRS.items()} | {
    "float32": with_area(patterns.continuous, np.float32),
    "nearly all front": nearly_all_front,
}

FITS = ("fit_ols", "fit_odm", "fit_aodm", "fit_robust")


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def added_by(call, *arguments):
    """The peak bytes that a call adds, the process's peak, and the seconds taken."""
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = resident("VmRSS"), time.perf_counter()
    call(*arguments)
    seconds, peak = time.perf_counter() - start, resident("VmHWM")
    return peak - before, peak, seconds


def report(name, n):
    rng = np.random.default_rng(0)
    if name in FITS:
        added, peak, seconds = added_by(getattr(fidcore, name), *counter_like(rng, n, 20))
    else:
        added, peak, seconds = added_by(fidcore.score, *INPUTS[name](rng, n))
    print(f"| {name} | {n:,} | {added / n:.0f} | {peak / 1e9:.1f} GB | {seconds:.2f} s |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", type=float)
    parser.add_argument("inputs", nargs="*", default=[*INPUTS, *FITS])
    options = parser.parse_args()
    print("| input | points | bytes a point | process peak | time |\n" + "|---" * 5 + "|")
    for name in options.inputs:
        # A fresh process has no freed memory to reuse unseen.
        process = multiprocessing.get_context("spawn").Process(
            target=report, args=(name, int(options.points))
        )
        process.start()
        process.join()


if __name__ == "__main__":
    main()
