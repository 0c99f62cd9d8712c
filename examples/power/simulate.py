"""Writes counters.csv, which holds synthetic samples of a core with a known power model."""

import csv
from pathlib import Path

import numpy as np

# The values are IPC, then cache misses, branch misses and page faults per instruction.
WORKLOADS = {
    "compile": (1.1, 0.004, 0.008, 4e-6),
    "compress": (1.6, 0.002, 0.011, 1e-6),
    "database": (0.7, 0.016, 0.005, 3e-6),
    "encrypt": (2.6, 0.0005, 0.001, 2e-6),
    "graph": (0.4, 0.045, 0.014, 2e-6),
    "matrix": (2.2, 0.007, 0.0005, 1e-6),
    "parse": (1.4, 0.001, 0.017, 3e-6),
    "render": (1.9, 0.003, 0.004, 5e-6),
    "sort": (0.9, 0.011, 0.022, 2e-6),
    "stream": (0.8, 0.036, 0.001, 4e-6),
}
EVENTS = ["ev_cycles", "ev_instructions", "ev_cache_misses", "ev_branch_misses", "ev_page_faults"]
IDLE_WATTS, JOULES = 0.4, [4e-10, 3e-10, 1.2e-8, 6e-9, 0]
SAMPLES = 40

rng, rows = np.random.default_rng(0), []
for workload, (ipc, *rates) in WORKLOADS.items():
    for _ in range(SAMPLES):
        cycles = 2e9 * rng.uniform(0.3, 1)
        instructions = cycles * ipc * rng.lognormal(0, 0.1)
        events = np.array(
            [cycles, instructions, *(instructions * rng.lognormal(np.log(rates), 0.2))]
        )
        watts = (IDLE_WATTS + events @ JOULES) * rng.normal(1, 0.02)
        fault = rng.choice(["", "spike", "dropout", "glitch"], p=[0.91, 0.03, 0.03, 0.03])
        if fault == "glitch":
            events[rng.integers(4)] *= rng.uniform(50, 200)
        watts = {"spike": watts + rng.uniform(2, 6), "dropout": 0.001}.get(fault, watts)
        rows.append([workload, *events.astype(int), round(watts, 3), fault])

with Path(__file__).with_name("counters.csv").open("w", newline="") as file:
    csv.writer(file, lineterminator="\n").writerows(
        [["workload", *EVENTS, "watts", "fault"], *rows]
    )
