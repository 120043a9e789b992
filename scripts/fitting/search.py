"""A small evolution strategy for the scripts that fit constants. Losses may be noisy."""

from collections.abc import Callable

import numpy as np

Setting = dict[str, float]


def minimise(
    losses: Callable[[list[Setting], int], list[float]],
    bounds: dict[str, tuple[float, float]],
    start: Setting,
    generations: int,
    population: int,
    spread: float = 0.2,
) -> Setting:
    """Searches in log space. `losses(settings, generation)` should use fresh seeds in each generation."""
    rng = np.random.default_rng(1000)
    low, high = np.log(np.array(list(bounds.values()))).T
    centre = (np.log([start[name] for name in bounds]) - low) / (high - low)
    weights = np.log(population // 2 + 0.5) - np.log(np.arange(1, population // 2 + 1))

    def setting(point: np.ndarray) -> Setting:
        values = np.exp(low + point * (high - low))
        return {name: float(f"{value:.2g}") for name, value in zip(bounds, values, strict=True)}

    for generation in range(generations):
        steps = rng.normal(0, spread * 0.4 ** (generation / generations), (population // 2, len(bounds)))
        points = np.clip(centre + np.concatenate([steps, -steps]), 0, 1)
        scores = losses([setting(point) for point in points], generation)
        centre = np.average(points[np.argsort(scores)[: len(weights)]], axis=0, weights=weights)
        print(f"{generation}: median loss {np.median(scores):.4f}, centre {setting(centre)}", flush=True)
    return setting(centre)
