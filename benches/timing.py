"""Times calls side by side."""

import itertools
import math
import time

import numpy as np

# Each contender gets about this long, in rounds that take turns with the others'.
SECONDS = 0.3
ROUNDS = 5
# A peer that looks set to take longer than this over one call is dropped.
PATIENCE = 60


def inputs_for(make, n, seed):
    """Enough different inputs that the branch predictor cannot learn them."""
    rng = np.random.default_rng(seed)
    return [make(rng, n) for _ in range(min(500, max(1, 200_000 // n)))]


def once(call, arguments):
    wait_until_idle()
    start = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - start, result


def projected(call, make, n):
    """The time at `n`, from the growth between smaller sizes; 0 if that is too short to matter."""
    size, times = 2000, []
    while size * 4 <= n:
        times.append(once(call, make(np.random.default_rng(0), size))[0])
        if times[-1] > 0.5:
            # Growth over one doubling is too noisy to project a hundredfold.
            doublings = min(4, len(times) - 1)
            growth = math.log2(times[-1] / times[-1 - doublings]) / doublings if doublings else 2
            return times[-1] * (n / size) ** min(2, max(1, growth))
        size *= 2
    return 0


def worth_racing(peers, make, n):
    """Without those that would take minutes, or are sure to be slower than another."""
    seconds = {name: projected(call, make, n) for name, call in peers.items()}
    limit = min(PATIENCE, 4 + 10 * min(seconds.values()))
    return {name: call for name, call in peers.items() if seconds[name] <= limit}


def wait_until_idle():
    """OpenBLAS's threads spin for a while after a call, on a core that the next contender needs."""
    for _ in range(100):
        start = time.process_time()
        time.sleep(0.01)
        if time.process_time() - start < 0.002:
            return


def race(calls, inputs):
    """Each call's best mean time, and its answer for the first input."""
    first = {name: once(call, inputs[0]) for name, call in calls.items()}
    best = {name: seconds for name, (seconds, _) in first.items() if seconds > SECONDS}
    upcoming = itertools.cycle(inputs)
    for turn in range(1, ROUNDS + 1):
        for name, call in calls.items():
            seconds = best.get(name, first[name][0])
            if seconds * turn > 10 * SECONDS:
                continue
            batch = list(itertools.islice(upcoming, math.ceil(SECONDS / ROUNDS / seconds)))
            wait_until_idle()
            start = time.perf_counter()
            for arguments in batch:
                call(*arguments)
            best[name] = min(best.get(name, math.inf), (time.perf_counter() - start) / len(batch))
    return best, {name: answer for name, (_, answer) in first.items()}


def ratios(times, peers):
    """How many times as fast as each peer fidcore is, with misses in bold; and those misses."""
    cells, faults = [], []
    for name, (_, target) in peers.items():
        ratio = times[name] / times["fidcore"]
        shown = f"{ratio:,.1f}×" if target >= 1 else f"{1 / ratio:.1f} times the time of"
        cells.append(f"{shown if ratio >= target else f'**{shown}**'} {name}")
        if ratio < target:
            faults.append(f"{ratio:.2f} times as fast as {name}, under the target of {target}")
    return cells, faults


def duration(seconds):
    for unit, scale in (("µs", 1e-6), ("ms", 1e-3), ("s", 1)):
        if seconds < 999.5 * scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds:.0f} s"
