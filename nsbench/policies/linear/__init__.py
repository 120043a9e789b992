"""Linear bandits: a ridge regression that may forget, under a rule that explores."""
