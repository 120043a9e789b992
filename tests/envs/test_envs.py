import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cell, means_of, play

from nsbench._config.catalog import Catalog
from nsbench._data.datasets import Pools
from nsbench._engine.oracle import Oracle
from nsbench.envs.pools import PoolsEnvironment

# Rested arms have no means until they are played. test_rested.py checks them.
NOT_HERE = ("custom", "pools", "table", "stream", "rested_rising", "rested_rotting")
ENVS = [name for name in Catalog().files["env"] if name not in NOT_HERE]


def env_of(name, **params):
    return cell({name: params}).env


def rewards_of(env, seed, arm):
    blocks = env.blocks(np.random.default_rng(seed))
    return np.array([block.reward(i, arm) for block in blocks for i in range(len(block.draws))])


def pools(rows, drift="none", horizon=100, change_points=None):
    period, arm, reward, count = np.array(sorted(rows)).T
    names = [str(name) for name in range(int(arm.max()) + 1)]
    data = Pools(names, period.astype(int), arm.astype(int), 1.0 * reward, count.astype(int))
    return PoolsEnvironment(data, horizon, drift, change_points, 0.1, None)


@pytest.mark.parametrize("name", ENVS)
def test_generic_checks(name):
    env = env_of(name, horizon=2000)
    means, rewards = means_of(env), rewards_of(env, 0, 1)
    assert means.shape == (2000, env.n_arms)
    assert np.array_equal(rewards, rewards_of(env, 0, 1))
    assert np.array_equal(rewards, rewards_of(env, 1, 1)) == env.is_deterministic
    assert abs((rewards - means[:, 1]).mean()) < 4 * (rewards - means[:, 1]).std() / math.sqrt(2000) + 0.002
    bounded = means if name == "autoregressive" else rewards  # Its noise is Gaussian.
    if name in ("linear_abrupt", "linear_slow"):  # So is theirs, and their means have either sign.
        bounded = np.abs(means)
    assert env.reward_range[0] <= bounded.min() <= bounded.max() <= env.reward_range[1]

    compiled, plain = (play({name: {"horizon": 300}}, "ucb1", compiled=flag) for flag in (True, False))
    assert np.array_equal(compiled["totals"], plain["totals"])
    assert np.isfinite(play({name: {"horizon": 5}}, "ucb1")["totals"]).all()


@pytest.mark.parametrize(
    ("name", "cost"),
    [("static", 212.5), ("smooth", 251.7), ("abrupt", 235.6), ("high_freq", 214.7), ("balanced", 166.8)],
)
def test_uniform_play_costs_what_an_independent_implementation_found(name, cost):
    assert play(name, "uniform", range(400))["totals"][:, 0].mean() == pytest.approx(cost, abs=1)


@pytest.mark.parametrize(("name", "floor"), [("abrupt", 7.8), ("balanced", 20.2)])
def test_regret_is_on_the_noisy_means_and_pseudo_regret_is_not(name, floor):
    blocks = [next(env_of(name).blocks(np.random.default_rng(seed))) for seed in range(30)]
    knowing = [(b.draws.max(1) - b.draws[np.arange(1000), b.means.argmax(1)]).sum() for b in blocks]
    assert np.mean(knowing) == pytest.approx(floor, abs=0.6)
    run, means = play(name, "ucb1"), blocks[0].means
    expected = np.cumsum(means.max(1) - means[np.arange(1000), run["arm"][0]])
    assert run["pseudo_regret"][0] == pytest.approx(expected, rel=1e-6)
    assert run["totals"][0, 0] > run["totals"][0, 1]


def test_smooth_at_round_zero_by_hand():
    assert means_of(env_of("smooth"))[0] == pytest.approx([0.325, 0.875, 0.425, 0.475])


def test_schedules_scale_with_the_horizon():
    assert env_of("obd_abrupt").change_points == [30_000, 45_000, 60_000, 90_000]
    assert env_of("obd_abrupt", horizon=1000).change_points == [300, 450, 600, 900]
    assert env_of("obd_abrupt", change_points=[0.5, 70_000]).change_points == [50_000, 70_000]
    assert env_of("abrupt", horizon=12).change_points == [3, 5, 8, 10]


def test_bundled_pools():
    movielens, obd = (means_of(env_of(f"{name}_stationary", horizon=1))[0] for name in ("movielens", "obd"))
    assert movielens[8] == pytest.approx((405 + 2 * 1176 + 3 * 3274 + 4 * 5060 + 5 * 3839) / 13754)
    assert (len(movielens), len(obd), obd.max()) == (9, 80, pytest.approx(0.0263, abs=1e-4))
    assert env_of("movielens_abrupt").reward_range == (1, 5)


def test_swaps_by_hand():
    rows = [(0, arm, reward, 1) for arm, reward in enumerate([3, 5, 1, 4, 2])]
    abrupt = means_of(pools(rows, "abrupt"))
    assert abrupt[[29, 30, 45]].tolist() == [[3, 5, 1, 4, 2], [3, 2, 4, 1, 5], [3, 5, 1, 4, 2]]
    gradual = pools(rows, "gradual")
    assert means_of(gradual)[[30, 32, 40, 65, 70], 1] == pytest.approx([5, 4.4, 2, 3.5, 5])
    assert np.mean([rewards_of(gradual, seed, 1)[32] == 2 for seed in range(500)]) == pytest.approx(
        0.2, abs=0.05
    )
    assert Oracle(gradual, 0).mean_totals() == pytest.approx(means_of(gradual).sum(axis=0))


def test_an_arm_with_no_rows_in_a_period_keeps_its_latest_pool():
    rows = [(0, 0, 1, 1), (2, 0, 3, 1), (1, 1, 7, 1)]
    assert means_of(pools(rows, horizon=3)).tolist() == [[1, 7], [1, 7], [3, 7]]


@given(counts=st.lists(st.integers(1, 9), min_size=1, max_size=40))
def test_an_urn_gives_each_reward_its_exact_share(counts):
    env = pools([(0, 0, 0, 3), *((0, 1, reward, count) for reward, count in enumerate(counts))])
    urns, total = next(env.blocks(np.random.default_rng(0))).urns, sum(counts)
    assert np.bincount([int(urns.draw(1, (i + 0.5) / total)) for i in range(total)]).tolist() == counts


@given(rewards=st.lists(st.integers(0, 5), min_size=2, max_size=9))
def test_the_best_mean_in_a_gradual_swap_is_the_best_of_all_arms(rewards):
    rows = [(0, arm, reward, 1) for arm, reward in enumerate(rewards)]
    env = pools(rows, drift="gradual")
    blocks = env.blocks(np.random.default_rng(0))
    best = [block.best_mean(i) for block in blocks for i in range(len(block.draws))]
    assert best == means_of(env).max(axis=1).tolist()


def test_switching_changes_where_it_says_and_instance_fixes_the_problem():
    env = env_of("switching", horizon=500, changes=7, n_arms=3)
    changed = np.flatnonzero(np.diff(means_of(env, 5), axis=0).any(axis=1)) + 1
    assert [point for point, _ in env.changes(np.random.default_rng(5))] == changed.tolist()
    assert len(changed) == 7
    assert not np.array_equal(means_of(env, 0), means_of(env, 1))
    fixed = env_of("switching", horizon=500, instance=3)
    assert np.array_equal(means_of(fixed, 0), means_of(fixed, 1))


def test_random_walk_is_continuous_across_blocks_and_stays_in_range():
    means = means_of(env_of("random_walk", n_arms=50, horizon=2000, step=0.01))
    assert means.min() >= 0.1
    assert means.max() <= 0.9
    assert np.diff(means, axis=0).std() == pytest.approx(0.01, rel=0.02)
    assert np.abs(np.diff(means, axis=0)).max() < 0.06


def test_seasonal_repeats_each_period():
    means = means_of(env_of("seasonal", horizon=300, period=100))
    assert means[:100] == pytest.approx(means[200:])
    assert np.ptp(means, axis=0).min() > 0.24


@pytest.mark.parametrize(
    ("shape", "mean", "rms"),
    [
        ("sine", 0, math.sqrt(1 / 2)),
        ("triangle", 0, math.sqrt(1 / 3)),
        ("square", 0, 1),
        ("sawtooth", 0, math.sqrt(1 / 3)),
        ("pulse", 2 * 5 / 16 - 1, math.sqrt(4 * 231 / 1024 - 4 * 5 / 16 + 1)),
    ],
)
def test_a_cycle_repeats_and_has_its_shape(shape, mean, rms):
    means = means_of(env_of("cycles", horizon=2000, waves=1, fewest_cycles=4, most_cycles=4, shape=shape))
    assert np.allclose(means[:500], means[1500:])
    wave = 2 * (means - means.min(axis=0)) / np.ptp(means, axis=0) - 1
    assert wave.mean(axis=0) == pytest.approx(mean, abs=0.01)
    assert np.sqrt((wave**2).mean(axis=0)) == pytest.approx(rms, abs=0.01)


@pytest.mark.parametrize(("shared", "periods"), [(0, 3), (1, 1)])
def test_cycles_share_their_periods_on_request(shared, periods):
    means = means_of(env_of("cycles", n_arms=3, horizon=1000, waves=1, shape="sine", shared=shared))
    assert len(set(abs(np.fft.rfft(means, axis=0))[1:].argmax(axis=0))) == periods


def test_cycles_stay_in_range_and_jump_where_they_say():
    env = env_of(
        "cycles", horizon=3000, waves=3, most_cycles=6, shape="sine", amplitude=0.2, changes=3, instance=1
    )
    means = means_of(env)
    assert 0.1 <= means.min() < means.max() <= 0.9
    assert (np.flatnonzero(abs(np.diff(means, axis=0)).max(axis=1) > 0.005) + 1).tolist() == env.change_points
