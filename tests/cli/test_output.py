"""Output is whole, or the exit code is 2 with a reason."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and a shell")

FRONT = "front table.csv --objective x --layers all --format csv"
ROWS = "x,y\n" + "".join(f"{at},{at % 7}\n" for at in range(30_000))


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "table.csv").write_text(ROWS)

    def run(line):
        script = f'fidcore() {{ "{sys.executable}" -m fidcore "$@"; }}; set -o pipefail; {line}'
        done = subprocess.run(
            ["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60
        )
        assert (tmp_path / "table.csv").read_text() == ROWS
        return done.returncode, done.stdout, done.stderr

    return run


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (f"fidcore {FRONT} >/dev/full", "No space left on device"),
        ("fidcore --help >/dev/full", "No space left on device"),
        (f"fidcore {FRONT} >&-", "standard output is closed"),
        (f"ulimit -f 8; PYTHONUNBUFFERED=1 fidcore {FRONT} >out.csv", "File too large"),
        (f"fidcore {FRONT} >>table.csv", "standard output goes to one of the inputs"),
        ("fidcore fit - --target y --feature x -o table.csv <table.csv", "is the table itself"),
    ],
)
def test_a_failed_write_gives_one_line(shell, line, reason):
    code, _, error = shell(line)
    assert (code, error.count("\n")) == (2, 1)
    assert reason in error


def test_notes_never_land_in_the_output(shell):
    code, output, _ = shell(f"fidcore {FRONT} 2>&-")
    assert (code, output.count("\n")) == (0, 30_001)


def test_a_closed_pipe_is_quiet(shell):
    assert shell(f"fidcore {FRONT} | head -n 1") == (141, "x,y,layer\n", "")
