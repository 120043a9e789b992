"""The constants of the model with a context. docs/evidence/contexts.md says how they were fitted."""

from typing import NamedTuple


class Constants(NamedTuple):
    # Prior variances, as shares of the rewards' scale.
    slopes: float = 0.13  # Of all the slopes together.
    curves: float = 0.02  # Of a square's slope, as a share of its feature's.
    level: float = 0.015
    level_drift: float = 0.6  # As a share of the prior where there is no context.
    shared_slopes: float = 0.2  # As shares of an arm's own.
    shared_level: float = 0.3
    own_share: float = 0.0047  # What is left of an arm's own, if it has features to stand for it.
    # How many draws each prior is worth.
    slope_strength: float = 3.0
    term_strength: float = 1.5
    memory_strength: float = 1.1
    looseness: float = 0.8  # How far a slope's prior follows its variance.
    # What is expected within the horizon.
    turnovers: float = 0.36  # Memories of the weights.
    jumps: float = 8.0
    contagion: float = 0.3  # What a jump adds to the odds of the other arms'.
    # The index.
    optimism: float = 1.0
    patience: float = 0.56  # As a share of auto's.
    useful_memories: float = 0.37
    shared_doubt: float = 0.17  # The share of the shared variance that counts, as much of it cancels.


FITTED = Constants()
