"""Environments. The names in `__all__` are public, and the modules are not.

A class of your own is an environment if it has `means(t)`:

>>> from nsbench.envs import MeansEnvironment
>>> class Overtaken:
...     def means(self, t: int) -> list[float]:
...         return [0.5, 0.3 if t < 500 else 0.7]
>>> env: MeansEnvironment = Overtaken()
>>> env.means(500)
[0.5, 0.7]

`nsbench.run(env=Overtaken, ...)` runs it; docs/how-to/own-environment.md is the guide.
"""

from nsbench.envs.protocols import MeansEnvironment, RestedEnvironment, RewardsEnvironment

__all__ = ["MeansEnvironment", "RestedEnvironment", "RewardsEnvironment"]
