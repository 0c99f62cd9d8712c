import csv
import pickle

import numpy as np
import oracles
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import allow_undefined, assert_close, columns_with

from fidcore import UndefinedMetricWarning, front_table, pareto_front, score, score_table
from fidcore.testing import reference

RUNS = {
    "app": ["b", "a", "b", "a", "b", "a", None, None],
    "size": [10, 2, 10, 2, 10, 2, 2, 2],
    "time": [1, 1, 2, 2, 3, 3, 5, 6],
    "area": [3, 1, 2, 2, 1, 3, 2, 1],
    "model": [3, 1, 2, 2, 1, 3, 1, 2],
}
OPTIONS = {"actual": "time", "estimated": "model", "others": "area", "nan_policy": "omit"}


@allow_undefined
def test_the_spector_spaces(data):
    table = pl.read_csv(data / "spector/data.csv", infer_schema_length=None)
    with (data / "spector/expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 22
    for row in rows:
        options = {"actual": row["actual"], "estimated": row["estimate"], "others": [row["other"]]}
        results = score_table(table, by="benchmark", nan_policy="omit", **options).to_dicts()
        found = next(each for each in results if each["benchmark"] == row["benchmark"])
        for name in ("n", "front_size", "fm_rho", "wfm_rho", "fm_tau", "wfm_tau"):
            assert found[name] == pytest.approx(float(row[name]), abs=2e-12)


@allow_undefined
@given(st.data(), st.integers(2, 40), st.booleans())
def test_each_group_is_its_own_space(data, n, maximize):
    table = {name: data.draw(columns_with(np.nan, n)) for name in ("x", "area", "a", "b")}
    table["group"] = np.array(data.draw(st.lists(st.integers(0, 2), min_size=n, max_size=n)))
    points = np.column_stack([table["x"], table["area"]])
    options = {"by": "group", "maximize": ["area"] * maximize, "nan_policy": "omit"}
    result = score_table(table, actual="x", estimated=["a", "b"], others=["area"], **options)
    front = front_table(table, objectives=["x", "area"], **options)
    assert len(result) == 2 * len(set(table["group"]))
    for (group,), estimate, found in result:
        rows = table["group"] == group
        in_space = rows & ~np.isnan(points).any(axis=1)
        assert np.array_equal(
            front[in_space], reference.pareto_front(points[in_space], [False, maximize])
        )
        assert found.front_size == front[rows].sum()
        if np.sum(in_space & ~np.isnan(table[estimate])) < 2:
            assert np.isnan([found.fm_rho, found.wfm_rho, found.fm_tau, found.wfm_tau]).all()
        else:
            assert_close(
                found.to_dict(),
                oracles.score(points[rows], table[estimate][rows], [False, maximize]),
            )


def test_many_groups_in_parallel(rng):
    table = {name: rng.random(60_000) for name in "xyz"} | {"group": rng.integers(0, 200, 60_000)}
    front = front_table(table, objectives=["x", "z"], by="group")
    for (group,), _, found in score_table(table, actual="x", estimated="y", others="z", by="group"):
        rows = table["group"] == group
        x, y, z = (table[name][rows] for name in "xyz")
        assert_close(found.to_dict(), score(x, y, z).to_dict())
        assert np.array_equal(front[rows], pareto_front({"x": x, "z": z}))


@pytest.mark.parametrize(
    "frame",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        pa.record_batch,
        lambda runs: pd.DataFrame(runs).convert_dtypes(),
        lambda runs: pd.DataFrame(runs).convert_dtypes(dtype_backend="pyarrow"),
        lambda runs: pd.DataFrame(runs).astype({"app": pd.CategoricalDtype(["z", "b", "a"])}),
        lambda runs: pd.DataFrame(runs).to_records(),
        lambda runs: pl.DataFrame(runs).cast({"app": pl.Categorical}),
        lambda runs: pl.DataFrame(runs).cast({"app": pl.Enum(["z", "b", "a"])}),
        lambda runs: pa.table(runs | {"app": pa.array(runs["app"]).dictionary_encode()}),
    ],
)
def test_groups_are_sorted_in_every_library(frame):
    rows = score_table(frame(RUNS), by=["size", "app"], **OPTIONS).to_dicts()
    found = [
        (row["size"], row["app"], row["estimate"], row["front_size"], row["fm_tau"]) for row in rows
    ]
    assert found == [(2, "a", "model", 1, 1), (2, None, "model", 2, 1), (10, "b", "model", 3, -1)]
    assert list(rows[0])[:4] == ["size", "app", "estimate", "n"]


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_an_empty_table_has_no_groups(frame):
    assert (
        score_table(frame({name: np.empty(0) for name in RUNS}), by="app", **OPTIONS).to_dicts()
        == []
    )


def test_periods_and_floats_label_groups():
    months = pd.period_range("2020-01", periods=2, freq="M").repeat(2)
    table = pd.DataFrame({"month": months, "volts": [1.1, 1.1, 0.9, 0.9], "time": [1, 2, 3, 4]})
    for by, groups in (("month", list(months[::2])), ("volts", [0.9, 1.1])):
        found = score_table(table, actual="time", estimated="time", by=by)
        assert [label for (label,) in found.groups] == groups


def test_lists_are_no_labels():
    table = pa.table({"app": [[1], [2]], "time": [1, 2]})
    with pytest.raises(ValueError, match="'app' must be one column of labels"):
        score_table(table, actual="time", estimated="time", by="app")


def test_a_short_group_gets_nan_and_one_warning():
    with pytest.warns(
        UndefinedMetricWarning, match="in group 5, 6, column 'model' has fewer than two"
    ) as caught:
        rows = score_table(
            RUNS | {"run": [1, 1, 2, 2, 2, 2, 5, 6], "model": range(8)},
            by="run",
            **OPTIONS | {"actual": "area", "others": ()},
        )
    assert len(caught) == 1
    assert [np.isnan(row["wfm_tau"]) for row in rows.to_dicts()] == [False, False, True, True]


def test_a_reversed_estimate_changes_sign_and_has_no_percent_errors():
    (plain,), (turned,) = (
        score_table(RUNS, reverse=names, **OPTIONS).scores for names in ((), "model")
    )
    assert_close(turned.wfm_tau, -plain.wfm_tau)
    assert np.isnan(turned.mean_error)


def test_a_group_column_named_like_a_field_is_kept():
    rows = score_table(RUNS | {"n": RUNS["size"]}, by="n", **OPTIONS).to_dicts()
    assert [(row["by_n"], row["n"]) for row in rows] == [(2, 5), (10, 3)]


def test_the_result_pickles_and_prints():
    result = score_table(RUNS, by="app", **OPTIONS)
    assert pickle.loads(pickle.dumps(result)) == result
    assert result.to_dict()["app"] == ["a", "b", None]
    assert repr(result).splitlines()[1].split()[:4] == ["a", "model", "3", "1"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actual": "tiem"}, "actual: there is no column 'tiem'. Did you mean 'time'"),
        ({"estimated": ["model", "x"]}, "estimated: there is no column 'x'"),
        ({"estimated": []}, "estimated names no column"),
        ({"estimated": "app"}, "column 'app' must hold real numbers, not text"),
        ({"others": "time"}, "scored objective already"),
        ({"by": "x"}, "by: there is no column 'x'"),
        ({"by": "short"}, "column 'short' has 1 rows, but column 'time' has 8"),
        ({"by": "app", "nan_policy": "raise"}, "column 'app' has 2 missing.* row 6"),
        ({"maximize": "model"}, "maximize: there is no objective 'model'"),
        ({"maximize": True}, "ambiguous"),
        ({"reverse": "time"}, "reverse: there is no estimate 'time'"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        score_table(RUNS | {"short": [1]}, **OPTIONS | options)
