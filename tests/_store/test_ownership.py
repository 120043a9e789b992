"""No command replaces or deletes a file that nsbench did not record as its own."""

import os
from pathlib import Path

import pytest

from nsbench._store.file_names import RECORD

RUN = "run env=static env.horizon=20 policy=ucb1 runs=2 compiled=false n_jobs=1 curve_points=2"
TUNE = "tune env=static env.horizon=20 policy=sw_ucb runs=2 compiled=false n_jobs=1 out=t"
SWEEP = f"{TUNE} policy.window=3,9"

pytestmark = pytest.mark.usefixtures("blank_figures")


def write(name, text="mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report.html", "tables/regret.tex", "figures/regret_static.pdf"])
@pytest.mark.parametrize("reported_before", [False, True], ids=["written by hand", "edited by hand"])
def test_a_report_leaves_the_users_file(cli, name, reported_before):
    cli(f"{RUN} out=o")
    if reported_before:
        assert cli("report o --out paper")[0] == 0
    write(f"paper/{name}")
    before = contents("paper")
    status, _, err = cli("report o --out paper")
    assert (status, contents("paper")) == (2, before)
    assert name in err
    assert cli("report o --out paper --overwrite")[0] == 0
    assert Path("paper", name).read_bytes() != b"mine"


def test_a_report_shares_a_folder_with_other_files_and_survives_new_line_ends(cli):
    cli(f"{RUN} out=o")
    write("paper/tables/mine.tex")
    assert cli("report o --out paper")[0] == 0
    table = Path("paper/tables/regret.tex")
    table.write_bytes(table.read_bytes().replace(b"\n", b"\r\n"))
    cli(f"{RUN} runs=3 out=p")
    assert cli("report p --out paper")[0] == 0
    assert Path("paper/tables/mine.tex").read_text() == "mine"


def test_a_report_with_no_record_is_known_by_its_page(cli):
    cli(f"{RUN} out=o")
    cli("report o")
    Path("o", RECORD).unlink()
    cli(f"{RUN} runs=3 out=p")
    later = Path("o/report.html").stat().st_mtime + 3600
    write("o/tables/regret.tex")
    os.utime("o/tables/regret.tex", (later, later))
    assert "regret.tex was edited" in cli("report p --out o")[2]
    Path("o/tables/regret.tex").unlink()
    assert cli("report p --out o")[0] == 0


@pytest.mark.parametrize("has_record", [True, False])
def test_new_results_take_the_old_report_with_them(cli, has_record):
    cli(f"{RUN} out=o")
    cli("report o")
    if not has_record:
        Path("o", RECORD).unlink()
    write("o/tables/mine.tex")
    cli(f"{RUN} out=o")
    assert Path("o/tables/regret.tex").exists()  # The same results.
    assert "removed the report" in cli(f"{RUN} runs=3 out=o overwrite=true")[2]
    assert list(contents("o/tables")) == [Path("o/tables/mine.tex")]
    assert not [*Path("o").glob("report.html"), *contents("o/figures")]


def test_an_edited_table_is_kept_and_called_stale(cli):
    cli(f"{RUN} out=o")
    cli("report o")
    write("o/tables/regret.tex")
    assert "regret.tex is stale" in cli(f"{RUN} runs=3 out=o overwrite=true")[2]
    assert contents("o/tables") == {Path("o/tables/regret.tex"): b"mine"}


def test_a_report_above_its_results_goes_with_them_and_with_no_others(cli):
    cli(f"{RUN} out=paper/a")
    cli("report paper/a --out paper")
    cli(f"{RUN} out=paper/b")
    assert Path("paper/report.html").exists()
    cli(f"{RUN} runs=3 out=paper/a overwrite=true")
    assert not Path("paper/report.html").exists()


@pytest.mark.parametrize("name", ["summary.csv", "traces.parquet", "manifest.json"])
def test_a_run_leaves_the_users_file(cli, name):
    write(f"o/{name}", '{"format": 1}')
    assert cli(f"{RUN} out=o")[0] == 2
    assert len(contents("o")) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["conf/experiment/tuned.yaml", "conf/policy/sw_ucb_tuned.yaml", "report.html"]
)
@pytest.mark.parametrize("tuned_before", [False, True])
def test_tune_leaves_the_users_file(cli, name, tuned_before):
    Path("t/tuning").mkdir(parents=True)
    if tuned_before:
        assert cli(SWEEP)[0] == 0
    write(f"t/{name}")
    before = contents("t")
    status, _, err = cli(SWEEP)
    assert (status, contents("t")) == (2, before)
    assert name in err


@pytest.mark.slow
@pytest.mark.parametrize(
    "other", [f"{RUN} out=t overwrite=true", f"{SWEEP} policy=sw_ucb,ucb1 overwrite=true"]
)
def test_tune_leaves_another_grids_results(cli, other):
    assert cli(SWEEP)[0] == cli(other)[0] == 0
    before = contents("t")
    assert cli(SWEEP)[0] == cli(f"{TUNE} policy.window=4,5")[0] == 2
    assert contents("t") == before
    assert cli(f"{SWEEP} overwrite=true")[0] == 0


@pytest.mark.slow
def test_tune_repeats_into_its_folder_even_when_an_edit_changes_the_choice(cli):
    source = "class P:\n def __init__(s, n_arms, horizon, arm=2): s.arm = {}\n"
    source += " def select(s, t, rng): return s.arm\n def update(s, t, arm, reward): pass\n"
    write("t/conf/policy/other.yaml")
    for arm, best in (("arm", 1), ("1 - arm % 2", 0)):
        write("p.py", source.format(arm))
        assert cli(f"{TUNE} policy=custom policy.target=p.py:P policy.arm=0,1")[0] == 0
        assert f"arm: {best}" in Path("t/conf/policy/custom_tuned.yaml").read_text()
        Path("t", RECORD).unlink()  # As nsbench 0.1 left it.
    assert Path("t/conf/policy/other.yaml").read_text() == "mine"


def test_pruning_removes_only_what_the_cache_wrote(cli, monkeypatch, tmp_path):
    cli(f"{RUN} cache_dir=c")
    (entry,) = Path("c").iterdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    lookalike = "0123456789abcdef01234567"
    mine = [
        entry / "notes.npz",
        Path("c", lookalike, "cell.json"),
        Path("home/nsbench/compiled", lookalike, "a"),
    ]
    for path in mine:
        write(path)
    assert "0 to compute" in cli(f"{RUN} cache_dir=c")[2]
    assert "pruned results: 1 entries" in cli("cache prune --all cache_dir=c")[1]
    assert {*contents("c"), *contents("home")} == set(mine)
