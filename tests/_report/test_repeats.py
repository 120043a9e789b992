"""What is drawn and written again, what is not, and by which process."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest

from nsbench._common.errors import UsageError
from nsbench._report import content, fingerprint
from nsbench._report.build import write_report
from nsbench._report.content import Picture, Section
from nsbench._report.figures import export, render_pool
from nsbench._report.figures.layout import blank_figure
from nsbench._store.ownership import Ownership

RUN = "run env=static env.horizon=20 policy=ucb1 runs=2 compiled=false n_jobs=1 out=o"
drawn = []


@content.drawing("test.label")
def draw(label, frame):
    drawn.append(label)
    figure = blank_figure(1, 1)
    figure.text(0, 0, f"{label} {frame['x'].sum()}")
    return figure


def redrawn(label="a", x=1.0, title="Title", overwrite=False):
    drawn.clear()
    pictures = [
        Picture("first", "", partial(draw, label, pd.DataFrame({"x": [x]}))),
        Picture("second", "", partial(draw, "b", pd.DataFrame({"x": [2.0]}))),
    ]
    write_report([], Ownership(Path("r"), overwrite), title, [Section("s", pictures)])
    return drawn


def test_only_a_figure_whose_data_or_label_changed_is_redrawn():
    assert redrawn() == ["a", "b"]
    page = Path("r/report.html").read_bytes()
    assert redrawn() == []
    assert Path("r/report.html").read_bytes() == page
    assert redrawn(title="Another") == []
    assert redrawn(x=1 + 1e-15) == ["a"]
    assert redrawn(label="c", x=1 + 1e-15) == ["c"]


@pytest.mark.parametrize("change", ["code", "matplotlib"])
def test_other_software_redraws_everything(change, monkeypatch):
    package = shutil.copytree(Path(export.__file__).parent, Path("package/_report"))
    monkeypatch.setattr(fingerprint, "__file__", "package/_report/fingerprint.py")
    monkeypatch.setattr(fingerprint, "_software", fingerprint._software.__wrapped__)
    redrawn()
    assert redrawn() == []
    if change == "code":
        (package / "style.py").write_text("WIDTH = 8")
    else:
        real = fingerprint.version
        monkeypatch.setattr(fingerprint, "version", lambda name: "0" if name == change else real(name))
    assert redrawn() == ["a", "b"]


@pytest.mark.parametrize("suffix", ["png", "pdf"])
def test_a_lost_or_damaged_figure_is_never_reused(suffix):
    redrawn()
    path = Path(f"r/figures/first.{suffix}")
    whole = path.read_bytes()
    path.unlink()
    assert (redrawn(), path.read_bytes()) == (["a"], whole)
    path.write_bytes(whole[:-20])
    with pytest.raises(UsageError, match="was edited"):
        redrawn()
    assert drawn == []  # Refused before any drawing.
    assert (redrawn(overwrite=True), path.read_bytes()) == (["a"], whole)


def test_workers_draw_the_same_from_a_script_with_no_main_guard_and_then_end():
    Path("script.py").write_text("""
import os, pathlib, time
from functools import partial
from nsbench._report import drawing, studio
from nsbench._report.style import blank_figure

def draw(width, parent):
    if os.getpid() != parent:
        pathlib.Path("worker").write_text(str(os.getpid()))
    for _ in range(600):
        if pathlib.Path("worker").exists():
            return blank_figure(width, 1)
        time.sleep(0.1)

render_pool.cpu_count = lambda: 2
drawings = [partial(draw, width, os.getpid()) for width in range(1, 9)]
with render_pool.RenderPool() as here:
    assert here.render_all(drawings) == list(map(export.render, drawings))
""")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert not psutil.pid_exists(int(Path("worker").read_text()))


def test_one_core_starts_no_worker(monkeypatch):
    monkeypatch.setattr(render_pool, "cpu_count", lambda: 1)
    monkeypatch.setattr(render_pool, "ProcessPoolExecutor", None)
    assert len(render_pool.RenderPool().render_all([partial(blank_figure, 1, 1)] * 8)) == 8


def test_a_current_folder_is_left_alone_until_its_runs_are_recomputed(cli):
    def rewritten():
        os.utime("o/runs.csv", (0, 0))
        assert cli(RUN)[0] == 0
        return Path("o/runs.csv").stat().st_mtime > 0

    cli(RUN)
    assert not rewritten()
    cli(RUN.replace("out=o", "out=other cache=false"))
    assert [rewritten(), rewritten()] == [True, False]


@pytest.mark.parametrize("name", ["runs.csv", "summary.csv", "curves.parquet"])
def test_a_repeat_mends_a_folder(cli, name):
    cli(RUN)
    path = Path("o", name)
    whole = path.read_bytes()
    path.write_bytes(whole[:70] + bytes([whole[70] ^ 1]) + whole[71:])
    assert (cli(RUN)[0], path.read_bytes()) == (0, whole)
    path.unlink()
    assert (cli(RUN)[0], path.read_bytes()) == (0, whole)
