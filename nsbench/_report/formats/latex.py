"""A table as LaTeX that pdflatex compiles with the booktabs and graphicx packages."""

import re
import unicodedata

from nsbench._report.content import ReportTable
from nsbench._report.formats.table_text import TableCell, lay_out
from nsbench._report.maths import one_line, rewritten

_LINES_PER_PAGE = 44
_LETTERS_PER_LINE = 60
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


def latex_table(table: ReportTable, label: str) -> str:
    """A float, or one for each page of a long table, shrunk if it is wider than the text."""
    header, rows, numeric = lay_out(table)
    wraps = [any(len(row[i].text) > _LETTERS_PER_LINE for row in rows) for i in range(len(header))]
    columns = "".join(
        r"p{0.6\linewidth}" if wrap else "r" if right else "l"
        for wrap, right in zip(wraps, numeric, strict=True)
    )
    floats = []
    set_off = rows[table.apart] if table.apart and table.apart < len(rows) else None
    for page, some in enumerate(_pages(rows)):
        caption = rf"\caption{{{escape(table.caption)}}}\label{{tab:{label}}}"
        lines = [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\textit{{Table~\ref{{tab:{label}}}, continued}}\par" if page else caption,
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            _row([TableCell(name) for name in header]),
            r"\midrule",
            *(("\\midrule\n" if row is set_off else "") + _row(row) for row in some),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
        floats.append("\n".join(lines) + "\n")
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\\clearpage\n".join(floats)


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


def _pages(rows: list[list[TableCell]]) -> list[list[list[TableCell]]]:
    pages: list[list[list[TableCell]]] = [[]]
    used = 0
    for row in rows:
        lines = 1 + max(len(cell.text) for cell in row) // _LETTERS_PER_LINE
        if pages[-1] and used + lines > _LINES_PER_PAGE:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += lines
    return pages


def _row(cells: list[TableCell]) -> str:
    return " & ".join(map(_cell, cells)) + r" \\"


def _cell(cell: TableCell) -> str:
    text = escape(cell.text)
    text = rf"\underline{{{text}}}" if cell.underlined else text
    return rf"\textbf{{\boldmath {text}}}" if cell.bold else text
