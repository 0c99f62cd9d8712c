"""Terms, selection, weights, intervals and groups in `fidcore fit`."""

import json

import numpy as np
import polars as pl
import pytest

import fidcore
from fidcore import LinearModel

FIT = "fit runs.csv --target watts --group load"
TERMS = ["ev_**V^2", "V"]


@pytest.fixture
def runs(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pl.DataFrame(rng.random((240, 6)) + 0.5, ["ev_a", "ev_b", "ev_c", "ev_d", "V", "w"])
    watts = (2 * table["ev_a"] + table["ev_c"]) * table["V"] ** 2 + rng.normal(0, 0.02, 240)
    table = table.with_columns(watts=watts, load=pl.Series([f"w{at % 12}" for at in range(240)]))
    table.write_csv("runs.csv")
    return table


def test_it_is_the_functions_together(runs, cli):
    terms = [f"--term {each}" for each in TERMS]
    code, output, _ = cli(FIT, *terms, "--select 3 --keep EV_D --weight w -o m.json --format json")
    found, model = json.loads(output), LinearModel.load("m.json")
    data = runs, runs["watts"]
    options = {"terms": TERMS, "sample_weight": runs["w"], "groups": runs["load"]}
    assert (code, model) == (0, fidcore.select_features(*data, 3, keep="ev_d", **options).model)
    assert found["selection"]["counters"] == ["ev_a", "ev_c", "ev_d"]
    curve = fidcore.selection_curve(
        *data, [1, 2, 3, 4], keep="ev_d", scored=model.inliers, **options
    )
    assert [each["mean_error"] for each in found["selection"]["curve"]] == curve.mean_error.tolist()
    held_out = fidcore.cross_validate(
        *data, select=3, keep="ev_d", scored=model.inliers, splits=3, **options
    )
    assert found["cross_validation"][0]["mean_error"] == held_out.mean_error
    assert held_out.split_errors[0] == curve.normalized_error[2]
    intervals = fidcore.coefficient_intervals(*data, **options | {"terms": model.terms})
    assert [each["low"] for each in found["features"]] == intervals.low.tolist()

    runs.select("V", "ev_d", "ev_c", pl.col("ev_a").shift()).write_csv("new.csv")
    predicted = pl.read_csv(cli("predict m.json new.csv --format csv")[1].encode())
    expected = model.predict(predicted, nan_policy="omit")
    np.testing.assert_array_equal(predicted["predicted watts"], expected)


def test_a_discarded_workload_stands_out(runs, cli):
    runs.with_columns(pl.col("watts") + 30 * (pl.col("load") == "w7")).write_csv("runs.csv")
    output = cli(FIT, "--term ev_**V^2")[1]
    assert output.split("by group")[1].splitlines()[4].split()[:2] == ["w7", "20"]
    assert "w7 (off by" in " ".join(output.split("\n\n")[0].split())


def test_intervals_need_groups_or_asking(runs, cli):
    plain = "fit runs.csv --target watts --feature ev_*"
    assert "95% interval" not in cli(plain)[1] + cli(plain, "--group load --resamples 0")[1]
    assert "80% interval" in cli(plain, "--resamples 20 --confidence 0.8")[1]
    assert "pass --resamples 200" in cli(FIT, "--term [ev]*×[ev]*×[ev]*")[2]


def test_excluded_and_constant_terms_and_divisions_by_zero(runs, cli):
    runs.with_columns(ev_b=0, w=pl.Series([0, *[1] * 239])).write_csv("runs.csv")
    _, output, _ = cli(FIT, "--term ev_*/w --exclude ev_d --format json")
    found = json.loads(output)
    assert [each["feature"] for each in found["features"]] == ["ev_a / w", "ev_c / w"]
    assert (found["skipped"], found["omitted"]) == ({"ev_b / w": "constant"}, [2])
    assert "left out 1 row of weight 0" in cli(FIT, "--feature V --weight w")[2]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "--feature or --term"),
        ("--term V*watts", "holds the target"),
        ("--term V*volts", "no column 'volts'"),
        ("--term V*load", "column 'load'"),
        ("--feature ev_* --keep V", "--keep needs --select"),
        ("--feature ev_* --select 5", "--select must be a whole number from 1 to 4"),
        ("--feature ev_* --select 2 --keep watts", "is the target"),
        ("--feature ev_* --resamples 3", "--resamples must be"),
        ("--feature ev_* --weight ev_b", "row 3, column 'ev_b': a weight is negative"),
    ],
)
def test_bad_flags(runs, cli, flags, message):
    runs.with_columns(ev_b=pl.Series([1, -1, *[2] * 238])).write_csv("runs.csv")
    code, _, printed = cli(FIT, flags)
    assert (code, message in printed) == (2, True)


def test_it_says_what_a_counter_with_gaps_costs_the_choice(runs, cli):
    is_counted = pl.col("load") != "w0"
    runs.with_columns(ev_b=pl.when(is_counted).then("ev_b"), ev_d=None).write_csv("runs.csv")
    notes = cli(FIT, "--term ev_**V^2 --select 2")[2]
    assert "leave out 20 rows for lack of ev_b;" in notes
    assert "'ev_d' cannot be fitted: too many" in cli(FIT, "--term ev_* --select 2 --keep ev_d")[2]


def test_it_doubts_an_exact_fit_that_no_one_feature_explains(runs, cli):
    assert "all but exact" not in cli(FIT, "--feature ev_*")[2]
    runs.with_columns(watts=pl.col("ev_a") + pl.col("ev_b")).write_csv("runs.csv")
    assert "all but exact" in cli(FIT, "--feature ev_*")[2]
    runs.with_columns(ev_joules=2 * pl.col("watts")).write_csv("runs.csv")
    _, output, notes = cli(FIT, "--feature ev_*")
    assert ("The feature ev_joules" in output, "all but exact" in notes) == (True, False)
