"""The `fidcore` command."""

import importlib
import os
import sys
from collections.abc import Sequence

from fidcore._display.words import printable
from fidcore._input.errors import without_warnings
from fidcore._input.options import options_as_flags
from fidcore.cli._arguments import IRREGULAR_FLAGS, build_parser

_FOR_DASK = ("dask", "distributed", "pandas", "pyarrow")
_GATE_FAILED = 1
_BAD_INPUT = 2
_INTERRUPTED = 130
_CLOSED_PIPE = 141


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        options = build_parser().parse_args(arguments)
        # Commands load late, so that --help is quick and needs no extra.
        command = importlib.import_module(f"fidcore.cli._{options.command}")
        # The notes say all that warnings would.
        with options_as_flags(IRREGULAR_FLAGS), without_warnings():
            outcome = command.run(options)
    except ModuleNotFoundError as error:
        user, extra = (
            ("--scheduler", "dask") if error.name in _FOR_DASK else ("the command line", "cli")
        )
        return _fail(f"{user} needs {error.name}; install fidcore with its [{extra}] extra")
    except (ValueError, MemoryError) as error:
        return _fail(str(error) or "out of memory")
    except KeyboardInterrupt:
        return _INTERRUPTED
    code = _GATE_FAILED if outcome.failures else 0
    try:
        sys.stdout.buffer.write(outcome.encoded())
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return code or _CLOSED_PIPE
    for label, lines in (("note", outcome.notes), ("failed", outcome.failures)):
        for line in lines:
            print(f"{label}: {printable(str(line))}", file=sys.stderr)
    return code


def _fail(message: str) -> int:
    print(f"fidcore: {printable(message)}", file=sys.stderr)
    return _BAD_INPUT
