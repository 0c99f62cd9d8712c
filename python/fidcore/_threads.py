"""Controls how many threads long calls use."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from fidcore import _core
from fidcore._input.options import as_whole


def threads(n: int) -> AbstractContextManager[None]:
    """Limit the threads that each long call uses, inside a `with` block.

    The limit holds for the thread or asyncio task that enters the block. Outside it, the limit is
    `FIDCORE_NUM_THREADS`, then `OMP_NUM_THREADS`, then the number of CPUs that the process may use.
    Results are the same for any limit.

    Args:
        n: The most threads to use, from 1 to 1,024. With 1, fidcore starts no threads.

    Returns:
        A context manager.

    Raises:
        ValueError: If `n` is not a whole number in that range.

    Examples:
        >>> with fidcore.threads(3):
        ...     fidcore.thread_count()
        3
    """
    most = _core.MAX_THREADS
    return _using(as_whole(n, 1, most, f"n must be a whole number from 1 to {most:,}"))


def thread_count() -> int:
    """Find out how many threads a long call would use.

    Returns:
        The limit that holds here, as `threads` describes it.

    Examples:
        >>> fidcore.thread_count() >= 1
        True
    """
    return _core.thread_count()


@contextmanager
def _using(count: int) -> Iterator[None]:
    with _core.thread_setting().set(count):
        yield
