"""Types for signatures. A parameter's annotation is also the check on what users give it."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Rng = np.random.Generator
Shape = tuple[int, ...]  # Of a round's context: (0,) for none, (d,) for a visitor's, or (arms, d).

MAX_HORIZON = 1_000_000_000
MAX_ARMS = 100_000
MAX_FEATURES = 500  # In a context. A policy keeps their square for each arm.
NO_CONTEXT: Shape = (0,)
EVERY_ARM = -1  # In an alarm.
ASSUMED_CHANGES = 4  # The default of a policy's `changes`. Any other value is knowledge of the environment.


@dataclass(frozen=True)
class Range:
    """The values that a number may take. Infinity is allowed only on request."""

    low: float = -math.inf
    high: float = math.inf
    above_low: bool = False
    below_high: bool = False
    infinite: bool = False

    def __contains__(self, value: float) -> bool:
        if value in (math.inf, -math.inf) and not self.infinite:
            return False
        if (self.above_low and value == self.low) or (self.below_high and value == self.high):
            return False
        return self.low <= value <= self.high

    def __str__(self) -> str:
        if self.high == math.inf:
            if self.low == -math.inf:
                return "that is finite"
            return f"above {self.low:,}" if self.above_low else f"of at least {self.low:,}"
        left, right = "(" if self.above_low else "[", ")" if self.below_high else "]"
        return f"in {left}{self.low:_}, {self.high:_}{right}"


class PlugIn:
    """Marks a parameter that may instead name the user's class, which then replaces the part that has it."""

    def __str__(self) -> str:
        return "or my_file.py:MyClass"


Finite = Annotated[float, Range()]
Positive = Annotated[float, Range(0, above_low=True)]
NonNegative = Annotated[float, Range(0)]
Share = Annotated[float, Range(0, 1)]
Rate = Annotated[float, Range(0, 1, above_low=True)]
Risk = Annotated[float, Range(0, 1, above_low=True, below_high=True)]
Length = Annotated[int, Range(1, MAX_HORIZON)]
Count = Annotated[int, Range(0, MAX_HORIZON)]
Arms = Annotated[int, Range(2, MAX_ARMS)]
