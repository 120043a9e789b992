"""Times other bandit libraries, in their own environment. scripts/benchmark.py runs it.

Each peer gets its quickest route: a bare loop over its policy, with the random numbers drawn beforehand.
Prints [[policy, peer, steps per CPU second, mean regret], ...] as JSON.
"""

import contextlib
import io
import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

PROBLEM = json.loads(sys.argv[1])
MEANS, HORIZON = PROBLEM["means"], PROBLEM["horizon"]
ARMS = len(MEANS)
Timing = tuple[float, float]


def one_at_a_time(start: Callable[[Any], tuple[Callable, Callable]], runs: int = 5) -> Timing:
    seconds, regrets = [], []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        draws, arms = rng.random(HORIZON).tolist(), []
        select, update = start(rng)
        began = time.process_time()
        for draw in draws:
            arm = select()
            update(arm, float(draw < MEANS[arm]))
            arms.append(arm)
        seconds.append(time.process_time() - began)
        regrets.append(float(np.sum(max(MEANS) - np.take(MEANS, arms))))
    return HORIZON / min(seconds), float(np.mean(regrets))


def pymab(name: str, **settings: Any) -> Timing:
    from pymab import policies

    def start(rng: Any) -> tuple[Callable, Callable]:
        policy = getattr(policies, name)(n_arms=ARMS, **settings)
        return lambda: policy.select_action(rng=rng), lambda arm, reward: policy.update(
            action=arm, reward=reward
        )

    return one_at_a_time(start)


def river(thompson: bool) -> Timing:
    from river import bandit, proba

    def start(rng: Any) -> tuple[Callable, Callable]:
        seed, arms = int(rng.integers(1000)), list(range(ARMS))
        policy = (
            bandit.ThompsonSampling(proba.Beta(), seed=seed) if thompson else bandit.UCB(delta=1, seed=seed)
        )
        return lambda: policy.pull(arms), policy.update

    return one_at_a_time(start)


def xbandits(runs: int = 100) -> Timing:
    from xbandits.algo import ucb
    from xbandits.core.rollout import play

    rewards = 1.0 * (np.random.default_rng(0).random((runs, HORIZON, 1)) < MEANS)
    seconds = []
    for _ in range(3):
        began = time.process_time()
        arms = play(rewards, ucb.initialize, ucb.select_arm, ucb.update)
        seconds.append(time.process_time() - began)
    return runs * HORIZON / min(seconds), float(np.sum(max(MEANS) - np.take(MEANS, arms)) / runs)


def smpybandits() -> Timing:
    from SMPyBandits import Policies

    def start(rng: Any) -> tuple[Callable, Callable]:
        policy = Policies.BernoulliGLR_IndexPolicy_WithDeterministicExploration(
            ARMS,
            policy=Policies.klUCB,
            horizon=HORIZON,
            max_nb_random_events=4,
            delta=(ARMS * 4 * HORIZON) ** -0.5,
            alpha0=0.05 * np.sqrt(ARMS * 4 * np.log(HORIZON) / HORIZON),
            per_arm_restart=True,
        )
        policy.startGame()
        return policy.choice, policy.getReward

    return one_at_a_time(start, runs=1)


if __name__ == "__main__":
    with contextlib.redirect_stdout(io.StringIO()):  # SMPyBandits prints as it goes.
        rows = [
            ["ucb1", "pymab", *pymab("UCBPolicy")],
            ["sw_ucb", "pymab", *pymab("SlidingWindowUCBPolicy", window_size=PROBLEM["window"])],
            ["discounted_ucb", "pymab", *pymab("DiscountedUCBPolicy", discount_factor=PROBLEM["gamma"])],
            ["kl_ucb", "pymab", *pymab("KLUCBPolicy", c=1e-9)],
            ["thompson", "pymab", *pymab("BernoulliThompsonSamplingPolicy")],
            ["ucb1", "river", *river(thompson=False)],
            ["thompson", "river", *river(thompson=True)],
            ["ucb1", "xbandits, 100 runs at once", *xbandits()],
            ["glr_klucb", "SMPyBandits", *smpybandits()],
        ]
    print(json.dumps(rows))
