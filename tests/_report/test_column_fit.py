"""LaTeX tables wrap and stack to fit a column, and lose nothing."""

import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nsbench._report.content import ReportTable
from nsbench._report.formats.column_fit import COLUMN_GAP, blocks
from nsbench._report.formats.latex import latex_table
from nsbench._report.formats.table_text import lay_out

SETTING = "delta=8.5e-05, explore=0.000102, restart=global, test_every=16, level_scale=0.214"
TABLES = {
    "chosen": {
        "policy": ["glr_klucb_tuned"],
        "environment": ["switching[horizon=16000]"],
        "setting": [SETTING],
    },
    "wide": {"policy": ["discounted_ucb_tuned"]} | {f"movielens_{i}": ["1234.5 ± 123.4"] for i in range(7)},
    "hash": {"folder": ["a"], "settings": ["path=sha256:" + "0123456789abcdef" * 4]},
}


def table(name):
    return ReportTable(name, "A caption.", pd.DataFrame(TABLES[name]))


@given(st.lists(st.text("abm_=,[ 1", min_size=1, max_size=120), min_size=1, max_size=9), st.floats(29, 60))
def test_every_column_is_in_one_block_that_fits(cells, room):
    frame = pd.DataFrame([["name", *cells]], columns=["policy", *map(str, range(len(cells)))])
    found = blocks(lay_out(ReportTable("t", "", frame)), room)
    assert [column.place for block in found for column in block[1:]] == list(range(1, len(cells) + 1))
    for block in found:
        assert block[0].place == 0
        assert sum(column.width + COLUMN_GAP for column in block) <= room + COLUMN_GAP + 1e-6


def test_a_wider_table_is_split_less_and_spans_both_columns():
    narrow, wide = (latex_table(table("wide"), "t", inches) for inches in (None, 9))
    assert (narrow.count(r"\toprule"), wide.count(r"\toprule")) == (3, 1)
    assert (r"\begin{table*}" in narrow, r"\begin{table*}" in wide) == (False, True)
    assert SETTING.replace("_", r"\_") in latex_table(table("chosen"), "t")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_type_is_at_least_7_points_in_a_column():
    preamble = (
        r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
        r"\newcommand\resizebox[3]{\setbox0\hbox{#3}\typeout{WIDTH \the\wd0 \space OF \the\linewidth}\box0}"
    )
    tables = "".join(latex_table(table(name), name) for name in TABLES)
    Path("all.tex").write_text(f"{preamble}\n{tables}\\end{{document}}\n")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "all.tex"], capture_output=True, text=True)
    widths = re.findall(r"WIDTH ([\d.]+)pt OF ([\d.]+)pt", done.stdout)
    assert (done.returncode, len(widths)) == (0, 5), done.stdout
    assert min(9 * float(column) / float(width) for width, column in widths) >= 7
