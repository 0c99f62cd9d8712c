"""`evaluate_fit` gives in Python what `fidcore fit` gives on a file."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import python

import fidcore
from fidcore import evaluate_fit


@pytest.fixture(scope="module")
def columns():
    """Two real counters and one spike, beside each kind of column that must be skipped."""
    rng = np.random.default_rng(3)
    ops, misses = rng.random((2, 60)).round(6)
    watts = (1 + 2 * ops + 3 * misses + rng.normal(0, 0.05, 60)).round(6).tolist()
    watts[7], watts[11] = 90.0, None
    return {
        "App": [f"app {row % 6}" for row in range(60)],
        "ev_ops": ops.tolist(),
        "ev_misses": misses.tolist(),
        "ev_idle": [0] * 60,
        "ev_state": ["on", "off"] * 30,
        "ev_rare": [1, 2, *[None] * 58],
        "Watts": watts,
    }


ASKED = {"target": "watts", "features": "ev_*", "group": "app", "resamples": 20}
SKIPPED = {"ev_state": "not numbers", "ev_idle": "constant", "ev_rare": "too many gaps"}


@pytest.fixture(scope="module")
def result(columns):
    return evaluate_fit(columns, **ASKED)


def test_it_screens_columns_and_says_so_as_data(result):
    assert result.model.feature_names == ("ev_ops", "ev_misses")
    assert result.model.target_name == "Watts"
    assert result.model.coef == pytest.approx([2, 3], abs=0.1)
    assert result.skipped == SKIPPED
    assert (result.set_aside.tolist(), result.omitted.tolist()) == ([7], [11])
    assert [(note.kind, note.columns, note.value) for note in result.notes] == [
        *(("skipped_columns", (name,), None) for name in SKIPPED),
        ("omitted_rows", (), 1),
    ]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_every_kind_of_table_gives_the_same(make, columns, result):
    assert evaluate_fit(make(columns), **ASKED) == result


def test_the_command_gives_the_same(columns, result, cli, tmp_path):
    pl.DataFrame(columns).write_csv(path := tmp_path / "runs.csv")
    flags = "--target watts --feature ev_* --group app --resamples 20 --format json"
    code, output, notes = cli("fit", path, flags)
    # A file's rows count from its header, which is row 1.
    expected = result.to_dict() | {"set_aside": [9], "omitted": [13]}
    assert code == 0
    assert json.loads(output) == json.loads(json.dumps(expected).replace("NaN", "null"))
    assert notes.splitlines() == [f"note: {note}" for note in result.notes]


def test_skipping_the_comparison_changes_nothing_else(columns, result, cli, tmp_path):
    alone = evaluate_fit(columns, **ASKED, compare_methods=False)
    assert list(result.cross_validations) == ["robust", "aodm", "odm", "ols"]
    assert alone.cross_validations == {"robust": result.cross_validations["robust"]}
    assert (alone.model, alone.intervals) == (result.model, result.intervals)
    assert alone.to_dict()["findings"]["best_method"] is None
    pl.DataFrame(columns).write_csv(path := tmp_path / "runs.csv")
    output = cli("fit", path, "--target watts --feature ev_* --skip-comparison --format json")[1]
    assert [each["method"] for each in json.loads(output)["cross_validation"]] == ["robust"]


def test_advice_is_spelt_as_its_reader_would_type_it(columns, cli, tmp_path):
    (*_, note) = evaluate_fit(columns, target="watts", features="ev_ops").notes
    assert (note.kind, note.text[-12:]) == ("random_folds", "; pass group")
    with pytest.raises(ValueError, match="raise alpha, or use fit_robust"):
        evaluate_fit(columns, target="watts", features="ev_ops", method="odm", alpha=1e-9)
    pl.DataFrame(columns).write_csv(path := tmp_path / "runs.csv")
    assert "; pass --group" in cli("fit", path, "--target watts --feature ev_ops")[2]
    message = cli("fit", path, "--target watts --feature ev_ops --method odm --alpha 1e-9")[2]
    assert "raise --alpha, or use --method robust" in message


def test_the_result_is_frozen_and_stands_alone(columns, tmp_path):
    table = {name: np.array(columns[name], float) for name in ("ev_ops", "Watts")}
    shares = []
    result = evaluate_fit(table, target="watts", features="ev_ops", progress=shares.append)
    assert (shares, shares[-1]) == (sorted(shares), 1)
    page = result.to_html(source="<runs>")
    table["ev_ops"][:] = 0
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result
    assert copy.to_html(tmp_path / "page.html", source="<runs>") is None
    assert (tmp_path / "page.html").read_text("utf-8") == page
    assert "&lt;runs&gt;, 60 rows" in page
    assert "by position in the table: 7." in result.to_text()
    with pytest.raises(AttributeError):
        result.model = None


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"features": ()}, "name the columns to predict from, with features or terms"),
        ({}, {"features": "cycles"}, "there is no column 'cycles'"),
        ({}, {"features": "ev_state"}, "column 'ev_state' must hold real numbers"),
        ({}, {"target": 3}, "target must name columns with text, not 3"),
        ({}, {"keep": "ev_ops"}, "keep needs select"),
        ({}, {"terms": "watts^2"}, "holds the target"),
        ({"ev_ops": [*range(59), "oops"]}, {}, r"column 'ev_ops' .*'oops' \(row 59\)"),
        ({"ev_ops": [*range(59), np.inf]}, {}, "column 'ev_ops' is infinite at row 59"),
        ({"Watts": [1, 2]}, {}, "2 rows"),
        ({"App": ["a", "b"]}, {}, "column 'App' has 2 rows"),
    ],
)
def test_bad_input_is_named(columns, change, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate_fit(columns | change, **ASKED | options)


def test_it_needs_nothing_but_numpy():
    program = """
import sys, fidcore
table = {"x": list(range(9)), "y": [1, 3, 5, 7, 9, 11, 13, 15, 18]}
fidcore.evaluate_fit(table, target="y", features="x").to_text()
fidcore.compare_table(table, actual="y", estimated="x").to_markdown()
print(*{"polars", "pandas", "matplotlib", "jinja2"} & set(sys.modules))
"""
    assert python(program) == []


def test_terms_and_selection_match_their_own_functions():
    table = pl.read_csv(Path(__file__).parents[2] / "examples/power/counters.csv")
    options = {"terms": "ev_*^0.5", "compare_methods": False, "resamples": 0}
    result = evaluate_fit(table, target="watts", group="workload", select=2, **options)
    chosen = fidcore.select_features(
        table, table["watts"], 2, terms="ev_*^0.5", groups=table["workload"]
    )
    assert result.model == chosen.model
    assert result.curve.counts.tolist() == [1, 2, 3, 5]
