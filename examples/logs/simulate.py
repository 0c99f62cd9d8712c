"""Writes synthetic run folders in the formats of gem5 and McPAT: python simulate.py FOLDER."""

import sys
from pathlib import Path

import numpy as np

WORKLOADS = ["aes", "bzip", "fft", "gemm", "jpeg", "lu", "md5", "qsort", "sha", "spmv", "tsp", "xz"]
VOLTS_AT_MHZ = {600: 0.8, 1000: 0.9, 1400: 1.0, 1800: 1.15}
# Each event has a typical count per cycle, and an energy in nanojoules at 1 V.
EVENTS = {
    "committedInsts": (0.9, 0.25),
    "dcache.overallAccesses::total": (0.3, 0.3),
    "dcache.overallMisses::total": (0.01, 6.0),
    "icache.overallMisses::total": (0.002, 0),
    "branchPred.lookups": (0.15, 0),
    "branchPred.condIncorrect": (0.008, 0),
    "fpAluAccesses": (0.1, 0.8),
    "mmu.dtb.misses": (0.0005, 0),
}
STATS = """
---------- Begin Simulation Statistics ----------
{}

---------- End Simulation Statistics   ----------
"""
REPORT = """McPAT (version 1.3 of Feb, 2015) results (current print level is 1)
{rule}
  Technology 28 nm
  Core clock Rate(MHz) {mhz}

{rule}
Processor:
  Area = 4.2 mm^2
  Total Leakage = {leakage:.6g} W
  Runtime Dynamic = {dynamic:.6g} W

{rule}
"""

rng = np.random.default_rng(0)
typical, nanojoules = np.array(list(EVENTS.values())).T
for workload in WORKLOADS:
    rates, bias = typical * rng.lognormal(0, 0.5, len(typical)), rng.normal(1, 0.015)
    for mhz, volts in VOLTS_AT_MHZ.items():
        seconds = round(rng.uniform(0.1, 0.5), 6)
        counts = (rates * rng.lognormal(0, 0.05, len(rates)) * mhz * 1e6 * seconds).round()
        stats = {"simSeconds": seconds, "system.voltage_domain.voltage": volts}
        stats |= {"system.clk_domain.clock": round(1e6 / mhz)}
        stats |= {
            f"system.cpu.{name}": int(count) for name, count in zip(EVENTS, counts, strict=True)
        }
        dynamic = (counts @ nanojoules * 1e-9 / seconds + 1e-4 * mhz) * volts**2 * bias

        folder = Path(sys.argv[1], f"{workload}_{mhz}")
        (folder / "m5out").mkdir(parents=True, exist_ok=True)
        lines = "\n".join(f"{name:<40} {value:>12}" for name, value in stats.items())
        (folder / "m5out/stats.txt").write_text(STATS.format(lines))
        report = REPORT.format(rule="*" * 89, mhz=mhz, leakage=0.2 * volts, dynamic=dynamic)
        (folder / "mcpat.txt").write_text(report)
