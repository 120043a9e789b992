"""For each arm, one Kalman filter over its drift, its level and its cycles.

An arm is pulled mostly near its peaks, so its level and its cycles are hard to tell apart. One covariance
for them all keeps that doubt, and so says at which phase the arm is worth a look.
"""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench.policies.foresight.cycles import MOST_CYCLES, CycleTable, Setting
from nsbench.policies.foresight.drift import Drift, kept_share
from nsbench.policies.foresight.history import History
from nsbench.policies.records import Records, new_records

# The state: then each cycle's cosine, its sine, and the error in its frequency.
DRIFT, LEVEL, FIRST_CYCLE = range(3)
LEVEL_SPREAD = 4  # The prior variance of a level, over that of the population.


class Prediction(NamedTuple):
    centre: float
    uncertainty: float  # The variance of the mean.


class CycleFilters(NamedTuple):
    states: Floats
    covariances: Floats
    arms: Records  # Each filter's drift model and noise, its number of cycles, and the round it has reached.
    middle: Floats  # The round about which an error in a frequency turns the phase.
    # Of the last prediction: its weights on the state, and their product with the covariance.
    weights: Floats
    gains: Floats

    def drift_of(self, arm: int) -> Drift:
        return Drift(self.arms[arm].rate, self.arms[arm].swing, self.arms[arm].noise)

    def set_drift(self, arm: int, drift: Drift) -> None:
        self.arms[arm].rate, self.arms[arm].swing, self.arms[arm].noise = drift

    def size_of(self, arm: int) -> int:
        return FIRST_CYCLE + 3 * int(self.arms[arm].cycles)

    def restart(self, arm: int, cycles: CycleTable, count: int, setting: Setting) -> None:
        """From the prior, with the arm's first `count` cycles."""
        own, covariances = self.arms[arm], self.covariances
        own.cycles, own.t, self.middle[0] = count, 0.0, setting.middle
        for row in range(self.size_of(arm)):
            self.states[arm, row] = 0.0
            for column in range(self.size_of(arm)):
                covariances[arm, row, column] = 0.0
        self.states[arm, LEVEL] = setting.centre
        covariances[arm, DRIFT, DRIFT] = own.swing * own.noise
        covariances[arm, LEVEL, LEVEL] = LEVEL_SPREAD * setting.spread
        for place in range(count):
            cycle, row = cycles.table[arm, place], FIRST_CYCLE + 3 * place
            covariances[arm, row, row] = covariances[arm, row + 1, row + 1] = cycle.variance
            covariances[arm, row + 2, row + 2] = 1 / cycle.prior_precision

    def predict(self, arm: int, cycles: CycleTable, t: float) -> Prediction:
        own, weights, size = self.arms[arm], self.weights, self.size_of(arm)
        kept = kept_share(own.rate, abs(t - own.t))
        weights[DRIFT], weights[LEVEL] = kept, 1.0
        for place in range(int(own.cycles)):
            cycle, row = cycles.table[arm, place], FIRST_CYCLE + 3 * place
            cos, sin = math.cos(cycle.frequency * t), math.sin(cycle.frequency * t)
            weights[row], weights[row + 1] = cos, sin
            weights[row + 2] = (t - self.middle[0]) * (cycle.sine * cos - cycle.cosine * sin)
        centre, uncertainty = 0.0, (1 - kept * kept) * own.swing * own.noise
        for row in range(size):
            gain = 0.0
            for column in range(size):
                gain += self.covariances[arm, row, column] * weights[column]
            self.gains[row] = gain
            centre += weights[row] * self.states[arm, row]
            uncertainty += weights[row] * gain
        return Prediction(centre, max(uncertainty, 0.0))

    def learn(self, arm: int, cycles: CycleTable, t: float, reward: float, pulls: float) -> Prediction:
        """From the mean of `pulls` rewards. Returns what it had predicted."""
        own, covariances, gains, size = self.arms[arm], self.covariances, self.gains, self.size_of(arm)
        prediction = self.predict(arm, cycles, t)
        kept, own.t = self.weights[DRIFT], t
        fresh = (1 - kept * kept) * own.swing * own.noise
        self.states[arm, DRIFT] *= kept
        for other in range(size):
            covariances[arm, DRIFT, other] *= kept
            covariances[arm, other, DRIFT] *= kept
        covariances[arm, DRIFT, DRIFT] += fresh
        gains[DRIFT] = kept * gains[DRIFT] + fresh
        precision = 1 / (prediction.uncertainty + own.noise / pulls)
        for row in range(size):
            gain = gains[row] * precision
            self.states[arm, row] += gain * (reward - prediction.centre)
            for column in range(size):
                covariances[arm, row, column] -= gain * gains[column]
        return prediction

    def replay(self, arm: int, cycles: CycleTable, history: History) -> tuple[float, float, float]:
        """Returns the pulls, and the sums of squared errors and of log variances, in units of the noise's."""
        noise, pulls, squares, log_variances = self.arms[arm].noise, 0.0, 0.0, 0.0
        for place in range(history.lengths[arm]):
            now = history.bins[arm, place]
            predicted = self.learn(arm, cycles, now.t, now.mean_reward, now.pulls)
            variance = 1 + now.pulls * predicted.uncertainty / noise
            squares += now.squares + now.pulls * (now.mean_reward - predicted.centre) ** 2 / variance
            pulls, log_variances = pulls + now.pulls, log_variances + math.log(variance)
        return pulls, squares, log_variances

    def report(self, arm: int, cycles: CycleTable) -> None:
        """Writes what the filter has learned of each cycle into the table."""
        state, covariance = self.states[arm], self.covariances[arm]
        for place in range(cycles.held[arm]):
            cycle, row = cycles.table[arm, place], FIRST_CYCLE + 3 * place
            cycle.cosine, cycle.sine = state[row], state[row + 1]
            cycle.power = (
                cycle.cosine**2 + cycle.sine**2 + covariance[row, row] + covariance[row + 1, row + 1]
            )
            precision = 1 / max(covariance[row + 2, row + 2], 1e-100)
            cycle.precision, cycle.slope = (
                max(precision - cycle.prior_precision, 0.0),
                state[row + 2] * precision,
            )
            # Savage and Dickey's ratio: the prior's density at "no cycle" over the posterior's.
            prior = 0.5 * math.log(cycle.prior_precision / cycle.variance**2)
            cycle.evidence = prior - log_density_at_zero(state, covariance, row)


def log_density_at_zero(mean: Floats, covariance: Floats, first: int) -> float:
    """Of the three Gaussian variables from `first` on, less the constant: each given those before it."""
    x, y, z = first, first + 1, first + 2
    x_variance = max(covariance[x, x], 1e-100)
    y_on_x, z_on_x = covariance[x, y] / x_variance, covariance[x, z] / x_variance
    y_variance = max(covariance[y, y] - y_on_x * covariance[x, y], 1e-100)
    z_on_y = (covariance[y, z] - y_on_x * covariance[x, z]) / y_variance
    z_variance = max(covariance[z, z] - z_on_x * covariance[x, z] - z_on_y * z_on_y * y_variance, 1e-100)
    y_left = mean[y] - y_on_x * mean[x]
    z_left = mean[z] - z_on_x * mean[x] - z_on_y * y_left
    squares = mean[x] ** 2 / x_variance + y_left**2 / y_variance + z_left**2 / z_variance
    return -0.5 * (squares + math.log(x_variance * y_variance * z_variance))


def new_cycle_filters(n_arms: int) -> CycleFilters:
    size = FIRST_CYCLE + 3 * MOST_CYCLES
    arms = new_records(n_arms, "rate", "swing", "noise", "cycles", "t")
    return CycleFilters(
        np.zeros((n_arms, size)), np.zeros((n_arms, size, size)), arms, np.zeros(1), *np.zeros((2, size))
    )
