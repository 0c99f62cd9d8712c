"""From `fidcore fit` through `predict` to `export`."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import fidcore

FIT = "fit runs.csv --target watts --feature ev_* --group app --resamples 0 --skip-comparison"
VERSION_2 = Path(__file__).parents[1] / "models/files/version-2.json"


@pytest.fixture
def runs(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pl.DataFrame(rng.random((120, 2)), ["ev_a", "ev_b"])
    table = table.with_columns(app=np.repeat([*"stuvwx"], 20), volts=np.tile([0.9, 1.1], 60))
    watts = 2 + table["volts"] * (3 * table["ev_a"] - table["ev_b"]) + rng.normal(0, 0.01, 120)
    (table := table.with_columns(watts=watts)).write_csv("runs.csv")
    return table


def test_nonnegative_takes_globs_or_nothing(runs, cli):
    for flags, is_held in (("", False), ("--nonnegative ev_a", False), ("--nonnegative", True)):
        found = json.loads(cli(FIT, flags, "--format json")[1])
        assert (found["features"][1]["coef"] == 0) == is_held
    assert "--nonnegative: there is no feature 'ev_c'" in cli(FIT, "--nonnegative ev_c")[2]
    assert "needs --method robust or" in cli(FIT, "--nonnegative --method aodm")[2]


def test_predict_marks_counts_and_tests(runs, cli, tmp_path):
    cli(FIT, f"-o {tmp_path}/m.json")
    assert str(tmp_path) not in Path("m.json").read_text()
    runs[0, "ev_b"] = 50
    runs.rename({"watts": "WATTS", "app": "App"}).write_csv("new.csv")
    code, output, notes = cli("predict m.json new.csv --format csv --breakdown --confidence 0.5")
    found = pl.read_csv(output.encode())
    expected = fidcore.load_model("m.json").predict_table(runs, confidence=0.5, breakdown=True)
    assert found[:, 5:].to_dicts() == expected.to_dicts()
    assert (code, found["out of range"].drop_nulls().to_list()) == (0, ["ev_b"])
    for words in ("1 of 120 rows is out", "1 negative prediction", "error by group: s "):
        assert words in notes
    assert "Errors against the readings" in cli("predict m.json new.csv")[1]
    for kind in ("errors", "breakdown"):
        table = json.loads(
            cli(f"predict m.json new.csv --detail {kind} --confidence 0.5 --format json")[1]
        )
        assert table == getattr(expected, kind).to_dicts()
    assert cli("predict m.json new.csv -o out.parquet --html out.html")[:2] == (0, "")
    assert pl.read_parquet("out.parquet")["predicted watts"].to_list() == [*expected.predicted]
    assert "Errors against the readings" in Path("out.html").read_text()


def test_a_bad_reading_does_not_stop_the_predictions(runs, cli):
    cli(FIT, "-o m.json")
    Path("new.csv").write_text("ev_a,ev_b,watts\n0.5,0.5,3.00\n0.5,0.5,3\n0.5,0.5,overflow\n")
    code, output, notes = cli("predict m.json new.csv --format csv")
    assert (code, output.splitlines()[1][:13]) == (0, "0.5,0.5,3.00,")
    assert "not tested, because of row 4, column 'watts'" in notes
    Path("new.csv").write_text("ev_a;ev_b;watts\n0,5;0,5;1,500\n")
    found = json.loads(cli("predict m.json new.csv --detail errors --format json")[1])
    assert found[0]["error"] == pytest.approx(100, abs=2)
    Path("new.csv").write_text("ev_a;ev_b;watts\n1;1;1,5\n")
    assert json.loads(cli("predict m.json new.csv --format json")[1])[0]["watts"] == 1.5


def test_predict_picks_the_model_of_each_row(runs, cli):
    code, output, _ = cli(FIT, "--by volts -o m.json --html m.html")
    assert (code, output.count("Robust model of watts")) == (0, 2)
    assert "For volts 1.1" in Path("m.html").read_text()
    assert pl.read_csv(cli(FIT, "--by volts --format csv")[1].encode()).shape == (6, 4)
    Path("new.csv").write_text("volts;ev_a;ev_b\n1,10;0,5;0,5\n0,90;0,5;0,5\n;0,5;0,5\n")
    found = json.loads(cli("predict m.json new.csv --format json")[1])
    assert [row["predicted watts"] for row in found] == pytest.approx([3.1, 2.9, None], abs=0.02)
    Path("new.csv").write_text("volts,ev_a,ev_b\n1.0,0.5,0.5\n")
    assert (
        "row 2: there is no model for volts '1.0', only for 0.9 and 1.1"
        in cli("predict m.json new.csv")[2]
    )


def test_a_model_of_version_2_says_that_it_has_no_ranges(runs, cli):
    Path("new.csv").write_text("cycles,V,seconds,misses\n1000,2,4,3\n")
    code, output, notes = cli("predict", VERSION_2, "new.csv --format csv")
    assert (code, output.splitlines()[1]) == (0, "1000,2,4,3,10.289517973869982")
    assert "has no ranges or intervals" in notes
    assert "has no intervals" in cli("predict", VERSION_2, "new.csv --confidence 0.9")[2]


def test_export_and_bad_flags(runs, cli):
    cli(FIT, "-o m.json")
    model = fidcore.load_model("m.json")
    assert cli("export m.json")[1] == model.to_formula() + "\n"
    assert cli("export m.json --format python")[1] == model.to_python()
    assert cli("export m.json -o power.c --name power")[0] == 0
    assert Path("power.c").read_text() == model.to_c("power")
    runs.drop("watts").write_csv("new.csv")
    for command, message in (
        ("export m.json -o m.json", "is the model itself"),
        ("predict m.json runs.csv -o m.json", "is the model itself"),
        ("export m.json -o power.hpp", "does not know .hpp"),
        ("export runs.csv", "no saved model"),
        ("predict m.json runs.csv --confidence 90", "--confidence must be between 0 and 1"),
        ("predict m.json runs.csv --group apps", "no column 'apps'"),
        ("predict m.json new.csv --detail errors", "needs readings of 'watts'"),
    ):
        code, _, notes = cli(command)
        assert code == 2
        assert message in notes
