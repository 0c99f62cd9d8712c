"""Writes tables and documents for programs, as CSV or JSON."""

import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl
import polars.selectors as cs

from fidcore import _core
from fidcore._display.words import distinct, printable
from fidcore.io._cells import COMMENT_MARK, ESCAPED, NUMBER

_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"
_NEEDS_APOSTROPHE = rf"^(\s*[=+@-]|'{ESCAPED})"
_UNSAFE_IN_CSV = rf"{_NEEDS_APOSTROPHE}|{_CONTROLS}"
_TEXT = cs.string().as_expr()
# Text in this range starts with a digit, since ":" follows "9".
_MAY_BE_FORMULA = ~_TEXT.is_between(pl.lit("0"), pl.lit(":"))


def encode_table(
    style: str, header: Sequence[str], columns: Iterable[pl.Series], separator: str = ","
) -> bytes:
    """Numbers keep all their digits. In JSON, those that are not finite become null."""
    frame = pl.DataFrame([_plain(column).alias(str(at)) for at, column in enumerate(columns)])
    if style == "json":
        frame.columns = distinct(header)
        lines = frame.write_ndjson().removesuffix("\n").replace("\n", ",\n")
        if not lines.isascii() or "\x7f" in lines:
            lines = re.sub(r"[^\x00-\x7e]", lambda each: json.dumps(each[0])[1:-1], lines)
        return (f"[\n{lines}\n]\n" if lines else "[\n]\n").encode()
    # Searching the cells for control characters takes longer than writing them, and few have any.
    content = _as_csv(frame, header, separator, _MAY_BE_FORMULA)
    if _core.has_controls(content):
        return _as_csv(frame, header, separator, _TEXT.is_not_null())
    return content


def _as_csv(frame: pl.DataFrame, header: Sequence[str], separator: str, suspect: pl.Expr) -> bytes:
    frame, content = _without_comments(_for_csv(frame, suspect)), io.BytesIO()
    names = pl.DataFrame({"name": header}, {"name": pl.String})
    frame.columns = distinct(_for_csv(names, _TEXT.is_not_null())["name"].to_list())
    frame.write_csv(content, separator=separator)
    return content.getvalue()


def encode_document(document: dict[str, Any]) -> str:
    return json.dumps(_json_value(document), indent=1, allow_nan=False)


def _json_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _json_value(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_json_value, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def _plain(column: pl.Series) -> pl.Series:
    """Turns anything but numbers, bools and text into text."""
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype.is_integer() or column.dtype in (pl.String, pl.Boolean, pl.Null):
        return column
    texts = [None if each is None else str(each) for each in column.to_list()]
    return pl.Series(texts, dtype=pl.String)


def _for_csv(frame: pl.DataFrame, suspect: pl.Expr) -> pl.DataFrame:
    """Defuses the cells that a terminal or a spreadsheet would act on, if they are `suspect`."""
    is_unsafe = pl.element().str.contains(_UNSAFE_IN_CSV)
    defused = []
    for found in frame.select(_TEXT.filter(suspect).implode().list.filter(is_unsafe)):
        if len(cells := found[0]) and len(
            unsafe := cells.filter(~cells.str.contains(f"^({NUMBER})$")).unique()
        ):
            spelt = (re.sub(_CONTROLS, lambda each: printable(each[0]), text) for text in unsafe)
            defused.append(frame[found.name].replace(unsafe, list(map(_for_spreadsheet, spelt))))
    return frame.with_columns(defused)


def _for_spreadsheet(text: str) -> str:
    """Puts an apostrophe before text that would be run as a formula, or lose its own apostrophe."""
    needs_one = re.match(_NEEDS_APOSTROPHE, text) and not re.fullmatch(NUMBER, text.strip())
    return f"'{text}" if needs_one else text


def _without_comments(frame: pl.DataFrame) -> pl.DataFrame:
    """Puts an apostrophe before each first cell that the reader could take for a comment."""
    if not frame.width or frame.dtypes[0] != pl.String:
        return frame
    is_marked = frame[:, 0].str.contains(rf"^\s*({COMMENT_MARK})").fill_null(False)
    if is_marked.all() or not is_marked.any():
        return frame
    return frame.with_columns(frame[:, 0].zip_with(~is_marked, "'" + frame[:, 0]))
