"""ActivePTW (Veness, Hutter, György and Grau-Moya 2025)."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Mask, Positive, Range, Rng
from nsbench.policies.literature.coin import Coin, new_coin
from nsbench.policies.live_arms import is_live, random_live

# Odds are kept as a number between 1 / _LARGE and _LARGE, times a power of _LARGE².
_LARGE = 1e100


class ActivePtw(NamedTuple):
    """Thompson sampling under a prior over all the ways of cutting time into dyadic blocks.

    Level d is the current block of 2^(D − d) rounds. A block is one segment with prior probability
    w = (K − 1) / K, and otherwise is cut in half. A round draws the level at which the cuts stop from its
    posterior, then each arm's Beta(s + ½, n − s + ½) from the counts of that level.

    The source keeps the logarithms of each block's probabilities. Their ratio, the odds on a cut, is all
    that a choice needs, and it takes no logarithm. A reward between 0 and 1 is the chance of a 1.
    """

    prior_odds: float
    beta_prior: float
    sharpness: float
    forced_exploration: bool
    successes: Floats  # [level, arm]
    pulls: Floats
    odds: Floats
    exponents: Ints
    seen: Ints
    coin: Coin

    @property
    def extra_cost(self) -> float:
        return 10 * len(self.odds) + 50 * self.pulls.shape[1]

    def uncut(self, level: int) -> float:
        """The posterior probability that the block of this level is one segment."""
        if self.exponents[level] == 0:
            return 1 / (1 + self.odds[level])
        return 1.0 if self.exponents[level] < 0 else 0.0

    def draw_level(self, rng: Rng) -> int:
        """As in the source, the share that is left below the deepest level is spread over all of them."""
        while True:
            draw, below = rng.random(), 1.0
            for level in range(len(self.odds)):
                below *= 1 - self.uncut(level)
                if draw >= below:
                    return level

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        self.coin.seed(rng)
        level, n_arms = self.draw_level(rng), self.pulls.shape[1]
        if self.forced_exploration:
            k = min(len(self.odds) - 1 - level, int(math.log(t + 1) + 1))
            if rng.random() * (1 << k) < math.sqrt(1 << k) - k * math.log(2):
                return random_live(available, n_arms, rng)
        best, best_draw = 0, -1.0
        for arm in range(n_arms):
            if is_live(available, arm):
                successes = self.successes[level, arm]
                failures = self.pulls[level, arm] - successes
                prior, sharpness = self.beta_prior, self.sharpness
                draw = rng.beta(prior + sharpness * successes, prior + sharpness * failures)
                if draw > best_draw:
                    best, best_draw = arm, draw
        return best

    def update(self, t: int, arm: int, reward: float) -> None:
        self.learn(arm, self.coin.toss(reward))

    def learn(self, arm: int, success: bool) -> float:
        """Returns the probability that the whole mixture gave to this outcome."""
        depth, mixture = len(self.odds) - 1, 0.0
        for level in range(depth, -1, -1):
            if self.seen[0] & ((1 << (depth - level)) - 1) == 0:
                self.begin_block(level)
            chance = (self.successes[level, arm] + self.beta_prior) / (
                self.pulls[level, arm] + 2 * self.beta_prior
            )
            own = chance if success else 1 - chance
            self.successes[level, arm] += 1.0 if success else 0.0
            self.pulls[level, arm] += 1
            if level == depth:
                mixture = own
                continue
            uncut, odds = self.uncut(level), self.odds[level] * mixture / own
            mixture += uncut * (own - mixture)
            if not 1 / _LARGE < odds < _LARGE:
                self.exponents[level] += 1 if odds > 1 else -1
                odds *= 1 / (_LARGE * _LARGE) if odds > 1 else _LARGE * _LARGE
            self.odds[level] = odds
        self.seen[0] += 1
        return mixture

    def begin_block(self, level: int) -> None:
        self.odds[level], self.exponents[level] = self.prior_odds, 0
        for arm in range(self.pulls.shape[1]):
            self.successes[level, arm] = self.pulls[level, arm] = 0.0


def active_ptw(
    n_arms: int,
    depth: Annotated[int, Range(1, 60)],
    forced_exploration: bool,
    beta_prior: Positive = 0.5,
    cut_scale: Annotated[float, Range(1e-9, 1e3)] = 1.0,
    sharpness: Positive = 1.0,
) -> ActivePtw:
    """It starts afresh every 2^`depth` rounds.

    `beta_prior` is the ½ in each Beta, and `cut_scale` multiplies the prior odds on a cut, (1 − w) / w.
    `sharpness` multiplies the counts from which the arms are drawn.
    """
    odds, levels = cut_scale / (n_arms - 1), depth + 1
    return ActivePtw(
        prior_odds=odds,
        beta_prior=beta_prior,
        sharpness=sharpness,
        forced_exploration=forced_exploration,
        successes=np.zeros((levels, n_arms)),
        pulls=np.zeros((levels, n_arms)),
        odds=np.full(levels, odds),
        exponents=np.zeros(levels, np.int64),
        seen=np.zeros(1, np.int64),
        coin=new_coin(),
    )
