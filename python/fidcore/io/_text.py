"""Reads delimited text. Cells stay text unless they are plainly numbers, and none is a comment."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import polars as pl
import polars.selectors as cs

from fidcore.io._cells import (
    MISSING,
    as_plain_numbers,
    has_leading_zeros,
    holds_labels,
)
from fidcore.io._encoding import decode
from fidcore.io._header import HEADER_ROWS, Header, find_header
from fidcore.io._source import ROW, Plain, Source
from fidcore.io._totals import SUMMARY, refuse_summary

_SEPARATORS = ",;\t|"
# Columns past the header's take separators that end a row, and show up a row that is too long.
_SPARES = 4
_TAIL_BYTES = 1 << 16
_TOP_ROWS = 1000
# Text from the first of these to the second starts with a 0 and another digit.
_PADDED = pl.lit("00"), pl.lit("0:")
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9.]+,([0-9]{1,2}|[0-9]{4,})")
_MALFORMED = (pl.exceptions.ComputeError, pl.exceptions.SchemaError)
_IS_FILLED = pl.any_horizontal(
    (cs.string().str.strip_chars() != "").fill_null(False),
    (cs.numeric() - cs.by_name(ROW)).is_not_null(),
)


class Text(Source):
    def __init__(self, data: Path | bytes, start: bytes, text: str, wanted: Sequence[str]) -> None:
        """`start` is the first bytes of `data`, and `text` is what they decode to."""
        split = text.split("\n", _TOP_ROWS)
        lines = [line + "\n" for line in split[:HEADER_ROWS]]
        if not "".join(lines).strip():
            raise ValueError("it is empty")
        top = list(_candidates(lines))
        self.header, self._separator, self._line = find_header(top, wanted)
        # Any column may show a decimal comma, even one that is not read.
        cells = (cell for row in top if row.separator == self._separator for cell in row.names)
        self.is_european = self._separator == ";" or any(map(_DECIMAL_COMMA.fullmatch, cells))
        self._top = "".join(lines[self._line :])
        self._data, self._start = data, "\n".join(split[:-1]).encode()
        # UTF-8 with ordinary line ends is parsed where it lies, a few columns at a time.
        as_written = start.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").rstrip(b"\r")
        self._is_decoded = False
        if not as_written.startswith(text.rstrip("\n").encode()):
            self._decode()

    def cells(
        self, positions: Sequence[int], numeric: Collection[int], plain: Plain
    ) -> pl.DataFrame:
        names = list(map(str, positions))
        rows = None
        if plain != "never" and not self.is_european:
            rows = self._parse_plain(names, numeric, plain)
        if rows is None:
            rows = self._parse(self._scan(), names)
        if rows is None and not self._is_decoded:
            # Further down, the encoding or the line ends may not be what the start showed.
            self._decode()
            rows = self._parse(self._scan(), names)
        if rows is None:
            raise ValueError(self._find_bad_row())
        whole = self._scan().select(ROW, *map(str, range(len(self.header)))).filter(_IS_FILLED)
        # The other columns are read only if they could change something.
        has_full_column = any(
            each.dtype.is_numeric() and not each.has_nulls() for each in rows[:, 1:]
        )
        if not (has_full_column or rows.select(_IS_FILLED.all()).item()):
            kept = whole.select(ROW).collect(engine="streaming")
            rows = rows[kept[ROW] - (self._line + 1)]
        if self._may_have_a_summary():
            refuse_summary(whole)
        return rows

    def _decode(self) -> None:
        content = self._data if isinstance(self._data, bytes) else self._data.read_bytes()
        self._data, self._is_decoded = decode(content).encode(), True

    def _scan(
        self, types: Mapping[str, pl.DataType] = {}, spares: int = _SPARES, data: bytes = b""
    ) -> pl.LazyFrame:
        names = map(str, range(len(self.header) + spares))
        return pl.scan_csv(
            data or self._data,
            has_header=False,
            separator=self._separator,
            skip_lines=self._line,
            schema={name: types.get(name, pl.String) for name in names},
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
        ).with_row_index(ROW, offset=self._line + 1)

    def _parse_plain(
        self, names: list[str], numeric: Collection[int], plain: Plain
    ) -> pl.DataFrame | None:
        """If the top rows are plain numbers, and no later row disproves that."""
        top = self._parse(self._scan(data=self._start), list(map(str, numeric)))
        columns = [] if top is None else top.get_columns()[1:]
        if plain == "unpadded":
            columns = [
                each for each in columns if not (holds_labels(each) or has_leading_zeros(each))
            ]
        numbers = as_plain_numbers(columns)
        if not (numbers and all(each.count() for each in numbers)):
            return None
        types = {each.name: each.dtype for each in numbers}
        # Where it reads every column, polars itself refuses a row that is too long.
        spares = 1 if len(names) == len(self.header) else _SPARES
        if plain == "numbers":
            # Its own parser is the quickest, but sees no padding and takes only blanks for gaps.
            rows = self._parse(self._scan(types, spares), names)
            if rows is not None:
                return rows
        casts, faults = [pl.col(name).cast(types[name], strict=False) for name in types], []
        for name, cast in zip(types, casts, strict=True):
            faults.append(~pl.when(cast.is_null()).then(name).str.contains(MISSING))
            if plain == "unpadded":
                faults.append(pl.col(name).is_between(*_PADDED))
        return self._parse(self._scan(spares=spares), names, casts, faults)

    def _parse(
        self,
        scan: pl.LazyFrame,
        names: list[str],
        casts: Sequence[pl.Expr] = (),
        faults: Sequence[pl.Expr] = (),
    ) -> pl.DataFrame | None:
        """None if a row is malformed, or has any of the `faults`."""
        spares = pl.col(scan.collect_schema().names()[1 + len(self.header) :])
        fault = pl.any_horizontal(spares.str.strip_chars() != "", *faults)
        try:
            chosen = scan.with_columns(*casts, fault=fault).select(ROW, *names, "fault")
            rows = chosen.collect(engine="streaming")
        except _MALFORMED:
            return None
        return None if rows["fault"].any() else rows.drop("fault")

    def _may_have_a_summary(self) -> bool:
        data = self._data
        with io.BytesIO(data) if isinstance(data, bytes) else data.open("rb") as file:
            file.seek(max(0, file.seek(0, io.SEEK_END) - _TAIL_BYTES))
            ends = self._top + file.read().decode(errors="replace")
        cells = set(re.split(f'[{_SEPARATORS}"\r\n]', ends))
        return any(map(re.compile(SUMMARY).match, cells))

    def _find_bad_row(self) -> str:
        assert isinstance(self._data, bytes)
        lines = islice(io.TextIOWrapper(io.BytesIO(self._data), "utf-8"), self._line, None)
        rows = csv.reader(lines, delimiter=self._separator, strict=True)
        number, width, quoted = self._line, len(self.header), ""
        try:
            for number, cells in enumerate(rows, start=self._line + 1):
                if not quoted and '"' in "".join(cells):
                    quoted = f", in row {number} or later"
                if "".join(cells[width:]).strip() or len(cells) > width + _SPARES:
                    return (
                        f"row {number} has {len(cells)} cells, but the header has {width}; "
                        f"put quotes around cells that contain {self._separator!r}"
                    )
        except csv.Error:
            return f"row {number + 1} has a quote that is not closed"
        return f"a cell has a stray quote{quoted}; put quotes around it, and double those inside"


def _candidates(lines: Sequence[str]) -> Iterator[Header]:
    for at, line in enumerate(lines):
        for separator in _SEPARATORS if line.strip() else ():
            # Each row is read afresh, so that a stray quote in a title cannot swallow the header.
            rows = csv.reader(lines[at : at + 10], delimiter=separator, skipinitialspace=True)
            yield Header([name.strip() for name in next(rows)], separator, at + rows.line_num)
