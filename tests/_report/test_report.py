"""Whole reports, on folders whose every number is chosen here."""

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
from made_up import folder, rows, texts, words

from nsbench._cli.main import main
from nsbench._report.build import write_report
from nsbench._report.content import Picture, ReportTable, Section, drawing
from nsbench._report.figures.layout import new_figure


def test_regret_table(figures):
    regrets = {("e", "x"): [4, 6], ("e", "y"): [1, 3], ("e", "z"): [8, 8]}
    regrets |= {("f", "x"): [1, 1], ("f", "y"): [1, 1], ("f", "z"): [2, 4]}
    write_report([folder("a", regrets, cell={"z": {"told": "the number of changes"}})], Path("r"))
    assert rows("regret") == [
        ["y", "**2.0 ± 1.4**", "**1.0 ± 0.0**", "1.00"],
        # Two runs show no gap, so all are bold.
        ["x", "**5.0 ± 1.4**", "**1.0 ± 0.0**", "1.50"],
        ["z \\*", "**8.0 ± 0.0**", "**3.0 ± 1.4**", "3.00"],
    ]
    assert "Told the number of changes" in Path("r/tables/regret.md").read_text("utf-8")
    assert r"x & \textbf{\boldmath 5.0 $\pm$ 1.4} & \textbf{" in Path("r/tables/regret.tex").read_text()
    first = pd.read_csv("r/tables/regret.csv").iloc[0]
    assert (first["mean"], first["ci_high"]) == pytest.approx((5, 5 + 12.7062), rel=1e-5)
    per_env = {f"{kind}_{env}" for kind in ("gaps", "regret", "arms") for env in "ef"}
    assert set(figures) == {"critical_difference", "profile", *per_env}


def test_with_one_run_only_the_lowest_is_bold(blank_figures):
    page = words(write_report([folder("a", {("e", "x"): [3], ("e", "y"): [4]})], Path("r")))
    assert [row[1] for row in rows("regret")] == ["**3.0**", "4.0"]
    assert "too few runs for a test, so bold marks only the lowest" in page


@pytest.mark.slow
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


def test_notes_failures_and_settings_are_stated(blank_figures):
    failures = [{"env": "e", "policy": "x", "seed": 7, "round": 3, "message": "ZeroDivisionError"}]
    cell = {"x": {"settings": {"window": 50}}}
    a = folder("a", {("e", "x"): [1, 2]}, cell=cell, note="Gamma was fitted.", failures=failures)
    page = words(write_report([a], a))
    for fact in ("Gamma was fitted.", "1 run failed", "ZeroDivisionError", "window=50"):
        assert fact in page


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


def test_a_new_report_removes_only_the_last_reports_files():
    write_report([], Path("r"), sections=[Section("s", [ReportTable("old", "", pd.DataFrame({"n": [1]}))])])
    Path("r/tables/mine.csv").touch()
    write_report([], Path("r"))
    assert [path.name for path in Path("r/tables").iterdir()] == ["mine.csv"]


@pytest.mark.slow
def test_command_on_a_real_run_reads_only_the_store():
    run = "run env=abrupt env.horizon=50 policy=uep_smoothing trace=true compiled=false runs=2 n_jobs=1 out=a"
    assert main(run.split()) == 0
    shutil.rmtree("outputs")
    stored = {path: path.read_bytes() for path in Path("a").iterdir()}
    script = (
        "import sys; from nsbench._cli.main import main; assert main(['report', 'a']) == 0;"
        "assert not {'numba', 'torch', 'hydra', 'matplotlib.pyplot', 'scipy.stats'} & set(sys.modules)"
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
