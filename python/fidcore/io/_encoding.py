"""Detects a file's encoding and decodes it."""

import charset_normalizer

SAMPLE_BYTES = 1 << 22
# With more encodings to choose from, a short Western file is often mistaken for another script.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def decode(content: bytes, *, is_sample: bool = False) -> str:
    """Returns the text with LF line ends. A sample may stop in the middle of a character."""
    if is_sample and len(content) == SAMPLE_BYTES and b"\0" not in content:
        content = content.rstrip(bytes(range(128, 256)))
    decoded = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    text = "\0" if decoded is None else str(decoded)
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if (first_nul := text.find("\0")) < 0:
        return text
    if line := text.count("\n", 0, first_nul):
        raise ValueError(f"line {line + 1} has a NUL character, so the file is damaged or binary")
    raise ValueError("it is not Parquet, Excel, or text in UTF-8, UTF-16 or Windows-1252")
