"""Reads the files of a command."""

from argparse import Namespace
from typing import Any

from fidcore.io._table import Table, read_named


def read_files(options: Namespace, **columns: Any) -> Table:
    return read_named(options.files, decimal=options.decimal, sheet=options.sheet, **columns)
