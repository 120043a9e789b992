"""What a policy, and each part of one, must have. Nothing needs to inherit from these.

Rounds and arms count from 0, and rewards are on a scale of 0 to 1, though noise can take them outside it.
A part that keeps something for each arm may have `n_arms`, which is checked when it is composed.
"""

from typing import Protocol

from nsbench._common.types import Rng
from nsbench.policies.tally import Tally


class Policy(Protocol):
    """It may also have `observe(t, time, context)`, which is called before each `select`.

    `time` is the local clock in seconds since 1970, or NaN where there is none. `context` is an array: empty,
    the visitor's features, or a row of features for each arm.
    """

    def select(self, t: int, rng: Rng, /) -> int:
        """The arm to play in round `t`. Any randomness comes from `rng`.

        If it names a third argument `available`, that is a Boolean mask of the arms that are live.
        """

    def update(self, t: int, arm: int, reward: float, /) -> None:
        """Learns what the arm that was played in round `t` gave. It may come late, but in order."""


class Memory(Protocol):
    """Decides which past rewards count."""

    @property
    def tally(self) -> Tally:
        """The rewards that count now."""

    def update(self, t: int, arm: int, reward: float, /) -> None: ...


class Rule(Protocol):
    """Chooses an arm from what a memory has tallied. Like a policy, it may also take `available`."""

    def choose(self, tally: Tally, t: int, rng: Rng, /) -> int: ...


class ScoringRule(Protocol):
    """Gives each arm a score, of which `Composed` plays the highest, and `dual_view` combines two."""

    def level(self, tally: Tally, t: int, /) -> float:
        """What the scores of all arms share in round `t`, such as ln t, so that it is worked out once."""

    def score(self, tally: Tally, arm: int, level: float, rng: Rng, /) -> float: ...


class Detector(Protocol):
    """Watches each arm's rewards for a change."""

    def observe(self, arm: int, reward: float, /) -> bool:
        """Whether the arm has changed since it was last reset."""

    def reset(self, arm: int, /) -> None: ...


class Predictor(Protocol):
    """Forecasts rewards for UEP."""

    def observe(self, arm: int, reward: float, /) -> None: ...

    def forecast(self, arm: int, /) -> tuple[float, float]:
        """The mean and the variance of the arm's next reward."""
