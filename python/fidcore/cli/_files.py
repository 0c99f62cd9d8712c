"""The files that commands read and write."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fidcore._display.report import Report
from fidcore._display.words import listed
from fidcore._input.options import option
from fidcore.cli._progress import progress_bar
from fidcore.io._columns import TableFiles
from fidcore.io._files import File, find_files, naming_file

if TYPE_CHECKING:
    from fidcore.dask._files import ClusterFiles


def in_memory(options: Namespace) -> TableFiles:
    return TableFiles(options.files, options.sheet, options.decimal)


@contextmanager
def on_cluster(options: Namespace, doing: str, *refused_flags: str) -> Iterator[ClusterFiles]:
    # Dask is an extra, and loads slowly.
    from fidcore.dask._connection import connected  # noqa: PLC0415
    from fidcore.dask._files import ClusterFiles  # noqa: PLC0415

    for flag in refused_flags:
        if flag in options.given:
            raise ValueError(
                f"{option(flag)} needs the whole table in memory, so it cannot go with --scheduler"
            )
    with connected(options.scheduler), progress_bar(doing) as progress:
        yield ClusterFiles(options.files, options.sheet, options.decimal, progress)


def check_outputs(inputs: Iterable[File], outputs: dict[str, Path | None]) -> None:
    """Refuses an output that cannot be written or would replace an input, before any long work."""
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


def save_page(report: Report, options: Namespace) -> list[str]:
    """Writes the page if `--html` asks for one, and returns a note that says so."""
    if not options.html:
        return []
    # A page that is passed on should not give away the user's folders.
    source = listed(Path(file.name).name for file in find_files(options.files))
    with naming_file(options.html):
        report.to_html(options.html, source=source)
    return [f"wrote the report to {options.html}"]
