"""The examples in the README and the docs run, and show what they say."""

import doctest
import json
import os
import re
import runpy
import shlex
import subprocess
import tomllib
from pathlib import Path
from unittest import mock

import pytest
from support import python

import fidcore
from fidcore.cli import main

ROOT = Path(__file__).parents[1]
DOCS = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", *DOCS, *sorted(ROOT.glob("examples/**/README.md"))]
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
        case ["cc" | "./monitor", *_] as words:
            return subprocess.check_output(words, text=True, timeout=60)
        case _:
            pytest.fail(f"no test runs {command!r}")
    return capsys.readouterr().out


def run_session(code, names):
    """Checks the output of an interactive session, and returns the names that it leaves."""
    session = doctest.DocTestParser().get_doctest(code.replace("\n\n", "\n"), names, "", None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    assert not runner.run(session, out=report.append, clear_globs=False).failed, "".join(report)
    return session.globs


def links_in(page):
    """Returns the path and the anchor of each relative link."""
    return re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8"))


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_block_runs(page, monkeypatch, tmp_path, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {}
    for language, code in blocks_in(text.split(REAL_CHIPS)[0]):
        if language == "python":
            exec(code, names)
        elif language == "pycon":
            names = run_session(code, names)
        elif language == "console":
            command, shown = code.removeprefix("$ ").split("\n", 1)
            output = output_of(command, capsys)
            assert all(part in output for part in shown.split("...\n")), output
        else:
            for command in code.splitlines():
                output_of(command, capsys)


def test_links_from_outside_the_site():
    """`make docs` checks the links of the other pages."""
    for page in set(PAGES) - set(DOCS):
        for path, anchor in links_in(page):
            target = page.parent / (path or page.name)
            assert target.exists(), (page, path)
            assert not anchor or anchor in anchors_in(target), (page, anchor)


def test_no_link_leaves_the_site():
    """Such a link would be broken in the site, but its build lets it pass."""
    for page in DOCS:
        for path, _ in links_in(page):
            assert (page.parent / path).resolve().is_relative_to(ROOT.resolve() / "docs"), page


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"::: fidcore\.(\w+)", (ROOT / "docs/api/fidcore.md").read_text("utf-8"))
    assert sorted([*listed, "__version__"]) == sorted(fidcore.__all__)


def test_the_navigation_lists_every_page():
    """The site's build does not check this."""
    navigation = tomllib.loads((ROOT / "zensical.toml").read_text("utf-8"))["project"]["nav"]
    listed = re.findall(r"[\w/-]+\.md", str(navigation))
    assert sorted(ROOT / "docs" / name for name in listed) == DOCS


def test_six_counters_of_real_chips(monkeypatch, data, capsys):
    text = (ROOT / "docs/counters.md").read_text("utf-8").split(REAL_CHIPS)[1]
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
