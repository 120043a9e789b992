from pathlib import Path

import pytest
from support import stored

import nsbench


@pytest.mark.parametrize("flag", [pytest.param("", marks=pytest.mark.slow), "--per-env"])
def test_tune_picks_on_tuning_seeds_and_its_config_runs(cli, flag, request):
    if flag:  # Drawing the figures once is enough.
        request.getfixturevalue("blank_figures")
    status, out, _ = cli(
        f"tune env=static,abrupt policy=sw_ucb policy.window=10,300,1000 runs=4 n_jobs=1 out=t {flag}"
    )
    tuning, reported = nsbench.load("t/tuning"), nsbench.load("t")
    assert status == 0
    assert (set(tuning.runs.seed), set(reported.runs.seed)) == ({1000, 1001, 1002, 1003}, {0, 1, 2, 3})
    assert set(reported.runs.policy) == {"sw_ucb", "sw_ucb_tuned"}
    means = tuning.summary.pivot(index="policy", columns="env", values="mean")
    for cell in reported.manifest["cells"]:
        if cell["policy"] == "sw_ucb_tuned":
            best = means[cell["env"]].idxmin() if flag else means.prod(axis=1).idxmin()
            assert best == f"sw_ucb[window={cell['settings']['window']}]"
            assert best in out
    assert list(Path("t/figures").glob("tuning*.png"))

    assert cli("run --config-dir t/conf experiment=tuned n_jobs=1 cache=false out=again")[0] == 0
    assert stored("again").equals(stored("t"))
    if not flag:
        assert cli("run --config-dir t/conf env=smooth policy=sw_ucb_tuned runs=1")[0] == 0


def test_tune_needs_a_sweep(cli):
    assert cli("tune env=static policy=sw_ucb")[0] == 2
