"""Picks the features of a fit out of a file, and says why it leaves the others."""

from argparse import Namespace
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fidcore._words import listed
from fidcore.io._cells import holds_labels, present
from fidcore.io._header import is_name, position_of, positions_matching
from fidcore.io._table import Kind, Reader


@dataclass(frozen=True)
class Counters:
    """Columns have the file's own spelling of their names, so that a saved model has it too."""

    features: dict[str, pl.Series]
    target: pl.Series
    groups: pl.Series | None
    rows: NDArray[Any]
    """Each row's place, as `Table.rows` gives it."""
    usable: NDArray[np.bool_]
    skipped: dict[str, str]
    """The reason for each column that `--feature` picked in vain."""


def read_counters(options: Namespace) -> Counters:
    labels = [options.group] if options.group else []
    reader = Reader(options.files, [options.target, *labels, *options.feature], options.sheet)
    header = reader.header
    with reader.naming():
        fixed = [position_of(name, header) for name in (options.target, *labels)]
        picked = _matching(options.feature, header)
        reasons = dict.fromkeys(_matching(options.exclude, header), "excluded")
        reasons |= dict(zip(fixed, ["the target", "the group"], strict=False))
        reasons |= {at: "no name" for at in picked if at not in reasons and not header[at]}
        # Names must tell the features apart, since a saved model finds them by name.
        numeric = [position_of(header[at], header) for at in picked if at not in reasons]
    kinds: dict[int, Kind] = dict.fromkeys(fixed[1:], "label")
    kinds |= {at: "number" if picked[at] else "guess" for at in numeric}
    kinds[fixed[0]] = "number"
    table = reader.read(kinds, finite=[fixed[0], *numeric], decimal=options.decimal)
    reasons |= {at: "not numbers" for at in numeric if holds_labels(table.cells[str(at)])}
    skipped = {header[at] or f"column {at + 1}": reasons[at] for at in picked if at in reasons}
    target, *labels = (header[at] for at in fixed)
    names = [header[at] for at in picked if at not in reasons]
    columns = {header[at]: table.cells[str(at)] for at in kinds}

    with reader.naming():
        has_target = present(columns[target])
        if not has_target.any():
            raise ValueError(f"column {target!r} has no values")
        kept, usable = _without_gaps({name: present(columns[name]) for name in names}, has_target)
        for name in names:
            if name not in kept:
                skipped[name] = "too many gaps"
            elif (values := columns[name].filter(usable)).min() == values.max():
                skipped[name] = "constant"
        features = {name: columns[name] for name in names if name not in skipped}
        if not features:
            why = listed([f"{name} ({reason})" for name, reason in skipped.items()])
            raise ValueError(f"no feature is left to fit; skipped {why}")
    for values in features.values():
        has_target = has_target & present(values)
    groups = columns[labels[0]] if labels else None
    rows = table.rows.to_numpy()
    return Counters(features, columns[target].alias(target), groups, rows, has_target, skipped)


def _matching(patterns: list[str], header: list[str]) -> dict[int, bool]:
    """Each position that the patterns pick, in their order, and whether one names it outright."""
    picked: dict[int, bool] = {}
    for pattern in patterns:
        for at in positions_matching(pattern, header):
            picked[at] = picked.get(at, False) or is_name(pattern, header)
    return picked


def _without_gaps(
    filled_in: dict[str, NDArray[np.bool_]], rows: NDArray[np.bool_]
) -> tuple[set[str], NDArray[np.bool_]]:
    """Takes columns, the fullest first, while enough rows have them all. Gives those rows too."""
    # A row that lacks all of its features, or most of the usual ones, is no column's fault.
    rows = rows & reduce(np.logical_or, filled_in.values(), np.zeros_like(rows))
    counts = {name: int(np.count_nonzero(each & rows)) for name, each in filled_in.items()}
    least = max(1, rows.sum() / 2)
    filled = [
        name for name in sorted(filled_in, key=lambda name: -counts[name]) if counts[name] >= least
    ]
    rows = rows & (2 * sum(filled_in[name].astype(np.int32) for name in filled) >= len(filled))
    count, width = int(rows.sum()), len(filled)
    enough = count if width >= count else max(count / 2, min(0.9 * count, 2 * (width + 1)))
    kept = set()
    for name in filled:
        if np.count_nonzero(remaining := rows & filled_in[name]) >= enough:
            kept.add(name)
            rows = remaining
    return kept, rows
