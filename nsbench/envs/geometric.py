"""The random problems of Gerogiannis, Huang and Veeravalli (2025)."""

from collections.abc import Iterator

from nsbench._common.types import Arms, Count, Floats, Length, NonNegative, Rng, Share
from nsbench.envs.families import Switching
from nsbench.envs.tables import Reward


class Geometric(Switching):
    """Each round is a change with probability T^−ξ, given that at least one is.

    A first mean is the average of two U(0, 1). At a change, a number of arms that is uniform on 1..K each
    move by U(0.1, 0.4), up or down, and the other way if that would leave [0, 1].
    """

    def __init__(
        self,
        n_arms: Arms,
        horizon: Length,
        xi: Share,
        reward: Reward,
        sigma: NonNegative,
        instance: Count | None,
    ) -> None:
        self._hazard = horizon**-xi
        expected = min(max(round((horizon - 1) * self._hazard), 1), horizon - 1)
        super().__init__(n_arms, horizon, expected, 1.0, reward, sigma, instance)
        if instance is not None:
            self.n_changes = len(self.change_points)

    def _segments(self, rng: Rng) -> Iterator[tuple[int, int, Floats]]:
        means = rng.random((2, self.n_arms)).mean(axis=0)
        start, stop = 0, int(rng.geometric(self._hazard))
        while stop >= self.horizon > 1:
            stop = int(rng.geometric(self._hazard))
        while stop < self.horizon:
            yield start, stop, means
            means = means.copy()
            for arm in rng.permutation(self.n_arms)[: 1 + int(rng.random() * self.n_arms)].tolist():
                draw = 0.6 * rng.random() - 0.3
                move = draw + (0.1 if draw >= 0 else -0.1)
                means[arm] += move if 0 <= means[arm] + move <= 1 else -move
            start, stop = stop, stop + int(rng.geometric(self._hazard))
        yield start, self.horizon, means
