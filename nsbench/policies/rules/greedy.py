"""Rules that play the best mean, and explore by other means than a confidence bound."""

import math
from typing import Literal, NamedTuple

import numpy as np

from nsbench._common.types import Finite, Ints, Length, Mask, Positive, Rate, Rng, Share
from nsbench.policies.argument_checks import checks_arguments
from nsbench.policies.compose import highest
from nsbench.policies.live_arms import is_live, live_in_turn, random_live
from nsbench.policies.tally import Tally


class Greedy(NamedTuple):
    """Scores an arm at its mean. An unplayed one scores infinity, or else 0."""

    unplayed_first: bool

    def level(self, tally: Tally, t: int) -> float:
        return math.inf if self.unplayed_first else 0.0

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float:
        mean = tally.means[arm]
        return mean if tally.pulls[arm] > 0 else level


class EpsilonGreedy(NamedTuple):
    """Plays at random with probability max(floor, ε·decay^t), and otherwise the best mean.

    From Sutton and Barto (2018, section 2.2). Here t counts from 0. Unless each arm is tried first,
    means start at 0.
    """

    epsilon: float
    decay: float
    floor: float
    settled: float  # The round by which ε has decayed away. Powers beyond it are slow, and of no use.
    greedy: Greedy

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        epsilon = self.epsilon * math.pow(self.decay, float(t)) if t < self.settled else 0.0
        if rng.random() < max(self.floor, epsilon):
            return random_live(available, len(tally.pulls), rng)
        return highest(self.greedy, tally, t, rng, available)


class AdaptiveGreedy(NamedTuple):
    """Plays the best mean m with probability min(1, c·m), and otherwise at random.

    From Chakrabarti, Kumar, Radlinski and Upfal (2008). Each arm is tried once first.
    """

    c: float
    greedy: Greedy

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        best = highest(self.greedy, tally, t, rng, available)
        if tally.pulls[best] == 0 or rng.random() < self.c * tally.means[best]:
            return best
        return random_live(available, len(tally.pulls), rng)


class Optimistic(NamedTuple):
    """Plays the best (S + w·initial) / (n + w): every arm starts with w pulls of a high reward.

    Optimistic initial values (Sutton and Barto 2018, section 2.6), with sample averages.
    """

    initial: float
    initial_pulls: float

    def level(self, tally: Tally, t: int) -> float:
        return self.initial_pulls * self.initial

    def score(self, tally: Tally, arm: int, level: float, rng: Rng) -> float:
        return (tally.sums[arm] + level) / (tally.pulls[arm] + self.initial_pulls)

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        return highest(self, tally, t, rng, available)


class ExploreThenCommit(NamedTuple):
    """Plays the arms in turn for `rounds`, then the best mean for good (Lattimore and Szepesvári 2020)."""

    rounds: int
    greedy: Greedy
    committed: Ints

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        if t < self.rounds:
            return live_in_turn(available, len(tally.pulls), t)
        if t == self.rounds or not is_live(available, self.committed[0]):
            self.committed[0] = highest(self.greedy, tally, t, rng, available)
        return self.committed[0]


@checks_arguments
def epsilon_greedy(epsilon: Share = 0.1, try_all_first: bool = True) -> EpsilonGreedy:
    """The rule that plays at random with probability ε, and otherwise the best mean."""
    return EpsilonGreedy(epsilon, 1.0, epsilon, 0.0, Greedy(try_all_first))


def decaying_epsilon_greedy(epsilon: Share, decay: Rate, floor: Share, try_all_first: bool) -> EpsilonGreedy:
    settled = math.log(max(floor, 1e-20)) / math.log(decay) + 1 if decay < 1 else math.inf
    return EpsilonGreedy(epsilon, decay, floor, settled, Greedy(try_all_first))


def adaptive_greedy(c: Positive) -> AdaptiveGreedy:
    return AdaptiveGreedy(c, Greedy(unplayed_first=True))


def optimistic(initial: Finite, initial_pulls: Positive) -> Optimistic:
    return Optimistic(initial, initial_pulls)


def explore_then_commit(n_arms: int, horizon: int, rounds: Length | Literal["auto"]) -> ExploreThenCommit:
    """'auto' is the order that is best in the worst case, K^(1/3)·T^(2/3), halved."""
    if rounds == "auto":
        rounds = max(n_arms, round(n_arms ** (1 / 3) * horizon ** (2 / 3) / 2))
    return ExploreThenCommit(rounds, Greedy(unplayed_first=False), np.zeros(1, np.int64))
