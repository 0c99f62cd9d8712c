"""Products and powers of columns as features."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import power
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fidcore
from fidcore import LinearModel, Term

NAMES = [
    "ev_1",
    "ev_2",
    "V",
    "Vref",
    "f",
    "Avg A15 x",
    "Avg A15 y",
    "cpu/event=0x3c/",
    "U (V)",
    "t",
]


@pytest.fixture
def table(rng):
    return {name: rng.random(60) + 0.5 for name in NAMES}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        *(
            (each, ["ev_1 * V^2", "ev_2 * V^2"])
            for each in ("ev_* * V^2", "EV_**v**2", "V² × ev_?")
        ),
        ("V*f", ["V * f"]),
        ("V*", ["V", "Vref"]),
        ("Avg A15 * * U (V)^2", ["Avg A15 x * U (V)^2", "Avg A15 y * U (V)^2"]),
        ("`Avg A15 *`/t", ["Avg A15 x / t", "Avg A15 y / t"]),
        ("cpu/event=0x3c/ / t", ["cpu/event=0x3c/ / t"]),
        ("cpu/*/*V^-0.5", ["cpu/event=0x3c/ / V^0.5"]),
        ("1/f", ["1 / f"]),
        ("V * V * f", ["V^2 * f"]),
        ("ev_* * ev_*", ["ev_1^2", "ev_1 * ev_2", "ev_2^2"]),
        ("ev_* / ev_1", ["ev_2 / ev_1"]),
    ],
)
def test_spellings(table, text, names):
    assert fidcore.fit_ols(table, np.arange(60), terms=text).feature_names == tuple(names)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("ev_* * Volts^2", "no column 'Volts'"),
        ("V*freq", "no column 'freq'"),
        ("zz* * V", r"no column matching 'zz\*'"),
        ("V / V", "constant"),
        ("V^0", "constant"),
        ("", "missing"),
        ("V /", "missing"),
        ("V + f", "no column"),
        ("__import__('os')", "no column"),
        ("* × * × * × *", "limit of 5,000"),
        ("*" * 99, "more than 32"),
        ("V^" + "9" * 400, "finite power"),
        ([], "must be text"),
        ([3], "must be text"),
    ],
)
def test_bad_terms(table, terms, message):
    with pytest.raises(ValueError, match=message):
        fidcore.fit_ols(table, np.arange(60), terms=terms)


def test_an_ambiguous_term_asks_for_backticks(rng):
    table = {name: rng.random(9) for name in ("a", "a/b", "b/c", "c")}
    with pytest.raises(ValueError, match=r"two ways.*backticks"):
        fidcore.fit_ols(table, range(9), terms="a/b/c")
    assert fidcore.fit_ols(table, range(9), terms="`a/b`/c").columns == ("a/b", "c")


@given(st.text("*/^2-.` Vf_ev1[]?²×()", max_size=14))
def test_any_text_gives_terms_or_a_message(text):
    table = dict(zip(NAMES, np.random.default_rng(0).random((10, 300)) + 0.5, strict=True))
    try:
        outcome = fidcore.fit_ols(table, np.arange(300), terms=text)
    except ValueError as error:
        outcome = str(error)
    assert isinstance(outcome, LinearModel) or "term" in outcome or "too few rows" in outcome


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("fit", [fidcore.fit_robust, fidcore.fit_aodm, fidcore.fit_odm])
def test_a_model_with_terms_predicts_from_the_raw_table(table, rng, tmp_path, kind, fit):
    table |= {"ev_1": rng.integers(10**9, 10**18, 60), "workload": ["a"] * 60}
    X = np.column_stack([table[name] * table["V"] ** 2 / table["t"] for name in ("ev_1", "ev_2")])
    y = X @ [1e-18, 2] + rng.normal(0, 0.01, 60)
    model, by_hand = fit(kind(table), y, terms=["ev_* * V^2 / t"]), fit(X, y)
    np.testing.assert_allclose(model.predict(kind(table)), by_hand.predict(X), rtol=1e-9)
    assert model.columns == ("ev_1", "V", "t", "ev_2")
    model.save(tmp_path / "model.json")
    assert LinearModel.load(tmp_path / "model.json") == pickle.loads(pickle.dumps(model)) == model
    assert fit(kind(table), y, terms=model.terms) == model
    with pytest.raises(ValueError, match="must be a data frame"):
        model.predict(X)
    with pytest.raises(ValueError, match="no column 'V'"):
        model.predict({"ev_1": [1]})


def test_globs_pass_over_the_target_and_the_groups(table):
    frame = pd.DataFrame(table).assign(workload=list("abc") * 20)
    model = fidcore.fit_ols(frame, frame["Vref"], terms="V*")
    assert (model.feature_names, model.terms) == (("V",), None)
    assert (
        fidcore.cross_validate(frame, frame["t"], terms="*", groups=frame["workload"]).fm_tau < 0.9
    )


def test_an_undefined_term_is_missing(table):
    table["t"][3], table["V"][5] = 0, np.nan
    with pytest.raises(ValueError, match=r"term 'V / t' has 2 missing.*row 3"):
        fidcore.fit_ols(table, range(60), terms="V / t")
    assert fidcore.fit_ols(table, range(60), terms="V / t", nan_policy="omit").omitted == 2
    with pytest.raises(ValueError, match="column 't' has 1 rows"):
        fidcore.fit_ols(table | {"t": [1.0]}, range(60), terms="V / t")


@pytest.mark.parametrize("factors", [(), "V", [("V", 0)], [("V", np.nan)], [(1, 1)], [("V",)], 5])
def test_a_term_checks_its_factors(factors):
    with pytest.raises(ValueError, match="pairs of a column's name and a finite power"):
        Term(factors)


def test_voltage_terms_on_powmon(data):
    table = pd.read_csv(data / "powmon-a15/data.csv")
    counters, volts = "Average A15 *", "Voltage A15"

    def error(*terms):
        options = {"groups": table["Workload Name"], "terms": terms}
        return fidcore.cross_validate(table, table["Power A15"], **options).normalized_error

    terms = f"{counters} * {volts}^2", volts, f"{volts}^2 * Frequency A15"
    assert error(*terms) < 4 < 20 < error(counters)
    model = fidcore.fit_robust(table, table["Power A15"], terms=terms)
    np.testing.assert_allclose(model.coef, fidcore.fit_robust(*power.powmon(data)[:2]).coef)
