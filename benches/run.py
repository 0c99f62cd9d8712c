"""Times fidcore's public calls beside the peers, checks the answers, and prints a table."""

import argparse
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

import decisions
import diagnosis
import fits
import groups
import numpy as np
import plots
from cases import SIZES, cases
from timing import duration, inputs_for, race, worth_racing

from fidcore._core import instruction_set

PACKAGES = (
    "fidcore numpy scipy hyper-corr fast-kendall-sc polars moocore paretoset shapely "
    "scikit-learn statsmodels matplotlib"
)


def describe_machine():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES.split())
    cpu = model[1] if model else platform.processor()
    return f"{cpu}, {instruction_set()}; Python {platform.python_version()}, {versions}"


def measure(case, n, target, seed):
    """A table cell, and what went wrong if anything did."""
    for call in (case.ours, *case.peers.values()):
        call(*case.make(np.random.default_rng(seed), 50))  # Some peers compile on first use.
    peers = worth_racing(case.peers, case.make, n)
    times, answers = race({"fidcore": case.ours} | peers, inputs_for(case.make, n, seed))
    ours = times.pop("fidcore")
    faults = [
        f"{name} disagrees"
        for name in peers
        if name not in case.unchecked
        and not np.allclose(answers[name], answers["fidcore"], rtol=0, atol=1e-9)
    ]
    if not times:
        return f"{duration(ours)}, no peer", faults
    fastest = min(times, key=times.get)
    ratio = times[fastest] / ours
    if ratio < target:
        faults.append(f"{ratio:.2f} times as fast, under the target of {target}")
    shown = f"{ratio:.1f}×" if ratio >= target else f"**{ratio:.1f}×**"
    return f"{duration(ours)}, {shown} {fastest.split()[0]}", faults


def time_metrics(options):
    chosen = [case for case in cases() if re.search(options.only, f"{case.call}, {case.pattern}")]
    if chosen:
        print("\n| call | input | 10² | 10⁴ | 10⁶ | 10⁷ |\n" + "|---" * 6 + "|")
    faults = []
    for case in chosen:
        cells = [""] * len(SIZES)
        for column, (n, target) in enumerate(zip(SIZES, case.targets, strict=False)):
            if options.smallest <= n <= options.largest:
                cells[column], found = measure(case, n, target, options.seed)
                faults += [f"{case.call}, {case.pattern}, {n:,} points: {fault}" for fault in found]
        print("|", " | ".join([case.call, case.pattern, *cells]), "|", flush=True)
    return faults


def time_rows(cases, measure, size, options):
    chosen = [
        case
        for case in cases
        if re.search(options.only, case.call) and options.smallest <= case.n <= options.largest
    ]
    if chosen:
        print(f"\n| call | input | {size} | time | times faster |\n" + "|---" * 5 + "|")
    faults = []
    for case in chosen:
        cells, found = measure(case, options.seed)
        faults += found
        print("|", " | ".join(cells), "|", flush=True)
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "only", nargs="?", default="", help="a regular expression for 'call, pattern'"
    )
    parser.add_argument("--largest", type=float, default=SIZES[-1], help="the most points to try")
    parser.add_argument("--smallest", type=float, default=0, help="the fewest points to try")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    print(describe_machine())
    faults = time_metrics(options)
    by_rows = [*decisions.cases(), *diagnosis.cases(), *plots.cases()]
    faults += time_rows(by_rows, decisions.measure, "points", options)
    faults += time_rows(fits.cases(), fits.measure, "rows × features", options)
    faults += time_rows(groups.cases(), groups.measure, "shape", options)
    print("", *faults or ["All answers agree, and all targets are met."], sep="\n")
    return any("disagrees" in fault for fault in faults)


if __name__ == "__main__":
    sys.exit(main())
