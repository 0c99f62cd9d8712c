"""Keeps users' text as text in terminals, Markdown and spreadsheets."""

import re

_NUMBER = re.compile(r"[+-]?([0-9][0-9.,]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")


def printable(text: str) -> str:
    """With control characters spelt out."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    )


def for_markdown(text: str) -> str:
    # An underscore inside a word starts no emphasis, and column names are full of them.
    escaped = re.sub(r"[\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def for_spreadsheet(text: str) -> str:
    """With an apostrophe before anything that would be run as a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(
        text.strip()
    )
    return f"'{text}" if is_formula else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str], limit: int = 6) -> str:
    if len(names) > limit:
        return f"{', '.join(names[: limit - 1])} and {len(names) - limit + 1:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def group_name(group: tuple[object, ...]) -> str:
    return "/".join("(blank)" if label is None else str(label) for label in group)
