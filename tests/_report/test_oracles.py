"""Oracles are shown apart, and do not compete."""

from pathlib import Path

import pandas as pd
import pytest
from made_up import folder, rows, texts, words

import nsbench
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.build import write_report


@pytest.mark.slow
def test_oracles_have_no_rank_bold_or_test(figures):
    regrets = {(e, p): [r, r + 1] for e in "ef" for p, r in {"o": 1, "x": 3, "y": 5}.items()}
    regrets["g", "o"] = [1, 2]
    source = folder("a", regrets, cell={"o": {"told": "a secret", "oracle": True}})
    page = words(write_report([source], Path("r")))
    assert [[row[0], row[1], row[-1]] for row in rows("regret")] == [
        ["x", "**3.5 ± 0.7**", "1.00"],
        ["y", "**5.5 ± 0.7**", "2.00"],
        ["o \\*", "1.5 ± 0.7", ""],
    ]
    assert "\\midrule\no" in Path("r/tables/regret.tex").read_text()
    assert [row[:2] for row in rows("gaps_e")] == [["1", "x"], ["2", "y"], ["–", "o \\*"]]
    assert set(pd.read_csv("r/tables/pairs.csv")["against"]) == {"x"}
    assert "x has the least mean regret" in page
    assert "o *" in texts(figures["regret_e"])
    assert "o *" in texts(figures["regret_g"])
    assert "o *" not in texts(figures["profile"])
    assert list(pd.read_csv("a/summary.csv")["rank"][:3]) == [1, 2, 3]


@pytest.mark.slow
def test_oracles_alone_make_a_report(figures):
    regrets = {(e, p): [1, 2] for e in "ef" for p in "op"}
    write_report([folder("a", regrets, cell={p: {"oracle": True} for p in "op"})], Path("r"))
    assert [row[0] for row in rows("regret")] == ["o", "p"]


def test_the_table_that_run_prints_does_not_rank_them():
    regrets = {("e", "o"): [1], ("e", "y"): [3], ("e", "x"): [2]}
    lines = str(nsbench.load(folder("a", regrets, cell={"o": {"oracle": True}}))).splitlines()
    assert [line.split() for line in lines[1:]] == [
        ["x", "2.0", "1.00"],
        ["y", "3.0", "2.00"],
        ["o", "1.0", "oracle"],
    ]


def test_only_the_manifests_flag_makes_an_oracle():
    cell = {"x": {"told": "the means", "oracle": False}}
    assert MergedResults([folder("a", {("e", "x"): [1]}, cell=cell)]).oracles == []
