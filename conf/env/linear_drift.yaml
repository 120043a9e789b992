description: "Random means that are linear in a context, with weights that jump or drift"
target: .linear:LinearDrift
runs: 25
n_arms: 5
horizon: 10000
context: visitor  # or arms
features: 5
noise_features: 0
drift: jumps  # or slow
changes: 4
reward: bernoulli  # or gaussian
sigma: 0.1
instance: null  # null for a new problem with each seed
