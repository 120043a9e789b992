"""Whether a filter's weights have been drawn afresh, by a second filter that assumes so."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench.policies.auto.policy import PRIOR_SHARE
from nsbench.policies.auto_context.constants import Constants
from nsbench.policies.auto_context.filters import Filters, Workings
from nsbench.policies.records import Records, new_records, one_record

SURE_ODDS = 20.0


class Jumps(NamedTuple):
    """Shiryaev's odds of a jump, for each filter, and the weights' posterior if there has been one.

    Each round adds the hazard to the odds, and that posterior fades to the prior by the share that is new.
    The hazard is the number of jumps found, plus a prior, over the rounds of all filters.
    """

    restarted: Filters
    workings: Workings
    moving: int  # The features before the calendar's, which outlasts a jump.
    prior_jumps: float
    prior_rounds: float
    contagion: float
    filters: Records
    state: Records

    def forecast(self, which: int, time: float, t: int) -> tuple[float, float, float]:
        """The odds before round t's reward, and the mean and variance given a jump."""
        own, kept = self.filters[which], self.workings.kept
        hazard = (self.prior_jumps + self.state[0].found) / (len(self.filters) * (self.prior_rounds + t))
        odds = own.odds + own.warning + hazard * max(t - own.last_round, 1.0)
        self.restarted.age(which, time, kept)
        for i in range(self.moving):
            kept[i] *= own.odds / odds
        mean, variance = self.restarted.predict(which, self.workings)
        return odds, mean, variance

    def weigh(self, which: int, t: int, place: int, odds: float, likelihood_ratio: float) -> bool:
        """Whether a jump is now sure. `onset` is the mean of where in the history it was."""
        own = self.filters[which]
        own.onset = place + (own.onset - place) * own.odds / odds
        own.odds, own.warning, own.last_round = odds * likelihood_ratio, 0.0, t
        if own.odds < SURE_ODDS:
            return False
        own.odds = 0.0
        self.state[0].found += 1
        for other in range(len(self.filters) - 1):  # Arms often change together.
            self.filters[other].warning += self.contagion * (other != which)
        return True

    def forget_places(self) -> None:
        for which in range(len(self.filters)):
            self.filters[which].onset = 0.0


def new_jumps(restarted: Filters, features: Floats, moving: int, horizon: int, fitted: Constants) -> Jumps:
    workings = Workings(features, *np.zeros((2, len(features))))
    filters = new_records(len(restarted.times), "odds", "warning", "last_round", "onset")
    prior = fitted.jumps, PRIOR_SHARE * horizon
    return Jumps(restarted, workings, moving, *prior, fitted.contagion, filters, one_record(found=0))
