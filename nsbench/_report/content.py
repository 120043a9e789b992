"""What a report is made of.

Every string here is plain text, but for what `maths` marks, and each format escapes it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from matplotlib.figure import Figure

if TYPE_CHECKING:  # A worker that draws starts much sooner without pandas.
    import pandas as pd

# A row's position and a column's name.
Place = tuple[int, str]
# A module's function with its data, as `partial(draw, frame)`. It is called in the theme, perhaps in
# another process, and only if it has changed. So it reads no file: all that it shows is in its arguments.
Drawing = Callable[[], Figure]
# The only functions that a folder can have `nsbench report` call.
DRAWINGS: dict[str, Callable[..., Figure]] = {}
_Draw = TypeVar("_Draw", bound=Callable[..., Figure])


def drawing(name: str) -> Callable[[_Draw], _Draw]:
    """Marks a function that draws in a command's own sections, as COMMAND.FIGURE.

    Folders store the name and the arguments, so later releases must go on accepting both.
    """

    def mark(function: _Draw) -> _Draw:
        DRAWINGS[name] = function
        return function

    return mark


@dataclass
class ReportTable:
    """Shown in the page, and written as tables/NAME.md, .csv and .tex. The frame's index is left out."""

    name: str
    caption: str
    frame: "pd.DataFrame"
    bold: set[Place] = field(default_factory=set)
    # For the CSV, where `frame` holds numbers already turned into text.
    data: "pd.DataFrame | None" = None
    # If set, the page shows only this line until it is clicked.
    folded: str = ""
    # The position of a row that a rule sets off from those above.
    apart: int | None = None
    # In a command's own section, the policy that each row is about. A report names it in a first column.
    policies: list[str] | None = None


@dataclass
class Picture:
    """Shown in the page, and written as figures/NAME.png and .pdf."""

    name: str
    caption: str
    drawing: Drawing
    policy: str | None = None  # In a command's own section, the one policy that it is about.
    env: str | None = None  # The label of the one environment that it shows.


Item = str | ReportTable | Picture


@dataclass
class Section:
    """A heading and what follows it. A string is a paragraph or, with several lines, code."""

    title: str
    items: list[Item] = field(default_factory=list)
