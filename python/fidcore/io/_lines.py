"""Tells designs from the other lines under a header, in a text file or a worksheet.

A design has the form of the other rows. A line of another form is skipped if it cannot be a design,
and refused if it could be one.
"""

import re
from dataclasses import dataclass

import polars as pl

from fidcore._input.options import option
from fidcore.io._cells import COMMENT_MARK, NUMBER, SHEET_ERROR
from fidcore.io._source import ROW

LINE = "line"
_TEXT = pl.col(LINE)
_LEAST_OTHER_ROWS = 5


@dataclass(frozen=True)
class Form:
    """What a design's line looks like."""

    separator: str
    width: int
    """The number of cells up to the last one that the header names."""
    comment: str | None
    is_aligned: bool = False
    """Whether an empty cell leaves no trace, so that the cells of a short row cannot be placed."""

    def comments(self, lines: pl.Series) -> pl.Series:
        """Returns the positions of the lines that are comments."""
        marked = lines.to_frame(LINE).with_row_index(ROW).filter(self._is_marked())
        return marked.filter(self._is_comment())[ROW]

    def _is_comment(self) -> pl.Expr:
        """A marked line that could be a design is no comment, unless the user named the mark."""
        is_marked = self._is_marked()
        if self.comment is not None:
            return is_marked
        is_long = self._cells(_TEXT.str.strip_chars_end(f"{self.separator} ")) > self.width
        return is_marked & (is_long | (self._cells() < self.width) | self._is_prose())

    def skipped(self, lines: pl.LazyFrame, header: str, count: int) -> pl.Series:
        """Returns the numbers of the lines to skip, or raises.

        Of the table's `count` lines, `lines` must have all that could be anything but designs.
        """
        is_empty = ~_TEXT.str.contains(r"[\pL\pN]")
        # Files that were joined repeat their header, and their byte order mark too.
        is_header = _TEXT.str.strip_chars("\ufeff \t") == header.strip("\ufeff \t")
        is_note = (self._cells() == 1) & (self.width > 1) & self._is_prose()
        is_odd = (self._cells() < self.width) | self._is_marked() | is_header | is_empty
        odd = (
            lines.filter(is_odd)
            .select(
                ROW,
                cells=self._cells(),
                is_marked=self._is_marked(),
                is_skipped=is_empty | is_header | is_note | self._is_comment(),
            )
            .collect(engine="streaming")
        )
        skipped, kept = odd.filter("is_skipped")[ROW], odd.remove("is_skipped")
        self._refuse_marked(kept.filter("is_marked"), count - len(skipped))
        self._refuse_short(kept.filter(pl.col("cells") < self.width), count - len(skipped))
        return skipped

    def refuse_cut_number(self, tail: str, cells: pl.Series, row: int) -> None:
        """Raises if the file's `tail` stops at a number that has lost digits or its exponent.

        `cells` is the last column, in which such a number is far below all the others.
        """
        last = tail.rpartition(self.separator)[2]
        if not re.fullmatch(r"-?\d+\.?" + r"\d*" * bool(re.search(r"\d[eE]\+", tail)), last):
            return
        sizes = cells.head(-1).cast(pl.String).str.replace(",", ".").cast(pl.Float64, strict=False)
        others, size = sizes.drop_nans().drop_nulls().abs(), abs(float(last))
        if (
            len(others) >= _LEAST_OTHER_ROWS
            and (others >= max(2 * size, 10 ** len(f"{size // 1:.0f}"))).all()
        ):
            raise ValueError(
                f"row {row} seems to stop in the middle of its last number; remove it if it was "
                "cut short, or else end the file with a line break"
            )

    def _refuse_marked(self, marked: pl.DataFrame, designs: int) -> None:
        # If every row has the mark, it is part of a label, as in #1 and #2.
        if 0 < len(marked) < designs:
            raise ValueError(
                f"row {marked[ROW][0]} may be a design or a comment; pass its first character, as "
                f"in {option('comment', '#')}, to skip such rows, or {option('comment', 'none')} "
                "to keep them"
            )

    def _refuse_short(self, short: pl.DataFrame, designs: int) -> None:
        # If most rows stop short, their writer leaves out empty cells at the end.
        if 2 * len(short) > designs + 1 and not self.is_aligned:
            usual = short["cells"].sort()[(designs + 1) // 2]
            short = short.filter(pl.col("cells") < usual)
        if len(short):
            advice = "write NA in empty cells" if self.is_aligned else "add its empty cells"
            raise ValueError(
                f"row {short[ROW][0]} has {short['cells'][0]} of the header's {self.width} cells; "
                f"remove it if it was cut short or is a note, or else {advice}"
            )

    def _cells(self, text: pl.Expr = _TEXT) -> pl.Expr:
        unquoted = text.str.replace_all('"[^"]*"', "")
        return unquoted.str.count_matches(self.separator, literal=True) + 1

    def _is_marked(self) -> pl.Expr:
        if self.comment == "none":
            return pl.lit(False)
        mark = COMMENT_MARK if self.comment is None else pl.escape_regex(self.comment)
        is_marked = _TEXT.str.contains(rf'^\s*"?\s*({mark})')
        return is_marked & ~_TEXT.str.contains(f"^{self._cell(SHEET_ERROR)}")

    def _is_prose(self) -> pl.Expr:
        has_number = _TEXT.str.contains(f"(^|[{self.separator}]){self._cell(NUMBER)}")
        # A design may have been added with another separator.
        has_numbers = _TEXT.str.contains(rf"[\s;|]{NUMBER}[\s;|]+{NUMBER}([\s;|]|$)")
        return _TEXT.str.contains(r"\S \S*\pL") & ~(has_number | has_numbers)

    def _cell(self, pattern: str) -> str:
        return rf'[ "]*({pattern})[ "]*([{self.separator}]|$)'
