"""Compares regrets with a baseline."""

from nsbench._commands.check.compare import problems

__all__ = ["problems"]
