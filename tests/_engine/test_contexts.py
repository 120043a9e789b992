"""Contexts, from an environment or a caller to a policy."""

import copy
import pickle
import tracemalloc
from typing import NamedTuple

import numpy as np
import pytest
from support import cell, means_of, play

import nsbench
from nsbench._engine.seeds import ENVIRONMENT, POLICY, generator


def contexts_of(env, seed=0):
    return np.concatenate([block.contexts for block in env.blocks(np.random.default_rng(seed))])


class Visitors:
    def context(self, t, rng):
        self.liked = rng.integers(2)
        return [self.liked, t]

    def means(self, t):
        return np.eye(2)[self.liked]


class Articles:
    def available(self, t):
        return [True, t % 2 == 1, True]

    def context(self, t):
        return [[t % 3 == 0], [1 if t % 2 else None], [0.5]]

    def means(self, t):
        return [t % 3 == 0, 1, 0.5]


class Follows(NamedTuple):
    """Plays the visitor's first feature, or the arm whose first is highest."""

    scores: np.ndarray

    def observe(self, t, time, context):
        rows = context.reshape(-1, context.shape[-1])
        for arm in range(len(self.scores)):
            self.scores[arm] = rows[arm, 0] if context.ndim == 2 else arm == rows[0, 0]
        context[:] = 0  # It harms nothing.

    def select(self, t, rng, available):
        return np.argmax(self.scores * available)

    def update(self, t, arm, reward):
        pass


def follows(n_arms, context_shape):
    assert context_shape in ((2,), (3, 1))
    return Follows(np.zeros(n_arms))


@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("env", [Visitors, Articles])
def test_a_policy_sees_each_rounds_own_context(env, compiled):
    horizon = 9000 if env is Visitors else 30  # More than a block.
    assert play({env: {"horizon": horizon, "delay": 3}}, follows, compiled=compiled)["totals"][0, 0] == 0


@pytest.mark.parametrize(
    ("context", "message"),
    [
        ([[1, 2]] * 3, r"context\(0\) has shape \(3, 2\).*\(2, d\)"),
        (0.5, r"has shape \(\)"),
        ([1, float("nan")], "has NaN for feature 1"),
        ([[1], [float("inf")]], "has inf for feature 0 of arm 1"),
        ({"device": "phone"}, "must be numbers"),
        ([[1, 2], [3]], "rows of one length"),
        (np.zeros(5000), "5,000 features"),
    ],
)
def test_a_bad_context_is_named(context, message):
    with pytest.raises(nsbench.UsageError, match=message):
        cell(type("Env", (), {"context": lambda self, t: context, "means": lambda self, t: [0.5, 0.5]}))
    policy = nsbench.make_policy("lin_ucb", 2, 10, compiled=False)
    with pytest.raises(nsbench.UsageError, match=message.replace(r"\(0\)", "")):
        policy.observe(0, None, context)
    policy.observe(0, None, [1.0])  # It is unharmed.


def test_the_live_arms_may_depend_on_the_rounds_visitor():
    class Eligible(Visitors):
        def available(self, t):
            return [True, self.liked]

    (block,) = cell({Eligible: {"horizon": 30}}).env.blocks(np.random.default_rng(0))
    assert np.array_equal(block.available[:, 1], block.contexts[:, 0, 0])


def test_a_policy_that_needs_a_context_is_refused_without_it():
    class OfArms(Follows):
        needs_context = "arms"

    with pytest.raises(nsbench.UsageError, match="lin_ucb needs a context, and env=abrupt has none"):
        cell("abrupt", "lin_ucb")
    with pytest.raises(nsbench.UsageError, match=r"features of each arm, .* has features of the visitor"):
        cell("linear_drift", lambda n_arms: OfArms(np.zeros(n_arms)))

    class Timeless(OfArms):
        def observe(self, t, context):
            pass

    with pytest.raises(nsbench.UsageError, match=r"name the arguments \(t, time, context\)"):
        cell("linear_abrupt", lambda n_arms: Timeless(np.zeros(n_arms)))
    policy, rng = nsbench.make_policy("lin_ucb", 2, 10, compiled=False), np.random.default_rng(0)
    with pytest.raises(nsbench.UsageError, match="needs a context"):
        policy.select(0, rng)
    policy.observe(0, None, [1.0])
    for call, message in [
        (lambda: policy.select(1, rng), r"Call observe\(1"),
        (lambda: policy.observe(1, None, [1.0, 2.0]), r"shape \(2,\), not \(1,\)"),
        (lambda: policy.feed([0], [1.0]), "in every round. Give contexts="),
    ]:
        with pytest.raises(nsbench.UsageError, match=message):
            call()


@pytest.mark.parametrize(("name", "kind"), [("d_lin_ucb", "arms"), ("auto_context", "visitor")])
def test_a_live_policy_and_its_copies_make_a_runs_choices(name, kind):
    env = {"linear_drift": {"context": kind, "horizon": 30, "changes": 0, "n_arms": 3, "features": 2}}
    (block,) = cell(env).env.blocks(generator(0, ENVIRONMENT))
    contexts, rng = block.contexts.squeeze(), generator(0, POLICY)

    def drive(policy, rounds):
        for t in rounds:
            policy.observe(t, None, contexts[t].tolist())
            yield (arm := policy.select(t, rng))
            policy.update(t, arm, block.reward(t, arm))

    policy = pickle.loads(pickle.dumps(nsbench.make_policy(name, 3, 30, compiled=False)))
    fed = nsbench.make_policy(name, 3, 30, compiled=False, context_shape=contexts.shape[1:])
    first = list(drive(policy, range(18)))
    fed.feed(first, [block.reward(t, arm) for t, arm in enumerate(first)], contexts=contexts[:18])
    for twin in (pickle.loads(pickle.dumps(policy)), copy.deepcopy(policy), fed, policy):
        assert first + list(drive(twin, range(18, 30))) == list(play(env, name, compiled=False)["arm"][0])


@pytest.mark.parametrize("drift", ["jumps", "slow"])
@pytest.mark.parametrize("kind", ["visitor", "arms"])
def test_linear_drift_is_linear_and_noise_features_change_nothing_else(kind, drift):
    settings = {"context": kind, "drift": drift, "horizon": 300, "changes": 1, "instance": 2, "features": 2}
    plain, noisy = (cell({"linear_drift": settings | {"noise_features": n}}).env for n in (0, 4))
    means, contexts = means_of(plain), contexts_of(noisy)
    assert np.array_equal(means, means_of(noisy)) and np.array_equal(contexts[..., :2], contexts_of(plain))
    assert means.min() >= 0 and means.max() <= 1 and len(plain.change_points) == (drift == "jumps")
    last = np.column_stack([np.ones(20), contexts[-20:, -1]])  # The last segment rests.
    weights = np.linalg.lstsq(last, means[-20:, -1])[0]
    assert last @ weights == pytest.approx(means[-20:, -1]) and weights[3:] == pytest.approx(0, abs=1e-9)
    assert 0.2 <= np.linalg.norm(weights[1:]) <= 0.4


def test_russacs_weights_and_arms():
    abrupt, slow = cell("linear_abrupt").env, cell("linear_slow").env
    assert abrupt.weights(np.array([1000, 1001, 2001, 3001])).tolist() == [[1, 0], [-1, 0], [0, 1], [0, -1]]
    assert np.linalg.norm(np.diff(slow.weights(np.arange(6000)), axis=0), axis=1).sum() == pytest.approx(
        np.pi / 2
    )
    lengths = np.linalg.norm(contexts_of(abrupt), axis=2)
    assert np.isclose(lengths, 1).mean() == pytest.approx(1 - np.pi / 4, abs=0.005)


def test_memory_does_not_grow_with_the_horizon():
    peaks = []
    for horizon in (20_000, 200_000):
        env = cell({"linear_drift": {"horizon": horizon, "drift": "slow"}}).env
        tracemalloc.start()
        assert sum(len(block.contexts) for block in env.blocks(np.random.default_rng(0))) == horizon
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
