"""Identifies groups by their labels, consistently across partitions."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fidcore._input.labels import Groups, combine, number_labels
from fidcore._types import GroupKey
from fidcore.dask._partitions import Frame


def groups_in(frame: Frame, by: Sequence[Hashable]) -> Groups:
    return combine([number_labels(frame[name], f"column {name!r}") for name in by])


def label_hashes(frame: Frame, by: Sequence[Hashable]) -> NDArray[np.uint64]:
    """Hashes each row's labels, regardless of their dtypes. Different groups may collide."""
    hashes = np.zeros(len(frame), np.uint64)
    for name in by:
        codes, labels = frame[name].factorize()
        # A missing label has the code -1.
        own = np.append(_hashes(np.asarray(labels)), np.uint64(0))[codes]
        hashes = pd.util.hash_array(hashes) + own
    return hashes


def float_hashes(numbers: NDArray[Any]) -> NDArray[np.uint64]:
    """Gives equal numbers the same hash whatever their dtype, and does so for 0.0 and -0.0 too."""
    return np.asarray(np.add(numbers, 0.0, dtype=np.float64)).view(np.uint64)


def _hashes(labels: NDArray[Any]) -> NDArray[np.uint64]:
    if labels.dtype.kind in "biuf":
        return np.where(np.isnan(labels), np.uint64(0), pd.util.hash_array(float_hashes(labels)))
    items = pd.Index(labels).tolist()
    hashes = pd.util.hash_array(np.array(list(map(str, items)), object), categorize=False)
    if pd.api.types.infer_dtype(labels) != "string":
        numeric = [at for at, each in enumerate(items) if isinstance(each, Real)]
        hashes[numeric] = _hashes(np.array([items[at] for at in numeric], np.float64))
    return np.asarray(hashes)


def group_positions(
    frame: Frame, by: Sequence[Hashable], hashes: NDArray[np.uint64], known: Mapping[GroupKey, int]
) -> NDArray[np.intp]:
    """Returns the position in `known` of each row's group, or -1. `known` maps keys to hashes."""
    positions = np.full(len(frame), -1)
    candidates = np.flatnonzero(np.isin(hashes, np.array(list(known.values()), np.uint64)))
    if len(candidates):
        numbers, keys = groups_in(frame[list(by)].iloc[candidates], by)
        position_of = {key: position for position, key in enumerate(known)}
        positions[candidates] = np.array([position_of.get(key, -1) for key in keys])[numbers]
    return positions


def split(frame: Frame, positions: NDArray[Any]) -> Iterator[tuple[int, Frame]]:
    """Yields each distinct position with the rows that have it. Rows with -1 are dropped."""
    positions = positions.astype(np.intp) + 1
    sizes = np.bincount(positions)
    order = np.argsort(positions.astype(np.min_scalar_type(len(sizes))), kind="stable")
    frame = frame.reset_index(drop=True)
    categorical = list(frame.select_dtypes("category"))
    for position, rows in enumerate(np.split(order, np.cumsum(sizes)[:-1])[1:]):
        if len(rows):
            subset = frame.take(rows).reset_index(drop=True)
            for name in categorical:
                subset[name] = subset[name].cat.remove_unused_categories()
            yield position, subset
