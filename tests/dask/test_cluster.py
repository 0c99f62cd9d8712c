"""Runs `fidcore.dask` and `--scheduler` on a cluster of worker processes on loopback."""

import json
import logging
import os
import signal
import socket
import sys
from contextlib import ExitStack, contextmanager
from unittest import mock

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from partitioned import assert_same_model, assert_same_scores, counters, partitioned_at, sweep
from support import python

import fidcore
import fidcore.dask as on_dask
from fidcore import _core
from fidcore.dask import _connection, _reading
from fidcore.dask._partitions import tree_reduce

NAMES = {"actual": "time", "estimated": "model", "others": "area"}
SCORE = "score sweep-* --actual Time --estimate model --other area --by app"

# Dask leaves sockets and files for the garbage collector to close.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@contextmanager
def time_limit(seconds):
    """Fails a block that takes too long. Most of Dask's calls have no timeout, or one that does not
    cover a scheduler that stops answering."""
    if not hasattr(signal, "SIGALRM"):  # On Windows, only `faulthandler_timeout` ends a hang.
        yield
        return
    handler = signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"took over {seconds} s"))
    # The alarm repeats, because cleaning up after the failure may hang too.
    signal.setitimer(signal.ITIMER_REAL, seconds, 10)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)


@pytest.fixture(autouse=True)
def _within_time_limit():
    with time_limit(120):
        yield


@pytest.fixture(scope="module")
def client():
    # LocalCluster leaves OMP_NUM_THREADS=1 behind, which would slow the other tests.
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with time_limit(60), ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ))
        cluster = LocalCluster(n_workers=2, silence_logs=logging.CRITICAL, **local)
        client = stack.enter_context(Client(stack.enter_context(cluster)))
        running = stack.pop_all()
    yield client
    with time_limit(60):
        running.close()


@pytest.fixture
def files(rng, tmp_path, monkeypatch):
    """Writes a table as a Parquet file, a CSV file with its columns reversed, and an empty one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_reading, "_PARTITION_ROWS", 150)
    frame = sweep(rng, 900).join(counters(rng, 900)).assign(unit="W", one=1)
    frame.loc[::50, "model"] = frame.loc[::70, "area"] = frame.loc[::90, "a"] = np.nan
    frame[:500].to_parquet("sweep-1.parquet")
    frame[500:].iloc[:, ::-1].to_csv("sweep-2.csv", sep=";", decimal=",", index=False)
    frame[:0].to_csv("sweep-3.csv", index=False)
    return frame


def shaped(rng, shape):
    frame, options = sweep(rng, 6000), NAMES | {"nan_policy": "omit"}
    match shape:
        case "gaps, maximised":
            frame = frame.mask(rng.random(frame.shape) < 0.1).assign(late=-frame["area"])
            options |= {"maximize": "time", "estimated": ["model", "late"], "reverse": "late"}
        case "heavy ties":
            frame = frame.round({"time": 0, "area": 0, "model": 1})
        case "one value in 90%":
            frame.loc[rng.random(6000) < 0.9, ["time", "area", "model"]] = 1.0
        case "large and small groups":
            frame["app"] = frame["app"].mask(frame["app"] == "lu", (frame.index % 60).astype(str))
            options["by"] = "app"
    return frame, options


@pytest.mark.parametrize(
    "shape", ["gaps, maximised", "heavy ties", "one value in 90%", "large and small groups"]
)
def test_scores_and_fronts(client, rng, shape):
    frame, options = shaped(rng, shape)
    table = partitioned_at(frame, [0, 1, 2500, 2500, 5000])
    found = on_dask.score_table(table, **options, task_rows=1500)
    assert_same_scores(found, fidcore.score_table(frame, **options))
    options = {name: options.get(name, ()) for name in ("by", "maximize", "nan_policy")}
    on_front = on_dask.front_table(table, objectives=["time", "area"], **options).compute()
    assert np.array_equal(
        on_front, fidcore.front_table(frame, objectives=["time", "area"], **options)
    )


def test_fits(client, rng):
    frame = counters(rng, 3000)
    found = on_dask.fit_aodm(
        partitioned_at(frame, [9, 9, 2000]), target="watts", features=["a", "b", "c"]
    )
    assert_same_model(found, fidcore.fit_aodm(frame[["a", "b", "c"]], frame["watts"]))


def test_pair_counts_stay_exact_past_64_bits(client):
    """The tables stand for 10¹² rows, with one more discordant pair than concordant pairs."""
    big, common = 2**38, {"width": 2, "sums": _core.add_sums([])}
    counts = [np.array(each, np.uint64) for each in ([big + 1, big, 0, 0], [0, 0, big, big - 1])]
    tables = [
        common | {"counts": each.tobytes(), "weights": each.astype(float).tobytes()}
        for each in counts
    ]
    sums = tree_reduce(client.scatter(tables), _core.merge_tables).compute()["sums"]
    pairs = [int.from_bytes(sums[at : at + 16], sys.byteorder, signed=True) for at in (0, 16)]
    assert pairs == [4 * big * big - 1, -1]


@pytest.mark.parametrize("share", [0.4, 0.8])
def test_a_killed_worker_changes_nothing(client, rng, share):
    frame, killed = sweep(rng, 30_000), []
    client.wait_for_workers(2, timeout=60)

    def kill(done):
        if done > share and not killed:
            killed.append(done)
            psutil.Process(max(client.run(os.getpid).values())).kill()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fidcore.dask._cluster._POLL_SECONDS", 0.01)
        table = partitioned_at(frame, range(3000, 30_000, 3000))
        found = on_dask.score_table(table, **NAMES, task_rows=2000, progress=kill)
    assert killed[0] < 1
    assert_same_scores(found, fidcore.score_table(frame, **NAMES))


def test_a_worker_without_fidcore_is_named(client, rng):
    client.wait_for_workers(2, timeout=60)
    worker, name = min(client.nthreads()), "fidcore.dask._cluster"
    client.run(
        exec,
        f"import sys, {name}; sys.kept = {name}; sys.modules['{name}'] = None",
        workers=[worker],
    )
    client.run(exec, "import sys, fidcore.dask; del fidcore.dask._cluster", workers=[worker])
    try:
        with pytest.raises(ValueError, match=rf"needs fidcore .* but worker {worker} says"):
            on_dask.score_table(partitioned_at(sweep(rng, 9), []), **NAMES)
    finally:
        restore = f"import sys, fidcore.dask; {name} = sys.modules['{name}'] = sys.kept"
        client.run(exec, restore, workers=[worker])


def test_the_score_command(client, files, cli):
    arguments = f"{SCORE} --format json --min-fidelity 0"
    code, output, notes = cli(arguments, "--scheduler", client.scheduler.address)
    expected = cli(arguments)
    for found, row in zip(json.loads(output), json.loads(expected[1]), strict=True):
        assert [found.pop(name) for name in ("app", "estimate")] == [row["app"], "model"]
        assert found == pytest.approx({name: row[name] for name in found}, rel=1e-12)
    assert (code, notes.splitlines()[-2:]) == (1, expected[2].splitlines()[-2:])
    assert "WFM_τ" in cli(SCORE, "--scheduler", client.scheduler.address)[1]


@pytest.mark.parametrize("flags", ["", "--by app --maximize area --format csv"])
def test_the_front_command(client, files, cli, flags):
    arguments = f"front sweep-* --objective Time --objective area {flags}"
    assert cli(arguments, "--scheduler", client.scheduler.address)[:2] == cli(arguments)[:2]


def test_failed_and_unsimulated_designs(client, cli, tmp_path, rng):
    frame = sweep(rng, 400).astype({"time": object}).assign(lut=rng.random(400))
    frame.loc[[5, 9], "time"], frame.loc[7, "area"], frame.loc[300:, "area"] = "crash", -1, None
    frame.to_csv(file := tmp_path / "runs.csv", index=False)
    score = (
        "score",
        file,
        "--actual time --other area --estimate mod* --min-fidelity 0 --failed crash",
    )
    front = "front", file, "--objective time --objective area --failed crash"
    there, declared = (
        ("--scheduler", client.scheduler.address),
        "--failed -1 --constraint lut<0.9 --constraint app!=lu",
    )
    assert cli(*score, *there) == cli(*score)
    assert "is -1 at row 9" in cli(*score)[2]
    assert cli(*front, declared, *there) == cli(*front, declared)
    code, output, notes = cli(*score, declared, "--format json", *there)
    expected = cli(*score, declared, "--format json")
    ((found,), (row,)) = json.loads(output), json.loads(expected[1])
    assert found.pop("estimate") == "model"
    assert found == pytest.approx({name: row[name] for name in found}, rel=1e-12)
    assert (code, notes.splitlines()[1:]) == (1, expected[2].splitlines()[2:])


def test_workers_follow_the_readers_rules(client, cli, tmp_path):
    (tmp_path / "a.csv").write_text("g,x\n64,2\n#64,1\n64,3\n")
    front = "front", tmp_path / "*.csv", "--objective x --by g --comment #"
    there = "--scheduler", client.scheduler.address
    assert cli(*front, *there) == cli(*front)
    (tmp_path / "b.csv").write_text("g,x\n64.0,4\n")
    assert "as in 64 and 64.0" in cli(*front, *there)[2]


def test_a_command_checks_the_cluster_once(client, files, cli):
    check = mock.patch.object(Client, "run", autospec=True, side_effect=Client.run)
    with check as run:
        assert cli(SCORE, "--scheduler", client.scheduler.address)[0] == 0
    assert run.call_count == 1


def test_the_fit_command(client, files, cli):
    arguments = (
        "fit sweep-* --target watts --feature [abcuo]* --term a*b --method aodm --weight time"
    )
    assert cli(arguments, "-o here.json")[0] == 0
    code, output, notes = cli(arguments, "-o there.json --scheduler", client.scheduler.address)
    found, expected = map(fidcore.LinearModel.load, ("there.json", "here.json"))
    assert_same_model(found, expected)
    assert (code, f"keeps {found.n_inliers} of 900 rows" in output) == (0, True)
    assert all(each in notes for each in ("(constant): one", "(not numbers): app and unit"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{SCORE} --estimate guess", "sweep-1.parquet: there is no column 'guess'"),
        (f"{SCORE} --estimate unit", "column 'unit': 'W' is not a number"),
        (f"{SCORE} --html a.html", "--html needs the whole table"),
        ("score sweep-3.csv --actual time --estimate model", "it has no rows"),
        ("fit sweep-* --target watts --feature a", "pass --method aodm"),
    ],
)
def test_bad_input_to_a_command(client, files, cli, arguments, message):
    code, _, notes = cli(arguments, "--scheduler", client.scheduler.address)
    assert (code, message in notes) == (2, True), notes


def test_a_wrong_address(client, files, cli, monkeypatch):
    monkeypatch.setattr(_connection, "_TIMEOUT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        # The port first refuses connections, and then accepts them but never answers.
        assert "no Dask scheduler answered" in cli(SCORE, "--scheduler", address)[2]
        silent.listen()
        assert "no Dask scheduler answered" in cli(SCORE, "--scheduler", address)[2]
    for address in (min(client.nthreads()), client.dashboard_link.split("/")[2]):
        assert "no Dask scheduler answered" in cli(SCORE, "--scheduler", address)[2]
    assert "must be 'local' or an address" in cli(SCORE, "--scheduler a://b")[2]


def test_a_local_cluster_listens_on_loopback_alone_and_is_spared_ctrl_c():
    program = """
import psutil, signal, urllib.request, urllib.error, distributed
from fidcore.dask._connection import connected
signal.signal(signal.SIGINT, signal.default_int_handler)
with connected("local"):
    ours = [psutil.Process(), *psutil.Process().children(recursive=True)]
    print(*{c.laddr.ip for each in ours for c in each.net_connections() if c.status == "LISTEN"})
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            distributed.get_client().dashboard_link
        )
    except urllib.error.HTTPError as error:
        print(error.code)
    on_workers = distributed.get_client().run(signal.getsignal, signal.SIGINT).values()
    print(*(each.name for each in on_workers), signal.getsignal(signal.SIGINT).__name__)
"""
    found = python(program, FIDCORE_NUM_THREADS="1")
    assert found == ["127.0.0.1", "404", "SIG_IGN", "default_int_handler"]
