"""What each release offered still works. It wrote the folders in its part of data/, from the files there."""

import inspect
import pickle
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import nsbench

DATA = Path(__file__).parent / "data"
RELEASES = ["release_0_1", "release_0_2"]


@pytest.fixture
def release(request):
    """The test runs in a copy of what that release stored."""
    stored = DATA / getattr(request, "param", RELEASES[0])
    shutil.copytree(stored, ".", dirs_exist_ok=True, copy_function=shutil.copy)
    return stored


def repeat(cli, folder, extra=""):
    words = shlex.split(nsbench.load(folder).manifest["command"])[1:]
    return cli(f"{shlex.join(words)} {extra}")


def assert_same_runs(release, folder):
    before = nsbench.load(release / folder).runs
    after = before[["env", "policy", "seed"]].merge(nsbench.load(folder).runs)
    assert after.regret.to_numpy() == pytest.approx(before.regret.to_numpy(), rel=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "folder"),
    [
        *(("release_0_1", folder) for folder in ("own", "every_env", "every_policy", "uep", "tuned")),
        ("release_0_2", "own"),
    ],
    indirect=["release"],
)
def test_a_folder_opens_and_takes_a_repeat_of_its_command(cli, release, folder, blank_figures):
    assert len(nsbench.load(folder).curves)
    status, _, err = repeat(cli, folder)
    assert status == 0, err
    assert_same_runs(release, folder)


@pytest.mark.parametrize("release", ["release_0_2"], indirect=True)
def test_a_search_takes_a_repeat_though_its_ranges_are_corrected(cli, release, blank_figures):
    status, _, err = repeat(cli, "tuned")
    assert status == 0, err
    before, after = (
        nsbench.load(folder).runs.query("policy == 'sw_ucb'") for folder in (release / "tuned", "tuned")
    )
    assert list(after.regret) == pytest.approx(list(before.regret), rel=1e-9)
    assert "per_arm" in Path("tuned/tables/searched.csv").read_text()


@pytest.mark.parametrize("release", ["release_0_2"], indirect=True)
def test_an_evaluation_opens_and_takes_a_repeat_though_its_figures_are_corrected(cli, release, blank_figures):
    assert len(nsbench.load("decision").runs) == 20
    status, out, err = repeat(cli, "decision")
    assert status == 0 and "green" in out, err


@pytest.mark.parametrize("release", ["release_0_2"], indirect=True)
def test_notes_on_what_was_told_are_as_they_were(release):
    note = (
        "The defaults of two_views and glr_klucb assume 4 changes. "
        "That happens to be the true number on switching, which may be an advantage."
    )
    assert str(nsbench.load("own")).splitlines()[-1] == note


@pytest.mark.parametrize("release", ["release_0_2"], indirect=True)
def test_a_pickled_policy_says_which_version_it_needs(release):
    with pytest.raises(nsbench.UsageError, match="pickled by another version"):
        pickle.loads(Path("policy.pickle").read_bytes())


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the pickle holds bytecode of Python 3.11")
@pytest.mark.parametrize("release", ["release_0_2"], indirect=True)
def test_a_users_own_pickled_policy_goes_on_from_what_it_had_learnt(release):
    policy = pickle.loads(Path("own_policy.pickle").read_bytes())
    assert policy.select(1, np.random.default_rng(0)) == 2  # It plays its last arm, which was 2.


@pytest.mark.parametrize(("folder", "group"), [("every_env", "env"), ("every_policy", "policy")])
def test_the_same_grid_in_other_words_is_known_and_another_is_refused(cli, release, folder, group):
    names = ",".join(nsbench.load(folder).runs[group])
    assert repeat(cli, folder, "runs=2")[0] == 2
    assert repeat(cli, folder, f"{group}={names}")[0] == 0


def test_old_and_new_runs_of_the_same_settings_are_pooled(cli, release):
    from nsbench._report.analysis.merged_results import MergedResults

    assert (
        cli("run env=static env.horizon=5 policy=uep,uep_recency seed=1 compiled=false n_jobs=1 out=new")[0]
        == 0
    )
    assert list(MergedResults([Path("uep"), Path("new")]).summary.runs) == [2, 2]


@pytest.mark.parametrize("release", RELEASES, indirect=True)
def test_tuned_configs_run(cli, release):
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


@pytest.mark.slow
def test_a_journal_of_format_1_opens_whole_and_goes_on_as_it_would_have(cli, blank_figures):
    """log.csv and next.csv are what the Bandit that wrote it gave."""
    shutil.copytree(DATA / "journal_format_1", ".", dirs_exist_ok=True, copy_function=shutil.copy)
    status, printed, _ = cli("evaluate banners.db policy=uniform runs=10 n_jobs=1 compiled=false")
    assert (status, "The bandit that ran, thompson, has earned" in printed) == (0, True)
    with nsbench.Bandit("banners.db") as bandit:
        assert bandit.log().to_csv(index=False, lineterminator="\n") == Path("log.csv").read_text("utf-8")
        time = bandit.log()["time"].iloc[-1].tz_localize("+01:00")
        choices = [bandit.choose(["red", "grün", 7], time) for _ in range(40)]
    assert "".join(f"{id},{arm},{p:.6f}\n" for id, arm, p in choices) == Path("next.csv").read_text("utf-8")


def test_the_public_names_keep_their_arguments():
    assert {"Results", "RunError", "UsageError", "__version__", "check_policy", "load", "run"} <= set(
        nsbench.__all__
    )
    assert list(inspect.signature(nsbench.run).parameters)[:4] == ["env", "policy", "params", "config_dir"]
    assert list(inspect.signature(nsbench.check_policy).parameters)[:3] == ["policy", "learns", "config_dir"]
