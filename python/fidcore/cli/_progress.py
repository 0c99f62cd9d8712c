"""The progress bar of a command that takes more than a moment."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from fidcore._packaging import needs_extra
from fidcore._types import Progress

_QUIET_SECONDS = 1


@contextmanager
def progress_bar(doing: str) -> Iterator[Progress]:
    with needs_extra("cli", "the command line"):
        from tqdm import tqdm  # noqa: PLC0415 (loads slowly, and most commands have no bar)

    with tqdm(
        total=1,
        desc=doing,
        bar_format="{l_bar}{bar:30}| {elapsed}",
        delay=_QUIET_SECONDS,
        mininterval=0.2 if sys.stderr.isatty() else 2,
        miniters=0,
        leave=not sys.stderr.isatty(),
    ) as bar:
        yield lambda share: bar.update(min(share, 1) - bar.n)
