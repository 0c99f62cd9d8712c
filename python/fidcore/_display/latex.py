"""Writes text and tables as LaTeX."""

import re
from collections.abc import Collection, Sequence

from fidcore._display.words import printable

_COMMANDS = {
    **{each: f"\\{each}" for each in "&%$#_{}"},
    # Braces keep these from being read as options of the command before them, or as ligatures.
    **{each: f"{{{each}}}" for each in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "τ": r"$\tau$",
    "ρ": r"$\rho$",
    "α": r"$\alpha$",
    "σ": r"$\sigma$",
}
_ESCAPES = str.maketrans(_COMMANDS)


def escape(text: str) -> str:
    escaped = re.sub(r"-(?=-)", "-{}", printable(text).translate(_ESCAPES))
    return re.sub(r"FM\\_\$(\\tau|\\rho)\$", r"FM$_\1$", escaped)


def tabular(header: Sequence[str], rows: Sequence[Sequence[str]], left: Collection[int]) -> str:
    def line(cells: Sequence[str]) -> str:
        texts = (escape(cell) if at in left else _figure(cell) for at, cell in enumerate(cells))
        return " & ".join(texts) + r" \\"

    columns = "".join("l" if at in left else "r" for at in range(len(header)))
    body = [r"\toprule", line(header), r"\midrule", *map(line, rows), r"\bottomrule"]
    start = rf"\begin{{tabular}}{{{columns}}} % This needs \usepackage{{booktabs}}."
    return "\n".join([start, *body, r"\end{tabular}"])


def _figure(cell: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", escape(cell))
