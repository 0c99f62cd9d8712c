"""Columns of awkward shapes, mixed at random, at sizes that Hypothesis does not reach."""

import moocore
import numpy as np
import pytest
from scipy import stats
from support import allow_undefined, assert_close

import fidcore
from fidcore.testing import reference


def column(rng, n):
    random, rows, count = rng.random(n), np.arange(n, dtype=float), rng.integers(2, 300)
    last_bits = 1 + np.floor(random * rng.integers(2, 10**5)) * np.finfo(float).eps
    shapes = [
        random,
        np.floor(random * count) / 7,
        random.astype(np.float32).astype(float),
        np.where(random < 0.9, 0, random),
        np.where(random < 0.01, 1e300, last_bits),
        np.where(rows < n / 2, np.floor(random * 3), random),
        rows // (count // 6 + 1) / 10,
        rows % count,
        np.abs(rows - n / 2),
        np.sort(random),
        -rows,
    ]
    return shapes[rng.integers(len(shapes))]


@allow_undefined
@pytest.mark.parametrize("seed", range(100))
def test_weighted_metrics_match_the_reference(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(30, 1200)
    x, y, w = column(rng, n), column(rng, n), 0.1 + np.abs(column(rng, n)) ** 0.01
    assert_close(fidcore.wfm_tau(x, y, w), reference.wfm_tau(x, y, w))
    assert_close(fidcore.wfm_rho(x, y, w), reference.wfm_rho(x, y, w))


@pytest.mark.parametrize("seed", range(40))
def test_plain_metrics_and_fronts_match_their_peers(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(2000, 80_000)
    points = np.column_stack([column(rng, n) for _ in range(rng.integers(2, 6))])
    x, y = points.T[:2]
    assert_close(
        [fidcore.fm_tau(x, y), fidcore.score(x, y).fm_tau], stats.kendalltau(x, y).statistic
    )
    assert_close(fidcore.fm_rho(x, y), stats.spearmanr(x, y).statistic)
    points = points[::8]
    assert np.array_equal(
        fidcore.pareto_front(points), moocore.is_nondominated(points, keep_weakly=True)
    )
