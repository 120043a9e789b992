"""The sizes and the noise schedule of UEP's DDPM (Ho, Jain and Abbeel 2020; the UEP paper's appendix B.1)."""

from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints

STEPS, EMBEDDING, HIDDEN = 20, 128, 32
LIMIT = 5.0  # On standardised rewards, so that one outlier cannot wreck the network.
LIKELIHOOD_WEIGHT = 0.5
MAX_GRADIENT_NORM = 1.0
BETA_1, BETA_2, ADAM_EPSILON = 0.9, 0.99, 1e-8
# The deviation is softplus(output + shift) + floor: about 1 at the start, and never 0.
DEVIATION_SHIFT, DEVIATION_FLOOR = 0.5, 0.03


class Batch(NamedTuple):
    """A training step's examples, and the diffusion step and the noise ε that were drawn for each."""

    examples: Floats  # [row, feature + 1]: a context, and the clean value x.
    steps: Ints
    noise: Floats


def cosine_schedule() -> Floats:
    """β for each step (appendices B.1.1 and B.6.3)."""
    signal = np.cos((np.arange(STEPS + 1) / STEPS + 0.008) / 1.008 * np.pi / 2) ** 2
    return np.clip(1 - signal[1:] / signal[:-1], 0, 0.999)


_BETA = cosine_schedule()
_KEPT = np.cumprod(1 - _BETA)  # ᾱ
_KEPT_BEFORE = np.append(1.0, _KEPT[:-1])
# At each step, y = SIGNAL·x + NOISE·ε.
SIGNAL, NOISE = np.sqrt(_KEPT), np.sqrt(1 - _KEPT)
# q(y at the step before | y, x) has mean OF_CLEAN·x + OF_NOISY·y, and deviation JITTER.
OF_CLEAN = np.sqrt(_KEPT_BEFORE) * _BETA / (1 - _KEPT)
OF_NOISY = np.sqrt(1 - _BETA) * (1 - _KEPT_BEFORE) / (1 - _KEPT)
JITTER = np.sqrt(_BETA * (1 - _KEPT_BEFORE) / (1 - _KEPT))
