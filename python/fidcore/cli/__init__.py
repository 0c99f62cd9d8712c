"""The `fidcore` command."""

import gc
import importlib
import io
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress

from fidcore._input.errors import without_warnings
from fidcore._input.options import options_as_flags
from fidcore._packaging import needs_extra
from fidcore.cli._arguments import IRREGULAR_FLAGS, build_parser
from fidcore.cli._streams import write_message, write_output

_GATE_FAILED = 1
_ERROR = 2
_INTERRUPTED = 130
_CLOSED_PIPE = 141


def run() -> int:
    """Runs the command as a process of its own, which ends with it."""
    try:
        return main()
    finally:
        # Python's last search for garbage would visit every object that the libraries made.
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        # Without standard error, argparse would print to standard output, and tqdm would fail.
        with redirect_stderr(sys.stderr or io.TextIOWrapper(io.BytesIO(), "utf-8")):
            return _run(arguments)
    except (ValueError, OSError, MemoryError, ImportError) as error:
        return _fail(str(error) or "out of memory")
    except KeyboardInterrupt:
        return _INTERRUPTED


def _run(arguments: Sequence[str] | None) -> int:
    # argparse would ignore a failure to write its help.
    try:
        with redirect_stdout(shown := io.StringIO()):
            options = build_parser().parse_args(arguments)
    except SystemExit:
        write_output(shown.getvalue().encode())
        raise
    # Commands load late, so that --help is quick and needs no extra.
    with needs_extra("cli", "the command line"):
        command = importlib.import_module(f"fidcore.cli._{options.command}")
    # The notes say all that warnings would.
    with options_as_flags(IRREGULAR_FLAGS), without_warnings():
        outcome = command.run(options)
    code = _GATE_FAILED if outcome.failures else 0
    if not write_output(outcome.encoded()):
        return code or _CLOSED_PIPE
    for label, lines in (("note", outcome.notes), ("failed", outcome.failures)):
        for line in lines:
            write_message(label, str(line))
    return code


def _fail(message: str) -> int:
    with suppress(OSError):
        write_message("fidcore", message)
    return _ERROR
