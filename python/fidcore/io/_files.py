"""Resolves paths, globs and streams to files, and detects each file's format."""

import csv
import glob
import os
import re
import stat
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, NamedTuple

import polars as pl

from fidcore._input.options import option
from fidcore._packaging import needs_extra
from fidcore.io import _compression
from fidcore.io._arrays import read_arrays
from fidcore.io._encoding import as_utf8, decode
from fidcore.io._json import read_json
from fidcore.io._source import Columnar, Content, Hints, Source, read_content
from fidcore.io._text import DelimitedText

type _File = str | os.PathLike[str] | IO[Any]
type Files = _File | Iterable[_File]

_OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
# A header of text may start with PAR1 too.
_PARQUET_MAGIC = re.compile(rb"PAR1[^\t\r\n -~]")
_JSON_NAME = re.compile(r"(?i)\.(jsonl?|ndjson)(\.\w+)?$")
_JSON_START = re.compile(r'\s*((\[\s*)?\{\s*"|\[\s*\[)')


class File(NamedTuple):
    name: str
    origin: Path | IO[Any]

    def open(self, hints: Hints) -> Source:
        content = self._content()
        start = read_content(content, 8)
        is_zip = start.startswith(_compression.ZIP_MAGIC)
        is_numpy = start.startswith(b"\x93NUMPY") or (is_zip and _compression.holds_arrays(content))
        if (is_zip and not is_numpy) or start.startswith(_OLD_EXCEL_MAGIC):
            with needs_extra("io"):
                from fidcore.io._workbook import read_workbook  # noqa: PLC0415 (loads calamine)

            return read_workbook(read_content(content), hints)
        if hints.sheet is not None:
            raise ValueError(f"it is not an Excel workbook, so it takes no {option('sheet')}")
        if is_numpy:
            return read_arrays(content, hints.wanted)
        if (columnar := open_columnar(content)) is not None:
            return columnar
        content, top = as_utf8(content)
        if _JSON_NAME.search(self.name) or _JSON_START.match(top):
            return read_json(decode(read_content(content)), hints.wanted)
        return DelimitedText(content, top, hints)

    def read_utf8(self) -> bytes:
        content = read_content(self._content(whole=True))
        return content if content.isascii() and b"\n" in content else decode(content).encode()

    def start(self, size: int) -> bytes:
        """Returns the first bytes of a file on disk, unpacked and without the NULs of UTF-16."""
        with naming_file(self.name), _compression.open_unpacked(Path(self.name)) as file:
            return file.read(size).replace(b"\0", b"")

    def identity(self) -> Hashable:
        """Returns the same for every path and stream that leads to one file."""
        # Some network drives do not number their files.
        if (status := self._status()) and status.st_ino:
            return status.st_dev, status.st_ino
        return self.origin.resolve() if isinstance(self.origin, Path) else self.origin

    def is_regular(self) -> bool:
        """Whether it is stored, unlike a pipe or a terminal."""
        return (status := self._status()) is not None and stat.S_ISREG(status.st_mode)

    def _status(self) -> os.stat_result | None:
        with suppress(OSError, ValueError, AttributeError):
            origin = self.origin
            return origin.stat() if isinstance(origin, Path) else os.fstat(origin.fileno())
        return None

    def _content(self, *, whole: bool = False) -> Content:
        """A plain file stays on disk, unless it is wanted `whole`. Any other is read."""
        content: Content
        if not isinstance(self.origin, Path):
            data = self.origin.read()
            content = data.encode() if isinstance(data, str) else data
        elif self.origin.is_dir():
            raise ValueError(f"it is a folder; name its files, as in '{self.origin}/**/*.parquet'")
        else:
            stays = not whole and self.origin.is_file()
            content = self.origin.absolute() if stays else self.origin.read_bytes()
        return _compression.unpacked(content)


def open_columnar(content: Content) -> Columnar | None:
    """Returns None unless the content is Parquet, or Arrow's file (Feather) or stream."""
    start = read_content(content, 8)
    if _PARQUET_MAGIC.match(start):
        return Columnar(pl.scan_parquet(content, glob=False, hive_partitioning=False))
    if start == b"ARROW1\0\0":
        return Columnar(pl.scan_ipc(content, glob=False, hive_partitioning=False))
    if start.startswith(b"\xff\xff\xff\xff"):
        return Columnar(pl.read_ipc_stream(read_content(content)).lazy())
    return None


def find_files(files: Files, *, folders: bool = False) -> list[File]:
    """Expands `files` to a list without repeats. Globs match folders only if `folders` is set."""
    distinct: dict[Hashable, File] = {}
    for file in _expand(files, folders):
        # A log's path names its run, so links to one log are different runs.
        distinct.setdefault(file.origin if folders else file.identity(), file)
    if not distinct:
        raise ValueError("source names no file")
    return list(distinct.values())


@contextmanager
def naming_file(name: object) -> Iterator[None]:
    """Turns an error in reading or writing a file into a `ValueError` that starts with `name`."""
    try:
        yield
    except OSError as error:
        raise ValueError(f"{name}: {error.strerror or error}") from None
    except _compression.ERRORS as error:
        raise ValueError(f"{name}: it cannot be unpacked ({error})") from None
    except (ValueError, csv.Error, pl.exceptions.PolarsError) as error:
        raise ValueError(f"{name}: {str(error).partition('\n')[0] or 'it is damaged'}") from None
    # NumPy reads an array's header as Python code, and trusts the code points of its text.
    except pl.exceptions.PanicException, TokenError, SyntaxError, SystemError:
        raise ValueError(f"{name}: it is damaged") from None


def _expand(files: Files, folders: bool) -> list[File]:
    if isinstance(files, str | os.PathLike):
        return _matching(os.fsdecode(files), folders)
    if hasattr(files, "read"):
        name = getattr(files, "name", None)
        return [File(name if isinstance(name, str) else "the stream", files)]  # type: ignore[arg-type]
    if not isinstance(files, Iterable) or isinstance(files, bytes):
        raise ValueError(
            f"source must be a path, a glob or an open file, not {type(files).__name__}"
        )
    return [each for file in files for each in _expand(file, folders)]


def _matching(text: str, folders: bool) -> list[File]:
    if text == "-":
        if sys.stdin is None:
            raise ValueError("standard input is closed")
        return [File("standard input", getattr(sys.stdin, "buffer", sys.stdin))]
    text = os.path.expanduser(text)  # noqa: PTH111 (pathlib raises for an unknown user)
    if os.path.lexists(text) or not set(text) & set("*?["):
        return [File(text, Path(text))]
    paths = [Path(each) for each in sorted(glob.glob(text, recursive=True))]  # noqa: PTH207
    if not (found := [File(str(path), path) for path in paths if folders or path.is_file()]):
        raise ValueError(f"{text}: no file matches")
    return found
