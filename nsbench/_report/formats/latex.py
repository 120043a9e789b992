"""A table as LaTeX that pdflatex compiles with the booktabs and graphicx packages."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from nsbench._report.content import ReportTable
from nsbench._report.formats.column_fit import COLUMN_GAP, Column, fitted_to, width_of, words_of
from nsbench._report.formats.table_text import TableCell, TableLayout, lay_out
from nsbench._report.maths import one_line, rewritten

_LINES_PER_PAGE, _MOST_WAITING_FLOATS = 40, 10
_COLUMN_INCHES, _WIDEST_COLUMN = 3.2, 4.5
_SMALL_EM = 9.25  # Points, for the 9-point type of a 10-point paper.
_GREEK = """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau
phi chi psi omega"""
_MATHS = (
    dict(zip("αβγδεζηθικλμνξπρστφχψω", _GREEK.split(), strict=True))
    | {"Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Σ": "Sigma", "Φ": "Phi", "Ω": "Omega"}
    | {"±": "pm", "×": "times", "·": "cdot", "≤": "leq", "≥": "geq", "≈": "approx", "≠": "neq"}
    | {"∞": "infty", "√": "surd", "→": "rightarrow", "∝": "propto", "µ": "mu"}
)
_COMMANDS = (
    {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "`": "textasciigrave"}
    | {"<": "textless", ">": "textgreater", "|": "textbar", "…": "dots", "†": "dag", "§": "S"}
    | {"–": "textendash", "—": "textemdash", "°": "textdegree", "€": "texteuro", "£": "pounds"}
    | {"ß": "ss", "ø": "o", "Ø": "O", "æ": "ae", "Æ": "AE", "œ": "oe", "ł": "l", "Ł": "L"}
)
_REPLACEMENTS = (
    {letter: rf"\{letter}" for letter in "&%$#_{}"}
    # At the start of a row, these would be read as arguments of the line break or rule before it.
    | {letter: f"{{{letter}}}" for letter in "[]*("}
    | {letter: rf"$\{name}$" for letter, name in _MATHS.items()}
    | {letter: rf"\{name}{{}}" for letter, name in _COMMANDS.items()}
    | {'"': r"\texttt{\char34}", "−": "$-$", "²": "$^2$", "‘": "`", "’": "'", "“": "``", "”": "''"}
)
_COMBINING_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip(_COMBINING_MARKS, "`'^~=u.\"rHvc", strict=True))


def latex_table(table: ReportTable, label: str, inches: float | None = None) -> str:
    """A float that fits a column of that width, or one for each page of a long table."""
    inches = inches or _COLUMN_INCHES
    layout, columns = fitted_to(lay_out(table), inches * 72.27 / _SMALL_EM)
    pages: list[list[_Tabular]] = []
    for tabular in (part for block in columns for part in _tabulars(layout, block, table.apart)):
        if not pages or sum(other.height for other in pages[-1]) + tabular.height > _LINES_PER_PAGE:
            pages.append([])
        pages[-1].append(tabular)
    kind = "table*" if inches > _WIDEST_COLUMN else "table"
    floats = []
    for number, page in enumerate(pages):
        caption = rf"\caption{{{escape(table.caption)}}}\label{{tab:{label}}}"
        lines = [
            rf"\begin{{{kind}}}[htbp]",
            rf"\centering\small\setlength{{\tabcolsep}}{{{COLUMN_GAP / 2}em}}",
            rf"\textit{{Table~\ref{{tab:{label}}}, continued}}\par" if number else caption,
            r"\smallskip",
            "\n\\par\\medskip\n".join(tabular.text for tabular in page),
            rf"\end{{{kind}}}",
        ]
        floats.append("\n".join(lines) + "\n" + "\\clearpage\n" * ((number + 1) % _MOST_WAITING_FLOATS == 0))
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "".join(floats)


def escape(text: str) -> str:
    return rewritten(text, _plain, _formula)


def _formula(formula: str) -> str:
    spelt = "".join(rf"\{_MATHS[c]} " if c in _MATHS else c for c in formula)
    return f"${spelt}$"


def _plain(text: str) -> str:
    escaped = "".join(map(_letter, unicodedata.normalize("NFC", one_line(text))))
    escaped = re.sub(r"-(?=-)", "-{}", escaped)
    return re.sub(r"(?<![^ ])-(?=\d)", "$-$", escaped)


def _letter(letter: str) -> str:
    if letter in _REPLACEMENTS or letter.isascii():
        return _REPLACEMENTS.get(letter, letter)
    parts = unicodedata.normalize("NFD", letter)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[}}U+{ord(letter):04X}{{]}}"  # pdflatex has no glyph for it, and would stop.


class _Tabular(NamedTuple):
    text: str
    height: float  # Lines.


def _tabulars(layout: TableLayout, block: list[Column], apart: int | None) -> Iterator[_Tabular]:
    """A block of columns, cut where it is longer than a page. Each is shrunk if it is still too wide."""
    header, header_height = _row(list(map(TableCell, layout.header)), block, is_header=True)
    alignment = "".join("r" if column.is_numeric else "l" for column in block)
    rows = [_row(cells, block) for cells in layout.rows]
    gap = "\\addlinespace[0.3em]\n" * any(height > 1 for _, height in rows)

    def tabular(lines: list[str], height: float) -> _Tabular:
        text = [
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
            *(r"\toprule", header, r"\midrule", *lines, r"\bottomrule"),
            r"\end{tabular}}",
        ]
        return _Tabular("\n".join(text), height)

    lines: list[str] = []
    used: float = header_height + 1
    for place, (text, height) in enumerate(rows):
        if lines and used + height > _LINES_PER_PAGE:
            yield tabular(lines, used)
            lines, used = [], header_height + 1
        lines.append((("\\midrule\n" if place == apart else gap) if lines else "") + text)
        used += height + 0.25 * bool(gap)
    yield tabular(lines, used)


def _row(cells: list[TableCell], block: list[Column], is_header: bool = False) -> tuple[str, int]:
    """With the number of lines that it may take."""
    texts, height = [], 1
    for column in block:
        cell = cells[column.place]
        if (width := width_of(cell)) <= column.width + 1e-9:
            texts.append(_marked(cell, escape(cell.text)))
            continue
        words = (r"\allowbreak{}".join(map(escape, pieces)) for pieces in words_of(cell, column.width))
        text = _marked(cell, " ".join(words))
        edge, ragged = "b" if is_header else "t", "raggedleft" if column.is_numeric else "raggedright"
        texts.append(rf"\parbox[{edge}]{{{column.width:.1f}em}}{{\{ragged}\strut {text}\strut}}")
        height = max(height, math.ceil(1.1 * width / column.width))
    return " & ".join(texts) + r" \\", height


def _marked(cell: TableCell, text: str) -> str:
    return rf"\textbf{{\boldmath {text}}}" if cell.bold else text
