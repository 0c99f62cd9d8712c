"""What `score_table` returns."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from operator import attrgetter
from typing import Any, Never

from fidcore import _core
from fidcore._display.frames import Tabular
from fidcore._display.preview import Preview
from fidcore._display.report import Note
from fidcore._fidelity.problem import Problem
from fidcore._fidelity.score import Fidelity
from fidcore._input.errors import describe_caveat, warn_undefined

_NAMED_GROUPS = 5
_PREVIEWED = "n front_size fm_rho wfm_rho wfm_rho_chance fm_tau wfm_tau mean_error".split()  # noqa: SIM905


@dataclass(frozen=True, repr=False)
class FidelityTable(Tabular):
    """The fidelity of each estimate in each group.

    As a table it has a row for each group and estimate, with the fields of `Fidelity`. Iterating
    over it gives `(group, estimate, fidelity)` for each row.
    """

    by: tuple[Hashable, ...]
    """The names of the columns that the rows were grouped by."""
    groups: tuple[tuple[Any, ...], ...]
    """The groups in sorted order, each with a label for each of `by`."""
    estimates: tuple[Hashable, ...]
    """The names of the estimates."""
    scores: tuple[Fidelity, ...]
    """The scores, group after group, and within a group in the order of `estimates`."""
    _undefined: tuple[Note, ...] = field(default=(), kw_only=True, compare=False)
    """Why some metrics are undefined. The call that made the table gave each as a warning."""

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[tuple[tuple[Any, ...], Hashable, Fidelity]]:
        keys = product(self.groups, self.estimates)
        for (group, estimate), score in zip(keys, self.scores, strict=True):
            yield group, estimate, score

    def __array__(self, *_: object, **__: object) -> Never:
        # Without this, `pandas.DataFrame(table)` would iterate, and make three columns of objects.
        raise TypeError(f"to convert a {type(self).__name__}, call its to_pandas() or to_polars()")

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The table's column names. A `by` column gets the prefix `by_` if its name is taken."""
        taken, by = {"estimate", *self._fields}, []
        for name in self.by:
            key = name
            while key in taken or (key != name and key in self.by):
                key = f"by_{key}"
            by.append(key)
        return (*by, "estimate", *self._fields)

    def to_dict(self) -> dict[Hashable, list[Any]]:
        """Return the table as a list of values for each column."""
        return self._table()

    def _table(self) -> dict[Hashable, list[Any]]:
        keys = list(product(self.groups, self.estimates))
        labels = [[group[at] for group, _ in keys] for at in range(len(self.by))]
        values = [*labels, [estimate for _, estimate in keys], *map(self._column, self._fields)]
        return dict(zip(self.columns, values, strict=True))

    @property
    def _fields(self) -> tuple[str, ...]:
        return Fidelity.__match_args__

    def _column(self, field: str) -> list[Any]:
        return list(map(attrgetter(field), self.scores))

    def _preview(self) -> Preview:
        rows = ((*group, name, *attrgetter(*_PREVIEWED)(score)) for group, name, score in self)
        return Preview([*self.by, "estimate", *_PREVIEWED], rows, len(self))


def fidelity_table(problem: Problem, found: _core._Scores) -> FidelityTable:
    """Makes the table, and gives one warning for each reason why metrics are undefined."""
    scores, caveats = Fidelity._from_lists(found), found["caveat"]
    undefined = tuple(_notes_on_caveats(problem, caveats)) if any(caveats) else ()
    warn_undefined(map(str, undefined))
    groups, estimates = tuple(problem.group_labels), tuple(problem.estimates.names)
    return FidelityTable(problem.by, groups, estimates, scores, _undefined=undefined)


def _notes_on_caveats(problem: Problem, caveats: Sequence[str | None]) -> Iterator[Note]:
    actual, estimates = problem.actual, problem.estimates
    affected: dict[tuple[str, str, Hashable], dict[tuple[Any, ...], None]] = {}
    rows = product(problem.group_labels, range(estimates.width))
    for (group, at), caveat in zip(rows, caveats, strict=True):
        if caveat:
            cause = describe_caveat(caveat, actual.labels[at % actual.width], estimates.labels[at])
            is_actual = caveat == "constant_actual"
            column = actual.names[at % actual.width] if is_actual else estimates.names[at]
            affected.setdefault((caveat, cause, column), {})[group] = None
    for (caveat, cause, column), groups in affected.items():
        if not problem.by:
            yield Note(caveat, cause, (column,))
            continue
        names = [repr(key[0] if len(key) == 1 else key) for key in list(groups)[:_NAMED_GROUPS]]
        more = f" and {len(groups) - len(names)} more" if len(groups) > len(names) else ""
        yield Note(caveat, f"in group {', '.join(names)}{more}, {cause}", (column,), tuple(groups))
