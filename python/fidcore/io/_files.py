"""Resolves paths, globs and streams to files, and detects each file's format."""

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
from fidcore.io._json import read_records
from fidcore.io._source import Content, Parquet, Source, open_content, read_content
from fidcore.io._text import DelimitedText

type _File = str | os.PathLike[str] | IO[Any]
type Files = _File | Iterable[_File]

_MAX_UNZIPPED_GIB = 8
_GZIP_MAGIC = b"\x1f\x8b"
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_NAME = re.compile(r"(?i)\.(jsonl?|ndjson)(\.gz)?$")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')


class File(NamedTuple):
    name: str
    origin: Path | IO[Any]

    def open(self, wanted: Sequence[str], sheet: str | None) -> Source:
        """Opens the table in this file. The `wanted` column names help to find its header."""
        content = self._content()
        start = read_content(content, SAMPLE_BYTES)
        if start.startswith(_WORKBOOK_MAGIC):
            from fidcore.io._workbook import read_workbook  # noqa: PLC0415 (loads calamine)

            return read_workbook(read_content(content), wanted, sheet)
        if sheet is not None:
            raise ValueError(f"it is not an Excel workbook, so it has no sheet {sheet!r}")
        if start.startswith(b"PAR1"):
            return Parquet(content)
        if _JSON_NAME.search(self.name) or _JSON_START.match(text := decode(start, is_sample=True)):
            return read_records(decode(read_content(content)))
        return DelimitedText(content, start, text, wanted)

    def read_utf8(self) -> bytes:
        content = read_content(self._content())
        return content if content.isascii() and b"\n" in content else decode(content).encode()

    def start(self, size: int) -> bytes:
        """Returns the first bytes of a file on disk, unzipped and without the NULs of UTF-16."""
        opener = gzip.open if self.name.endswith(".gz") else open
        with naming_file(self.name), opener(self.name, "rb") as file:
            return file.read(size).replace(b"\0", b"")

    def _content(self) -> Content:
        """Streams, pipes and gzipped files are read into memory. Other files stay on disk."""
        content: Content
        if not isinstance(self.origin, Path):
            data = self.origin.read()
            content = data.encode() if isinstance(data, str) else data
        elif self.origin.is_dir():
            raise ValueError(f"it is a folder; name its files, as in '{self.origin}/**/*.parquet'")
        else:
            content = self.origin.absolute() if self.origin.is_file() else self.origin.read_bytes()
        return _unzip(content) if read_content(content, 2) == _GZIP_MAGIC else content


def find_files(files: Files, *, folders: bool = False) -> list[File]:
    """Expands `files` to a list without repeats. Globs match folders only if `folders` is set."""
    if isinstance(files, str | os.PathLike):
        return _matching(os.fsdecode(files), folders)
    if hasattr(files, "read"):
        name = getattr(files, "name", None)
        return [File(name if isinstance(name, str) else "the stream", files)]  # type: ignore[arg-type]
    if not isinstance(files, Iterable) or isinstance(files, bytes):
        raise ValueError(
            f"source must be a path, a glob or an open file, not {type(files).__name__}"
        )
    found = {each.origin: each for file in files for each in find_files(file, folders=folders)}
    if not found:
        raise ValueError("source names no file")
    return list(found.values())


@contextmanager
def naming_file(name: object) -> Iterator[None]:
    """Turns an error in reading or writing a file into a `ValueError` that starts with `name`."""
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


def _unzip(content: Content) -> bytes:
    unzipped = io.BytesIO()
    with open_content(content) as zipped, gzip.open(zipped) as file:
        while unzipped.write(file.read(1 << 24)):
            if unzipped.tell() > _MAX_UNZIPPED_GIB * 2**30:
                raise ValueError(f"it unzips to over {_MAX_UNZIPPED_GIB} GiB; unzip it first")
    return unzipped.getvalue()
