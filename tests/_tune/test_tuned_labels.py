"""What can be done with a tuned policy: naming it to `policy=`, and reporting on it."""

from pathlib import Path

import pandas as pd
import pytest
from support import stored

import nsbench

# Its regret is the number of rounds on arm 0.
POLICY = """
class Dial:
    def __init__(self, n_arms, horizon, x=9, extra=0):
        self.bad = 1 + abs(x - horizon // 10) + extra
    def select(self, t, rng):
        return int(t >= self.bad)
    def update(self, t, arm, reward): pass
"""
QUICK = "runs=2 compiled=false n_jobs=1 curve_points=1"
TUNE = f"tune -cd conf env=a,b policy.x=2,3 {QUICK} out=t"
RUN = f"run -cd conf -cd t/conf {QUICK} out=r"


@pytest.fixture(autouse=True)
def _users_files(_in_an_empty_folder, blank_figures):
    files = {
        "dial.py": POLICY,
        "conf/policy/dial.yaml": "target: dial.py:Dial",
        "conf/policy/slow.yaml": "target: dial.py:Dial\nextra: 5",
    }
    for name, horizon in zip("abc", (20, 30, 40), strict=True):
        files[f"conf/env/{name}.yaml"] = f"defaults: [piecewise, _self_]\nmeans: [[0, 1]]\nhorizon: {horizon}"
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def regrets(folder="r"):
    return stored(folder).groupby(["policy", "env"]).regret.mean().to_dict()


DIAL = {("dial_tuned", "a"): 1, ("dial_tuned", "b"): 1}
SLOW = {("slow_tuned", "a"): 6, ("slow_tuned", "b"): 6}


@pytest.mark.parametrize("where", ["experiment=tuned", "env=a,b"])
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("policy=dial_tuned", DIAL),
        ("policy=glob(*_tuned)", DIAL | SLOW),
        ("policy=glob(*_tuned,exclude=dial*)", SLOW),
        ("policy=glob(dial_t*)", DIAL),
        ("policy=glob(*_tuned) ~policy=glob(s*)", DIAL),
    ],
)
def test_a_label_tuned_per_environment_can_be_named(cli, where, words, expected):
    assert cli(f"{TUNE} policy=dial,slow --per-env")[0] == 0
    status, _, err = cli(f"{RUN} {where} {words}")
    assert (status, "warning" in err) == (0, False), err
    assert regrets() == expected


def test_it_has_no_setting_for_another_environment(cli):
    assert cli(f"{TUNE} policy=dial --per-env")[0] == 0
    for words in ("env=c policy=glob(*_tuned)", "env=a,c policy=dial_tuned", "env=c policy=ucb1,dial_tuned"):
        status, _, err = cli(f"{RUN} {words}")
        assert (status, "was tuned for a and b, and has no setting for c." in err) == (2, True)
    status, _, err = cli(f"{RUN} env=a,c policy=glob(*_tuned)")
    assert (status, "no setting for c. It is left out there" in err) == (0, True)
    with pytest.raises(nsbench.UsageError, match="a setting for each environment"):
        nsbench.make_policy("dial_tuned", 2, 20, config_dir=["conf", "t/conf"])


def test_a_glob_means_ucb1_tuned_only_where_nothing_was_tuned(cli):
    assert cli(f"run env=static env.horizon=5 policy=glob(*_tuned) {QUICK} out=plain")[0] == 0
    assert set(stored("plain").policy) == {"ucb_tuned"}
    assert cli(f"{TUNE} policy=dial,ucb_tuned")[0] == 0
    assert cli(f"{RUN} env=c policy=glob(*_tuned)")[0] == 0
    assert set(stored("r").policy) == {"dial_tuned"}
    assert "empty sweep" in cli(f"{RUN} env=c policy=glob(nothing*)")[2]


@pytest.mark.parametrize("again", ["experiment=tuned", "env=a policy=slow_tuned"])
def test_a_deleted_key_stays_deleted(cli, again):
    status, _, err = cli(f"tune -cd conf env=a policy=slow policy.x=2,3 ~policy.extra {QUICK} out=t")
    assert status == 0, err
    assert regrets("t") == {("slow", "a"): 8, ("slow_tuned", "a"): 1}
    assert cli(f"{RUN} {again}")[0] == 0
    assert regrets()["slow_tuned", "a"] == 1


def test_a_deleted_key_of_an_environment_stays_deleted(cli):
    Path("conf/env/late.yaml").write_text("defaults: [a, _self_]\ndelay: 3")
    assert cli(f"tune -cd conf env=late policy=dial policy.x=2,3 ~env.delay {QUICK} out=t")[0] == 0
    assert cli(f"{RUN} experiment=tuned")[0] == 0
    for folder in "tr":
        assert not nsbench.load(folder).manifest["envs"]["late"]["settings"].get("delay")


def test_a_glob_adds_only_tuned_labels_and_none_that_it_excludes(cli):
    entries = "[{sw_ucb: {label: sw_ucb_tuned}}, {thompson: {label: sw_rival}}]"
    Path("conf/experiment").mkdir()
    Path("conf/experiment/mine.yaml").write_text(f"env: [a]\npolicy: {entries}")
    assert cli(f"run -cd conf experiment=mine policy=glob(sw_*,exclude=sw_ucb) {QUICK} out=r")[0] == 0
    assert set(stored("r").policy) == {"sw_klucb", "sw_lb_sda"}


def test_a_swept_value_in_a_saved_label_cannot_be_overridden(cli):
    assert cli(f"tune -cd conf env=a env.horizon=20,30 policy=dial policy.x=2,3 {QUICK} out=t")[0] == 0
    status, _, err = cli(f"{RUN} experiment=tuned env.horizon=50")
    assert (status, "would make the label a[horizon=20] untrue" in err) == (2, True)
    assert "Add the --config-dir that has it" in cli("run -cd t/conf env=static policy=dial_tuned")[2]


def policies_in(path):
    return list(dict.fromkeys(pd.read_csv(path).policy))


def test_the_report_leads_with_each_policy_at_its_best(cli):
    status, _, err = cli(f"{TUNE} policy=dial,slow,uniform")
    assert (status, "uniform has none of the swept parameters" in err) == (0, True)
    page = Path("t/report.html").read_text("utf-8")
    assert page.index(">Tuned policies</h2>") < page.index(">Tuning</h2>")
    assert set(policies_in("t/tables/tuned_regret.csv")) == {"dial_tuned", "slow_tuned", "uniform"}
    assert len(policies_in("t/tables/regret.csv")) == 5
    assert list(pd.read_csv("t/tables/chosen.csv")) == ["chosen", "environments"]
    assert cli("report t --out p --drop *_tuned")[0] == 0
    assert not Path("p/tables/tuned_regret.csv").exists()


def test_the_tuning_section_follows_the_choice_of_policies_and_their_names(cli):
    assert cli(f"{TUNE} policy=dial,slow --per-env")[0] == 0
    assert cli("report t --out p --only dial_tuned --name dial Dial --name a First")[0] == 0
    lines = Path("p/tables/chosen.md").read_text().splitlines()[2:4]
    assert [line.replace(" ", "") for line in lines] == ["|Dial|First|x=2|", "|Dial|b|x=3|"]
    assert [path.stem for path in Path("p/figures").glob("tun*.png")] == ["tuning_dial_x"]
    assert policies_in("p/tables/regret.csv") == ["dial_tuned"]
