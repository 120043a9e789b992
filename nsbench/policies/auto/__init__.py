"""auto: Bayesian tracking of drift, jumps and noise under one optimistic index."""
