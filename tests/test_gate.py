from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import stored

from nsbench._gate import problems


def runs(regrets, policy="p"):
    return pd.DataFrame({"env": "e", "policy": policy, "seed": range(len(regrets)), "regret": regrets})


@pytest.mark.parametrize("count", [1, 3, 25])
@pytest.mark.parametrize("factor", [1.3, 1 / 1.3])
def test_a_scaled_policy_fails_however_noisy_it_is(count, factor):
    regrets = np.random.default_rng(0).exponential(100, count)
    assert "moved" in next(problems(runs(regrets * factor), runs(regrets), exact=False))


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
