"""What a tune leaves beside its results goes when they do."""

import shutil
from pathlib import Path

import pytest

from nsbench._store.leftovers import Leftovers

KEYS = "env=static env.horizon=20 runs=2 compiled=false n_jobs=1 curve_points=2 out=t overwrite=true"
FIRST, OTHER = f"tune {KEYS} policy=sw_ucb policy.window=3,9", f"tune {KEYS} policy=ucb1 policy.alpha=1,2"
RUN = f"run {KEYS} policy=ucb1"
CONFIG = Path("t/conf/policy/sw_ucb_tuned.yaml")
RELEASED = Path(__file__).parents[1] / "data" / "release_0_1" / "tuned"

pytestmark = pytest.mark.usefixtures("blank_figures")


def configs():
    return {path.stem for path in Path("t/conf").rglob("*.yaml")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "left"),
    [
        (OTHER, {"tuned", "ucb1_tuned"}),
        (f"{OTHER} trials=2", {"tuned", "ucb1_tuned"}),
        (f"{FIRST} --per-env", {"tuned"}),
        (RUN, set()),
    ],
)
def test_configs_and_trials_of_an_earlier_tune_go(cli, command, left):
    cli(FIRST)
    status, _, err = cli(command)
    assert (status, configs(), Path("t/tuning").exists()) == (0, left, bool(left))
    assert "stale" not in err


@pytest.mark.slow
@pytest.mark.parametrize("command", [OTHER, RUN])
@pytest.mark.parametrize(("is_old", "is_edited"), [(False, True), (True, True), (True, False)])
def test_only_the_users_files_stay(cli, command, is_old, is_edited):
    shutil.copytree(RELEASED, "t") if is_old else cli(FIRST)
    if is_edited:
        CONFIG.write_text(CONFIG.read_text() + "alpha: 2\n")
    Path("t/tuning/notes.txt").touch()
    status, _, err = cli(command)
    assert (status, CONFIG.exists(), err.count(f"{CONFIG} is stale")) == (0, is_edited, is_edited)
    assert Path("t/tuning/notes.txt").exists()
    assert Path("t/tuning/runs.csv").exists() == (command == OTHER)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "run experiment=tuned runs=3 compiled=false n_jobs=1 out=t overwrite=true",
        f"run {KEYS} policy=sw_ucb_tuned",
        f"tune {KEYS} policy=sw_ucb_tuned policy.alpha=1,2",
        f"run {KEYS} policy=mine",
    ],
)
def test_a_command_that_reads_the_configs_can_be_repeated(cli, command):
    cli(FIRST)
    if "mine" in command:
        Path("t/conf/policy/mine.yaml").write_text("defaults: [sw_ucb_tuned, _self_]\nalpha: 2\n")
    assert [cli(f"{command} --config-dir t/conf")[0] for _ in range(2)] == [0, 0]


@pytest.mark.slow
def test_a_tune_into_a_subfolder_called_tuning_is_not_the_folders_trials(cli):
    cli(FIRST.replace("out=t", "out=t/tuning"))
    assert cli(RUN)[0] == cli(f"{RUN} runs=3")[0] == 0
    assert Path("t/tuning/runs.csv").exists()


def test_removing_a_tunes_results_removes_its_configs_and_trials(cli):
    cli(FIRST)
    Leftovers(Path("t")).remove_results()
    assert (configs(), list(Path("t").rglob("runs.csv"))) == (set(), [])
