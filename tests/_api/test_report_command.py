"""`nsbench report` on a folder in which a command wrote a report of its own."""

import json
import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from nsbench._report.build import write_report
from nsbench._report.content import DRAWINGS, Picture, ReportTable, Section, drawing
from nsbench._report.figures.layout import new_figure
from nsbench._report.figures.render_pool import RenderPool
from nsbench._report.maths import CLOSE, OPEN
from nsbench._store.file_names import ARMS, EVALUATION, RECORD, SECTIONS
from nsbench._store.leftovers import Leftovers

KEYS = "env=static env.horizon=20 runs=2 compiled=false n_jobs=1 curve_points=2"
RUN, SWEEP = f"run {KEYS} policy=ucb1", f"tune {KEYS} policy=sw_ucb policy.window=3,9 out=t"
DATA = Path(__file__).parents[1] / "data"

pytestmark = pytest.mark.usefixtures("blank_figures")


@drawing("test.line")
def line(values):
    figure, (axes,) = new_figure()
    axes.plot(values)
    return figure


def verdict(files=(EVALUATION, ARMS), text="Wait."):
    """As evaluate writes it."""
    items = [text, ReportTable("t", "", pd.DataFrame({"n": [1]})), Picture("p", "", partial(line, [1, 2]))]
    beside = dict.fromkeys(files, b"a\n")
    write_report([], Path("e"), "Which?", [Section("Verdict", items)], files=beside)


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def lose_the_report(folder):
    Path(folder, "report.html").unlink()
    for name in ("tables", "figures"):
        shutil.rmtree(Path(folder, name))


@pytest.mark.parametrize(
    "maker",
    [
        pytest.param("sweep", marks=pytest.mark.slow),
        pytest.param("search", marks=pytest.mark.slow),
        "verdict",
        "withheld",
    ],
)
def test_the_same_report_comes_back_in_a_moved_folder_with_no_cache(cli, maker):
    if maker in ("sweep", "search"):
        assert cli(SWEEP.replace("out=t", "out=e trials=2" if maker == "search" else "out=e"))[0] == 0
    else:
        if maker == "verdict":
            assert cli(f"{RUN} out=e")[0] == 0
        verdict()
    before = contents("e")
    assert ("tables/regret.csv" in before) == (maker in ("sweep", "search"))
    shutil.rmtree("outputs", ignore_errors=True)
    moved = Path(shutil.move("e", "elsewhere/e"))
    assert (cli(f"report {moved}")[0], contents(moved)) == (0, before)
    (moved / RECORD).unlink()
    assert (cli(f"report {moved}")[0], contents(moved)) == (0, before)
    lose_the_report(moved)
    assert (cli(f"report {moved}")[0], contents(moved)) == (0, before)


def test_a_stored_file_of_format_1_is_rebuilt(cli, figures):
    """Folders like it are in users' hands, so it must never be written again to suit the code."""
    shutil.copytree(DATA / "own_report_format_1", "t")
    assert cli("report t")[:2] == (0, f"{Path('t/report.html')}\n")
    assert "<h1>Tuning</h1>" in Path("t/report.html").read_text("utf-8")
    assert Path("t/tables/chosen.csv").read_text() == "chosen,environments\nsw_ucb[window=9],static\n"
    assert Path("t/tables/regret.csv").exists()
    means = figures["tuning_sw_ucb_window"].axes[0].lines[0].get_ydata()
    assert list(means) == pytest.approx([4.2667, 3.6518], abs=1e-4)


def test_the_flags_reach_the_commands_own_part(cli, figures):
    verdict()
    before = contents("e")
    assert cli("report e --out paper --title Mine --width 3.3 --font-size 8")[0] == 0
    assert "<h1>Mine</h1>" in Path("paper/report.html").read_text("utf-8")
    assert figures["p"].get_figwidth() == pytest.approx(3.3)
    assert figures["p"].axes[0].xaxis.label.get_size() == 8
    assert contents("e") == before
    assert cli("report e --name a b")[0] == 2


@pytest.mark.slow
@pytest.mark.parametrize("words", ["t o", "t --regret"])
def test_a_report_on_regret_goes_beside_the_commands_own_and_with_its_results(cli, words):
    cli(SWEEP)
    cli(f"{RUN} out=o")
    before = contents("t")
    assert cli(f"report {words}")[:2] == (0, f"{Path('t/regret/report.html')}\n")
    assert cli(f"report {words} --out t --overwrite")[0] == cli("report o --out t")[0] == 2
    assert before.items() < contents("t").items()
    cli(f"{RUN} out=t overwrite=true")
    assert not [name for name in contents("t") if "report" in name]
    assert cli("report t")[:2] == (0, f"{Path('t/report.html')}\n")


def test_an_older_folder_keeps_its_report_and_is_told_what_to_repeat(cli):
    shutil.copytree(DATA / "release_0_1" / "tuned", "t")
    before = contents("t")
    status, _, err = cli("report t --overwrite")
    assert status == 0
    assert "repeat the command that wrote the folder: nsbench tune env=static" in err
    assert before.items() < contents("t").items()
    assert Path("t/regret/tables/regret.csv").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("]}]}", "", "repeat the command"),
        ('"format": 1', '"format": 2', "Upgrade nsbench"),
        ('"test.line"', '"os.system"', "which this nsbench lacks"),
        ('"folders": []', '"folders": ["../o"]', "is outside the folder"),
        ('"args": [[1, 2]]', '"args": []', "repeat the command"),
        ('"frame": {"frame"', '"frame": {"pickle"', "repeat the command"),
    ],
)
def test_a_damaged_file_loses_nothing_and_a_repeat_mends_it(cli, monkeypatch, old, new, message):
    verdict()
    whole = contents("e")
    assert old in whole[SECTIONS].decode()
    Path("e", SECTIONS).write_text(whole[SECTIONS].decode().replace(old, new))
    before = contents("e")
    with monkeypatch.context() as patch:
        patch.setattr(RenderPool, "render_all", lambda _, drawings, options: [draw() for draw in drawings])
        status, _, err = cli("report e")
    assert (status, contents("e")) == (2, before)
    assert message in err
    verdict()
    assert contents("e") == whole


def test_saved_text_stays_text(cli):
    verdict()
    content = json.loads(Path("e", SECTIONS).read_bytes())
    content["sections"][0]["items"][1]["caption"] = rf"<script>{OPEN}\input{{x}}{CLOSE}"
    Path("e", SECTIONS).write_text(json.dumps(content))
    assert cli("report e")[0] == 0
    assert "<script" not in Path("e/report.html").read_text("utf-8")
    assert r"\input" not in Path("e/tables/t.tex").read_text("utf-8")


@pytest.mark.parametrize("has_record", [True, False])
def test_a_withheld_verdict_replaces_results_and_gives_way_to_later_ones(cli, has_record):
    cli(f"{RUN} out=e")
    verdict()
    Path("e/mine.csv").touch()
    if not has_record:
        Path("e", RECORD).unlink()
    files = Leftovers(Path("e"))
    files.remove_results()
    verdict(files=[ARMS])
    assert {name for name in contents("e") if "/" not in name} == {"report.html", SECTIONS, ARMS, "mine.csv"}
    assert cli(f"{RUN} out=e")[0] == 0
    assert not {"report.html", SECTIONS, ARMS} & contents("e").keys()


@pytest.mark.slow
def test_drawings_keep_the_names_that_folders_store():
    from nsbench._api.report import _import_drawing

    names = {"tune.sweep", "tune.search"}
    names |= {f"evaluate.{figure}" for figure in ("ranking", "rates", "cycles", "uplift", "traffic")}
    papers = ["regret_bands", "estimated_d", "reward_patterns", "one_arm", "growth", "drifts", "sensitivity"]
    for name in names | {f"reproduce.{figure}" for figure in papers}:
        _import_drawing(name)
        assert name in DRAWINGS
