"""Threads that share inputs and objects. They truly overlap only on free-threaded Python."""

import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from calls import CALLS, arguments
from support import python

import fidcore

THREADS = 8
without_gil = pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free-threaded Python"
)


def at_once(work):
    """The results of threads that all start together."""
    barrier = threading.Barrier(THREADS)

    def start(_):
        barrier.wait(60)
        return work()

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(start, range(THREADS)))


@without_gil
def test_importing_leaves_the_gil_off():
    assert python("import sys, fidcore; print(sys._is_gil_enabled())") == ["False"]


@without_gil
def test_every_call_gives_the_same_in_many_threads(rng):
    given = arguments(rng, 300)
    for call in CALLS.values():
        np.testing.assert_equal(at_once(lambda call=call: call(given)), [call(given)] * THREADS)


@pytest.mark.parametrize("rows", [200, 20_000])
def test_threads_share_a_space_and_a_model_from_their_first_use(rows, rng):
    given = arguments(rng, rows)
    points, y = given["points"], given["y"]

    def make():
        return fidcore.DesignSpace(points), fidcore.fit_robust(points[:200], y[:200])

    def use(space, model):
        return space.score(y, 0), space.selection({0: y}), space.weights, model.predict(points)

    shared = make()
    np.testing.assert_equal(at_once(lambda: use(*shared)), [use(*make())] * THREADS)


@without_gil
@pytest.mark.parametrize("nested", [False, True])
def test_a_list_is_read_whole_while_another_thread_refills_it(nested):
    program = f"""
import threading, time, numpy as np, fidcore
numbers, items, stop = np.arange(20_000.0), [], threading.Event()
def refill():
    while not stop.is_set():
        items.clear()
        items.extend(numbers.tolist())
        time.sleep(0)
threading.Thread(target=refill).start()
reads = 0
try:
    while reads < 50:
        found = fidcore._core.floats_of_list([items] if {nested} else items)
        if found is not None and found.size:
            assert (found == numbers).all()
            reads += 1
finally:
    stop.set()
"""
    assert python(program) == []
