"""The definition of UEP's DDPM. `network.py` is the same network, compiled, and tests hold it to this one."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from nsbench._common.errors import UsageError, describe
from nsbench._common.types import Floats, Ints
from nsbench.policies.uep import schedule
from nsbench.policies.uep.network import Network, Weights
from nsbench.policies.uep.schedule import EMBEDDING, HIDDEN, LIMIT, NOISE, SIGNAL, STEPS, Batch


class Denoiser(nn.Module):
    """With y = √ᾱ·x + √(1−ᾱ)·ε, the noise head gives v, and the predicted noise is √(1−ᾱ)·y + √ᾱ·v.

    An untrained network (v = 0) then samples N(0, 1), which for standardised rewards is already a fair
    forecast. The variance head gives the deviation of v's error. At the last step y is pure noise and
    v is −x, so there it is the deviation of the forecast.
    """

    def __init__(self, n_arms: int, features: int) -> None:
        super().__init__()
        self.step, self.arm = nn.Embedding(STEPS, EMBEDDING), nn.Embedding(n_arms, EMBEDDING)
        self.from_embedding = nn.Linear(EMBEDDING, HIDDEN, bias=False)
        self.from_inputs = nn.Linear(features + 1, HIDDEN)
        self.second = nn.Linear(HIDDEN, HIDDEN)
        self.heads = nn.Linear(HIDDEN, 2)

    def forward(self, arm: int, steps: Tensor, contexts: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        # The next layer supplies LayerNorm's scale and shift. At unit length, the embedding's 128 weights
        # move that layer no faster than the context's few.
        embedding = (
            functional.layer_norm(self.step(steps) + self.arm.weight[arm], [EMBEDDING]) / EMBEDDING**0.5
        )
        first = self.from_embedding(embedding) + self.from_inputs(torch.column_stack([contexts, y]))
        v, raw = self.heads(self.second(first.relu()).relu()).unbind(1)
        return v, functional.softplus(raw + schedule.DEVIATION_SHIFT) + schedule.DEVIATION_FLOOR


class TorchNetwork:
    """Trains and samples a Denoiser. It starts from the weights that the compiled `twin` would."""

    step_cost = 6e6

    def __init__(self, twin: Network, device: str) -> None:
        try:
            torch.zeros(1, device=device).cpu()
        except Exception as error:
            reason = describe(error)[:120]
            raise UsageError(f"policy.device={device} cannot be used ({reason}). Try cpu.") from None
        self.twin, self.device = twin, device

    def start(self, stream: Ints) -> None:
        self.twin.start(stream)
        weights = self.twin.weights
        self.model = Denoiser(len(weights.arm), len(weights.from_inputs) - 2).to(self.device)
        self.model.load_state_dict(state_dict(weights))
        betas = (schedule.BETA_1, schedule.BETA_2)
        self.adam = torch.optim.Adam(
            self.model.parameters(), self.twin.learning_rate, betas, schedule.ADAM_EPSILON
        )

    def loss(self, arm: int, batch: Batch) -> Tensor:
        examples, epsilon, signal, noise = map(
            self._tensor, (batch.examples, batch.noise, SIGNAL[batch.steps], NOISE[batch.steps])
        )
        contexts, x = examples[:, :-1], examples[:, -1]
        steps = torch.as_tensor(batch.steps, device=self.device)
        v, deviation = self.model(arm, steps, contexts, signal * x + noise * epsilon)
        squared_error = (v - (signal * epsilon - noise * x)) ** 2
        # ᾱ times v's squared error is that of the predicted noise: the paper's loss. It does not reach
        # the variance head, so a Gaussian likelihood is added.
        likelihood = squared_error / (2 * deviation**2) + deviation.log()
        return (signal**2 * squared_error + schedule.LIKELIHOOD_WEIGHT * likelihood).mean()

    def train(self, arm: int, batch: Batch) -> None:
        with _one_thread():
            self.adam.zero_grad()
            self.loss(arm, batch).backward()
            nn.utils.clip_grad_norm_(self.model.parameters(), schedule.MAX_GRADIENT_NORM)
            self.adam.step()

    def sample(self, arm: int, context: Floats, noise: Floats, samples: Floats) -> float:
        """Runs the reverse process from noise[STEPS] into `samples`, and gives the forecast's deviation."""
        with _one_thread(), torch.no_grad():
            contexts, draws = self._tensor(context).expand(len(samples), -1), self._tensor(noise)
            y = draws[STEPS]
            for step in reversed(range(STEPS)):
                v, deviation = self.model(arm, torch.full([len(y)], step, device=self.device), contexts, y)
                if step == STEPS - 1:
                    forecast_deviation = float(deviation.mean())
                clean = (SIGNAL[step] * y - NOISE[step] * v).clamp(-LIMIT, LIMIT)
                y = (
                    schedule.OF_CLEAN[step] * clean
                    + schedule.OF_NOISY[step] * y
                    + schedule.JITTER[step] * draws[step]
                )
        samples[:] = y.cpu().numpy()
        return forecast_deviation

    def _tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)


def state_dict(weights: Weights) -> dict[str, Tensor]:
    arrays = {
        "step.weight": weights.step,
        "arm.weight": weights.arm,
        "from_embedding.weight": weights.from_embedding.T,
        "from_inputs.weight": weights.from_inputs[:-1].T,
        "from_inputs.bias": weights.from_inputs[-1],
        "second.weight": weights.second.T,
        "second.bias": weights.second_bias[0],
        "heads.weight": weights.heads,
        "heads.bias": weights.head_biases[0, :2],
    }
    return {name: torch.tensor(array) for name, array in arrays.items()}


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """More only slow such small tensors, and would change the rounding."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
