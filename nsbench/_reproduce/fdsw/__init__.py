"""The FDSW-UCB paper."""
