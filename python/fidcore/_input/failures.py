"""Works out which designs failed or break a constraint."""

import math
import numbers
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fidcore._input.alignment import check_alignment
from fidcore._input.columns import Columns, as_mask
from fidcore._input.constraints import Constraint, as_constraints
from fidcore._input.errors import fault
from fidcore._input.frames import ColumnFinder, as_known, kind_of
from fidcore._input.names import as_names, position_of
from fidcore._input.numbers import parse_number, to_array
from fidcore._input.options import as_choice, is_number, option
from fidcore._types import Constraints, Failed, NanPolicy, Values

# These are the codes that the core reads. An unknown design lacks a value that a constraint needs.
WORKING, FAILED, UNKNOWN = range(3)

_FLOAT32_LIMIT = 3.40282355e38

type Outcomes = NDArray[np.uint8] | None


class FailureRules(NamedTuple):
    """The arguments `failed` and `constraints`, checked."""

    mask: Values = None
    values: tuple[float, ...] = ()
    """The numbers that mark a failure. Words are read as infinity, so that is then among them."""
    words: frozenset[str] = frozenset()
    blank: bool = False
    others_are_real: bool = False
    constraints: tuple[Constraint, ...] = ()
    rounds: NDArray[np.uint8] | np.uint8 | None = None
    """The round of a plan that selected each row, or 0. With a plan, any row may lack a result."""

    @property
    def are_set(self) -> bool:
        return self.mask is not None or bool(self.values or self.blank or self.constraints)

    @property
    def constrained(self) -> list[str]:
        return [each.column for each in self.constraints]

    @property
    def limited(self) -> list[str]:
        """The constrained columns that hold numbers."""
        return [each.column for each in self.constraints if each.word is None]

    @property
    def labelled(self) -> list[str]:
        return [each.column for each in self.constraints if each.word is not None]

    def constrained_in(self, table: ColumnFinder) -> Columns:
        for name in table.names:
            if name in self.words and to_array(table.column(name, "failed"), "").dtype == bool:
                advice = option("constraints", f"{name} == 0")
                raise ValueError(f"{option('failed')} takes no column's name; pass {advice}")
        found, names = [each.read(table, self.words) for each in self.constraints], self.constrained
        indexes = [index for each in found for index in each.indexes]
        labels = [f"column {name!r}" for name in names]
        return Columns(
            [each.arrays[0] for each in found], "constraints", False, names, indexes, labels
        )

    def constrained_among(self, *arguments: Columns) -> Columns:
        """Finds the constraints' columns where there is no table to look in."""
        if self.labelled:
            raise ValueError("constraints on words need a table; pass a mask as failed instead")
        names: list[Hashable] = []
        for each in arguments:
            names += each.names or [each.argument] * each.is_single or range(each.width)
        arrays, texts = [array for each in arguments for array in each.arrays], [*map(str, names)]
        argument, wanted = option("constraints"), self.constrained
        found = [arrays[position_of(name, texts, argument, "objective")] for name in wanted]
        return Columns(found, argument, False, wanted)

    def sift(
        self, objectives: Sequence[Columns], constrained: Columns, nan_policy: NanPolicy
    ) -> tuple[list[Columns], NDArray[np.uint8]]:
        """Returns the objectives without the values that mark failures, and each row's outcome.

        Failed designs may lack any value, so this checks `nan_policy`, and the core must omit.
        """
        first, everything = objectives[0], [*objectives, constrained]
        first.check_lengths(*everything[1:])
        check_alignment(*everything)
        failed = np.zeros(first.rows, bool)
        if self.mask is not None:
            failed |= as_mask(self.mask, option("failed"), first, *everything[1:])
        for columns in everything:
            for at, array in enumerate(columns.arrays):
                if columns is not constrained or self.constraints[at].word is None:
                    failed |= self._marks(array)
                if self.blank:
                    failed |= columns.missing(at) & self._were_run(first)
        unknown = np.zeros(first.rows, bool)
        for at, constraint in enumerate(self.constraints):
            unknown |= (missing := constrained.missing(at))
            failed |= ~(constraint.is_kept(constrained.arrays[at]) | missing)
        outcomes = np.select([failed, unknown], [FAILED, UNKNOWN], WORKING).astype(np.uint8)
        may_be_blank = () if self.rounds is None else (first, constrained)
        *sifted, _ = (
            self.unmarked(each, outcomes, "omit" if each in may_be_blank else nan_policy)
            for each in everything
        )
        return sifted, outcomes

    def unmarked(self, columns: Columns, outcomes: NDArray[np.uint8], policy: NanPolicy) -> Columns:
        """Checks for missing values in rows that did not fail, and blanks each failure's mark."""
        if as_choice(policy, ("raise", "omit"), "nan_policy") == "raise":
            for at, label in enumerate(columns.labels):
                if len(rows := np.flatnonzero(columns.missing(at) & (outcomes != FAILED))):
                    raise fault("missing", column=label, row=int(rows[0]), count=len(rows))
        return replace(
            columns, arrays=[blanked(each, self._marks(each)) for each in columns.arrays]
        )

    def _were_run(self, results: Columns) -> Any:
        """Flags the rows in which a blank can mean a failure: those of the rounds with a result."""
        if self.rounds is None:
            return True
        return (self.rounds > 0) & (
            self.rounds <= (self.rounds * ~results.missing()).max(initial=0)
        )

    def _marks(self, array: NDArray[Any]) -> NDArray[np.bool_]:
        marks = np.zeros(len(array), bool)
        for value in self.values:
            marks |= np.ma.filled(array == value, False)
            # The column may have been stored in 32 bits, which would have rounded the mark.
            if (
                array.dtype.kind == "f"
                and 1 / _FLOAT32_LIMIT < abs(value) < _FLOAT32_LIMIT
                and (rounded := float(np.float32(value))) != value
            ):
                marks |= array == rounded
        return marks


NO_FAILURES = FailureRules()


def as_failure_rules(failed: Failed, constraints: Constraints) -> FailureRules:
    if failed is None and constraints is None:
        return NO_FAILURES
    rules = FailureRules(constraints=as_constraints(constraints))
    if _is_mask(failed):
        return rules._replace(mask=as_known(failed))
    marks = list(map(_as_mark, as_names(failed)))
    words = frozenset(each for each in marks if isinstance(each, str)) - {"blank", "none"}
    values = [each for each in marks if not isinstance(each, str)] + [math.inf] * bool(words)
    return FailureRules(
        None, (*values,), words, "blank" in marks, "none" in marks, rules.constraints
    )


def blanked(array: NDArray[Any], rows: NDArray[np.bool_]) -> NDArray[Any]:
    """Returns the column with these rows missing."""
    if not rows.any():
        return array
    if array.dtype.kind == "f":
        return np.where(rows, np.nan, array)
    return np.ma.array(np.asarray(array), mask=np.ma.getmaskarray(array) | rows)


def _is_mask(failed: Any) -> bool:
    if isinstance(failed, list | tuple):
        # As values, a list of zeros and ones would have no reason to repeat them.
        is_flag = [isinstance(each, numbers.Real | np.bool_) and each in (0, 1) for each in failed]
        has_bool = any(isinstance(each, bool | np.bool_) for each in failed)
        return has_bool or (len(failed) > 2 and all(is_flag))
    is_array = np.iterable(failed) and hasattr(failed, "__array__") and not isinstance(failed, str)
    return is_array or kind_of(failed) == "arrow source"


def _as_mark(value: Any) -> float | str:
    """Returns a number, or a word in lower case."""
    if isinstance(value, str):
        number = parse_number(value)
        return (value.strip().lower() or "blank") if number is None else _as_mark(number)
    if not is_number(value):
        raise ValueError(
            f"{option('failed')} must be the numbers or words that mark a failed design, "
            f"or True or False for each row, not {value!r}"
        )
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) < 2**64 else float(str(value))
    return "blank" if math.isnan(value) else float(value)
