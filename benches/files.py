"""Times the commands on files, beside the short scripts that they replace.

Each contender is a fresh process, so the times include imports.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import duration

import fidcore

WRITE = """
import sys, numpy as np, patterns, polars as pl
rng, n = np.random.default_rng(0), int(sys.argv[2])
actual, estimate = patterns.continuous(rng, n)
knobs = {f"knob{number}": rng.integers(0, 64, n) for number in range(5)}
area = rng.lognormal(0, 0.5, n) / actual
table = pl.DataFrame({**knobs, "actual": actual, "estimate": estimate, "area": area})
(table.write_csv if sys.argv[1].endswith("csv") else table.write_parquet)(sys.argv[1])
"""
PEER = """
import sys, {library}
from scipy import stats
table = {library}.read_{kind}(sys.argv[1], {option}=["actual", "estimate"])
x, y = table["actual"].to_numpy(), table["estimate"].to_numpy()
print(stats.kendalltau(x, y).statistic, stats.spearmanr(x, y).statistic)
"""
FIDCORE = ["-m", "fidcore"]
READ = "import sys, polars as pl; table = pl.read_csv(sys.argv[1]); X = table.select('^knob.$')\n"
# Each command's arguments, and a script that does its job.
COMMANDS = {
    "score {file} --actual actual --estimate estimate --other area": PEER.format(
        library="polars", kind="csv", option="columns"
    ),
    "front {file} --objective actual --objective area --format csv": READ
    + "import moocore; on_front = moocore.is_nondominated(table['actual', 'area'].to_numpy())\n"
    "print(table.filter(on_front).write_csv())",
    "fit {file} --target actual --feature knob* -o {file}.json": READ
    + "from sklearn import linear_model as m, model_selection as s; y = table['actual']\n"
    "s.cross_val_predict(m.HuberRegressor(), X, y); m.HuberRegressor().fit(X, y)",
    "predict {file}.json {file} --format csv": READ
    + "print(table.with_columns(watts=X.to_numpy() @ [1.5, 2, 3, 4, 5]).write_csv())",
}


def measure(*arguments):
    """Seconds, and the peak of resident memory in GB."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *arguments], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def best_of(rounds, contenders):
    results = [{name: measure(*each) for name, each in contenders.items()} for _ in range(rounds)]
    return {name: min(result[name] for result in results) for name in contenders}


def write(file, rows):
    subprocess.run([sys.executable, "-c", WRITE, file, rows], check=True, cwd=Path(__file__).parent)


def time_commands():
    cells = {command: [] for command in COMMANDS}
    for rows in ("1000", "1000000"):
        with tempfile.TemporaryDirectory() as folder:
            write(file := f"{folder}/table.csv", rows)
            for command, script in COMMANDS.items():
                arguments = command.format(file=file).split()
                contenders = {"fidcore": [*FIDCORE, *arguments], "script": ["-c", script, file]}
                (ours, _), (theirs, _) = best_of(2, contenders).values()
                cells[command].append(f"{duration(ours)}, {theirs / ours:.1f}×")
    print("\n| command | 1,000 rows | 10⁶ rows |\n|---|---|---|")
    for command, own in cells.items():
        print(f"| `{command.split()[0]}` |", " | ".join(own), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=float, nargs="?", default=1e7)
    rows = str(int(parser.parse_args().rows))
    # As after an ordinary install, whatever this environment says of bytecode.
    compileall.compile_dir(Path(fidcore.__file__).parent, quiet=1)
    print("| file | `fidcore score` | polars and scipy | pandas and scipy | times faster |")
    print("|---" * 5 + "|")
    for kind in ("csv", "parquet"):
        with tempfile.TemporaryDirectory() as folder:
            file = f"{folder}/table.{kind}"
            write(file, rows)
            flags = ["--actual", "actual", "--estimate", "estimate", "--other", "area"]
            contenders = {"fidcore": [*FIDCORE, "score", file, *flags]}
            for library in ("polars", "pandas"):
                option = "usecols" if (library, kind) == ("pandas", "csv") else "columns"
                program = PEER.format(library=library, kind=kind, option=option)
                contenders[library] = ["-c", program, file]
            ours, *peers = found = best_of(3, contenders).values()
            cells = [f"{duration(seconds)}, {peak:.1f} GB" for seconds, peak in found]
            print(
                f"| {kind} |", " | ".join(cells), f"| {min(peers)[0] / ours[0]:.1f} |", flush=True
            )
    time_commands()
    starts = {
        "help": [*FIDCORE, "--help"],
        "numpy": ["-c", "import numpy"],
        "fidcore": ["-c", "import fidcore"],
    }
    found = {name: seconds for name, (seconds, _) in best_of(20, starts).items()}
    added = duration(found["fidcore"] - found["numpy"])
    print(f"\n`fidcore --help` takes {duration(found['help'])}.")
    print(f"`import fidcore` adds {added} to the import of NumPy.")


if __name__ == "__main__":
    main()
