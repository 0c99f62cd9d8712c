"""Reads delimited text, such as CSV.

If the top rows hold plain numbers, the file is parsed with those columns' types, which is fast and
saves memory. Otherwise, or if a later row does not fit, it is parsed as text, and `_cells` converts
the numbers. Both ways give the same table.
"""

import csv
import io
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice

import polars as pl

from fidcore import _core
from fidcore.io._cells import MISSING, as_plain_numbers, holds_labels_or_ids, without_apostrophes
from fidcore.io._encoding import decode, for_polars
from fidcore.io._header import HEADER_ROWS, find_header, is_number
from fidcore.io._lines import LINE, Form
from fidcore.io._separators import ALIGNED_CELLS, QUOTED, split_top
from fidcore.io._source import (
    END_ROWS,
    LABEL_COLUMNS,
    MOST_LABELLED_ROWS,
    NUMERIC_KINDS,
    ROW,
    Content,
    Hints,
    Kind,
    Source,
    open_content,
    read_content,
)

# Columns beyond the header's absorb trailing separators. A value in one means a row is too long.
_EXTRA_COLUMNS = 4
_TOP_ROWS = 1000
# A file is searched in pieces that stay in cache.
_PIECE_BYTES = 1 << 16
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9.]+,([0-9]{1,2}|[0-9]{4,})")
_IS_ODD = "is_odd"


class DelimitedText(Source):
    _last_row: int
    """The number of the file's last row, which is known once `cells` has parsed it."""

    def __init__(self, content: Content, top: str, hints: Hints) -> None:
        """`top` is the text of the first lines of `content`, which is UTF-8."""
        lines = [line + "\n" for line in top.split("\n", HEADER_ROWS)[:HEADER_ROWS]]
        if not (rows := split_top(lines)):
            raise ValueError("it is empty")
        self.header, self._gap, self._header_line, _ = find_header(rows, hints.wanted)
        # Any column may reveal a decimal comma, even one that the caller does not read.
        cells = (cell for row in rows if row.separator == self._gap for cell in row.cells)
        self.expects_decimal_comma = self._gap == ";" or any(map(_DECIMAL_COMMA.fullmatch, cells))
        width = max((at + 1 for at, name in enumerate(self.header) if name), default=1)
        separator = "\t" if self._gap == "  " else self._gap
        self._form = Form(separator, width, hints.comment, self._gap in ALIGNED_CELLS)
        self.separator = "," if self._form.is_aligned else separator
        self._content, self._top = content, top.split("\n", _TOP_ROWS)[:_TOP_ROWS]
        padding = r"\t|  |^ " if self._form.is_aligned else f'[{separator}] +"|" +[{separator}]'
        if re.search(padding, "".join(lines), re.MULTILINE):
            self._tidy()

    def cells(self, kinds: Mapping[int, Kind], *, needs_text: bool) -> pl.DataFrame:
        rows = None if needs_text or self.expects_decimal_comma else self._typed_cells(kinds)
        if rows is None and (rows := self._collect(self._content, kinds)) is None:
            self._tidy()
            if (rows := self._collect(self._content, kinds)) is None:
                raise ValueError(self._describe_malformed_row())
        self._last_row, last = self._header_line + len(rows), len(self.header) - 1
        designs = self._designs(rows)
        ends_in_number = kinds.get(last) in NUMERIC_KINDS and designs[str(last)].tail(1).count()
        if ends_in_number and self._last_bytes(1) != b"\n":
            self._form.refuse_cut_number(self._tail(), designs[str(last)], self._last_row)
        return without_apostrophes(designs.drop(_IS_ODD))

    def labels(self, rows: pl.Series) -> pl.DataFrame:
        content, top = self._content, self._top[:-1][: self._header_line + END_ROWS]
        if len(rows) > MOST_LABELLED_ROWS:
            bottom = self._tail().removesuffix("\n").split("\n")[1:][-END_ROWS:]
            content = for_polars("\n".join([*top, *bottom, ""]))
        cells = self._collect(content, range(min(LABEL_COLUMNS, len(self.header))))
        if cells is None:
            return rows.clear().to_frame()
        # The rows below the top are numbered back from the last.
        left_out = (self._last_row - pl.col(ROW).last()) * (pl.col(ROW) > len(top))
        return cells.with_columns(pl.col(ROW) + left_out).drop(_IS_ODD)

    def _designs(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not rows[_IS_ODD].any():
            return rows
        # A header of numbers alone could equal a design.
        header = "" if all(map(is_number, self.header)) else self._top[self._header_line - 1]
        # Without `head`, polars would merge this filter with slower ones that follow.
        odd = self._lines(len(rows)).filter(rows[_IS_ODD]).head(len(rows))
        skipped = self._form.skipped(odd, header, len(rows))
        return rows.remove(pl.col(ROW).is_in(skipped.implode())) if len(skipped) else rows

    def _typed_cells(self, kinds: Mapping[int, Kind]) -> pl.DataFrame | None:
        """Parses numbers as it reads. Returns None unless they are all plain.

        A column that may hold IDs is left as text if its top rows have labels or leading zeros.
        """
        numeric = {at: kind for at, kind in kinds.items() if kind in NUMERIC_KINDS}
        if (top := self._collect(for_polars("\n".join(self._top)), numeric)) is None:
            return None
        samples = [
            each
            for each in top.drop(ROW, _IS_ODD)
            if not (kinds[int(each.name)] == "guess_id" and holds_labels_or_ids(each))
        ]
        numbers = as_plain_numbers(samples)
        if not (numbers and all(each.count() for each in numbers)):
            return None
        types = {each.name: each.dtype for each in numbers}
        ids = [name for name in types if kinds[int(name)] == "guess_id"]
        ids = ids if ids and self._has_leading_zeros() else []
        # Text in this range starts with 0 and another digit, since ":" follows "9".
        zeros = [pl.col(name).is_between(pl.lit("00"), pl.lit("0:")) for name in ids]

        def collect(as_text: Collection[str]) -> pl.DataFrame | None:
            names = [name for name in types if name in as_text]
            casts = [pl.col(name).cast(types[name], strict=False) for name in names]
            faults = (
                ~pl.when(cast.is_null()).then(name).str.contains(MISSING)
                for name, cast in zip(names, casts, strict=True)
            )
            others = {name: types[name] for name in types.keys() - as_text}
            return self._collect(self._content, kinds, others, casts, [*faults, *zeros])

        # polars' CSV parser is faster than a cast, but it drops leading zeros and fails on n/a.
        pairs = zip(samples, numbers, strict=True)
        as_text = {*ids, *(each.name for each, parsed in pairs if parsed.count() < each.count())}
        if self._form.comment not in (None, "none"):
            as_text.add("0")  # A comment may start as a number does.
        rows = collect(as_text)
        return collect(types) if rows is None and types.keys() - as_text else rows

    def _has_leading_zeros(self) -> bool:
        """Whether a cell of any column may start as the ID 007 does."""
        with open_content(self._content) as file:
            while piece := file.read(_PIECE_BYTES) + file.readline():
                if _core.has_leading_zeros(b"\n" + piece, ord(self._form.separator)):
                    return True
        return False

    def _collect(
        self,
        content: Content,
        positions: Collection[int],
        types: Mapping[str, pl.DataType] = {},
        casts: Sequence[pl.Expr] = (),
        faults: Sequence[pl.Expr] = (),
    ) -> pl.DataFrame | None:
        """Parses columns. Returns None if a row is malformed or meets a condition in `faults`."""
        # Extra columns cost time, and polars itself refuses a long row if it reads every column.
        extra = 1 if types and len(positions) == len(self.header) else _EXTRA_COLUMNS
        names = list(map(str, range(len(self.header) + extra)))
        # Empty flags cost the least. If spaces fail to parse as those, the caller tries text.
        beyond = dict.fromkeys(names[-extra:], pl.Boolean() if types else pl.String())
        scan = pl.scan_csv(
            content,
            has_header=False,
            separator=self._form.separator,
            skip_lines=self._header_line,
            schema={name: types.get(name, pl.String()) for name in names} | beyond,
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
        ).with_row_index(ROW, offset=self._header_line + 1)
        is_long = pl.col(beyond).is_not_null() if types else pl.col(beyond).str.strip_chars() != ""
        fault = pl.any_horizontal(is_long, *faults)
        chosen = scan.with_columns(*casts, fault=fault, is_odd=self._is_odd(types, casts)).select(
            ROW, *map(str, positions), "fault", _IS_ODD
        )
        try:
            rows = chosen.collect(engine="streaming")
        except pl.exceptions.ComputeError, pl.exceptions.SchemaError:
            return None
        return None if rows["fault"].any() else rows.drop("fault")

    def _is_odd(self, typed: Collection[str], casts: Sequence[pl.Expr]) -> pl.Expr:
        """Marks each row that might not be a design. Only those rows are read again as lines."""
        first, last = pl.col("0"), pl.col(str(self._form.width - 1))
        is_odd = first.is_null() | last.is_null()
        if "0" in typed:
            return is_odd
        # The usual marks of comments sort before the digits, and that is quicker to test.
        is_odd |= (first < "0") | first.str.ends_with(self.header[0] or "\ufeff")
        if self._form.comment:
            is_odd |= first.str.starts_with(self._form.comment)
        # A rule between rows has no number, so it would have failed to parse as a type.
        lacks_number = casts[0].is_null() if casts else ~first.str.contains(r"\w")
        return is_odd if typed else is_odd | lacks_number

    def _lines(self, records: int) -> pl.LazyFrame:
        """Returns the text of each of the `records` rows under the header."""
        lines = pl.scan_lines(self._content, name=LINE, glob=False).slice(self._header_line)
        if lines.select(pl.len()).collect().item() != records:
            # A quoted cell goes on in the next line.
            quotes = pl.col(LINE).str.count_matches('"', literal=True)
            starts_row = (quotes.cum_sum() - quotes) % 2 == 0
            lines = lines.group_by(record=starts_row.cum_sum(), maintain_order=True).agg(
                pl.col(LINE).str.join(" ")
            )
        return lines.with_row_index(ROW, offset=self._header_line + 1)

    def _tidy(self) -> None:
        """Rewrites the file in memory as polars needs it, with every line in its place."""
        line, separator = pl.col(LINE), self._form.separator
        if self._form.is_aligned:
            unpadded = line.str.extract_all(ALIGNED_CELLS[self._gap]).list.join(separator)
        else:
            unpadded = line.str.replace_all(f"(^|[{separator}]) *({QUOTED}) *", "$1$2")
        lines = pl.LazyFrame({LINE: decode(read_content(self._content)).split("\n")})
        tidied = lines.select(unpadded).collect(engine="streaming")[LINE]
        # A comment may have any number of quotes and separators.
        tidied = tidied.scatter(self._form.comments(tidied), "")
        self._top = tidied.head(_TOP_ROWS).to_list()
        self._content = for_polars(tidied.str.join("\n").item())

    def _tail(self) -> str:
        """Returns the end of the file, with room for `END_ROWS` lines of twice the longest seen."""
        return self._last_bytes(2 * END_ROWS * max(map(len, self._top))).decode(errors="replace")

    def _last_bytes(self, size: int) -> bytes:
        with open_content(self._content) as file:
            file.seek(max(0, file.seek(0, io.SEEK_END) - size))
            return file.read()

    def _describe_malformed_row(self) -> str:
        """Finds the row with Python's parser, because polars does not say where it failed."""
        lines = io.TextIOWrapper(open_content(self._content), "utf-8")
        from_header, separator = islice(lines, self._header_line, None), self._form.separator
        rows = csv.reader(from_header, delimiter=separator, strict=True)
        number, width, where = self._header_line, len(self.header), ""
        try:
            for number, cells in enumerate(rows, start=self._header_line + 1):
                if not where and '"' in "".join(cells):
                    where = f", in row {number} or later"
                if "".join(cells[width:]).strip() or len(cells) > width + _EXTRA_COLUMNS:
                    return (
                        f"row {number} has {len(cells)} cells, but the header has {width}; "
                        f"put quotes around cells that contain {self._gap!r}"
                    )
        except csv.Error:
            return f"row {number + 1} has a quote that is not closed"
        return f"a cell has a stray quote{where}; quote the cell, and double the quotes inside it"
