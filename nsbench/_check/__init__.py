"""nsbench check: compares regrets with a baseline."""
