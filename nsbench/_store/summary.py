"""From a row per run to a row per cell, and the table that is printed."""

import math
from collections.abc import Collection
from typing import Any

import pandas as pd

from nsbench._common.params import show
from nsbench._common.student import t_margin


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Mean regret with its 95% t interval, and its rank in the environment. One run has no spread."""
    by_cell = runs.groupby(["env", "policy"], sort=False, observed=True)["regret"]
    summary = by_cell.agg(runs="size", mean="mean", std="std").reset_index()
    margin = summary["std"]
    if margin.notna().any():  # Single runs are spared SciPy's import.
        margin = t_margin(margin, summary["runs"])
    summary["ci_low"], summary["ci_high"] = summary["mean"] - margin, summary["mean"] + margin
    summary["rank"] = summary.groupby("env", observed=True)["mean"].rank(method="min").astype(int)
    return summary


def with_swept(summary: pd.DataFrame, manifest: dict[str, Any]) -> pd.DataFrame:
    """Adds a column for each swept key, which is empty in a cell that was not swept over it."""
    swept = {(cell["env"], cell["policy"]): cell.get("swept", {}) for cell in manifest.get("cells", ())}
    rows = [swept.get(cell, {}) for cell in zip(summary["env"], summary["policy"], strict=True)]
    keys = dict.fromkeys(key for row in rows for key in row)
    return summary.assign(**{key: _swept_column(rows, key) for key in keys})


def _swept_column(rows: list[dict[str, Any]], key: str) -> Any:
    """Numbers if all the values are; else each as it is typed."""
    if all(type(row[key]) in (int, float) for row in rows if key in row):
        values = [row.get(key) for row in rows]
        return pd.array(values) if None in values else values
    return [show(row[key]) if key in row else None for row in rows]


def ranked_without(summary: pd.DataFrame, oracles: Collection[str]) -> pd.DataFrame:
    """With the ranks among the other policies alone. An oracle has none."""
    ranks = summary[~summary["policy"].isin(oracles)].groupby("env")["mean"].rank(method="min")
    return summary.assign(rank=ranks.reindex(summary.index).astype("Int64"))


def average_ranks(summary: pd.DataFrame) -> "pd.Series[float]":
    """Each policy's mean rank over the environments that it ran on, best first. Those with none have NaN."""
    ranks = summary.groupby("policy", sort=False, observed=True)["rank"].mean()
    return ranks.astype(float).sort_values(kind="stable")


def regret_decimals(regret: float) -> int:
    """One, or enough for two figures: small regrets, as on a few clicks, would all round to the same."""
    return 1 if regret == 0 or abs(regret) >= 1 else min(6, 1 - math.floor(math.log10(abs(regret))))


def mean_and_std(mean: float, std: float) -> str:
    digits = regret_decimals(mean)
    return f"{mean:.{digits}f}" if math.isnan(std) else f"{mean:.{digits}f} ± {std:.{digits}f}"


def text_table(summary: pd.DataFrame, told: dict[str, str], oracles: Collection[str]) -> str:
    """A row per policy and a column per environment. `told` maps a policy to what it alone was told."""
    envs = list(dict.fromkeys(summary["env"]))
    rows = zip(summary["env"], summary["policy"], summary["mean"], summary["std"], strict=True)
    cells = {(env, policy): mean_and_std(mean, std) for env, policy, mean, std in rows}
    kinds = list(dict.fromkeys(filter(None, told.values())))
    marks = {what: "*" * (i + 1) for i, what in enumerate(kinds)}
    lines = [["policy", *envs, "avg rank"]]
    for policy, rank in average_ranks(ranked_without(summary, oracles)).items():
        mark = marks.get(told.get(str(policy), ""), "")
        place = "oracle" if policy in oracles else f"{rank:.2f}"
        lines.append([f"{policy} {mark}", *(cells.get((env, policy), "-") for env in envs), place])
    return "\n".join([aligned(lines), *(f"{mark} told {what}" for what, mark in marks.items())])


def aligned(lines: list[list[str]], left: int = 1) -> str:
    """Columns of text; the first `left` are aligned left and the rest right."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]

    def line(cells: list[str]) -> str:
        padded = (f"{cell:{'<' if i < left else '>'}{widths[i]}}" for i, cell in enumerate(cells))
        return "  ".join(padded).rstrip()

    return "\n".join(map(line, lines))
