"""Times `fidcore.io` on tools' logs, beside a plain Python loop over their lines.

The logs are copies of the public samples, with other numbers in each `stats.txt`.
"""

import argparse
import inspect
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from timing import duration, race

from fidcore import io


def gem5_loop(folder):
    rows = []
    for path in sorted(folder.glob("*/stats.txt")):
        with path.open() as lines:
            for line in lines:
                if line.startswith("---------- Begin"):
                    rows.append(row := {})
                elif len(words := line.split(None, 2)) > 1 and line[0] != "-":
                    row[words[0]] = float(words[1])
    return rows


def mcpat_loop(folder):
    rows = []
    for path in sorted(folder.glob("*/mcpat.txt")):
        rows.append(row := {})
        with path.open() as lines:
            for line in lines:
                label, sign, figure = line.partition(" = ")
                if not sign:
                    heading = line.strip()
                else:
                    row[heading, label] = float(figure.split()[0])
    return rows


def perf_loop(path):
    rows = defaultdict(lambda: defaultdict(float))
    with path.open() as lines:
        for line in lines:
            time, _, value, _, event, _ = line.split("\t", 5)
            rows[time][event] += float(value)
    return rows


def perf_default_loop(path):
    rows = defaultdict(lambda: defaultdict(float))
    with path.open() as lines:
        for line in lines:
            time, _, value, *_, event = line.partition("#")[0].split()
            rows[time][event] += float(value.replace(",", ""))
    return rows


def as_default_output(line):
    """Rewrites a line of `perf stat -x` as perf would have written it without that flag."""
    time, cpu, value, unit, event, _ = line.split("\t", 5)
    count = f"{float(value):18,.{2 * ('.' in value)}f} {unit:<4} {event:<32}"
    return f"{time} {cpu:<6} {count} #    1.024 CPUs utilized\n"


def in_a_process(*arguments):
    """The lines that it prints."""
    found = subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    return found.stdout.splitlines()


def collect_command(folder):
    return in_a_process("-m", "fidcore", "collect", "--gem5", folder, "--format", "csv")


def collect_script(folder):
    program = (
        f"{inspect.getsource(gem5_loop)}\nimport pathlib, sys, polars as pl\n"
        "pl.DataFrame(gem5_loop(pathlib.Path(sys.argv[1]))).write_csv(sys.stdout)"
    )
    return in_a_process("-c", program, folder)


def write_logs(data, folder):
    rng, report = np.random.default_rng(0), (data / "mcpat/xeon.txt").read_text()
    samples = [path.read_text() for path in sorted(data.glob("archpower/runs/*/stats.txt"))]
    for run in range(1000):
        (folder / f"run{run}").mkdir()
        digits = str.maketrans("123456789", "".join(rng.permutation(list("123456789"))))
        stats = re.sub(r" [\d.]+ ", lambda match, d=digits: match[0].translate(d), samples[run % 3])
        (folder / f"run{run}/stats.txt").write_text(stats)
        (folder / f"run{run}/mcpat.txt").write_text(report)
    lines = [
        line.split("\t", 1) for line in (data / "perf/per-cpu-tabs.txt").read_text().splitlines()
    ]
    later = [
        f"{float(time) + 11 * turn:16.9f}\t{rest}\n" for turn in range(100) for time, rest in lines
    ]
    (folder / "perf.txt").write_text("".join(later))
    (folder / "default.txt").write_text("".join(map(as_default_output, later)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the public data sets")
    print("| logs | fidcore | Python loop | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        write_logs(parser.parse_args().folder, folder := Path(name))
        for label, ours, loop, path in [
            ("1,000 `stats.txt`", lambda at: io.read_gem5(at / "run*"), gem5_loop, folder),
            (
                "1,000 McPAT reports",
                lambda at: io.read_mcpat(at / "*/mcpat.txt"),
                mcpat_loop,
                folder,
            ),
            ("a million lines of perf", io.read_perf, perf_loop, folder / "perf.txt"),
            (
                "the same, in its default format",
                io.read_perf,
                perf_default_loop,
                folder / "default.txt",
            ),
            ("`fidcore collect` on the `stats.txt`", collect_command, collect_script, folder),
        ]:
            times, answers = race({"fidcore": ours, "loop": loop}, [(path,)])
            assert len(answers["fidcore"]) == len(answers["loop"])
            cells = [duration(times[each]) for each in ("fidcore", "loop")]
            print(f"| {label} | {' | '.join(cells)} | {times['loop'] / times['fidcore']:.1f} |")


if __name__ == "__main__":
    main()
