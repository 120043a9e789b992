"""nsbench data: pools files from MovieLens, the Open Bandit Dataset or anyone's log."""
