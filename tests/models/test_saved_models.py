"""Saved models, in every format version."""

import dataclasses
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fidcore
from fidcore import LinearModel

MODELS = Path(__file__).parent / "files"
ROW = {"cycles": [1000], "V": [2], "seconds": [4], "misses": [3], "core": ["big"]}
# The prediction for that row, and the ends of its interval.
EXPECTED = {
    "version-3.json": [7.973774864381975, 2.6736639386605257, 13.273885790103424],
    "version-3-set.json": [11.299116918282204, 11.165408640607446, 11.432825195956962],
}


def test_a_saved_model_loads_whole(model, problem, tmp_path):
    for original in (
        model,
        fidcore.fit_aodm(*problem, subsets=100),
        fidcore.fit_ols(pd.DataFrame(problem[0]), problem[1]),
    ):
        original.save(tmp_path / "model.json")
        loaded = LinearModel.load(str(tmp_path / "model.json"))
        assert loaded.to_dict() == original.to_dict()
        assert loaded == original
        assert loaded.predict(problem[0]).tobytes() == original.predict(problem[0]).tobytes()
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


def test_a_model_of_format_version_2_still_loads():
    model = LinearModel.load(MODELS / "version-2.json")
    assert list(map(str, model.terms)) == ["cycles * V^2 / seconds", "misses"]
    assert model.coef.tolist() == [0.010003038623054726, 0.10391621169270544]
    assert model.predict(ROW).tolist() == [10.289517973869982]


def test_a_model_of_version_2_says_what_it_lacks(tmp_path):
    model = fidcore.load_model(MODELS / "version-2.json")
    model.save(tmp_path / "again.json")
    for each in (model, LinearModel.load(tmp_path / "again.json")):
        assert each.to_dict() == model.to_dict()
        with pytest.raises(ValueError, match=r"has no ranges.*version 2"):
            each.in_range(ROW)
        with pytest.raises(ValueError, match=r"has no intervals.*version 2"):
            each.predict_interval(ROW)
        assert list(each.predict_table(ROW).to_dicts()[0]) == ["predicted watts"]
        assert "in_range" not in each.to_c() + each.to_python()


@pytest.mark.parametrize("name", ["version-3.json", "version-3-set.json"])
def test_a_model_of_format_version_3_still_loads(name, tmp_path):
    model = fidcore.load_model(MODELS / name)
    found = [*model.predict(ROW), *np.ravel(model.predict_interval(ROW))]
    assert found[0] == EXPECTED[name][0]
    assert found == pytest.approx(EXPECTED[name], rel=1e-9)
    assert model.in_range(ROW).all()
    model.save(tmp_path / name)
    assert json.loads((tmp_path / name).read_text()) == json.loads((MODELS / name).read_text())


def test_provenance(problem, tmp_path, rng):
    X, y = problem
    table = pd.DataFrame(X, columns=[*"abc"]).assign(y=y, app=np.arange(300) % 6)
    options = {"features": "[abc]", "group": "app", "nonnegative": "a", "seed": np.int64(3)}
    result = fidcore.evaluate_fit(table, target="y", resamples=0, compare_methods=False, **options)
    result.model.save(tmp_path / "model.json")
    source = LinearModel.load(tmp_path / "model.json").provenance
    assert (source.version, source.rows, source.held_out) == (fidcore.__version__, 300, "workloads")
    assert source.held_out_error == result.to_dict()["findings"]["errors"]["all_rows"]["error"]
    assert source.options.items() >= {"seed": 3, "group": "app", "folds": 5}.items()
    assert source.options["nonnegative"] == ["a"]
    assert fidcore.fit_robust(X, y).provenance.held_out == "pseudo-workloads"

    def hash_of(X, y, **options):
        return fidcore.fit_ols(X, y, **options).provenance.data_hash

    order, nudged = rng.permutation(300), np.nextafter(y, y + (np.arange(300) == 299))
    assert hash_of(X[order], y[order]) == hash_of(X, y) == hash_of(X.astype(int), y)
    others = hash_of(X, nudged), hash_of(2 * X, y), hash_of(X, y[order]), hash_of(X[:, ::-1], y)
    assert len({hash_of(X, y), hash_of(X, y, sample_weight=X[:, 0] + 1), *others}) == 6


def test_a_failed_save_leaves_the_old_file(model, tmp_path, monkeypatch):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(ValueError, match="must be text or a whole number"):
        dataclasses.replace(model, feature_names=("a", "b", ("c", 1))).save(path)

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space left.*model\.json"):
        model.save(path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("model.json", "old")]


def test_a_damaged_or_newer_file_is_refused(tmp_path):
    text, path = (MODELS / "version-2.json").read_text(), tmp_path / "model.json"
    document = json.loads(text)
    cases = [
        (text[:-20], "not JSON"),
        ("", "not JSON"),
        ("[" * 10**5, "not JSON"),
        ("[1]", "not a saved"),
    ]
    cases.append((json.dumps(document | {"format_version": 4}), "version 4.*upgrade"))
    for name in document.keys() - {"format"}:
        without = {key: value for key, value in document.items() if key != name}
        changed = [document | {name: value} for value in ({"a": 1}, [True], float("nan"), [])]
        cases += [(json.dumps(each), "is damaged") for each in (without, *changed)]
    for change in (
        {"coef": [1, 1e999]},
        {"format_version": 1},
        {"rows": 99},
        {"feature_names": ["a", "a"]},
        {"coef": [1]},
        {"terms": [[["a", 1]], "__import__('os')"]},
        {"terms": [[["a", 1]], [["b", "2"]]]},
        {"terms": [[["a", 1]], []]},
    ):
        cases.append((json.dumps(document | change), "is damaged"))
    for content, message in cases:
        path.write_text(content)
        with pytest.raises(ValueError, match=rf"model\.json.*{message}"):
            LinearModel.load(path)


@pytest.mark.parametrize("name", ["version-3.json", "version-3-set.json"])
def test_every_damaged_field_of_version_3_is_named(name, tmp_path):
    document, path = json.loads((MODELS / name).read_text()), tmp_path / "model.json"
    model = document.get("models", [document])[-1]
    parts = [
        (model, None),
        (model["calibration"], "calibration"),
        (model["provenance"], "provenance"),
    ]
    cases = [
        (part, key, value, owner or key)
        for part, owner in parts
        for key in part.keys() - {"format"}
        for value in ([[]], float("nan"))
    ]
    cases += [
        (model, "ranges", [[2, 1], [0, 1]], "ranges"),
        (model, "target_range", None, "target_range"),
        (model["calibration"], "quantiles", model["calibration"]["quantiles"][::-1], "calibration"),
        (model["calibration"], "workloads", 1, "calibration"),
    ]
    if "by" in document:
        cases += [(model, "group", ["big"], "group"), (document, "by", "core", "by")]
        cases += [(document, "models", [], "models"), (document, "models", [1], "group")]
    for part, key, value, named in cases:
        sound, part[key] = part[key], value
        path.write_text(json.dumps(document))
        part[key] = sound
        with pytest.raises(ValueError, match=f"model.json is damaged: '{named}'"):
            fidcore.load_model(path)
