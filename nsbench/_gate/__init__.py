"""Compares regrets with a baseline."""

from nsbench._gate.compare import problems

__all__ = ["problems"]
