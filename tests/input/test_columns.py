"""Every kind of column gives what a plain array does."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_close

import fidcore
from fidcore import DesignSpace, fm_tau, pareto_distance, score

X, Y, Z = [3, 1, 4, 1, 5, 9, 2, 6], [2, 7, 1, 8, 2, 8, 1, 9], [9, 7, 5, 8, 3, 1, 7, 4]
EXPECTED = score(*(np.array(values, float) for values in (X, Y, Z)))
BIG = [2**53, 2**53 + 1, None, 2**53 + 2]


def unaligned(values):
    return np.frombuffer(b"\0" + np.array(values, float).tobytes(), float, offset=1)


@pytest.mark.parametrize(
    "column",
    [
        *(
            lambda values, dtype=dtype: np.array(values, dtype)
            for dtype in [*"bBhHiIlLqQefdgO", ">f8", ">i4"]
        ),
        list,
        tuple,
        unaligned,
        lambda values: np.array(values[::-1], float)[::-1],
        lambda values: np.repeat(values, 5)[::5],
        lambda values: np.ma.array(values),
        lambda values: [Decimal(value) for value in values],
        lambda values: [Fraction(value) for value in values],
        pd.Series,
        pd.Index,
        pd.Categorical,
        *(
            lambda values, dtype=dtype: pd.Series(values, dtype=dtype)
            for dtype in ["Int8", "Float32", "category", "int64[pyarrow]"]
        ),
        *(
            lambda values, dtype=dtype: pl.Series(values).cast(dtype)
            for dtype in [pl.UInt8, pl.Int128, pl.Float32, pl.Decimal(9, 2)]
        ),
        pa.array,
        lambda values: pa.chunked_array([values[:3], values[3:]]),
        lambda values: pa.array(values).dictionary_encode(),
    ],
)
def test_columns(column):
    assert score(column(X), column(Y), column(Z)) == EXPECTED


@pytest.mark.parametrize(
    "frame",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        lambda table: np.column_stack([*table.values()]),
        lambda table: np.ma.column_stack([*table.values()]),
        lambda table: np.array([*table.values()], np.float32).T,
        lambda table: np.asfortranarray(np.column_stack([*table.values()])),
        lambda table: np.column_stack([*table.values()][::-1])[:, ::-1],
        lambda table: list(zip(*table.values(), strict=True)),
    ],
)
def test_frames(frame):
    assert DesignSpace(frame({"x": X, "z": Z})).score(Y, 0) == EXPECTED
    assert fm_tau(X, frame({"y": Y, "x": X})).tolist() == [EXPECTED.fm_tau, 1]


@pytest.mark.parametrize(
    "column",
    [
        BIG,
        [np.nan if value is None else value for value in BIG],
        np.ma.array([value or 0 for value in BIG], mask=[0, 0, 1, 0]),
        pd.Series(BIG, dtype="Int64"),
        pd.Series(BIG, dtype="int64[pyarrow]"),
        pd.Series([pd.NA if value is None else value for value in BIG], dtype=object),
        pl.Series(BIG),
        pa.array(BIG),
        pa.chunked_array([BIG[:1], BIG[1:]]),
    ],
)
def test_integers_with_gaps_stay_exact(column):
    with pytest.raises(ValueError, match=r"actual has 1 missing.* row 2"):
        fm_tau(column, [1, 2, 0, 3])
    assert fm_tau(column, [1, 2, 0, 3], nan_policy="omit") == 1
    assert_close(pareto_distance(column, nan_policy="omit"), [0, 0.5, np.nan, 1])


@pytest.mark.parametrize(
    "rising",
    [
        [0.5, 2**53, 2**53 + 1],
        [-1, 2**63, 2**63 + 1],
        [-(10**30) - 1, -(10**30), 10**30],
        [Decimal("0.1"), Decimal("0.1000000000000000000001"), Decimal(1)],
        1 + np.finfo(np.longdouble).eps * np.arange(3),
    ],
)
def test_numbers_finer_than_float64_keep_their_order(rising):
    assert fm_tau(rising, [1, 2, 3]) == 1


@pytest.mark.parametrize("column", [np.array, pd.Series, pl.Series, pa.array])
def test_booleans_are_numbers(column):
    assert fm_tau(column([False, True, True]), [0, 5, 5]) == 1


def test_a_frame_keeps_each_columns_own_type():
    frame = pd.DataFrame({"big": [2**53 + 1, 2**53], "small": [0.5, 0.5]})
    assert fidcore.pareto_front(frame).tolist() == [False, True]


def test_inputs_are_not_changed(tmp_path, rng):
    points = rng.random((30_000, 3))
    np.save(tmp_path / "points.npy", points)
    mapped, before = np.load(tmp_path / "points.npy", mmap_mode="r"), points.copy()
    assert score(*mapped.T, maximize=[True, False]) == score(*points.T, maximize=[True, False])
    assert np.array_equal(points, before)


@pytest.mark.parametrize(
    ("estimated", "message"),
    [
        ([1, 2], "estimated has 2 rows, but actual has 3"),
        ([1, "2", 3], r"estimated must hold real numbers, not text such as '2' \(row 1\)"),
        (pd.Series(["a", "b", "c"]), "not text"),
        (pl.Series(["a", "b", "c"]), "not text"),
        ([1j, 2, 3], "not complex128"),
        (np.arange(3).astype("datetime64[s]"), "not datetime64"),
        ([[1], [2, 3], [4]], "unequal length"),
        (np.zeros((3, 1, 1)), "not 3-dimensional"),
        (5, "not a single int"),
        ([1, 2, 10**400], "too large"),
        (pl.LazyFrame({"a": [1, 2, 3]}), "collect"),
        (np.broadcast_to(1.0, 10**9 + 1), "more than the limit of 1,000,000,000"),
    ],
)
def test_bad_columns_are_named(estimated, message):
    with pytest.raises(ValueError, match=message):
        fm_tau([1, 2, 3], estimated)
