"""Lays a parameter's range along the positions from 0 to 1, on which the sampler works."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nsbench._common.params import show

# Each scale's map from a value, and back. Logit is logarithmic towards both 0 and 1, as a discount needs.
_TRANSFORMS: dict[str, tuple[Callable[[float], float], Callable[[float], float]]] = {
    "linear": (float, float),
    "log": (math.log, math.exp),
    "logit": (lambda p: math.log(p / (1 - p)), lambda x: 1 / (1 + math.exp(-x))),
}
_RESOLUTION = 0.005  # Values keep the digits that tell positions this far apart.


@dataclass(frozen=True)
class NumericRange:
    low: float
    high: float
    scale: str
    whole: bool

    def value(self, position: float) -> float:
        exact = self.exact(position)
        if self.whole:
            return min(max(round(exact), math.ceil(self.low)), math.floor(self.high))
        step = self.exact(position + _RESOLUTION) - exact
        fewest = -math.floor(math.log10(step)) if step > 0 else 0
        # Never an end itself, which may be the one value that the parameter cannot take.
        rounded = (round(exact, digits) for digits in range(fewest, fewest + 17))
        within = min(max(exact, self.low), self.high)
        return next((value for value in rounded if self.low < value < self.high), within)

    def exact(self, position: float) -> float:
        forward, back = _TRANSFORMS[self.scale]
        margin = 0.5 * self.whole  # So that the ends are drawn as often as their neighbours.
        start, end = forward(self.low - margin), forward(self.high + margin)
        return back(start + position * (end - start))

    def __str__(self) -> str:
        notes = ["whole numbers"] * self.whole + [self.scale] * (self.scale != "linear")
        return f"{show(self.low)} to {show(self.high)}" + f" ({', '.join(notes)})" * bool(notes)


@dataclass(frozen=True)
class Categorical:
    """Values in no order. A position is a place in the list."""

    values: list[Any]

    def value(self, position: float) -> Any:
        return self.values[int(position)]

    def __str__(self) -> str:
        return " or ".join(map(show, self.values))


Scale = NumericRange | Categorical
