"""Reads delimited text, such as CSV.

If the top rows hold plain numbers, the file is parsed with those columns' types, which is fast and
saves memory. Otherwise, or if a later row does not fit, it is parsed as text, and `_cells` converts
the numbers. Both ways give the same table.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
import polars as pl
import polars.selectors as cs

from fidcore.io._cells import MISSING, as_plain_numbers, holds_labels_or_ids
from fidcore.io._encoding import decode
from fidcore.io._header import HEADER_ROWS, Header, find_header
from fidcore.io._source import ROW, Content, Source, open_content, read_content
from fidcore.io._totals import SUMMARY_LABEL, refuse_summary_rows

_SEPARATORS = ",;\t|"
# Columns beyond the header's absorb trailing separators. A value in one means a row is too long.
_EXTRA_COLUMNS = 4
_BLOCK_BYTES = 1 << 16
_TOP_ROWS = 1000
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9.]+,([0-9]{1,2}|[0-9]{4,})")
_ROW_HAS_VALUE = pl.any_horizontal(
    (cs.string().str.strip_chars() != "").fill_null(False),
    (cs.numeric() - cs.by_name(ROW)).is_not_null(),
)


class DelimitedText(Source):
    def __init__(self, content: Content, start: bytes, text: str, wanted: Sequence[str]) -> None:
        """`start` is the first bytes of `content`, and `text` is what they decode to."""
        split = text.split("\n", _TOP_ROWS)
        lines = [line + "\n" for line in split[:HEADER_ROWS]]
        if not "".join(lines).strip():
            raise ValueError("it is empty")
        rows = list(_header_candidates(lines))
        self.header, self._separator, self._header_line = find_header(rows, wanted)
        # Any column may reveal a decimal comma, even one that the caller does not read.
        cells = (cell for row in rows if row.separator == self._separator for cell in row.names)
        has_comma = any(map(_DECIMAL_COMMA.fullmatch, cells))
        self.expects_decimal_comma = has_comma or self._separator == ";"
        self._content, self._top_rows = content, "\n".join(split[:-1]).encode()
        self._below_header = "".join(lines[self._header_line :])
        # polars reads only UTF-8 with LF or CRLF line ends. Anything else is converted in memory.
        as_written = start.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").rstrip(b"\r")
        if not as_written.startswith(text.rstrip("\n").encode()):
            self._convert_to_utf8()

    def cells(self, positions: Sequence[int], numeric: Collection[int]) -> pl.DataFrame:
        # The end of a long file may differ from its start in encoding or line ends.
        if not _is_plain_utf8(self._content):
            self._convert_to_utf8()
        rows = self._collect(self._scan(self._content), positions)
        if rows is None:
            raise ValueError(self._describe_malformed_row())
        return self._data_rows(rows)

    def typed_cells(
        self, positions: Sequence[int], numeric: Collection[int], possible_ids: Collection[int]
    ) -> pl.DataFrame | None:
        """Like `cells`, but parses numbers as it reads. Returns None unless they are all plain.

        A column in `possible_ids` is left as text if its top rows have labels or leading zeros.
        """
        top = self._collect(self._scan(self._top_rows), numeric)
        if top is None:
            return None
        samples = [
            each
            for each in top.get_columns()[1:]
            if not (int(each.name) in possible_ids and holds_labels_or_ids(each))
        ]
        numbers = as_plain_numbers(samples)
        if not (numbers and all(each.count() for each in numbers)):
            return None
        types, casts, faults = {}, [], []
        for sample, parsed in zip(samples, numbers, strict=True):
            name, may_be_id = sample.name, int(sample.name) in possible_ids
            # polars' CSV parser is faster than a cast, but it drops leading zeros and fails on n/a.
            if not may_be_id and parsed.count() == sample.count():
                types[name] = parsed.dtype
                continue
            casts.append(cast := pl.col(name).cast(parsed.dtype, strict=False))
            faults.append(~pl.when(cast.is_null()).then(name).str.contains(MISSING))
            if may_be_id:
                # Text in this range starts with 0 and another digit, since ":" follows "9".
                faults.append(pl.col(name).is_between(pl.lit("00"), pl.lit("0:")))
        # Extra columns cost time, and polars itself refuses a long row if it reads every column.
        extra = 1 if len(positions) == len(self.header) else _EXTRA_COLUMNS
        rows = self._collect(self._scan(self._content, types, extra), positions, casts, faults)
        return None if rows is None else self._data_rows(rows)

    def _convert_to_utf8(self) -> None:
        self._content = decode(read_content(self._content)).encode()

    def _scan(
        self, content: Content, types: Mapping[str, pl.DataType] = {}, extra: int = _EXTRA_COLUMNS
    ) -> pl.LazyFrame:
        names = map(str, range(len(self.header) + extra))
        return pl.scan_csv(
            content,
            has_header=False,
            separator=self._separator,
            skip_lines=self._header_line,
            schema={name: types.get(name, pl.String) for name in names},
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
        ).with_row_index(ROW, offset=self._header_line + 1)

    def _collect(
        self,
        scan: pl.LazyFrame,
        positions: Collection[int],
        casts: Sequence[pl.Expr] = (),
        faults: Sequence[pl.Expr] = (),
    ) -> pl.DataFrame | None:
        """Runs a scan. Returns None if a row is malformed or meets a condition in `faults`."""
        extra_columns = pl.col(scan.collect_schema().names()[1 + len(self.header) :])
        fault = pl.any_horizontal(extra_columns.str.strip_chars() != "", *faults)
        chosen = scan.with_columns(*casts, fault=fault).select(ROW, *map(str, positions), "fault")
        try:
            rows = chosen.collect(engine="streaming")
        except pl.exceptions.ComputeError, pl.exceptions.SchemaError:
            return None
        return None if rows["fault"].any() else rows.drop("fault")

    def _data_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Drops the rows that are empty in every column of the file, and refuses summary rows."""
        names = map(str, range(len(self.header)))
        nonempty = self._scan(self._content).select(ROW, *names).filter(_ROW_HAS_VALUE)
        # Each use of `nonempty` reads the file again, so a cheaper test comes first.
        has_full_column = any(
            each.dtype.is_numeric() and not each.has_nulls() for each in rows[:, 1:]
        )
        if not (has_full_column or rows.select(_ROW_HAS_VALUE.all()).item()):
            kept = nonempty.select(ROW).collect(engine="streaming")
            rows = rows[kept[ROW] - (self._header_line + 1)]
        if self._has_summary_label_near_an_end():
            refuse_summary_rows(nonempty)
        return rows

    def _has_summary_label_near_an_end(self) -> bool:
        with open_content(self._content) as file:
            file.seek(max(0, file.seek(0, io.SEEK_END) - _BLOCK_BYTES))
            ends = self._below_header + file.read().decode(errors="replace")
        cells = set(re.split(f'[{_SEPARATORS}"\r\n]', ends))
        return any(map(re.compile(SUMMARY_LABEL).match, cells))

    def _describe_malformed_row(self) -> str:
        """Finds the row with Python's parser, because polars does not say where it failed."""
        self._convert_to_utf8()
        lines = io.TextIOWrapper(open_content(self._content), "utf-8")
        from_header = islice(lines, self._header_line, None)
        rows = csv.reader(from_header, delimiter=self._separator, strict=True)
        number, width, where = self._header_line, len(self.header), ""
        try:
            for number, cells in enumerate(rows, start=self._header_line + 1):
                if not where and '"' in "".join(cells):
                    where = f", in row {number} or later"
                if "".join(cells[width:]).strip() or len(cells) > width + _EXTRA_COLUMNS:
                    return (
                        f"row {number} has {len(cells)} cells, but the header has {width}; "
                        f"put quotes around cells that contain {self._separator!r}"
                    )
        except csv.Error:
            return f"row {number + 1} has a quote that is not closed"
        return f"a cell has a stray quote{where}; quote the cell, and double the quotes inside it"


def _is_plain_utf8(content: Content) -> bool:
    """Whether the content is UTF-8 with LF or CRLF line ends. It is never all in memory at once."""
    with open_content(content) as file:
        while lines := file.read(_BLOCK_BYTES) + file.readline():
            try:
                lines.decode()
            except UnicodeDecodeError:
                return False
            codes = np.frombuffer(lines, np.uint8)
            if ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any():
                return False
    return True


def _header_candidates(lines: Sequence[str]) -> Iterator[Header]:
    for at, line in enumerate(lines):
        for separator in _SEPARATORS if line.strip() else ():
            # Each row gets a new parser, so that a stray quote in a title cannot hide the header.
            rows = csv.reader(lines[at : at + 10], delimiter=separator, skipinitialspace=True)
            yield Header([name.strip() for name in next(rows)], separator, at + rows.line_num)
