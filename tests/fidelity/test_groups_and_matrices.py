"""The mean of a metric over groups, and a metric between every two columns."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from support import TIES, allow_undefined, assert_close, columns_with

import fidcore
import fidcore.plot
from fidcore import UndefinedMetricWarning
from fidcore.testing import reference, strategies

METRICS = ["fm_tau", "fm_rho", "wfm_tau", "wfm_rho"]


def measured(library, name, x, y, w, **options):
    return getattr(library, name)(x, y, *[w] * (name[0] == "w"), **options)


def is_ordered(name, values, w):
    is_enough = np.count_nonzero(w) >= 2 if name[0] == "w" else len(w) >= 2
    return is_enough and not np.isnan(measured(reference, name, values, values, w))


def mean_over_groups(name, x, y, w, labels, ties):
    scores = []
    for label in np.unique(labels):
        rows = (labels == label) & ~np.isnan(x)
        if not is_ordered(name, x[rows], w[rows]):
            continue
        a, b, weights = (each[rows & ~np.isnan(y)] for each in (x, y, w))
        if is_ordered(name, a, weights) and is_ordered(name, b, weights):
            scores.append(measured(reference, name, a, b, weights, ties=ties))
        elif name == "wfm_rho":
            scores.append(min(0, reference.wfm_rho_chance(x[rows], w[rows])))
        else:
            scores.append(50 * (name == "fidelity_error"))
    return np.mean(scores) if scores else np.nan


@allow_undefined
@given(st.data(), st.integers(2, 30), TIES)
def test_groups_match_the_reference(data, n, ties):
    x, y = (data.draw(columns_with(np.nan, n)) for _ in range(2))
    w = data.draw(strategies.weights(n))
    labels = np.array(data.draw(st.lists(st.integers(0, 2), min_size=n, max_size=n)))
    for name in [*METRICS, "fidelity_error"]:
        found = measured(fidcore, name, x, y, w, by=labels, ties=ties, nan_policy="omit")
        assert_close(found, mean_over_groups(name, x, y, w, labels, ties))


def test_predicting_each_benchmarks_mean_earns_nothing(data):
    table = pd.read_csv(data / "spector/data.csv")
    means = table.groupby("benchmark")["time"].transform("mean")
    assert fidcore.fm_tau(table["time"], means) > 0.75
    for name in METRICS:
        for ties in ("adjusted", "published"):
            given = table["time"], means, 1 / table["time"]
            assert measured(fidcore, name, *given, by=table["benchmark"], ties=ties) <= 0


def test_groups_of_any_kind_and_size(rng):
    x, labels = rng.random(60_000), np.minimum(rng.integers(0, 900, 60_000), 500)
    models = x[:, None] + rng.random((60_000, 2))
    expected = np.mean(
        [fidcore.fm_tau(x[labels == at], models[labels == at]) for at in range(501)], 0
    )
    pair = pl.DataFrame({"a": labels // 7, "b": (labels % 7).astype(str)})
    for by in (labels, labels.astype(str).tolist(), pd.Categorical(labels), pair):
        assert_close(fidcore.fm_tau(x, models, by=by), expected)
    order = rng.permutation(len(x))
    found = fidcore.fm_tau(x[order], models[order, 0], by=labels[order])
    assert found == fidcore.fm_tau(x, models[:, 0], by=labels)


def test_missing_and_bad_labels():
    x, y, labels = [1, 2, 3, 4], [1, 2, 4, 3], ["a", "a", None, None]
    for by in (labels, {"first": labels, "second": [0] * 4}):
        assert fidcore.fm_tau(x, y, by=by, nan_policy="omit") == 1
        with pytest.raises(ValueError, match=r"^by.* has 2 missing"):
            fidcore.fm_tau(x, y, by=by)
    for by, message in (
        ("app", "by must be a label"),
        ([1, 2], "by has 2 rows"),
        (3, "by must be"),
    ):
        with pytest.raises(ValueError, match=message):
            fidcore.fm_tau(x, y, by=by)
    with pytest.warns(UndefinedMetricWarning, match="no group has two actual values that differ"):
        assert np.isnan(fidcore.fm_rho(x, y, by=range(4)))


@allow_undefined
@given(st.data(), st.integers(2, 20), TIES, st.sampled_from(METRICS))
def test_a_matrix_matches_the_reference(data, n, ties, name):
    table = np.column_stack([data.draw(columns_with(np.nan, n)) for _ in range(3)])
    w = data.draw(strategies.weights(n)) if name[0] == "w" else None
    found = fidcore.fidelity_matrix(table, metric=name, weights=w, ties=ties)
    for (a, b), value in np.ndenumerate(found.values):
        rows = ~np.isnan(table[:, [a, b]]).any(axis=1)
        own = rows[rows] if w is None else w[rows]
        given = table[rows, a], table[rows, b], own
        is_enough = np.count_nonzero(own) >= 2
        assert_close(value, measured(reference, name, *given, ties=ties) if is_enough else np.nan)
        assert found.rows[a, b] == rows.sum()


@pytest.mark.parametrize(("name", "method"), [("fm_tau", "kendall"), ("fm_rho", "spearman")])
def test_a_large_matrix_matches_pandas_and_the_functions(rng, name, method):
    table = pd.DataFrame(
        rng.random((9000, 1)) + rng.random((9000, 6)), columns=[*"abcde", "actual"]
    )
    table = table.assign(b=table["b"].round(1), c=table["c"].where(table["d"] > 0.4))
    found = fidcore.fidelity_matrix(table, metric=name)
    assert_close(np.asarray(found), table.corr(method))
    assert found["b", "e"] == getattr(fidcore, name)(table["b"], table["e"])
    assert list(found.to_polars().columns) == ["actual_", *table]


def test_a_matrix_names_its_faults():
    table = {"a": [1, 2, 3], "flat": [1, 1, 1], "$b$": [None, 3, 2]}
    with pytest.warns(UndefinedMetricWarning, match="entries of 'flat' are undefined") as caught:
        found = fidcore.fidelity_matrix(table)
    assert len(caught) == 1
    ax = fidcore.plot.matrix(found, ax=Figure().subplots())
    assert [text.get_text() for text in ax.texts[:3]] == ["1.00", "-", "-1.00"]
    assert not ax.get_xticklabels()[2].get_parse_math()
    for wrong, options, message in (
        (table, {"nan_policy": "raise"}, "column '\\$b\\$' has 1 missing"),
        (table, {"metric": "tau"}, "metric must be"),
        (table, {"metric": "wfm_tau"}, "needs weights"),
        (table, {"weights": [1, 1, 1]}, "takes no weights"),
        ([1, 2, 3], {}, "columns must be a table"),
        ({"a": [1, 2], "b": ["x", "y"]}, {}, "column 'b' must hold real numbers"),
        (np.zeros((2, 10_001)), {}, "limit of 10,000"),
    ):
        with pytest.raises(ValueError, match=message):
            fidcore.fidelity_matrix(wrong, **options)
    with pytest.raises(ValueError, match="there is no column 'c'"):
        found["a", "c"]
