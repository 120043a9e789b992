"""Reports on folders whose every number is chosen here."""

import json
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from made_up import folder, texts, words

from nsbench._cli.main import main
from nsbench._common.csv_text import from_csv_text
from nsbench._report.analysis.comparisons import pairwise, rank_test
from nsbench._report.analysis.curves import read_curves
from nsbench._report.analysis.disambiguate import LabelUse, distinct_labels
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.build import write_report
from nsbench._report.content import Picture, ReportTable, Section, drawing
from nsbench._report.figures.export import render
from nsbench._report.figures.layout import new_figure
from nsbench._report.figures.theme import line_styles
from nsbench._report.formats import latex, markdown

AWKWARD = [
    *("sw_ucb[window=50]", "<script>alert(1)</script>", "$x_1$", "$\\frac$", "a|b", "50%&#~^\\", "=1+1"),
    *("../x", "café λ 中", "_hidden", "[first", "*star", '"quoted"', "(round"),
]


def test_regret_table(figures):
    regrets = {("e", "x"): [4, 6], ("e", "y"): [1, 3], ("e", "z"): [8, 8]}
    regrets |= {("f", "x"): [1, 1], ("f", "y"): [1, 1], ("f", "z"): [2, 4]}
    write_report([folder("a", regrets, cell={"z": {"told": "the number of changes"}})], Path("r"))
    lines = Path("r/tables/regret.md").read_text("utf-8").splitlines()
    assert [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:5]] == [
        ["y", "**2.0 ± 1.4**", "**1.0 ± 0.0**", "1.00"],
        ["x", "<ins>5.0 ± 1.4</ins>", "**1.0 ± 0.0**", "1.50"],
        ["z \\*", "8.0 ± 0.0", "<ins>3.0 ± 1.4</ins>", "3.00"],
    ]
    assert "Told the number of changes" in lines[-1]
    assert r"x & \underline{5.0 $\pm$ 1.4} & \textbf{" in Path("r/tables/regret.tex").read_text()
    first = pd.read_csv("r/tables/regret.csv").iloc[0]
    assert (first["mean"], first["ci_high"]) == pytest.approx((5, 5 + 12.7062), rel=1e-5)
    assert set(figures) == {"critical_difference", "profile"} | {
        f"{k}_{e}" for k in ("gaps", "regret", "arms") for e in "ef"
    }


def test_pairing_finds_a_gap_that_the_spread_hides():
    regrets = {("e", "x"): [10, 50, 100], ("e", "y"): [15, 55.1, 105.2], ("e", "z"): [100, 12, 60]}
    pairs = pairwise(MergedResults([folder("a", regrets)]), "e").set_index(["policy", "against"])
    t = 5.1 / (0.1 / 3**0.5)
    assert pairs.loc[("y", "x"), "p_holm"] == pytest.approx(3 * (1 - t / (2 + t * t) ** 0.5))
    assert pairs["significant"].to_dict() == {("z", "x"): False, ("y", "x"): True, ("y", "z"): False}


def test_pairs_use_shared_seeds_or_else_an_unpaired_test():
    x = folder("a", {("e", "x"): [0, 1, 2, 3]})
    y = folder("b", {("e", "y"): [4, 7, 50]}, first_seed=2)
    z = folder("c", {("e", "z"): [60, 62]}, first_seed=100)
    pairs = pairwise(MergedResults([x, y, z]), "e")
    assert pairs[["test", "shared_seeds", "gap"]][:2].to_numpy().tolist() == [
        ["paired", 2, 3],
        ["unpaired", 0, 59.5],
    ]


def test_rank_test_takes_the_complete_part_and_shares_tied_ranks():
    regrets = {(e, p): [r] for e in "efg" for p, r in {"x": 1, "y": 1, "z": 2}.items()} | {("e", "w"): [0]}
    test = rank_test(MergedResults([folder("a", regrets)]))
    assert (test.ranks.to_dict(), test.blocks, test.left_out) == ({"x": 1.5, "y": 1.5, "z": 3}, 3, ["w"])


def test_no_ranks_differ_unless_friedman_rejects():
    # Nemenyi's alone would part them: 0.98 < 1. Four wins of four have p = 0.125.
    test = rank_test(
        MergedResults([folder("a", {(e, p): [r] for e in "efgh" for p, r in [("x", 1), ("y", 2)]})])
    )
    assert test.difference < 1
    assert test.groups() == [(0, 1)]


def test_one_environment_ranks_its_seeds():
    test = rank_test(MergedResults([folder("a", {("e", "x"): [1] * 8, ("e", "y"): [2] * 8})]))
    assert (test.unit, test.blocks, test.groups()) == ("seeds", 8, [])


@pytest.mark.parametrize(
    "regrets",
    [
        {("e", "x"): [3]},
        {("e", "x"): [3], ("e", "y"): [4], ("f", "x"): [1], ("f", "y"): [0]},
        {("e", "x"): [0, 0], ("e", "y"): [0, 0]},
        {("e", "x"): [1, 2], ("f", "y"): [-3, -4]},
        {("e", "x"): [1, 2], ("e", "y"): [3], ("e", "z"): [5, 7]},
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_thin_grids_have_no_nan(regrets, figures):
    page = write_report([folder("a", regrets)], Path("r"))
    written = [words(page), *(path.read_text("utf-8") for path in Path("r/tables").iterdir())]
    drawn = [text for figure in figures.values() for text in texts(figure)]
    assert not re.search(r"\b(nan|NaN|None|inf)\b|<NA>", " ".join(written + drawn))


def test_a_repeated_seed_counts_once_in_tables_and_curves():
    a = folder("a", {("e", "x"): [10, 20]})
    b = folder("b", {("e", "x"): [20, 60]}, first_seed=1, rounds=(2, 5, 10))
    merged = MergedResults([a, b, a])
    assert (merged.summary[["runs", "mean"]].to_numpy().tolist(), merged.warnings) == ([[3, 30]], [])
    curve = read_curves(merged)["e", "x"]
    assert curve.regret()["mean"].to_dict() == {5: 15, 10: 30}
    assert curve.regret()["margin"][10] == pytest.approx(4.302653 * (700 / 3) ** 0.5)
    assert curve.shares()[-1] == pytest.approx([2 / 3, 1 / 3])


def test_repeated_runs_that_disagree_are_reported():
    merged = MergedResults([folder("a", {("e", "x"): [1]}), folder("b", {("e", "x"): [2]})])
    assert merged.runs["regret"].tolist() == [1]
    assert "different code" in merged.warnings[0]


def test_different_settings_are_never_pooled():
    one = {("e", "x"): [1]}
    a = folder("a", one, env={"noise": 1}, cell={"x": {"settings": {"c": 1, "w": 5}}})
    b = folder("b", one, env={"noise": 1}, cell={"x": {"settings": {"c": 2, "w": 5}}})
    c = folder("c", one, env={"noise": 2}, cell={"x": {"settings": {"c": 1.0, "w": 5}}})
    assert list(MergedResults([a, b, c]).cells) == [
        ("e[noise=1]", "x[c=1]"),
        ("e[noise=1]", "x[c=2]"),
        ("e[noise=2]", "x[c=1]"),
    ]


def test_a_setting_filled_in_from_the_environment_keeps_the_label():
    uses = [LabelUse("x", i, env, {"changes": n}) for i in (0, 1) for env, n in [("e", 0), ("f", 4)]]
    assert distinct_labels(uses) == ["x"] * 4


def test_an_extended_label_does_not_join_a_swept_one():
    uses = [LabelUse("x", 0, "e", {"w": 1, "c": 1}), LabelUse("x", 1, "e", {"w": 2, "c": 1})]
    assert distinct_labels([*uses, LabelUse("x[w=1]", 2, "e", {"w": 1, "c": 3})]) == [
        "x[w=1,c=1]",
        "x[w=2]",
        "x[w=1,c=3]",
    ]


def test_notes_failures_and_settings_are_stated(figures):
    failures = [{"env": "e", "policy": "x", "seed": 7, "round": 3, "message": "ZeroDivisionError"}]
    cell = {"x": {"settings": {"window": 50}}}
    a = folder("a", {("e", "x"): [1, 2]}, cell=cell, note="Gamma was fitted.", failures=failures)
    page = words(write_report([a], a))
    for fact in ("Gamma was fitted.", "1 run failed", "ZeroDivisionError", "window=50"):
        assert fact in page


def test_many_arms_name_the_most_played(figures):
    a = folder("a", {("e", "x"): [1]}, first_seed=77, arms=[f"item {i}" for i in range(80)])
    write_report([a], a)
    assert {"item 77", "item 77 (100%)", "68 more"} <= set(texts(figures["arms_e"]))


def test_every_policy_has_a_line_style_of_its_own():
    assert len({str(style) for style in line_styles(map(str, range(48))).values()}) == 48


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    root = tmp_path_factory.mktemp("awkward")
    regrets = {("../$e_1$ <b>&", label): [i, i + 1 + i % 3] for i, label in enumerate(AWKWARD)}
    cell = {label: {"settings": {"text": label * 9}} for label in AWKWARD}
    source = folder(root / "a", regrets, arms=AWKWARD, cell=cell, note="<script>")
    long = ReportTable("long", "A % of $", pd.DataFrame({"[n]": range(100), "x": np.linspace(-1, 1, 100)}))
    return write_report([source], root / "r", "<script>", [Section("<script>", ["<script>", long])]).parent


def test_awkward_text_stays_text(awkward):
    page = (awkward / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert all(label in words(awkward / "report.html") for label in AWKWARD)
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    stored = list(pd.read_csv(awkward / "tables/regret.csv")["policy"])
    assert "'=1+1" in stored
    assert list(map(from_csv_text, stored)) == AWKWARD
    assert sorted(path.name for path in awkward.parent.iterdir()) == ["a", "r"]
    assert all(re.fullmatch(r"[a-z0-9_-]+\.[a-z]+", path.name) for path in awkward.glob("*/*"))


def test_awkward_text_reaches_the_legends(awkward, figures):
    write_report([awkward.parent / "a"], Path("r"))
    regret = next(figure for name, figure in figures.items() if name.startswith("regret"))
    assert {label.replace("中", "[U+4E2D]") for label in AWKWARD} <= set(texts(regret))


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


def test_escapes():
    assert latex.escape("[a_b] 5% é -1 中") == r"{[}a\_b{]} 5\% \'{e} $-$1 {[}U+4E2D{]}"
    assert markdown.escape("sw_ucb[w=5] _a_ a|b [x](y)\n<i>") == r"sw_ucb[w=5] \_a\_ a\|b [x]\(y) \<i\>"


@drawing("test.titled")
def titled(title):
    figure, (axes,) = new_figure(size=(2, 2))
    axes.set_title(title)
    return figure


def test_sections_alone():
    before = dict(mpl.rcParams)
    frame = pd.DataFrame({"n": [1, 2], "x": [0.25, np.nan], "ok": [True, False]})
    items = [
        "Some words.",
        ReportTable("t", "One.", frame),
        ReportTable("t", "Two.", frame[:0]),
        Picture("p", "Three.", partial(titled, "$\\frac$")),
    ]
    page = write_report([], Path("r"), "Title", [Section("Mine", items)])
    assert "Mine Some words. n x ok 1 0.25 yes 2 – no One." in " ".join(words(page).split())
    assert Path("r/tables/t_2.csv").read_text() == "n,x,ok\n"
    assert Path("r/figures/p.png").read_bytes().startswith(b"\x89PNG")
    assert Path("r/figures/p.pdf").read_bytes().startswith(b"%PDF")
    assert dict(mpl.rcParams) == before


def test_log_scales_have_plain_ticks():
    figure, (axes,) = new_figure(size=(2, 2))
    axes.loglog([1, 1000], [2, 3])
    render(lambda: figure)
    assert "100" in texts(figure)
    assert "$" not in "".join(texts(figure))


def test_a_new_report_removes_only_the_last_reports_files():
    write_report([], Path("r"), sections=[Section("s", [ReportTable("old", "", pd.DataFrame({"n": [1]}))])])
    Path("r/tables/mine.csv").touch()
    write_report([], Path("r"))
    assert [path.name for path in Path("r/tables").iterdir()] == ["mine.csv"]


def test_command_on_a_real_run_reads_only_the_store():
    run = "run env=abrupt env.horizon=50 policy=uep_smoothing trace=true compiled=false runs=2 n_jobs=1 out=a"
    assert main(run.split()) == 0
    shutil.rmtree("outputs")
    stored = {path: path.read_bytes() for path in Path("a").iterdir()}
    script = (
        "import sys; from nsbench._cli.main import main; assert main(['report', 'a']) == 0;"
        "assert not {'numba', 'torch', 'hydra', 'matplotlib.pyplot'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, str(Path("a/report.html")), "")
    assert Path("a/figures/trace_abrupt_uep_smoothing.png").exists()
    assert {path: path.read_bytes() for path in stored} == stored
    assert not Path("outputs").exists()


def test_missing_curves_leave_the_tables(figures, capsys):
    (folder("a", {("e", "x"): [1, 2]}) / "curves.parquet").unlink()
    assert main(["report", "a"]) == 0
    assert "has no curves.parquet" in capsys.readouterr().err
    assert not figures


@pytest.mark.parametrize(
    ("arguments", "damage", "message"),
    [
        ("nowhere", {}, "Name a folder that 'nsbench run' wrote"),
        ("a out=r", {}, "Write --out r"),
        ("a --out a/runs.csv", {}, "Name another folder"),
        ("a", {"curves.parquet": "junk"}, "cannot read"),
        ("a", {"runs.csv": "env,policy,seed,regret\n"}, "has no runs"),
        ("a", {"runs.csv": "env,policy,seed,regret\ne,y,0,1\n"}, "which its manifest lacks"),
        ("a", {"manifest.json": json.dumps({"format": 1, "complete": True})}, "is damaged"),
    ],
)
def test_bad_input(arguments, damage, message, capsys):
    a = folder("a", {("e", "x"): [1, 2]})
    for name, text in damage.items():
        (a / name).write_text(text)
    assert main(["report", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not (a / "tables").exists()


def test_long_fractions_are_cut_short_unless_that_hides_the_difference():
    def labels(*alphas):
        return distinct_labels([LabelUse("p", i, "e", {"alpha": alpha}) for i, alpha in enumerate(alphas)])

    assert labels(2**0.5, 1.0) == ["p[alpha=1.414213]", "p[alpha=1]"]
    assert labels(1.00000001, 1.00000002) == ["p[alpha=1.00000001]", "p[alpha=1.00000002]"]
