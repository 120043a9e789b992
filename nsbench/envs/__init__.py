"""Environments: each turns a generator into blocks of rounds."""
