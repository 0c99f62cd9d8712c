"""The progress bar of a command that takes more than a moment."""

import sys
from collections.abc import Callable
from typing import NoReturn

from tqdm import tqdm

_QUIET_SECONDS = 1

type Bar = tqdm[NoReturn]


def progress_bar(doing: str, total: float) -> Bar:
    return tqdm(
        total=total,
        desc=doing,
        bar_format="{l_bar}{bar:30}| {elapsed}",
        delay=_QUIET_SECONDS,
        mininterval=0.2 if sys.stderr.isatty() else 2,
        miniters=0,
        leave=not sys.stderr.isatty(),
    )


def next_part(bar: Bar, size: float) -> Callable[[float], object]:
    """Takes the share that is done of the next `size` of the total."""
    start, end = bar.n, bar.total or 0
    return lambda share: bar.update(min(start + share * size, end) - bar.n)
