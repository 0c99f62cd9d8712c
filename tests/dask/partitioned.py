"""Tables and checks that the tests of `fidcore.dask` share."""

from itertools import pairwise

import dask.dataframe as dd
import numpy as np
import pandas as pd
from support import assert_close


def sweep(rng, rows):
    time = rng.lognormal(size=rows)
    area, model = rng.lognormal(0, 0.3, rows) / time, time * rng.lognormal(0, 0.3, rows)
    app = rng.choice(["fft", "lu", "sort"], rows, p=[0.7, 0.25, 0.05])
    return pd.DataFrame({"time": time, "area": area, "model": model, "app": app})


def counters(rng, rows):
    frame = pd.DataFrame(rng.lognormal(size=(rows, 3)), columns=["a", "b", "c"])
    return frame.assign(watts=2 + frame @ [1, 0.5, 0] + rng.standard_t(3, rows))


def partitioned_at(frame, boundaries):
    """Partitions a frame at these rows. A repeated boundary makes an empty partition."""
    parts = [frame.iloc[start:end] for start, end in pairwise([0, *boundaries, len(frame)])]
    return dd.from_map(lambda at: parts[at], range(len(parts)), meta=frame.iloc[:0])


def assert_same_scores(found, expected):
    assert (found.groups, found.estimates) == (expected.groups, expected.estimates)
    for own, other in zip(found.scores, expected.scores, strict=True):
        assert_close(own.to_dict(), other.to_dict())


def assert_same_model(found, expected):
    assert found.inliers is None
    for name in ("method", "feature_names", "target_name", "terms", "alpha", "exact", "omitted"):
        assert getattr(found, name) == getattr(expected, name)
    assert (found.n_inliers, found.n_rows) == (expected.inliers.sum(), len(expected.inliers))
    assert found.ranges.tolist() == expected.ranges.tolist()
    assert found.target_range == expected.target_range
    assert found.provenance.data_hash == expected.provenance.data_hash
    scale = np.abs(expected.coef).max()
    for name in ("coef", "intercept", "inclusion"):
        np.testing.assert_allclose(
            getattr(found, name), getattr(expected, name), 1e-9, 1e-12 * scale
        )
