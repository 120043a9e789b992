import math

import numpy as np
import pytest
from support import cell, means_of


def env_of(name, **params):
    return cell({name: params}).env


def test_the_written_out_problems_change_where_their_sources_say():
    assert env_of("baudry").change_points == [3000, 5000]
    sizes = [(env.n_arms, env.n_changes, env.horizon) for env in map(env_of, ("yahoo_cao", "yahoo_liu"))]
    assert sizes == [(6, 8, 100_000), (5, 81, 20_000)]


def test_uniform_play_on_the_sinusoid_costs_the_horizon_over_pi():
    means = means_of(env_of("sinusoid", horizon=3000))
    assert means[[0, 500, 1500]] == pytest.approx(np.array([[0.5, 0.5], [1, 0], [0, 1]]))
    assert (means.max(axis=1) - means.mean(axis=1)).sum() == pytest.approx(3000 / math.pi, rel=1e-4)


def test_geometric_moves_as_specified_and_says_where():
    env = env_of("geometric", horizon=10_000, xi=0.25)
    means = means_of(env, 4)
    moves = np.abs(np.diff(means, axis=0))
    points = np.flatnonzero(moves.any(axis=1))
    assert [point - 1 for point, _ in env.changes(np.random.default_rng(4))] == points.tolist()
    assert (env.n_changes, len(points)) == (1000, pytest.approx(1000, abs=90))
    assert np.bincount((moves[points] > 0).sum(axis=1))[1:] / len(points) == pytest.approx(
        [0.2] * 5, abs=0.04
    )
    assert np.quantile(moves[moves > 0], [0, 0.5, 1]) == pytest.approx([0.1, 0.25, 0.4], abs=0.01)
    assert 0 <= means.min() < means.max() <= 1


def test_geometric_always_changes_if_there_is_room():
    env = env_of("geometric", horizon=5, xi=1.0)
    assert all(list(env.changes(np.random.default_rng(seed))) for seed in range(50))
    assert means_of(env_of("geometric", horizon=1)).shape == (1, 5)


def test_rotting_means_only_fall():
    falls = -np.diff(means_of(env_of("rotting", horizon=1000, n_arms=50)), axis=0)
    assert falls.min() == 0
    assert (falls > 0).sum(axis=0) == pytest.approx(250, abs=1)


def test_each_autoregressive_mean_follows_the_last_reward_across_blocks():
    env = env_of("autoregressive", horizon=1000, n_arms=100, sigma=0.5)
    blocks = list(env.blocks(np.random.default_rng(0)))
    means, rewards = (np.concatenate([getattr(block, key) for block in blocks]) for key in ("means", "draws"))
    assert len(blocks) > 1
    assert np.array_equal(means[1:], (0.9 * rewards[:-1]).clip(-1, 1))
    assert (rewards - means).std() == pytest.approx(0.5, rel=0.01)
