import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from support import allow_undefined

from fidcore import compare_table

EXAMPLE = Path(__file__).parents[2] / "examples/caches/caches.csv"
MODELS = "--actual cycles --estimate power_law --estimate short_run --other area_kbit"
XY = "--actual x --estimate y"


@pytest.fixture
def table(tmp_path):
    def write(**columns):
        pl.DataFrame(columns).write_csv(tmp_path / "table.csv")
        return tmp_path / "table.csv"

    return write


def test_the_spector_table(cli, data):
    flags = "--actual logic --estimate est_logic_pct --other time --by benchmark"
    code, output, notes = cli("score", data / "spector/data.csv", flags)
    assert code == 0
    first, second = (
        {line.split()[0]: line.split()[1:] for line in part.splitlines() if line}
        for part in (output.split("Each model's own")[0], output.split("Other metrics")[1])
    )
    expected = pl.read_csv(data / "spector/expected.csv").filter(actual="logic")
    assert len(expected) == 11
    for row in expected.to_dicts():
        lead, rest = first[row["benchmark"]], second[row["benchmark"]]
        assert [lead[0], rest[0], rest[1], rest[3]] == [
            f"{row[name]:.3f}" for name in ("wfm_tau", "fm_tau", "wfm_rho", "fm_rho")
        ]
    assert "est_logic_pct has no values for nw" in notes
    assert "left out 429 rows" in notes
    assert "other units" in notes


def test_the_example_has_one_model_closer_and_the_other_in_better_order(cli):
    close, ordered = json.loads(cli("score", EXAMPLE, MODELS, "--format json")[1])
    assert close["mean_error"] < ordered["mean_error"] / 2
    assert close["wfm_tau"] < ordered["wfm_tau"] - 0.1
    code, output, notes = cli("score", EXAMPLE, MODELS)
    assert (code, notes) == (0, "")
    assert "minimise cycles, minimise area_kbit" in output
    assert output.index("short_run") < output.index("power_law")


@allow_undefined
def test_json_and_csv_hold_what_the_library_gives(cli, tmp_path):
    frame = pl.read_csv(EXAMPLE)
    frame.write_parquet(tmp_path / "caches [1].parquet")
    result = compare_table(
        frame,
        actual="cycles",
        estimated=["power_law", "short_run"],
        others="area_kbit",
        by="l1_kib",
        maximize="area_kbit",
        s=10,
        k=2,
        ties="published",
    )
    expected = pl.DataFrame(result.to_dict()).fill_nan(None).to_dicts()
    flags = MODELS, "--by l1_kib --maximize area_kbit --s 10 --k 2 --ties published"
    for file in (EXAMPLE, tmp_path / "caches [1].parquet"):
        assert json.loads(cli("score", file, *flags, "--format json")[1]) == expected
    _, output, notes = cli("score", EXAMPLE, *flags, "--format csv")
    assert pl.read_csv(output.encode()).to_dicts() == expected
    assert "maximise area_kbit" in notes


def test_undefined_numbers_are_null_in_json_and_blank_in_csv(cli, table):
    file = table(x=[0, 1, 2], y=[5, 5, 5])
    _, output, notes = cli("score", file, XY, "--format json")
    (row,) = json.loads(output)
    assert (row["wfm_tau"], row["max_error"]) == (None, None)
    assert "column 'y' is constant" in notes
    (row,) = csv.DictReader(io.StringIO(cli("score", file, XY, "--format csv")[1]))
    assert (row["wfm_tau"], row["max_error"]) == ("", "inf")


def test_notes_and_reverse(cli, table):
    file = table(x=[1, 2, 4], y=[100, 50, 25])
    notes = cli("score", file, XY)[2]
    for note in (
        "pass --reverse y",
        "the front is one point",
        "under 10 effective points",
        "other units",
    ):
        assert note in notes
    _, output, notes = cli("score", file, XY, "--reverse y --format json")
    assert json.loads(output)[0]["wfm_tau"] == 1
    assert "--reverse" not in notes
    assert "other units" not in notes


@pytest.mark.parametrize("style", ["table", "markdown", "csv", "json"])
def test_every_format_has_the_verdict_and_the_costs(cli, style):
    _, output, notes = cli("score", EXAMPLE, MODELS, "--format", style)
    assert "short_run is the best guide: it leads power_law by 0.125 in WFM_τ" in output + notes
    assert all(word in output.lower() for word in ("adrs", "random", "recall", "regret"))


def test_the_gate_holds_every_estimate_to_the_metric(cli):
    assert cli("score", EXAMPLE, MODELS, "--min-fidelity 0.8")[0] == 0
    assert cli("score", EXAMPLE, MODELS, "--min-fidelity 0.8 --metric fm_tau")[0] == 1
    code, output, notes = cli("score", EXAMPLE, MODELS, "--min-fidelity 0.9 --format json")
    assert (code, len(json.loads(output))) == (1, 2)
    assert notes.endswith("failed: power_law needs WFM_τ of at least 0.9, and it is 0.816\n")


def test_the_gate_stops_blank_and_undefined_estimates(cli, table):
    file = table(x=range(9), y=[0, 1, *[None] * 7])
    code, _, notes = cli("score", file, XY, "--min-fidelity 0.5")
    assert code == 1
    assert "y is missing on 7 rows, and --max-omitted allows 0" in notes
    assert cli("score", file, XY, "--min-fidelity 1 --max-omitted 6")[0] == 1
    assert cli("score", file, XY, "--min-fidelity 1 --max-omitted 7")[0] == 0
    file = table(g=[*"aabb"], x=[1, 2, 1, 2], y=[1, 2, 5, 5])
    code, _, notes = cli("score", file, XY, "--by g --min-fidelity -1")
    assert code == 1
    assert "it is undefined for b" in notes


def test_the_metric_leads_the_table(cli):
    header = cli("score", EXAMPLE, MODELS, "--metric fm_rho --format markdown")[1].splitlines()[4]
    assert [cell.strip() for cell in header.split("|")[1:3]] == ["estimate", "FM_ρ"]


def test_front_lists_whole_rows_by_group(cli, table):
    file = table(
        id=["007", "008", "009", "010", "011"],
        app=[*"bbaaa"],
        time=[1, 2, 9, 7, None],
        speed=[5, 4, 3, 2, 9],
    )
    flags = "--objective time --objective speed --maximize speed --by app"
    code, output, notes = cli("front", file, flags, "--format json")
    assert code == 0
    assert json.loads(output) == [
        {"id": "010", "app": "a", "time": 7, "speed": 2},
        {"id": "009", "app": "a", "time": 9, "speed": 3},
        {"id": "007", "app": "b", "time": 1, "speed": 5},
    ]
    assert "left out 1 row " in notes
    lines = cli("front", file, flags)[1].splitlines()
    assert lines[0] == "3 of 5 rows on the front (minimise time, maximise speed)"
    assert lines[4].split() == ["5", "010", "a", "7", "2"]
    assert cli("front", file, flags, "--format csv")[1].splitlines()[:2] == [
        "id,app,time,speed",
        "010,a,7,2",
    ]


@pytest.mark.parametrize("command", [f"score {XY}", "front --objective x"])
def test_labels_stay_text(cli, table, command):
    labels = ["=1+1", "a|<b>*c*", "\x1b[2Jgone"]
    file = table(g=labels * 2, x=[1, 1, 1, 2, 2, 2], y=[1, 1, 1, 2, 2, 2])
    outputs = {
        style: cli(command, file, "--by g --format", style)
        for style in ("table", "markdown", "csv", "json")
    }
    assert not any("\x1b" in output + notes for _, output, notes in outputs.values())
    assert r"a\|&lt;b&gt;\*c\*" in outputs["markdown"][1]
    assert "\n'=1+1," in outputs["csv"][1]
    assert [row["g"] for row in json.loads(outputs["json"][1])] == sorted(labels)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--actual cycels --estimate short_run", "no column 'cycels'. Did you mean 'cycles'"),
        (f"{MODELS} --maximize short_run", "maximize: there is no objective 'short_run'"),
        (f"{MODELS} --reverse cycles", "reverse: there is no estimate 'cycles'"),
        (f"{MODELS} --s -1", "s must be"),
        (f"{MODELS} --confidence 95", "--confidence must be between 0 and 1"),
        (f"{MODELS} --min-fidelity nan", "--min-fidelity must be a number up to 1"),
        (f"{MODELS} --min-fidelity 90", "--min-fidelity must be a number up to 1"),
        (f"{MODELS} --max-omitted 3", "needs --min-fidelity"),
        (f"{MODELS} --min-fidelity 0 --max-omitted -1", "--max-omitted must be 0 or more"),
    ],
)
def test_bad_input_exits_2_with_one_line(cli, flags, message):
    code, output, error = cli("score", EXAMPLE, flags)
    assert (code, output, error.count("\n")) == (2, "", 1)
    assert message in error


def test_a_missing_extra_is_one_line():
    program = "import sys, fidcore.cli; sys.modules['polars'] = None; sys.exit(fidcore.cli.main())"
    command = [sys.executable, "-c", program, "score", EXAMPLE, *MODELS.split()]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "[cli]" in result.stderr


def test_a_column_name_is_no_pattern(cli, tmp_path):
    (tmp_path / "table.csv").write_text("x,^y.*$,*\n1,1,a\n2,2,a\n")
    for command in ("score --actual x --estimate ^y.*$", "front --objective ^y.*$"):
        code, output, _ = cli(command, tmp_path / "table.csv", "--by * --format json")
        assert (code, json.loads(output)[0]["*"]) == (0, "a")
