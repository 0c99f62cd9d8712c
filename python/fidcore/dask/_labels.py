"""Tells the groups of a table apart, in partitions that share nothing but their labels."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fidcore._input.labels import Groups, combine, number_labels
from fidcore.dask._partitions import Frame

type Key = tuple[Any, ...]


def groups_in(part: Frame, by: Sequence[Hashable]) -> Groups:
    return combine([number_labels(part[name], f"column {name!r}") for name in by])


def label_hashes(part: Frame, by: Sequence[Hashable]) -> NDArray[np.uint64]:
    """Equal for the rows of one group, whatever their partitions' dtypes. Others may collide."""
    hashes = np.zeros(len(part), np.uint64)
    for name in by:
        codes, labels = part[name].factorize()
        # A missing label has the code -1.
        own = np.append(_hashes(np.asarray(labels)), np.uint64(0))[codes]
        hashes = pd.util.hash_array(hashes) + own
    return hashes


def float_hashes(numbers: NDArray[Any]) -> NDArray[np.uint64]:
    """The same for equal numbers of any dtype, and for both zeros."""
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


def places_among(
    part: Frame, by: Sequence[Hashable], hashes: NDArray[np.uint64], known: Mapping[Key, int]
) -> NDArray[np.intp]:
    """Each row's place among the `known` groups, which have those hashes; or -1."""
    places = np.full(len(part), -1)
    likely = np.flatnonzero(np.isin(hashes, np.array(list(known.values()), np.uint64)))
    if len(likely):
        numbers, keys = groups_in(part[list(by)].iloc[likely], by)
        place_of = {key: place for place, key in enumerate(known)}
        places[likely] = np.array([place_of.get(key, -1) for key in keys])[numbers]
    return places


def split(part: Frame, places: NDArray[Any]) -> Iterator[tuple[int, Frame]]:
    """Each place but -1, with its rows."""
    places = places.astype(np.intp) + 1
    sizes = np.bincount(places)
    order = np.argsort(places.astype(np.min_scalar_type(len(sizes))), kind="stable")
    part = part.reset_index(drop=True)
    categorical = list(part.select_dtypes("category"))
    for place, rows in enumerate(np.split(order, np.cumsum(sizes)[:-1])[1:]):
        if len(rows):
            piece = part.take(rows).reset_index(drop=True)
            for name in categorical:
                piece[name] = piece[name].cat.remove_unused_categories()
            yield place, piece
