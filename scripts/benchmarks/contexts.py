"""auto_context with a context, beside the linear policies. docs/evidence/contexts.md has the results.

Usage: .venv/bin/python scripts/benchmarks/contexts.py [PART ...]

The parts are tuned (about 15 CPU minutes), others, scaling and rested. With no argument it runs them all.
"""

import sys
from typing import Any

import joblib
import numpy as np
import pandas as pd
from leaderboard_method import LINEAR, ROOT, Candidate, kept, own_setting, reported, tuning_seeds
from linear_problems import cell_of, draw_problem, segments, with_useless_context
from random_problems import draw_scenario
from scipy.stats import gmean

from nsbench._config.build.grid_builder import build_grid
from nsbench._config.catalog import Catalog
from nsbench._engine.simulate import simulate
from nsbench._tune.problem import TuningProblem
from nsbench._tune.scales import Categorical
from nsbench._tune.spaces import with_space
from nsbench._tune.trials import setting_at
from nsbench._usercode.recipe import digest_of

DRAWS, SEEDS, TRIALS = range(20), range(8), 40
FOLDER = ROOT / "outputs" / "contexts"  # The rivals' results are kept here.


def regret(env: Any, policy: Any) -> float:
    return float(simulate(cell_of(env, policy).job, SEEDS).arrays["totals"][:, 0].mean())


def tuned_regret(env: Any, policy: str, number: int) -> float:
    """As the leaderboard tunes a policy for one problem, with more trials, from the middle of its ranges."""
    keys = {"env": env, "policy": policy, "seed": list(tuning_seeds(number))}
    cells = build_grid(keys, Catalog(), with_space).cells
    problem = TuningProblem(cells)
    middle = {key: 1 if isinstance(scale, Categorical) else 0.5 for key, scale in problem.scales.items()}

    def study() -> dict[str, Any]:
        setting = own_setting(problem, Candidate(setting_at(problem, middle), middle), TRIALS)[1]
        return reported(problem, {"each": setting}) | {"setting": setting}

    return float(np.mean(kept(FOLDER / digest_of(env)[:12], cells, TRIALS, study)["each"]))


def one_draw(settings: dict[str, Any]) -> dict[str, Any]:
    env = {"linear_drift": settings}
    rivals = {name: tuned_regret(env, name, settings["instance"]) for name in LINEAR}
    ours, best = regret(env, "auto_context"), min(rivals, key=rivals.__getitem__)
    noisy = regret({"linear_drift": settings | {"noise_features": 10}}, "auto_context")
    ratios = {"over the best": ours / rivals[best], "with noise": noisy / ours}
    return (
        settings
        | {"best": best, "auto_context": ours, **ratios}
        | {f"/{k}": ours / v for k, v in rivals.items()}
    )


def tuned() -> None:
    """On problems of every kind and size, and then on those that the family draws at its defaults."""
    for problems in ([draw_problem(draw) for draw in DRAWS], [{"instance": draw} for draw in DRAWS]):
        table = pd.DataFrame(joblib.Parallel(-1)(map(joblib.delayed(one_draw), problems)))
        ratios = table.loc[:, "over the best":]
        print(
            table.round(2).to_string(), ratios.agg([gmean, "max"]).round(2).to_string(), sep="\n", flush=True
        )
        for kind in {"context", "drift", "reward"} & {*table}:
            print(ratios.iloc[:, :2].groupby(table[kind]).agg(gmean).round(2).to_string())


def others() -> None:
    """Outside its own model: one-hot segments, a useless context, and the problems of Russac et al."""
    rows = []
    for draw in DRAWS:
        family, settings = draw_scenario(draw)
        settings |= {"horizon": min(settings["horizon"], 10_000), "n_arms": min(settings["n_arms"], 12)}
        for kind, env in (
            ("segments", segments(draw)),
            ("useless", with_useless_context(family, settings, 3)),
        ):
            rows.append({"kind": kind, "over auto": regret(env, "auto_context") / regret(env, "auto")})
    for name in ("melbourne_hourly", "parking", "house_rooms", "flights_nyc"):
        env = with_useless_context(name, {"horizon": 20_000}, 3)
        ratio = regret(env, "auto_context") / regret({name: {"horizon": 20_000}}, "auto_context")
        rows.append({"kind": f"{name}, over itself with no context", "over auto": ratio})
    print(pd.DataFrame(rows).groupby("kind")["over auto"].agg([gmean, "min", "max"]).round(2).to_string())
    for name in ("linear_abrupt", "linear_slow"):
        print(name, round(regret(name, "auto_context")), round(tuned_regret(name, "d_lin_ucb", 0)))


def scaling() -> None:
    """CPU microseconds a round, with 5 arms. At O(d²), each row is at most 4 times the one before."""
    rows = {}
    for features in (10, 20, 40, 80, 160, 320):
        env = {"linear_drift": {"features": features, "horizon": 4000}}
        jobs = {name: cell_of(env, name).job for name in (*LINEAR, "auto_context")}
        rows[features] = {
            name: simulate(job, [0, 1]).timings["cpu_seconds"].min() for name, job in jobs.items()
        }
    print((1e6 / 4000 * pd.DataFrame(rows).T).round(1).to_string())


def rested() -> None:
    policies = ("r_ed_ucb", "eff_raw_ucb", "sw_ucb", "discounted_ts", "thompson", "auto")
    rows = {
        (name, reward): {
            policy: tuned_regret({name: {"reward": reward}}, policy, 0) for policy in policies[:-1]
        }
        | {"auto": regret({name: {"reward": reward}}, "auto")}
        for name in ("rested_rotting", "rested_rising")
        for reward in ("bernoulli", "gaussian")
    }
    print(pd.DataFrame(rows).round().to_string())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tuned, others, scaling, rested)}
    for part in sys.argv[1:] or parts:
        parts[part]()
