"""Keeps users' text as text in Markdown and spreadsheets."""

import re

from fidcore._display.words import printable

NUMBER = r"[+-]?([0-9][0-9.,]*|[.,][0-9]+)([eE][+-]?[0-9]+)?"


def for_markdown(text: str) -> str:
    # An underscore inside a word starts no emphasis, and column names are full of them.
    escaped = re.sub(r"[\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def for_spreadsheet(text: str) -> str:
    """With an apostrophe before anything that would be run as a formula."""
    bare = text.strip()
    is_formula = bare.startswith(("=", "+", "-", "@")) and not re.fullmatch(NUMBER, bare)
    return f"'{text}" if is_formula else text
