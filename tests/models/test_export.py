"""Exported models compile, run and agree with `predict`."""

import ctypes
import dataclasses
import subprocess

import numpy as np
import pytest

import fidcore

HOSTILE = [
    "*/ int broken = ; /*",
    'a"); abort(); ("\\',
    "line\n#error\r\n__import__('os').abort()",
    "??/",
    "µ\x00\x1b\u202e%s'''\ud800",
    "x",
]


def compiled(source, folder):
    (folder / "model.c").write_bytes(source.encode("ascii"))
    flags = "-std=c99 -pedantic -Wall -Wextra -Werror -O2 -ffp-contract=off -shared -fPIC"
    command = ["cc", *flags.split(), "model.c", "-o", "model.so", "-lm"]
    subprocess.run(command, cwd=folder, check=True, timeout=60)
    library = ctypes.CDLL(str(folder / "model.so"))
    library.power.restype = ctypes.c_double
    return library


def check(model, table, folder, numbers=None):
    library, names = compiled(model.to_c("power"), folder), {}
    exec(model.to_python("power").encode("ascii"), names)
    rows = [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]
    calls = []
    for at, row in enumerate(rows):
        x = (ctypes.c_double * len(model.columns))(*map(row.get, model.columns))
        calls.append((x,) if numbers is None else (numbers[at], x))
    predicted, in_range = model.predict(table), model.in_range(table).tolist()
    assert 0 < sum(in_range) < len(rows)
    np.testing.assert_allclose([library.power(*each) for each in calls], predicted, rtol=1e-12)
    np.testing.assert_allclose(list(map(names["power"], rows)), predicted, rtol=1e-12)
    assert [library.power_in_range(*each) for each in calls] == in_range
    assert list(map(names["power_in_range"], rows)) == in_range
    return library


def test_terms_of_every_kind(rng, tmp_path):
    table = {
        "n": rng.integers(10**9, 10**10, 200),
        "V": rng.random(200) + 1,
        "t": rng.random(200) + 1,
    }
    terms = ["n * V^2 / t", "n^2", "V^0.5", "V^3 * t^-2", "1 / t", "t"]
    model = fidcore.fit_ols(table, 5 + rng.random(200), terms=terms)
    check(model, table | {"V": table["V"] * 1.3}, tmp_path)
    exec(model.to_python(), names := {})
    for undefined in ({"V": -1, "t": 1}, {"V": 1, "t": 0}):
        assert not names["predict_in_range"]({"n": 5e9, **undefined})


def test_names_stay_text(rng, tmp_path):
    table = dict(zip(HOSTILE, rng.random((len(HOSTILE), 100)), strict=True))
    model = fidcore.fit_robust(table, 1 + sum(table.values()) + rng.random(100) / 9)
    provenance = dataclasses.replace(model.provenance, version=HOSTILE[2], data_hash=HOSTILE[0])
    model = dataclasses.replace(model, target_name="".join(HOSTILE), provenance=provenance)
    library = check(model, table | {"x": table["x"] * 2}, tmp_path)
    listed = (ctypes.c_char_p * len(HOSTILE)).in_dll(library, "power_columns")
    assert [each.decode() for each in listed] == [name.split("\0")[0] for name in HOSTILE]
    assert model.to_formula().isprintable()


def test_a_set_of_models(rng, tmp_path):
    a, b, numbers = rng.random(100), rng.random(100), np.arange(100) % 2
    cores = [HOSTILE[at] for at in numbers]
    table = {"a": a, "b": b * numbers, HOSTILE[2]: cores, "y": 1 + a + (a + b) * numbers}
    model = fidcore.evaluate_fit(table, target="y", features=["b", "a"], by=HOSTILE[2]).model
    library = check(model, table | {"a": 2 * a}, tmp_path, numbers.tolist())
    assert np.isnan(library.power(2, (ctypes.c_double * 2)()))
    exec(model.to_python(), names := {})
    assert names["predict"]({"a": "1", HOSTILE[2]: HOSTILE[0].upper()}) == pytest.approx(2)
    assert not names["predict_in_range"]({"a": 1, HOSTILE[2]: "other"})
    assert len(model.to_formula().splitlines()) == 2


def test_features_without_names_or_without_effect(tmp_path):
    model, names = fidcore.fit_ols([[1, 2], [2, 1], [3, 5], [4, 4]], [3] * 4), {}
    exec(model.to_python(), names)
    assert names["predict"]([7, 8]) == 3
    assert compiled(model.to_c("power"), tmp_path).power((ctypes.c_double * 2)()) == 3


def test_the_formula_is_the_model(rng):
    table = {"n": rng.random(30), "V": rng.random(30) + 1}
    model = fidcore.fit_ols(table, 3 - table["n"] + rng.random(30), terms=["n * V^2", "n / V^0.5"])
    name, expression = model.to_formula().replace("^", "**").split(" = ")
    assert name == "y"
    np.testing.assert_allclose(eval(expression, dict(table)), model.predict(table), rtol=1e-12)


@pytest.mark.parametrize("name", ["", "f(){}", "2x", "double", "lambda", "exp", "é", "a\n", None])
def test_a_bad_function_name_is_refused(name):
    model = fidcore.fit_ols([1, 2, 3], [2, 4, 7])
    for export in (model.to_c, model.to_python):
        with pytest.raises(ValueError, match="the function cannot be named"):
            export(name)
