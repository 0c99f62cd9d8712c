"""What a plan remembers about each design, and the codes that keep that in a table.

A code such as `p3fa91c-288-12-1-1` holds a checksum of the plan, its number of rows and the row's
stratum. A planned design adds the round in which it was selected, and the round in which it joined
the sample. No code depends on a number that a spreadsheet could round, or on the order of the rows.
"""

import re
import zlib
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._display.words import counted, group_name
from fidcore._fidelity.problem import Problem
from fidcore._input.failures import FAILED
from fidcore._input.frames import PLAN_CODES, ColumnFinder, plan_columns
from fidcore._input.labels import Groups, combine, number_labels
from fidcore._input.options import option

_CODE = re.compile(r"p([0-9a-f]{6})-([0-9]{1,10})-([0-9]{1,9})(?:-([0-9]{1,3})-([0-9]{1,3}))?")
# If at least this many unselected designs all have one result, it is taken for a filler.
_FEWEST_FILLED = 20

# A design's stratum, selected round and drawn round.
type _Entry = tuple[int, int, int]


class Allocation(NamedTuple):
    """Each field has an entry for each row, as `src/planning/allocation.rs` defines them."""

    strata: NDArray[np.uint32]
    selected: NDArray[np.uint8]
    drawn: NDArray[np.uint8]

    @classmethod
    def empty(cls, rows: int) -> Allocation:
        return cls(np.zeros(rows, np.uint32), np.zeros(rows, np.uint8), np.zeros(rows, np.uint8))

    def check_unselected(self, problem: Problem) -> None:
        """Raises if the rows outside the plan hold a filler, as a spreadsheet's lookup leaves."""
        rows = np.flatnonzero((self.strata > 0) & (self.selected == 0))
        if len(rows) < _FEWEST_FILLED:
            return
        values, first = problem.actual.floats(), rows[0]
        is_filler = (values[rows] == values[first]).all() and np.nanmin(values) < np.nanmax(values)
        if is_filler or (problem.outcomes is not None and (problem.outcomes[rows] == FAILED).all()):
            what = f"has the value {values[first]:g}" if is_filler else "marks a failure"
            raise ValueError(
                f"{problem.actual.labels[0]} {what} for all {len(rows):,} designs that the plan "
                "did not select; leave a design blank unless it was simulated"
            )

    def codes(self, groups: Groups | None) -> Groups:
        """Returns the distinct codes, and each row's position among them."""
        packed = self.strata.astype(np.int64) << 16 | self.selected.astype(np.int64) << 8
        numbers, keys = _by_group(groups, number_labels(packed | self.drawn, PLAN_CODES))
        entries = [(group, (each >> 16, each >> 8 & 255, each & 255)) for group, each in keys]
        counts: dict[object, dict[_Entry, int]] = defaultdict(dict)
        for (group, entry), count in zip(entries, np.bincount(numbers).tolist(), strict=True):
            counts[group][entry] = count
        heads = {group: f"p{_checksum(own)}-{sum(own.values())}" for group, own in counts.items()}
        codes = [
            "-".join(map(str, [heads[group], *(entry if entry[1] else entry[:1])]))
            for group, entry in entries
        ]
        return Groups(numbers, codes)


class StoredPlan(NamedTuple):
    """The codes that a table holds. A row that was added later has none."""

    codes: Groups
    matches: list[re.Match[str] | None]
    allocation: Allocation

    @classmethod
    def find(cls, table: ColumnFinder) -> StoredPlan | None:
        if not (names := plan_columns(table.names)):
            return None
        numbers, labels = codes = number_labels(
            table.column(names[0], "table"), f"column {PLAN_CODES!r}"
        )
        texts = ["" if each is None else str(each).strip().lower() for each in labels]
        matches, entries = [*map(_CODE.fullmatch, texts)], np.zeros((len(texts), 3), np.uint32)
        for at, match in enumerate(matches):
            entries[at] = _entry(match) if match else 0
            if texts[at] and not (match and entries[at, 0] <= int(match[2]) + 2):
                row = table.row_name(int(np.argmax(numbers == at)))
                raise ValueError(
                    f"row {row}, column {PLAN_CODES!r}: {labels[at]!r} is not the code of a plan; "
                    "restore the column, or remove it to do without the plan"
                )
        rounds = entries[:, 1:].astype(np.uint8)
        allocation = Allocation(entries[numbers, 0], rounds[numbers, 0], rounds[numbers, 1])
        return cls(codes, matches, allocation) if any(matches) else None

    def checked(self, problem: Problem) -> Allocation:
        """Raises unless each of the problem's groups holds one plan, whole and unchanged."""
        problem.estimates.check_rows(len(self.codes.numbers), f"column {PLAN_CODES!r}")
        numbers, keys = _by_group(problem.groups, self.codes._replace(labels=self.matches))
        found: dict[int, list[tuple[re.Match[str], int]]] = defaultdict(list)
        for (group, match), count in zip(keys, np.bincount(numbers).tolist(), strict=True):
            found[group] += [(match, count)] if match else []
        for group, own in found.items():
            if own and (fault := _fault(own)):
                where = f" for the group {group_name(problem.group_labels[group])}" * bool(
                    problem.by
                )
                raise ValueError(f"the plan in column {PLAN_CODES!r}{where} {fault}")
        self.allocation.check_unselected(problem)
        return self.allocation


def _by_group(groups: Groups | None, codes: Groups) -> Groups:
    """Labels each row with its group's position and its code."""
    if groups is None:
        return Groups(codes.numbers, [(0, each) for each in codes.labels])
    return combine([groups._replace(labels=range(len(groups.labels))), codes])


def _entry(match: re.Match[str]) -> _Entry:
    return int(match[3]), int(match[4] or 0), int(match[5] or 0)


def _checksum(counts: dict[_Entry, int]) -> str:
    figures = (figure for entry in sorted(counts) for figure in (*entry, counts[entry]))
    return f"{zlib.crc32(' '.join(map(str, figures)).encode()):08x}"[:6]


def _fault(codes: list[tuple[re.Match[str], int]]) -> str | None:
    """`codes` holds the distinct codes of one group, each with its number of rows."""
    (checksum, planned), *others = {(match[1], int(match[2])) for match, _ in codes}
    same_groups = f"give the same {option('by')} as when planning"
    if others:
        return f"is a mix of {len(others) + 1:,} plans; {same_groups}, or restore the column"
    counts: dict[_Entry, int] = defaultdict(int)
    for match, count in codes:
        counts[_entry(match)] += count
    if (rows := sum(counts.values())) != planned:
        return (
            f"was made for {counted(planned, 'row')}, but is on {rows:,}; "
            f"keep each row once, simulated or not, and {same_groups}"
            "; to score just these rows, remove the column"
        )
    return None if _checksum(counts) == checksum else "was edited; restore the column"
