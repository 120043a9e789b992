"""What it takes to reproduce one paper, and what comes of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from nsbench._config.grid import Grid
from nsbench._report.content import Section
from nsbench._reproduce.claims import Claim
from nsbench._reproduce.grids import PaperExperiment
from nsbench._store.results import Results
from nsbench.envs.base import Environment


class FinishedExperiment(NamedTuple):
    grid: Grid
    results: Results

    @property
    def envs(self) -> dict[str, Environment]:
        return {cell.env_label: cell.env for cell in self.grid.cells}


@dataclass
class PaperFindings:
    comparison: pd.DataFrame
    claims: list[Claim]
    sections: list[Section]
    remarks: list[str] = field(default_factory=list)  # Printed, and shown at the top of the report.


class Paper(NamedTuple):
    title: str
    studies: list[PaperExperiment]
    examine: Callable[[dict[str, FinishedExperiment]], PaperFindings]
    standard_report: bool = True  # Whether the first study also gets that.
