"""Tests of the UEP paper's claims."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from nsbench._reproduce.claims import (
    Claim,
    Inequality,
    averaged_ranks,
    bootstrap_intervals,
    by_seed,
    t_intervals,
)

# Each component, and the label of UEP without it.
ABLATIONS = {
    "adaptive window": "uep[window=20]",
    "diffusion model": "uep[weight=0]",
    "adaptive weight": "uep[weight=0.5]",
}
SETTLED_ROUNDS = (161, 200)  # Those of the paper's Table 2.
_NAME_AND_T = ["name", "horizon"]


def ranks_first(runs: pd.DataFrame) -> Claim:
    def lead(means: pd.DataFrame) -> pd.DataFrame:
        ranks = averaged_ranks(means)
        return pd.DataFrame({"lead in average rank": ranks.drop(columns="uep").min(axis=1) - ranks["uep"]})

    regrets = by_seed(runs)
    ranks = averaged_ranks(regrets.mean().to_frame().T).iloc[0]
    rivals = ranks.drop("uep")
    return Claim(
        "uep_ranks_first",
        "UEP has the best average rank",
        "The best rival's average rank less UEP's, with a bootstrap over seeds.",
        len(regrets),
        [Inequality(estimate) for estimate in bootstrap_intervals(regrets, lead)],
        f"uep averages {ranks['uep']:.2f} and {rivals.idxmin()} {rivals.min():.2f}",
    )


def component_helps(runs: pd.DataFrame, component: str) -> Claim:
    regrets = by_seed(runs).swaplevel(axis=1)
    cost = regrets[ABLATIONS[component]] - regrets["uep"]
    return Claim(
        f"{component.replace(' ', '_')}_helps",
        f"UEP's {component} helps",
        f"The regret of {ABLATIONS[component]} less UEP's, averaged over the environments; paired t.",
        len(cost),
        [Inequality(estimate) for estimate in t_intervals(cost.mean(axis=1).to_frame("regret saved"))],
        ", ".join(f"{env} {saved:+.1f}" for env, saved in cost.mean().items()),
    )


def settled_pulls(traces: pd.DataFrame, envs: dict[str, Any]) -> pd.DataFrame:
    """A row per run and round of Table 2, on the arm that was played. `d` is the environment's."""
    pulls = traces[traces["played"] & traces["t"].between(*SETTLED_ROUNDS)]
    true_d = {label: float(env["settings"]["d"]) for label, env in envs.items()}
    return pulls.assign(
        d=pulls["env"].astype(str).map(true_d),
        predictor_error=(pulls["forecast"] - pulls["mean"]).abs(),
        estimator_error=(pulls["estimate"] - pulls["mean"]).abs(),
    )


def weight_rises_as_d_falls(pulls: pd.DataFrame) -> Claim:
    weights = pulls.pivot_table("weight", index="seed", columns="d")
    steps = {
        f"λ at d = {low:g} less λ at d = {high:g}": weights[low] - weights[high]
        for low, high in itertools.pairwise(weights.columns)
    }
    return Claim(
        "weight_rises_as_d_falls",
        "UEP's weight λ on the forecast rises as d falls",
        "The played arm's mean λ in rounds {}–{}, between neighbouring d; paired t.".format(*SETTLED_ROUNDS),
        len(weights),
        [Inequality(estimate) for estimate in t_intervals(pd.DataFrame(steps))],
    )


def by_horizon(runs: pd.DataFrame, envs: dict[str, Any]) -> pd.DataFrame:
    """Pseudo-regret, a row per seed and a column per (environment's name, horizon).

    Regret on the noisy means would not do: the noise alone makes it linear for every policy.
    """
    about = {key: runs["env"].map({label: env[key] for label, env in envs.items()}) for key in _NAME_AND_T}
    return runs.assign(**about).pivot_table("pseudo_regret", index="seed", columns=_NAME_AND_T, sort=False)


def theorem_1(env: dict[str, Any], horizons: Any) -> Any:
    """The bound at each horizon T, up to a constant: T^((d+1)/(2d+1))·sqrt(ln KT)."""
    d, horizons = float(env["settings"]["d"]), np.asarray(horizons, float)
    return horizons ** (0.5 + 0.5 / (2 * d + 1)) * np.sqrt(np.log(len(env["arm_names"]) * horizons))


def grows_within_bound(runs: pd.DataFrame, envs: dict[str, Any]) -> Claim:
    regrets, named = by_horizon(runs, envs), {env["name"]: env for env in envs.values()}

    def exponents(means: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({name: _exponent(means[name].columns, means[name].T) for name in named})

    def allowed(name: str) -> float:
        horizons = regrets[name].columns
        return float(_exponent(horizons, theorem_1(named[name], horizons)))

    return Claim(
        "regret_within_theorem_1",
        "UEP's regret grows with T no faster than Theorem 1 says",
        "The slope of ln mean pseudo-regret on ln T, against the bound's slope over the same horizons, "
        "with a bootstrap over seeds.",
        len(regrets),
        [Inequality(slope, "<", allowed(slope.name)) for slope in bootstrap_intervals(regrets, exponents)],
    )


def _exponent(horizons: Any, values: Any) -> Any:
    return np.polyfit(np.log(np.asarray(horizons, float)), np.log(np.asarray(values)), 1)[0]
