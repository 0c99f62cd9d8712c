"""The files that commands write."""

from pathlib import Path

from fidcore._files import replace_file
from fidcore.io._table import naming


def check_outputs(table: Path, outputs: dict[str, Path | None]) -> None:
    """Before work that may be long. `outputs` has the path of each flag."""
    taken = {"the table itself": table}
    for flag, path in outputs.items():
        if path is None:
            continue
        if path.is_dir():
            raise ValueError(f"{path} is a folder; give {flag} the name of a file")
        if not path.parent.is_dir():
            raise ValueError(f"{path}: there is no folder {path.parent}")
        for what, other in taken.items():
            both_exist = path.exists() and other.exists()
            if path.samefile(other) if both_exist else path.resolve() == other.resolve():
                raise ValueError(f"{path} is {what}; give {flag} another name")
        taken[f"the file of {flag} too"] = path


def save_page(path: Path, html: str) -> str:
    """Gives a note that says so."""
    with naming(path):
        replace_file(path, html)
    return f"wrote the report to {path}"
