"""The constants of the model with a context. docs/evidence/contexts.md says how they were fitted."""

from typing import NamedTuple


class Constants(NamedTuple):
    # Prior variances, as shares of the rewards' scale.
    slopes: float = 0.15  # Of all the slopes together.
    level: float = 0.05
    level_drift: float = 0.3  # As a share of the prior where there is no context.
    shared_slopes: float = 1.0  # As shares of an arm's own.
    shared_level: float = 0.7
    own_share: float = 0.01  # What is left of an arm's own, if it has features to stand for it.
    # How many draws each prior is worth.
    slope_strength: float = 0.7
    term_strength: float = 2.0
    memory_strength: float = 0.7
    sparsity: float = 0.3  # A slope must explain this much more than chance would, or its variance shrinks.
    # What is expected within the horizon.
    turnovers: float = 0.15  # Memories of the weights.
    jumps: float = 3.0
    contagion: float = 0.3  # What a jump adds to the odds of the other arms'.
    # The index.
    optimism: float = 1.0
    patience: float = 0.3  # As a share of auto's.
    useful_memories: float = 0.5
    shared_doubt: float = 0.2  # The share of the shared variance that counts, as much of it cancels.


FITTED = Constants()
