"""Cells from the papers, and from an independent implementation of the FDSW-UCB one."""

import math

import pytest

import nsbench

UEP_TABLE_1 = {  # static, smooth, abrupt, high_freq, balanced
    "ucb1": [(65.7, 0.4), (59.4, 0.3), (75.1, 3.0), (57.0, 0.3), (87.8, 2.0)],
    "moss": [(24.2, 0.4), (41.0, 0.5), (57.7, 4.4), (32.5, 0.4), (71.3, 3.9)],
}
INDEPENDENT = {  # 60 runs each
    ("movielens_abrupt", "discounted_ucb"): (6852.2, 338.7),
    ("movielens_gradual", "fdsw_ucb_mean"): (2718.3, 333.3),
    ("movielens_stationary", "sw_ucb"): (1470.7, 124.9),
    ("obd_abrupt", "sw_ucb"): (1819.7, 98.7),
    ("obd_gradual", "ucb1"): (2066.2, 5.1),
}


def assert_matches(row, mean, std, runs):
    assert abs(row["mean"] - mean) <= max(
        0.05 * mean, 3 * math.sqrt(std**2 / runs + row["std"] ** 2 / row["runs"])
    )


@pytest.mark.parametrize("policy", UEP_TABLE_1)
def test_uep_papers_baselines(policy):
    summary = nsbench.run("static,smooth,abrupt,high_freq,balanced", policy, n_jobs=1).summary
    for row, (mean, std) in zip(summary.to_dict("records"), UEP_TABLE_1[policy], strict=True):
        assert_matches(row, mean, std, 25)


@pytest.mark.slow
@pytest.mark.parametrize(("env", "policy"), INDEPENDENT)
def test_dataset_cells(env, policy):
    summary = nsbench.run(env, policy, experiment="fdsw_datasets", runs=20, n_jobs=1).summary
    assert_matches(summary.iloc[0], *INDEPENDENT[env, policy], 60)
