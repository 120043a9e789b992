"""Tables that every paper's part of the report has."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from nsbench._common.student import ALPHA, holm, paired_test
from nsbench._report.content import ReportTable
from nsbench._reproduce.claims import MIN_RUNS, UNDECIDED, Claim, by_seed
from nsbench._reproduce.published import mean_ranks
from nsbench._store.summary import mean_and_std


def beside_published(name: str, caption: str, cells: pd.DataFrame, ranked: bool = True) -> ReportTable:
    """Two rows per policy, ours above the source's. `cells` is one table's part of a comparison."""
    ranks = {source: mean_ranks(cells, source) for source in ("ours", "published")}
    rows = []
    for policy in (ranks["ours"].sort_values(kind="stable") if ranked else ranks["ours"]).index:
        own = cells[cells["policy"] == policy].set_index("env")
        for source, rank in ranks.items():
            row = {
                "policy": policy if source == "ours" else "",
                "source": "ours" if source == "ours" else own["source"].iloc[0],
            }
            for env, cell in own.iterrows():
                text = mean_and_std(cell[source], cell[f"{source}_std"])
                row[str(env)] = f"[{text}]" if source == "ours" and not cell["match"] else text
            rows.append(row | ({"avg rank": f"{rank[policy]:.2f}"} if ranked else {}))
    matches = f"{cells['match'].sum()} of {len(cells)} cells match, and brackets mark any that does not."
    caption += f" Mean regret ± standard deviation. {matches}"
    return ReportTable(name, caption, pd.DataFrame(rows), data=cells)


def explained(claims: Sequence[Claim]) -> list[str]:
    """A paragraph per claim."""
    return [
        f"{claim.statement}: {claim.verdict}. Test: {claim.test} "
        f"Found (runs: {claim.runs}): {claim.evidence}."
        for claim in claims
    ]


def against_reference(name: str, caption: str, runs: pd.DataFrame, reference: str) -> ReportTable:
    """Each policy's regret beside that of `reference`, with a paired test of the difference."""
    regrets, rows = by_seed(runs), []
    for env, policy in regrets.columns:
        own = regrets[env, policy]
        gap = paired_test(own, regrets[env, reference])._asdict() if policy != reference else {}
        rows.append({"env": env, "policy": policy, "regret": own.mean(), "std": own.std(), **gap})
    data = pd.DataFrame(rows).rename(columns={"mean": "difference"})
    data["p_holm"] = holm(data["p"])
    shown = data[["env", "policy"]].assign(
        regret=list(map(mean_and_std, data["regret"], data["std"])),
        difference=[_difference(row) for _, row in data.iterrows()],
        verdict=[_direction(row, len(regrets)) for _, row in data.iterrows()],
    )
    caption += (
        f" Differences are from {reference} on the same seeds (runs: {len(regrets)}), with 95% intervals;"
        " verdicts are paired t tests with Holm's correction."
    )
    return ReportTable(name, caption, shown, data=data.assign(verdict=shown["verdict"]))


def _difference(row: "pd.Series[Any]") -> str:
    interval = "" if pd.isna(row["low"]) else f" [{row['low']:+.1f}, {row['high']:+.1f}]"
    return "" if pd.isna(row["difference"]) else f"{row['difference']:+.1f}{interval}"


def _direction(row: "pd.Series[Any]", runs: int) -> str:
    if pd.isna(row["difference"]):
        return ""
    if runs < MIN_RUNS or not row["p_holm"] < ALPHA:
        return UNDECIDED
    return "better" if row["difference"] < 0 else "worse"
