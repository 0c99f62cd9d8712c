"""The examples in the README and the docs run, and show what they say."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest

from fidcore.cli import main

ROOT = Path(__file__).parents[1]


def commands_in(text):
    """The arguments of each, and the output that the page shows."""
    pattern = r"(?ms)^(?:\$ )?fidcore ((?:score|front|fit|predict|collect) .*?)\n(.*?)```"
    return [
        (shlex.split(line), shown) for line, shown in re.findall(pattern, text.replace("\\\n", ""))
    ]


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
    commands = commands_in(Path(page).read_text("utf-8"))
    examples = [each for each in commands if any("examples/" in word for word in each[0])]
    assert examples
    for arguments, shown in examples:
        code, output, _ = cli(*arguments)
        assert code == 0
        assert all(part in output for part in shown.split("...\n"))


def test_from_logs_to_a_power_model(monkeypatch, tmp_path, capsys):
    text = (ROOT / "docs/power-models.md").read_text("utf-8").split("## Terms")[0]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["simulate.py", "runs"])
    runpy.run_path(ROOT / "examples/logs/simulate.py")
    for arguments, shown in commands_in(text):
        assert main(arguments) == 0
        output = capsys.readouterr().out
        assert all(part in output for part in shown.split("...\n"))
    assert output.splitlines()[0].endswith("predicted Processor.Runtime Power")
    assert "Error against counters" in Path("report.html").read_text("utf-8")
    exec(*re.findall(r"```python\n(.*?)```", text, re.DOTALL), {})


def test_six_counters_of_real_chips(monkeypatch, data, capsys):
    text = (ROOT / "docs/power-models.md").read_text("utf-8").split("## On real chips")[1]
    monkeypatch.chdir(data)
    for arguments, _ in commands_in(text):
        assert main([*arguments, "--format", "json"]) == 0
        found = json.loads(capsys.readouterr().out)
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
