"""Turns a file's bytes into text."""

import re
from itertools import islice

from fidcore._packaging import needs_extra
from fidcore.io._source import Content, open_content, read_content

# With more encodings to choose from, a short Western file is often mistaken for another script.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_TOP_BYTES = 1 << 19
# However long the header is, the top of a file must have some rows under it.
_FURTHER_LINES = 4


def decode(content: bytes) -> str:
    """Returns the text with LF line ends."""
    with needs_extra("io"):
        import chardet  # noqa: PLC0415 (loads slowly, and most files are UTF-8)

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    try:
        text = content.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        text = "\0"
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if (first_nul := text.find("\0")) < 0:
        return text
    if line := text.count("\n", 0, first_nul):
        raise ValueError(f"line {line + 1} has a NUL character, so the file is damaged or binary")
    raise ValueError("it is not a known format, or text in UTF-8, UTF-16 or Windows-1252")


def as_utf8(content: Content) -> tuple[Content, str]:
    """Returns content that polars can read, and the text of its top lines.

    A file stays on disk if it starts as UTF-8 with LF or CRLF line ends.
    """
    top = _top(content)
    # polars takes a file that starts with x^ for zlib's format.
    if any(each in top for each in "\ufffd\0\r") or re.match("x[\x01^\u0680-\u06bf]", top):
        top = _top(content := for_polars(decode(read_content(content))))
    return content, top


def for_polars(text: str) -> bytes:
    """A byte order mark keeps polars from taking the text for anything else."""
    return text.encode("utf-8-sig")


def _top(content: Content) -> str:
    with open_content(content) as file:
        top = file.read(_TOP_BYTES) + b"".join(islice(file, _FURTHER_LINES))
    return top.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
