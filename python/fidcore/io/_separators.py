"""Splits the top lines of a text file in each way that they could be meant."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from fidcore.io._cells import ESCAPED
from fidcore.io._header import Row, is_marked, is_number

SEPARATORS = ",;\t|"
QUOTED = r'"(?:[^"]|"")*"'
# For columns that are aligned with spaces, this is what one cell looks like. Where the gaps are two
# spaces or more, a cell may have single spaces in it.
ALIGNED_CELLS = {"  ": rf"(?:{QUOTED}|\S+)(?: (?:{QUOTED}|\S+))*", " ": rf"{QUOTED}|\S+"}
_APOSTROPHE = re.compile(f"^'(?={ESCAPED})")


def split_top(lines: Sequence[str]) -> list[Row]:
    """Lists each line that is not blank once for every separator that the file may have."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    in_use = [each for each in SEPARATORS if each == "," or any(each in line for line in lines)]
    rows = [row for each in in_use for row in _delimited(lines, filled, each)]
    spaced = [at for at in filled if len(lines[at].split(maxsplit=1)) > 1]
    aligned = max((_aligned(lines, spaced, gap) for gap in ALIGNED_CELLS), key=len)
    return sorted([*rows, *aligned], key=lambda row: row.line)


def _delimited(lines: Sequence[str], filled: list[int], separator: str) -> list[Row]:
    rows = []
    for at in filled:
        # Each row gets a new parser, so that a stray quote in a title cannot hide the header.
        parser = csv.reader(lines[at : at + 10], delimiter=separator, skipinitialspace=True)
        # The parser refuses a very long cell, which a wide row has under the wrong separator.
        with suppress(csv.Error):
            cells = [_APOSTROPHE.sub("", cell).strip() for cell in next(parser)]
            rows.append(Row(cells, separator, at + parser.line_num, bool(is_marked(lines[at]))))
    return list(_with_row_names(rows, lines))


def _aligned(lines: Sequence[str], filled: list[int], gap: str) -> list[Row]:
    """Prose has spaces too, so this takes only rows of one width, and some must have numbers."""
    rows = []
    for at in filled:
        # `numpy.savetxt` writes the header as a comment, with whatever commas the user typed.
        bare, marks = re.subn(r"^\s*[#%]+ ", "", lines[at])
        found = re.findall(ALIGNED_CELLS[gap], re.sub(r",\s*", gap, bare) if marks else bare)
        if not any(cell.endswith((",", ";", "|")) for cell in found):
            cells = [cell[1:-1] if re.fullmatch(QUOTED, cell) else cell for cell in found]
            rows.append(Row(cells, gap, at + 1, bool(is_marked(lines[at]))))
    widths = Counter(len(row.cells) for row in rows if any(map(is_number, row.cells[:1000])))
    width = max(widths, key=widths.__getitem__, default=0)
    every = list(_with_row_names(rows, lines))
    rows = [row for row in every if len(row.cells) == width > 1]
    # If the header has another width, the first design must not stand in for it.
    has_header = rows and (
        not "".join(lines[: rows[0].line - 1]).strip() or not any(map(is_number, rows[0].cells))
    )
    # A file with tabs between all its cells is better read as such, since its cells may be empty.
    has_tabs = all(lines[row.line - 1].count("\t") == width - 1 for row in rows)
    if has_tabs:
        return []
    # Such a header may still be found by its names, and then a message shows the rows that differ.
    return rows if has_header else [row for row in every if row.line < rows[0].line][-1:]


def _with_row_names(rows: list[Row], lines: Sequence[str]) -> Iterator[Row]:
    """R and pandas give the column of row names no heading, so this adds an empty one."""
    for at, row in enumerate(rows):
        if any(len(each.cells) == len(row.cells) + 1 for each in rows[at + 1 : at + 2]):
            below = [each for each in rows[at + 1 : at + 11] if each.cells != row.cells]
            if not any(map(is_number, row.cells)) and _have_names(row, below, lines):
                row = row._replace(cells=["", *row.cells])
        yield row


def _have_names(header: Row, rows: list[Row], lines: Sequence[str]) -> bool:
    """Whether a name explains each row's extra cell, and not a label with a space or a comma."""
    texts = [lines[row.line - 1] for row in (header, *rows)]
    if header.separator not in ("\t", *ALIGNED_CELLS) or not all(row.cells[-1] for row in rows):
        return False
    if any(len(row.cells) != len(header.cells) + 1 for row in rows):
        return False
    indent = len(texts[0]) - len(texts[0].lstrip(" "))
    if indent:
        return all(row.cells[0] in text[:indent] for text, row in zip(texts[1:], rows, strict=True))
    names = [row.cells[0] for row in rows]
    count_up = names == [str(at + 1) for at in range(len(names))]
    if all(text.startswith('"') for text in texts):
        return len(set(names)) == len(names)
    # Between single spaces, a word after the row's name could be half of a label.
    words = (
        cell
        for row in rows
        for cell in row.cells[1 + count_up :]
        if not is_number(cell) and cell != "NA"
    )
    are_apart = header.separator == "\t" or not any(words)
    return are_apart and (
        count_up or (len(set(names)) == len(names) and not all(map(is_number, names)))
    )
