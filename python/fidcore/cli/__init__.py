"""The `fidcore` command."""

import importlib
import os
import sys
from collections.abc import Sequence

from fidcore._display import printable
from fidcore.cli._arguments import build_parser

_BAD_INPUT = 2
_INTERRUPTED = 130
_CLOSED_PIPE = 141


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    try:
        # Commands load late, so that --help is quick and needs no extra.
        output, notes = importlib.import_module(f"fidcore.cli._{options.command}").run(options)
    except ModuleNotFoundError as error:
        return _fail(f"the command line needs {error.name}; install fidcore with its [cli] extra")
    except (ValueError, MemoryError) as error:
        return _fail(str(error) or "out of memory")
    except KeyboardInterrupt:
        return _INTERRUPTED
    try:
        # Files and pipes get UTF-8 whatever the locale, so that no label is lost.
        sys.stdout.buffer.write(output.encode() + b"\n")
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _CLOSED_PIPE
    for note in notes:
        print(f"note: {printable(note)}", file=sys.stderr)
    return 0


def _fail(message: str) -> int:
    print(f"fidcore: {printable(message)}", file=sys.stderr)
    return _BAD_INPUT
