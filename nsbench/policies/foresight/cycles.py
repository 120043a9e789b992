"""The cycles that each arm is thought to have, and the evidence that they need to be kept."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints
from nsbench.policies.records import Records, new_records

MOST_CYCLES, MOST_SHARED = 10, 6
# Phases are in radians over the whole history, and so are differences between frequencies.
PHASE_DOUBT = 3.2  # The prior deviation of the error in a frequency.
LONGEST_STEP = 2.0  # Beyond this, a wave is not linear in its frequency.
SAME_CYCLE = 3.0
PRIOR_ARMS = 0.06  # What the prior size of a cycle counts for, beside the arms that have the cycle.
OWN_PENALTY = 2.0  # More against a lone arm's cycle as proof of a pattern, since any arm might show one.
# Bins blur a pattern if more than this share of its power has too few of them in a period.
BLURRED_SHARE, BINS_A_PERIOD = 0.2, 5

FIELDS = (
    "frequency",  # In radians a round.
    "cosine",
    "sine",
    "variance",  # The prior's, for `cosine` and for `sine`.
    "prior_precision",  # Of the frequency. It includes what other arms know of a shared one.
    # What the arm's filter has learned:
    "power",  # The mean of cosine² + sine².
    "precision",  # Of the frequency, from this arm's rewards alone.
    "slope",  # Of the log-likelihood, in the frequency.
    "evidence",  # The log Bayes factor for the cycle, given its frequency.
)


class Setting(NamedTuple):
    """What one fit takes as given."""

    span: float  # The rounds in the history.
    middle: float  # Their middle.
    centre: float  # Of the population of arms.
    spread: float
    variance: float  # The prior's, for the cosine and the sine of a new cycle.
    scatter: float  # The variance of all rewards.


class CycleTable(NamedTuple):
    """An arm's first `shared` cycles have the same frequencies in every arm. The rest are its own."""

    table: Records  # [arm, place], with a spare place at the end.
    held: Ints
    shared: Ints
    occam: float

    def penalty(self, frequency: float, span: float) -> float:
        """Minus the log prior odds of a cycle. All octaves are as likely; high ones hold more cycles."""
        return self.occam + math.log(1 + frequency * span / (2 * math.pi))

    def all_penalties(self, span: float) -> float:
        total = 0.0
        for arm in range(len(self.held)):
            for place in range(self.shared[0] if arm else 0, self.held[arm]):
                total += self.penalty(self.table[arm, place].frequency, span)
            total += OWN_PENALTY * (self.held[arm] - self.shared[0])
        return total

    def would_blur(self, weights: Ints, width: int) -> bool:
        fastest, blurred, total = 2 * math.pi / (BINS_A_PERIOD * width), 0.0, 0.0
        for arm in range(len(self.held)):
            for place in range(self.held[arm]):
                cycle = self.table[arm, place]
                power = weights[arm] * (cycle.cosine**2 + cycle.sine**2)
                blurred, total = blurred + power * (cycle.frequency > fastest), total + power
        return blurred > BLURRED_SHARE * total

    def refine(self, middle: float, setting: Setting) -> None:
        """A Gauss-Newton step on each frequency, about round `middle`, and an EM step on each variance."""
        n_arms = len(self.held)
        for arm in range(n_arms):
            for place in range(self.shared[0] if arm else 0, self.held[arm]):
                self.refine_one(arm, n_arms if place < self.shared[0] else arm + 1, place, middle, setting)

    def refine_one(self, first_arm: int, stop_arm: int, place: int, middle: float, setting: Setting) -> None:
        precision, slope, power = (setting.span / PHASE_DOUBT) ** 2, 0.0, 2 * PRIOR_ARMS * setting.variance
        for arm in range(first_arm, stop_arm):
            cycle = self.table[arm, place]
            precision, slope, power = precision + cycle.precision, slope + cycle.slope, power + cycle.power
        limit = min(LONGEST_STEP / setting.span, self.table[first_arm, place].frequency / 2)
        step = min(max(slope / precision, -limit), limit)
        cos, sin = math.cos(step * middle), math.sin(step * middle)
        for arm in range(first_arm, stop_arm):
            cycle = self.table[arm, place]
            cycle.frequency += step
            cycle.cosine, cycle.sine = (
                cycle.cosine * cos - cycle.sine * sin,
                cycle.cosine * sin + cycle.sine * cos,
            )
            cycle.prior_precision = max(precision - cycle.precision, (setting.span / PHASE_DOUBT) ** 2)
            cycle.variance = power / (2 * (stop_arm - first_arm + PRIOR_ARMS))

    def prune(self, span: float) -> None:
        """Drops the least supported only, as each of two cycles that do the same work looks needless."""
        for arm in range(len(self.held)):
            weakest, lowest = -1, 0.0
            for place in range(self.shared[0], self.held[arm]):
                cycle = self.table[arm, place]
                margin = cycle.evidence - self.penalty(cycle.frequency, span)
                if margin < lowest:
                    weakest, lowest = place, margin
            if weakest >= 0:
                self.remove(arm, weakest)
        weakest, lowest = -1, 0.0
        for place in range(self.shared[0]):
            # The log odds of one shared cycle, against each arm having it or not on its own evidence.
            penalty = self.penalty(self.table[0, place].frequency, span)
            margin = -penalty
            for arm in range(len(self.held)):
                margin += min(self.table[arm, place].evidence, penalty)
            if margin < lowest:
                weakest, lowest = place, margin
        if weakest >= 0:
            self.stop_sharing(weakest, span)

    def stop_sharing(self, place: int, span: float) -> None:
        self.shared[0] -= 1
        table, last = self.table, self.shared[0]
        for arm in range(len(self.held)):
            table[arm, MOST_CYCLES] = table[arm, place]
            table[arm, place] = table[arm, last]
            table[arm, last] = table[arm, MOST_CYCLES]
            table[arm, last].prior_precision = (span / PHASE_DOUBT) ** 2
            if table[arm, last].evidence < self.penalty(table[arm, last].frequency, span):
                self.remove(arm, last)

    def remove(self, arm: int, place: int) -> None:
        self.held[arm] -= 1
        self.table[arm, place] = self.table[arm, self.held[arm]]

    def add_own(self, arm: int, frequency: float, setting: Setting) -> None:
        if self.held[arm] < MOST_CYCLES:
            begin(self.table[arm, self.held[arm]], frequency, setting)
            self.held[arm] += 1

    def add_shared(self, near: float, setting: Setting) -> float:
        """It replaces the arms' own cycles near it, and takes the best known frequency, which it returns."""
        frequency, strongest, first_own = near, 0.0, self.shared[0]
        for arm in range(len(self.held)):
            for place in range(self.held[arm] - 1, first_own - 1, -1):
                cycle = self.table[arm, place]
                if abs(cycle.frequency - near) * setting.span < SAME_CYCLE:
                    if cycle.evidence > strongest:
                        frequency, strongest = cycle.frequency, cycle.evidence
                    self.remove(arm, place)
        for arm in range(len(self.held)):
            self.table[arm, self.held[arm]] = self.table[arm, first_own]  # Lost, if that is the spare place.
            self.held[arm] = min(self.held[arm] + 1, MOST_CYCLES)
            begin(self.table[arm, first_own], frequency, setting)
        self.shared[0] += 1
        return frequency

    def wave(self, arm: int, count: int, t: float) -> float:
        """The sum of the arm's first `count` cycles."""
        total = 0.0
        for place in range(count):
            cycle = self.table[arm, place]
            total += cycle.cosine * math.cos(cycle.frequency * t) + cycle.sine * math.sin(cycle.frequency * t)
        return total


def begin(cycle: Records, frequency: float, setting: Setting) -> None:
    cycle.frequency, cycle.cosine, cycle.sine = frequency, 0.0, 0.0
    cycle.variance, cycle.prior_precision = setting.variance, (setting.span / PHASE_DOUBT) ** 2


def strongest_periods(cycles: CycleTable, count: int) -> Floats:
    """[arm, rank], in rounds, of the cycles that have been fitted. NaN where an arm has fewer."""
    table = np.asarray(cycles.table)
    power = (table["cosine"] ** 2 + table["sine"] ** 2) * (np.arange(MOST_CYCLES + 1) < cycles.held[:, None])
    periods = 2 * np.pi / np.where(power > 0, table["frequency"], np.nan)
    return np.take_along_axis(periods, np.argsort(-power)[:, :count], axis=1)


def new_cycles(n_arms: int, occam: float) -> CycleTable:
    table = new_records((n_arms, MOST_CYCLES + 1), *FIELDS)
    return CycleTable(table, np.zeros(n_arms, np.int64), np.zeros(1, np.int64), occam)
