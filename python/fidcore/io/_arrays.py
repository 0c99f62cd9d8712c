"""Reads NumPy's `.npy` and `.npz` files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fidcore.io._header import count_found
from fidcore.io._source import Columnar, Content, open_content


def read_arrays(content: Content, wanted: Sequence[str]) -> Columnar:
    """Makes a column of each array of one dimension, each field, and each column of a matrix."""
    with open_content(content) as file:
        loaded = np.load(file, allow_pickle=False)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    # An only array's key is not needed to tell its fields apart.
    if len(arrays) == 1 and (only := next(iter(arrays.values()))).dtype.names:
        arrays = {"": only}
    columns = dict(each for key, array in arrays.items() for each in _columns(key, array))
    if not columns:
        raise ValueError("it has no array of one or two dimensions")
    # An archive may hold other arrays beside the table, and those must not stop the rest.
    needed = [name for name in columns if count_found(wanted, [name, ""])] or list(columns)
    ((rows, _),) = Counter(len(columns[name]) for name in needed).most_common(1)
    for name in needed:
        if len(columns[name]) != rows:
            raise ValueError(f"{name!r} has {len(columns[name])} rows, but others have {rows}")
    table = {name: _as_series(each) for name, each in columns.items() if len(each) == rows}
    return Columnar(pl.LazyFrame(table))


def _columns(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    prefix = name and f"{name}."
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _columns(prefix + field, array[field])
    elif array.ndim == 2 and array.shape[1] != 1:
        yield from ((f"{prefix}{at}", column) for at, column in enumerate(array.T))
    elif array.ndim in (1, 2):
        yield name or "0", array.ravel()


def _as_series(array: NDArray[Any]) -> pl.Series:
    """polars takes only real numbers of up to 64 bits, in this machine's byte order."""
    if array.dtype.kind in "biuf" and array.itemsize <= 8:
        return pl.Series(np.ascontiguousarray(array, array.dtype.newbyteorder("=")))
    return pl.Series(array.astype(str).tolist(), dtype=pl.String)
