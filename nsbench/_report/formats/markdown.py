"""A table as GitHub-flavoured Markdown."""

import re
from functools import partial

from nsbench._report.content import ReportTable
from nsbench._report.formats.table_text import TableCell, lay_out
from nsbench._report.maths import one_line, rewritten

# An underscore inside a word and a lone pair of brackets mean nothing, and are left easy to read.
_SPECIAL = re.compile(r"[\\`*<>|$&~#]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[:]")


def markdown_table(table: ReportTable) -> str:
    header, rows, numeric = lay_out(table)
    lines = [list(map(escape, header)), *(list(map(_cell, row)) for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = [(":" if right else "").rjust(width, "-") for width, right in zip(widths, numeric, strict=True)]
    lines.insert(1, rule)

    def line(cells: list[str]) -> str:
        padded = (f"{cell:{'>' if numeric[i] else '<'}{widths[i]}}" for i, cell in enumerate(cells))
        return f"| {' | '.join(padded)} |"

    return "\n".join([*map(line, lines), "", escape(table.caption), ""])


def escape(text: str) -> str:
    return rewritten(one_line(text), partial(_SPECIAL.sub, r"\\\g<0>"), _formula)


def _formula(formula: str) -> str:
    """A bar would end the table's cell."""
    return "$" + formula.replace(r"\|", r"\Vert{}").replace("|", r"\vert{}").strip() + "$"


def _cell(cell: TableCell) -> str:
    text = escape(cell.text)
    return f"**{text}**" if cell.bold else text
