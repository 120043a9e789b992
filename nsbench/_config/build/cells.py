"""Builds an environment, and a cell for each policy on it."""

import copy
import functools
from typing import Any

from nsbench._common.params import checked
from nsbench._config.build.compatibility import require_compatible
from nsbench._config.build.trial import again_if_code_grows, trial, trial_of_policy
from nsbench._config.compose.prior_knowledge import prior_knowledge, with_true_changes
from nsbench._config.compose.variants import Variant
from nsbench._config.dotted_keys import Tree
from nsbench._config.grid import Cell
from nsbench._config.parse.interpolation import resolved
from nsbench._config.parse.options import Options, Runs
from nsbench._engine.cost import step_cost
from nsbench._engine.job import Job, build_env
from nsbench._engine.oracle import Oracle
from nsbench.envs.base import Environment

DEFAULT_RUNS = 25  # Where the environment's file does not say.


class CellBuilder:
    def __init__(self, variant: Variant, options: Options, written: Tree, variables: Tree) -> None:
        """Settings may interpolate the options as they were `written`, and an experiment's `variables`."""
        template, runs = variant.template, variant.template.config.get("runs", DEFAULT_RUNS)
        values = resolved("env", template.values(variant.settings), written | {"runs": runs}, variables)
        self.variant, self._options, self._recipe = variant, options, template.recipe(values)
        self._env = trial(f"env={variant.label}", self._recipe, functools.partial(build_env, self._recipe))
        self._seeds = options.seed or range(options.runs or checked("runs", runs, Runs))
        size = {"n_arms": self._env.n_arms, "horizon": self._env.horizon}
        self._written = written | {"runs": len(self._seeds)}
        self._variables = variables | {"env": self._recipe.defaults | values | size}

    def cell(self, policy: Variant) -> Cell:
        env, options = self._env, self._options
        values = resolved("policy", policy.template.values(policy.settings), self._written, self._variables)
        recipe = policy.template.recipe(with_true_changes(values, env.n_changes))
        is_oracle = recipe.asks_for("oracle")
        told: dict[str, Any] = {"oracle": Oracle(_first_block_of(env), 0)} if is_oracle else {}
        can = trial_of_policy(policy.label, recipe, **env.common_knowledge, **told)
        lateness = {
            key: self._recipe.params.get(key, usual) for key, usual in self._recipe.for_engine.items()
        }
        traced, compiles = options.trace and can.has_trace, options.compiled and can.can_compile
        job = Job(self._recipe, recipe, options.curve_points, traced, options.compiled, **lateness)
        require_compatible(can, env, job, policy.label, self.variant.label)
        return Cell(
            env_variant=self.variant,
            policy_variant=policy,
            job=job,
            seeds=self._seeds,
            env=env,
            knowledge=prior_knowledge(policy, values, is_oracle),
            policy_warnings=can.warnings(env.horizon),
            compiles=compiles,
            observes=can.observes,
            step_cost=step_cost(job, env, compiles, can.extra_cost),
            _remake=again_if_code_grows(self.cell),
        )


def _first_block_of(env: Environment) -> Environment:
    """A trial of an oracle needs no more."""
    short = copy.copy(env)
    short.blocks = lambda rng: iter([next(env.blocks(rng))])  # type: ignore[method-assign]
    return short
