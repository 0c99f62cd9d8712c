"""fidcore inside a program that forks, threads, is interrupted, or runs short of memory."""

import os
import platform
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from calls import CALLS, arguments
from support import python

import fidcore
from fidcore._input.columns import Columns
from fidcore._input.labels import Groups

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and resource limits")
UNSET = {"FIDCORE_NUM_THREADS": "", "OMP_NUM_THREADS": ""}
# Lets a program count the pool's threads, and cap its own memory at some megabytes more.
PRELUDE = """
import os, resource, time, numpy as np, fidcore
from pathlib import Path
from calls import CALLS, arguments
def threads():
    return len(os.listdir("/proc/self/task"))
def cap(megabytes):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limit = -1 if megabytes is None else used + int(megabytes * 2**20)
    resource.setrlimit(resource.RLIMIT_AS, (limit, -1))
x, y = np.random.default_rng(0).random((2, 300_000))
"""


@on_linux
@pytest.mark.parametrize(
    ("variables", "count"),
    [
        ({"FIDCORE_NUM_THREADS": "3", "OMP_NUM_THREADS": "5"}, 3),
        ({"OMP_NUM_THREADS": "5,2"}, 5),
        ({"FIDCORE_NUM_THREADS": "many", "OMP_NUM_THREADS": "1"}, 1),
        ({"FIDCORE_NUM_THREADS": "0"}, 1),
    ],
)
def test_the_thread_count_follows_the_context_the_environment_and_the_affinity(variables, count):
    program = """
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
before = threads()
fidcore.fm_tau(x, y)
print(fidcore.thread_count(), threads() - before)
with fidcore.threads(7):
    fidcore.fm_tau(x, y)
    time.sleep(0.2)
    print(fidcore.thread_count(), threads() - before)
print(fidcore.thread_count())
"""
    found = list(map(int, python(PRELUDE + program, **UNSET | variables)))
    assert found == [count, count if count > 1 else 0, 7, 7, count]


def test_contexts_nest_and_stay_in_their_thread():
    with ThreadPoolExecutor(1) as other:
        # On free-threaded Python, a thread that started in the block would inherit its limit.
        default = other.submit(fidcore.thread_count).result()
        with fidcore.threads(11):
            with suppress(KeyError), fidcore.threads(12):
                raise KeyError
            assert fidcore.thread_count() == 11
            assert other.submit(fidcore.thread_count).result() == default
    for count in (0, -1, 1.5, True, None, 10**6):
        with pytest.raises(ValueError, match="n must be a whole number from 1 to 1,024"):
            fidcore.threads(count)


@on_linux
def test_importing_starts_no_threads_and_needs_only_numpy():
    program = """
import os, sys, numpy
modules, threads = set(sys.modules), os.listdir("/proc/self/task")
import fidcore
print(threads == os.listdir("/proc/self/task"))
print(*{name.split(".")[0] for name in set(sys.modules) - modules} - sys.stdlib_module_names)
"""
    found = python(program)
    assert found[0] == "True"
    assert set(found[1:]) - {"numpy"} == {"fidcore"}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_starts_its_own_pool_even_while_calls_run():
    program = """
import multiprocessing, threading
here, stop = fidcore.fm_tau(x, y), threading.Event()
def busy():
    while not stop.is_set():
        fidcore.fm_tau(x, y)
for _ in range(5):
    threading.Thread(target=busy).start()
with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
    print(*{here == pool.apply(fidcore.fm_tau, (x, y)) for _ in range(5)})
stop.set()
"""
    assert python(PRELUDE + program) == ["True"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_reading_a_table_after_a_fork_raises_where_it_would_hang():
    program = """
import io, multiprocessing
from fidcore.io import read_table
def rows():
    return len(read_table(io.StringIO("a\\n1")))
for _ in range(2):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(pool.apply(rows))
        except RuntimeError as error:
            print("spawn" in str(error))
    rows()
"""
    assert python(program) == ["1", "True"]


@pytest.mark.parametrize("threads", ["1", "2"])
@pytest.mark.parametrize(
    "call",
    [
        "fit_aodm(X, y, subsets='all')",
        "fit_robust(X, y, subsets=10**9)",
        "pareto_rank(points)",
    ],
)
def test_ctrl_c_stops_a_long_call_and_the_next_one_works(call, threads):
    # Each would take minutes, and the timer's thread needs the GIL to end it.
    program = f"""
import signal, threading, time, numpy as np, fidcore
rng = np.random.default_rng(0)
X, y, points = rng.random((500, 36)), rng.random(500), rng.random((2_000_000, 12))
threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
start = time.monotonic()
try:
    fidcore.{call}
except KeyboardInterrupt:
    print(time.monotonic() - start < 1.3, fidcore.fit_aodm(X[:, :20], y).exact)
"""
    assert python(program, FIDCORE_NUM_THREADS=threads) == ["True", "True"]


@on_linux
def test_refused_threads_give_the_serial_result():
    # No thread can start with a stack of this size.
    program = "before = threads(); print(fidcore.fm_tau(x, y), threads() - before)"
    refused = python(PRELUDE + program, RUST_MIN_STACK=str(2**60), FIDCORE_NUM_THREADS="4")
    assert refused == [python(PRELUDE + program)[0], "0"]


@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_call_holds_up_no_other_thread(threads, rng):
    X, y, started, done = rng.random((200, 40)), rng.random(200), *(threading.Event() for _ in "ab")

    def progress(_):
        started.set()
        if done.is_set():
            raise InterruptedError

    def endless():
        with fidcore.threads(threads), pytest.raises(InterruptedError):
            fidcore.fit_aodm(X, y, subsets="all", progress=progress)

    with ThreadPoolExecutor(1) as other, fidcore.threads(threads):
        running = other.submit(endless)
        started.wait(60)
        column = rng.random(200_000)
        assert fidcore.fm_tau(column, column) == 1
        assert not running.done()
        done.set()
        running.result()


def test_many_threads_share_one_space(rng):
    given = arguments(rng, 30_000)
    space, estimates = fidcore.DesignSpace(given["points"]), {0: given["y"]}

    def work(_):
        return space.score(given["y"], 0), space.selection(estimates), CALLS["fit_robust"](given)

    with ThreadPoolExecutor(12) as pool:
        results = list(pool.map(work, range(24)))
    assert all(each == work(None) for each in results[::5])


def test_a_panic_says_where_it_happened_and_does_not_blame_the_input():
    points = Columns([np.ones(2)], "points")
    # No public call makes a group number that is past the count of groups.
    with pytest.raises(RuntimeError, match=r"bug in fidcore.* at src/\S+\.rs:\d+") as caught:
        fidcore._core.front(
            points, [], "raise", None, Groups(np.array([0, 7], np.uint32), ["only"])
        )
    assert "input" not in str(caught.value)


def _unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def _mapped(array, folder):
    np.save(path := folder / f"{len(list(folder.iterdir()))}.npy", array)
    return np.load(path, mmap_mode="r")


@pytest.mark.parametrize(
    "layout",
    [
        lambda array, _: np.asfortranarray(array),
        lambda array, _: np.flip(np.flip(array).copy()),
        lambda array, _: np.repeat(array, 3, axis=0)[::3],
        lambda array, _: _unaligned(array),
        lambda array, _: array.astype(array.dtype.newbyteorder()),
        lambda array, _: np.broadcast_to(array, array.shape),
        _mapped,
    ],
    ids=["Fortran", "reversed", "strided", "unaligned", "swapped", "read-only", "mapped"],
)
def test_any_layout_gives_what_a_plain_copy_does_and_stays_unchanged(layout, rng, tmp_path):
    plain = arguments(rng, 700, 5)
    arrays = {name: each for name, each in plain.items() if isinstance(each, np.ndarray)}
    laid = plain | {name: layout(each.copy(), tmp_path) for name, each in arrays.items()}
    for call in CALLS.values():
        np.testing.assert_equal(call(laid), call(plain))
    assert all((laid[name] == each).all() for name, each in arrays.items())


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="needs qemu-user, on x86-64",
)
def test_a_cpu_without_avx_gives_the_same_results():
    program = """
import hashlib, pickle
given = arguments(np.random.default_rng(0), 3000)
given |= {name: given[name].round(6) for name in ("x", "y", "points")}
print(fidcore._core.instruction_set())
for result in (call(given) for call in CALLS.values()):
    print(hashlib.sha256(repr(result).encode()).hexdigest())
"""
    qemu = ["qemu-x86_64", "-cpu", "Nehalem"]
    name, *emulated = python(PRELUDE + program, qemu, OPENBLAS_CORETYPE="Nehalem")
    assert name == "sse4.2"
    assert emulated == python(PRELUDE + program)[1:]


@on_linux
def test_sizes_past_the_limits_are_refused_before_any_copy():
    program = """
def vast(*shape, dtype=np.float32):
    return np.broadcast_to(np.zeros(1, dtype), shape)
cap(50)
for call in [
    lambda: fidcore.fm_tau(vast(10**9 + 1), vast(10**9 + 1)),
    lambda: fidcore.fm_tau(*[vast(10**9 + 1, dtype=float)] * 2),
    lambda: fidcore.fm_tau(range(10**12), [1]),
    lambda: fidcore.fm_tau([1, 2], vast(2, 10**9, dtype=float)),
    lambda: fidcore.pareto_front(vast(10**8, 257)),
    lambda: fidcore.DesignSpace(vast(10**9 + 1, 2, dtype=float)),
    lambda: fidcore.score([1], [1], vast(10**8, 256)),
    lambda: fidcore.fit_robust(vast(10**7, 5001), [1]),
    lambda: fidcore.fit_aodm(vast(10**7, 1001), vast(10**7)),
    lambda: fidcore.fit_aodm(vast(10**7, 45), vast(10**7), subsets="all"),
    lambda: fidcore.DesignSpace([1]).compare(vast(10**8, 1001), 0),
]:
    try:
        call()
    except ValueError as error:
        print("limit" in str(error) or "at most" in str(error))
"""
    assert python(PRELUDE + program) == ["True"] * 11


@on_linux
@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_job_too_big_for_memory_raises_and_the_next_one_works(threads):
    program = """
import warnings
warnings.simplefilter("ignore")
given, raised = arguments(np.random.default_rng(0), 400_000), 0
given["groups"] = np.arange(400_000) // 20
many = np.random.default_rng(0).random((20, 20_000))
fidcore.fm_tau(x, y)  # The pool starts while there is room for it.
for megabytes in (0.5, 6, 11, 19):
    for call in [*CALLS.values(), lambda _: fidcore.score(many[:, 0], many)]:
        cap(megabytes)
        try:
            call(given)
        except MemoryError:
            raised += 1
        cap(None)
print(raised > 20, fidcore.fm_tau(x, x))
"""
    # The allocator must hand large buffers back, or the cap would never bite.
    variables = {"FIDCORE_NUM_THREADS": threads, "MALLOC_MMAP_THRESHOLD_": "65536"}
    assert python(PRELUDE + program, MALLOC_ARENA_MAX="1", **variables) == ["True", "1.0"]
