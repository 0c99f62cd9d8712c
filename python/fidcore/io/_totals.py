"""Finds rows of totals, which would count as designs and stretch every range."""

import polars as pl

from fidcore.io._source import ROW

SUMMARY = r"(?i)^\s*((.+ )?(sub)?totals?|sum|average|avg|mean|geomean)\s*:?\s*$"
_LEAST_SUMMED_ROWS = 5


def refuse_summary(rows: pl.LazyFrame) -> None:
    """By its label, at the top or the bottom of a table of text."""
    ends = pl.concat([rows.head(1), rows.tail(3)]).collect()
    inner = rows.filter(~pl.col(ROW).is_in(ends[ROW].to_list()))
    for name in ends.drop(ROW).columns:
        suspects = ends.filter(pl.col(name).str.contains(SUMMARY))
        for number, label in suspects.select(ROW, name).rows():
            # A benchmark may be called "sum", but then it has other rows too.
            others = inner.filter(pl.col(name) == label).select(ROW).head(1)
            if "total" in label.casefold() or others.collect().is_empty():
                raise ValueError(f"row {number} is labelled {label!r}, so it is no data; remove it")


def end_in_their_sums(columns: list[pl.Series]) -> bool:
    """Which shows a row of totals that has no label, or one in another language."""
    summed = 0
    for column in columns:
        if len(column) > _LEAST_SUMMED_ROWS and column[-1]:
            above, last = column.head(-1).cast(pl.Float64).fill_nan(None), float(column[-1])
            if not abs(float(above.sum()) - last) <= 1e-5 * abs(last):
                return False
            # Each term of a series that doubles is about the sum of those before it, too.
            doubles = (above.abs() > 0.49 * abs(last)).any()
            summed += not doubles and (above != 0).sum() >= _LEAST_SUMMED_ROWS
    return summed > 1
