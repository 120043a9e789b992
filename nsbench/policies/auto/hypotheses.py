"""One account of an arm's mean: how it ages, learns from a reward, and merges with another."""

import math
from typing import NamedTuple

from nsbench.policies.auto.rewards import LEAST_CHANCE, RewardProfile, click_variance

TINY = 1e-100  # Keeps probabilities, which are divided by, above 0.


class Hypothesis(NamedTuple):
    """`variance_ratio` is the mean's variance over the noise's, so 1/n after n rewards without drift.

    In those units the Kalman update is also the exact update of a Beta posterior.
    """

    chance: float
    centre: float
    variance_ratio: float
    jumps: float  # The number of jumps that this account has taken.


def aged(old: Hypothesis, kept: float, anchor: float, swing: float, anchor_ratio: float) -> Hypothesis:
    """After a gap in which the mean kept a share `kept` of its distance from the anchor."""
    lost = 1 - kept
    variance_ratio = kept * kept * old.variance_ratio + (1 - kept * kept) * swing + lost * lost * anchor_ratio
    return Hypothesis(old.chance, kept * old.centre + lost * anchor, variance_ratio, old.jumps)


def likelihood(centre: float, precision: float, reward: float, profile: RewardProfile) -> float:
    """Up to a constant. `precision` is one over the variance of the prediction; clicks do not need it."""
    if profile.clicks:
        click = min(max(centre * (1 / profile.size), LEAST_CHANCE), 1 - LEAST_CHANCE)
        return click if reward > 0 else 1 - click
    # Student's t with 15 degrees of freedom, whose power of 8 needs no call to pow.
    tail = 1 / (1 + (reward - centre) * (reward - centre) * precision * (1 / 15))
    tail *= tail
    tail *= tail
    return tail * tail * math.sqrt(precision) + TINY


def informed(
    prior: Hypothesis, share: float, reward: float, precision: float, profile: RewardProfile
) -> tuple[Hypothesis, float]:
    """The posterior, its chance times `share` and the likelihood, and the squared noise it implies."""
    error, noise_share = reward - prior.centre, 1 / (1 + prior.variance_ratio)
    gain = prior.variance_ratio * noise_share
    chance = prior.chance * share * likelihood(prior.centre, precision * noise_share, reward, profile)
    return Hypothesis(chance, prior.centre + gain * error, gain, prior.jumps), error * error * noise_share


def merged(one: Hypothesis, other: Hypothesis, noise: float, profile: RewardProfile) -> Hypothesis:
    """One hypothesis with the mean and variance of the mixture."""
    chance = one.chance + other.chance
    share = other.chance / (chance + TINY)
    apart = other.centre - one.centre
    centre = one.centre + share * apart
    unit = click_variance(centre, profile) if profile.clicks else noise
    variance_ratio = one.variance_ratio + share * (
        other.variance_ratio - one.variance_ratio + (1 - share) * apart * apart / unit
    )
    return Hypothesis(chance, centre, variance_ratio, one.jumps + share * (other.jumps - one.jumps))


def likelier_first(one: Hypothesis, other: Hypothesis) -> tuple[Hypothesis, Hypothesis]:
    return (other, one) if other.chance > one.chance else (one, other)
