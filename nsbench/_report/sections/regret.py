"""The tables of results."""

import pandas as pd

from nsbench._report.analysis.merged_results import MergedResults
from nsbench._report.content import Place, ReportTable
from nsbench._report.formats.table_text import MISSING, decimals, interval, number, p_value
from nsbench._store.lucky_defaults import lucky_defaults
from nsbench._store.summary import mean_and_std

ORACLES_APART = " Oracles come last, and are neither ranked nor tested."


def regret_table(study: MergedResults) -> ReportTable:
    """A row per policy and a column per environment."""
    summary, envs = study.summary, list(study.summary["env"].unique())
    policies = [*study.policies, *study.oracles]
    row_of = {policy: row for row, policy in enumerate(policies)}
    columns = [("policy", [study.marked(policy) for policy in policies])]
    places: dict[int, set[Place]] = {1: set(), 2: set()}
    for env in envs:
        cells, texts = study.with_oracles(env), [MISSING] * len(row_of)
        for policy, mean, std, place in zip(
            cells["policy"],
            cells["mean"],
            cells["std"],
            cells["rank"].astype(float).rank(method="dense"),
            strict=True,
        ):
            texts[row_of[policy]] = mean_and_std(mean, std)
            if place in places and cells["rank"].count() > 1:
                places[place].add((row_of[policy], study.name(env)))
        columns.append((study.name(env), texts))
    columns.append(
        ("average rank", [f"{rank:.2f}" for rank in study.average_ranks] + [""] * len(study.oracles))
    )

    caption = "Regret at the horizon" + (": mean ± standard deviation" if summary["runs"].max() > 1 else "")
    caption += ". The least in each environment is bold, and the next underlined." if places[1] else "."
    if len(summary) < len(envs) * len(row_of):
        caption += (
            " A dash is a cell with no runs. Ranks averaged over different environments do not compare."
        )
    caption += ORACLES_APART * bool(study.oracles)
    frame = pd.DataFrame(zip(*(texts for _, texts in columns), strict=True), columns=[n for n, _ in columns])
    ranks = summary["policy"].map(study.average_ranks)
    told = [study.cells[cell]["told"] for cell in zip(summary["env"], summary["policy"], strict=True)]
    data = summary.assign(average_rank=ranks, told=told)
    return ReportTable(
        "regret",
        " ".join([caption + study.key_to_marks(policies), *_lucky_defaults(study)]),
        frame,
        places[1],
        places[2],
        data,
        apart=len(study.policies),
    )


def _lucky_defaults(study: MergedResults) -> list[str]:
    name = study.name
    cells = (cell | {"env": name(env), "policy": name(policy)} for (env, policy), cell in study.cells.items())
    return lucky_defaults({name(label): env for label, env in study.envs.items()}, cells)


def gaps_table(study: MergedResults, env: str, pairs: pd.DataFrame) -> ReportTable:
    """Each policy's interval, and its test against the one with the least regret."""
    cells = study.with_oracles(env)
    best = cells["policy"].iloc[0]
    tests = pairs[pairs["against"] == best].rename(columns={"ci_low": "gap_low", "ci_high": "gap_high"})
    data = cells.merge(tests.drop(columns="env").astype({"policy": cells["policy"].dtype}), "left", "policy")
    data["shared_seeds"] = data["shared_seeds"].astype("Int64")
    digits = decimals(data["mean"].abs().median())
    rows = [
        {
            "rank": row["rank"],
            "policy": study.marked(row["policy"]),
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
    caption = f"Mean regret on {study.name(env)}" + (
        f", and each policy's gap to {study.name(best)}." if len(tests) else "."
    )
    if tested := int(pairs["p"].notna().sum()):
        caption += (
            " A paired test uses the shared seeds, whose number is given. Each interval holds on its own; "
            f"the p-values are corrected for the pairs tested on this environment ({tested:,})."
        )
    ranked = int(cells["rank"].count())
    caption += ORACLES_APART * (ranked < len(cells)) + study.key_to_marks(list(cells["policy"]))
    return ReportTable(
        f"gaps_{env}",
        caption,
        frame,
        data=data,
        folded="Show the intervals and tests as a table",
        apart=ranked,
    )
