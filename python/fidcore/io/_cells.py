"""Reads columns of text as numbers or labels, and tells a missing cell from a wrong one."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

MISSING = r"(?i)^(|-+|–|—|\?|n\.?/?a\.?|<na>|nan|null|nil|none|missing|#[a-z/0]+[!?]?|\\N)$"
_LEADING_ZEROS = r"^\s*0[0-9]+\s*$"
_GAP = r"[ '\u2019_\u00a0\u2009\u202f]"
_POINT, _COMMA = ".", ","
_SAMPLE = 10_000


class CellError(ValueError):
    """`column` is the name of the cell's series, and `index` its place there."""

    def __init__(self, cells: pl.Series, index: int, fault: str) -> None:
        super().__init__(f"{str(cells[index])[:40]!r} {fault}")
        self.column, self.index = cells.name, index


def as_numbers(
    columns: Sequence[pl.Series], decimal: str | None, *, european: bool
) -> list[pl.Series]:
    """`decimal` is the mark if the user gave it; `european` says that a comma is likely."""
    found = {each.name: each for each in map(_as_stored, columns)}
    texts = [each for each in found.values() if each.dtype == pl.String]
    # Most files need no more than this.
    if not european and decimal != _COMMA and (plain := as_plain_numbers(texts)):
        return list((found | {each.name: each for each in plain}).values())
    texts = list(map(_without_missing, texts))
    shown = [_marks_shown(cells) for cells in texts]
    in_file = set().union(*shown)
    for cells, own in zip(texts, shown, strict=True):
        mark = decimal or _choose_mark(cells, own, in_file, european=european)
        found[cells.name] = _parse_with(cells, mark)
    return list(found.values())


def as_plain_numbers(columns: Sequence[pl.Series]) -> list[pl.Series] | None:
    """None unless each cell is missing, or a number as programs write them."""
    found = []
    for cells in columns:
        found.append(numbers := _parse(cells))
        has_gaps = numbers.null_count() > cells.null_count()
        if has_gaps and _without_missing(cells.filter(numbers.is_null()).unique()).count():
            return None
    return found


def has_leading_zeros(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.str.contains(_LEADING_ZEROS).any()


def holds_labels(cells: pl.Series) -> bool:
    """Whether the column is mostly no numbers, unlike a numeric one with a slip in it."""
    if cells.dtype != pl.String:
        return not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null))
    if cells.cast(pl.Float64, strict=False).null_count() == cells.null_count():
        return False
    filled = _without_missing(cells).drop_nulls()
    return 2 * (_fits(filled, _POINT) | _fits(filled, _COMMA)).sum() < len(filled)


def as_labels(cells: pl.Series) -> pl.Series:
    """Text, or whole numbers where that loses nothing, such as a leading zero."""
    text = cells.str.replace_all("\u00a0", " ", literal=True).str.normalize("NFC")
    text = text.str.strip_chars().replace("", None)
    numbers = text.cast(pl.Int64, strict=False)
    return numbers if numbers.cast(pl.String).equals(text) else text


def _as_stored(cells: pl.Series) -> pl.Series:
    """Numbers, or text that may spell them."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null) or not cells.count():
        return cells.cast(pl.String, strict=False)
    raise CellError(cells, cells.is_not_null().arg_true()[0], "is not a number")


def _parse(cells: pl.Series) -> pl.Series:
    """Null where a cell is no number. If all are whole, they stay exact."""
    lazily = cells.to_frame().lazy()
    floats = lazily.cast(pl.Float64, strict=False).collect(engine="streaming").to_series()
    top = floats.head(_SAMPLE).drop_nans()
    if (top == top.floor()).all():
        for dtype in (pl.Int64, pl.UInt64):
            whole = cells.cast(dtype, strict=False)
            if whole.count() == floats.drop_nans().count() > 0:
                return whole
    return floats


def _without_missing(cells: pl.Series) -> pl.Series:
    text = cells.str.strip_chars().str.replace_all("\u2212", "-", literal=True)
    return text.set(text.str.contains(MISSING).fill_null(False), None)


def _fits(cells: pl.Series, mark: str) -> pl.Series:
    """Whether each cell is a number with this decimal mark, and perhaps marks for thousands."""
    thousands = f"([{_other(mark)}]|{_GAP})"
    whole = rf"([0-9]*|[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+)"
    return cells.str.contains(rf"(?i)^[+-]?({whole}([{mark}][0-9]*)?(e[+-]?[0-9]+)?|inf(inity)?)$")


def _marks_shown(cells: pl.Series) -> list[str]:
    """The decimal marks that some cell can only be read with, the more common first."""
    if len(cells) > _SAMPLE and (
        shown := _marks_shown(cells.gather_every(len(cells) // _SAMPLE + 1))
    ):
        return shown
    point, comma = _fits(cells, _POINT), _fits(cells, _COMMA)
    counts = {_POINT: (point & ~comma).sum(), _COMMA: (comma & ~point).sum()}
    return sorted(filter(counts.__getitem__, counts), key=counts.__getitem__, reverse=True)


def _choose_mark(cells: pl.Series, own: list[str], in_file: set[str], *, european: bool) -> str:
    """The mark that the column itself shows, else the one that the file's columns agree on."""
    if own:
        return own[0]
    if len(in_file) == 1:
        return next(iter(in_file))
    doubtful = cells.str.contains("[.,]" if european else ",") & _fits(cells, _POINT)
    if doubtful.any():
        fault = "could have a decimal mark or a mark for thousands; pass --decimal . or --decimal ,"
        raise CellError(cells, doubtful.arg_true()[0], fault)
    return _POINT


def _parse_with(cells: pl.Series, mark: str) -> pl.Series:
    if not cells.str.contains(_other(mark), literal=True).any():
        numbers = _parse(cells.str.replace(_COMMA, _POINT, literal=True))
        if numbers.null_count() == cells.null_count():
            return numbers
    bare = cells.str.replace_all(f"[{_other(mark)}]|{_GAP}", "").str.replace(
        _COMMA, _POINT, literal=True
    )
    numbers = _parse(bare)
    wrong = cells.is_not_null() & (numbers.is_null() | ~_fits(cells, mark))
    if wrong.any():
        index = wrong.arg_true()[0]
        mixed = _fits(cells[index : index + 1], _other(mark))[0]
        raise CellError(
            cells, index, f"does not have the decimal mark {mark!r}" if mixed else "is not a number"
        )
    return numbers


def _other(mark: str) -> str:
    return _COMMA if mark == _POINT else _POINT


def present(column: pl.Series) -> NDArray[np.bool_]:
    flags = column.is_not_nan() if column.dtype.is_float() else column.is_not_null()
    return flags.fill_null(False).to_numpy()


def count_gaps(*columns: pl.Series) -> int:
    """The rows that lack a value in any of these."""
    return int(np.count_nonzero(~reduce(np.logical_and, map(present, columns))))
