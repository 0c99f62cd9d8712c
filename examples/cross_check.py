"""Checks an implementation of WFM_τ against fidcore. Put yours in place of `my_wfm_tau`."""

import itertools
import math

from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fidcore


def my_wfm_tau(rows):
    total = agreement = 0
    for (x1, y1, w1), (x2, y2, w2) in itertools.combinations(rows, 2):
        total += min(w1, w2)
        agreement += min(w1, w2) * ((x1 > x2) - (x1 < x2)) * ((y1 > y2) - (y1 < y2))
    return agreement / total


# Few distinct values make ties likely.
values = st.integers(-3, 3) | st.floats(allow_nan=False)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(values, values, st.floats(1e-3, 1)), min_size=2, max_size=30))
def test_against_fidcore(rows):
    actual, estimated, weights = zip(*rows, strict=True)
    assume(len(set(actual)) > 1 and len(set(estimated)) > 1)  # fidcore warns of a constant side.
    expected = fidcore.wfm_tau(actual, estimated, weights, ties="published")
    assert math.isclose(my_wfm_tau(rows), expected, abs_tol=1e-12)


if __name__ == "__main__":
    test_against_fidcore()
