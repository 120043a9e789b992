"""nsbench evaluate: from a log to a decision. `command.py` takes it through the folders here."""
