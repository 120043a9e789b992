"""Change-point Thompson sampling (Mellor and Shapiro 2013)."""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from nsbench._common.types import Count, Floats, Mask, Positive, Range, Rate, Rng
from nsbench.policies.exponential import sample
from nsbench.policies.literature.coin import Coin, new_coin
from nsbench.policies.live_arms import is_live


class ChangepointTs(NamedTuple):
    """Thompson sampling under a posterior on the round of the last change, which is shared or each arm's own.

    A hypothesis has a weight, and counts since its change. A round draws one by weight, then each arm's
    Beta(1 + s, 1 + n − s) from it. A reward multiplies the weights by its predictive probability, and then a
    share h of the weight goes to a fresh hypothesis. That replaces the lightest, where the paper resamples.
    A reward between 0 and 1 is the chance of a 1.
    """

    hazard: float
    beta_prior: float
    sharpness: float
    weights: Floats  # [arm, hypothesis], or one row for all arms.
    successes: Floats  # [arm, hypothesis]
    pulls: Floats
    coin: Coin

    @property
    def extra_cost(self) -> float:
        return 4 * self.weights.size + 50 * len(self.pulls)

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        self.coin.seed(rng)
        best, best_draw, drawn = 0, -1.0, -1
        for arm in range(len(self.pulls)):
            if not is_live(available, arm):
                continue
            if drawn < 0 or len(self.weights) > 1:
                drawn = sample(self.weights[arm % len(self.weights)], rng)
            successes, prior, sharpness = self.successes[arm, drawn], self.beta_prior, self.sharpness
            failures = self.pulls[arm, drawn] - successes
            draw = rng.beta(prior + sharpness * successes, prior + sharpness * failures)
            if draw > best_draw:
                best, best_draw = arm, draw
        return best

    def update(self, t: int, arm: int, reward: float) -> None:
        success = 1.0 if self.coin.toss(reward) else 0.0
        weights, successes, pulls = (
            self.weights[arm % len(self.weights)],
            self.successes[arm],
            self.pulls[arm],
        )
        for place in range(len(weights)):
            alike = successes[place] if success else pulls[place] - successes[place]
            weights[place] *= (alike + self.beta_prior) / (pulls[place] + 2 * self.beta_prior)
            successes[place] += success
            pulls[place] += 1
        for row in range(len(self.weights)):
            fresh = self.renew(self.weights[row])
            for other in range(row, len(self.pulls), len(self.weights)):
                self.successes[other, fresh] = self.pulls[other, fresh] = 0.0

    def renew(self, weights: Floats) -> int:
        """Normalises the weights with a fresh hypothesis in place of the lightest, and returns that place."""
        lightest, least, total = 0, weights[0], 0.0
        for place in range(len(weights)):
            total += weights[place]
            if weights[place] < least:
                lightest, least = place, weights[place]
        scale = (1 - self.hazard) / (total - least)
        for place in range(len(weights)):
            weights[place] *= scale
        weights[lightest] = self.hazard
        return lightest


def changepoint_ts(
    n_arms: int,
    horizon: int,
    hazard: Rate | Literal["auto"],
    per_arm: bool,
    hypotheses: Annotated[int, Range(2, 1000)],
    changes: Count,
    beta_prior: Positive = 1.0,
    sharpness: Positive = 1.0,
) -> ChangepointTs:
    """'auto' is h = L / T for L changes.

    `beta_prior` is the 1 in each Beta, and `sharpness` multiplies the counts from which the arms are drawn.
    """
    if hazard == "auto":
        hazard = min(1.0, max(changes, 1) / horizon)
    weights = np.zeros((n_arms if per_arm else 1, hypotheses))
    weights[:, 0] = 1.0
    successes, pulls = np.zeros((2, n_arms, hypotheses))
    return ChangepointTs(hazard, beta_prior, sharpness, weights, successes, pulls, new_coin())
