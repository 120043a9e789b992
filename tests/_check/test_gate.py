import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import stored

import nsbench
from nsbench._check.compare import Verdict, compare
from nsbench._check.noise_tests import _chance_outside, has_moved, runs_to_settle


def runs(regrets, policy="p"):
    return pd.DataFrame({"env": "e", "policy": policy, "seed": range(len(regrets)), "regret": regrets})


def problems(ours, baseline, exact):
    return (line for verdict, line in compare(ours, baseline, exact) if verdict is Verdict.FAILED)


@pytest.mark.parametrize("count", [1, 3, 25])
@pytest.mark.parametrize("factor", [1.3, 1 / 1.3])
def test_a_scaled_policy_fails_however_noisy_it_is(count, factor):
    regrets = np.random.default_rng(0).exponential(100, count)
    assert "moved" in next(problems(runs(regrets * factor), runs(regrets), exact=False))


@pytest.mark.slow
def test_sampling_noise_passes_unless_exact():
    draws = np.random.default_rng(0).normal(40, 10, (200, 2, 25))
    assert sum(bool(list(problems(runs(a), runs(b), exact=False))) for a, b in draws) == 0
    assert list(problems(runs(draws[0, 0] + 1e-6), runs(draws[0, 0]), exact=True))


def test_check_command(cli):
    cli("run env=abrupt policy=ucb1,epsilon_greedy n_jobs=1 out=o")
    baseline = stored("o")
    baseline.to_csv("base.csv", index=False)
    assert cli("check o --against base.csv")[0] == cli("check o --against base.csv --exact")[0] == 0

    greedy = baseline.policy == "epsilon_greedy"
    scaled = baseline.assign(regret=baseline.regret.where(~greedy, baseline.regret * 1.3))
    for changed, word in (
        (scaled, "mean regret moved"),
        (baseline[~greedy], "missing"),
        (baseline[:-1], "missing"),
    ):
        changed.to_csv("o/runs.csv", index=False)
        status, out, _ = cli("check o --against base.csv")
        assert status == 1
        assert f"epsilon_greedy on abrupt: {word}" in out
        assert "ucb1" not in out


@pytest.mark.parametrize(
    "text", ["", "env,policy,seed,regret\n", "a,b\n1,2\n", "env,policy,seed,regret\ne,p,0,\n"]
)
def test_a_baseline_that_could_not_fail_is_refused(cli, text):
    Path("o").mkdir()
    runs([1.0]).to_csv("o/runs.csv", index=False)
    Path("base.csv").write_text(text)
    assert cli("check o --against base.csv")[0] == 2


def fails(new, old, first_seed=0):
    ours = runs(new)
    return bool(list(problems(ours.assign(seed=ours.seed + first_seed), runs(old), exact=False)))


@pytest.fixture(scope="module")
def by_alpha(tmp_path_factory):
    """200 runs each of a sound UCB1, and of one that often locks onto the wrong arm."""
    env = {"piecewise": {"means": [[0.4, 0.6]], "horizon": 20_000}}
    options = {"runs": 200, "n_jobs": 1, "curve_points": 1, "cache": False}
    out = str(tmp_path_factory.mktemp("alphas"))
    results = nsbench.run(env, "ucb1", params={"policy.alpha": [0.7, 0.1]}, out=out, **options)
    return results.runs.regret.to_numpy().reshape(2, 4, 50)


def test_a_policy_that_locks_onto_a_wrong_arm_fails_and_so_does_its_repair(by_alpha):
    for (i, sound), (j, locking) in itertools.product(*map(enumerate, by_alpha)):
        assert fails(locking, sound, 50 * (i != j))
        assert fails(sound, locking, 50 * (i != j))


@pytest.mark.slow
@pytest.mark.parametrize("count", [5, 7, 10, 12])
def test_a_few_ruined_runs_fail(by_alpha, count):
    for (i, old), (j, new) in itertools.product(enumerate(by_alpha[0]), repeat=2):
        ruined = np.where(np.arange(50) < count, 1e6, new)
        assert fails(ruined, old, 50 * (i != j))
        assert fails(old, ruined, 50 * (i != j))


@pytest.mark.slow
@pytest.mark.parametrize("count", [3, 10, 25])
@pytest.mark.parametrize("share", [0.2, 1])
def test_redrawn_runs_of_real_cells_pass(by_alpha, count, share):
    rng, alarms = np.random.default_rng(0), 0
    for cell in [*by_alpha.reshape(2, -1)] * 500:
        fresh, old = rng.choice(cell, (2, count), replace=False)
        alarms += has_moved(np.where(np.arange(count) < share * count, fresh, old), old, paired=True)
    assert alarms <= 3


@pytest.mark.slow
@pytest.mark.parametrize("count", [3, 10, 25])
@pytest.mark.parametrize("spread", [0, 0.5])
def test_a_tenth_more_on_a_quiet_cell_fails(count, spread):
    for new, old in np.random.default_rng(0).normal(100, spread, (20, 2, count)):
        assert fails(1.1 * new, old)
        assert fails(1.1 * new, old, first_seed=100)


def test_ties_in_a_discrete_cell_are_no_evidence():
    assert not fails([2, 2, 0], [1, 1, 0])
    assert not fails([4000] * 3, [0, 0.2, 1])
    assert not fails([4000] * 3 + [0] * 22, [0] * 25)


def test_the_chance_of_strays_is_a_count_of_orderings():
    assert _chance_outside(12, 50, 50, 1) == pytest.approx(math.comb(50, 12) / math.comb(100, 12))
    # The 3 reference runs take any 3 of 7 places, and the draws take the others.
    outside = [min(places) + 6 - max(places) for places in itertools.combinations(range(7), 3)]
    for count in range(5):
        assert _chance_outside(count, 4, 3, 2) == pytest.approx(np.mean(np.array(outside) >= count))


def test_the_runs_said_to_settle_a_change_do():
    rng = np.random.default_rng(0)
    new, old = (
        mean + 60 * (x - x.mean()) / x.std(ddof=1)
        for mean, x in zip((225, 178), rng.normal(size=(2, 12)), strict=True)
    )
    needed = runs_to_settle(new, old, paired=False)
    caught = [has_moved(rng.normal(225, 60, needed), rng.normal(178, 60, needed), False) for _ in range(100)]
    assert 0.65 < np.mean(caught) < 0.95


OURS = "env,policy,seed,regret,reward\ne,p,0,1.25,7\ne,p,1,20.5,8\ne,q,0,3.125,9\ne,q,1,45.75,10\n"


@pytest.fixture
def check(cli):
    def run(baseline, ours=OURS, flag=""):
        Path("ours.csv").write_text(ours, "utf-8", newline="")
        Path("base.csv").write_text(baseline, "utf-8", newline="")
        return cli(f"check ours.csv --against base.csv {flag}")

    return run


def test_a_change_within_the_noise_is_listed(check):
    old = 178 + 60 * np.array([-1, 1] * 6)
    status, out, _ = check(runs(old).to_csv(index=False), runs(old[::-1] + 47).to_csv(index=False))
    assert status == 0
    # 4.732² × 2 × 3927.3 / 47² + 4.732² / 2
    assert "p on e: changed from 178 to 225 (+26.4%), within the noise of 12 runs; about 91 runs" in out
    assert "1 of them changed" in out


@pytest.mark.parametrize(
    "text",
    [
        OURS.replace(",", ";").replace(".", ","),
        OURS.replace(",", "\t"),
        "\ufeff" + OURS.replace("\n", "\r\n"),
        OURS.replace("env,policy,seed,regret", "Env,POLICY,Seed,Regret"),
        OURS.rstrip(),
        OURS + "e,p,0,1.25,7\n",
        "regret,seed,policy,env\n1.25,0,p,e\n20.5,1,p,e\n3.125,0,q,e\n45.75,1,q,e",
    ],
)
def test_a_baseline_is_read_however_it_was_saved(check, text):
    assert check(text, flag="--exact")[:2] == (0, "2 of 2 cells agree with the baseline\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OURS.replace(",q,", ",,"), "line 4: column 'policy' is empty"),
        (OURS.replace("e,p,1", " ,p,1"), "line 3: column 'env' is empty"),
        (OURS + "e,p,1,99,8\n", "lines 3 and 6: seed 1 of p on e has two regrets"),
    ],
)
def test_a_doubtful_row_is_refused_on_either_side(check, text, message):
    for status, _, err in (check(text), check(OURS, text)):
        assert status == 2
        assert message in err


@pytest.mark.parametrize("width", [4, 5])
def test_a_baseline_cut_within_a_row_is_called_so(check, width):
    whole = "".join(",".join(line.split(",")[:width]) + "\n" for line in OURS.splitlines())
    for end in range(whole.index("e,q,0") + 1, whole.index("45.75") + 5):
        if whole[end - 1] != "\n":
            status, _, err = check(whole[:end])
            assert (status, "cut short" in err) == (2, True), whole[:end]


def test_long_seeds_stay_apart(check):
    text = f"env,policy,seed,regret\ne,p,{2**62},1\ne,p,{2**62 + 1},2\n"
    assert check(text, text, "--exact")[0] == 0


def test_labels_that_look_missing_stay_text(cli, blank_figures):
    labels = ["NA", "None", "null", "N/A", "nan", "007", "=1"]
    policies = [{"uniform": {"label": label}} for label in labels]
    results = nsbench.run({"static": {"label": "NA"}}, policies, runs=2, n_jobs=1, out="o")
    assert list(results.summary.policy) == labels
    assert set(results.runs.env) == {"NA"}
    assert [line.split()[0] for line in repr(results).splitlines()[1:]] == labels
    assert cli("report o")[0] == 0
    assert list(pd.read_csv("o/tables/regret.csv", keep_default_na=False).policy)[:5] == labels[:5]

    baseline = pd.read_csv("o/runs.csv", keep_default_na=False, dtype={"policy": str})
    baseline.assign(regret=baseline.regret + 1).to_csv("base.csv", index=False)
    status, out, _ = cli("check o --against base.csv --exact")
    assert status == 1
    assert [line.split(" on NA: 2 of 2 runs moved")[0] for line in out.splitlines()[:-1]] == labels


@pytest.mark.parametrize("lost", [None, "summary.csv", "curves.parquet"])
def test_results_cut_at_any_byte_are_refused(cli, lost):
    nsbench.run("static", "uniform", runs=3, n_jobs=1, out="o")
    path, whole = Path("o/runs.csv"), Path("o/runs.csv").read_bytes()
    if lost:
        Path("o", lost).write_bytes(b"")
    for end in range(len(whole)):
        path.write_bytes(whole[:end])
        with pytest.raises(nsbench.UsageError, match="cut short"):
            len(nsbench.load("o").runs)
    assert cli("report o")[0] == 2


def test_results_are_read_to_the_bit_with_either_line_end():
    nsbench.run("static", "uniform", runs=30, n_jobs=1, out="o")
    written = [float(line.split(",")[3]) for line in Path("o/runs.csv").read_text().splitlines()[1:]]
    assert list(nsbench.load("o").runs.regret) == written
    for path in map(Path, ("o/runs.csv", "o/summary.csv", "o/manifest.json")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert list(nsbench.load("o").runs.regret) == written
