"""Unpacks a compressed file."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from typing import IO, Any

from fidcore._display.words import listed
from fidcore.io._source import Content, open_content

ZIP_MAGIC = b"PK\x03\x04"
ERRORS = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    NotImplementedError,  # zipfile raises this for a version or a method that it does not know.
)
_MAX_UNPACKED_GIB = 8
_OPENERS: dict[re.Pattern[bytes], Callable[[IO[bytes]], Any]] = {
    re.compile(rb"\x1f\x8b"): gzip.open,
    re.compile(rb"BZh[1-9]1AY&SY"): bz2.open,
    re.compile(rb"\xfd7zXZ\0"): lzma.open,
    re.compile(rb"\(\xb5/\xfd|[P-_]\*M\x18"): zstd.open,
}
# Excel's and OpenDocument's workbooks are zip files too.
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def unpacked(content: Content) -> Content:
    """Returns the content as it is, unless it is compressed."""
    with open_unpacked(content) as file:
        if isinstance(file, io.BytesIO | io.BufferedReader):
            return content
        whole = io.BytesIO()
        while whole.write(file.read(1 << 24)):
            _check_size(whole.tell())
    return whole.getvalue()


@contextmanager
def open_unpacked(content: Content) -> Iterator[IO[bytes]]:
    with open_content(content) as file:
        start = file.read(10)
        file.seek(0)
        if start.startswith(ZIP_MAGIC):
            opened = _open_only_member(file)
        else:
            openers = (each for magic, each in _OPENERS.items() if magic.match(start))
            opened = next((opener(file) for opener in openers), file)
        with opened:
            yield opened


def holds_arrays(content: Content) -> bool:
    """Whether a zip file is NumPy's `.npz`."""
    with open_content(content) as file:
        return _are_arrays(zipfile.ZipFile(file).namelist())


def _are_arrays(names: list[str]) -> bool:
    return all(name.endswith(".npy") for name in names)


def _open_only_member(file: IO[bytes]) -> IO[bytes]:
    """Returns `file` itself if it is a workbook or NumPy's arrays, whose readers unpack it."""
    if not zipfile.is_zipfile(file):
        raise ValueError("it is damaged, and cannot be read as an Excel workbook or a zip file")
    archive = zipfile.ZipFile(file)
    _check_size(sum(each.file_size for each in archive.infolist()))
    # Folders, and the hidden files that macOS adds, do not count.
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[^./]", name)]
    if _WORKBOOK_PARTS & set(names) or _are_arrays(names):
        file.seek(0)
        return file
    if len(names) > 1:
        raise ValueError(f"it holds several files, {listed(names)}; unzip it, and name them")
    try:
        return archive.open(names[0])
    except RuntimeError as error:
        raise ValueError(f"it cannot be unzipped ({error})") from None


def _check_size(size: int) -> None:
    if size > _MAX_UNPACKED_GIB * 2**30:
        raise ValueError(f"it unpacks to over {_MAX_UNPACKED_GIB} GiB; unpack it first")
