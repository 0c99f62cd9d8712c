"""Checks a caller's `progress`, and shares it out between the parts of a job."""

from fidcore._types import Progress


def as_progress(progress: Progress) -> Progress:
    if progress is not None and not callable(progress):
        raise ValueError(f"progress must be a function of the share done, not {progress!r}")
    return progress


def span(progress: Progress, start: float, end: float) -> Progress:
    """The progress of the part of a job that lies between these shares."""
    return progress and (lambda share: progress(start + share * (end - start)))


def stage(progress: Progress, number: int, count: int) -> Progress:
    """That of one of `count` equal parts."""
    return span(progress, number / count, (number + 1) / count)
