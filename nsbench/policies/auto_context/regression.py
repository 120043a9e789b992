"""The model: an arm's mean is a centre, plus features times the shared weights and the arm's own."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats
from nsbench.policies.auto.rewards import RewardProfile, Rewards, click_variance, rarity
from nsbench.policies.auto_context.features import Term
from nsbench.policies.auto_context.filters import OWN, Filters, Workings, new_filters
from nsbench.policies.auto_context.history import NO_ENTRY, History, new_history
from nsbench.policies.auto_context.variances import VarianceFit, new_variance_fit
from nsbench.policies.records import Records, one_record

GROWTH = 1.25  # The variances are fitted again whenever the rewards have grown by this factor.
# A forecast of no clicks at all must not make a click infinitely surprising.
LEAST_RATE = 0.3  # As a share of the rate of all arms.
LEAST_NOISE = 1e-8  # As a share of the rewards' variance, so that rounding leaves no variance below 0.
TINY = 1e-30


class Forecasts(NamedTuple):
    """Each filter's, for the present slot, from the slots that are closed."""

    means: Floats
    variances: Floats
    noises: Floats  # Of one reward.
    workings: Workings


class Regression(NamedTuple):
    """Within a slot, the arms' parts and the shared part have their exact joint posterior. When it closes,
    each filter takes its own margin of that, and the covariances between filters are dropped. So the cost
    grows only as the number of arms does."""

    filters: Filters
    history: History
    fit: VarianceFit
    forecasts: Forecasts
    state: Records  # `time` is that of the forecasts, and NaN if they are out of date.

    def is_ready(self, time: float, rewards: Rewards) -> bool:
        return self.state[0].time == time and not self.is_refit_due(rewards)

    def is_refit_due(self, rewards: Rewards) -> bool:
        return self.history.is_whole[0] == 1 and rewards.seen[0] >= self.state[0].next_refit

    def is_other_slot_open(self, time: float) -> bool:
        return self.history.has_open_slot() and self.history.open_time() != time

    def close_slot(self, rewards: Rewards) -> None:
        """Learns the open slot. After a refit, the filters learn all of the history again, if it is whole."""
        history, state, profile = self.history, self.state[0], rewards.profile()
        first, is_due = history.first_open[0], self.is_refit_due(rewards)
        if history.has_open_slot():
            history.close_slot()
        rate = smoothed_rate(rewards, profile)
        state.least_rate, state.time = LEAST_RATE * rarity(rate, profile), np.nan
        is_due = is_due or history.is_full()
        passes = 2 if is_due and history.is_whole[0] else 1
        for is_again in range(passes):  # Two calls would double the code that is compiled.
            if is_again:
                self.filters.reset()
                state.centre, state.noise, state.noise_draws = rewards.mean[0], profile.scatter + TINY, 1.0
                state.next_refit = GROWTH * rewards.seen[0]
            self.learn_from(0 if is_again else first, profile)
            if is_due and not is_again:
                self.fit.refit(self.filters, history, scale_of(rate, profile))
        if history.is_full():
            self.fit.carry_over()
            history.clear()

    def learn_from(self, first: int, profile: RewardProfile) -> None:
        for place in range(first, self.history.size[0]):
            if self.history.entries[place].which == self.filters.shared:
                self.learn_slot(first, place, profile)
                first = place + 1

    def learn_slot(self, first: int, last: int, profile: RewardProfile) -> None:
        """The errors' covariance is diagonal but for the shared variance, so Sherman-Morrison inverts it."""
        filters, history, entries = self.filters, self.history, self.history.entries
        shared, shared_variance, surprises, precisions = entries[last], 0.0, 0.0, 0.0
        for place in range(last, first - 1, -1):
            entry = entries[place]
            entry.forecast, variance = filters.forecast(entry.which, entry.time, history.workings(place))
            if place == last:
                shared_variance = variance
                continue
            mean = self.state[0].centre + shared.forecast + entry.forecast
            entry.noise = self.noise_at(mean, profile) / entry.pulls
            entry.precision = 1 / (variance + entry.noise)
            entry.surprise = (entry.total / entry.pulls - mean) * entry.precision
            surprises, precisions = surprises + entry.surprise, precisions + entry.precision
        unexplained = 1 / (1 + shared_variance * precisions)
        shared.surprise, shared.precision = surprises * unexplained, precisions * unexplained
        for place in range(first, last + 1):
            entry = entries[place]
            if place < last:
                entry.surprise -= entry.precision * shared_variance * shared.surprise
                entry.precision -= entry.precision * entry.precision * shared_variance * unexplained
                self.learn_noise(entry, profile)
            filters.correct(entry.which, entry.time, history.workings(place), entry.surprise, entry.precision)

    def learn_noise(self, entry: Records, profile: RewardProfile) -> None:
        """The squared residuals over their degrees of freedom, with weights that rise linearly."""
        state, residual = self.state[0], entry.noise * entry.surprise
        scatter = max(entry.squares - entry.total * entry.total / entry.pulls, 0.0)
        squares, draws = (
            scatter + entry.pulls * residual * residual,
            entry.pulls - 1 + entry.noise * entry.precision,
        )
        state.noise_draws += draws
        state.noise += (squares - draws * state.noise) * 2 / (state.noise_draws + draws)
        state.noise = max(state.noise, LEAST_NOISE * profile.scatter + TINY)

    def noise_at(self, mean: float, profile: RewardProfile) -> float:
        least = self.state[0].least_rate
        if profile.clicks:
            return click_variance(min(max(mean, least), profile.ceiling - least), profile)
        return self.state[0].noise

    def forecast(self, time: float, profile: RewardProfile) -> None:
        """For the features in `forecasts.workings`. The centre goes with the shared part."""
        forecasts = self.forecasts
        means, variances, noises = forecasts.means, forecasts.variances, forecasts.noises
        for which in range(len(means)):
            means[which], variances[which] = self.filters.forecast(which, time, forecasts.workings)
        means[-1] += self.state[0].centre
        for arm in range(len(noises)):
            noises[arm] = self.noise_at(means[-1] + means[arm], profile)
        self.state[0].time = time

    def estimate(self, means: Floats, variances: Floats) -> None:
        """Each arm's mean and its variance: the forecasts, corrected by the present slot's rewards so far."""
        forecasts, history = self.forecasts, self.history
        is_present = not self.is_other_slot_open(self.state[0].time)  # Late rewards wait until theirs closes.
        surprises = precisions = 0.0
        for arm in range(len(means)):
            means[arm], variances[arm] = forecasts.means[-1] + forecasts.means[arm], 1.0
            if is_present and history.open_entries[arm] != NO_ENTRY:
                entry = history.entries[history.open_entries[arm]]
                error, noise = entry.total / entry.pulls - means[arm], forecasts.noises[arm] / entry.pulls
                precision = 1 / (forecasts.variances[arm] + noise)
                surprises, precisions = surprises + error * precision, precisions + precision
                means[arm] += forecasts.variances[arm] * precision * error
                variances[arm] = noise * precision  # For now, the share of the forecast that still counts.
        shared_variance = forecasts.variances[-1] / (1 + forecasts.variances[-1] * precisions)
        for arm in range(len(means)):
            share = variances[arm]
            means[arm] += share * shared_variance * surprises
            variances[arm] = share * (forecasts.variances[arm] + share * shared_variance)

    def drift_per_round(self, rounds_per_second: float, rounds_per_slot: float) -> float:
        """The variance that an arm's own part gains. No weight moves within a slot."""
        filters, drift = self.filters, 0.0
        for i, feature in enumerate(self.forecasts.workings.features):
            rounds = rounds_per_slot + filters.memories[i] * rounds_per_second
            drift += filters.variances[OWN, i] * feature * feature / rounds
        return drift


def smoothed_rate(rewards: Rewards, profile: RewardProfile) -> float:
    """Laplace's estimate, for clicks."""
    return (rewards.mean[0] * rewards.seen[0] + profile.ceiling) / (rewards.seen[0] + 2)


def scale_of(rate: float, profile: RewardProfile) -> float:
    """The unit of the priors. Click rates differ by factors, so rare ones differ by little."""
    spread = 2 * click_variance(rate, profile) / profile.ceiling
    return spread * spread if profile.clicks else profile.scatter + TINY


def new_regression(n_arms: int, terms: Iterable[Term], prior_shared: float) -> Regression:
    sizes, memories, own = map(np.array, zip(*terms, strict=True))
    term_of, priors = np.repeat(np.arange(len(sizes)), sizes), np.array([own, prior_shared * own])
    filters = new_filters(n_arms, priors.take(term_of, axis=1), 1.0 * memories[term_of])
    workings = Workings(*np.ones((3, len(term_of))))
    forecasts = Forecasts(np.zeros(n_arms + 1), np.zeros(n_arms + 1), np.zeros(n_arms), workings)
    state = one_record(centre=0, noise=1, noise_draws=1, next_refit=0, least_rate=0, time=np.nan)
    history, fit = new_history(n_arms, len(term_of)), new_variance_fit(filters, term_of, priors)
    return Regression(filters, history, fit, forecasts, state)
