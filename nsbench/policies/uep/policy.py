"""Algorithm 1 of "UEP: Unifying Estimation and Prediction for Non-Stationary Multi-Armed Bandits"."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from nsbench._common.types import (
    MAX_HORIZON,
    Floats,
    Ints,
    Length,
    Mask,
    NonNegative,
    PlugIn,
    Positive,
    Rate,
    Risk,
    Rng,
    Share,
)
from nsbench._compiler.argmax import first_highest
from nsbench.policies.argument_checks import check_parts
from nsbench.policies.live_arms import is_live
from nsbench.policies.memories import check_window_size
from nsbench.policies.pending import Pending, new_pending
from nsbench.policies.protocols import Predictor
from nsbench.policies.tally import Tally, new_tally, unit
from nsbench.policies.uep.cycles import CyclePredictor, cycle_predictor
from nsbench.policies.uep.diffusion import BATCH, PAPER_FEATURES, RECENCY_FEATURES, Diffusion, new_diffusion
from nsbench.policies.uep.network import new_network
from nsbench.policies.uep.predictors import recent_mean, smoothing
from nsbench.policies.uep.smoothness import Smoothness, is_refit_round, new_smoothness

ADAPTIVE = -1


class ResizableWindow(NamedTuple):
    """The last W rewards to have arrived, where W may grow or shrink from one round to the next."""

    tally: Tally
    arms: Ints
    rewards: Floats
    oldest: Ints
    arrived: Ints

    def add(self, arm: int, reward: float) -> None:
        slot = self.arrived[0] % len(self.arms)
        if self.arrived[0] - self.oldest[0] == len(self.arms):  # A batch has come round the ring.
            self.tally.add(self.arms[slot], self.rewards[slot], -1.0)
            self.oldest[0] += 1
        self.arms[slot], self.rewards[slot] = arm, reward
        self.arrived[0] += 1
        self.tally.add(arm, reward, 1.0)

    def resize(self, length: int) -> None:
        wanted = max(0, self.arrived[0] - min(length, len(self.arms) - 1))
        while self.oldest[0] != wanted:
            step = 1 if self.oldest[0] < wanted else -1
            slot = min(self.oldest[0], self.oldest[0] + step) % len(self.arms)
            self.tally.add(self.arms[slot], self.rewards[slot], -1.0 * step)
            self.oldest[0] += step


class Errors(NamedTuple):
    """Running averages for each arm, of errors on its own rewards."""

    estimator: Floats  # A: squared.
    predictor: Floats  # B: squared.
    product: Floats  # C: of the two.
    scored: Floats  # The number of rewards.

    def add(self, arm: int, of_estimator: float, of_predictor: float, least_rate: float) -> None:
        self.scored[arm] += 1
        rate = max(least_rate, 1 / self.scored[arm])
        self.estimator[arm] += rate * (of_estimator * of_estimator - self.estimator[arm])
        self.predictor[arm] += rate * (of_predictor * of_predictor - self.predictor[arm])
        self.product[arm] += rate * (of_estimator * of_predictor - self.product[arm])


class Uep(NamedTuple):
    """Plays the highest (1 − λ)·estimate + λ·forecast + CB, where the estimate is a mean over W rounds.

        W  = C_w · K^(−1/(2d+1)) · t^(2d/(2d+1))                                     (Lemma 1)
        λ  = (A − C) / (A + B − 2C), clipped to [0, 1]                               (Lemma 2)
        CB = σ·sqrt(2 ln(4KT/δ) / n) + ((1 − λ)·C_e1 + λ·C_e2)·K^((d+1)/(2d+1))·t^(−d/(2d+1))   (Lemma 3)

    A, B and C are running averages of the squares and the product of the estimator's and the predictor's
    errors on the arm's own rewards, and B is mixed with the predictor's own variance. The paper defines
    C_e1 and C_e2 by constants that it does not give; here they are c·√A and c·√B.
    docs/explanation/uep.md lists every constant and departure.
    """

    window: ResizableWindow
    smoothness: Smoothness
    predictor: Predictor
    stream: Ints  # The state of the predictor's random numbers, which the first choice seeds.
    clock: Ints  # The round that is forecast or observed. The predictor of cycles shares it.
    fixed_window: int
    fixed_weight: float
    c_w: float
    noise_radius: float  # σ·sqrt(2 ln(4KT/δ))
    c_e: float
    error_rate: float
    variance_share: float
    errors: Errors
    # What the last choice was based on.
    estimates: Floats
    forecasts: Floats
    weights: Floats
    length: Ints
    pending: Pending  # The estimate and the forecast behind each choice.

    def select(self, t: int, rng: Rng, available: Mask | None = None) -> int:
        tally, n_arms, now = self.window.tally, len(self.estimates), t + 1
        self.clock[0] = t
        if self.stream[0] == 0:
            self.stream[0] = 1 + int(rng.random() * 2**53)
        if is_refit_round(now):
            self.smoothness.refit()
        d = self.smoothness.d[0]
        # sqrt(W / C_w) is K^(−1/(4d+2))·t^(d/(2d+1)), so one power serves Lemmas 1 and 3.
        growth = math.exp((2 * d * math.log(now) - math.log(n_arms)) / (2 * d + 1))
        adaptive_length = max(1, int(min(self.c_w * growth, MAX_HORIZON)))
        self.length[0] = adaptive_length if self.fixed_window == ADAPTIVE else self.fixed_window
        self.window.resize(self.length[0])
        bias_scale = self.c_e * math.sqrt(n_arms / growth)

        for arm in range(n_arms):
            forecast, variance = self.predictor.forecast(arm)
            if not (math.isfinite(forecast) and variance >= 0):
                raise ValueError("the predictor must give a finite forecast and a variance of at least 0")
            a, b, c = self.errors.estimator[arm], self.errors.predictor[arm], self.errors.product[arm]
            b += self.variance_share * (variance - b)
            weight = optimal_weight(a, b, c) if self.fixed_weight == ADAPTIVE else self.fixed_weight
            self.forecasts[arm], self.weights[arm] = forecast, weight
            score = math.inf
            # With no pull in the window, the estimate stays as it was, to be scored on the next reward.
            if tally.pulls[arm] > 0:
                self.estimates[arm] = tally.means[arm]
                score = (1 - weight) * (tally.means[arm] + bias_scale * math.sqrt(a))
                score += weight * (forecast + bias_scale * math.sqrt(b))
                score += self.noise_radius * tally.widths[arm]
            tally.scores[arm] = score if is_live(available, arm) else -math.inf
        best = first_highest(tally.scores)
        notes = self.pending.notes[self.pending.keep(t, best)]
        notes[0], notes[1] = self.estimates[best], self.forecasts[best]
        return best

    def update(self, t: int, arm: int, reward: float) -> None:
        row, estimate, forecast = self.pending.recall(t, arm), self.estimates[arm], self.forecasts[arm]
        if row >= 0:
            estimate, forecast = self.pending.notes[row, 0], self.pending.notes[row, 1]
        if self.smoothness.seen[arm] > 0:
            self.errors.add(arm, estimate - reward, forecast - reward, self.error_rate)
        self.window.add(arm, reward)
        self.smoothness.observe(t, arm, reward)
        self.clock[0] = t
        self.predictor.observe(arm, reward)

    def trace(self) -> dict[str, Any]:
        views = {"estimate": self.estimates, "forecast": self.forecasts, "weight": self.weights}
        return {**views, "window": self.length[0], "d": self.smoothness.d[0]}


def optimal_weight(a: float, b: float, c: float) -> float:
    """The λ in [0, 1] that minimises (1 − λ)²·A + λ²·B + 2λ(1 − λ)·C."""
    curvature = a + b - 2 * c
    if curvature > 0:
        return unit((a - c) / curvature)
    return 1.0 if b < a else 0.0


def built_in_predictor(
    n_arms: int,
    predictor: Annotated[Literal["ddpm", "ddpm_recency", "smoothing", "recent_mean", "cycles"], PlugIn()],
    smoothing_rate: Rate,
    train_every: Length,
    learning_rate: Rate,
    replay_age: Positive,
    device: str,
    backend: Literal["compiled", "torch"] = "compiled",
) -> Predictor:
    if predictor == "smoothing":
        return smoothing(n_arms, smoothing_rate)
    if predictor == "recent_mean":
        return recent_mean(n_arms)
    if predictor == "cycles":
        return cycle_predictor(n_arms)
    features = PAPER_FEATURES + RECENCY_FEATURES * (predictor == "ddpm_recency")
    network = new_network(n_arms, features, BATCH, learning_rate)
    if backend == "compiled" and device == "cpu":
        return new_diffusion(n_arms, features, network, train_every, replay_age)
    from nsbench.policies.uep.torch_network import TorchNetwork  # Imports torch, which takes seconds.

    return new_diffusion(n_arms, features, TorchNetwork(network, device), train_every, replay_age)


def uep(
    n_arms: int,
    horizon: int,
    forecaster: Predictor,
    window: Length | Literal["adaptive"],
    weight: Share | Literal["adaptive"],
    c_w: Positive,
    sigma: NonNegative,
    delta: Risk,
    c_e: NonNegative,
    error_rate: Rate,
    variance_share: Share,
) -> Uep:
    check_parts(n_arms, predictor=(forecaster, Predictor))
    longest = c_w * horizon ** (2 / 3) if window == "adaptive" else window  # d is at most 1.
    capacity = int(min(longest, horizon)) + 2
    check_window_size(capacity)
    return Uep(
        window=ResizableWindow(
            new_tally(n_arms),
            np.zeros(capacity, np.int64),
            np.zeros(capacity),
            np.zeros(1, np.int64),
            np.zeros(1, np.int64),
        ),
        smoothness=new_smoothness(n_arms),
        predictor=forecaster,
        stream=forecaster.learner.stream if isinstance(forecaster, Diffusion) else np.ones(1, np.int64),
        clock=forecaster.clock if isinstance(forecaster, CyclePredictor) else np.zeros(1, np.int64),
        fixed_window=ADAPTIVE if window == "adaptive" else window,
        fixed_weight=float(ADAPTIVE if weight == "adaptive" else weight),
        c_w=c_w,
        noise_radius=sigma * math.sqrt(2 * math.log(4 * n_arms * horizon / delta)),
        c_e=c_e,
        error_rate=error_rate,
        variance_share=variance_share,
        errors=Errors(*np.zeros((4, n_arms))),
        estimates=np.zeros(n_arms),
        forecasts=np.zeros(n_arms),
        weights=np.zeros(n_arms),
        length=np.zeros(1, np.int64),
        pending=new_pending(horizon, 2),
    )
