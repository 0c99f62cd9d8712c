"""The files that commands write."""

from collections.abc import Iterable
from pathlib import Path

from fidcore._display.words import listed
from fidcore._files import replace_file
from fidcore.io._files import File, find_files, naming


def check_outputs(inputs: Iterable[File], outputs: dict[str, Path | None]) -> None:
    """Before work that may be long. `outputs` has the path of each flag."""
    origins = (file.origin for file in inputs)
    taken = {each: "the table itself" for each in origins if isinstance(each, Path)}
    for flag, path in outputs.items():
        if path is None:
            continue
        if path.is_dir():
            raise ValueError(f"{path} is a folder; give {flag} the name of a file")
        if not path.parent.is_dir():
            raise ValueError(f"{path}: there is no folder {path.parent}")
        for other, what in taken.items():
            both_exist = path.exists() and other.exists()
            if path.samefile(other) if both_exist else path.resolve() == other.resolve():
                raise ValueError(f"{path} is {what}; give {flag} another name")
        taken[path] = f"the file of {flag} too"


def name_of(tables: list[str]) -> str:
    """Without folders, which a page that is passed on should not give away."""
    return listed([Path(file.name).name for file in find_files(tables)])


def save_page(path: Path, html: str) -> str:
    """Gives a note that says so."""
    with naming(path):
        replace_file(path, html)
    return f"wrote the report to {path}"
