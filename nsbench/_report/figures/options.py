"""What the user asks of the figures."""

from dataclasses import dataclass
from numbers import Real

from nsbench._common.errors import UsageError

# Figures are laid out in inches for this type size, and scaled for any other.
FONT_SIZE, WIDTH = 9.0, 9.0
LOG_AXES = ("auto", "x", "y", "xy", "none")
_LEAST_ROOM, _NARROW, _LEAST_HEIGHT = 2.6, 6.5, 0.5


@dataclass(frozen=True)
class FigureOptions:
    width: float | None = None  # Inches. Without it, a figure widens for long labels.
    font_size: float = FONT_SIZE
    log: str = "auto"
    height: float | None = None
    one_panel: bool = False
    title: str | None = None  # In place of each figure's own.
    colours: tuple[tuple[str, str], ...] = ()  # A policy's label, and its colour.

    def __post_init__(self) -> None:
        if not _is_within(self.font_size, 4, 24):
            raise UsageError("--font-size must be from 4 to 24 points.")
        least = round(_LEAST_ROOM * self.scale, 1)
        if self.width is not None and not _is_within(self.width, least, 30):
            raise UsageError(
                f"--width must be from {least:g} to 30 inches at --font-size {self.font_size:g}. "
                "A column of a paper is about 3.3."
            )
        if self.height is not None and not _is_within(self.height, 1, 30):
            raise UsageError("--height must be from 1 to 30 inches.")
        if self.log not in LOG_AXES:
            raise UsageError(f"--log must be one of {', '.join(LOG_AXES)}.")

    @property
    def scale(self) -> float:
        return self.font_size / FONT_SIZE

    @property
    def narrow(self) -> bool:
        """Whether there is no room for anything beside the axes."""
        return self.width is not None and self.room() < _NARROW

    def room(self, wanted: float = 0) -> float:
        """The width to lay a figure out in."""
        return self.width / self.scale if self.width else max(WIDTH / self.scale, wanted)

    def axes_height(self, natural: float, rest: float, rows: int = 1) -> float:
        """That of each of some rows of axes, in a figure whose other parts are `rest` high."""
        return max((self.height / self.scale - rest) / rows, _LEAST_HEIGHT) if self.height else natural

    def is_log(self, axis: str, suits: bool = False) -> bool:
        return suits if self.log == "auto" else axis in self.log


def _is_within(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high


DEFAULT_OPTIONS = FigureOptions()
