"""A conditional DDPM over one number (Ho, Jain and Abbeel 2020; the UEP paper's appendix B.1).

Several runs' networks are stacked along a first axis, a lane each, and share nothing. That spreads torch's
cost per operation, which is far above the arithmetic of one small network.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from nsbench._policies.uep.diffusion import LIMIT
from nsbench._types import Floats, Ints, Rng

STEPS, EMBEDDING = 20, 128
HIDDEN = 32
SAMPLES = 8  # In antithetic pairs.
MAX_GRADIENT_NORM = 1.0
LIKELIHOOD_WEIGHT = 0.5
_BETA_1, _BETA_2 = 0.9, 0.99


def cosine_schedule() -> Floats:
    """β for each step (appendices B.1.1 and B.6.3)."""
    signal = np.cos((np.arange(STEPS + 1) / STEPS + 0.008) / 1.008 * np.pi / 2) ** 2
    return np.clip(1 - signal[1:] / signal[:-1], 0, 0.999)


class Denoisers:
    """With y = √ᾱ·x + √(1−ᾱ)·ε, the noise head gives v, and the predicted noise is √(1−ᾱ)·y + √ᾱ·v.

    An untrained network (v = 0) then samples N(0, 1), which for standardised rewards is already a fair
    forecast. The variance head gives the deviation of v's error. At the last step y is pure noise and
    v is −x, so there it is the deviation of the forecast.
    """

    def __init__(
        self, rngs: Sequence[Rng], n_arms: int, features: int, learning_rate: float, device: str
    ) -> None:
        self.rngs, self.learning_rate, self.device = rngs, learning_rate, torch.device(device)
        # Each parameter's shape, and the deviation of its initial values.
        self.layout = {
            "step": ((STEPS, EMBEDDING), 1.0),
            "arm": ((n_arms, EMBEDDING), 1.0),
            "from_embedding": ((EMBEDDING, HIDDEN), 0.7),
            "from_context": ((features, HIDDEN), 0.7 / math.sqrt(features)),
            "from_value": ((1, HIDDEN), 0.5),
            "first_bias": ((1, HIDDEN), 0.0),
            "second": ((HIDDEN, HIDDEN), math.sqrt(2 / HIDDEN)),
            "second_bias": ((1, HIDDEN), 0.0),
            "heads": ((2, HIDDEN), 0.0),
            "head_biases": ((2, 1), 0.0),
            "padding": ((1, HIDDEN - 2), 0.0),  # Keeps every lane's parameters aligned alike in memory.
        }
        self.sizes = [math.prod(shape) for shape, _ in self.layout.values()]
        deviations = np.repeat([deviation for _, deviation in self.layout.values()], self.sizes)
        self.parameters = self._tensor(np.stack([rng.normal(0, deviations) for rng in rngs])).requires_grad_()
        self.frozen = self._named(self.parameters.detach())  # Views, which follow every update.
        self.momentum, self.energy = torch.zeros_like(self.parameters), torch.zeros_like(self.parameters)
        self.updates = np.zeros((len(rngs), 1))

        beta = cosine_schedule()
        kept = np.cumprod(1 - beta)
        kept_before = np.append(1.0, kept[:-1])
        self.signal, self.noise = np.sqrt(kept), np.sqrt(1 - kept)
        # q(y at the step before | y, x) has mean of_clean·x + of_noisy·y, and deviation `jitter`.
        self.of_clean = np.sqrt(kept_before) * beta / (1 - kept)
        self.of_noisy = np.sqrt(1 - beta) * (1 - kept_before) / (1 - kept)
        self.jitter = np.sqrt(beta * (1 - kept_before) / (1 - kept))

    def train(self, arms: Ints, contexts: Floats, targets: Floats, active: NDArray[np.bool_]) -> None:
        """One Adam step per active lane, on contexts [lane, batch, feature] and targets [lane, batch]."""
        batch = targets.shape[1]
        steps = (np.stack([rng.random(batch) for rng in self.rngs]) * STEPS).astype(np.int64)
        epsilon = np.stack([rng.standard_normal(batch) for rng in self.rngs])
        signal, noise = self.signal[steps], self.noise[steps]
        columns = [signal * targets + noise * epsilon, signal * epsilon - noise * targets, signal**2]
        noisy, true_v, kept = self._tensor(np.stack(columns))

        weights = self._named(self.parameters)
        step_embedding = weights["step"].gather(1, self._rows(steps))
        first = self._condition(weights, step_embedding, arms, contexts)
        v, raw_deviation = self._heads(weights, first, noisy[:, :, None]).unbind(1)
        squared_error, deviation = (v - true_v).square(), _deviation(raw_deviation)
        # ᾱ times v's squared error is that of the predicted noise: the paper's loss. It does not reach
        # the variance head, so a Gaussian likelihood is added.
        likelihood = squared_error / (2 * deviation.square()) + deviation.log()
        loss = (kept * squared_error + LIKELIHOOD_WEIGHT * likelihood).sum() / batch
        self._adam(torch.autograd.grad(loss, self.parameters)[0], active[:, None])

    @torch.inference_mode()
    def sample(self, arms: Ints, contexts: Floats, samples: int = SAMPLES) -> tuple[Floats, Floats]:
        """Draws [lane, samples] for contexts [lane, feature], and gives the variance head's deviation."""
        half = np.stack([rng.standard_normal((STEPS + 1, samples // 2, 1)) for rng in self.rngs], axis=1)
        half[:STEPS] *= self.jitter[:, None, None, None]
        jitters = self._tensor(np.concatenate([half, -half], axis=2)).unbind()
        firsts = self._condition(self.frozen, self.frozen["step"], arms, contexts[:, None]).split(1, dim=1)
        y = jitters[STEPS]
        for step in reversed(range(STEPS)):
            heads = self._heads(self.frozen, firsts[step], y)
            if step == STEPS - 1:
                deviation = _deviation(heads[:, 1].contiguous())
            clean = (y * self.signal[step]).sub_(heads[:, 0, :, None], alpha=self.noise[step])
            y = jitters[step].add(y, alpha=self.of_noisy[step])
            y.add_(clean.clamp_(-LIMIT, LIMIT), alpha=self.of_clean[step])
        return y[:, :, 0].cpu().numpy().astype(float), deviation.cpu().numpy().astype(float).mean(axis=1)

    def _condition(self, weights: dict[str, Tensor], steps: Tensor, arms: Ints, contexts: Floats) -> Tensor:
        """The part of the first layer that does not depend on y."""
        arm = weights["arm"].gather(1, self._rows(arms[:, None]))
        # The next layer supplies LayerNorm's scale and shift. At unit length, the embedding's 128 weights
        # move that layer no faster than the context's few.
        embedding = functional.layer_norm(steps + arm, (EMBEDDING,))
        context = torch.baddbmm(weights["first_bias"], self._tensor(contexts), weights["from_context"])
        return torch.baddbmm(context, embedding, weights["from_embedding"], alpha=EMBEDDING**-0.5)

    def _heads(self, weights: dict[str, Tensor], first: Tensor, y: Tensor) -> Tensor:
        """[lane, head, row], for y [lane, row, 1]."""
        hidden = torch.addcmul(first, y, weights["from_value"]).relu_()
        hidden = torch.baddbmm(weights["second_bias"], hidden, weights["second"]).relu_()
        return torch.baddbmm(weights["head_biases"], weights["heads"], hidden.mT)

    @torch.no_grad()
    def _adam(self, gradient: Tensor, active: NDArray[np.bool_]) -> None:
        """By hand, as each lane has its own clipping and its own count of steps."""
        self.updates += active
        steps = np.maximum(self.updates, 1)
        rate = self.learning_rate * np.sqrt(1 - _BETA_2**steps) / (1 - _BETA_1**steps)
        rates = self._tensor(np.stack([active * (1 - _BETA_1), active * (1 - _BETA_2), active * rate]))
        norm = torch.linalg.vector_norm(gradient, dim=1, keepdim=True)
        # The tiny constant keeps the moments of unused weights from decaying into slow subnormal numbers.
        gradient.mul_(MAX_GRADIENT_NORM / norm.clamp_(min=MAX_GRADIENT_NORM)).add_(1e-15)
        self.momentum.lerp_(gradient, rates[0])
        self.energy.lerp_(gradient.square_(), rates[1])
        scale = torch.sqrt(self.energy, out=gradient).add_(1e-8)
        self.parameters.addcmul_(torch.div(self.momentum, scale, out=scale), rates[2], value=-1)

    def _named(self, flat: Tensor) -> dict[str, Tensor]:
        pieces = zip(self.layout.items(), flat.split(self.sizes, dim=1), strict=True)
        return {name: piece.unflatten(1, shape) for (name, (shape, _)), piece in pieces}

    def _rows(self, indices: Ints) -> Tensor:
        return torch.from_numpy(indices).to(self.device)[:, :, None].expand(-1, -1, EMBEDDING)

    def _tensor(self, array: Floats) -> Tensor:
        return torch.from_numpy(array).to(self.device, torch.float32)


def _deviation(raw: Tensor) -> Tensor:
    return functional.softplus(raw + 0.5) + 0.03  # About 1 at the start, and never 0.
