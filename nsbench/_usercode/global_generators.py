"""Makes users' code repeat when it draws from the global generators of Python, NumPy or torch."""

import random
import sys
from typing import Any

import numpy as np


class GlobalGenerators:
    """Inside `with`, the global generators follow `seeds`. It may be entered again, and goes on where it was.

    The states that it found are put back each time, so the caller's draws and others' are undisturbed.
    """

    def __init__(self, seeds: Any = None) -> None:
        # Code that no one run owns, such as a module's top level, always gets the same seed.
        self._seed = numpy_seed(seeds or np.random.SeedSequence(0))
        self._inside: dict[str, Any] = {}
        self._outside: dict[str, Any] = {}

    def __enter__(self) -> None:
        for offset, (name, (get_state, set_state, seed)) in enumerate(_loaded().items()):
            self._outside[name] = get_state()
            if name in self._inside:
                set_state(self._inside[name])
            else:
                seed(self._seed ^ offset)  # NumPy's and torch's would otherwise share their bits.

    def __exit__(self, *error: object) -> None:
        for name, (get_state, set_state, _) in _loaded().items():
            if name in self._outside:
                self._inside[name] = get_state()
                set_state(self._outside.pop(name))


def numpy_seed(seeds: np.random.SeedSequence) -> int:
    return int(seeds.generate_state(1)[0])


def seed_compiled(seed: int) -> None:
    """Compiled, it seeds Numba's own generators, which stand in for the global ones there."""
    np.random.seed(seed)
    random.seed(seed ^ 1)


def _loaded() -> dict[str, tuple[Any, Any, Any]]:
    found: dict[str, tuple[Any, Any, Any]] = {
        "numpy": (np.random.get_state, np.random.set_state, np.random.seed),
        "python": (random.getstate, random.setstate, random.seed),
    }
    if torch := sys.modules.get("torch"):
        found["torch"] = (torch.get_rng_state, torch.set_rng_state, torch.manual_seed)
    return found
