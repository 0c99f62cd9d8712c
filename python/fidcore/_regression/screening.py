"""Picks the features of a fit out of a table, and records why it skips other columns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._display.report import Note
from fidcore._display.words import counted, listed
from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, find_columns
from fidcore._input.errors import check_limit, fault
from fidcore._input.labels import Groups, as_groups, combine, rows_by_group
from fidcore._input.names import as_names, find_name
from fidcore._input.options import option
from fidcore._models.terms import Term, columns_of, evaluate, unless_plain
from fidcore._regression.data import TrainingData
from fidcore._regression.request import Request, pick, spelt
from fidcore._regression.signs import as_nonnegative
from fidcore._regression.sources import ColumnSource, Role
from fidcore._types import GroupKey

LISTED = 12
MAX_MODELS = 1000


class Screened(NamedTuple):
    """Names are spelt as the table spells them, so that a saved model finds its columns."""

    data: TrainingData
    terms: list[Term]
    """How each feature is made, even if all are plain columns."""
    kept: list[str]
    group: str | None
    weight: str | None
    table: dict[str, Any]
    rows: NDArray[Any]
    """What to call each row."""
    skipped: dict[str, str]
    """The reason for each column or term that was picked but is not a feature."""

    def notes(self, omitted: int) -> Iterator[Note]:
        """Reports the skipped columns, and the number of rows that a fit `omitted`."""
        by_reason: dict[str, list[str]] = defaultdict(list)
        for name, reason in self.skipped.items():
            by_reason[reason].append(name)
        for reason, names in by_reason.items():
            text = f"skipped {counted(len(names), 'column')} ({reason}): {listed(names, LISTED)}"
            yield Note("skipped_columns", text, tuple(names))
        if omitted:
            needed = "the target" + ", the weight" * (self.weight is not None)
            text = f"left out {counted(omitted, 'row')} for lack of {needed} or a feature"
            yield Note("omitted_rows", text, value=omitted)


class Part(NamedTuple):
    """The rows of one group, which are copied only when they are screened."""

    rows: int
    screen: Callable[[], Screened]


class Screener:
    """Reads the requested columns once, and screens them on all rows or on those of each group."""

    def __init__(self, source: ColumnSource, request: Request) -> None:
        if not (as_names(request.features) or as_names(request.terms)):
            raise ValueError(
                f"name the columns to predict from, with {option('features')} or {option('terms')}"
            )
        header, self._source = source.header, source
        with source.naming_file():
            target = spelt(request.target, "target", header)
            group = None if request.group is None else spelt(request.group, "group", header)
            weight = None if request.weight is None else spelt(request.weight, "weight", header)
            self.by = tuple({spelt(name, "by", header): None for name in as_names(request.by)})
            if taken := [name for name in self.by if name in (target, group)]:
                role = "target" if taken[0] == target else "group that is held out"
                raise ValueError(f"{option('by')} {taken[0]!r} cannot also be the {role}")
            self._picked = terms, named, *_ = pick(request, header, target, group, weight)
            roles: dict[str, Role] = {
                name: "number" if name in named else "guess" for name in columns_of(terms)
            }
            for name in filter(None, (group, *self.by)):
                roles.setdefault(name, "label")
            roles |= {name: "number" for name in (target, weight) if name is not None}
            # A saved model finds its features by name, so no two may match the same name.
            for name in roles:
                find_name(name, header)
        flags = as_nonnegative(request.nonnegative, list(map(str, terms)), terms)
        self._held = set(compress(terms, flags))
        self._target, self._group, self._weight = target, group, weight
        self._table, self._text, self._rows = source.load(roles)

    def whole(self) -> Screened:
        return self._screen(self._table, self._rows, self._groups)

    def by_group(self) -> dict[GroupKey, Part]:
        """Splits the table by the `by` columns. A blank cell is None in its group's label."""
        names = [*columns_of(self._picked.terms), self._target, *filter(None, [self._weight])]
        numeric = [name for name in dict.fromkeys(names) if name not in self._text]
        numbers = find_columns(self._table, numeric, "table")
        check_alignment(numbers)
        numbers.check_lengths()
        # This is checked before the split, so that the error names a row of the whole table.
        for label, array in zip(numbers.labels, numbers.arrays, strict=True):
            if (is_infinite := np.isinf(array)).any():
                raise fault("infinite", column=label, row=int(is_infinite.argmax()))
        workloads = self._groups(numbers)
        groups = combine([self._labels(name, numbers) for name in self.by])
        check_limit(option("by"), len(groups.labels), "groups", MAX_MODELS)

        def screen(rows: NDArray[np.intp]) -> Screened:
            table = {name: each[rows] for name, each in zip(numeric, numbers.arrays, strict=True)}
            own = workloads and Groups(workloads.numbers[rows], workloads.labels)
            return self._screen(table, self._rows[rows], lambda *_: own)

        each = zip(groups.labels, rows_by_group(groups.numbers), strict=True)
        return {label: Part(len(rows), partial(screen, rows)) for label, rows in each}

    def _labels(self, name: str, first: Columns, *others: Columns | None) -> Groups:
        return as_groups(self._table[name], f"column {name!r}", "omit", first, *others)

    def _groups(self, first: Columns, *others: Columns | None) -> Groups | None:
        return None if self._group is None else self._labels(self._group, first, *others)

    def _screen(
        self, table: dict[str, Any], rows: NDArray[Any], groups_of: Callable[..., Groups | None]
    ) -> Screened:
        (terms, _, kept, skipped), target, weight = self._picked, self._target, self._weight
        skipped = skipped | {
            str(each): "not numbers" for each in terms if self._text & {*each.columns}
        }
        with self._source.naming_file():
            y = find_columns(table, [target], "target")
            weights = None if weight is None else find_columns(table, [weight], "weight")
            usable_rows = _usable_rows(y, weights, rows)
            features, usable = _usable_features(terms, table, usable_rows, skipped)
            if lost := [name for name in kept if name not in columns_of(usable)]:
                why = next(skipped[str(term)] for term in terms if lost[0] in term.columns)
                raise ValueError(f"{option('keep')} {lost[0]!r} cannot be fitted: {why}")
        check_alignment(y, weights, features)
        groups, made = groups_of(y, weights, features), unless_plain(usable)
        flags = tuple(term in self._held for term in usable if self._held)
        data = TrainingData(features, y, weights, groups, "omit", target, made, flags)
        return Screened(data, usable, kept, self._group, weight, table, rows, skipped)


def _usable_rows(target: Columns, weights: Columns | None, rows: NDArray[Any]) -> NDArray[np.bool_]:
    """Finds the rows that have a target and a positive weight."""
    if not (usable := ~target.missing()).any():
        raise ValueError(f"{target.labels[0]} has no values")
    if weights is None:
        return usable
    target.check_rows(weights.rows, label := weights.labels[0])
    if ((values := weights.floats()) < 0).any():
        raise ValueError(f"row {rows[np.argmax(values < 0)]}, {label}: a weight is negative")
    if not (values > 0).any():
        raise ValueError(f"{label} has no weight above 0")
    return usable & (values > 0)


def _usable_features(
    terms: Sequence[Term], table: dict[str, Any], rows: NDArray[np.bool_], skipped: dict[str, str]
) -> tuple[Columns, list[Term]]:
    """Computes the terms that are worth fitting on `rows`, and adds the others to `skipped`."""
    if terms := [term for term in terms if str(term) not in skipped]:
        values = evaluate(terms, table, "table")
        values.check_rows(len(rows), "the target")
        present = {term: ~values.missing(at) for at, term in enumerate(terms)}
        full, rows = _without_gaps(present, rows)
        for term, array in zip(terms, values.arrays, strict=True):
            if term not in full:
                skipped[str(term)] = "too many gaps"
            elif ((filled := np.asarray(array)[rows]) == filled[:1]).all():
                skipped[str(term)] = "constant"
        if usable := [at for at, term in enumerate(terms) if str(term) not in skipped]:
            return values.take(usable), [terms[at] for at in usable]
    why = listed(f"{name} ({reason})" for name, reason in skipped.items())
    raise ValueError(f"no feature is left to fit; skipped {why}")


def _without_gaps(
    filled_in: dict[Term, NDArray[np.bool_]], rows: NDArray[np.bool_]
) -> tuple[set[Term], NDArray[np.bool_]]:
    """Takes terms, the fullest first, while enough rows have them all. Returns those rows too."""
    # A row that lacks all features, or most of the usual ones, does not count against any term.
    rows = rows & reduce(np.logical_or, filled_in.values(), np.zeros_like(rows))
    counts = {name: int(np.count_nonzero(each & rows)) for name, each in filled_in.items()}
    least = max(1, rows.sum() / 2)
    filled = [name for name, count in Counter(counts).most_common() if count >= least]
    rows = rows & (2 * sum(filled_in[name].astype(np.int32) for name in filled) >= len(filled))
    count, width = int(rows.sum()), len(filled)
    enough = count if width >= count else max(count / 2, min(0.9 * count, 2 * (width + 1)))
    kept = set()
    for name in filled:
        if np.count_nonzero(remaining := rows & filled_in[name]) >= enough:
            kept.add(name)
            rows = remaining
    return kept, rows
