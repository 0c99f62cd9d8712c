"""Reads the files of a command."""

from argparse import Namespace
from typing import Any

from fidcore.io._table import FileTable, Opener, Reader, read_named


def in_memory(options: Namespace) -> Opener:
    return lambda wanted: Reader(options.files, wanted, options.sheet)


def read_files(options: Namespace, **columns: Any) -> FileTable:
    return read_named(in_memory(options), decimal=options.decimal, **columns)
