"""What a user's class must have to be an environment. Nothing needs to inherit from these."""

from typing import Protocol

from numpy.typing import ArrayLike

from nsbench._common.types import Rng


class MeansEnvironment(Protocol):
    """Arms with Bernoulli rewards. Each run gets a fresh copy, and visits the rounds in order.

    It may also have `arm_names`, `change_points`, and `reset(rng)`, which is called as each run starts.
    With `local_time(t)`, which gives a datetime that depends on `t` alone, it has a clock.
    With `context(t)` or `context(t, rng)`, which is called before `means(t)`, it has a context.
    """

    def means(self, t: int, /) -> ArrayLike:
        """Every arm's mean in round `t`, from which regret is worked out."""


class RewardsEnvironment(MeansEnvironment, Protocol):
    """Arms with rewards of any kind. Policies see its `reward_range`, if it has one, as 0 to 1."""

    def rewards(self, t: int, rng: Rng, /) -> ArrayLike:
        """Every arm's reward, so that all policies face the same draws."""


class RestedEnvironment(Protocol):
    """Arms that change only when they are pulled. It may also have `rested_rewards(pulls, rng)`."""

    def rested_means(self, pulls: int, /) -> ArrayLike:
        """Every arm's mean, were it to have been pulled so many times before."""
