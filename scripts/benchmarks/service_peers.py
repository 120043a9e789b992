"""Times one choice and its reward in other libraries. scripts/benchmarks/service.py runs it.

Prints {peer: choices per second} as JSON.
"""

import json
import sys
import time

import numpy as np
from mabwiser.mab import MAB, LearningPolicy
from river import bandit, proba

RATES = json.loads(sys.argv[1])
ARMS, DRAWS = list(RATES), np.random.default_rng(0).random(20_000).tolist()


def with_river() -> None:
    policy = bandit.ThompsonSampling(proba.Beta(), seed=0)
    for draw in DRAWS:
        arm = policy.pull(ARMS)
        policy.update(arm, draw < RATES[arm])


def with_mabwiser() -> None:
    policy = MAB(ARMS, LearningPolicy.ThompsonSampling(), seed=0)
    policy.fit(ARMS, [0] * len(ARMS))
    for draw in DRAWS:
        arm = policy.predict()
        policy.partial_fit([arm], [int(draw < RATES[arm])])


speeds = {}
for name, serve in (("river", with_river), ("MABWiser", with_mabwiser)):
    began = time.perf_counter()
    serve()
    speeds[name] = len(DRAWS) / (time.perf_counter() - began)
print(json.dumps(speeds))
