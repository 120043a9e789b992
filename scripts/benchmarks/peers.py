"""Times other bandit libraries, in their own environment. scripts/benchmarks/speed.py runs it.

A peer runs in a bare loop over its policy, with the random numbers drawn beforehand, or through its own
runner of whole experiments. pymab is timed both ways, and once more in its runner's Rust loop alone.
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
PYMAB = {
    "ucb1": ("UCBPolicy", {}),
    "sw_ucb": ("SlidingWindowUCBPolicy", {"window_size": PROBLEM["window"]}),
    "discounted_ucb": ("DiscountedUCBPolicy", {"discount_factor": PROBLEM["gamma"]}),
    "kl_ucb": ("KLUCBPolicy", {"c": 1e-9}),
    "thompson": ("BernoulliThompsonSamplingPolicy", {}),
}
Timing = tuple[float, float]


def mean_regret(arms: Any, runs: int) -> float:
    return float(np.sum(max(MEANS) - np.take(MEANS, arms)) / runs)


def quickest(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least CPU seconds of a few tries, and what the work returns."""
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        result = work()
        seconds.append(time.process_time() - began)
    return min(seconds), result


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
        regrets.append(mean_regret(arms, 1))
    return HORIZON / min(seconds), float(np.mean(regrets))


def pymab(name: str, **settings: Any) -> Timing:
    from pymab import policies

    def start(rng: Any) -> tuple[Callable, Callable]:
        policy = getattr(policies, name)(n_arms=ARMS, **settings)
        return lambda: policy.select_action(rng=rng), lambda arm, reward: policy.update(
            action=arm, reward=reward
        )

    return one_at_a_time(start)


def pymab_setting(name: str, **settings: Any) -> dict[str, Any]:
    from pymab import BanditEnvironment, policies
    from pymab.distributions import BernoulliReward

    return {
        "environment": BanditEnvironment(means=np.array(MEANS), reward_model=BernoulliReward()),
        "policies": {name: getattr(policies, name)(n_arms=ARMS, **settings)},
    }


def pymab_experiment(name: str, runs: int = 5, **settings: Any) -> Timing:
    from pymab import Experiment, ExperimentConfig

    config = ExperimentConfig(horizon=HORIZON, n_replicates=runs, seed=0, backend="rust")
    seconds, result = quickest(Experiment(**pymab_setting(name, **settings), config=config).run)
    return runs * HORIZON / seconds, float(result.cumulative_regret[-1, 0])


def pymab_rust_loop(name: str, runs: int = 10, **settings: Any) -> Timing:
    """What `Experiment.run` calls, without the checks of the results that take most of its time."""
    from pymab._backend import run_native_experiment

    config = {"horizon": HORIZON, "n_replicates": runs, "seed": 0, "reward_coupling": "common"}
    setting = pymab_setting(name, **settings)
    seconds, result = quickest(lambda: run_native_experiment(**setting, **config, record_contexts=False))
    return runs * HORIZON / seconds, mean_regret(result.actions, runs)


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
    seconds, arms = quickest(lambda: play(rewards, ucb.initialize, ucb.select_arm, ucb.update))
    return runs * HORIZON / seconds, mean_regret(arms, runs)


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
            *(
                [policy, peer, *route(name, **settings)]
                for policy, (name, settings) in PYMAB.items()
                for peer, route in (
                    ("pymab, bare loop", pymab),
                    ("pymab, Experiment.run", pymab_experiment),
                    ("pymab, its Rust loop alone", pymab_rust_loop),
                )
            ),
            ["ucb1", "river", *river(thompson=False)],
            ["thompson", "river", *river(thompson=True)],
            ["ucb1", "xbandits, 100 runs at once", *xbandits()],
            ["glr_klucb", "SMPyBandits", *smpybandits()],
        ]
    print(json.dumps(rows))
