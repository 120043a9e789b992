"""The piecewise-stationary benchmark of Besson's thesis (2019, chapter 6)."""

import pandas as pd

from nsbench._report.content import Section
from nsbench._reproduce.claims import Claim, Inequality, by_seed, t_intervals
from nsbench._reproduce.grids import PaperExperiment
from nsbench._reproduce.paper import FinishedExperiment, Paper, PaperFindings
from nsbench._reproduce.published import compare, read_published
from nsbench._reproduce.tables import beside_published, explained

PASSIVE = ("kl_ucb", "thompson", "exp3s", "sw_klucb")


def glr_beats_passive(runs: pd.DataFrame) -> Claim:
    regrets = by_seed(runs)
    excess = {
        f"{policy} on {env}": regrets[env, policy] - regrets[env, "glr_klucb"]
        for env, policy in regrets.columns
        if policy in PASSIVE
    }
    return Claim(
        "glr_klucb_beats_passive",
        "GLR-klUCB beats the policies that detect no changes",
        "Each such policy's regret less GLR-klUCB's on each problem; paired t.",
        len(regrets),
        [Inequality(estimate) for estimate in t_intervals(pd.DataFrame(excess))],
    )


def examine(finished: dict[str, FinishedExperiment]) -> PaperFindings:
    results = finished["piecewise"].results
    cells = compare(read_published("piecewise"), results.summary)
    claims = [glr_beats_passive(results.runs)]
    table = beside_published("piecewise_published", "The thesis's figures and ours.", cells)
    furthest = cells.loc[cells["relative_difference"].abs().idxmax()]
    remark = (
        f"Furthest from the thesis: {furthest['policy']} on {furthest['env']}, "
        f"by {furthest['relative_difference']:+.1%}."
    )
    return PaperFindings(cells, claims, [Section("Besson's thesis", [table, *explained(claims)])], [remark])


# 14,000 runs with 1,000 points each would take longer to store and draw than to compute.
PIECEWISE = Paper("Besson's thesis", [PaperExperiment("piecewise", 1000, curve_points=100)], examine)
