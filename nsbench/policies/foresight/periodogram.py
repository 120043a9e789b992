"""The evidence for one more cycle at every frequency, in one arm and in all arms together."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nsbench._common.types import Floats, Ints
from nsbench.policies.foresight.cycles import CycleTable, Setting
from nsbench.policies.foresight.drift import Drift, kept_share
from nsbench.policies.foresight.history import BINS, History


class Fourier(NamedTuple):
    """A fast Fourier transform, as compiled code cannot call NumPy's.

    It is Stockham's algorithm, which goes back and forth between two rows and needs no reordering.
    """

    rows: NDArray[np.complex128]
    roots: NDArray[np.complex128]  # The first half of the roots of unity, for the longest transform.

    def transform(self, size: int) -> int:
        """Of the first `size` numbers in row 0, a power of two. Returns the row that holds the result."""
        rows, source, stride, half = self.rows, 0, 1, size // 2
        while stride < size:
            spacing = len(self.roots) // half
            for start in range(0, half, stride):
                root = self.roots[start * spacing]
                for place in range(start, start + stride):
                    low, high = rows[source, place], rows[source, place + half]
                    rows[1 - source, start + place] = low + high
                    rows[1 - source, start + place + stride] = (low - high) * root
            source, stride = 1 - source, 2 * stride
        return source


def new_fourier(longest: int) -> Fourier:
    return Fourier(np.zeros((2, longest), complex), np.exp(-2j * np.pi * np.arange(longest // 2) / longest))


LONGEST = 2 * BINS  # Twice as many frequencies as the history can resolve, so that no peak falls between.
BINS_A_CYCLE = 4  # In the fastest cycle that is looked for.
STEPS = LONGEST // BINS_A_CYCLE + 2
OCTAVES = STEPS.bit_length() + 1


class Periodogram(NamedTuple):
    """With C the covariance of an arm's drift and noise, y its residuals, and x a complex wave, a cycle whose
    cosine and sine have prior variance 2u has a log Bayes factor of about

        u·|x* C⁻¹ y|² / (1 + u·I) − ln(1 + u·I),    I = x* C⁻¹ x.

    One transform of C⁻¹y gives the first term at every frequency. I changes slowly with the frequency, so it
    is worked out at each octave and interpolated. Frequencies are counted in steps of 2π / (size · width).
    """

    fourier: Fourier
    size: Ints
    step: Floats
    # By frequency:
    evidence: Floats
    pooled: Floats
    penalties: Floats
    # By octave:
    information: Floats
    tracked_waves: NDArray[np.complex128]
    # By place in the history:
    kept: Floats
    gains: Floats

    def begin(self, history: History, cycles: CycleTable, span: float) -> None:
        size = 16
        while size * history.width[0] < 2 * span:
            size *= 2
        self.size[0], self.step[0] = size, 2 * math.pi / (size * history.width[0])
        for k in range(self.steps()):
            self.pooled[k], self.penalties[k] = 0.0, cycles.penalty(k * self.step[0], span)

    def steps(self) -> int:
        return self.size[0] // BINS_A_CYCLE + 2

    def scan(self, history: History, arm: int, residuals: Floats, drift: Drift, setting: Setting) -> None:
        """Fills `evidence`, and overwrites the residuals."""
        rows, u, octave = self.fourier.rows, setting.variance / 2, 0
        self.whiten(history, arm, residuals, drift)
        for k in range(self.size[0]):
            rows[0, k] = 0.0
        later = 0.0
        for place in range(history.lengths[arm] - 1, -1, -1):  # The filter's transpose, which completes C⁻¹y.
            weighted = residuals[place] - self.gains[place] * later
            later = self.kept[place] * (weighted + later)
            rows[0, history.bin_of(history.bins[arm, place].t)] += weighted
        row = self.fourier.transform(self.size[0])
        for k in range(1, self.steps()):
            octave += k == 2 << octave
            below, above = self.information[octave], self.information[octave + 1]
            shrinkage = 1 + u * (below + (above - below) * (k / (1 << octave) - 1))
            power = rows[row, k].real ** 2 + rows[row, k].imag ** 2
            self.evidence[k] = u * power / shrinkage - math.log(shrinkage)

    def whiten(self, history: History, arm: int, residuals: Floats, drift: Drift) -> None:
        """Runs the drift's filter over the residuals, and over a wave at each octave."""
        variance, tracked, before = drift.swing, 0.0, 0.0
        for octave in range(OCTAVES):
            self.information[octave], self.tracked_waves[octave] = 0.0, 0.0
        for place in range(history.lengths[arm]):
            now = history.bins[arm, place]
            kept, before = kept_share(drift.rate, now.t - before), now.t
            variance = kept * kept * variance + (1 - kept * kept) * drift.swing
            precision = 1 / (variance + 1 / now.pulls)
            gain, error = variance * precision, residuals[place] - kept * tracked
            variance, tracked = variance * (1 - gain), kept * tracked + gain * error
            precision /= drift.noise
            residuals[place], self.kept[place], self.gains[place] = error * precision, kept, gain
            wave = complex(math.cos(self.step[0] * now.t), math.sin(self.step[0] * now.t))
            for octave in range(OCTAVES):
                missed = wave - kept * self.tracked_waves[octave]
                self.tracked_waves[octave] = wave - (1 - gain) * missed
                self.information[octave] += precision * (missed.real**2 + missed.imag**2)
                wave *= wave

    def add_to_pool(self, cycles: CycleTable, arm: int) -> None:
        """The arm's own cycles count too. Evidence beyond the penalty does not: it needs no sharing."""
        for place in range(cycles.shared[0], cycles.held[arm]):
            cycle = cycles.table[arm, place]
            k = round(cycle.frequency / self.step[0])
            if 0 < k < self.steps():
                self.evidence[k] = max(self.evidence[k], cycle.evidence)
        for k in range(1, self.steps()):
            self.pooled[k] += min(self.evidence[k], self.penalties[k])

    def best_frequency(self, evidence: Floats, span: float, allowance: float) -> float:
        """Of those with a whole cycle in the history, or 0 if none is within `allowance` of its penalty."""
        best, highest = 0, 1e-6 - allowance
        for k in range(max(math.ceil(2 * math.pi / (span * self.step[0])), 2), self.steps() - 1):
            if evidence[k] - self.penalties[k] > highest:
                best, highest = k, evidence[k] - self.penalties[k]
        if best == 0:
            return 0.0
        bend = evidence[best - 1] - 2 * evidence[best] + evidence[best + 1]
        shift = (evidence[best - 1] - evidence[best + 1]) / (2 * bend) if bend < 0 else 0.0
        return (best + min(max(shift, -0.5), 0.5)) * self.step[0]


def new_periodogram() -> Periodogram:
    evidence, pooled, penalties = np.zeros((3, STEPS))
    return Periodogram(
        new_fourier(LONGEST),
        np.zeros(1, np.int64),
        np.zeros(1),
        evidence,
        pooled,
        penalties,
        np.zeros(OCTAVES),
        np.zeros(OCTAVES, complex),
        *np.zeros((2, BINS)),
    )
