"""Predicting a table, a model for each group, and each term's part."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

import fidcore
import fidcore.plot

QUICK = {"target": "watts", "group": "app", "resamples": 0, "compare_methods": False}


@pytest.fixture
def runs(rng):
    table = pd.DataFrame(rng.random((240, 2)) + 1, columns=["a", "b"])
    table = table.assign(mhz=[600, 1400] * 120, app=np.repeat([*"stuvwx"], 40))
    watts = 1 + table["mhz"] / 1000 * (3 * table["a"] - table["b"])
    return table.assign(watts=watts + rng.normal(0, 0.01, 240))


@pytest.fixture
def model(runs):
    return fidcore.evaluate_fit(runs, terms=["a * mhz", "b * mhz"], **QUICK).model


@pytest.fixture
def models(runs):
    return fidcore.evaluate_fit(runs, features=["a", "b", "mhz"], by="mhz", **QUICK).model


def test_errors_by_group_match_pandas(model, runs):
    runs.loc[runs["app"] == "u", "watts"] *= 1.5
    runs.loc[[0, 1, 2], ["a", "b", "watts"]] = [[np.inf, 1, 1], [1, 1, np.nan], [1.5, -9, 1]]
    result = model.predict_table(runs, confidence=0.8)
    assert result.out_of_range[:4] == [None, None, "b * mhz", None]
    assert np.isnan(result.predicted[0])
    assert [note.value for note in result.notes] == [1]
    assert "1 of 240 rows is out of the model's range, because of b * mhz" in result.verdict()
    rows = runs[2:].copy()
    low, high = model.predict_interval(rows, 0.8)
    rows = rows.assign(miss=model.predict(rows) - rows["watts"], inside=model.in_range(rows))
    rows["covered"] = rows["watts"].between(low, high)
    assert result.errors.group[:2] == ("(all)", "u")
    for found in result.errors.to_dicts():
        own = rows[(rows["app"] == found["group"]) | (found.pop("group") == "(all)")]
        percents, scale = 100 * (own["miss"] / own["watts"]).abs(), own["watts"].mean() / 100
        expected = [len(own), own["miss"].abs().mean() / scale, own["miss"].mean() / scale]
        expected += [
            percents.mean(),
            percents.max(),
            1 - own["inside"].mean(),
            own["covered"].mean(),
        ]
        assert list(found.values()) == pytest.approx(expected)
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_table_without_readings_is_only_predicted(model, runs):
    assert model.predict_table(runs.drop(columns=["watts", "app"])).errors is None
    assert model.predict_table(runs.assign(watts=np.nan)).errors is None
    assert model.predict_table(runs.assign(watts="to do")).notes[0].kind == "untested"
    assert model.predict_table(runs.assign(a=np.nan)).verdict().startswith("No row has all")
    assert model.predict_table(runs[:0]).to_dicts() == []
    with pytest.raises(ValueError, match="group: there is no column 'apps'"):
        model.predict_table(runs, group="apps")


def test_the_parts_add_up_by_row_and_by_group(model, runs):
    parts = runs[["a", "b"]].mul(runs["mhz"], axis=0) * model.coef
    by_row, by_app = model.breakdown(runs), model.breakdown(runs, runs["app"])
    np.testing.assert_allclose(by_row.parts, parts)
    np.testing.assert_allclose(by_app.parts, parts.groupby(runs["app"]).mean())
    for each in (by_row, by_app):
        np.testing.assert_allclose(each.shares.sum(axis=1) + each.constant_share, 1)
        np.testing.assert_allclose(each.constant, model.intercept)
    assert list(by_app.to_pandas()) == ["group", "predicted", "(constant)", "a * mhz", "b * mhz"]
    runs.loc[runs["app"] == "s", "a"] = np.nan
    assert model.breakdown(runs, runs["app"], nan_policy="omit").groups == (*"tuvwx",)
    assert np.isnan(model.breakdown(runs, nan_policy="omit").parts[0]).all()


def test_a_glitched_row_stays_out_of_a_tables_breakdown(model, runs):
    runs.loc[0, "a"] = 1e9
    runs.loc[runs["app"] == "x", "b"] = 1e9
    sound = runs[1:].query("app != 'x'")
    found, expected = model.predict_table(runs).breakdown, model.breakdown(sound, sound["app"])
    assert found.groups == expected.groups
    np.testing.assert_allclose(found.parts, expected.parts)
    assert model.predict_table(runs.assign(a=1e9)).breakdown.groups == ()


def test_the_plot_stacks_negative_parts_to_the_left(model, runs):
    parts = model.breakdown(runs, runs["app"])
    ax, top = fidcore.plot.breakdown(parts, ax=Figure().subplots()), parts.predicted.argmax()
    constant, first, second = (bars[0] for bars in ax.containers)
    assert (constant.get_x(), second.get_x()) == (0, 0)
    assert first.get_x() == pytest.approx(model.intercept)
    assert [first.get_width(), second.get_width()] == pytest.approx(parts.parts[top])
    many = fidcore.plot.breakdown(model.breakdown(runs), ax=Figure().subplots())
    assert many.get_xlabel() == "predicted watts, for 25 of 240 rows"


def test_a_set_is_the_model_of_each_group(models, runs, tmp_path):
    models.save(tmp_path / "set.json")
    assert (loaded := fidcore.load_model(tmp_path / "set.json")) == models
    for mhz, rows in runs.groupby("mhz"):
        alone = fidcore.evaluate_fit(rows, features=["a", "b"], **QUICK).model
        assert loaded[mhz].to_dict() == alone.to_dict()
        assert loaded.predict(runs)[rows.index].tolist() == alone.predict(rows).tolist()
        assert (
            loaded.predict_interval(runs)[1][rows.index] == alone.predict_interval(rows)[1]
        ).all()
        assert (loaded.breakdown(runs).parts[rows.index] == alone.breakdown(rows).parts).all()
    by_app = models.breakdown(runs, runs["app"]).predicted
    np.testing.assert_allclose(by_app, models.predict(runs).reshape(6, -1).mean(axis=1))
    for spelt in (runs["mhz"].astype(float), runs["mhz"].map("{}.0".format)):
        assert (models.predict(runs.assign(mhz=spelt)) == models.predict(runs)).all()
    with pytest.raises(ValueError, match=r"a model for each mhz.*load_model"):
        fidcore.LinearModel.load(tmp_path / "set.json")


def test_a_set_names_what_it_cannot_predict(models):
    new = {"a": [1.5, 1.5, np.nan], "b": [1.5] * 3, "mhz": [600, None, 1400]}
    assert np.isnan(models.predict(new, nan_policy="omit")).tolist() == [False, True, True]
    for table, message in (
        (new | {"a": [1] * 3}, "column 'mhz' has 1 missing.*row 1"),
        (new | {"mhz": [600, 600, 1400]}, "column 'a' has 1 missing.*row 2"),
        (
            new | {"mhz": [600, 900, 1400]},
            "row 1: there is no model for mhz '900', only for 600 and 1400",
        ),
        (new | {"mhz": [600, " ", 600], "a": [1] * 3}, "column 'mhz' has 1 missing.*row 1"),
        ({"a": [1], "b": [1]}, "no column 'mhz'"),
        (np.ones((2, 2)), "picked by 'mhz', so X must be a data frame"),
    ):
        with pytest.raises(ValueError, match=message):
            models.predict(table)


def test_the_spellings_of_a_label(runs):
    volts = np.tile([0.9, 1.1], 120)
    narrow = runs.assign(V=volts.astype(np.float32))
    models = fidcore.evaluate_fit(narrow, features="a", by="V", **QUICK).model
    assert list(models.models) == [(0.9,), (1.1,)]
    assert (models.predict(narrow) == models.predict(runs.assign(V=volts))).all()
    with pytest.raises(ValueError, match="labels 'Big' and 'big', which may be one or two"):
        fidcore.evaluate_fit(runs.assign(V=["Big", "big"] * 120), features="a", by="V", **QUICK)


def test_each_group_has_its_own_features_and_notes(runs, tmp_path):
    days = [datetime.date(2020, 1, 1 + at % 2) for at in range(239)]
    table = pl.from_pandas(runs).with_columns(day=pl.Series([*days, None]))
    table = table.with_columns(b=pl.when(pl.col("mhz") == 600).then("b"))
    result = fidcore.evaluate_fit(table, features=["a", "b"], by=["day", "mhz"], **QUICK)
    assert [each.feature_names for each in result.model.models.values()] == [("a", "b"), ("a",)]
    assert [note.text for note in result.notes] == [
        "left out 1 row for lack of a label in day/mhz",
        "for day/mhz 2020-01-02/1400, skipped 1 column (too many gaps): b",
    ]
    assert list(result.to_polars().columns) == ["day", "mhz", "feature", "coef", "inclusion"]
    result.model.save(tmp_path / "set.json")
    assert np.isfinite(fidcore.load_model(tmp_path / "set.json").predict(table[:239])).all()
    for by, message in (
        ("a", "^for a 1.0.*, with 1 row: no feature is left"),
        ("app", "cannot also be the group"),
    ):
        with pytest.raises(ValueError, match=message):
            fidcore.evaluate_fit(runs, features="b", by=by, **QUICK)
