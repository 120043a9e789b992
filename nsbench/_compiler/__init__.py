"""Turns NamedTuples with ordinary methods into machine code. Only `numba_*` modules import Numba."""
