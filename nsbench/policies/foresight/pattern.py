"""The model of the arms' cycles: fitted again from time to time, and filtered in between."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench.policies.auto.rewards import RewardProfile, rarity
from nsbench.policies.foresight.cycles import MOST_SHARED, SAME_CYCLE, CycleTable, Setting, new_cycles
from nsbench.policies.foresight.drift import Drifts, new_drifts
from nsbench.policies.foresight.filters import CycleFilters, new_cycle_filters
from nsbench.policies.foresight.history import BINS, History, new_history
from nsbench.policies.foresight.periodogram import Periodogram, new_periodogram
from nsbench.policies.records import Records, new_records

# The first fit waits for a few pulls of each arm. The next comes when the history has grown by a share.
FIRST_FIT, FIRST_FIT_PULLS, REFIT_SHARE, LEAST_WAIT = 20, 2, 0.1, 5
# A drift of at least this swing hides much of a cycle's evidence, until it is chosen again without the cycle.
# So in such an arm, a cycle that is short by this much gets a trial until the next fit.
HIDING_SWING, TRIAL_ALLOWANCE = 0.1, 2.0


class Pattern(NamedTuple):
    history: History
    cycles: CycleTable
    filters: CycleFilters
    drifts: Drifts
    periodogram: Periodogram
    proposals: Floats  # Per arm, the frequency of a new cycle, or 0.
    fits: Records  # One record: how many there have been, and the round of the next.
    prior_size: float
    sharing: bool

    def remember(self, t: int, arm: int, reward: float, believed: bool) -> bool:
        """Returns whether a fit is due. Bins stop widening once that would blur a believed pattern."""
        history = self.history
        while history.bin_of(t) >= BINS:
            history.make_room(
                not (believed and self.cycles.would_blur(history.lengths, 2 * history.width[0]))
            )
        history.add(arm, 1.0, float(max(t, history.start[0])), reward, 0.0)
        return bool(t + 1 >= self.fits[0].next)

    def refit(self, t: int, centre: float, spread: float, profile: RewardProfile) -> float:
        """One step of the search, before round `t`. Returns the log odds of the cycles against none."""
        cycles, filters, fits = self.cycles, self.filters, self.fits[0]
        span = float(t - self.history.start[0])
        scale = rarity(centre, profile) ** 2 if profile.clicks else profile.scatter
        setting = Setting(span, t - span / 2, centre, spread, self.prior_size * scale, profile.scatter)
        fits.done, fits.next = fits.done + 1, t + max(REFIT_SHARE * span, LEAST_WAIT)
        for arm in range(len(cycles.held)):
            filters.report(arm, cycles)
        cycles.refine(filters.middle[0], setting)
        cycles.prune(span)
        self.search(setting)
        return self.replay(setting) - cycles.all_penalties(span)

    def search(self, setting: Setting) -> None:
        """Chooses each arm's drift. Adds a shared cycle, and one for each arm, given the evidence."""
        history, cycles, drifts = self.history, self.cycles, self.drifts
        periodogram, proposals = self.periodogram, self.proposals
        periodogram.begin(history, cycles, setting.span)
        drifts.begin(setting.scatter)
        for arm in range(len(proposals)):
            drift = drifts.choose(history, cycles, arm, cycles.held[arm], True)
            self.filters.set_drift(arm, drift)
            proposals[arm] = 0.0
            if history.lengths[arm] >= 3:
                periodogram.scan(history, arm, drifts.residuals, drift, setting)
                allowance = TRIAL_ALLOWANCE * (drift.swing >= HIDING_SWING)
                proposals[arm] = periodogram.best_frequency(periodogram.evidence, setting.span, allowance)
                periodogram.add_to_pool(cycles, arm)
        drifts.pool(setting.scatter)
        shared = periodogram.best_frequency(periodogram.pooled, setting.span, 0.0)
        has_room = self.sharing and cycles.shared[0] < MOST_SHARED
        shared = cycles.add_shared(shared, setting) if shared > 0 and has_room else -math.inf
        for arm in range(len(proposals)):
            if proposals[arm] > 0 and abs(proposals[arm] - shared) * setting.span > 2 * SAME_CYCLE:
                cycles.add_own(arm, proposals[arm], setting)

    def replay(self, setting: Setting) -> float:
        """Filters the history afresh. Returns the log-likelihood that the cycles add to drift alone."""
        history, cycles, drifts, filters, gain = (
            self.history,
            self.cycles,
            self.drifts,
            self.filters,
            0.0,
        )
        for arm in range(len(cycles.held)):
            held, drift = cycles.held[arm], filters.drift_of(arm)
            for with_cycles in range(0 if held else 1, 2):
                filters.set_drift(
                    arm, drift if with_cycles else drifts.choose(history, cycles, arm, 0, False)
                )
                filters.restart(arm, cycles, held * with_cycles, setting)
                pulls, squares, log_variances = filters.replay(arm, cycles, history)
                if held:
                    gain += (1 if with_cycles else -1) * drifts.log_likelihood(pulls, squares, log_variances)
        return gain


def new_pattern(n_arms: int, drift_models: Floats, occam: float, prior_size: float, sharing: bool) -> Pattern:
    fits = new_records(1, "done", "next")
    fits[0].next = FIRST_FIT + FIRST_FIT_PULLS * n_arms
    return Pattern(
        new_history(n_arms),
        new_cycles(n_arms, occam),
        new_cycle_filters(n_arms),
        new_drifts(drift_models),
        new_periodogram(),
        np.zeros(n_arms),
        fits,
        prior_size,
        sharing,
    )
