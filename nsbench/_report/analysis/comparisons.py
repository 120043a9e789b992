"""Which gaps are real: tests between the policies of one environment, and of ranks over environments."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from nsbench._common.student import ALPHA, holm, paired_test, welch_test
from nsbench._common.types import Floats
from nsbench._report.analysis import rank_statistics
from nsbench._report.analysis.merged_results import MergedResults

_COLUMNS = ["env", "policy", "against", "test", "shared_seeds", "gap", "ci_low", "ci_high", "p"]


class RankTest(NamedTuple):
    ranks: "pd.Series[float]"  # Average mid-ranks, best first.
    blocks: int
    unit: str  # What a block is: "environments" or "seeds".
    p: float
    difference: float
    left_out: list[str]

    def groups(self) -> list[tuple[int, int]]:
        """Stretches of policies that cannot be told apart. Nemenyi's test counts only after Friedman's."""
        return rank_statistics.cliques(self.ranks, self.difference if self.p < ALPHA else math.inf)


def pairwise(merged: MergedResults, env: str) -> pd.DataFrame:
    """A row per pair: `gap` is the regret of `policy` less that of `against`, which ranks ahead of it."""
    regrets = _by_seed(merged, env)
    policies, values = list(regrets.columns), regrets.to_numpy().T
    ran = ~np.isnan(values)
    rows = []
    for ahead, behind in itertools.combinations(range(len(policies)), 2):
        shared = ran[ahead] & ran[behind]
        if shared.sum() >= 2:
            test, result = "paired", paired_test(values[behind, shared], values[ahead, shared])
            # These runs are copies of one, so their number is no evidence, and none is needed.
            if merged.envs[env].get("deterministic") and result.low == result.high:
                test, result = "exact", result._replace(p=1.0 if result.p == 1 else 0.0)
        else:
            result = welch_test(values[behind, ran[behind]], values[ahead, ran[ahead]])
            test = "none" if math.isnan(result.p) else "unpaired"
        rows.append((env, policies[behind], policies[ahead], test, int(shared.sum()), *result))
    pairs = pd.DataFrame(rows, columns=_COLUMNS)
    adjusted = holm(pairs["p"])
    return pairs.assign(p_holm=adjusted, significant=adjusted < ALPHA)


def tests_against(policy: str, pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs that have this policy, each turned so that it is the one `against`."""
    behind = pairs[pairs["policy"] == policy]
    turned = behind.assign(
        policy=behind["against"],
        against=policy,
        gap=-behind["gap"],
        ci_low=-behind["ci_high"],
        ci_high=-behind["ci_low"],
    )
    return pd.concat([turned, pairs[pairs["against"] == policy]])


def clearly_worse(policy: str, pairs: pd.DataFrame) -> list[str]:
    """The policies with significantly more regret than this one."""
    tests = tests_against(policy, pairs)
    return list(tests["policy"][tests["significant"] & (tests["gap"] > 0)])


def outcome_matrix(policies: Sequence[str], pairs: pd.DataFrame) -> Floats:
    """-1 where the row's policy has clearly less regret than the column's, 1 more, 0 neither, NaN no test."""
    position = {policy: i for i, policy in enumerate(policies)}
    outcomes = np.full((len(policies), len(policies)), np.nan)
    tested = pairs.loc[pairs["p"].notna(), ["policy", "against", "gap", "significant"]]
    for policy, against, gap, is_significant in tested.to_numpy():
        outcome = np.sign(gap) if is_significant else 0
        outcomes[position[policy], position[against]] = outcome
        outcomes[position[against], position[policy]] = -outcome
    return outcomes


def rank_test(merged: MergedResults) -> RankTest | None:
    """Friedman's and Nemenyi's tests over environments, or over seeds if there is one environment."""
    summary = merged.summary.dropna(subset="rank")
    envs = summary["env"].unique()
    if len(envs) == 1:
        unit, scores = "seeds", _by_seed(merged, envs[0])
    else:
        unit, scores = "environments", summary.pivot(index="env", columns="policy", values="mean")
    whole = complete_part(scores[merged.policies])
    if whole is None:
        return None
    blocks, policies = whole.shape
    ranks = pd.Series(rank_statistics.mid_ranks(whole).mean(axis=0), whole.columns).sort_values(kind="stable")
    left_out = [policy for policy in merged.policies if policy not in whole.columns]
    if unit == "environments":
        left_out += [env for env in envs if env not in whole.index]
    p = rank_statistics.friedman_test(whole)
    difference = rank_statistics.critical_difference(policies, blocks)
    return RankTest(ranks, blocks, unit, p, difference, left_out)


def _by_seed(merged: MergedResults, env: str) -> pd.DataFrame:
    runs = merged.runs[merged.runs["env"] == env]
    return runs.pivot(index="seed", columns="policy", values="regret")[list(merged.ranked(env)["policy"])]


def complete_part(scores: pd.DataFrame) -> pd.DataFrame | None:
    """The most cells without a hole, of: one block's policies, or one policy's blocks, or all of either."""
    present = scores.notna()
    parts = [scores.dropna(axis=0), scores.dropna(axis=1)]
    parts += [scores.loc[:, row].dropna(axis=0) for row in np.unique(present, axis=0)]
    parts += [scores.loc[column].dropna(axis=1) for column in np.unique(present.T, axis=0)]
    return max((part for part in parts if min(part.shape) >= 2), key=lambda part: part.size, default=None)
