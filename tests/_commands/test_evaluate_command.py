from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nsbench
from nsbench._commands.evaluate import plan, wording
from nsbench._commands.evaluate.command import evaluate
from nsbench._commands.evaluate.history import Events, history_of
from nsbench._commands.evaluate.replay import replay_all
from nsbench._commands.evaluate.worlds import Model
from nsbench._config.catalog import Catalog
from nsbench._config.overrides import parse_overrides
from nsbench._data.logs import LogFormat

QUICK = "compiled=false n_jobs=1 runs=40 curve_points=20"
TOTALS = "--arm ad --reward clicks --trials shown --time day"
ALWAYS = """
class Always:
    def __init__(self, n_arms, arm=0):
        self.arm = arm

    def select(self, t, rng):
        return self.arm

    def update(self, t, arm, reward):
        pass
"""


def save_totals(*lines, name="ads.csv"):
    Path(name).write_text("\n".join(["day,ad,shown,clicks", *lines, ""]))


def evaluated(keys, form=None):
    form = form or LogFormat("ad", "clicks", "day", trials="shown")
    Path("always.py").write_text(ALWAYS)
    overrides = parse_overrides(f"{QUICK} {keys}".split(), Catalog())
    evaluation = evaluate([Path("ads.csv")], form, overrides, Catalog(), "")
    table = pd.concat(findings.table() for findings in evaluation.settings).set_index(["method", "policy"])
    return evaluation, table, wording.printed(*evaluation[:3])


def test_a_clear_log_gives_a_decision_and_can_be_repeated(cli, blank_figures):
    save_totals("1,<b>,100,70", "1,$x$,100,10", "2,<b>,100,70", "2,$x$,100,10", name="day=1.csv")
    save_totals("3,$x$,100,10", "3,new,100,70")
    command = f"evaluate day=1.csv ads.csv {TOTALS} policy=epsilon_greedy,uniform {QUICK} out=out"
    status, printed, _ = cli(command)
    assert status == 0
    assert printed.splitlines()[-1].startswith("Verdict: deploy epsilon_greedy.")
    assert nsbench.load("out").manifest["envs"]["log"]["horizon"] == 600
    table = pd.read_csv("out/evaluation.csv", index_col="policy")
    assert list(table.columns[:4]) == ["method", "uplift", "uplift_low", "uplift_high"]
    # The best live arm gains 0.7/0.4 − 1, and a tenth of the traffic explores.
    assert table.loc["epsilon_greedy", "uplift_low"] < 0.9 * 0.75 < table.loc["epsilon_greedy", "uplift_high"]
    assert table.loc["uniform", "uplift_low"] < 0 < table.loc["uniform", "uplift_high"]
    page = Path("out/report.html").read_text()
    assert page.count("<img") == 3
    assert "&lt;b&gt;" in page

    assert cli(command)[:2] == (0, printed)
    assert "holds other results" in cli(command.replace("day=1.csv ", "day=1.csv --periods 1 "))[2]
    Path("out/evaluation.csv").write_text("mine")
    assert "was edited" in cli(command)[2]
    assert Path("out/evaluation.csv").read_text() == "mine"


@pytest.mark.parametrize(("keys", "is_named"), [("", True), ("policy=uniform", False)])
def test_the_default_list_says_when_to_add_foresight(cli, monkeypatch, blank_figures, keys, is_named):
    monkeypatch.setattr(plan, "DEFAULT_POLICIES", ("uniform",))
    save_totals("1,a,20,7", "1,b,20,3", "2,a,20,7", "2,b,20,3")
    status, _, said = cli(f"evaluate ads.csv {TOTALS} {keys} {QUICK}")
    assert (status, "policy=auto,foresight" in said) == (0, is_named)


def test_noise_gives_no_winner():
    clicks = np.random.default_rng(0).binomial(30, 0.1, (2, 8))
    save_totals(*(f"{day},ad{ad},30,{count}" for (day, ad), count in np.ndenumerate(clicks)))
    _, table, printed = evaluated("policy=epsilon_greedy")
    assert "Verdict: this log cannot tell" in printed
    assert (table["uplift_low"] <= 0).all()
    assert not table["recommended"].any()


def test_a_policy_that_is_told_the_means_is_never_recommended():
    save_totals("1,a,100,70", "1,b,100,10", "2,a,100,70", "2,b,100,10")
    _, table, printed = evaluated("policy=best_fixed_arm")
    assert table["recommended"].tolist() == [False, True]
    assert "best_fixed_arm (told" in printed


def test_a_log_too_long_to_play_says_so_and_keeps_its_batches_in_proportion(monkeypatch):
    monkeypatch.setattr(plan, "MOST_ROUNDS", 100)
    save_totals(
        *(f"{day},{ad},1000000,{clicks}" for day in (1, 2) for ad, clicks in (("a", 3000), ("b", 1000)))
    )
    evaluation, table, printed = evaluated("policy=uniform env.batch=1,400000")
    assert [findings.cells[0].job.batch for findings in evaluation.settings] == [1, 10]
    assert "100 rounds stood in for the log's 4,000,000" in printed
    assert "Verdict for log[batch=400000]" in printed
    assert (table["uplift_high"] > 0.5).all()
    assert "stood in" not in evaluated("policy=uniform env.horizon=100")[2]


@pytest.mark.parametrize(("rows", "has_figure"), [(2000, True), (400, False)])
def test_replay_weighs_rows_and_gives_no_figure_from_too_few(rows, has_figure):
    """Arm a has a quarter of the rows and 0.6 of them click; b has 0.2. The file lists a's first."""
    log = pd.DataFrame({"ad": np.repeat(["a", "b"], [rows // 4, rows // 4 * 3])})
    log["p"] = np.where(log["ad"] == "a", 0.25, 0.75)
    log["clicks"] = 1 * (log.index % 5 < np.where(log["ad"] == "a", 3, 1))
    log.to_csv("ads.csv", index=False)
    keys = "policy=custom policy.target=always.py:Always env.horizon=50"
    _, table, printed = evaluated(keys, LogFormat("ad", "clicks", propensity="p"))
    replayed = table.loc["replay", "custom"]
    assert replayed["rounds"] == rows // 4
    assert replayed["uplift"] == pytest.approx(0.5 if has_figure else np.nan, nan_ok=True)
    assert ("too few" in printed) != has_figure
    assert "Check the column" not in printed


def test_compiled_replay_is_the_same_as_plain():
    rng, time = np.random.default_rng(0), np.arange(3000.0)
    arm = rng.integers(0, 2, 3000) + (time > 1500)
    events = Events(arm, 1.0 * (rng.random(3000) < 0.2 * arm), np.ones(3000, int), time, np.full(3000, 0.5))
    history = history_of(["a", "b", "c"], events, periods=2)
    keys = {"policy": "ab_test", "env.batch": 50}
    grids = (plan.plan(Model(history), "", keys | {"compiled": on}, Catalog()).grid for on in (True, False))
    compiled, plain = (replay_all(history, grid.cells)["ab_test"] for grid in grids)
    assert compiled == plain
    assert compiled.kept == pytest.approx(1500, rel=0.05)


@pytest.mark.parametrize(
    ("lines", "propensity", "note"),
    [
        (["1,a,50,5,0.5", "2,b,50,9,0.5"], None, "no two arms were live at once"),
        (["1,a,90,5,0.1", "1,b,10,2,0.9", "2,a,90,5,0.1", "2,b,10,2,0.9"], None, "far from even"),
        (["1,a,90,5,0.1", "1,b,10,2,0.9", "2,a,90,5,0.1", "2,b,10,2,0.9"], "p", "the weights average 4.6"),
    ],
)
def test_doubts_are_printed_with_the_verdict(lines, propensity, note):
    Path("ads.csv").write_text("\n".join(["day,ad,shown,clicks,p", *lines]))
    form = LogFormat("ad", "clicks", "day", trials="shown", propensity=propensity)
    assert note in evaluated("policy=uniform runs=2", form)[2]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (TOTALS, "name the log"),
        (f"ads.csv {TOTALS} env=abrupt", "the log is the environment"),
        (f"ads.csv {TOTALS} runs=1", "needs many worlds"),
        (f"ads.csv {TOTALS} --periods 100", "at most 64 periods"),
        (f"ads.csv {TOTALS} policy.target=always.py:Always", "policy=custom"),
        (f"ads.csv {TOTALS} policy=custom policy.target=always.py:Always", "env.lifetimes=always"),
        ("zeros.csv --arm ad --reward clicks", "every reward is 0"),
        ("losses.csv --arm ad --reward clicks", "not clearly above 0"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, words, message):
    Path("always.py").write_text(ALWAYS)
    save_totals("1,a,100,7", "2,a,100,7", "2,b,100,3")
    save_totals("1,a,1,0", "1,b,1,0", name="zeros.csv")
    save_totals("1,a,1,-2", "1,b,1,1", name="losses.csv")
    status, _, errors = cli(f"evaluate {words}")
    assert (status, Path("outputs").exists()) == (2, False)
    assert message in errors
