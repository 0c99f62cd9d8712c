"""The labels by which a set of models picks one."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from fidcore._types import GroupKey


def savable(label: Any) -> Any:
    """Makes a label one that JSON can hold. Any other, such as a date, becomes text."""
    label = label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label
    if type(label) is not float or not math.isfinite(label):
        return label if type(label) in (str, int, bool) else str(label)
    # A float32 column gives 0.9 as 0.8999999761581421.
    if not label.is_integer() and float(narrow := np.float32(label)) == label:
        return float(str(narrow))
    return label


def key_of(labels: GroupKey) -> GroupKey:
    """Gives one key to all spellings of a label, such as 1000 and "1000.0", and None to a blank."""
    return tuple(None if label is None else _key(str(savable(label))) for label in labels)


def _key(label: str) -> Any:
    if (text := label.strip().casefold()) in ("", "nan"):
        return None
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text
