"""Writes rows as a table for people, or as CSV or JSON for programs."""

import csv
import io
import json
import math
import re
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

import tabulate

from fidcore.cli._text import for_markdown, for_spreadsheet, printable

# Headings need no more room than their cells, and terminals are narrow.
tabulate.MIN_PADDING = 0

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def for_programs(style: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Numbers keep all their digits. In JSON those that are not finite are null."""
    if style == "json":
        objects = (dict(zip(header, map(_json_value, row), strict=True)) for row in rows)
        return "[" + ",".join("\n" + json.dumps(each, allow_nan=False) for each in objects) + "\n]"
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_csv_value, row) for row in (header, *rows))
    return text.getvalue().removesuffix("\n")


def for_people(
    style: str,
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    left: Collection[int],
) -> str:
    """The columns numbered in `left` are aligned left, and the rest right."""
    escape = partial(line_for_people, style)
    cells = [[escape(cell) for cell in row] for row in rows]
    table = tabulate.tabulate(
        cells,
        headers=[escape(name) for name in header],
        tablefmt="pipe" if style == "markdown" else "simple",
        colalign=["left" if number in left else "right" for number in range(len(header))]
        if cells
        else None,
        disable_numparse=True,
    )
    return f"{escape(title)}\n\n{table}"


def line_for_people(style: str, text: str) -> str:
    return for_markdown(text) if style == "markdown" else printable(text)


def as_json(document: dict[str, Any]) -> str:
    return json.dumps(_json_value(document), indent=1, allow_nan=False)


def percent(error: float) -> str:
    if math.isnan(error):
        return "-"
    return f"{error:.1f}%" if error < 1e5 else f"{error:.0e}%"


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


def _csv_value(value: Any) -> Any:
    if value is None or isinstance(value, int | float):
        return "" if value is None or math.isnan(value) else value
    return for_spreadsheet(_CONTROLS.sub(lambda control: printable(control[0]), str(value)))
