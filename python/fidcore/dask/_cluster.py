"""Checks the cluster in use, and waits for its work."""

import pkgutil
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import dask
import distributed

from fidcore._core import VERSION
from fidcore._display.words import listed
from fidcore._types import Progress

_POLL_SECONDS = 0.3
# A function of the standard library can be sent to a machine that lacks fidcore.
_PROBE = pkgutil.resolve_name, f"{__name__}:VERSION"


def check_cluster() -> None:
    """Without this, a missing package shows only as a task that could not be unpickled."""
    try:
        client = distributed.get_client()
    except ValueError:
        return
    answers = client.run(*_PROBE, on_error="return")
    answers = {f"worker {address}": answer for address, answer in answers.items()}
    try:
        answers["the scheduler"] = client.run_on_scheduler(*_PROBE)
    except ImportError as error:
        answers["the scheduler"] = error
    faults = [
        f"{machine} has {answer}" if isinstance(answer, str) else f"{machine} says {answer.msg!r}"
        for machine, answer in answers.items()
        if isinstance(answer, str | ImportError) and answer != VERSION
    ]
    if faults:
        raise ValueError(
            f"the whole cluster needs fidcore {VERSION} with its [dask] extra, but {listed(faults)}"
        )


def settled(task: Any, progress: Progress) -> Any:
    """The same delayed value, once it is worked out. It stays on the workers."""
    (task,) = dask.persist(task, optimize_graph=False)
    most = 1
    for future in distributed.futures_of(task):
        while not future.done():
            with suppress(TimeoutError):
                future.exception(timeout=_POLL_SECONDS)
            if progress:
                left = future.client.run_on_scheduler(_tasks_left, future.key)
                most = max(most, left)
                progress(1 - left / most if left else 0)
    if progress:
        progress(1)
    return task


def computed(task: Any, progress: Progress) -> Any:
    return settled(task, progress).compute()


def _tasks_left(key: Any, dask_scheduler: Any) -> int:
    tasks: Sequence[Any] = [dask_scheduler.tasks[key]] if key in dask_scheduler.tasks else []
    seen: set[Any] = set()
    while tasks := [task for task in set(tasks) - seen if task.state != "memory"]:
        seen.update(tasks)
        tasks = [earlier for task in tasks for earlier in task.dependencies]
    return len(seen)
