"""Detects rows of totals or means, which would otherwise be taken for designs."""

import polars as pl

from fidcore.io._source import ROW

SUMMARY_LABEL = r"(?i)^\s*((.+ )?(sub)?totals?|sum|average|avg|mean|geomean)\s*:?\s*$"
_MIN_SUMMED_ROWS = 5


def refuse_summary_rows(rows: pl.LazyFrame) -> None:
    """Raises if the first row or one of the last three has a label such as Total or Mean."""
    ends = pl.concat([rows.head(1), rows.tail(3)]).collect()
    inner = rows.filter(~pl.col(ROW).is_in(ends[ROW].to_list()))
    for name in ends.drop(ROW).columns:
        suspects = ends.filter(pl.col(name).str.contains(SUMMARY_LABEL))
        for number, label in suspects.select(ROW, name).rows():
            # A benchmark may be called "sum", but then its name also appears in other rows.
            others = inner.filter(pl.col(name) == label).select(ROW).head(1)
            if "total" in label.casefold() or others.collect().is_empty():
                raise ValueError(f"row {number} is labelled {label!r} like a summary; remove it")


def last_row_is_sum(columns: list[pl.Series]) -> bool:
    """Whether the last row sums those above, which reveals totals with no English label."""
    summed = 0
    for column in columns:
        if len(column) > _MIN_SUMMED_ROWS and column[-1]:
            above, last = column.head(-1).cast(pl.Float64).fill_nan(None), float(column[-1])
            if not abs(float(above.sum()) - last) <= 1e-5 * abs(last):
                return False
            # In a sweep of 1, 2, 4, 8, ..., the last value is also about the sum of the others.
            doubles = (above.abs() > 0.49 * abs(last)).any()
            summed += not doubles and (above != 0).sum() >= _MIN_SUMMED_ROWS
    return summed > 1
