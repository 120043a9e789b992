"""Policies that play each arm with a probability that is exponential in some score."""

import math
from typing import Literal, NamedTuple

import numpy as np

from nsbench._common.types import Count, Floats, Ints, Length, Mask, Positive, Rate, Rng, Share
from nsbench.policies.live_arms import count_live, is_live, nth_live
from nsbench.policies.pending import Pending, new_pending
from nsbench.policies.tally import Tally, unit

Auto = Literal["auto"]


class Softmax(NamedTuple):
    """A rule that plays an arm with probability ∝ exp(m / temperature) (Boltzmann exploration)."""

    temperature: float
    probabilities: Floats

    @property
    def n_arms(self) -> int:
        return len(self.probabilities)

    def choose(self, tally: Tally, t: int, rng: Rng, available: Mask | None = None) -> int:
        softmax(tally.means, self.temperature, self.probabilities, available)
        arm = sample(self.probabilities, rng)
        # Rounding can leave a sliver of probability over, which falls to the last arm.
        return (
            arm
            if is_live(available, arm)
            else nth_live(available, count_live(available, len(tally.pulls)) - 1)
        )


class GradientBandit(NamedTuple):
    """Plays softmax(H), then H += step·(r − r̄)·(1[arm played] − p), with r̄ the mean of all rewards.

    From Sutton and Barto (2018, section 2.8).
    """

    step: float
    preferences: Floats
    probabilities: Floats
    baseline: Floats
    pending: Pending  # Each choice's probabilities.

    def select(self, t: int, rng: Rng) -> int:
        softmax(self.preferences, 1.0, self.probabilities, None)
        arm = sample(self.probabilities, rng)
        notes = self.pending.notes[self.pending.keep(t, arm)]
        for other in range(len(notes)):
            notes[other] = self.probabilities[other]
        return arm

    def update(self, t: int, arm: int, reward: float) -> None:
        self.baseline[0] += (reward - self.baseline[0]) / (t + 1)
        row = self.pending.recall(t, arm)
        probabilities = self.pending.notes[row] if row >= 0 else self.probabilities
        change = self.step * (reward - self.baseline[0])
        for other in range(len(self.preferences)):
            self.preferences[other] -= change * probabilities[other]
        self.preferences[arm] += change


class Exp3(NamedTuple):
    """Plays p = (1 − γ)·w / Σw + γ / K, then w[arm] *= exp(η·r / (p K)), with r clipped to [0, 1].

    With η = γ it is Exp3 (Auer, Cesa-Bianchi, Freund and Schapire 2002). Their Exp3.S then adds
    e·α·Σw / K to every weight. Rexp3 (Besbes, Gur and Zeevi 2014) resets the weights every `batch` rounds.
    Weights are normalised each round, so they cannot overflow. A reward from before a reset is dropped.
    """

    explore: float
    rate: float
    mixing: float
    batch: int
    weights: Floats
    probabilities: Floats
    restarted_at: Ints
    pending: Pending  # The probability with which each choice was made.

    def select(self, t: int, rng: Rng) -> int:
        n_arms = len(self.weights)
        restart = t % self.batch == 0
        if restart:
            self.restarted_at[0] = t
        for arm in range(n_arms):
            if restart:
                self.weights[arm] = 1 / n_arms
            self.probabilities[arm] = (1 - self.explore) * self.weights[arm] + self.explore / n_arms
        arm = sample(self.probabilities, rng)
        self.pending.notes[self.pending.keep(t, arm), 0] = self.probabilities[arm]
        return arm

    def update(self, t: int, arm: int, reward: float) -> None:
        n_arms = len(self.weights)
        row = self.pending.recall(t, arm)
        if t < self.restarted_at[0]:
            return
        probability = self.pending.notes[row, 0] if row >= 0 else self.probabilities[arm]
        gain = self.rate * unit(reward) / (probability * n_arms)
        self.weights[arm] *= math.exp(min(gain, 300.0))
        shared = math.e * self.mixing / n_arms
        total = 0.0
        for other in range(n_arms):
            self.weights[other] += shared
            total += self.weights[other]
        scale = 1 / total
        for other in range(n_arms):
            # A weight that reached 0 could never come back.
            self.weights[other] = max(self.weights[other] * scale, 1e-300)


def softmax(scores: Floats, temperature: float, probabilities: Floats, available: Mask | None) -> None:
    top = scores[nth_live(available, 0)]
    for arm in range(len(scores)):
        top = max(top, scores[arm] if is_live(available, arm) else top)
    total = 0.0
    for arm in range(len(scores)):
        probabilities[arm] = math.exp((scores[arm] - top) / temperature) if is_live(available, arm) else 0.0
        total += probabilities[arm]
    for arm in range(len(scores)):
        probabilities[arm] /= total


def sample(probabilities: Floats, rng: Rng) -> int:
    remaining = rng.random()
    arm = 0
    for other in range(len(probabilities) - 1):
        remaining -= probabilities[other]
        arm += 1 if remaining >= 0 else 0
    return arm


def boltzmann(n_arms: int, temperature: Positive) -> Softmax:
    return Softmax(temperature, np.zeros(n_arms))


def gradient_bandit(n_arms: int, horizon: int, step: Positive) -> GradientBandit:
    return GradientBandit(step, np.zeros(n_arms), np.zeros(n_arms), np.zeros(1), new_pending(horizon, n_arms))


def exp3(n_arms: int, horizon: int, explore: Rate | Auto, rate: Positive | Auto) -> Exp3:
    """'auto' is γ = sqrt(K ln K / ((e − 1) T)), and η = γ."""
    if explore == "auto":
        explore = _exploration(n_arms, math.log(n_arms), horizon)
    return _new(n_arms, horizon, explore, explore if rate == "auto" else rate, 0.0, horizon)


def exp3s(
    n_arms: int,
    horizon: int,
    explore: Rate | Auto,
    mixing: Share | Auto,
    changes: Count,
    rate_scale: Positive = 1.0,
) -> Exp3:
    """'auto' is γ = sqrt(K (L ln(K T) + e) / ((e − 1) T)) for L changes, and α = 1 / T.

    η is `rate_scale`·γ.
    """
    if explore == "auto":
        explore = _exploration(n_arms, changes * math.log(n_arms * horizon) + math.e, horizon)
    mixing = 1 / horizon if mixing == "auto" else mixing
    return _new(n_arms, horizon, explore, rate_scale * explore, mixing, horizon)


def rexp3(
    n_arms: int,
    horizon: int,
    explore: Rate | Auto,
    batch: Length | Auto,
    changes: Count,
    rate_scale: Positive = 1.0,
) -> Exp3:
    """'auto' is a batch of (K ln K)^(1/3)·(T / V)^(2/3), where the variation V is taken as 1 per change.

    η is `rate_scale`·γ.
    """
    if batch == "auto":
        batch = math.ceil((n_arms * math.log(n_arms)) ** (1 / 3) * (horizon / max(changes, 1)) ** (2 / 3))
    if explore == "auto":
        explore = _exploration(n_arms, math.log(n_arms), batch)
    return _new(n_arms, horizon, explore, rate_scale * explore, 0.0, batch)


def _exploration(n_arms: int, complexity: float, rounds: int) -> float:
    return min(1.0, math.sqrt(n_arms * complexity / ((math.e - 1) * rounds)))


def _new(n_arms: int, horizon: int, explore: float, rate: float, mixing: float, batch: int) -> Exp3:
    return Exp3(
        explore,
        rate,
        mixing,
        batch,
        np.zeros(n_arms),
        np.zeros(n_arms),
        np.zeros(1, np.int64),
        new_pending(horizon, 1),
    )
