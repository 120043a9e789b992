"""auto_context where there is a context. test_auto_context.py checks the filters that it is made of."""

import numpy as np
import pytest
from support import cell, play

import nsbench
from nsbench._common.clock import DAY, HOUR
from nsbench.policies.auto_context.scaling import new_scaler


def fresh(n_arms, horizon, shape):
    builder = cell("linear_drift", "auto_context").job.policy.builder()
    return builder(n_arms=n_arms, horizon=horizon, context_shape=shape, env_has_clock=False)


def taught(contexts, rewards):
    """Arm 0 of 2 gets every reward."""
    policy = fresh(2, 5000, contexts.shape[1:])
    for t, (context, reward) in enumerate(zip(contexts, rewards, strict=True)):
        policy.observe(t, np.nan, context)
        policy.update(t, 0, reward)
    return policy


def choices(policy, contexts, rewards, times=None):
    rng = np.random.default_rng(0)
    for t, context in enumerate(contexts):
        policy.observe(t, None if times is None else times[t], context)
        yield (arm := policy.select(t, rng))
        policy.update(t, arm, rewards[t, arm])


def test_standard_scores_use_only_the_rounds_so_far():
    rows, scaler = np.random.default_rng(0).normal(50, 7, (9, 3, 2)), new_scaler(2)
    for t, row in enumerate(rows):
        scores, seen = row.flatten(), rows[: t + 1].reshape(-1, 2)
        scaler.standardise(scores, None)
        assert scores == pytest.approx(((row - seen.mean(axis=0)) / seen.std(axis=0)).ravel())


def test_neither_the_units_nor_the_origins_of_features_matter():
    rng = np.random.default_rng(0)
    contexts = rng.normal(size=(80, 2))
    rewards = contexts + rng.normal(0, 0.3, (80, 2))
    plain, moved = (
        list(choices(nsbench.make_policy("auto_context", 2, 80, compiled=False), features, rewards))
        for features in (contexts, contexts * [1e6, -1e-4] + [3e9, 20])
    )
    assert plain == moved
    assert np.mean(plain[40:] == contexts[40:].argmax(axis=1)) > 0.8


@pytest.mark.parametrize("delay", [0, 2])
def test_an_absent_arms_row_is_ignored(delay):
    class News:
        def __init__(self, origin):
            self.origin = origin

        def context(self, t, rng):
            self.worth = rng.uniform(0.1, 0.9, 3)
            return self.origin + self.worth[:, None]

        def available(self, t):
            return np.arange(3) != t % 3

        def means(self, t):
            return self.worth

    near, far = (
        play({News: {"origin": origin, "horizon": 60, "delay": delay}}, "auto_context", compiled=False)["arm"]
        for origin in (0, 2000)
    )
    assert np.array_equal(near, far)


@pytest.mark.parametrize("level", [0.5, 7e4])
def test_it_learns_after_a_spell_of_constant_rewards(level):
    contexts = np.random.default_rng(0).normal(size=(160, 2))
    rewards = level * (1 + 0.01 * contexts * (np.arange(160) >= 40)[:, None])
    played = list(choices(nsbench.make_policy("auto_context", 2, 160, compiled=False), contexts, rewards))
    assert np.mean(played[120:] == contexts[120:].argmax(axis=1)) > 0.8


def test_it_forecasts_a_curve_and_a_useless_feature_loses_its_variance():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 3))
    policy = taught(x, 2 * x[:, 0] + x[:, 1] ** 2 + rng.normal(0, 0.1, 300))
    policy.observe(300, np.nan, np.array([-1.0, 1.5, 2.0]))
    policy.select(300, rng)
    assert policy.means[0] == pytest.approx(-2 + 1.5**2, abs=0.3)
    variances = policy.regression.filters.variances.sum(axis=0)
    assert variances[2] < variances[0] / 10


@pytest.mark.parametrize("jumps", [0, 1])
def test_a_jump_is_found_if_there_is_one(jumps):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(220, 1))
    slope = np.where(jumps & (np.arange(220) >= 200), -1, 1)
    policy = taught(x, slope * x[:, 0] + rng.normal(0, 0.2, 220))
    assert (policy.regression.jumps.state[0].found > 0) == jumps
    policy.observe(220, np.nan, np.array([2.0]))
    policy.select(220, rng)
    assert policy.means[0] == pytest.approx(2 * slope[-1], abs=0.4)


@pytest.mark.slow
def test_it_uses_the_clock_and_rare_clicks_by_segment_together():
    """Arm 0 is best on phones, and arm 1 on other devices, but at night arm 2 is best for all."""
    rng, rounds = np.random.default_rng(0), 30_000
    times, phone = 19_000 * DAY + 60.0 * np.arange(rounds), rng.integers(2, size=rounds)
    night = times % DAY < 8 * HOUR
    means = 0.02 + np.column_stack([0.05 * phone, 0.05 * (1 - phone), 0.15 * night])
    clicks = 1.0 * (rng.random(means.shape) < means)
    policy = nsbench.make_policy("auto_context", 3, rounds)
    is_best = list(choices(policy, phone[:, None], clicks, times)) == means.argmax(axis=1)
    assert is_best[rounds // 2 :].mean() > 0.8  # Either alone allows at most 2/3.


@pytest.mark.slow
@pytest.mark.parametrize(("stream", "most"), [("context_rain", 4100), ("context_smog", 3300)])
def test_mistakes_on_the_real_streams(stream, most):
    assert play(stream, "auto_context")["totals"][0, 0] <= most
