"""The API reference is built from the docstrings, so each is complete and its example runs."""

import doctest
import importlib
import inspect
import pickle
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest

import fidcore

MODULES = [
    "fidcore",
    *(
        f"fidcore.{name}"
        for name in ["boosting", "dask", "io", "plot", "sklearn", "testing", "testing.strategies"]
    ),
]
# These take no arguments and cannot fail, so a sentence says all that there is to say.
CONVERSIONS = {
    "to_dict",
    "to_dicts",
    "to_pandas",
    "to_polars",
    "to_text",
    "to_markdown",
    "to_latex",
}


def is_method(member):
    return inspect.isroutine(member) and not isinstance(member, cached_property)


def public_objects():
    """Each public function and class, and the public methods that fidcore gives those classes."""
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            if callable(found := getattr(module, name)):
                yield pytest.param(module, found, id=f"{module.__name__}.{name}")
            for key, method in inspect.getmembers(found, is_method) * inspect.isclass(found):
                if key[0] != "_" and (getattr(method, "__module__", None) or "")[:7] == "fidcore":
                    yield pytest.param(module, method, id=f"{module.__name__}.{name}.{key}")


each_public_object = pytest.mark.parametrize(("module", "public"), list(public_objects()))


@each_public_object
def test_the_docstring_is_complete(module, public):
    text = inspect.getdoc(public)
    assert text
    if inspect.isclass(public) or public.__name__ in CONVERSIONS:
        return
    signature = inspect.signature(public)
    parameters = [name for name in signature.parameters if name != "self"]
    assert [name for name in parameters if f"\n    {name}: " not in text] == []
    assert "\nExamples:" in text
    assert "\nReturns:" in text or signature.return_annotation is None
    assert "\nRaises:" in text or not parameters


@each_public_object
def test_the_example_runs(module, public, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(Path(__file__).parents[1] / "examples")
    monkeypatch.chdir(tmp_path)
    names = {name: getattr(module, name) for name in module.__all__}
    names |= {"np": np, "fidcore": fidcore}
    test = doctest.DocTestParser().get_doctest(public.__doc__ or "", names, repr(public), None, 0)
    assert doctest.DocTestRunner(verbose=False).run(test).failed == 0


@pytest.mark.parametrize("module", list(map(importlib.import_module, MODULES)), ids=MODULES)
def test_classes_pickle_under_their_public_names(module):
    classes = [each for name in module.__all__ if inspect.isclass(each := getattr(module, name))]
    assert [each for each in classes if b"._" in pickle.dumps(each)] == []
