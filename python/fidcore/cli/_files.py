"""The files that commands read and write."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fidcore import LinearModel, ModelSet, load_model
from fidcore._display.report import Report
from fidcore._display.words import listed
from fidcore._input.options import option
from fidcore._packaging import needs_extra
from fidcore.cli._progress import progress_bar
from fidcore.io._columns import TableFiles
from fidcore.io._files import File, find_files, naming_file
from fidcore.io._source import Hints

if TYPE_CHECKING:
    from fidcore.dask._files import ClusterFiles


def in_memory(options: Namespace) -> TableFiles:
    return TableFiles(options.files, _hints(options))


@contextmanager
def on_cluster(options: Namespace, doing: str, *refused_flags: str) -> Iterator[ClusterFiles]:
    # Dask is an extra, and loads slowly.
    with needs_extra("dask", "--scheduler"):
        from fidcore.dask._connection import connected  # noqa: PLC0415
        from fidcore.dask._files import ClusterFiles  # noqa: PLC0415

    for flag in refused_flags:
        if flag in options.given:
            raise ValueError(
                f"{option(flag)} needs the whole table in memory, so it cannot go with --scheduler"
            )
    with connected(options.scheduler), progress_bar(doing) as progress:
        yield ClusterFiles(options.files, _hints(options), progress)


def _hints(options: Namespace) -> Hints:
    return Hints(sheet=options.sheet, decimal=options.decimal, comment=options.comment)


def open_model(path: Path) -> LinearModel | ModelSet:
    try:
        return load_model(path)
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}") from None


def check_outputs(
    inputs: Iterable[File], outputs: dict[str, Path | None], model: File | None = None
) -> None:
    """Refuses an output that cannot be written or would replace an input, before any long work."""
    taken = {file.identity(): "the table itself" for file in inputs if file.is_regular()}
    if model and model.is_regular():
        taken[model.identity()] = "the model itself"
    if (redirected := File("standard output", sys.stdout)).is_regular():
        if redirected.identity() in taken:
            raise ValueError("standard output goes to one of the inputs; send it to another file")
        taken[redirected.identity()] = "where standard output goes"
    for flag, path in outputs.items():
        if path is None:
            continue
        if path.is_dir():
            raise ValueError(f"{path} is a folder; give {flag} the name of a file")
        if not path.parent.is_dir():
            raise ValueError(f"{path}: there is no folder {path.parent}")
        if (identity := File(str(path), path).identity()) in taken:
            raise ValueError(f"{path} is {taken[identity]}; give {flag} another name")
        taken[identity] = f"the file of {flag} too"


def save_page(report: Report, options: Namespace) -> list[str]:
    """Writes the page if `--html` asks for one, and returns a note that says so."""
    if not options.html:
        return []
    # A page that is passed on should not give away the user's folders.
    source = listed(Path(file.name).name for file in find_files(options.files))
    with naming_file(options.html):
        report.to_html(options.html, source=source)
    return [f"wrote the report to {options.html}"]
