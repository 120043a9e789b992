"""The files that environments run on."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from nsbench._data.model import Pools

BUNDLED = Path(__file__).parent / "bundled"


def locate(path: str, beside: Path | None = None) -> Path:
    return BUNDLED / path.removeprefix("bundled:") if path.startswith("bundled:") else Path(path)


def read_pools(path: Path) -> Pools:
    rows = np.loadtxt(path, delimiter=",", skiprows=1, dtype=np.int64)
    arm, reward, count = rows[rows[:, 2] > 0].T.copy()
    return Pools([str(name) for name in range(arm.max() + 1)], 0 * arm, arm, 1.0 * reward, count)


READERS: dict[str, Callable[[Path], Any]] = {"pools": read_pools}
