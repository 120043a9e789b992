from typing import NamedTuple

from nsbench.policies import highest


class LeastPlayed(NamedTuple):
    def level(self, tally, t):
        return 0.0

    def score(self, tally, arm, level, rng):
        return -tally.pulls[arm]

    def choose(self, tally, t, rng, available=None):
        return highest(self, tally, t, rng, available)
