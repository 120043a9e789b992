"""The tables of regret: over all environments, and of the gaps on each."""

import pandas as pd

from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Place, ReportTable
from nsbench._report.formats.table_text import MISSING, interval, number, p_value
from nsbench._store.lucky_defaults import lucky_defaults
from nsbench._store.summary import mean_and_std, regret_decimals

ORACLES_APART = " Oracles come last, and are neither ranked nor tested."


def regret_table(merged: MergedResults) -> ReportTable:
    """A row per policy and a column per environment."""
    summary, envs = merged.summary, list(merged.summary["env"].unique())
    policies = [*merged.policies, *merged.oracles]
    row_of = {policy: row for row, policy in enumerate(policies)}
    columns = [[merged.marked(policy) for policy in policies]]
    least: set[Place] = set()
    next_least: set[Place] = set()
    for env in envs:
        cells, texts = merged.with_oracles(env), [MISSING] * len(policies)
        for policy, mean, std in zip(cells["policy"], cells["mean"], cells["std"], strict=True):
            texts[row_of[policy]] = mean_and_std(mean, std)
        columns.append(texts)
        if len(ranked := merged.ranked(env)) > 1:
            places = ranked["rank"].astype(float).rank(method="dense")
            least |= {(row_of[policy], merged.name(env)) for policy in ranked["policy"][places == 1]}
            next_least |= {(row_of[policy], merged.name(env)) for policy in ranked["policy"][places == 2]}
    columns.append([f"{rank:.2f}" for rank in merged.average_ranks] + [""] * len(merged.oracles))
    header = ["policy", *map(merged.name, envs), "average rank"]
    frame = pd.DataFrame(zip(*columns, strict=True), columns=header)

    caption = "Regret at the horizon"
    caption += ": mean ± standard deviation." if summary["runs"].max() > 1 else "."
    if least:
        caption += " The least in each environment is bold, and the next underlined."
    if len(summary) < len(envs) * len(policies):
        caption += (
            " A dash is a cell with no runs. Ranks averaged over different environments do not compare."
        )
    if merged.oracles:
        caption += ORACLES_APART
    caption = " ".join([caption + merged.key_to_marks(policies), *_lucky_defaults(merged)])

    told = [merged.cells[cell]["told"] for cell in zip(summary["env"], summary["policy"], strict=True)]
    data = summary.assign(average_rank=summary["policy"].map(merged.average_ranks), told=told)
    return ReportTable(
        "regret", caption, frame, bold=least, underlined=next_least, data=data, apart=len(merged.policies)
    )


def _lucky_defaults(merged: MergedResults) -> list[str]:
    name = merged.name
    cells = (
        cell | {"env": name(env), "policy": name(policy)} for (env, policy), cell in merged.cells.items()
    )
    return lucky_defaults({name(label): env for label, env in merged.envs.items()}, cells)


def gaps_table(merged: MergedResults, env: str, pairs: pd.DataFrame) -> ReportTable:
    """Each policy's interval, and its test against the one with the least regret."""
    cells = merged.with_oracles(env)
    best = cells["policy"].iloc[0]
    tests = pairs[pairs["against"] == best].rename(columns={"ci_low": "gap_low", "ci_high": "gap_high"})
    data = cells.merge(tests.drop(columns="env").astype({"policy": cells["policy"].dtype}), "left", "policy")
    data["shared_seeds"] = data["shared_seeds"].astype("Int64")
    digits = regret_decimals(data["mean"].abs().median())
    rows = [
        {
            "rank": row["rank"],
            "policy": merged.marked(row["policy"]),
            "runs": row["runs"],
            "mean": number(row["mean"], digits),
            "95% interval": interval(row["ci_low"], row["ci_high"], digits),
            "gap": number(row["gap"], digits),
            "gap's interval": interval(row["gap_low"], row["gap_high"], digits),
            "test": {"paired": f"paired, {row['shared_seeds']}", "unpaired": "unpaired"}.get(row["test"]),
            "p (Holm)": p_value(row["p_holm"]),
            "real gap": None if pd.isna(row["p_holm"]) else row["significant"],
        }
        for row in data.to_dict("records")
    ]
    frame = pd.DataFrame(rows).astype({"rank": "Int64"})
    frame = frame.loc[:, (frame.notna() & ~frame.isin([MISSING])).any()]
    caption = f"Mean regret on {merged.name(env)}"
    caption += f", and each policy's gap to {merged.name(best)}." if len(tests) else "."
    if tested := int(pairs["p"].notna().sum()):
        caption += (
            " A paired test uses the shared seeds, whose number is given. Each interval holds on its own; "
            f"the p-values are corrected for the pairs tested on this environment ({tested:,})."
        )
    ranked = int(cells["rank"].count())
    if ranked < len(cells):
        caption += ORACLES_APART
    caption += merged.key_to_marks(list(cells["policy"]))
    folded = "Show the intervals and tests as a table"
    return ReportTable(f"gaps_{env}", caption, frame, data=data, folded=folded, apart=ranked)
