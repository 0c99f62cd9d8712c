"""Reads JSON Lines or a JSON list of objects, with Python's parser because it accepts NaN."""

import json
from collections.abc import Iterator
from typing import Any

from fidcore.io._source import CellGrid


def read_records(text: str) -> CellGrid:
    """Makes a row of each object. Nested objects give columns such as `outer.inner`."""
    positions: dict[str, int] = {}
    rows: dict[int, Any] = {}
    for number, record in _records(text):
        if not isinstance(record, dict):
            raise ValueError(f"row {number} is not a JSON object")
        cells = {
            positions.setdefault(name, len(positions)): each for name, each in _flatten(record)
        }
        rows[number] = list(map(cells.get, range(len(positions))))
    if not positions:
        raise ValueError("it is empty")
    return CellGrid(list(positions), rows, editable=False)


def _records(text: str) -> Iterator[tuple[int, Any]]:
    is_list, number = text.lstrip().startswith("["), 1
    try:
        if is_list:
            yield from enumerate(json.loads(text), start=1)
            return
        for number, line in enumerate(text.split("\n"), start=1):
            if line.strip():
                yield number, json.loads(line.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        hint = "" if is_list else "; each line must hold one whole object"
        line_number = number + error.lineno - 1
        raise ValueError(f"line {line_number} is not JSON ({error.msg}){hint}") from None
    except RecursionError:
        raise ValueError(f"line {number} is nested too deeply") from None


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if type(value) is dict:
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, json.dumps(value) if type(value) in (list, bool) else value
