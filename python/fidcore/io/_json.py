"""Reads a table from JSON or JSON Lines, with Python's parser because it accepts NaN."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fidcore.io._header import count_found
from fidcore.io._source import CellGrid

type _Records = Iterable[tuple[int, Any]]


def read_json(text: str, wanted: Sequence[str]) -> CellGrid:
    """An object can hold a table in several ways, and the one with the `wanted` names is taken."""
    if not text.strip():
        raise ValueError("it is empty")
    line = 1
    try:
        start = len(text) - len(text.lstrip())
        document, end = json.JSONDecoder().raw_decode(text, start)
        if not text[end:].strip():
            return _best_layout(document, wanted)
        records = []
        for line, record in enumerate(text.split("\n"), start=1):
            if record.strip():
                records.append((line, json.loads(record.lstrip("\ufeff"))))
        return _as_grid(records)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"line {line + error.lineno - 1} is not JSON ({error.msg}); "
            "a file must hold one list or object, or a whole object on each line"
        ) from None
    except RecursionError:
        raise ValueError(f"line {line} is nested too deeply") from None


def _best_layout(document: Any, wanted: Sequence[str]) -> CellGrid:
    tables = []
    for rows in _layouts(document, wanted):
        tables.append(table := _as_grid(enumerate(rows, start=1)))
        if count_found(wanted, table.header) == len(set(wanted)):
            return table
    return max(tables, key=lambda table: count_found(wanted, table.header))


def _layouts(document: Any, wanted: Sequence[str]) -> Iterator[list[Any]]:
    """Yields the rows under each way to read a document, the likeliest first."""
    if not isinstance(document, dict):
        yield document if isinstance(document, list) else [document]
        return
    values = list(document.values())
    match document:
        case {"columns": [*names], "data": [*rows]} if _all_like(list, [names, *rows]):
            yield [dict(zip(map(str, names), row, strict=True)) for row in rows]
        case _ if _are_objects(values):
            by_row = _with_index(document)
            keys = dict.fromkeys(key for column in values for key in column)
            by_column = _with_index(
                {key: {name: each.get(key) for name, each in document.items()} for key in keys}
            )
            if all(map(str.isdecimal, document)) and not all(map(str.isdecimal, keys)):
                yield by_row
            if not _all_like(dict, values):
                yield [document]
            yield from (by_column, by_row)
        case _:
            yield from filter(_are_objects, values)
            lists = {name: each for name, each in document.items() if type(each) is list}
            # Beside single values, a list may be just one cell of the only row.
            are_columns = len(lists) == len(document) or count_found(wanted, [*lists, ""])
            if are_columns and _all_like(list, [*lists.values()]):
                cells = zip(*lists.values(), strict=True)
                yield [dict(zip(lists, row, strict=True)) for row in cells]
    yield [document]


def _all_like(kind: type, values: list[Any]) -> bool:
    """Whether all the values are of this kind, and have the same keys or length."""
    if not all(type(each) is kind and each for each in values):
        return False
    return len({frozenset(each) if kind is dict else len(each) for each in values}) == 1


def _are_objects(values: Any) -> bool:
    return type(values) is list and bool(values) and all(type(each) is dict for each in values)


def _with_index(rows: dict[str, Any]) -> list[Any]:
    """Keeps the rows' keys as a column, unless they only count the rows."""
    if list(rows) == list(map(str, range(len(rows)))):
        return list(rows.values())
    return [{"index": key} | row for key, row in rows.items()]


def _as_grid(records: _Records) -> CellGrid:
    """Makes a row of each object. Nested objects give columns such as `outer.inner`."""
    positions: dict[str, int] = {}
    rows: dict[int, Any] = {}
    for number, record in records:
        if not isinstance(record, dict):
            raise ValueError(f"row {number} is not a JSON object, so its cells have no names")
        cells = {
            positions.setdefault(name, len(positions)): each for name, each in _flatten(record)
        }
        rows[number] = list(map(cells.get, range(len(positions))))
    if not positions:
        raise ValueError("it is empty")
    return CellGrid(list(positions), rows, editable=False)


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if type(value) is dict:
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, json.dumps(value) if type(value) in (list, bool) else value
