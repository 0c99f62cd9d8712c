"""`compare_table` knows all that `fidcore score` says: its notes, its gate and its page."""

import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import allow_undefined

from fidcore import compare_table

CACHES = Path(__file__).parents[2] / "examples/caches/caches.csv"


def test_the_command_prints_the_result(cli, tmp_path):
    names = {"actual": "cycles", "estimated": ["power_law", "area_kbit"], "by": "l2_kib"}
    result = compare_table(pl.read_csv(CACHES), **names, others="l1_ways", min_fidelity=0.5)
    flags = "--actual cycles --estimate power_law --estimate area_kbit --by l2_kib --other l1_ways"
    code, output, notes = cli("score", CACHES, flags, "--min-fidelity 0.5")
    assert (code, output) == (1, result.to_text() + "\n")
    assert len(notes.splitlines()) == len(result.notes) + len(result.failures)
    assert cli("score", CACHES, flags, "--format markdown")[1] == result.to_markdown() + "\n"


@allow_undefined
def test_notes_are_data():
    time = np.arange(1.0, 41.0)
    table = {"app": [*"ab"] * 20, "time": time, "area": -time, "rate": 1 / time}
    table |= {"flat": np.where(time % 2, 20, time), "gappy": np.where(time < 4, np.nan, time)}
    names = {"actual": "time", "estimated": ["rate", "flat", "gappy"], "others": "area"}
    result = compare_table(table, **names, by="app", nan_policy="omit")
    notes = {note.kind: note for note in result.notes}
    assert (notes["omitted_rows"].columns, notes["omitted_rows"].value) == (("gappy",), 3)
    assert (notes["reversed"].columns, notes["reversed"].groups) == (("rate",), (("a",), ("b",)))
    assert "pass reverse='rate'" in str(notes["reversed"])
    assert "rate" in notes["other_units"].columns
    (units,) = compare_table(table, actual="time", estimated="rate").notes[-1:]
    assert units.value == pytest.approx(np.median(time**-2))
    constant = notes["constant_estimate"]
    assert (constant.columns, constant.groups) == (("flat",), (("a",),))
    assert all(f"note: {note}" in repr(result) for note in result.notes)


@pytest.mark.parametrize(
    ("gate", "kinds"),
    [
        ({}, []),
        ({"min_fidelity": 0.5}, ["missing_estimates"]),
        ({"min_fidelity": 0.5, "max_omitted": 1}, []),
        ({"min_fidelity": 0.9, "max_omitted": 1}, ["low_fidelity"]),
    ],
)
def test_the_gate(gate, kinds):
    table = {"time": [1, 2, 3, 4, 5], "model": [1, 2, 4, 3, None]}
    options = {"metric": "fm_tau", "nan_policy": "omit"} | gate
    result = compare_table(table, actual="time", estimated="model", **options)
    assert ([each.kind for each in result.failures], result.passed) == (kinds, not kinds)


@pytest.mark.parametrize("gate", [{"max_omitted": 1}, {"min_fidelity": 2}, {"min_fidelity": "1"}])
def test_a_bad_gate_is_named(gate):
    with pytest.raises(ValueError, match="min_fidelity"):
        compare_table({"a": [1, 2]}, actual="a", estimated="a", **gate)


def test_the_page_survives_pickling_and_changes_to_the_input():
    table = {"time": np.arange(30.0), "rate": np.ma.masked_equal(-np.arange(30), -3)}
    options = {"reverse": "rate", "min_fidelity": 0.9, "nan_policy": "omit"}
    result = compare_table(table, actual="time", estimated="rate", **options)
    page = result.to_html()
    table["time"][:] = 0
    assert pickle.loads(pickle.dumps(result)).to_html() == page
    assert "<b>Failed:</b> rate is missing on 1 row" in page
    assert page.count("<img") == 7
