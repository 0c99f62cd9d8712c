"""Reads the files of a command."""

from argparse import Namespace
from typing import Any

from fidcore.io._table import Opener, Reader, Table, read_named


def in_memory(options: Namespace) -> Opener:
    return lambda wanted: Reader(options.files, wanted, options.sheet)


def read_files(options: Namespace, **columns: Any) -> Table:
    return read_named(in_memory(options), decimal=options.decimal, **columns)
