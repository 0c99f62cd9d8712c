"""Writes caches.csv by simulating one workload with cachegrind on 288 cache hierarchies.

It needs gcc and valgrind, and takes a few minutes. README.md in this folder describes the columns.
"""

import csv
import itertools
import math
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

HERE = Path(__file__).parent
ROUNDS = 20
CALIBRATION_RUNS = 12
L2_WAYS = 8
ADDRESS_BITS = 32


class Design(NamedTuple):
    l1_kib: int
    l1_ways: int
    line_bytes: int
    l2_kib: int


DESIGNS = [
    Design(*parameters)
    for parameters in itertools.product(
        (2, 4, 8, 16, 32, 64), (1, 2, 4, 8), (32, 64, 128), (64, 128, 256, 512)
    )
]


def simulate(program: Path, design: Design, rounds: int) -> int:
    """Returns the cycles of an in-order core that stalls on every miss that cachegrind counts."""
    with tempfile.NamedTemporaryFile("r") as report:
        command = [
            "valgrind",
            "--tool=cachegrind",
            "--cache-sim=yes",
            f"--I1=16384,4,{design.line_bytes}",
            f"--D1={design.l1_kib * 1024},{design.l1_ways},{design.line_bytes}",
            f"--LL={design.l2_kib * 1024},{L2_WAYS},{design.line_bytes}",
            f"--cachegrind-out-file={report.name}",
            str(program),
            str(rounds),
        ]
        subprocess.run(command, check=True, capture_output=True)
        lines = {line.split()[0]: line.split()[1:] for line in report if line.strip()}
    events = dict(zip(lines["events:"], map(int, lines["summary:"]), strict=True))
    l1_misses = events["I1mr"] + events["D1mr"] + events["D1mw"]
    l2_misses = events["ILmr"] + events["DLmr"] + events["DLmw"]
    l2_latency = 8 + design.line_bytes // 32
    memory_latency = 80 + design.line_bytes // 4
    return events["Ir"] + l1_misses * l2_latency + l2_misses * memory_latency


def area_kbit(design: Design) -> float:
    """Counts the data, tag, valid and dirty bits of both data caches. An L1 bit counts as two."""

    def bits(kib: int, ways: int) -> float:
        tag = ADDRESS_BITS - math.log2(kib * 1024 / ways)
        return kib * 1024 / design.line_bytes * (8 * design.line_bytes + tag + 2)

    return (2 * bits(design.l1_kib, design.l1_ways) + bits(design.l2_kib, L2_WAYS)) / 1024


def power_law(cycles: list[int]) -> list[int]:
    """Estimates cycles as a product of powers of the parameters, fitted to random designs."""
    terms = np.column_stack([np.ones(len(DESIGNS)), np.log(DESIGNS)])
    known = np.random.default_rng(0).choice(len(DESIGNS), CALIBRATION_RUNS, replace=False)
    exponents = np.linalg.lstsq(terms[known], np.log(cycles)[known])[0]
    return [round(value) for value in np.exp(terms @ exponents)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        program = Path(folder, "workload")
        subprocess.run(["gcc", "-O1", "-o", program, HERE / "workload.c"], check=True)
        cycles = list(pool.map(lambda design: simulate(program, design, ROUNDS), DESIGNS))
        short_run = list(pool.map(lambda design: ROUNDS * simulate(program, design, 1), DESIGNS))
    with (HERE / "caches.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*Design._fields, "area_kbit", "cycles", "power_law", "short_run"])
        for design, *values in zip(DESIGNS, cycles, power_law(cycles), short_run, strict=True):
            writer.writerow([*design, round(area_kbit(design), 2), *values])


if __name__ == "__main__":
    main()
