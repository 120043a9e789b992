"""Plays other libraries on a labelled stream, in their own environment. streams.py runs it.

Each line of its input is [file, peer, setting, seed] in JSON, and it answers [mistakes, CPU seconds].
Rows are put into each library's own form before the clock starts.
"""

import json
import random
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

QUIET = "--quiet --log_level off"  # Its warnings would go to the standard output.
Player = Callable[[int], int]  # Plays a row, learns from it, and gives the arm.


def vowpal_wabbit(features: Any, labels: list[int], seed: int, explore: str, **setting: Any) -> Player:
    from vowpalwabbit import Workspace

    arms, amount = range(max(labels) + 1), setting["amount"]  # From 0, which is greedy, to 1.
    how = {
        "epsilon": f"--cb_explore {len(arms)} --epsilon {0.3 * amount**3}",
        "bag": f"--cb_explore {len(arms)} --bag {2 + round(8 * amount)}",
        "cover": f"--cb_explore {len(arms)} --cover {1 + round(7 * amount)} --nounif --psi {amount**2}",
        "squarecb": f"--cb_explore_adf -q sa --squarecb --gamma_scale {1000 ** (1 - amount) / 3}",
    }[explore]
    rule = {"adaptive": "", "constant": "--sgd --power_t 0"}[setting["step"]]
    kind = "mtr" if explore == "squarecb" else setting["cb_type"]
    kind = "dr" if (explore, kind) == ("cover", "dm") else kind  # It refuses that pair.
    model = Workspace(f"{how} {rule} -l {setting['rate']} --cb_type {kind} --random_seed {seed} {QUIET}")
    rows = ["|s one " + " ".join(f"f{i}:{x:.5g}" for i, x in enumerate(row) if x) for row in features]
    rng = random.Random(seed)

    def play(t: int) -> int:
        lines = [f"shared {rows[t]}", *(f"|a a{arm}" for arm in arms)] if explore == "squarecb" else None
        chances = model.predict(lines or rows[t])
        arm = rng.choices(arms, chances)[0]
        outcome = f"{arm + 1}:{setting['cost_of_a_mistake'] - float(arm == labels[t])}:{chances[arm]} "
        if lines:
            lines[1 + arm] = outcome + lines[1 + arm]
        model.learn(lines or outcome + rows[t])
        return arm

    return play


def river(features: Any, labels: list[int], seed: int, forgets: bool, **setting: Any) -> Player:
    from river.bandit import LinUCBDisjoint

    policy = LinUCBDisjoint(**setting | ({} if forgets else {"smoothing": None}), seed=seed)
    rows, arms = [dict(enumerate([*row, 1.0])) for row in features.tolist()], list(range(max(labels) + 1))

    def play(t: int) -> int:
        arm = policy.pull(arms, context=rows[t])
        policy.update(arm, rows[t], float(arm == labels[t]))
        return arm

    return play


def mabwiser(features: Any, labels: list[int], seed: int, rule: str, alpha: float, ridge: float) -> Player:
    from mabwiser.mab import MAB, LearningPolicy

    arms, rows = list(range(max(labels) + 1)), np.column_stack([features, np.ones(len(features))])[:, None]
    policy = MAB(arms, getattr(LearningPolicy, rule)(alpha=alpha, l2_lambda=ridge), seed=seed)

    def play(t: int) -> int:
        arm = policy.predict(rows[t]) if t >= len(arms) else t  # It must be fitted before it predicts.
        policy.partial_fit([arm], [float(arm == labels[t])], rows[t])
        return arm

    return play


PEERS = {"Vowpal Wabbit": vowpal_wabbit, "river": river, "MABWiser": mabwiser}


def measured(file: str, peer: str, setting: dict[str, Any], seed: int) -> tuple[int, float]:
    stream = np.load(file)
    features = np.hstack([stream["features"], *[stream["hours"]] * setting.pop("clock", False)])
    labels = stream["labels"].tolist()
    play, began = PEERS[peer](features, labels, seed, **setting), time.process_time()
    return sum(play(t) != label for t, label in enumerate(labels)), time.process_time() - began


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            print(json.dumps(measured(*json.loads(line))), flush=True)
        except (ArithmeticError, ValueError, np.linalg.LinAlgError):  # A setting at which it diverges.
            print(json.dumps([float("inf"), float("inf")]), flush=True)
