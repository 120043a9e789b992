import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nsbench
from nsbench._cli.log_options import add_log_options
from nsbench._config.catalog import Catalog
from nsbench._config.parse.overrides import parse_overrides
from nsbench._data.logs.log_format import LogFormat
from nsbench._evaluate.answer import wording
from nsbench._evaluate.command import evaluate
from nsbench._evaluate.log.history import MAX_PERIODS, USUAL_PERIODS, history_of
from nsbench._evaluate.log.rows import LogRows
from nsbench._evaluate.model.rates import RateModel
from nsbench._evaluate.simulation import plan
from nsbench._evaluate.simulation.replay import replay_all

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
    return evaluation, table, wording.printed(evaluation)


@pytest.mark.slow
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
    assert page.count("<img") == 4
    assert "&lt;b&gt;" in page

    assert cli(command)[:2] == (0, printed)
    assert "holds other results" in cli(command.replace("day=1.csv ", "day=1.csv --periods 1 "))[2]
    Path("out/evaluation.csv").write_text("mine")
    assert "was edited" in cli(command)[2]
    assert Path("out/evaluation.csv").read_text() == "mine"


def test_a_steady_winner_is_named_and_shipped_and_its_report_can_be_rebuilt(cli, blank_figures):
    save_totals(*(f"{day},{ad},100,{clicks}" for day in (1, 2) for ad, clicks in (("old", 10), ("=new", 40))))
    status, printed, _ = cli(f"evaluate ads.csv {TOTALS} policy=epsilon_greedy {QUICK} out=out")
    assert (status, printed.splitlines()[0][:20]) == (0, "The best arm is =new")
    assert printed.splitlines()[-1].startswith("Verdict: ship =new.")
    arms, policies = pd.read_csv("out/arms.csv"), pd.read_csv("out/evaluation.csv", index_col="policy")
    assert list(arms.columns) == ["arm", "rate", "rate_low", "rate_high", "chance_best"]
    assert (arms["arm"].tolist(), arms["chance_best"].tolist()) == (["'=new", "old"], [1, 0])
    assert arms["rate"].tolist() == pytest.approx([0.4, 0.1], abs=0.015)
    assert policies.index[policies["recommended"]].tolist() == ["ship_best_arm"]
    assert policies.loc["ship_best_arm", "uplift"] == pytest.approx(0.4 / 0.25 - 1, abs=0.06)

    written = {path: path.read_bytes() for path in Path("out").rglob("*.*") if path.suffix != ".json"}
    for path in (Path("out/report.html"), Path("out/tables/uplift.tex"), Path("ads.csv")):
        path.unlink()
    assert cli("report out")[0] == 0
    assert {path: path.read_bytes() for path in written} == written


@pytest.mark.slow
def test_a_withheld_verdict_has_no_figures_and_its_fix_can_use_the_same_folder(cli, blank_figures):
    clicks = np.random.default_rng(0).binomial(20, [0.2, 0.6], (20, 2)).cumsum(axis=0)
    save_totals(*(f"{day},ad{ad},{20 * (day + 1)},{count}" for (day, ad), count in np.ndenumerate(clicks)))
    command = f"evaluate ads.csv {TOTALS} policy=uniform {QUICK} out=out"
    status, printed, _ = cli(command)
    assert (status, "%" in printed) == (0, False)
    assert printed.splitlines()[-1].startswith("Verdict withheld: the counts look like running totals")
    table = pd.read_csv("out/evaluation.csv")
    assert (len(table), table["recommended"].any(), table["uplift"].notna().any()) == (2, False, False)
    assert "Verdict withheld" in Path("out/report.html").read_text()

    assert "The log has 800 trials" in cli(f"{command} --cumulative")[1]
    assert "holds other results" in cli(command)[2]
    assert cli(f"{command} overwrite=true")[0] == 0
    assert not Path("out/runs.csv").exists()


@pytest.mark.slow
def test_a_command_can_be_repeated_into_the_folder_that_an_earlier_release_wrote(cli, blank_figures):
    save_totals("1,a,20,7", "1,b,20,3", "2,a,20,7", "2,b,20,3")
    command, path = f"evaluate ads.csv {TOTALS} policy=uniform {QUICK} out=out", Path("out/manifest.json")
    cli(command)
    manifest = json.loads(path.read_text()) | {"request": "another grid"}
    path.write_text(json.dumps(manifest | {"versions": manifest["versions"] | {"nsbench": "0.2.0"}}))
    assert cli(command)[0] == 0


def test_neither_the_log_nor_a_reproduction_is_written_over(cli):
    save_totals("1,a,20,7", "1,b,20,3", "2,a,20,7", "2,b,20,3", name="arms.csv")
    assert "which is the log" in cli(f"evaluate arms.csv {TOTALS} out=. overwrite=true")[2]
    Path("papers").mkdir()
    Path("papers/reproduction.json").write_text("{}")
    assert "holds other results" in cli(f"evaluate arms.csv {TOTALS} out=papers")[2]


@pytest.mark.slow
def test_names_change_no_figure():
    tables = []
    for good, bad in ("ab", "ba"):
        lines = (f"{day},{ad},100,{clicks}" for day in (1, 2) for ad, clicks in ((good, 40), (bad, 10)))
        save_totals(*sorted(lines))
        tables.append(evaluated("policy=epsilon_greedy env.batch=200")[1])
    pd.testing.assert_frame_equal(*tables)
    # Its first batch goes to the first arm, which is the good one in half of the worlds.
    assert tables[0].loc[("simulation", "epsilon_greedy"), "mean_uplift"] == pytest.approx(0.2, abs=0.15)


@pytest.mark.slow
@pytest.mark.parametrize(("keys", "played"), [("", {"a"}), ("env.shuffle=true", {"a", "b"})])
def test_a_users_policy_meets_the_arms_in_the_order_of_their_names(keys, played):
    save_totals("1,b,20,3", "1,a,20,15", "2,b,20,3", "2,a,20,15")
    evaluated(f"policy=custom policy.target=always.py:Always out=out {keys}")
    results = nsbench.load("out")
    arms = results.curves.query("policy == 'custom'").groupby("seed")["arm"].first()
    names = np.array(results.manifest["envs"]["log"]["arm_names"])[arms]
    assert set(names) == played
    assert ((results.runs.query("policy == 'custom'")["regret"] == 0) == (names == "a")).all()


@pytest.mark.parametrize(("days", "has_foresight"), [(20, False), (21, True)])
def test_foresight_is_tried_where_the_log_could_show_a_cycle(days, has_foresight):
    day, arm = np.divmod(np.arange(2 * days), 2)
    rows = LogRows(arm, np.full(2 * days, 20.0), np.full(2 * days, 100), 86_400.0 * day)
    grid, _ = plan.plan(RateModel(history_of(["a", "b"], rows, dated=True)), "", {}, Catalog())
    assert ("foresight" in [cell.policy_label for cell in grid.cells]) == has_foresight


@pytest.mark.parametrize("dated", [False, True])
def test_auto_context_is_tried_where_the_log_has_a_clock(dated):
    rows = LogRows(np.arange(4) % 2, np.full(4, 20.0), np.full(4, 100), 86_400.0 * (np.arange(4) // 2))
    model = RateModel(history_of(["a", "b"], rows, dated=dated))
    assert (
        "auto_context" in [cell.policy_label for cell in plan.plan(model, "", {}, Catalog()).grid.cells]
    ) == dated
    if not dated:
        with pytest.raises(
            nsbench.UsageError, match="hourly_ts needs the time of day, and the log has no dates"
        ):
            plan.plan(model, "", {"policy": "hourly_ts"}, Catalog())


def test_worlds_and_replay_tell_a_policy_the_logs_local_time():
    """One ad is clicked only before noon, and the other only after. In UTC, the two would be swapped."""
    rng, times = (
        np.random.default_rng(0),
        pd.date_range("2025-03-03", periods=3000, freq="2min", tz="Etc/GMT-12"),
    )
    ad = rng.integers(2, size=3000)
    clicks = (ad == (times.hour >= 12)) & (rng.random(3000) < 0.9)
    pd.DataFrame({"time": times, "ad": ad, "click": 1 * clicks, "p": 0.5}).to_csv("ads.csv", index=False)
    observe = "def observe(self, t, time, context):\n        self.arm = int(time % 86400 >= 43200)"
    Path("noon.py").write_text(f"{ALWAYS}\nclass Noon(Always):\n    {observe}")
    form = LogFormat("ad", "click", "time", propensity="p")
    uplift = evaluated("policy=custom policy.target=noon.py:Noon runs=4", form)[1]["uplift"]
    assert uplift.xs("custom", level="policy").tolist() == pytest.approx([1, 1], abs=0.25)


def test_a_log_that_cannot_tell_says_how_much_traffic_would():
    """A lead's error is √(2 · 0.1 · 0.9 / 1000), or 13.4% of the rate, and 0.84 + 2.50 of them show."""
    save_totals(*(f"2025-03-0{day},{ad},500,50" for day in (1, 2) for ad in "ab"))
    verdict = evaluated("policy=uniform runs=2 env.horizon=10")[2].splitlines()[-1]
    assert "20% ahead of the rest would take about 8,000 more trials, or 9 more days" in verdict
    assert "A lead of 45% would probably have shown" in verdict


@pytest.mark.slow
def test_noise_gives_no_winner():
    clicks = np.random.default_rng(0).binomial(30, 0.1, (2, 8))
    save_totals(*(f"{day},ad{ad},30,{count}" for (day, ad), count in np.ndenumerate(clicks)))
    _, table, printed = evaluated("policy=epsilon_greedy")
    assert "Verdict: this log cannot tell" in printed
    assert (table["uplift_low"] <= 0).all()
    assert not table["recommended"].any()


def test_a_policy_that_is_told_the_means_is_never_recommended():
    save_totals("1,a,100,70", "1,b,100,10", "2,a,100,70", "2,b,100,10")
    evaluation, table, printed = evaluated("policy=best_fixed_arm")
    assert table.index[table["recommended"]].tolist() == [("simulation", "ship_best_arm")]
    assert evaluation.settings[0].candidates == ["ab_test"]
    assert "best_fixed_arm (told" in printed


@pytest.mark.slow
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


@pytest.mark.slow
def test_compiled_replay_is_the_same_as_plain():
    rng, time = np.random.default_rng(0), np.arange(3000.0)
    arm = rng.integers(0, 2, 3000) + (time > 1500)
    rows = LogRows(arm, 1.0 * (rng.random(3000) < 0.2 * arm), np.ones(3000, int), time, np.full(3000, 0.5))
    history = history_of(["a", "b", "c"], rows, periods=2)
    keys = {"policy": "ab_test", "env.batch": 50}
    grids = (
        plan.plan(RateModel(history), "", keys | {"compiled": on}, Catalog()).grid for on in (True, False)
    )
    compiled, plain = (replay_all(history, grid.cells)["ab_test"] for grid in grids)
    assert compiled == plain
    assert compiled.kept == pytest.approx(1500, rel=0.05)


def test_the_help_gives_the_limits_on_periods():
    parser = argparse.ArgumentParser()
    add_log_options(parser, evaluating=True)
    text = " ".join(parser.format_help().split())
    assert f"at most {MAX_PERIODS} (by default, up to {USUAL_PERIODS} spans" in text


def test_an_uneven_split_is_noted():
    save_totals("1,a,90,5", "1,b,10,2", "2,a,90,5", "2,b,10,2")
    assert "far from even" in evaluated("policy=uniform runs=2")[2]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (TOTALS, "name the log"),
        (f"ads.csv {TOTALS} env=abrupt", "the log is the environment"),
        (f"ads.csv {TOTALS} runs=1", "needs many worlds"),
        (f"ads.csv {TOTALS} --periods 100", "at most 64 periods"),
        (f"ads.csv {TOTALS} policy.target=always.py:Always", "policy=custom"),
        (f"ads.csv {TOTALS} policy=custom policy.target=always.py:Always", "env.lifetimes=always"),
        (f"ads.csv {TOTALS} --ignore user", "no column 'user'"),
        ("ads.csv --arm ad --reward clicks --trials shown --periods 2", "add --time"),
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
