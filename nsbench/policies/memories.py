"""Memories decide which past rewards count."""

import math
from typing import Literal, NamedTuple

import numpy as np

from nsbench._common.errors import UsageError
from nsbench._common.types import ASSUMED_CHANGES, Count, Floats, Ints, Length, Positive, Rate
from nsbench.policies.argument_checks import checks_arguments
from nsbench.policies.tally import Tally, new_tally

Window = Length | Literal["sqrt", "linear"]
MAX_WINDOW_REWARDS = 200_000_000
# A count that has been discounted to this is none at all, and never reaches the slow subnormals.
_FORGOTTEN = 1e-100


class AllHistory(NamedTuple):
    tally: Tally

    def update(self, t: int, arm: int, reward: float) -> None:
        self.tally.add(arm, reward, 1.0)


class Discounted(NamedTuple):
    """Each round, the counts and sums of all arms are multiplied by γ (Kocsis and Szepesvári 2006)."""

    tally: Tally
    gamma: float
    widening: float
    faintest: Floats  # One number: no count but 0 is lower, so that most rounds need not look for any.

    def update(self, t: int, arm: int, reward: float) -> None:
        self.tally.discount(self.gamma, self.widening)
        self.faintest[0] *= self.gamma
        if self.faintest[0] <= _FORGOTTEN:
            self.forget_faded()
        self.tally.add(arm, reward, 1.0)

    def forget_faded(self) -> None:
        self.faintest[0] = 1.0
        for arm in range(len(self.tally.pulls)):
            if self.tally.pulls[arm] > _FORGOTTEN:
                self.faintest[0] = min(self.faintest[0], self.tally.pulls[arm])
            else:
                self.tally.forget(arm)


class LastRounds(NamedTuple):
    """The last τ rounds, whichever arms were played (Garivier and Moulines 2011)."""

    tally: Tally
    arms: Ints
    rewards: Floats
    slot: Ints

    def update(self, t: int, arm: int, reward: float) -> None:
        slot = self.slot[0]
        self.tally.add(arm, reward, 1.0)
        if self.tally.total[0] > len(self.arms):
            self.tally.add(self.arms[slot], self.rewards[slot], -1.0)
        self.arms[slot], self.rewards[slot] = arm, reward
        self.slot[0] = slot + 1 if slot + 1 < len(self.arms) else 0


class LastPulls(NamedTuple):
    """Each arm's own last τ pulls, however old (the FDSW-UCB paper, section 2.5.2)."""

    tally: Tally
    rewards: Floats
    slots: Ints

    def update(self, t: int, arm: int, reward: float) -> None:
        slot, window = self.slots[arm], self.rewards.shape[1]
        self.tally.add(arm, reward, 1.0)
        if self.tally.pulls[arm] > window:
            self.tally.add(arm, self.rewards[arm, slot], -1.0)
        self.rewards[arm, slot] = reward
        self.slots[arm] = slot + 1 if slot + 1 < window else 0


@checks_arguments
def all_history(n_arms: int) -> AllHistory:
    """A memory of every reward."""
    return AllHistory(new_tally(n_arms))


@checks_arguments
def discounted(
    n_arms: int, horizon: int, gamma: Rate | Literal["auto"] = "auto", changes: Count = ASSUMED_CHANGES
) -> Discounted:
    """A memory in which a reward counts γ times less each round.

    'auto' is γ = 1 − sqrt(L / T) / 4 for L changes (Garivier and Moulines 2011).

    >>> from nsbench.policies import discounted
    >>> memory = discounted(n_arms=2, horizon=100, gamma=0.5)
    >>> for t, arm in enumerate([0, 0, 1]):
    ...     memory.update(t, arm, 1.0)
    >>> memory.tally.pulls.tolist()
    [0.75, 1.0]
    """
    if gamma == "auto":
        gamma = 1 - math.sqrt(min(max(changes, 1) / horizon, 1)) / 4
    return Discounted(new_tally(n_arms), gamma, 1 / math.sqrt(gamma), np.ones(1))


@checks_arguments
def sliding_window(
    n_arms: int,
    horizon: int,
    window: Window = "sqrt",
    per_arm: bool = False,
    changes: Count = ASSUMED_CHANGES,
    window_scale: Positive = 1.0,
) -> LastRounds | LastPulls:
    """A memory of the last `window` rounds, or with `per_arm`, of each arm's last `window` pulls.

    'sqrt' is 2·sqrt(T ln T / L) for L changes and 'linear' is T / L, both times `window_scale`.

    >>> from nsbench.policies import sliding_window
    >>> memory = sliding_window(n_arms=2, horizon=100, window=2)
    >>> for t, reward in enumerate([0.0, 1.0, 0.5]):
    ...     memory.update(t, 0, reward)
    >>> memory.tally.means.tolist()
    [0.75, 0.0]
    """
    length = min(window_length(window, horizon, changes, window_scale), horizon)
    check_window_size(length * (n_arms if per_arm else 1))
    if per_arm:
        return LastPulls(new_tally(n_arms), np.zeros((n_arms, length)), np.zeros(n_arms, np.int64))
    return LastRounds(new_tally(n_arms), np.zeros(length, np.int64), np.zeros(length), np.zeros(1, np.int64))


def check_window_size(rewards: int, fix: str = "Lower policy.window.") -> None:
    if rewards > MAX_WINDOW_REWARDS:
        raise UsageError(f"windows may hold {MAX_WINDOW_REWARDS:,} rewards in all. {fix}")


def window_length(window: Window, horizon: int, changes: int, scale: float) -> int:
    """A number, or a rule for L changes, times `scale`.

    'sqrt' is 2·sqrt(T ln T / L), from Garivier and Moulines and the FDSW-UCB authors' code.
    'linear' is T / L, from that paper's text.
    """
    segment = horizon / max(changes, 1)
    rules = {"sqrt": 2 * math.sqrt(segment * math.log(horizon)), "linear": segment}
    return max(1, math.floor(min(scale * rules[window], horizon))) if isinstance(window, str) else window
