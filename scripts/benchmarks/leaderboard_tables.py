"""Prints the tables of both leaderboards, from the records of their policies."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from nsbench._common.student import paired_test

OURS = ("auto_context", "auto", "foresight")
COLUMNS = {"one": "One setting", "each": "Tuned per problem", "defaults": "Defaults"}
Record = dict[str, Any]


def means(records: dict[str, Record], column: str) -> pd.DataFrame:
    """A row per problem, and a column for each policy that has this one."""
    return pd.DataFrame(
        {
            policy: {env: np.mean(own[column]) for env, own in record["problems"].items()}
            for policy, record in records.items()
            if all(column in own for own in record["problems"].values())
        }
    )


def ratio(regrets: pd.Series, reference: pd.Series) -> str:
    """The geometric mean of the problems' ratios, with its 95% interval."""
    logs = paired_test(np.log(regrets), np.log(reference))
    if regrets.equals(reference):
        return "1"
    return "{:.2f} [{:.2f}, {:.2f}]".format(*np.exp([logs.mean, logs.low, logs.high]))


def picked_on_other_seeds(records: dict[str, Record], env: str) -> float:
    """For each seed in turn, the regret of the policy that is lowest on the rest."""
    problems = (record["problems"][env] for record in records.values())
    runs = np.array([own["each"] for own in problems if "each" in own])
    picks = (runs.sum(axis=1, keepdims=True) - runs).argmin(axis=0)
    return float(runs[picks, np.arange(len(picks))].mean())


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(f"\n## {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")


def print_ranking(records: dict[str, Record], lenders: dict[str, str | None], reference: pd.Series) -> None:
    columns = [means(records, column) for column in COLUMNS]
    rows = []
    for policy in columns[0].apply(gmean).sort_values().index:
        record = records[policy]
        figures = [
            ratio(column[policy], reference) if policy in column else "not searched" for column in columns
        ]
        if lenders.get(policy):
            figures[0] += f", from `{lenders[policy]}`"
        elif not record["one"]:
            figures[0] += ", its defaults"
        marks = " †" * bool(record["lucky"]) + f", told {record['told']}" * bool(record["told"])
        rows.append((f"`{policy}`{marks}", *figures))
    print_table("All policies", ["Policy", *COLUMNS.values()], rows)
    if lucky := {env for record in records.values() for env in record["lucky"]}:
        print(f"\n† Its default number of changes is the true one on {len(lucky)} of the problems.")


def print_harm(records: dict[str, Record]) -> None:
    """Each tuned column that is above the policy's defaults. It is noise if the interval holds 1."""
    defaults = means(records, "defaults")
    rows = [
        (f"`{name}`", COLUMNS[column], ratio(tuned, defaults[name]))
        for column in ("one", "each")
        for name, tuned in means(records, column).items()
        if gmean(tuned) > gmean(defaults[name])
    ]
    print_table("Tuned, and worse than the defaults", ["Policy", "Column", "Ratio"], rows)


def leading_baselines(records: dict[str, Record]) -> list[str]:
    return list(
        means(records, "one").drop(columns=list(OURS), errors="ignore").apply(gmean).nsmallest(3).index
    )


def print_repeat(regrets: pd.DataFrame) -> None:
    rows = [
        (f"`{policy}`", ratio(regrets[policy], regrets["auto"])) for policy in regrets if policy != "auto"
    ]
    print_table(f"On {len(regrets)} more problems", ["Policy", "Ratio"], rows)


def print_kinds(records: dict[str, Record]) -> None:
    one, defaults = means(records, "one"), means(records, "defaults")
    shown = pd.concat([defaults["foresight"], one[leading_baselines(records)]], axis=1)
    kinds = shown.index.str.replace(r"^switching.*changes=0$", "stationary", regex=True).str.split().str[0]
    rows = [
        (kind, *(ratio(own[policy], defaults.loc[own.index, "auto"]) for policy in own))
        for kind, own in shown.groupby(kinds, sort=False)
    ]
    print_table("By kind of problem", ["Problems", *(f"`{policy}`" for policy in shown)], rows)


def print_best_per_problem(rivals: dict[str, Record], reference: pd.Series) -> None:
    each, picks = means(rivals, "each"), means(rivals, "tuning_regret").idxmin(axis=1)
    ways = {
        "the lowest in hindsight": each.min(axis=1),
        "picked on the other seeds": pd.Series(
            {env: picked_on_other_seeds(rivals, env) for env in each.index}
        ),
        "picked on tuning seeds": pd.Series({env: each.loc[env, policy] for env, policy in picks.items()}),
    }
    rows = [(way, ratio(best, reference), (best < reference).sum()) for way, best in ways.items()]
    print_table("The best baseline for each problem", ["The baseline is", "Ratio", "Problems won"], rows)


def print_problems(ours: pd.DataFrame, baselines: pd.DataFrame) -> None:
    rows = [
        (env, *(f"{mean:.1f}" for mean in ours.loc[env]), f"{rivals.min():.1f}, `{rivals.idxmin()}`")
        for env, rivals in baselines.iterrows()
    ]
    print_table("Each problem", ["Problem", *(f"`{policy}`" for policy in ours), "Best baseline"], rows)


def print_tables(records: dict[str, Record], lenders: dict[str, str | None]) -> None:
    rivals = {name: record for name, record in records.items() if name not in OURS}
    ours = means({name: records[name] for name in OURS if name in records}, "defaults")
    print_ranking(records, lenders, ours["auto"])
    print_harm(records)
    print_kinds(records)
    print_best_per_problem(rivals, ours["auto"])
    print_problems(ours, means(rivals, "each"))
