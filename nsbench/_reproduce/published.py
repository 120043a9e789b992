"""The published figures, and the rule by which one of ours matches."""

import numpy as np
import pandas as pd

from nsbench._data.datasets import BUNDLED

RELATIVE_TOLERANCE, STANDARD_ERRORS = 0.05, 3
ROUGH_TOLERANCE = 0.1
MATCH_RULE = (
    f"A cell matches when it is within {RELATIVE_TOLERANCE:.0%} of the published mean, or within "
    f"{STANDARD_ERRORS} standard errors of the difference. A spread that is not known counts as zero. "
    f"The later policies (literature) must be within {ROUGH_TOLERANCE:.0%}."
)
_COLUMNS = ["table", "env", "policy", "published", "ours", "match", "relative_difference", "tolerance"]
_DETAILS = ["published_std", "published_runs", "ours_std", "ours_runs", "source"]


def read_published(name: str) -> pd.DataFrame:
    """`source` says whose a figure is, where it is not a published one."""
    cells = pd.read_csv(BUNDLED / f"published_{name}.csv", dtype={"table": str})
    return cells.assign(source=cells.get("source", "published"))


def compare(published: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """A row per published cell that `summary` has too."""
    cells = _named(published, "published").merge(_named(summary, "ours"), on=["env", "policy"])
    variance = sum(cells[f"{s}_std"].fillna(0) ** 2 / cells[f"{s}_runs"] for s in ("published", "ours"))
    difference = cells["ours"] - cells["published"]
    noise = STANDARD_ERRORS * np.sqrt(variance)
    cells["tolerance"] = np.maximum(RELATIVE_TOLERANCE * cells["published"], noise)
    cells["match"] = difference.abs() <= cells["tolerance"]
    cells["relative_difference"] = difference / cells["published"]
    return cells[_COLUMNS + _DETAILS]


def mean_ranks(cells: pd.DataFrame, column: str) -> "pd.Series[float]":
    """Each policy's rank by `column` among those in `cells`, averaged over the environments."""
    ranks = cells.groupby("env")[column].rank(method="min")
    return ranks.groupby(cells["policy"], sort=False).mean()


def _named(cells: pd.DataFrame, source: str) -> pd.DataFrame:
    return cells.rename(columns={"mean": source, "std": f"{source}_std", "runs": f"{source}_runs"})
