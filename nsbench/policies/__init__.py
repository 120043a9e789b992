"""The parts that policies are made of. Most policies are a memory under a rule:

>>> import numpy as np
>>> from nsbench.policies import Composed, discounted, ucb
>>> policy = Composed(discounted(n_arms=2, horizon=1000, gamma=0.9), ucb(alpha=0.5))
>>> policy.update(0, 0, 0.2)
>>> policy.update(1, 1, 0.7)
>>> policy.select(2, np.random.default_rng(0))
1

Called by hand they run as plain Python; a run or `nsbench.make_policy` compiles them. The names in `__all__`
are public, and the modules are not. docs/reference/api.md lists them.
"""

from nsbench.policies.alarms import new_alarms
from nsbench.policies.compose import Composed, highest
from nsbench.policies.detectors import cusum
from nsbench.policies.memories import all_history, discounted, sliding_window
from nsbench.policies.protocols import Detector, Memory, Policy, Predictor, Rule, ScoringRule
from nsbench.policies.restarts import exploring, restarted
from nsbench.policies.rules.greedy import epsilon_greedy
from nsbench.policies.rules.kl_ucb import kl_ucb
from nsbench.policies.rules.thompson import beta_sampler
from nsbench.policies.rules.ucb import ucb
from nsbench.policies.split_tests import adwin, glr
from nsbench.policies.tally import Tally, new_tally
from nsbench.policies.views import dual_view

__all__ = [
    "Composed",
    "Detector",
    "Memory",
    "Policy",
    "Predictor",
    "Rule",
    "ScoringRule",
    "Tally",
    "adwin",
    "all_history",
    "beta_sampler",
    "cusum",
    "discounted",
    "dual_view",
    "epsilon_greedy",
    "exploring",
    "glr",
    "highest",
    "kl_ucb",
    "new_alarms",
    "new_tally",
    "restarted",
    "sliding_window",
    "ucb",
]
