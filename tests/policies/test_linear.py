"""The linear policies, against their formulas written out with whole matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cell, play

import nsbench
from nsbench._reproduce.published import compare, read_published
from nsbench.policies.linear.gram import TO_SOLVE, new_grams

RIDGE, SIGMA, DELTA, ALPHA = 0.5, 0.3, 0.05, 0.4
FORGETTING = {
    "lin_ucb": {},
    "sw_lin_ucb": {"window": 25},
    "restart_lin_ucb": {"window": 25},
    "d_lin_ucb": {"gamma": 0.99},
    "weighted_lin_ucb": {"gamma": 0.9},
}


def index(name, x, past, now, gamma=1.0, window=np.inf):
    """`past` has the round, the features and the reward of each pull of this regression."""
    d, first = len(x), now // window * window if name == "restart_lin_ucb" else now - window
    gram, squared, sums = RIDGE * np.eye(d), RIDGE * np.eye(d), np.zeros(d)
    for t, features, reward in (pull for pull in past if pull[0] >= first):
        weight, square = gamma ** (now - 1 - t), np.outer(features, features)
        gram, squared, sums = (
            gram + weight * square,
            squared + weight**2 * square,
            sums + weight * reward * features,
        )
    solved, power = np.linalg.solve(gram, x), 2 if name == "d_lin_ucb" else 1
    n = (gamma ** (power * np.arange(now - max(first, 0)))).sum()
    spread = 2 * np.log(1 / DELTA) + d * np.log(1 + n / (RIDGE * d))
    if name == "sw_lin_ucb":
        spread = d * np.log((1 + window / RIDGE) / DELTA)
    variance = solved @ squared @ solved if name == "d_lin_ucb" else solved @ x
    return solved @ sums + ALPHA * (RIDGE**0.5 + SIGMA * spread**0.5) * variance**0.5


@pytest.mark.parametrize("shape", [(3,), (4, 3)])
@pytest.mark.parametrize("name", FORGETTING)
def test_each_choice_has_the_highest_index_of_the_formula(name, shape):
    settings = {"ridge": RIDGE, "sigma": SIGMA, "delta": DELTA, "alpha": ALPHA} | FORGETTING[name]
    policy, rng = nsbench.make_policy(name, 4, 70, compiled=False, **settings), np.random.default_rng(0)
    pulls = [[] for _ in range(4)] if len(shape) == 1 else [[]] * 4
    for t in range(70):
        context, live = rng.normal(size=shape), np.arange(4) != t % 7
        rows = [np.append(context, 1)] * 4 if len(shape) == 1 else context
        scores = [index(name, rows[arm], pulls[arm], t, **FORGETTING[name]) for arm in range(4)]
        policy.observe(t, None, context)
        arm = policy.select(t, rng, live)
        assert live[arm] and scores[arm] == pytest.approx(np.max(scores, where=live, initial=-9), abs=1e-7)
        pulls[arm].append((t, rows[arm], reward := rows[arm][arm % 3] + rng.normal()))
        policy.update(t, arm, reward)


@given(st.integers(1, 12), st.sampled_from([0.3, 0.9, 0.99, 0.999]), st.floats(0.01, 10), st.integers(0, 99))
def test_the_factors_follow_the_discounted_matrix(size, gamma, ridge, seed):
    grams, matrix, rng = (
        new_grams(1, size, ridge, gamma, TO_SOLVE),
        ridge * np.eye(size),
        np.random.default_rng(seed),
    )
    for features in rng.normal(size=(30, size)) * (rng.random(size) < 0.7):  # Some directions get no data.
        grams.discount()
        grams.add(0, features, 1.0)
        matrix = gamma * matrix + np.outer(features, features) + (1 - gamma) * ridge * np.eye(size)
    vector, solved = rng.normal(size=size), np.zeros(size)
    grams.solve(0, vector, solved)
    assert matrix @ solved == pytest.approx(vector, abs=1e-6)
    assert grams.squared_norm(0, vector) == pytest.approx(vector @ matrix @ vector)


def test_a_slow_discount_tops_up_under_one_coordinate_a_round_whatever_the_size():
    """Each costs O(d²), and all d of them would be O(d³)."""
    assert [new_grams(1, d, 1.0, 1 - 0.01 / d, TO_SOLVE).top_ups < 1 for d in (2, 20, 200)] == [True] * 3


@pytest.mark.parametrize(("name", "gamma"), [("lin_ts", 1.0), ("d_lin_ts", 0.8)])
def test_samplers_draw_from_the_formulas_distribution(name, gamma):
    """After one pull of x = 1 with reward 1, and one of x = 0, an arm at 1 beats one at 0 if θ > 0."""
    from scipy.stats import norm

    settings = {"ridge": 0.5, "alpha": 2.0} | ({"gamma": gamma} if gamma < 1 else {})
    policy, rng = nsbench.make_policy(name, 2, 9, compiled=False, **settings), np.random.default_rng(0)
    policy.feed([1, 0], [1.0, 0.0], contexts=[[[0], [1]]] * 2)
    policy.observe(2, None, [[0], [1]])
    expected = norm.cdf(gamma / (2.0 * np.sqrt(0.5 + gamma**2)))
    assert np.mean([policy.select(2, rng) for _ in range(5000)]) == pytest.approx(expected, abs=0.015)


def test_the_papers_discount_and_window_and_who_is_told():
    assert not any(cell("linear_abrupt", name).told for name in FORGETTING)
    told = [
        cell("linear_abrupt", {name: {"path_length": 4 + 2**0.5}}) for name in ("d_lin_ucb", "sw_lin_ucb")
    ]
    discounted, windowed = (one.job.policy.builder()(**one.env.common_knowledge).memory for one in told)
    assert (discounted.fit.grams.gamma, len(windowed.rewards)) == (pytest.approx(0.994117, abs=1e-6), 170)
    assert all("path" in one.told for one in told)


@pytest.mark.slow
def test_russacs_figures_come_out():
    cells = compare(read_published("russac"), nsbench.run(experiment="russac", runs=20, n_jobs=1).summary)
    assert cells["match"].tolist() == [True] * 12


def test_a_late_reward_is_learnt_with_the_context_of_its_own_round():
    policy, rng = nsbench.make_policy("lin_ucb", 2, 9, compiled=False, ridge=1.0), np.random.default_rng(0)
    for t in range(3):
        policy.observe(t, None, [[t + 1.0], [10.0 * (t + 1)]])
        policy.select(t, rng)
    policy.update(0, 0, 1.0)
    policy.update(1, 1, 0.5)
    fit = policy._state.memory.fit
    assert (fit.sums[0, 0], fit.grams.pivots[0, 0]) == (1 + 10, 1 + 1 + 400)


def test_a_batch_changes_no_choice_before_its_rewards_come():
    early, late = (
        play(
            {"linear_drift": {"horizon": 40, "batch": 20, "reward": "gaussian", "sigma": sigma}},
            "lin_ts",
            compiled=False,
        )
        for sigma in (0.1, 3.0)
    )
    assert np.array_equal(early["arm"][0, :20], late["arm"][0, :20])
    assert not np.array_equal(early["arm"], late["arm"])


@pytest.mark.parametrize("size", [1, 1e3, 1e6])
def test_a_solution_is_as_exact_whatever_the_units_of_one_feature(size):
    grams, matrix, rng = new_grams(1, 3, 0.1, 0.999, TO_SOLVE), 0.1 * np.eye(3), np.random.default_rng(0)
    solved = np.zeros(3)
    for features in rng.normal(size=(30, 3)) * [size, 0.1, 0.1]:
        grams.solve(0, features, solved)
        assert solved @ features == pytest.approx(np.linalg.solve(matrix, features) @ features, rel=1e-6)
        grams.discount()
        grams.add(0, features, 1.0)
        matrix = 0.999 * matrix + np.outer(features, features) + 0.001 * 0.1 * np.eye(3)
