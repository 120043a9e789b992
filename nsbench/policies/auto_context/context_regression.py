"""The model where there is a context: each round has its own features, and the weights may jump."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Shape
from nsbench.policies.auto.hypotheses import likelihood
from nsbench.policies.auto.rewards import RewardProfile, Rewards, click_variance
from nsbench.policies.auto_context.constants import Constants
from nsbench.policies.auto_context.features import FIRST_OF_CALENDAR, MINUTE, Term
from nsbench.policies.auto_context.filters import OWN, SHARED, Filters, Workings, new_filters
from nsbench.policies.auto_context.history import History, new_history
from nsbench.policies.auto_context.jumps import Jumps, new_jumps
from nsbench.policies.auto_context.regression import GROWTH, LEAST_RATE, TINY, scale_of, smoothed_rate
from nsbench.policies.auto_context.variances import DRIFT_DRAWS, DRIFT_SQUARES, VarianceFit, new_variance_fit
from nsbench.policies.contexts import require_room
from nsbench.policies.records import Records, one_record

LEAST_NOISE = 1e-4  # As a share of the rewards' variance.
FEW_REWARDS = 30
MOST_CURVES = 20  # A wider context gets no squares, which would make each round four times as costly.


class ContextRegression(NamedTuple):
    """A reward makes two entries in the history, its arm's and then the shared filter's."""

    filters: Filters
    first_filters: Filters  # As they were when the history began.
    jumps: Jumps
    history: History
    fit: VarianceFit
    workings: Workings
    size: int  # The slopes, those of the squares and the level, which come first and have one memory.
    first_priors: Floats  # [OWN or SHARED, term]
    looseness: float
    prior_turnover: float  # Memories a round.
    memory_strength: float
    state: Records

    def estimate(self, which: int, time: float, t: int) -> tuple[float, float]:
        """One filter's mean and variance for `workings.features`, whether or not it has jumped."""
        mean, variance = self.filters.forecast(which, time, self.workings)
        odds, jumped_mean, jumped_variance = self.jumps.forecast(which, time, t)
        chance, apart = odds / (1 + odds), jumped_mean - mean
        return mean + chance * apart, variance + chance * (
            jumped_variance - variance + (1 - chance) * apart * apart
        )

    def noise_at(self, mean: float, profile: RewardProfile) -> float:
        """That of clicks is not learnt: rare ones would give too low an estimate, and look like drift."""
        state = self.state[0]
        if profile.clicks:
            return max(click_variance(mean, profile), state.spread)
        return state.spread * state.noise_share

    def learn(self, t: int, arm: int, time: float, reward: float, rewards: Rewards, seconds: float) -> None:
        """`seconds` is how long a round lasts, on average."""
        history, state, profile = self.history, self.state[0], rewards.profile()
        rate, first = smoothed_rate(rewards, profile), history.size[0]
        state.spread = click_variance(rate, profile) if profile.clicks else profile.scatter + TINY
        history.add_entry(arm, time, self.workings.features)
        history.add_entry(self.filters.shared, time, self.workings.features)
        history.entries[first].total = reward
        self.learn_from(first, profile)
        if state.next_refit > 0:  # Before the first fit, the variances are not in the rewards' units.
            self.weigh_jumps(t, first, profile)
        if rewards.seen[0] >= state.next_refit or history.is_full():
            state.next_refit = GROWTH * rewards.seen[0]
            if history.is_whole[0]:
                state.centre = self.average_level() if rewards.seen[0] > FEW_REWARDS else rewards.mean[0]
            self.refit(scale_of(rate, profile), seconds, profile)

    def average_level(self) -> float:
        """Of all arms for all visitors. The rewards' mean is higher, as it is that of the chosen arms."""
        filters, total = self.filters, 0.0
        for which in range(len(filters.times)):
            for i in range(self.size - 1, self.jumps.moving):
                total += filters.weights[which, i] / (1 if which == filters.shared else filters.shared)
        return self.state[0].centre + total

    def learn_from(self, first: int, profile: RewardProfile) -> None:
        filters, history, state = self.filters, self.history, self.state[0]
        for pair in range(first, history.size[0], 2):
            mean, variance = state.centre, 0.0
            for place in range(pair, pair + 2):
                entry, workings = history.entries[place], history.workings(place)
                filters.age(entry.which, entry.time, workings.kept)
                for i in range(self.jumps.moving if entry.is_jump else 0):
                    workings.kept[i] = 0.0
                entry.forecast, entry.variance = filters.predict(entry.which, workings)
                mean, variance = mean + entry.forecast, variance + entry.variance
            error, noise = history.entries[pair].total - mean, self.noise_at(mean, profile)
            variance += noise
            for place in range(pair, pair + 2):
                entry = history.entries[place]
                entry.surprise, entry.precision = error / variance, 1 / variance
                filters.correct(
                    entry.which, entry.time, history.workings(place), entry.surprise, entry.precision
                )
            # The squared residuals over their degrees of freedom, with weights that rise linearly.
            draws = noise / variance
            state.noise_draws += draws
            excess = draws * error * error / variance - draws
            state.noise_share *= 1 + excess * 2 / (state.noise_draws + draws)
            state.noise_share = min(max(state.noise_share, LEAST_NOISE), 1.0)

    def weigh_jumps(self, t: int, first: int, profile: RewardProfile) -> None:
        history, jumps, reward = self.history, self.jumps, self.history.entries[first].total
        for place in range(first, first + 2):
            entry = history.entries[place]
            mean = reward - entry.surprise / entry.precision
            odds, own_mean, own_variance = jumps.forecast(entry.which, entry.time, t)
            jumped_mean = mean - entry.forecast + own_mean
            precision = 1 / (1 / entry.precision - entry.variance + own_variance)
            jumps.restarted.correct(
                entry.which, entry.time, jumps.workings, (reward - jumped_mean) * precision, precision
            )
            ratio = self.likelihood_of(jumped_mean, precision, reward, profile)
            ratio /= self.likelihood_of(mean, entry.precision, reward, profile)
            if jumps.weigh(entry.which, t, place, odds, ratio):
                self.filters.copy(entry.which, jumps.restarted)
                onset = int(jumps.filters[entry.which].onset)
                while history.entries[onset].which != entry.which:
                    onset += 1
                history.entries[onset].is_jump = 1.0

    def likelihood_of(self, mean: float, precision: float, reward: float, profile: RewardProfile) -> float:
        """A straight line may leave the range of click rates, and must not make a reward impossible."""
        least = LEAST_RATE * self.state[0].spread / profile.ceiling
        mean = min(max(mean, least), profile.size - least) if profile.clicks else mean
        return likelihood(mean, precision, reward, profile)

    def refit(self, scale: float, seconds: float, profile: RewardProfile) -> None:
        """The history is learnt again before the fit, with the jumps that were found, and after it."""
        for is_fitted in range(2):
            for which in range(len(self.filters.times)):
                self.filters.copy(which, self.first_filters)
            self.state[0].noise_draws = self.state[0].first_draws
            self.learn_from(0, profile)
            if not is_fitted:
                self.fit.refit(self.filters, self.history, scale)
                self.loosen_priors(scale)
                self.refit_memory(seconds)
        if self.history.is_full():
            for which in range(len(self.filters.times)):
                self.first_filters.copy(which, self.filters)
            self.state[0].first_draws = self.state[0].noise_draws / 2
            self.fit.carry_over()
            self.history.clear()
            self.jumps.forget_places()

    def loosen_priors(self, scale: float) -> None:
        """Each slope's prior follows its variance part of the way, in the logarithm. That gives the priors
        long tails, so that a variance can get near 0, or far above the others."""
        for side in range(2):
            for i in range(self.size - 1):
                first = self.first_priors[side, i]
                self.fit.priors[side, i] = (
                    first * (self.filters.variances[side, i] / (scale * first)) ** self.looseness
                )

    def refit_memory(self, seconds: float) -> None:
        """The same fixed point as for the variances, on the steps that the slopes and levels took."""
        squares, draws = 0.0, 0.0
        for side in range(2):
            for term in range(self.size):
                squares += self.fit.evidence[side, term, DRIFT_SQUARES]
                draws += self.fit.evidence[side, term, DRIFT_DRAWS]
        rate = squares / self.filters.memories[0] + self.memory_strength * self.prior_turnover / seconds
        # The variances move on the same evidence, so a full step would overshoot.
        memory = max((draws + self.memory_strength) / rate, self.filters.memories[0] / 2)
        for i in range(self.size):
            self.filters.memories[i] = memory


def new_context_regression(
    n_arms: int, horizon: int, shape: Shape, terms: list[Term], fitted: Constants
) -> ContextRegression:
    n_curves = shape[-1] * (shape[-1] <= MOST_CURVES)
    d = shape[-1] + n_curves
    slope, level = (
        Term(1, horizon * MINUTE, fitted.slopes / shape[-1]),
        Term(1, horizon * MINUTE, fitted.level),
    )
    drifts = [term._replace(prior=fitted.level_drift * term.prior) for term in terms[1:FIRST_OF_CALENDAR]]
    curve = slope._replace(prior=fitted.curves * slope.prior)
    terms = [*[slope] * shape[-1], *[curve] * n_curves, level, *drifts, *terms[FIRST_OF_CALENDAR:]]
    sizes, memories, own = map(np.array, zip(*terms, strict=True))
    priors = np.array([own, fitted.shared_level * own])
    priors[SHARED, :d] = own[:d] * (fitted.shared_slopes if len(shape) == 1 else 1)
    priors[OWN] *= 1 if len(shape) == 1 else fitted.own_share
    term_of, moving = np.repeat(np.arange(len(sizes)), sizes), d + FIRST_OF_CALENDAR
    require_room(4 * n_arms, len(term_of))

    # The three sets of filters have the same arrays of variances and memories, and so learn them together.
    variances, memories = priors.take(term_of, axis=1), 1.0 * memories[term_of]
    filters, first_filters, restarted = (new_filters(n_arms, variances, memories) for _ in range(3))
    features = (np.arange(len(term_of)) < moving).astype(float)
    fit = new_variance_fit(filters, term_of, priors)
    fit.strengths[:d], fit.strengths[d:] = fitted.slope_strength, fitted.term_strength
    return ContextRegression(
        filters,
        first_filters,
        new_jumps(restarted, features, moving, horizon, fitted),
        new_history(n_arms, len(term_of)),
        fit,
        Workings(features, *np.zeros((2, len(term_of)))),
        d + 1,
        priors.copy(),
        fitted.looseness,
        fitted.turnovers / horizon,
        fitted.memory_strength,
        one_record(centre=0, spread=1, noise_share=1, noise_draws=3, first_draws=3, next_refit=0),
    )
