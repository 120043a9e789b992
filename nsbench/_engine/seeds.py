"""A run's generators. They depend on the seed alone, so all policies face the same draws."""

import numpy as np

from nsbench._types import Rng

ENVIRONMENT, POLICY, TRAINER = range(3)


def generator(seed: int, stream: int) -> Rng:
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(stream,))))
