"""The commands on tables with failures, several objectives and many models."""

import json
from pathlib import Path

import pytest

from fidcore import compare_table
from fidcore.cli import main
from fidcore.io import read_table

CASES = Path(__file__).with_name("verdicts")
CACHES = Path(__file__).parents[2] / "examples/caches/caches.csv"
SPACE = "--actual time --other area"
MODELS = "--actual cycles --other area_kbit --estimate power_law --estimate short_run"
RUNS = """id;time;area;lut;model
a;1,5;9;10;2
b;Timeout;1;10;1
c;2,5;8;99;3
d;n/a;7;10;4
e;4;6;;5
f;5;7;10;crash
g;6;2;10;7
"""


def rows(cli, *arguments):
    code, output, notes = cli(*arguments, "--format json")
    assert code == 0, notes
    return json.loads(output)


def test_the_other_objective_costs_no_less_than_no_model(cli):
    flags = CASES / "null_model.csv", SPACE, "--estimate model --estimate area --reverse area"
    _, area = rows(cli, "score", *flags)
    assert area["to_recall"] >= area["no_model_to_recall"]
    assert "area is no better than no model" in cli("score", *flags)[1].splitlines()[2]


def test_a_sentinel_is_named_by_its_row_in_the_file(cli):
    flags = CASES / "sentinel.csv", "--actual time_sentinel --other area --estimate model"
    code, output, error = cli("score", *flags)
    assert (code, output) == (2, "")
    assert "at row 28" in error
    assert "pass --failed 1000000000" in error
    assert rows(cli, "score", *flags, "--failed 1e9")[0]["wfm_tau"] == pytest.approx(
        0.648, abs=5e-4
    )
    assert rows(cli, "score", *flags, "--failed NONE")[0]["wfm_tau"] == pytest.approx(
        0.787, abs=5e-4
    )
    assert "at row 28" in cli("front", flags[0], "--objective time_sentinel")[2]


@pytest.mark.parametrize(
    "flags",
    [
        "--actual time --estimate model --actual area --estimate area_est",
        "--actual time --actual area --estimate MODEL --estimate *_est",
    ],
)
def test_two_objectives_at_once(cli, flags):
    time, area = rows(cli, "score", CASES / "two_actuals.csv", flags)
    assert (time["actual"], area["actual"], area["estimate"]) == ("time", "area", "area_est")
    assert time["to_recall"] == area["to_recall"]


def test_estimates_belong_to_the_actual_before_them(cli):
    flags = "--actual time --estimate model --estimate time --actual area --estimate area_est"
    models = [row["model"] for row in rows(cli, "score", CASES / "two_actuals.csv", flags)]
    assert models == ["model + area_est"] * 2 + ["time + area_est"] * 2


def test_a_baseline_leaves_the_order_of_a_glob_alone(cli):
    flags = "--actual cycles --estimate *_[lr][au]? --actual area_kbit --estimate l?_kib"
    output = cli("score", CACHES, flags, "--baseline short_run --format json")[1]
    assert json.loads(output)[0]["model"] == "power_law + l1_kib"


def test_the_runner_up_is_quoted(cli):
    assert (
        "leads B by 0.150"
        in cli("score", CASES / "verdict_skips_runner_up.csv", SPACE, "--estimate ?")[1]
    )


def test_words_blanks_and_limits_in_a_file(cli, tmp_path):
    (file := tmp_path / "runs.csv").write_text(RUNS)
    flags = SPACE, "--estimate model --failed timeout --failed crash"

    def counts(*more):
        (row,) = rows(cli, "score", file, *flags, *more)
        return [row["n"], row["failed"]]

    assert counts() == [4, 1]
    assert counts("--failed N/A") == counts("--failed blank") == [4, 2]
    assert counts("--constraint LUT<=50") == [2, 2]
    assert counts("--constraint id!=A") == [3, 2]
    error = cli("score", file, SPACE, "--estimate lut")[2]
    assert "row 3, column 'time': 'Timeout' is not a number; if that marks a failed design" in error

    front = "front", file, "--objective time --objective area --failed timeout --constraint lut<=50"
    assert [row["id"] for row in rows(cli, *front)] == [*"afg"]
    assert "2 designs failed or broke a constraint" in cli(*front)[2]
    words = ["timeout", "crash"]
    names = {"actual": "time", "others": "area", "estimated": "model", "nan_policy": "omit"}
    (found,) = compare_table(read_table(file, failed=words), **names, failed=words).scores
    assert (found.n, found.failed) == (4, 1)


def test_front_lists_layers(cli):
    flags = "front", CACHES, "--objective cycles --objective area_kbit --by l1_ways"
    two, front = rows(cli, *flags, "--layers 2"), rows(cli, *flags)
    assert [row for row in two if row["layer"] == 0] == [row | {"layer": 0} for row in front]
    keys = [(row["l1_ways"], row["layer"], row["cycles"]) for row in two]
    assert keys == sorted(keys)
    assert {row["layer"] for row in two} == {0, 1}
    assert len(rows(cli, *flags, "--layers all")) == 288
    assert "--layers must be a whole number" in cli(*flags, "--layers 0")[2]


def test_the_summary_alone(cli):
    found = rows(cli, "score", CACHES, MODELS, "--by l1_kib --summary --coverage 0.5")
    assert [(row["estimate"], row["rank"]) for row in found] == [("power_law", 2), ("short_run", 1)]
    assert all(row["shortlist"] for row in found)


def test_latex_keeps_names_as_text(cli, tmp_path):
    (file := tmp_path / "runs.csv").write_text("x,\\input{a},[b]_%&--\n1,1,2\n2,2,1\n3,3,3\n")
    output = cli("score", file, "--actual x --estimate * --format latex")[1]
    assert "\\textbackslash{}input\\{a\\} & 1.000 & " in output
    assert "{[}b{]}\\_\\%\\&-{}- & " in output
    assert "estimate & WFM$_\\tau$ & to 90\\% of front" in output
    assert "\\input" not in output + cli("front", file, "--objective x --format latex")[1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            "--metric fm_tau --metric fm_rho",
            "--metric takes one value, but got both fm_tau and fm_rho",
        ),
        ("--min-fidelity 0.9 --min-fidelity 0", "--min-fidelity takes one value"),
        ("--actual cycles --estimate l1_kib", "--actual names 'cycles' more than once"),
        ("--estimate l1_kib --actual l2_kib", "follow each one with its --estimate"),
        ("--actual l2_kib", "follow each one with its --estimate"),
        ("--coverage 0.5", "needs --by"),
        ("--estimate est_*", "no column matching 'est_*'"),
        ("--to-recall 90", "--to-recall must be a share"),
        ("--to-adrs -1", "--to-adrs must be an ADRS"),
        ("--max-to-recall 0", "--max-to-recall must be a whole number"),
        ("--constraint l1_kib", "--constraint must be a column, a comparison and a number"),
        ("--constraint lut<5", "no column 'lut'"),
        ("--baseline old", "no column 'old'"),
        ("--summary", "--summary needs --by"),
        ("--scheduler local --max-to-adrs 5", "--max-to-adrs needs the whole table in memory"),
    ],
)
def test_bad_flags_are_named(cli, flags, message):
    code, output, error = cli("score", CACHES, MODELS, flags)
    assert (code, output, error.count("\n")) == (2, "", 1)
    assert message in error


def test_no_command_drops_a_repeated_flag(cli, capsys):
    assert "--target takes one value" in cli("fit", CACHES, "--target cycles --target l1_kib")[2]
    assert main(["score", str(CACHES), *MODELS.split(), "--seed", "1", "--seed", "1"]) == 0


def test_gates_on_cost_and_a_baseline(cli):
    alone = CACHES, "--actual cycles --other area_kbit --estimate"
    assert cli("score", *alone, "short_run --baseline power_law --max-to-recall 50")[0] == 0
    code, _, notes = cli("score", *alone, "power_law --baseline short_run")
    assert (code, notes.count("failed: power_law is worse than short_run")) == (1, 2)
    assert cli("score", *alone, "power_law --max-to-recall 50")[0] == 1


def test_a_gpu_as_the_model_of_another(cli, data):
    flags = "--actual A100 --estimate [AMW]* --failed CompilationFailedConfig"
    flags += " --failed RuntimeFailedConfig"
    found = {
        row["estimate"]: row for row in rows(cli, "score", data / "gpu-convolution/data.csv", flags)
    }
    assert (found["MI250X"]["n"], found["MI250X"]["failed"]) == (4201, 161)
    assert found["MI250X"]["fm_tau"] == pytest.approx(0.32, abs=5e-5)
