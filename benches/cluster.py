"""Times `fidcore.dask` on two worker processes of 1.5 GB each, beside the same job in plain Dask.

Each job runs in a fresh process, on a fresh cluster, from Parquet files in `folder`.
"""

import argparse
import json
import logging
import re
import subprocess
import sys
import time
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import moocore
import numpy as np
import pandas as pd
import scipy.stats
from distributed import Client, LocalCluster
from timing import duration

import fidcore
import fidcore.dask as on_dask

FILE_ROWS = 2_000_000
NAMES = {"actual": "time", "estimated": "model", "others": "area"}
COUNTERS = [f"c{number}" for number in range(10)]


def continuous(rng, rows, _):
    actual = rng.lognormal(size=rows)
    area, model = rng.lognormal(0, 0.5, rows) / actual, actual * rng.lognormal(0, 0.2, rows)
    return pd.DataFrame({"time": actual, "area": area, "model": model})


def one_value(rng, rows, total):
    """Nine rows in ten have the same actual value, and the estimates have a hundred values."""
    frame = continuous(rng, rows, total)
    return frame.assign(
        time=frame["time"].mask(rng.random(rows) < 0.9, 1.0), model=np.log(frame["model"]).round(1)
    )


def small_groups(rng, rows, total):
    """Groups of about 100 rows, scattered over all files."""
    return continuous(rng, rows, total).assign(app=rng.integers(total // 100, size=rows))


def counters(rng, rows, _):
    frame = pd.DataFrame(rng.lognormal(size=(rows, len(COUNTERS))), columns=COUNTERS)
    return frame.assign(watts=frame.sum(axis=1) + rng.standard_t(3, rows))


def forty_counters(rng, rows, _):
    frame = pd.DataFrame(rng.lognormal(size=(rows, 40))).add_prefix("c")
    return frame.assign(watts=frame.sum(axis=1) + rng.standard_t(3, rows))


def score(table):
    return on_dask.score_table(table, **NAMES).scores[0].to_dict()


def bare_shuffle(table):
    return int(table.shuffle("area").map_partitions(len).compute().sum())


def score_groups(table):
    return np.mean([each.fm_tau for each in on_dask.score_table(table, **NAMES, by="app").scores])


def groupby_scipy(table):
    def tau(rows):
        return scipy.stats.kendalltau(rows["time"], rows["model"]).statistic

    return table.groupby("app")[["time", "model"]].apply(tau, meta=(None, float)).mean().compute()


def front(table):
    points = table[["time", "area"]]
    return len(points[on_dask.pareto_front(points)].compute())


def moocore_on_partitions(table):
    def own_front(rows):
        return rows[moocore.is_nondominated(rows.to_numpy(), keep_weakly=True)]

    return len(own_front(table[["time", "area"]].map_partitions(own_front).compute()))


def ols(table):
    return on_dask.fit_ols(table, target="watts", features=COUNTERS).intercept


def odm(table):
    return on_dask.fit_odm(table, target="watts", features=COUNTERS).intercept


def dask_lstsq(table):
    rows = table.assign(one=1.0)[["one", *COUNTERS, "watts"]].to_dask_array(lengths=True)
    return da.linalg.lstsq(rows[:, :-1], rows[:, -1])[0].compute()[0]


def all_subsets(table):
    features = [name for name in table.columns if name != "watts"]
    model = on_dask.fit_aodm(table, target="watts", features=features, subsets="all")
    sampled = on_dask.fit_aodm(table, target="watts", features=features, subsets=10**6)
    return (abs(sampled.coef - model.coef) / sampled.standard_error).max()


# Each job's input, fidcore's side, the peer, and whether their answers must agree.
JOBS = {
    "score_table": (continuous, score, bare_shuffle, False),
    "score_table, one value in 90%": (one_value, score, bare_shuffle, False),
    "score_table, groups of 100": (small_groups, score_groups, groupby_scipy, True),
    "pareto_front": (continuous, front, moocore_on_partitions, True),
    "fit_ols": (counters, ols, dask_lstsq, True),
    "fit_odm": (counters, odm, dask_lstsq, False),
}


def files_of(make, rows, folder):
    path = folder / f"{make.__name__}-{rows}"
    path.mkdir(parents=True, exist_ok=True)
    for number, start in enumerate(range(0, rows, FILE_ROWS)):
        if not (file := path / f"{number:05}.parquet").exists():
            frame = make(np.random.default_rng(number), min(FILE_ROWS, rows - start), rows)
            frame.to_parquet(file)
    return path


def peak_megabytes():
    """Unlike `getrusage`, this is not inherited from the parent."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) >> 10


def run_here(job, path):
    """Prints the time, the answer, and the peak memory of this process and of a worker."""
    logging.getLogger("distributed.shuffle").setLevel(logging.ERROR)
    limit = None if job == "dask_lstsq" else "1.5GB"  # It does not fit.
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, memory_limit=limit, **local) as cluster,
        Client(cluster) as client,
    ):
        first = set(client.nthreads())
        client.run(exec, "import fidcore.dask, moocore, scipy.stats")
        start = time.perf_counter()
        answer = globals()[job](dd.read_parquet(path))
        seconds = time.perf_counter() - start
        assert set(client.nthreads()) == first, "a worker ran out of memory"
        print(
            json.dumps(
                [seconds, answer, peak_megabytes(), max(client.run(peak_megabytes).values())]
            )
        )


def run_afresh(job, path):
    command = [sys.executable, __file__, str(path), "--run", job.__name__]
    return json.loads(subprocess.check_output(command))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the tables are written, once")
    parser.add_argument("--rows", type=float, nargs="+", default=[1e7, 1e8])
    parser.add_argument("--jobs", default="", help="a pattern that their names must hold")
    parser.add_argument("--check", action="store_true", help="score each space in memory too")
    parser.add_argument("--subsets", action="store_true", help="walk all of 40 features instead")
    parser.add_argument("--run", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        return run_here(options.run, options.folder)
    if options.subsets:
        seconds, gap, *_ = run_afresh(all_subsets, files_of(forty_counters, 10**5, options.folder))
        return print(f"{duration(seconds)}; a sample's mean is within {gap:.1f} standard errors")
    print(
        "| job | rows | time | client, worker (MB) | peer | its time |\n|---|---|---|---|---|---|"
    )
    for name, (make, ours, peer, must_agree) in JOBS.items():
        for rows in map(int, options.rows if re.search(options.jobs, name) else ()):
            path = files_of(make, rows, options.folder)
            seconds, answer, client, worker = run_afresh(ours, path)
            peer_seconds, expected, *_ = run_afresh(peer, path)
            if must_agree:
                np.testing.assert_allclose(answer, expected, rtol=1e-9)
            if options.check and ours is score:
                whole = fidcore.score_table(pd.read_parquet(path), **NAMES).scores[0].to_dict()
                np.testing.assert_allclose([*answer.values()], [*whole.values()], 1e-12, 1e-12)
            print(
                f"| {name} | {rows:,} | {duration(seconds)} | {client}, {worker} "
                f"| {peer.__name__.replace('_', ' ')} | {duration(peer_seconds)} |",
                flush=True,
            )
    return None


if __name__ == "__main__":
    main()
