"""What nsbench 0.1 offered still works. It wrote the folders in data/release_0_1, from the files there."""

import inspect
import shlex
import shutil
from pathlib import Path

import pytest

import nsbench

STORED = Path(__file__).parent / "data" / "release_0_1"


@pytest.fixture(autouse=True)
def _in_a_copy(_in_an_empty_folder):
    shutil.copytree(STORED, ".", dirs_exist_ok=True, copy_function=shutil.copy)


def repeat(cli, folder, extra=""):
    words = shlex.split(nsbench.load(folder).manifest["command"])[1:]
    return cli(f"{shlex.join(words)} {extra}")


def assert_same_runs(folder):
    before = nsbench.load(STORED / folder).runs
    after = before[["env", "policy", "seed"]].merge(nsbench.load(folder).runs)
    assert after.regret.to_numpy() == pytest.approx(before.regret.to_numpy(), rel=1e-9)


@pytest.mark.parametrize("folder", ["own", "every_env", "every_policy", "uep", "tuned"])
def test_a_folder_opens_and_takes_a_repeat_of_its_command(cli, folder):
    assert len(nsbench.load(folder).curves)
    status, _, err = repeat(cli, folder)
    assert status == 0, err
    assert_same_runs(folder)


@pytest.mark.parametrize(("folder", "group"), [("every_env", "env"), ("every_policy", "policy")])
def test_the_same_grid_in_other_words_is_known_and_another_is_refused(cli, folder, group):
    names = ",".join(nsbench.load(folder).runs[group])
    assert repeat(cli, folder, "runs=2")[0] == 2
    assert repeat(cli, folder, f"{group}={names}")[0] == 0


def test_old_and_new_runs_of_the_same_settings_are_pooled(cli):
    from nsbench._report.analysis.merged_results import MergedResults

    assert (
        cli("run env=static env.horizon=5 policy=uep,uep_recency seed=1 compiled=false n_jobs=1 out=new")[0]
        == 0
    )
    assert list(MergedResults([Path("uep"), Path("new")]).summary.runs) == [2, 2]


def test_tuned_configs_run(cli):
    assert cli("run --config-dir tuned/conf experiment=tuned compiled=false n_jobs=1 out=again")[0] == 0
    assert nsbench.load("again").runs.equals(nsbench.load("tuned").runs)
    assert cli("run --config-dir tuned/conf env=smooth policy=sw_ucb_tuned --cfg")[0] == 0


@pytest.mark.parametrize(
    "target",
    [
        *(
            ".memories:discounted",
            ".ucb:moss",
            ".kl_ucb:kl_ucb",
            ".thompson:beta_sampler",
            ".greedy:optimistic",
        ),
        *(".dual_view:weighted_views", ".detectors:cusum", ".split_tests:adwin", ".exponential:boltzmann"),
        *(".references:Uniform", ".auto.policy:auto", ".uep.policy:uep", ".uep.predictors:smoothing"),
        *("nsbench._policies.ucb:ucb", "nsbench._policies.memories.discounted"),
    ],
)
def test_a_part_keeps_its_spelling(target):
    from nsbench._usercode.code import find_code

    assert target.endswith(find_code(target, "nsbench.policies").load().__name__)


def test_the_public_names_keep_their_arguments():
    assert {"Results", "RunError", "UsageError", "__version__", "check_policy", "load", "run"} <= set(
        nsbench.__all__
    )
    assert list(inspect.signature(nsbench.run).parameters)[:4] == ["env", "policy", "params", "config_dir"]
    assert list(inspect.signature(nsbench.check_policy).parameters)[:3] == ["policy", "learns", "config_dir"]
