"""`fidcore fit` and `fidcore predict`."""

import csv
import json

import numpy as np
import polars as pl
import pytest

import fidcore
from fidcore import LinearModel
from fidcore._regression import evaluate
from fidcore.cli import _progress


@pytest.fixture
def table(rng):
    counters = rng.integers(100, 1000, (3, 120))
    watts = 1 + counters.T @ [0.002, 0.001, 0] + rng.normal(0, 0.01, 120)
    watts[[4, 50]] = 0, 40
    columns = dict(zip(["ev_cycles", "ev_loads", "ev_idle"], counters, strict=True))
    return pl.DataFrame({"app": list("abcdef") * 20, **columns, "watts": watts.round(4)})


@pytest.fixture
def fit(cli, table, tmp_path):
    def run(flags="", content=table, features="--feature ev_*"):
        path = tmp_path / "table.csv"
        path.write_text(content if isinstance(content, str) else content.write_csv(), "utf-8")
        return cli("fit", path, "--target watts", features, flags)

    return run


def document(outcome):
    code, output, notes = outcome
    assert code == 0, notes
    return json.loads(output)


def features_of(outcome):
    return [each["feature"] for each in document(outcome)["features"]]


@pytest.mark.parametrize("method", ["robust", "aodm", "odm", "ols"])
def test_the_figures_are_those_of_the_functions(fit, table, tmp_path, method):
    found = document(fit(f"--method {method} --group app --format json -o {tmp_path}/m.json"))
    X, y = table.select("^ev_.*$"), table["watts"]
    robust = fidcore.fit_robust(X, y, groups=table["app"])
    model = robust if method == "robust" else getattr(fidcore, f"fit_{method}")(X, y)
    assert LinearModel.load(tmp_path / "m.json") == model
    assert [each["coef"] for each in found["features"]] == model.coef.tolist()
    assert [each["inclusion"] for each in found["features"]] == model.inclusion.tolist()
    assert found["set_aside"] == (np.flatnonzero(~model.inliers) + 2).tolist()
    sound = robust.inliers
    for entry in found["cross_validation"]:
        expected = fidcore.cross_validate(
            X, y, method=entry["method"], groups=table["app"], scored=sound, splits=5
        )
        assert (entry["splits"], entry["spread"]) == (5, expected.spread)
        assert entry["errors"]["kept"]["split_errors"] == expected.split_errors.tolist()
        assert (entry["mean_error"], entry["worst_group"]) == (
            expected.mean_error,
            expected.worst_group,
        )
    assert len(found["cross_validation"]) == 4


def test_the_table_has_the_model_the_outliers_and_the_methods(fit):
    code, output, notes = fit("--group app")
    first_words = [line.split()[0] for line in output.splitlines() if line]
    assert code == 0
    assert {"(intercept)", "ev_idle", "robust", "aodm", "odm", "ols"} <= set(first_words)
    rows = document(fit("--group app --format json"))["set_aside"]
    assert 52 in rows
    assert f"Set aside {len(rows)} row" in output
    assert f"by number in the file: {rows[0]}" in output
    assert "from 5 splits into 5 folds of whole groups" in output
    assert "worst group" in output
    assert "flatter" not in notes
    assert "random folds flatter" in fit()[2]


def test_every_format_leads_with_the_verdict(fit, table):
    table = table.with_columns(ev_amps=pl.col("watts") / 1.1)
    verdict = document(fit("--group app --format json", table))["verdict"]
    assert "ev_amps (τ 1.00) alone all but gives watts away" in verdict
    for style in ("table", "markdown"):
        first = fit(f"--group app --format {style}", table)[1].split("\n\n")[0]
        assert first.split() == verdict.split()
    assert fit("--group app --format csv", table)[2].startswith(f"note: {verdict}\n")


@pytest.mark.parametrize("method", ["robust", "aodm", "odm", "ols"])
def test_the_verdicts_errors_are_weighted_and_follow_the_models_own_rows(fit, table, method):
    table = table.with_columns(w=1 + pl.int_range(120) % 7)
    found = document(fit(f"--method {method} --group app --weight w --format json", table))
    X, y, weights = table.select("^ev_.*$"), table["watts"], table["w"]
    kept = getattr(fidcore, f"fit_{method}")(X, y, sample_weight=weights).inliers
    options = {"method": method, "groups": table["app"], "sample_weight": weights, "splits": 5}
    errors = found["findings"]["errors"]
    for name, scored in (("all_rows", None), ("kept", kept)):
        expected = fidcore.cross_validate(X, y, scored=scored, **options)
        assert (errors[name]["rows"], errors[name]["error"], errors[name]["spread"]) == (
            expected.n,
            expected.normalized_error,
            expected.spread,
        )
        assert f"{expected.normalized_error:.1f}% ± " in found["verdict"]
    assert errors["set_aside"]["rows"] == len(found["set_aside"])
    misses = weights * np.abs(expected.split_predictions - y.to_numpy()).mean(axis=0)
    for entry in found["groups"]:
        rows = table["app"] == entry["group"]
        share = misses.filter(rows).sum() / (weights * y).filter(rows).sum()
        assert entry["error_of_all_rows"] == pytest.approx(100 * share)


def test_the_verdict_names_two_hot_workloads(fit, rng):
    ipc, load = rng.uniform(0.5, 1.5, 400), np.arange(400) // 40
    watts = (20 + 20 * ipc) * np.where(load >= 8, 1.6, 1) + rng.normal(0, 0.4, 400)
    table = pl.DataFrame({"app": load, "ev_ipc": ipc, "watts": watts})
    for method, error in (("robust", 37), ("ols", 33)):
        found = document(fit(f"--method {method} --group app --format json", table))
        workloads = found["findings"]["workloads"]
        named = {each["group"]: each["error"] for each in workloads["discarded"]}
        named |= {each["group"]: each["error"] for each in workloads["far_off"]}
        assert named == pytest.approx({8: error, 9: error}, abs=2.5)
        assert f"8 (off by {named[8]:.1f}%)" in found["verdict"]


def test_the_verdict_says_why_there_is_no_spread_or_no_error(fit, table, monkeypatch):
    def verdict(flags, content=table):
        return document(fit(f"{flags} --format json", content))["verdict"]

    assert "so few workloads can be split in only one way" in verdict("--group app --folds 6")
    assert "over 3 splits" in verdict("--select 2")
    alone = verdict("--group app", table.with_columns(app=pl.lit("a")))
    assert alone.startswith("The model could not be tested on rows that it had not seen: cross")
    assert "Of the methods that could, the robust" in verdict("--method ols --folds 2", table[:7])
    monkeypatch.setattr(evaluate, "_LARGE_VALUES", 10)
    assert "a table this large is split only once" in verdict("")


def test_csv_has_the_terms(fit):
    _, output, notes = fit("--format csv --subsets 64 --method aodm")
    rows = list(csv.DictReader(output.splitlines()))
    assert [row["feature"] for row in rows] == ["(intercept)", "ev_cycles", "ev_loads", "ev_idle"]
    assert float(rows[1]["coef"]) == pytest.approx(0.002, rel=0.1)
    assert float(rows[3]["standard_error"]) > 0
    assert "held-out error of ols" in notes


def test_only_the_chosen_methods_failure_is_an_error(fit):
    code, output, _ = fit("--alpha 1e-7")
    assert code == 0
    assert "No held-out error for aodm and odm" in output
    assert "raise --alpha, or use --method robust" in output
    code, output, message = fit("--alpha 1e-7 --method odm")
    assert (code, output) == (2, "")
    assert "raise --alpha, or use --method robust" in message


def test_it_says_which_columns_it_skips(fit, table):
    rows = pl.int_range(120)
    table = table.with_columns(
        clock=1,
        amps=pl.col("watts"),
        rare=pl.when(rows < 9).then(rows),
        nearly=pl.when(rows != 7).then(rows),
        note=pl.lit("ok"),
    )
    outcome = fit("--exclude AMP? --group app --format json", table, "--feature *")
    assert features_of(outcome) == ["ev_cycles", "ev_loads", "ev_idle", "nearly"]
    assert document(outcome)["skipped"] == {
        "app": "the group",
        "watts": "the target",
        "amps": "excluded",
        "note": "not numbers",
        "clock": "constant",
        "rare": "too many gaps",
    }
    assert document(outcome)["omitted"] == [9]
    assert "skipped 1 column (too many gaps): rare" in outcome[2]
    assert "left out 1 row" in outcome[2]


def test_many_sparse_columns_do_not_cost_the_rows(fit, table):
    rows = pl.int_range(120)
    table = table.with_columns(
        **{f"ev_{at}": pl.when(rows < 30).then(rows**at) for at in range(1, 6)}
    )
    found = document(fit("--format json", table))
    assert (list(found["skipped"].values()), found["omitted"]) == (["too many gaps"] * 5, [])


def test_a_wide_table_gives_up_columns_and_not_rows(fit, rng):
    cells = rng.normal(size=(12, 30))
    cells[0, 5], cells[1, 1:] = np.nan, np.nan
    table = pl.DataFrame(cells, schema=["watts", *(f"ev_{at}" for at in range(1, 30))])
    found = document(fit("--format json", table))
    assert (found["skipped"], found["omitted"]) == ({"ev_5": "too many gaps"}, [3])


def test_a_name_with_brackets_is_no_glob(fit, table):
    table = table.rename({"ev_cycles": "ev[0]", "ev_loads": "ev0"})
    assert features_of(fit("--format json", table, "--feature ev[0]")) == ["ev[0]"]
    assert features_of(fit("--format json", table, "--feature ev[0-9]")) == ["ev0"]


def test_a_spreadsheets_export_gives_the_same_model(fit, table):
    text = table.write_csv(separator=";", decimal_comma=True).replace("ev_", "EV ")
    saved, clean = (
        document(fit("--format json", f"watts by app\n\n{text}")),
        document(fit("--format json")),
    )
    assert [each["coef"] for each in saved["features"]] == [
        each["coef"] for each in clean["features"]
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--feature evcycle", "Did you mean 'ev_cycles'"),
        ("--feature x*", "no column matching 'x*'"),
        ("--exclude amps", "no column 'amps'"),
        ("--feature app", "row 2, column 'app': 'a' is not a number"),
        ("--exclude ev*", "no feature is left"),
        ("--alpha 0", "--alpha must be"),
        ("--folds 1", "--folds must be"),
        ("--subsets most", "subsets must be"),
        ("-o {}/table.csv", "is the table itself"),
        ("-o {}/none/m.json", "there is no folder"),
        ("-o {}", "is a folder"),
    ],
)
def test_bad_flags(fit, tmp_path, flags, message):
    code, output, notes = fit(flags.format(tmp_path))
    assert (code, output) == (2, "")
    assert message in notes


@pytest.mark.parametrize(("cell", "fault"), [("inf", "is infinite"), ("1O", "is not a number")])
def test_a_bad_cell_is_named_by_row(fit, table, cell, fault):
    loads = table["ev_loads"].cast(pl.String).scatter(3, cell)
    code, _, message = fit("", table.with_columns(loads))
    assert code == 2
    assert f"row 5, column 'ev_loads': '{cell}' {fault}" in message


def test_names_stay_text(fit, table):
    table = table.rename({"ev_idle": "=ev_<b>\x1b[2J"}).with_columns(
        pl.format("*{}*", "app").alias("app")
    )
    outputs = {
        style: fit(f"--group app --format {style}", table, "--feature *ev_*")[1]
        for style in ("table", "csv", "markdown")
    }
    assert not any("\x1b" in output for output in outputs.values())
    assert "\n'=ev_<b>" in outputs["csv"]
    assert "&lt;b&gt;" in outputs["markdown"]
    assert "| *" not in outputs["markdown"]


def test_a_long_fit_shows_progress(fit, monkeypatch):
    assert "fitting" not in fit()[2]
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    assert "fitting: 100%" in fit()[2]


def test_predict_keeps_every_row(cli, fit, tmp_path):
    model, path = tmp_path / "m.json", tmp_path / "new.csv"
    fit(f"-o {model}")
    path.write_text("id,EV IDLE,ev_loads,ev_cycles\n007,1,200,300\n=1+1,1,n/a,3\nc,1,inf,3\n")
    expected = LinearModel.load(model).predict([[300, 200, 1]]).item()
    outcome = cli("predict", model, path, "--format json")
    found = [(row["id"], row["predicted watts"]) for row in document(outcome)]
    assert found == [("007", expected), ("=1+1", None), ("c", None)]
    assert "left 2 rows blank" in outcome[2]
    rows = list(csv.reader(cli("predict", model, path, "--format csv")[1].splitlines()))
    assert [(row[0], row[4]) for row in rows[1:]] == [
        ("007", repr(expected)),
        ("'=1+1", ""),
        ("c", ""),
    ]
    assert f"{expected:.6g}" in cli("predict", model, path)[1]


def test_predict_names_what_it_lacks(cli, fit, tmp_path):
    model, path = tmp_path / "m.json", tmp_path / "new.csv"
    fit(f"-o {model}")
    path.write_text("ev_loads,ev_cycles\n1,2\n")
    fidcore.fit_ols([1, 2, 4], [1, 2, 3]).save(tmp_path / "unnamed.json")
    for file, message in (
        (model, "no column 'ev_idle'"),
        (path, "no saved model"),
        (tmp_path / "gone.json", "No such file"),
        (tmp_path / "unnamed.json", "no feature names"),
    ):
        code, _, notes = cli("predict", file, path)
        assert code == 2
        assert message in notes


def test_a_thousand_statistics_of_a_simulator(cli, data):
    flags = "--target total_power --feature * --group config --folds 2 --format json"
    found = document(cli("fit", data / "archpower/wide.csv", flags))
    assert list(found["skipped"].values()).count("too many gaps") == 139
    assert found["omitted"] == []
    assert ["failure" in entry for entry in found["cross_validation"]] == [False, True, True, True]
