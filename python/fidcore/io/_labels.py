"""Tidies columns of labels, so that one label has one spelling."""

from functools import reduce

import polars as pl

from fidcore.io._cells import NUMBER, CellError


def as_labels(cells: pl.Series) -> pl.Series:
    """Trims and normalises text. It becomes integers if those would be written the same way."""
    if cells.dtype != pl.String:
        return cells
    text = cells.str.replace_all("\u00a0", " ", literal=True).str.normalize("NFC")
    text = text.str.strip_chars().replace("", None)
    numbers = text.cast(pl.Int64, strict=False)
    return numbers if numbers.cast(pl.String).equals(text) else text


def as_groups(labels: pl.Series, numbers: list[pl.Series]) -> pl.Series:
    """Checks labels that split the rows, whose `numbers` these are."""
    _refuse_empty_groups(labels, numbers)
    return with_one_spelling(labels)


def with_one_spelling(labels: pl.Series) -> pl.Series:
    """Programs write one value as 64 or 64.0, and as True or true, so such labels are merged.

    Labels such as 1.1 and 1.10 may be one number or two versions, and are refused.
    """
    if labels.dtype != pl.String:
        return labels
    label = pl.col("label")
    is_value = label.str.contains(rf"(?i)^({NUMBER}|true|false)$")
    spellings = (
        labels.unique()
        .to_frame("label")
        .filter(is_value, ~label.str.contains("^[+-]?0[0-9]"))
        .with_columns(
            plain=label.str.replace(r"[.,]00?$", "").str.to_lowercase(),
            value=label.str.replace(",", ".").cast(pl.Float64, strict=False),
        )
    )
    # Whole numbers past a float's precision, and IDs such as 12e3, only seem to be equal.
    decimals = spellings.filter(pl.col("plain").str.contains(r"^[+-]?[0-9]{0,15}([.,][0-9]*)?$"))
    twins = decimals.filter(pl.col("plain").n_unique().over("value") > 1).sort("value", "label")[
        "label"
    ]
    if len(twins):
        fault = f"and {twins[0]!r} may be one label or two; spell them alike, or add a letter"
        raise CellError(labels, (labels == twins.filter(twins != twins[0])[0]).arg_true()[0], fault)
    merged = spellings.filter(pl.col("plain").is_duplicated())
    return as_labels(labels.replace(merged["label"], merged["plain"])) if len(merged) else labels


def _refuse_empty_groups(labels: pl.Series, numbers: list[pl.Series]) -> None:
    """Raises at a row without numbers that would be a group, as a note or a row of units would."""
    if len(numbers) > 1 and all(each.has_nulls() for each in numbers):
        is_empty = reduce(pl.Series.__and__, (each.is_null() for each in numbers))
        is_note = is_empty & labels.is_unique()
        if (is_empty | labels.is_not_null()).all():
            is_note |= labels.is_null()
        if is_note.any():
            fault = "would be a group without any numbers; remove the row if it is not a design"
            raise CellError(labels, is_note.arg_true()[0], fault)
