"""Trains and samples the networks of several runs at once."""

from collections.abc import Sequence

import numpy as np
import torch

from nsbench._policies.uep.diffusion import REPLAY, Diffusion
from nsbench._policies.uep.network import Denoisers
from nsbench._policies.uep.predictors import MIN_REWARDS
from nsbench._types import Rng

BATCH = 16
# torch may round differently in the unvectorised tail of an array, and for a batch of one. With lanes in
# fours there is no tail, so a seed's result does not depend on which others run with it.
LANE_MULTIPLE = 4


class Trainer:
    def __init__(
        self,
        predictors: Sequence[Diffusion],
        rngs: Sequence[Rng],
        train_every: int,
        learning_rate: float,
        replay_age: float,
        device: str,
    ) -> None:
        self.predictors, self.rngs, self.every, self.replay_age = predictors, rngs, train_every, replay_age
        padding = [np.random.default_rng(0)] * (-len(rngs) % LANE_MULTIPLE)
        n_arms, self.features = predictors[0].context.shape
        self.lanes = len(rngs) + len(padding)
        self.networks = Denoisers([*rngs, *padding], n_arms, self.features, learning_rate, device)

    def step(self) -> None:
        """For each run's last arm: one training step on its replay buffer, then a new forecast."""
        arms, active = np.zeros(self.lanes, np.int64), np.zeros(self.lanes, bool)
        examples = np.zeros((self.lanes, BATCH, self.features + 1))
        contexts = np.zeros((self.lanes, self.features))
        for lane, (predictor, rng) in enumerate(zip(self.predictors, self.rngs, strict=True)):
            arm = arms[lane] = predictor.last_arm[0]
            contexts[lane] = predictor.context[arm]
            stored = int(predictor.seen[arm]) - MIN_REWARDS
            if stored > 0:
                ages = rng.exponential(self.replay_age, BATCH).astype(np.int64) % min(stored, REPLAY)
                examples[lane], active[lane] = predictor.replay[arm, (stored - 1 - ages) % REPLAY], True

        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # More only slow such small tensors, and would change the rounding.
        try:
            self.networks.train(arms, examples[:, :, :-1], examples[:, :, -1], active)
            samples, deviations = self.networks.sample(arms, contexts)
        finally:
            torch.set_num_threads(threads)

        forecasts = zip(self.predictors, arms.tolist(), samples.mean(axis=1), deviations, strict=False)
        for predictor, arm, mean, deviation in forecasts:
            if predictor.seen[arm] >= MIN_REWARDS:
                predictor.receive(arm, mean, deviation)
