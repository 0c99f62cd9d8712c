"""Writes to standard output and standard error, whole or with an error."""

import os
import sys
from contextlib import suppress
from typing import TextIO

from fidcore._display.words import printable


def write_output(content: bytes) -> bool:
    """Returns False if the reader closed the pipe, as `head` does."""
    if sys.stdout is None and content:
        raise OSError("standard output is closed")
    return not content or _write(sys.stdout, "standard output", content)


def write_message(label: str, text: str) -> None:
    if sys.stderr is not None:
        line = f"{label}: {printable(text)}\n"
        _write(sys.stderr, "standard error", line.encode(sys.stderr.encoding, "backslashreplace"))


def _write(stream: TextIO, name: str, content: bytes) -> bool:
    try:
        stream.flush()
        # An unbuffered stream may take only a part, and says why at the next attempt.
        rest = memoryview(content)
        while rest:
            rest = rest[stream.buffer.write(rest) :]
        stream.flush()
    except OSError as error:
        # Python would try to write the rest at exit, and change the exit code.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if isinstance(error, BrokenPipeError):
            return False
        raise OSError(f"cannot write to {name}: {error.strerror}") from None
    return True
