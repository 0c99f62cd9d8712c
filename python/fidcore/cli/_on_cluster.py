"""The work of each command with `--scheduler`."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import polars as pl

import fidcore.dask
from fidcore import FidelityTable, LinearModel
from fidcore.cli._cluster import connected, refuse_flags
from fidcore.cli._counters import Counters, read_counters
from fidcore.cli._pieces import PIECE, ClusterReader
from fidcore.cli._progress import next_part, progress_bar
from fidcore.dask._cluster import computed
from fidcore.dask._partitions import tree
from fidcore.io._source import ROW
from fidcore.io._table import FileTable, read_named

# About the share of the time that checking the files takes.
_CHECKING = 0.1


class _Session:
    def __init__(
        self, options: Namespace, next_share: Callable[[float], Callable[[float], object]]
    ) -> None:
        self._options, self.next_share = options, next_share

    def open(self, wanted: list[str]) -> ClusterReader:
        files, sheet = self._options.files, self._options.sheet
        self.reader = ClusterReader(files, wanted, sheet, self.next_share(_CHECKING))
        return self.reader


@contextmanager
def _session(options: Namespace, doing: str) -> Iterator[_Session]:
    with connected(options.scheduler), progress_bar(doing, 1) as bar:
        yield _Session(options, lambda size: next_part(bar, size))


def score(
    options: Namespace, columns: dict[str, Any], arguments: dict[str, Any]
) -> tuple[FidelityTable, FileTable, Callable[[pl.Series], int]]:
    """The scores, a sample of the table, and what counts the gaps in the whole of its columns."""
    refuse_flags(options, "html")
    with _session(options, "scoring") as session:
        sample = read_named(session.open, decimal=options.decimal, **columns)
        named = sample.named(*columns["numbers"], *columns["labels"])
        table = session.reader.frame({name: column.name for name, column in named.items()})
        result = fidcore.dask.score_table(
            table, **arguments, progress=session.next_share(1 - _CHECKING)
        )
    return result, sample, lambda column: session.reader.found.gaps[column.name]


def front(
    options: Namespace, columns: dict[str, Any], arguments: dict[str, Any]
) -> tuple[FileTable, int, int]:
    """The rows on the front; and how many rows there are, and how many lack an objective."""
    with _session(options, "sifting") as session:
        sample = read_named(session.open, decimal=options.decimal, **columns)
        named = sample.named(*options.objective, *options.by)
        fidcore.front_table(named, **arguments)  # It checks the arguments under their own names.
        table = session.reader.frame({at: at for at in (*sample.cells.columns, ROW, PIECE)})
        objectives, by, maximize = (
            list(dict.fromkeys(named[name].name for name in arguments[each]))
            for each in ("objectives", "by", "maximize")
        )
        on_front = fidcore.dask.front_table(
            table, objectives=objectives, by=by, maximize=maximize, nan_policy="omit"
        )
        gathered = tree(table[on_front].to_delayed(), lambda *both: pd.concat(both))
        cells = pl.from_pandas(computed(gathered, session.next_share(1 - _CHECKING)))
    return (
        session.reader.as_table(cells),
        session.reader.found.rows,
        session.reader.found.incomplete,
    )


def fit(options: Namespace) -> tuple[LinearModel, Counters]:
    """The `Counters` are those of a sample."""
    refuse_flags(options, "html", "select", "group", "resamples")
    if options.method == "robust":
        raise ValueError(
            "the robust fit needs all rows in memory; "
            "with --scheduler, pass --method aodm, odm or ols"
        )
    flags = {"ols": (), "odm": ("alpha",), "aodm": ("alpha", "subsets", "seed")}[options.method]
    with _session(options, "fitting") as session:
        counters = read_counters(options, session.open)
        header = session.reader.header
        model = getattr(fidcore.dask, f"fit_{options.method}")(
            session.reader.frame({name: str(header.index(name)) for name in counters.table}),
            target=counters.target.name,
            terms=counters.terms,
            sample_weight=None if counters.weights is None else counters.weights.name,
            nan_policy="omit",
            progress=session.next_share(1 - _CHECKING),
            **{flag: getattr(options, flag) for flag in flags},
        )
    return model, counters
