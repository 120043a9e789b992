"""The whole command, on the real experiments cut down to a few hundred rounds of plain Python."""

import pandas as pd
import pytest

from nsbench._cli.main import main
from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._config.parse.overrides import parse_overrides
from nsbench._report.build import write_report
from nsbench._reproduce import command, grids
from nsbench._reproduce.grids import PaperExperiment, checked_options, grid_of
from nsbench._reproduce.uep import smoothness


def small_grid(overrides, catalog):
    experiment = overrides["experiment"]
    smaller = {
        "compiled": False,
        "env.horizon": {"uep_weights": 200, "uep_growth": [30, 60]}.get(experiment, 60),
    }
    if experiment.startswith("uep"):
        smaller["policy.predictor"] = "smoothing"
    return build_grid(overrides | smaller, catalog)


@pytest.fixture(autouse=True)
def small(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(grids, "build_grid", small_grid)
    monkeypatch.setattr(smoothness, "PATHS", 5)
    # The standard part of the report has tests of its own.
    monkeypatch.setattr(command, "write_report", lambda folders, out, **rest: write_report([], out, **rest))


def run(*words):
    return main(["reproduce", *words, "n_jobs=1"])


@pytest.mark.slow
def test_all_with_one_run(tmp_path, capsys):
    assert run("all", "runs=1", "out=out") == 0
    out, printed = tmp_path / "out", capsys.readouterr().out
    comparison, claims = pd.read_csv(out / "comparison.csv"), pd.read_csv(out / "claims.csv")
    assert list(comparison)[:7] == ["paper", "table", "env", "policy", "published", "ours", "match"]
    assert comparison["paper"].value_counts().to_dict() == {
        "uep": 45 + 12 + 115,
        "fdsw": 36,
        "piecewise": 14,
        "literature": 41,
        "russac": 12,
    }
    sources = comparison["source"].value_counts().drop("published").to_dict()
    assert sources == {"an independent implementation": 18, "the authors' code": 4}
    assert "| published" not in (out / "tables" / "literature_independent.md").read_text("utf-8")

    cells = comparison.set_index(["paper", "table", "env", "policy"])
    assert [cells.loc[("uep", table, "high_freq", "uep"), "published"] for table in "134"] == [
        28.8,
        30.3,
        22.8,
    ]
    runs = pd.read_csv(out / "uep_baselines" / "runs.csv").set_index(["env", "policy"])
    assert cells.loc[("uep", "4", "abrupt", "moss"), "ours"] == runs.loc[("abrupt", "moss"), "regret"]

    assert claims["verdict"].tolist() == ["undecided"] * 14
    assert "UEP's average rank among the 23" in printed
    page = (out / "report.html").read_text("utf-8")
    assert "fitted to its tables" in page
    assert ">Findings<" in page
    assert len(list(out.glob("figures/*.png"))) == 8
    assert [path.name for path in out.glob("tables/*.md") if "nan" in path.read_text("utf-8").lower()] == []


def test_a_repeat_recomputes_nothing_and_gives_the_same_files(tmp_path, capsys):
    files = []
    for _ in range(2):
        assert run("piecewise", "runs=5", "out=out") == 0
        files.append(
            [(tmp_path / "out" / name).read_text("utf-8") for name in ("comparison.csv", "claims.csv")]
        )
    assert "70 cached, 0 to compute" in capsys.readouterr().err
    assert files[0] == files[1]


@pytest.mark.slow
def test_a_repeat_examines_nothing_until_a_file_is_lost_or_the_code_changes(tmp_path, capsys, monkeypatch):
    def examined():
        assert run("piecewise", "runs=1", "out=out") == 0
        printed, messages = capsys.readouterr()
        assert "Furthest from the thesis" in printed
        return "testing the claims" in messages

    assert [examined(), examined()] == [True, False]
    for name in ("tables/verdicts.tex", "claims.csv", "report.html", "piecewise/curves.parquet"):
        (tmp_path / "out" / name).unlink()
        examined()
        assert (tmp_path / "out" / name).exists()
    assert not examined()
    monkeypatch.setattr("nsbench._report.fingerprint._software", lambda: ["other"])
    assert [examined(), examined()] == [True, False]


@pytest.mark.slow
def test_report_builds_the_reproduction_again(tmp_path, monkeypatch, blank_figures):
    monkeypatch.setattr(command, "write_report", write_report)
    assert run("piecewise", "runs=1", "out=out") == 0
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    page = (moved / "report.html").read_bytes()
    (moved / "report.html").unlink()
    assert main(["report", "moved"]) == 0
    assert (moved / "report.html").read_bytes() == page
    assert main(["report", "moved/piecewise", "--out", "moved"]) == 2
    assert (moved / "claims.csv").exists()


@pytest.mark.slow
def test_other_results_are_replaced_only_on_request(tmp_path, capsys):
    assert run("piecewise", "runs=1", "out=out") == 0
    before = (tmp_path / "out" / "comparison.csv").read_bytes()
    for other in (["piecewise", "runs=2"], ["piecewise", "seed=7"], ["fdsw", "runs=1"]):
        assert run(*other, "out=out") == 2
        assert "overwrite=true" in capsys.readouterr().err
    assert (tmp_path / "out" / "comparison.csv").read_bytes() == before
    assert run("piecewise", "runs=2", "out=out", "overwrite=true") == 0
    assert set(pd.read_csv(tmp_path / "out" / "comparison.csv")["ours_runs"]) == {2}


@pytest.mark.slow
def test_a_repeat_may_bring_studies_that_the_release_which_wrote_the_folder_lacked(tmp_path, monkeypatch):
    paper = command.PAPERS["piecewise"]
    assert run("piecewise", "runs=1", "out=out") == 0
    more = paper._replace(studies=[*paper.studies, PaperExperiment("geometric", 1)])
    monkeypatch.setitem(command.PAPERS, "piecewise", more)
    assert run("piecewise", "seed=0", "out=out") == 2
    assert run("piecewise", "runs=1", "out=out") == 0
    assert (tmp_path / "out" / "geometric" / "runs.csv").exists()


@pytest.mark.parametrize("name", ["runs.csv", "report.html", "reproduction.json"])
def test_a_folder_of_something_else_is_left_alone(tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    assert run("piecewise", "runs=1", "out=out") == 2
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine"]


def test_the_default_folder_is_a_new_one_under_outputs(tmp_path):
    assert run("piecewise", "seed=3,4") == 0
    (runs,) = tmp_path.glob("outputs/*/piecewise/runs.csv")
    assert set(pd.read_csv(runs)["seed"]) == {3, 4}
    assert (runs.parents[1] / "report.html").exists()


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["fdws"], "Did you mean 'fdsw'"),
        (["runs=2"], "the paper comes first"),
        (["uep", "fdsw"], "expected KEY=VALUE"),
        (["uep", "policy.window=5"], "nsbench run experiment="),
        (["uep", "trace=true"], "takes only runs"),
        (["uep", "run=5"], "Did you mean 'runs'"),
        (["uep", "runs=0"], "runs"),
        (["uep", "runs=2", "seed=1"], "not both"),
    ],
)
def test_bad_usage_is_refused_before_any_work(tmp_path, capsys, words, advice):
    assert run(*words) == 2
    assert advice in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "side", "seeds"),
    [
        ([], False, [0, 1, 2]),
        (["runs=5"], False, [0, 1, 2, 3, 4]),
        (["runs=5"], True, [0, 1, 2]),
        (["runs=2"], True, [0, 1]),
        (["seed=range(7,12)"], True, [7, 8, 9]),
    ],
)
def test_a_side_study_is_cut_short_and_never_extended(words, side, seeds):
    catalog = Catalog([])
    options = checked_options(parse_overrides(words, catalog))
    assert list(grid_of(PaperExperiment("piecewise", 3, side), options, catalog).cells[0].seeds) == seeds
