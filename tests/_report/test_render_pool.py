"""Which process draws a figure."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest

from nsbench._report.figures import render_pool
from nsbench._report.figures.layout import blank_figure

SCRIPT = """
import os, pathlib, sys
from functools import partial
from nsbench._report.figures import export, render_pool
from nsbench._report.figures.layout import blank_figure

def draw(width, parent, dies):
    if os.getpid() != parent:
        pathlib.Path("worker").write_text(str(os.getpid()))
        if dies:
            os._exit(1)
    figure = blank_figure(width, 1)
    figure.text(0, 0, "A difference")
    return figure

render_pool.cpu_count = lambda: 2
render_pool._FIGURES_PER_PROCESS = 1
drawings = [partial(draw, width, os.getpid(), "dies" in sys.argv) for width in (1, 2, 3)]
with render_pool.RenderPool() as pool:
    assert pool.render_all(drawings) == list(map(export.render, drawings))
"""


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
@pytest.mark.parametrize("worker", ["lives", "dies"])
def test_a_script_with_no_main_guard_gets_the_same_bytes_and_leaves_no_worker(worker):
    Path("script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, "script.py", worker], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    assert has_ended(int(Path("worker").read_text()))


def test_one_core_starts_no_worker(monkeypatch):
    monkeypatch.setattr(render_pool, "cpu_count", lambda: 1)
    monkeypatch.setattr(render_pool, "ProcessPool", None)
    assert len(render_pool.RenderPool().render_all([partial(blank_figure, 1, 1)] * 8)) == 8


@pytest.mark.slow
def test_a_worker_imports_neither_pandas_nor_scipy():
    modules = "panels, rank_figures, render_pool, sweep_figure, time_figures"
    script = f"import sys; from nsbench._report.figures import {modules}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"pandas", "scipy"} & set(done.stdout.split())
