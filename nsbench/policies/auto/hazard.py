"""How likely an arm is to have jumped since its last pull."""

from typing import NamedTuple


class Hazard(NamedTuple):
    prior_jumps: float
    arm_rounds: float  # The rounds of all arms in which jumps were counted, with the prior's.
    gap: float  # Rounds since the last pull.
    warning: float  # Extra odds, from what the other arms did in those rounds.


def jump_rate(hazard: Hazard, jumps: float) -> float:
    """Per arm and round: the mean of a gamma posterior after `jumps` jumps."""
    return (hazard.prior_jumps + max(jumps, 0.0)) * (1 / hazard.arm_rounds)


def jump_odds(hazard: Hazard, jumps: float) -> float:
    return jump_rate(hazard, jumps) * hazard.gap + hazard.warning
