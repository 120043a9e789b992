"""Hydra configs: one file per environment, policy and experiment."""
