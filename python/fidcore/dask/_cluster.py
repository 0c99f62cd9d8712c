"""Checks the current cluster, and waits for its tasks while reporting progress."""

import pkgutil
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

import dask
import distributed
from dask.delayed import Delayed

from fidcore._core import VERSION
from fidcore._display.words import listed
from fidcore._types import Progress

_POLL_SECONDS = 0.3
# The probe comes from the standard library, so a machine without fidcore can unpickle it.
_PROBE = pkgutil.resolve_name, f"{__name__}:VERSION"

is_cluster_checked = ContextVar("fidcore.cluster_checked", default=False)


def check_cluster() -> None:
    """Raises if a machine lacks this version of fidcore, which Dask would report obscurely."""
    if is_cluster_checked.get():
        return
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
    mismatches = [
        f"{machine} has {answer}" if isinstance(answer, str) else f"{machine} says {answer.msg!r}"
        for machine, answer in answers.items()
        if isinstance(answer, str | ImportError) and answer != VERSION
    ]
    if mismatches:
        raise ValueError(
            f"the whole cluster needs fidcore {VERSION} with its [dask] extra, "
            f"but {listed(mismatches)}"
        )


def persisted(task: Delayed, progress: Progress = None) -> Delayed:
    """Computes a delayed value and waits for it, but leaves the result on the workers."""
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


def computed(task: Delayed, progress: Progress) -> Any:
    return persisted(task, progress).compute()


def _tasks_left(key: Any, dask_scheduler: Any) -> int:
    tasks = [dask_scheduler.tasks[key]] if key in dask_scheduler.tasks else []
    seen: set[Any] = set()
    while tasks := [task for task in set(tasks) - seen if task.state != "memory"]:
        seen.update(tasks)
        tasks = [earlier for task in tasks for earlier in task.dependencies]
    return len(seen)
