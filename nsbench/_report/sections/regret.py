"""The tables of regret: over all environments, and of the gaps on each."""

from collections.abc import Mapping

import pandas as pd

from nsbench._common.wording import listed
from nsbench._report.analysis.comparisons import clearly_worse, tests_against
from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import ReportTable
from nsbench._report.formats.table_text import MISSING, counted_runs, interval, number, p_value
from nsbench._store.lucky_defaults import lucky_defaults
from nsbench._store.summary import mean_and_std, regret_decimals

ORACLES_APART = " Oracles come last, and are neither ranked nor tested."


def regret_table(
    merged: MergedResults, pairs: Mapping[str, pd.DataFrame], name: str = "regret"
) -> ReportTable:
    """A row per policy and a column per environment. `pairs` has each environment's tests."""
    summary, envs = merged.summary, list(merged.summary["env"].unique())
    policies = [*merged.policies, *merged.oracles]
    row_of = {policy: row for row, policy in enumerate(policies)}
    columns = [[merged.marked(policy) for policy in policies]]
    for env in envs:
        cells, texts = merged.with_oracles(env), [MISSING] * len(policies)
        for policy, mean, std in zip(cells["policy"], cells["mean"], cells["std"], strict=True):
            texts[row_of[policy]] = mean_and_std(mean, std)
        columns.append(texts)
    columns.append([f"{rank:.2f}" for rank in merged.average_ranks] + [""] * len(merged.oracles))
    header = ["policy", *map(merged.name, envs), "average rank"]
    frame = pd.DataFrame(zip(*columns, strict=True), columns=header)
    contested = [env for env in envs if len(merged.ranked(env)) > 1]
    untested = [env for env in contested if pairs[env]["p"].isna().all()]
    bold = {
        (row_of[policy], merged.name(env))
        for env in contested
        for policy in _leaders(merged.ranked(env), pairs[env])
    }

    caption = "Regret at the end of a run"
    runs = counted_runs(summary["runs"])
    caption += (
        f": the mean ± standard deviation of {runs}." if summary["runs"].max() > 1 else f", from {runs}."
    )
    caption += " Lower is better."
    if len(untested) < len(contested):
        caption += (
            " Bold marks the lowest mean in each environment, and all that are not significantly worse"
            " (t tests at the 5% level, with Holm's correction)."
        )
        if summary["runs"].min() == 1:
            caption += " A cell with one run has no test, and is bold only if it is the lowest."
    if untested:
        where = f" on {listed([merged.name(env) for env in untested])}" * (untested != contested)
        caption += f" There are too few runs for a test{where}, so bold marks only the lowest."
    if len(summary) < len(envs) * len(policies):
        caption += (
            " A dash is a cell with no runs. Ranks averaged over different environments do not compare."
        )
    if merged.oracles:
        caption += ORACLES_APART
    caption = " ".join([caption + merged.key_to_marks(policies), *_lucky_defaults(merged)])

    told = [merged.cells[cell]["told"] for cell in zip(summary["env"], summary["policy"], strict=True)]
    data = summary.assign(average_rank=summary["policy"].map(merged.average_ranks), told=told)
    return ReportTable(name, caption, frame, bold=bold, data=data, apart=len(merged.policies))


def _leaders(ranked: pd.DataFrame, pairs: pd.DataFrame) -> list[str]:
    """Those with the lowest mean, and those that were tested against them and are not worse."""
    lowest = list(ranked["policy"][ranked["rank"] == 1])
    tested = tests_against(lowest[0], pairs).dropna(subset="p")["policy"]
    worse = {policy for best in lowest for policy in clearly_worse(best, pairs)}
    return [*lowest, *(policy for policy in tested if policy not in worse)]


def _lucky_defaults(merged: MergedResults) -> list[str]:
    name = merged.name
    cells = (
        cell | {"env": name(env), "policy": name(policy)} for (env, policy), cell in merged.cells.items()
    )
    return lucky_defaults({name(label): env for label, env in merged.envs.items()}, cells)


def gaps_table(merged: MergedResults, env: str, pairs: pd.DataFrame) -> ReportTable:
    """Each policy's interval, and its test against the reference, or else the one with the least regret."""
    cells = merged.with_oracles(env)
    against = merged.compared_with(env)
    tests = tests_against(against, pairs).rename(columns={"ci_low": "gap_low", "ci_high": "gap_high"})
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
            "test": {
                "paired": f"paired, {row['shared_seeds']}",
                "unpaired": "unpaired",
                "exact": "exact",
            }.get(row["test"]),
            "p (Holm)": p_value(row["p_holm"]),
            "real gap": None if pd.isna(row["p_holm"]) else row["significant"],
        }
        for row in data.to_dict("records")
    ]
    frame = pd.DataFrame(rows).astype({"rank": "Int64"})
    frame = frame.loc[:, (frame.notna() & ~frame.isin([MISSING])).any()]
    caption = f"Mean regret on {merged.name(env)} over {counted_runs(cells['runs'])}"
    caption += (
        f", and the gap: each policy's regret minus that of {merged.name(against)}." if len(tests) else "."
    )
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
