"""What fidcore says about missing and broken extras, and about its own version."""

import importlib
import io
import sys
from pathlib import Path

import pytest

import fidcore

ROOT = Path(__file__).parents[1]
SCORE = ("score", ROOT / "examples/caches/caches.csv", "--actual cycles --estimate short_run")
NO_LIBRARY = "libz.so.1: cannot open shared object file"
# Each is the source of a broken library, and the cause that the user must see.
FAULTS = {
    "shared library": (f"raise ImportError({NO_LIBRARY!r})", f"ImportError: {NO_LIBRARY}"),
    "ctypes": (f"raise OSError({NO_LIBRARY!r})", f"OSError: {NO_LIBRARY}"),
    "dependency": ("import its_own", "ModuleNotFoundError: No module named 'its_own'"),
    "wrapped": (
        "raise RuntimeError('reinstall it') from ValueError('two\\nlines')",
        "ValueError: two lines",
    ),
}


@pytest.fixture
def replace(monkeypatch, tmp_path):
    """Gives a library new source, or removes it, and unloads the parts of fidcore that use it."""
    monkeypatch.syspath_prepend(tmp_path)
    prefixes, originals = [], {}

    def unload():
        names = [name for name in sys.modules if f"{name}.".startswith(tuple(prefixes))]
        return {name: sys.modules.pop(name) for name in names}

    def run(library, source, *parts):
        prefixes.extend(f"{name}." for name in (library, *parts))
        originals.update(unload())
        if source is None:
            sys.modules[library] = None
        else:
            (tmp_path / f"{library}.py").write_text(source)
            importlib.invalidate_caches()

    yield run
    unload()
    sys.modules.update(originals)


@pytest.mark.parametrize(("source", "cause"), FAULTS.values(), ids=FAULTS)
@pytest.mark.parametrize(
    ("module", "library"),
    [
        ("dask", "dask"),
        ("io", "polars"),
        ("plot", "matplotlib"),
        ("sklearn", "sklearn"),
        ("testing.strategies", "hypothesis"),
    ],
)
def test_a_broken_library_shows_its_own_error(replace, module, library, source, cause):
    replace(library, source, f"fidcore.{module}")
    with pytest.raises(ImportError) as caught:
        importlib.import_module(f"fidcore.{module}")
    assert str(caught.value).endswith(f"{library}, which is installed but fails to import: {cause}")
    assert caught.type is ImportError
    assert caught.value.__cause__


def test_the_error_that_polars_discards_is_shown(replace):
    replace("_polars_runtime_32", FAULTS["shared library"][0])
    # Without its compiled part, polars imports, and fails at its first use.
    replace("polars", "def __getattr__(name): return plr", "fidcore.io")
    with pytest.raises(ImportError, match=f"needs polars, .* {NO_LIBRARY}"):
        importlib.import_module("fidcore.io")


def test_a_library_that_lacks_a_part_is_not_called_missing(replace):
    replace("sklearn", "", "fidcore.sklearn", "fidcore._fidelity.scorer")
    with pytest.raises(ImportError, match="needs sklearn, which is installed but fails"):
        importlib.import_module("fidcore.sklearn")


@pytest.mark.parametrize(("source", "cause"), FAULTS.values(), ids=FAULTS)
def test_the_command_shows_a_broken_library_in_one_line(replace, cli, source, cause):
    replace("tqdm", source)
    said = f"fidcore: the command line needs tqdm, which is installed but fails to import: {cause}"
    assert cli("fit", SCORE[1], "--target cycles --feature area_kbit") == (2, "", said + "\n")


@pytest.mark.parametrize(
    ("source", "ending"),
    [(None, "; install fidcore with its [dask] extra"), FAULTS["ctypes"]],
    ids=["missing", "broken"],
)
def test_the_scheduler_flag_needs_dask(replace, cli, source, ending):
    replace("dask", source, "fidcore.dask")
    code, _, said = cli(*SCORE, "--scheduler local")
    assert code == 2
    assert said.endswith(ending + "\n")


def test_a_broken_workbook_reader_is_not_blamed_on_the_file(replace):
    replace("python_calamine", FAULTS["ctypes"][0], "fidcore.io._workbook")
    with pytest.raises(ImportError, match=f"needs python_calamine, .* {NO_LIBRARY}"):
        importlib.import_module("fidcore.io").read_table(io.BytesIO(b"\xd0\xcf\x11\xe0...."))


def test_a_broken_decoder_is_not_blamed_on_the_file(replace):
    replace("chardet", FAULTS["ctypes"][0])
    with pytest.raises(ImportError, match=f"needs chardet, .* {NO_LIBRARY}"):
        importlib.import_module("fidcore.io").read_table(io.BytesIO("µ,b\n1,2\n".encode("cp1252")))


def test_the_citation_has_the_version():
    assert f"\nversion: {fidcore.__version__}\n" in (ROOT / "CITATION.cff").read_text()
