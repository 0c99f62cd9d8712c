"""Picks the features of a fit out of a file, and says why it leaves the others."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fidcore._display.words import counted, listed
from fidcore._input.names import find_name, is_name, positions_matching
from fidcore._regression.term_syntax import Syntax, without_repeats
from fidcore._regression.terms import Term, columns_of, evaluate, plain
from fidcore.io._cells import holds_labels, present
from fidcore.io._table import Kind, Opener

LISTED = 12


@dataclass(frozen=True)
class Counters:
    """Columns have the file's own spelling of their names, so that a saved model has it too."""

    table: dict[str, pl.Series]
    terms: list[Term]
    """The features, as they are made from `table`."""
    kept: list[str]
    target: pl.Series
    groups: pl.Series | None
    weights: pl.Series | None
    rows: NDArray[Any]
    """Each row's place, as `FileTable.rows` gives it."""
    skipped: dict[str, str]
    """The reason for each feature that was picked in vain."""

    def notes(self, omitted: int) -> Iterator[str]:
        """On the columns that were skipped, and the rows that a fit `omitted`."""
        by_reason: dict[str, list[str]] = defaultdict(list)
        for name, reason in self.skipped.items():
            by_reason[reason].append(name)
        for reason, names in by_reason.items():
            yield f"skipped {counted(len(names), 'column')} ({reason}): {listed(names, LISTED)}"
        if omitted:
            needed = "the target" + ", the weight" * (self.weights is not None)
            yield f"left out {counted(omitted, 'row')} for lack of {needed} or a feature"


class _Picks(NamedTuple):
    terms: tuple[Term, ...]
    named: set[str]
    """The columns that no glob picked."""
    kept: list[str]
    skipped: dict[str, str]


def read_counters(options: Namespace, opener: Opener) -> Counters:
    given = {"the target": options.target, "the group": options.group, "the weight": options.weight}
    given = {role: name for role, name in given.items() if name}
    reader = opener([*given.values(), *options.feature])
    header = reader.header
    with reader.naming():
        roles = {role: header[find_name(name, header)] for role, name in given.items()}
        terms, named, kept, skipped = _pick(options, header, roles)
        kinds: dict[str, Kind] = {
            name: "number" if name in named else "guess" for name in columns_of(terms)
        }
        if "the group" in roles:
            kinds.setdefault(roles["the group"], "label")
        kinds |= {name: "number" for role, name in roles.items() if role != "the group"}
        # Names must tell the features apart, since a saved model finds them by name.
        places = {name: find_name(name, header) for name in kinds}
    finite = [places[name] for name, kind in kinds.items() if kind != "label"]
    by_place = {places[name]: kind for name, kind in kinds.items()}
    table = reader.read(by_place, finite=finite, decimal=options.decimal)
    columns = {name: table.cells[str(at)].alias(name) for name, at in places.items()}
    special = {role: columns[name] for role, name in roles.items()}
    target, groups, weights = (
        special["the target"],
        special.get("the group"),
        special.get("the weight"),
    )
    rows, labels = table.rows.to_numpy(), {name for name in columns if holds_labels(columns[name])}
    skipped |= {str(term): "not numbers" for term in terms if labels & set(term.columns)}
    with reader.naming():
        if not (has_target := present(target)).any():
            raise ValueError(f"column {target.name!r} has no values")
        if weights is not None:
            has_target = has_target & _has_weight(weights, rows)
        usable = _usable(
            [term for term in terms if str(term) not in skipped], columns, has_target, skipped
        )
        if lost := [name for name in kept if name not in columns_of(usable)]:
            why = next(skipped[str(term)] for term in terms if lost[0] in term.columns)
            raise ValueError(f"--keep {lost[0]!r} cannot be fitted: {why}")
    return Counters(columns, usable, kept, target, groups, weights, rows, skipped)


def _pick(options: Namespace, header: list[str], roles: dict[str, str]) -> _Picks:
    picked = _matching(options.feature, header)
    reasons = {header[at]: "excluded" for at in _matching(options.exclude, header)}
    reasons |= {name: role for role, name in reversed(roles.items())} | {"": "no name"}
    named = {header[at] for at, is_named in picked.items() if is_named}
    if roles.get("the weight") in named and reasons[roles["the weight"]] == "the weight":
        del reasons[roles["the weight"]]
    skipped = {
        header[at] or f"column {at + 1}": reasons[header[at]]
        for at in picked
        if header[at] in reasons
    }
    terms = [plain(header[at]) for at in picked if header[at] not in reasons]
    for text in options.term:
        made, outright = Syntax(header, reasons).expand(text)
        if roles["the target"] in outright:
            raise ValueError(f"term {text!r} holds the target, which would give it away")
        terms += made
        named |= outright
    kept = [header[find_name(name, header)] for name in options.keep]
    used = columns_of(terms)
    for name in kept:
        if name not in used and name in reasons:
            raise ValueError(f"--keep {name!r} is {reasons[name]}, and cannot be a feature")
    terms += [plain(name) for name in kept if name not in used]
    return _Picks(without_repeats(terms), named | set(kept), kept, skipped)


def _has_weight(weights: pl.Series, rows: NDArray[Any]) -> NDArray[np.bool_]:
    values = weights.cast(pl.Float64).to_numpy()
    if (values < 0).any():
        raise ValueError(
            f"row {rows[np.argmax(values < 0)]}, column {weights.name!r}: a weight is negative"
        )
    if not (positive := values > 0).any():
        raise ValueError(f"column {weights.name!r} has no weight above 0")
    return np.asarray(positive)


def _usable(
    terms: list[Term],
    columns: dict[str, pl.Series],
    rows: NDArray[np.bool_],
    skipped: dict[str, str],
) -> list[Term]:
    """The terms that are worth fitting on `rows`. The others go into `skipped`."""
    values = {term: columns[term.columns[0]] for term in terms}
    if products := [term for term in terms if not term.is_plain]:
        made = (pl.Series(each) for each, _ in evaluate(products, columns, "the table"))
        values |= dict(zip(products, made, strict=True))
    full, rows = _without_gaps({term: present(each) for term, each in values.items()}, rows)
    usable = []
    for term in terms:
        if term not in full:
            skipped[str(term)] = "too many gaps"
        elif (filled := values[term].filter(rows)).min() == filled.max():
            skipped[str(term)] = "constant"
        else:
            usable.append(term)
    if not usable:
        why = listed([f"{name} ({reason})" for name, reason in skipped.items()])
        raise ValueError(f"no feature is left to fit; skipped {why}")
    return usable


def _matching(patterns: list[str], header: list[str]) -> dict[int, bool]:
    """Each position that the patterns pick, in their order, and whether one names it outright."""
    picked: dict[int, bool] = {}
    for pattern in patterns:
        for at in positions_matching(pattern, header):
            picked[at] = picked.get(at, False) or is_name(pattern, header)
    return picked


def _without_gaps(
    filled_in: dict[Term, NDArray[np.bool_]], rows: NDArray[np.bool_]
) -> tuple[set[Term], NDArray[np.bool_]]:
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
