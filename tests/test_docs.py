"""The examples in the README and the docs run, and show what they say."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/deciding.md", "docs/files.md"]
)
def test_python_examples(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", Path(page).read_text("utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_commands(page, monkeypatch, cli):
    monkeypatch.chdir(ROOT)
    text = Path(page).read_text("utf-8").replace("\\\n", "")
    examples = re.findall(r"^(\$ )?fidcore (.*?)\n(.*?)```", text, re.DOTALL | re.MULTILINE)
    examples = [(command, shown) for _, command, shown in examples if "examples/" in command]
    assert examples
    for command, shown in examples:
        code, output, _ = cli(command.replace("'", ""))
        assert code == 0
        assert all(part in output for part in shown.split("...\n"))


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
