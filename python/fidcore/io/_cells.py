"""Converts columns of text to numbers, and tells missing cells from invalid ones."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import reduce

import numpy as np
import polars as pl
import polars.selectors as cs

from fidcore._input.options import option

NUMBER = r"[+-]?([0-9]+([.,][0-9]*)*|[.,][0-9]+)([eE][+-]?[0-9]+)?"
# Spreadsheets spell their errors in the user's language, as in #N/A, #NV, #DIV/0! and #WERT!.
SHEET_ERROR = r"(?i:#([\w/¡¿]+[!?]|n/?[abdv]|i/t|yok)|#{3,})"
MISSING = rf"(?i)^(|-+|–|—|\?|n\.?/?a\.?|<na>|nan|null|nil|none|missing|{SHEET_ERROR}|\\N)$"
COMMENT_MARK = "#|//|%|-- "
# The CSV writer puts an apostrophe before text that starts like this, and the reader removes it.
ESCAPED = rf"'*\s*([=+@-]|{COMMENT_MARK})"
_LEADING_ZEROS = r"^\s*0[0-9]+\s*$"
_DIGIT_SPACER = r"[ '\u2019_\u00a0\u2009\u202f]"
_POINT, _COMMA = ".", ","
_OTHER_MARK = {_POINT: _COMMA, _COMMA: _POINT}
_SAMPLE_ROWS = 10_000


class CellError(ValueError):
    """An invalid cell, at `index` in the series that is named `column`."""

    def __init__(self, cells: pl.Series, index: int, fault: str, may_be_mark: bool = False) -> None:
        super().__init__(f"{'' if cells[index] is None else str(cells[index])[:40]!r} {fault}")
        self.column, self.index, self.may_be_mark = cells.name, index, may_be_mark


def as_numbers(
    columns: Sequence[pl.Series],
    passed_on: Sequence[pl.Series],
    decimal: str | None,
    *,
    expects_comma: bool,
) -> tuple[list[pl.Series], list[pl.Series]]:
    """Converts one file's columns. The decimal mark is inferred unless `decimal` gives it.

    It also returns those of the columns `passed_on` that had decimal commas, as text with points,
    since a table with both marks could be misread.
    """
    found = {each.name: each for each in map(_as_numbers_or_text, columns)}
    texts = [each for each in found.values() if each.dtype == pl.String]
    if not expects_comma and decimal != _COMMA and (plain := as_plain_numbers(texts)) is not None:
        return list((found | {each.name: each for each in plain}).values()), []
    texts = list(map(_missing_to_null, texts))
    marks = [_evident_marks(cells) for cells in texts]
    in_file = set().union(*marks)
    for cells, in_column in zip(texts, marks, strict=True):
        mark = decimal or _choose_mark(cells, in_column, in_file, expects_comma)
        found[cells.name] = _parse_with_mark(cells, mark)
    return list(found.values()), list(_with_points(passed_on, {decimal} if decimal else in_file))


def _with_points(columns: Sequence[pl.Series], in_file: set[str]) -> Iterator[pl.Series]:
    """Yields the columns that have decimal commas, rewritten with points.

    `in_file` has the marks that the converted columns show. If they show none, a cell such as 4,4
    may be a label, so its column is left as it is.
    """
    marked = (each for each in columns if each.dtype == pl.String and _any_match(each, "[.,]"))
    numeric = [each for each in marked if _is_number(_missing_to_null(each), _COMMA).all()]
    marks = [_evident_marks(_missing_to_null(cells)) for cells in numeric]
    for cells, in_column in zip(numeric, marks, strict=True):
        if in_column and not (in_file and _any_match(cells, _COMMA)):
            continue
        if _choose_mark(cells, [], in_file or set().union(*marks), True) == _COMMA:
            yield cells.str.replace_many({_POINT: "", _COMMA: _POINT})


def _any_match(cells: pl.Series, pattern: str) -> bool:
    return cells.str.contains(pattern).any()


def as_flags(cells: pl.Series) -> pl.Series:
    """Turns a column of true and false, in any case, into booleans, and leaves any other."""
    if cells.dtype == pl.String and _any_match(cells.head(_SAMPLE_ROWS), r"(?i)^\s*(true|false)"):
        words = _missing_to_null(cells).str.to_lowercase()
        if words.is_in(["true", "false"]).all():
            return words == "true"
    return cells


def without_apostrophes(cells: pl.DataFrame) -> pl.DataFrame:
    found = cells.select(cs.string().str.starts_with("'").any())
    escaped = pl.col([each.name for each in found if each.item()])
    return cells.with_columns(escaped.str.replace(f"^'({ESCAPED})", "$1"))


def as_plain_numbers(columns: Sequence[pl.Series]) -> list[pl.Series] | None:
    """Converts columns whose cells are all missing or plain numbers, or else returns None.

    A plain number is written as programs write it, with no decimal comma or thousands separator.
    """
    found = []
    for cells in columns:
        found.append(numbers := _parse(cells))
        has_failures = numbers.null_count() > cells.null_count()
        if has_failures and _missing_to_null(cells.filter(numbers.is_null()).unique()).count():
            return None
    return found


def words_as_infinity(cells: pl.Series, words: Collection[str]) -> pl.Series:
    """Replaces the cells that are one of these words, which must be in lower case."""
    text = cells.cast(pl.String)
    return text.set(
        text.str.strip_chars().str.to_lowercase().is_in([*words]).fill_null(False), "inf"
    )


def refuse_infinities(numbers: pl.Series, allowed: Collection[float]) -> None:
    if (is_wrong := numbers.is_infinite()).any():
        is_wrong &= ~numbers.is_in([each for each in allowed if math.isinf(each)])
    if is_wrong.any():
        fault = "is infinite, but objectives, features and targets must be finite"
        raise CellError(numbers, is_wrong.arg_true()[0], fault, may_be_mark=True)


def holds_labels(cells: pl.Series) -> bool:
    """Whether most cells are not numbers. A numeric column with a few typos does not count."""
    if cells.dtype != pl.String:
        return not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null))
    if cells.cast(pl.Float64, strict=False).null_count() == cells.null_count():
        return False
    filled = _missing_to_null(cells).drop_nulls()
    return 2 * (_is_number(filled, _POINT) | _is_number(filled, _COMMA)).sum() < len(filled)


def holds_labels_or_ids(cells: pl.Series) -> bool:
    """Like `holds_labels`, but also true if any cell has leading zeros, as the ID 007 does."""
    is_text = cells.dtype == pl.String
    return holds_labels(cells) or (is_text and cells.str.contains(_LEADING_ZEROS).any())


def _as_numbers_or_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null) or not cells.count():
        return cells.cast(pl.String, strict=False)
    raise CellError(cells, cells.is_not_null().arg_true()[0], "is not a number")


def _parse(cells: pl.Series) -> pl.Series:
    """Parses plain numbers, with null for other cells. A column of integers stays exact."""
    floats = cells.head(_SAMPLE_ROWS).cast(pl.Float64, strict=False)
    top = floats.to_numpy()
    if len(cells) > _SAMPLE_ROWS:
        # A query takes long to start, but then uses every core.
        frame = cells.to_frame().lazy()
        floats = frame.cast(pl.Float64, strict=False).collect(engine="streaming").to_series()
    if not (top > np.floor(top)).any():
        for dtype in (pl.Int64, pl.UInt64):
            whole = cells.cast(dtype, strict=False)
            if whole.count() == np.count_nonzero(~np.isnan(floats.to_numpy())) > 0:
                return whole
    return floats


def _missing_to_null(cells: pl.Series) -> pl.Series:
    text = cells.str.strip_chars().str.replace_all("\u2212", "-", literal=True)
    return text.set(text.str.contains(MISSING).fill_null(False), None)


def _is_number(cells: pl.Series, mark: str) -> pl.Series:
    """Whether each cell is a number with this decimal mark, allowing thousands separators."""
    thousands = f"([{_OTHER_MARK[mark]}]|{_DIGIT_SPACER})"
    whole = rf"([0-9]*|[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+)"
    return cells.str.contains(rf"(?i)^[+-]?({whole}([{mark}][0-9]*)?(e[+-]?[0-9]+)?|inf(inity)?)$")


def _evident_marks(cells: pl.Series) -> list[str]:
    """Returns each decimal mark that some cell needs to be a number, the more common first."""
    step = len(cells) // _SAMPLE_ROWS + 1
    if len(cells) > _SAMPLE_ROWS and (in_sample := _evident_marks(cells.gather_every(step))):
        return in_sample
    point, comma = _is_number(cells, _POINT), _is_number(cells, _COMMA)
    counts = {_POINT: (point & ~comma).sum(), _COMMA: (comma & ~point).sum()}
    return sorted(filter(counts.__getitem__, counts), key=counts.__getitem__, reverse=True)


def _choose_mark(
    cells: pl.Series, in_column: list[str], in_file: set[str], expects_comma: bool
) -> str:
    """Takes the mark that is evident in the column, or else the one that the others agree on."""
    if in_column:
        return in_column[0]
    if len(in_file) == 1:
        return next(iter(in_file))
    ambiguous = cells.str.contains("[.,]" if expects_comma else ",") & _is_number(cells, _POINT)
    if ambiguous.any():
        choices = f"{option('decimal', '.')} or {option('decimal', ',')}"
        fault = f"could have a decimal mark or a thousands separator; pass {choices}"
        raise CellError(cells, ambiguous.arg_true()[0], fault)
    return _POINT


def _parse_with_mark(cells: pl.Series, mark: str) -> pl.Series:
    if not cells.str.contains(_OTHER_MARK[mark], literal=True).any():
        numbers = _parse(cells.str.replace(_COMMA, _POINT, literal=True))
        if numbers.null_count() == cells.null_count():
            return numbers
    ungrouped = cells.str.replace_all(f"[{_OTHER_MARK[mark]}]|{_DIGIT_SPACER}", "")
    numbers = _parse(ungrouped.str.replace(_COMMA, _POINT, literal=True))
    wrong = cells.is_not_null() & (numbers.is_null() | ~_is_number(cells, mark))
    if wrong.any():
        index = wrong.arg_true()[0]
        if _is_number(cells[index : index + 1], _OTHER_MARK[mark])[0]:
            raise CellError(cells, index, f"does not have the decimal mark {mark!r}")
        raise CellError(cells, index, "is not a number", may_be_mark=True)
    return numbers


def count_incomplete_rows(*columns: pl.Series) -> int:
    """Counts the rows in which any of the columns is null or NaN."""
    blanked = (each.fill_nan(None) if each.dtype.is_float() else each for each in columns)
    return int(reduce(pl.Series.__or__, (each.is_null() for each in blanked)).sum())
