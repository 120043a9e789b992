"""Fits a policy's constants by simultaneous perturbation.

Rare runs that stick to a wrong arm decide much of the loss, so this averages many single runs, where an
evolution strategy would rank them and miss those runs.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

from nsbench._engine.job import Job
from nsbench._engine.simulate import simulate

PAIRS_PER_STEP, LEARNING_RATE = 40, 0.15


def with_parameters(job: Job, constants: dict[str, float]) -> Job:
    return dataclasses.replace(
        job, policy=dataclasses.replace(job.policy, params=job.policy.params | constants)
    )


def loss(job: Job, reference: float, seed: int) -> float:
    ratio = simulate(job, [seed]).arrays["totals"][0, 0] / reference
    return float(ratio if ratio < 6 else 12 * np.sqrt(ratio / 6) - 6)  # So that no one run decides a step.


def descend(
    pool: list[tuple[Job, float]],
    search: dict[str, tuple[float, float]],
    steps: int,
    apply: Callable[[Job, dict[str, float]], Job] = with_parameters,
) -> dict[str, float]:
    """`pool` has jobs, each with the regret to measure it against. `search` has each constant's start, and
    the size of its perturbation in log space."""

    def constants(logs: np.ndarray) -> dict[str, float]:
        return {name: float(value) for name, value in zip(search, np.exp(logs), strict=True)}

    rng = np.random.default_rng(1000)
    starts, sizes = np.array(list(search.values())).T
    path, scale = [np.log(starts)], 0.0
    for step in range(steps):
        signs = rng.choice([-1.0, 1.0], (PAIRS_PER_STEP, len(search)))
        losses = np.zeros((PAIRS_PER_STEP, 2))
        for pair, nudge in enumerate(signs * sizes):
            (job, reference), seed = pool[rng.integers(len(pool))], 2000 + step * PAIRS_PER_STEP + pair
            tried = (constants(path[-1] + way * nudge) for way in (1, -1))
            losses[pair] = [loss(apply(job, each), reference, seed) for each in tried]
        rises = losses[:, 0] - losses[:, 1]
        scale += (np.linalg.norm(rises) - scale) / min(step + 1, 10)
        path.append(path[-1] - LEARNING_RATE * sizes * np.clip(rises @ signs / scale, -3, 3))
        if step % 20 == 0:
            print(f"{step}: loss {losses.mean():.2f} at {np.exp(path[-1]).round(3).tolist()}", flush=True)
    return constants(np.mean(path[steps // 2 :], axis=0))
