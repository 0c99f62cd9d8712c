"""Writes rows as a table for people, or as CSV or JSON for programs."""

import io
import json
import math
import re
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import polars as pl
import polars.selectors as cs

from fidcore._display.tabular import Sheet, padded
from fidcore._display.words import distinct, printable
from fidcore.cli._text import NUMBER, for_markdown, for_spreadsheet

_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"
_UNSAFE_IN_CSV = rf"^\s*[=+@-]|{_CONTROLS}"


class Outcome(NamedTuple):
    output: str | bytes
    """Text for people, or what `for_programs` gives."""
    notes: list[str]
    failures: Sequence[str] = ()
    """Why a gate was not passed."""

    def encoded(self) -> bytes:
        """In UTF-8 whatever the locale, so that no label is lost."""
        if isinstance(self.output, bytes):
            return self.output
        return self.output.encode() + b"\n" * bool(self.output)


def for_programs(style: str, header: Sequence[str], columns: Iterable[pl.Series]) -> bytes:
    """Numbers keep all their digits. In JSON those that are not finite are null."""
    frame = pl.DataFrame([_plain(column).alias(str(at)) for at, column in enumerate(columns)])
    if style == "json":
        frame.columns = distinct(header)
        lines = frame.write_ndjson().removesuffix("\n").replace("\n", ",\n")
        if not lines.isascii() or "\x7f" in lines:
            lines = re.sub(r"[^\x00-\x7e]", lambda each: json.dumps(each[0])[1:-1], lines)
        return (f"[\n{lines}\n]\n" if lines else "[\n]\n").encode()
    frame, content = _for_csv(frame), io.BytesIO()
    names = pl.DataFrame({"name": header}, {"name": pl.String})
    frame.columns = distinct(_for_csv(names)["name"].to_list())
    frame.write_csv(content)
    return content.getvalue()


def for_people(style: str, sheet: Sheet) -> str:
    escape = partial(line_for_people, style)
    is_markdown, columns = style == "markdown", []
    for number, cells in enumerate(zip(sheet.header, *sheet.rows, strict=True)):
        left, escaped = number in sheet.left, {cell: escape(cell) for cell in set(cells)}
        rule, *lines = padded(["--", *map(escaped.__getitem__, cells)], left=left)
        rule = "-" * len(rule)
        if is_markdown:
            rule = f":{rule[1:]}" if left else f"{rule[1:]}:"
        columns.append([lines[0], rule, *lines[1:]])
    rows = zip(*columns, strict=True)
    table = "\n".join(
        f"| {' | '.join(row)} |" if is_markdown else "  ".join(row).rstrip() for row in rows
    )
    return "\n\n".join(
        filter(None, [escape(sheet.title), table, "\n".join(map(escape, sheet.legend))])
    )


def line_for_people(style: str, text: str) -> str:
    return for_markdown(text) if style == "markdown" else printable(text)


def as_json(document: dict[str, Any]) -> str:
    return json.dumps(_json_value(document), indent=1, allow_nan=False)


def directions(objectives: Sequence[str], maximized: Collection[str]) -> str:
    return ", ".join(
        f"{'maximise' if name in maximized else 'minimise'} {name}" for name in objectives
    )


def _json_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _json_value(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_json_value, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def _plain(column: pl.Series) -> pl.Series:
    """Numbers, bools or text."""
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype.is_integer() or column.dtype in (pl.String, pl.Boolean, pl.Null):
        return column
    return pl.Series(
        [None if each is None else str(each) for each in column.to_list()], dtype=pl.String
    )


def _for_csv(frame: pl.DataFrame) -> pl.DataFrame:
    suspects = cs.string().filter(cs.string().str.contains(_UNSAFE_IN_CSV))
    for found in frame.select(suspects.implode()):
        if unsafe := found[0].filter(~found[0].str.contains(f"^({NUMBER})$")).unique().to_list():
            spelt = (re.sub(_CONTROLS, lambda each: printable(each[0]), text) for text in unsafe)
            safe = frame[found.name].replace(unsafe, list(map(for_spreadsheet, spelt)))
            frame = frame.with_columns(safe)
    return frame
