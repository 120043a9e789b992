"""Finds, hashes, ships and builds users' code, and nsbench's own by the same means."""
