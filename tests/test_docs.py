"""The examples in the README and the docs run, and show what they say."""

import json
import os
import re
import runpy
import shlex
import subprocess
from pathlib import Path
from unittest import mock

import pytest
from support import python

from fidcore.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md")]
REAL_CHIPS = "## On real chips"


def blocks_in(text):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text.replace("\\\n", ""))


def output_of(command, capsys):
    match shlex.split(command, comments=True):
        case ["fidcore", *arguments] if "--scheduler" in arguments:
            # A cluster would leave its settings in this process.
            return "\n".join(python(f"from fidcore.cli import main; assert not main({arguments})"))
        case ["fidcore", *arguments]:
            assert main(arguments) == 0
        case ["python", script, *arguments]:
            with mock.patch("sys.argv", [script, *arguments]):
                runpy.run_path(os.path.realpath(script), run_name="__main__")
        case ["make", *arguments]:
            # The tests themselves run under make, so it only shows what it would do.
            subprocess.run(
                ["make", "--dry-run", *arguments], cwd=ROOT, check=True, capture_output=True
            )
        case _:
            pytest.fail(f"no test runs {command!r}")
    return capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_block_runs(page, monkeypatch, tmp_path, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {}
    for language, code in blocks_in(text.split(REAL_CHIPS)[0]):
        if language == "python":
            exec(code, names)
        elif language == "console":
            command, shown = code.removeprefix("$ ").split("\n", 1)
            output = output_of(command, capsys)
            assert all(part in output for part in shown.split("...\n")), output
        else:
            for command in code.splitlines():
                output_of(command, capsys)
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_six_counters_of_real_chips(monkeypatch, data, capsys):
    text = (ROOT / "docs/power-models.md").read_text("utf-8").split(REAL_CHIPS)[1]
    monkeypatch.chdir(data)
    for _, command in blocks_in(text):
        found = json.loads(output_of(f"{command} --format json", capsys))
        assert (len(found["selection"]["counters"]), len(found["features"])) == (6, 8)
        assert f"| {found['cross_validation'][0]['normalized_error']:.1f} |" in text


def test_the_readmes_picture_can_be_drawn(monkeypatch, tmp_path):
    monkeypatch.setattr("sys.argv", ["picture.py", str(tmp_path / "caches.png")])
    runpy.run_path(ROOT / "examples/caches/picture.py")
    assert (tmp_path / "caches.png").read_bytes().startswith(b"\x89PNG")


def test_the_papers_experiments(capsys):
    runpy.run_path(ROOT / "examples/power/paper.py")
    line, plane, _, _, _, *sweep = capsys.readouterr().out.splitlines()
    for errors in (line, plane):
        ols, odm, aodm, robust = map(float, re.findall(r"[\d.]+", errors))
        assert robust < odm <= aodm < ols / 2
    gains = [float(row.split()[2]) / float(row.split()[3]) for row in sweep]
    assert gains[0] > 2
    assert gains[-1] == 1
