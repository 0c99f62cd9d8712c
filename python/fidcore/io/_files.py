"""Finds the files that a path, a glob or a stream stands for, and knows their formats."""

import csv
import glob
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import polars as pl

from fidcore.io._encoding import SAMPLE_BYTES, decode
from fidcore.io._source import Parquet, Source
from fidcore.io._text import Text

type _File = str | os.PathLike[str] | IO[Any]
type Files = _File | Iterable[_File]

MAX_UNZIPPED_BYTES = 2**33
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_NAME = re.compile(r"(?i)\.(jsonl?|ndjson)(\.gz)?$")
_RECORDS = re.compile(r'\s*(\[\s*)?\{\s*"')


class File(NamedTuple):
    name: str
    origin: Path | IO[Any]

    def open(self, wanted: Sequence[str], sheet: str | None) -> Source:
        """The content tells the format. `wanted` are names by which to know the header."""
        data, start = _unzipped(*self._read())
        if start.startswith(_WORKBOOKS):
            from fidcore.io._workbook import read_workbook  # noqa: PLC0415 (loads calamine)

            return read_workbook(_whole(data), wanted, sheet)
        if sheet is not None:
            raise ValueError(f"it is no workbook, so it has no sheet {sheet!r}")
        if start.startswith(b"PAR1"):
            return Parquet(data)
        if _JSON_NAME.search(self.name) or _RECORDS.match(text := decode(start, is_sample=True)):
            from fidcore.io._json import read_records  # noqa: PLC0415

            return read_records(decode(_whole(data)))
        return Text(data, start, text, wanted)

    def text(self) -> bytes:
        """All of a tool's log, in UTF-8."""
        content = _whole(_unzipped(*self._read(whole=True))[0])
        return content if content.isascii() and b"\n" in content else decode(content).encode()

    def start(self, size: int) -> bytes:
        """The first bytes of a file on disk, unzipped, and without the NULs of UTF-16."""
        with (
            naming(self.name),
            (gzip.open if self.name.endswith(".gz") else open)(self.name, "rb") as file,
        ):
            return file.read(size).replace(b"\0", b"")

    def _read(self, *, whole: bool = False) -> tuple[Path | bytes, bytes]:
        """The content, or a path if it can be read again in parts; and its start."""
        if not isinstance(self.origin, Path):
            content = self.origin.read()
        elif self.origin.is_dir():
            raise ValueError(f"it is a folder; name its files, as in '{self.origin}/**/*.parquet'")
        elif not whole and self.origin.is_file():
            with self.origin.open("rb") as file:
                return self.origin.absolute(), file.read(SAMPLE_BYTES)
        else:
            content = self.origin.read_bytes()
        content = content.encode() if isinstance(content, str) else content
        return content, content[:SAMPLE_BYTES]


def find_files(files: Files, *, folders: bool = False) -> list[File]:
    """With `folders`, globs match those too."""
    if isinstance(files, str | os.PathLike):
        return _matching(os.fsdecode(files), folders)
    if hasattr(files, "read"):
        name = getattr(files, "name", None)
        return [File(name if isinstance(name, str) else "the stream", files)]  # type: ignore[arg-type]
    if not isinstance(files, Iterable) or isinstance(files, bytes):
        raise ValueError(
            f"source must be a path, a glob or an open file, not {type(files).__name__}"
        )
    # Two globs may match one file, which is still read once.
    found = {each.origin: each for file in files for each in find_files(file, folders=folders)}
    if not found:
        raise ValueError("source names no file")
    return list(found.values())


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Turns whatever goes wrong with a file into a `ValueError` that names it."""
    try:
        yield
    except OSError as error:
        raise ValueError(f"{name}: {error.strerror or error}") from None
    except (ValueError, EOFError, csv.Error, zlib.error, pl.exceptions.PolarsError) as error:
        raise ValueError(f"{name}: {str(error).splitlines()[0]}") from None
    except pl.exceptions.PanicException:
        raise ValueError(f"{name}: it is damaged") from None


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


def _whole(data: Path | bytes) -> bytes:
    return data if isinstance(data, bytes) else data.read_bytes()


def _unzipped(data: Path | bytes, start: bytes) -> tuple[Path | bytes, bytes]:
    if not start.startswith(b"\x1f\x8b"):
        return data, start
    content = io.BytesIO()
    with gzip.open(io.BytesIO(data) if isinstance(data, bytes) else data) as file:
        while content.write(file.read(1 << 24)):
            if content.tell() > MAX_UNZIPPED_BYTES:
                raise ValueError(
                    f"it unzips to over {MAX_UNZIPPED_BYTES >> 30} GiB; unzip it first"
                )
    return (unzipped := content.getvalue()), unzipped[:SAMPLE_BYTES]
