"""Checks a caller's `progress` function, and divides it among the parts of a job."""

from fidcore._types import Progress


def as_progress(progress: Progress) -> Progress:
    if progress is not None and not callable(progress):
        raise ValueError(f"progress must be a function of the share done, not {progress!r}")
    return progress


def span(progress: Progress, start: float, end: float) -> Progress:
    """Returns a function that reports a part's own progress as running from `start` to `end`."""
    return progress and (lambda share: progress(min(end, start + share * (end - start))))


def stage(progress: Progress, number: int, count: int) -> Progress:
    """Like `span`, for one of `count` equal parts."""
    return span(progress, number / count, (number + 1) / count)


class Stages:
    """Hands out successive parts of a job whose sizes add up to about `total`."""

    def __init__(self, progress: Progress, total: float) -> None:
        self._progress, self._total, self._done = progress, total, 0.0

    def next(self, size: float) -> Progress:
        start, self._done = self._done, min(self._done + size, self._total)
        return span(self._progress, start / self._total, self._done / self._total)
