"""`nsbench run` and `nsbench.run`, as users meet them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from support import command, stored

import nsbench

BASE = "run env=abrupt policy=ucb1 n_jobs=1"


def test_files_and_table(cli):
    status, out, _ = cli(
        "run -m env=abrupt,static policy=ucb1,sw_ucb policy.window=50,100 runs=4 n_jobs=1 out=o"
    )
    runs, summary = stored("o"), pd.read_csv("o/summary.csv")
    assert status == 0
    assert list(runs)[:5] == ["env", "policy", "seed", "regret", "pseudo_regret"]
    assert list(summary) == [
        "env",
        "policy",
        "runs",
        "mean",
        "std",
        "ci_low",
        "ci_high",
        "rank",
        "policy.window",
    ]
    assert list(summary.policy[:3]) == ["ucb1", "sw_ucb[window=50]", "sw_ucb[window=100]"]
    first = runs.regret[:4]
    assert summary.ci_high[0] == pytest.approx(first.mean() + 3.182446 * first.std() / 2)
    assert list(summary["rank"][:3]) == list(summary["mean"][:3].rank())
    assert f"{first.mean():.1f} ± {first.std():.1f}" in out

    shutil.move("o", "moved")
    shutil.rmtree("outputs")
    curves = nsbench.load("moved").curves
    assert curves[curves.t == 1000].regret.to_numpy() == pytest.approx(runs.regret, rel=1e-6)
    assert json.loads(Path("moved/manifest.json").read_text())["cells"][1]["settings"]["window"] == 50


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("env=abrubt", "Did you mean 'abrupt'"),
        ("policy=ubc1", "Did you mean 'ucb1'"),
        ("rnus=3", "Did you mean 'runs'"),
        ("policy=sw_ucb policy.widow=3", "Did you mean 'policy.window'"),
        ("policy.window=3", "policy.window"),
        ("policy=discounted_ucb policy.gamma=1.5", "(0, 1]"),
        ("policy=discounted_ucb policy.gamma=nan", "policy.gamma"),
        ("policy=sw_ucb policy.window=0", "policy.window"),
        ("policy=sw_ucb policy.window=2.5", "whole number"),
        ("policy=sw_ucb policy.window=true", "whole number"),
        ("policy.alpha=inf", "policy.alpha"),
        ("policy.target=x.py:X", "policy.target"),
        ("policy=uep policy.device=nowhere", "policy.device"),
        ("runs=0", "runs must be"),
        ("runs=2,3", "one value"),
        ("runs=2 seed=1", "not both"),
        ("seed=-1", "seed must be"),
        ("seed='range(5,0)'", "empty sweep"),
        ("'policy=glob(zz*)'", "empty sweep"),
        ("seed='range(5'", "cannot read"),
        ("n_jobs=0", "n_jobs"),
        ("env.horizon=-5", "env.horizon"),
        ("env.horizon=1e12", "1_000_000_000"),
        ("env=switching env.n_arms=1000000", "env.n_arms"),
        ("env.change_points=[500,100]", "rising order"),
        ("env.change_points=[1000]", "below 1,000"),
        ("'policy=glob(*)' runs=1000000", "the limit"),
        ("env=piecewise env.means=[[0.1,1.2]]", "1.2 is not in [0, 1]"),
        ("env=pools", "env.path"),
        ("policy=custom", "policy.target"),
        ("hydra.run.dir=x", "out=DIR"),
        ("hydra/launcher=joblib", "n_jobs=N"),
        ("out=file/under", "cannot write"),
        ("cache_dir=file", "cannot write"),
        ("backend=dask", "address="),
        ("abrupt", "KEY=VALUE"),
        ("--config-dir nowhere", "--config-dir"),
        ("--bogus", "--bogus"),
    ],
)
def test_bad_input_exits_2_before_any_work(cli, words, advice):
    Path("file").touch()
    status, out, err = cli(f"{BASE} {words}")
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert advice in err
    assert [path.name for path in Path().iterdir()] == ["file"]


def test_other_results_are_never_overwritten(cli):
    assert cli(f"{BASE} seed=0 out=007")[0] == cli(f"{BASE} runs=1 out=007")[0] == 0
    before = Path("007/runs.csv").read_text()
    for change in ("seed=1", "seed=0 policy.alpha=1", "seed=0 env=static", "seed=0 curve_points=5"):
        assert cli(f"{BASE} {change} out=007")[0] == 2
    Path("007/manifest.json").unlink()
    assert cli(f"{BASE} seed=0 out=007")[0] == 2
    assert Path("007/runs.csv").read_text() == before
    assert cli(f"{BASE} seed=1 out=007 overwrite=true")[0] == 0
    assert list(stored("007").seed) == [1]


def test_only_what_is_missing_is_computed(cli):
    cli(f"{BASE} seed=3,1")
    assert "2 cached, 3 to compute" in cli(f"{BASE} runs=5 out=mixed")[2]
    assert "0 cached" in cli(f"{BASE} runs=5 policy.alpha=1")[2]
    assert "0 cached" in cli(f"{BASE} runs=5 cache=false out=fresh")[2]
    assert stored("mixed").equals(stored("fresh"))
    assert nsbench.load("mixed").curves.equals(nsbench.load("fresh").curves)


@pytest.mark.slow
def test_results_do_not_depend_on_workers_or_the_rest_of_the_grid():
    grid = {
        "env": "abrupt,obd_gradual",
        "policy": "thompson,uep",
        "params": {"env.horizon": 80},
        "cache": False,
    }
    one, two = (nsbench.run(**grid, runs=5, n_jobs=n_jobs).runs for n_jobs in (1, 2))
    alone = nsbench.run(**grid, seed=3, n_jobs=1).runs
    assert one.equals(two)
    assert alone.equals(one[one.seed == 3].reset_index(drop=True))


@pytest.mark.slow
def test_editing_a_policy_invalidates_its_results_and_compiled_code_and_no_others():
    shutil.copytree(Path(nsbench.__file__).parent, "nsbench")  # `python -m` finds this copy first.
    words = "run env=static policy=ucb1,uniform runs=2 n_jobs=1 out="
    assert command(f"{words}before").returncode == 0
    source = Path("nsbench/policies/rules/ucb.py")
    source.write_text(
        source.read_text().replace("return self.alpha * math", "return 0.5 * self.alpha * math")
    )
    assert "2 cached, 2 to compute" in command(f"{words}after").stderr
    halved = nsbench.run("static", {"ucb1": {"alpha": 2**0.5 / 2}}, runs=2, cache=False).runs
    assert list(stored("after").regret[:2]) == list(halved.regret) != list(stored("before").regret[:2])


@pytest.mark.parametrize("words", ["--help", "list", "--version", "run --help"])
def test_light_commands_import_nothing_heavy(words):
    done = command(words, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "nsbench._cli.main" in imported
    assert not imported & {"torch", "numba", "pandas", "matplotlib", "hydra"}


def test_cfg_shows_an_experiments_settings_and_runs_nothing(cli):
    config = yaml.safe_load(cli("run experiment=fdsw_datasets policy=sw_ucb policy.alpha=2 --cfg")[1])
    assert config["policy"]["sw_ucb"]["on obd_gradual"]["changes"] == 2
    assert config["policy"]["sw_ucb"]["on obd_abrupt"]["alpha"] == 2
    assert not list(Path().iterdir())


def test_a_policy_told_the_number_of_changes_is_marked(cli):
    out = cli("run experiment=fdsw_datasets env=obd_abrupt policy=ucb1,sw_ucb env.horizon=100 n_jobs=1")[1]
    assert "sw_ucb *" in out
    assert "ucb1 *" not in out
    assert "* told the number of changes" in out


def test_every_experiment_composes(cli):
    for path in (Path(__file__).parents[2] / "conf/experiment").glob("*.yaml"):
        assert cli(f"run experiment={path.stem} --cfg")[0] == 0


def test_python_api():
    params = {"policy.window": [10, 20], "env.change_points": [100, 200]}
    results = nsbench.run(env="abrupt", policy=["sw_ucb"], params=params, seed=np.arange(2), n_jobs=1)
    assert list(results.summary.policy) == ["sw_ucb[window=10]", "sw_ucb[window=20]"]
    assert results.manifest["envs"]["abrupt"]["change_points"] == [100, 200]
    assert "avg rank" in repr(results)
    with pytest.raises(nsbench.UsageError, match="runs must be"):
        nsbench.run("abrupt", "ucb1", runs=0)


def test_traces_line_up_with_curves():
    results = nsbench.run("smooth", "uep_smoothing,ucb1", runs=2, trace=True, curve_points=50, n_jobs=1)
    played = results.traces[results.traces.played]
    assert list(played.arm) == list(results.curves[results.curves.policy == "uep_smoothing"].arm)
    assert (played.forecast - played["mean"]).abs().median() < 0.03


@pytest.mark.slow
def test_it_can_be_called_from_a_hydra_app():
    script = "import hydra, nsbench\nwith hydra.initialize_config_dir('/', version_base='1.3'):\n"
    script += (
        "    nsbench.run('static', 'ucb1', runs=1)\n    print(hydra.compose(overrides=['+mine=1']).mine)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "1"


def test_a_folder_of_format_1_opens_whole():
    results = nsbench.load(Path(__file__).parents[1] / "data" / "format_1")
    assert list(results.runs.regret) == pytest.approx([4.69165, 4.75604, 5.81101, 5.29692], abs=1e-5)
    assert (len(results.summary), len(results.curves), len(results.traces)) == (2, 16, 32)
    assert results.manifest["envs"]["abrupt"]["change_points"] == [4, 8, 12, 16]


def test_a_newer_format_is_refused(cli):
    cli(f"{BASE} runs=1 out=o")
    Path("o/manifest.json").write_text('{"format": 99}')
    with pytest.raises(nsbench.UsageError, match="Upgrade"):
        nsbench.load("o")
