"""A run's generators. They depend on the seed alone, so all policies face the same draws."""

import numpy as np

from nsbench._common.types import Rng

ENVIRONMENT, POLICY, GLOBALS, ARM_ORDER, EXPLORATION = range(5)


def seed_sequence(seed: int, *stream: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed, spawn_key=stream)


def generator(seed: int, *stream: int) -> Rng:
    return np.random.Generator(np.random.SFC64(seed_sequence(seed, *stream)))
