"""How many threads long calls use."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from fidcore import _core
from fidcore._input.options import as_whole


def threads(n: int) -> AbstractContextManager[None]:
    """Within this context, each long call from this thread or task uses up to `n` threads.

    With 1, it starts none. Outside, the count is `FIDCORE_NUM_THREADS`, else `OMP_NUM_THREADS`,
    else the CPUs that the process may use. Results are the same for any count.

    >>> with threads(3):
    ...     thread_count()
    3
    """
    most = _core.MAX_THREADS
    return _using(as_whole(n, 1, most, f"n must be a whole number from 1 to {most:,}"))


def thread_count() -> int:
    """How many threads a long call from here would use."""
    return _core.thread_count()


@contextmanager
def _using(count: int) -> Iterator[None]:
    token = _core.thread_setting().set(count)
    try:
        yield
    finally:
        _core.thread_setting().reset(token)
