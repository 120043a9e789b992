"""Hostile labels stay text in HTML, CSV, Markdown, LaTeX and the figures."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import folder, texts, words

from nsbench._common.csv_text import from_csv_text
from nsbench._report.build import ReportOptions, write_report
from nsbench._report.content import ReportTable, Section
from nsbench._report.display_names import DisplayNames
from nsbench._report.figures.theme import themed
from nsbench._report.formats import latex, markdown

# Each label, and how LaTeX must have it.
AWKWARD = {
    "sw_ucb[window=50]": r"sw\_ucb{[}window=50{]}",
    "<script>alert(1)</script>": r"\textless{}script\textgreater{}alert{(}1)\textless{}/script\textgreater{}",
    "$x_1$": r"\$x\_1\$",
    "$\\frac$": r"\$\textbackslash{}frac\$",
    "a|b": r"a\textbar{}b",
    "50%&#~^\\": r"50\%\&\#\textasciitilde{}\textasciicircum{}\textbackslash{}",
    "=1+1": "=1+1",
    "../x": "../x",
    "café λ 中": r"caf\'{e} $\lambda$ {[}U+4E2D{]}",
    "_hidden": r"\_hidden",
    "[first": "{[}first",
    "*star": "{*}star",
    '"quoted"': r"\texttt{\char34}quoted\texttt{\char34}",
    "(round": "{(}round",
    "}a--b -1{": r"\}a-{}-b $-$1\{",
}


@pytest.fixture
def awkward_results():
    regrets = {("../$e_1$ <b>&", label): [i, i + 1 + i % 3] for i, label in enumerate(AWKWARD)}
    cell = {label: {"settings": {"text": label * 9}} for label in AWKWARD}
    return folder("a", regrets, arms=list(AWKWARD), cell=cell, note="<script>")


@pytest.fixture
def awkward(awkward_results, blank_figures):
    """A report's folder."""
    long = ReportTable("long", "A % of $", pd.DataFrame({"[n]": range(100), "x": np.linspace(-1, 1, 100)}))
    sections = [Section("<script>", ["<script>", long])]
    names = DisplayNames([("../$e_1$ <b>&", r"../\$e_1\$ <b>& $\alpha<|b|$")], maths=True)
    return write_report([awkward_results], Path("r"), "<script>", sections, ReportOptions(names)).parent


def test_awkward_text_stays_text(awkward):
    page = (awkward / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert all(label in words(awkward / "report.html") for label in AWKWARD)
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    stored = list(pd.read_csv(awkward / "tables/regret.csv")["policy"])
    assert "'=1+1" in stored
    assert list(map(from_csv_text, stored)) == list(AWKWARD)
    assert sorted(path.name for path in awkward.parent.iterdir()) == ["a", "r"]
    assert all(re.fullmatch(r"[a-z0-9_-]+\.[a-z]+", path.name) for path in awkward.glob("*/*"))


@pytest.mark.slow
def test_awkward_text_is_drawn(awkward_results, figures):
    write_report([awkward_results], Path("r"))
    regret = next(figure for name, figure in figures.items() if name.startswith("regret"))
    assert {label.replace("中", "[U+4E2D]") for label in AWKWARD} <= set(texts(regret))
    for figure in figures.values():
        with themed():
            figure.draw_without_rendering()  # Raises if a label is taken for a formula.


def test_markdown_escapes():
    assert markdown.escape("sw_ucb[w=5] _a_ a|b [x](y)\n<i>") == r"sw_ucb[w=5] \_a\_ a\|b [x]\(y) \<i\>"


def test_latex_escapes():
    assert {label: latex.escape(label) for label in AWKWARD} == AWKWARD


def test_a_latex_table_in_full():
    frame = pd.DataFrame({"a_b": ["[x", "y & z", "*o"], "n": [-1.5, 20.0, np.nan]})
    table = ReportTable("t", "100% sure", frame, bold={(0, "n")}, apart=2)
    assert latex.latex_table(table, "t").splitlines() == [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}[htbp]",
        r"\centering\small\setlength{\tabcolsep}{0.45em}",
        r"\caption{100\% sure}\label{tab:t}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        r"\begin{tabular}{@{}lr@{}}",
        r"\toprule",
        r"a\_b & n \\",
        r"\midrule",
        r"{[}x & \textbf{\boldmath $-$1.5} \\",
        r"y \& z & 20.0 \\",
        r"\midrule",
        r"{*}o & \textendash{} \\",
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]


def test_latex_tables_are_well_formed(awkward):
    """What would stop pdflatex, checked without it."""
    paths = list(awkward.glob("tables/*.tex"))
    assert len(paths) > 5
    for path in paths:
        # Less the two comments, and the characters that a backslash makes harmless.
        text = re.sub(r"^% Needs.*|(?<={!}{)%$|\\[&%$#_{}]", "", path.read_text("ascii"), flags=re.M)
        assert not set("%#") & set(text), path
        assert all(line.count("$") % 2 == 0 for line in text.splitlines()), path
        assert not set("_^<>|") & set(re.sub(r"\$.*?\$|\\(label|ref){.*?}|\\width>", "", text)), path
        depths = np.cumsum([{"{": 1, "}": -1}.get(letter, 0) for letter in text])
        assert depths.min() == depths[-1] == 0, path
        assert sorted(re.findall(r"\\begin{(\w+)}", text)) == sorted(re.findall(r"\\end{(\w+)}", text)), path
        for columns, body in re.findall(r"\\begin{tabular}{([^\n]*)}\n(.*?)\\end{tabular}", text, flags=re.S):
            lines = [line for line in body.splitlines() if line.endswith(r"\\")]
            assert {line.count("&") + 1 for line in lines} == {len(re.sub(r"@{}", "", columns))}, path
            assert len(lines) <= 45, path  # Or the float would be longer than a page.
            assert not any(line.startswith(("[", "*", "(")) for line in lines), path


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_tables_compile(awkward):
    tables = "".join(path.read_text("ascii") for path in sorted(awkward.glob("tables/*.tex")))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    Path("all.tex").write_text(f"{preamble}\n{tables}\\end{{document}}\n")
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "all.tex"], capture_output=True, text=True, errors="replace"
    )
    assert done.returncode == 0, done.stdout
    assert "Float too large" not in done.stdout
