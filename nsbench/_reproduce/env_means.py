"""An environment's means over time, and the UEP paper's measures of them (appendix B.5.6)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nsbench._common.types import Floats
from nsbench._engine.seeds import ENVIRONMENT, generator
from nsbench.envs.base import Environment
from nsbench.envs.blocks import Block
from nsbench.envs.synthetic import HIGHEST, LOWEST


def means_over_time(env: Environment, every: int = 1) -> Floats:
    """A row for every `every`-th round and a column per arm, with no noise."""
    rows, first = [], 0
    for block in env.blocks(generator(0, ENVIRONMENT)):
        rows.append(_means(block, np.arange(-first % every, len(block.draws), every)))
        first += len(block.draws)
    return np.vstack(rows)


def noisy_means(env: Environment, seed: int) -> Floats:
    """μ as the UEP paper defines it, noise included. Only for its own environments."""
    return np.vstack([block.draws for block in env.blocks(generator(seed, ENVIRONMENT))])


def metrics(means: Floats) -> dict[str, float]:
    ordered = np.sort(means, axis=1)
    gaps = ordered[:, -1] - ordered[:, -2]
    return {
        "mean gap": gaps.mean(),
        "optimal arm switches": np.count_nonzero(np.diff(means.argmax(axis=1))),
        "overlap ratio": 1 - (ordered[:, -1] - ordered[:, 0]).mean() / (HIGHEST - LOWEST),
        "difficulty": (1 + gaps.var() / gaps.mean() ** 2) / (gaps.mean() + 1e-6),
    }


def metrics_table(envs: dict[str, Environment], seeds: Sequence[int]) -> pd.DataFrame:
    rows = []
    for label, env in envs.items():
        noisy = pd.DataFrame([metrics(noisy_means(env, seed)) for seed in seeds]).mean()
        rows.append({"env": label, "means": "noisy", **noisy})
        rows.append({"env": label, "means": "noise-free", **metrics(means_over_time(env))})
    return pd.DataFrame(rows)


def _means(block: Block, rows: np.ndarray) -> Floats:
    if len(block.blend):
        return block.means[0] + block.blend[rows, None] * (block.means[1] - block.means[0])
    return block.means[rows if len(block.means) > 1 else 0 * rows]
