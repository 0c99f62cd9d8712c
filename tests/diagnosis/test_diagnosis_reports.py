import io
import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

import fidcore
from fidcore import plot

CACHES = Path(__file__).parents[2] / "examples/caches/caches.csv"
MODELS = "--actual cycles --estimate power_law --estimate short_run --other area_kbit"


@pytest.fixture
def runs():
    """`rate` has `ways` backwards on one app, and `size` ignores the policy."""
    app, ways, policy, kib = np.indices((2, 4, 2, 6)).reshape(4, -1)
    time = 40.0 - 3 * kib - ways - policy / 2
    return pl.DataFrame(
        {
            "app": np.array(["fft", "sort"])[app],
            "p_ways": 2**ways,
            "p_<b>": np.array(["lru", "=\x1b[2J"])[policy],
            "p_kib": 2**kib,
            "time": np.where(np.arange(96) == 5, -1, time),
            "rate": 1 / (time + 2 * ways * app),
            "area": 1.0 + kib + policy,
            "size": 1.0 + kib,
        }
    )


def test_each_estimate_is_diagnosed_as_by_itself():
    table = pl.read_csv(CACHES)
    names = {"estimated": ["power_law", "short_run"], "others": "area_kbit", "parameters": "l*"}
    result = fidcore.compare_table(table, actual="cycles", **names)
    assert "diagnosis" not in vars(result)
    for name in names["estimated"]:
        alone = fidcore.by_parameter(
            table["cycles"], table[name], table[:, :4], others=table["area_kbit"]
        )
        assert pickle.loads(pickle.dumps(result)).diagnosis.by_parameter(name) == alone
        assert result.diagnosis.resolution(name) == fidcore.resolution(table["cycles"], table[name])
    assert result.diagnosis.verdict().startswith("power_law gets the step of line_bytes from 64 to")


def test_groups_objectives_failures_and_reversed_estimates(cli, runs, tmp_path):
    runs.write_csv(path := tmp_path / "runs.csv")
    flags = "--actual time --estimate rate --actual area --estimate size --reverse rate"
    command = "score", path, flags, "--by app --failed=-1 --parameter p_*"
    rows = json.loads(cli(*command, "--format json")[1])
    assert [row["fm_tau[p_ways]"] for row in rows] == [1, None, -1, None]
    assert [row["pairs[p_ways]"] for row in rows] == [69, 69, 72, 72]
    assert [row["weakest_parameter"] for row in rows[1:]] == ["p_<b>", "p_ways", "p_<b>"]
    code, text, _ = cli(*command, "--html", page := tmp_path / "page.html")
    assert (code, "\x1b" in text) == (0, False)
    assert "rate gets p_ways backwards in 1 of 2 groups." in text
    assert "size ignores p_&lt;b&gt; in 2 of 2 groups." in page.read_text()
    assert "Accuracy by the gap in area" in page.read_text()
    steps = pl.read_csv(io.StringIO(cli(*command, "--detail steps --format csv")[1]))
    assert steps.shape == (2 * 2 * 9, 13)
    assert steps.row(0)[:5] == ("fft", "rate", "p_ways", "1", "2")


@pytest.mark.parametrize("style", ["table", "markdown", "latex"])
def test_every_text_format_has_the_findings(cli, style):
    command = "score", CACHES, MODELS, "--format", style
    plain, full = cli(*command)[1], cli(*command, "--parameter l*")[1]
    assert "Nine times in ten" in plain
    assert "parameter" not in plain
    assert all(each in full for each in ("1 step backwards", "costliest inversions", "Nine times"))
    assert "preferred" in cli(*command, "--parameter l* --detail inversions")[1]


def test_parameters_only_add_columns(cli):
    command = "score", CACHES, MODELS, "--format csv"
    plain, full = (
        pl.read_csv(io.StringIO(cli(*command, each)[1])) for each in ("", "--parameter l*")
    )
    assert plain.columns[-1] == "failed"
    assert full[:, : plain.width].equals(plain)
    assert full["resolution"].to_list() == [0.2, 0.05]


def test_a_large_text_report_leaves_the_resolution_out(rng):
    table = {"time": rng.random(200_001) + 1, "model": rng.random(200_001) + 1}
    assert (
        "nine times" not in fidcore.compare_table(table, actual="time", estimated="model").to_text()
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--parameter l* --scheduler local", "--parameter needs the whole table in memory"),
        ("--parameter cycles", "--parameter names 'cycles'"),
        ("--parameter l1_way", "Did you mean 'l1_ways'?"),
        ("--detail steps", "--detail steps needs --parameter"),
    ],
)
def test_bad_flags_are_refused(cli, flags, message):
    code, _, error = cli("score", CACHES, MODELS, flags)
    assert (code, message in error) == (2, True), error


def test_the_plots_draw_the_figures(runs):
    sort = runs.filter(app="sort")
    found = fidcore.by_parameter(sort["time"], -sort["rate"], sort[:, 1:4])
    ax = plot.by_parameter({"rate": found}, ax=Figure().subplots())
    assert found.fm_tau.tolist() in [np.asarray(line.get_xdata()).tolist() for line in ax.lines]
    assert "backwards or ignored" in [each.get_text() for each in ax.get_legend().get_texts()]
    bands = fidcore.resolution(sort["time"], -sort["rate"])
    line = plot.resolution(bands, ax=Figure().subplots()).lines[0]
    assert line.get_ydata() == pytest.approx(100 * bands.accuracy[bands.pairs > 0])
    with pytest.raises(ValueError, match="found must be of type Resolution"):
        plot.resolution(found)
